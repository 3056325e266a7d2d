"""The study statistics against values from R's scmamp and from scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

from pgrfast.studies.statistics import compare_methods, confusion, finner, rk

# Median accuracy in percent: van Bemmelen van der Plaat et al. (2021), Table 1.
METHODS = ["rf", "nb", "nj", "1nn", "3nn"]
PUBLISHED = np.array([
    [63, 88, 81, 81, 75], [56, 75, 75, 75, 63], [50, 69, 69, 69, 63],
    [84, 97, 91, 78, 97], [81, 88, 84, 75, 94], [78, 81, 78, 69, 88],
    [96, 96, 96, 94, 96], [94, 85, 92, 88, 94], [90, 77, 88, 81, 88],
    [95, 88, 94, 83, 98], [94, 81, 89, 78, 95], [92, 70, 84, 72, 91],
    [98, 88, 93, 91, 98], [96, 75, 89, 85, 94], [96, 65, 85, 79, 89],
])  # fmt: skip


def test_small_table_matches_scmamp():
    result = compare_methods([[9, 7, 2], [8, 8, 5], [7, 4, 4], [9, 5, 1]], ["a", "b", "c"])
    assert result.control == "a"
    assert (result.statistic, result.p_value) == pytest.approx((6.533333, 0.03813333), rel=1e-6)
    assert list(result.table["p"][1:]) == pytest.approx([0.15507213, 0.00278274], abs=1e-8)
    assert list(result.table["p_finner"][1:]) == pytest.approx([0.15507213, 0.00555774], abs=1e-8)
    assert result.table.loc[0, ["z", "p", "p_finner"]].isna().all()


@pytest.mark.parametrize("unit", [1, 100], ids=["percent", "fractions keep their ties"])
def test_published_table_matches_scmamp(unit):
    result = compare_methods(PUBLISHED / unit, METHODS)
    assert result.control == "3nn"
    assert (result.statistic, result.p_value) == pytest.approx((11.593658, 0.02064313), rel=1e-6)
    raw = [0.13483396, 0.01074697, 0.17210734, 0.00041409]
    adjusted = [0.17561018, 0.02137845, 0.17561018, 0.00165532]
    assert list(result.table["p"][:4]) == pytest.approx(raw, abs=1e-8)
    assert list(result.table["p_finner"][:4]) == pytest.approx(adjusted, abs=1e-8)


def test_a_named_control_is_used():
    result = compare_methods(PUBLISHED, METHODS, control="rf")
    assert result.table.set_index("method").loc["3nn", "p"] == pytest.approx(0.13483396)


def test_identical_methods_do_not_differ():
    result = compare_methods(np.ones((3, 2)), ["a", "b"])
    assert (result.statistic, result.p_value, result.table.loc[1, "p_finner"]) == (0, 1, 1)


def test_finner_keeps_tiny_p_values():
    assert finner([0.5, 1e-30]) == pytest.approx([0.5, 2e-30], rel=1e-12, abs=0)


@pytest.mark.parametrize("seed", range(5))
def test_rk_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 5, 60)
    calls = np.where(rng.random(60) < 0.6, truth, rng.integers(-1, 5, 60))
    counts = confusion(truth, calls, 5)
    assert counts[:, -1].sum() == (calls < 0).sum()
    assert rk(counts) == pytest.approx(matthews_corrcoef(truth, calls))


def test_rk_of_a_constant_call_is_zero():
    assert rk(confusion(np.array([0, 1, 1]), np.array([1, 1, 1]), 2)) == 0
