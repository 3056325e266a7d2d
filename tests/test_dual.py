"""The SVM and logistic solvers against slow twins, on every SIMD path."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pgrfast._kernels.core import simd_paths
from pgrfast._kernels.dual import CostPath
from pgrfast.errors import PgrfastError

COSTS = np.array([0.1, 1, 8.0])


def svm_twin(kernel, signs, cost):
    """Trade between the two samples that break the optimality conditions most, until none do."""
    coef = np.zeros(len(signs))
    top, bottom = cost * (signs > 0), -cost * (signs < 0)
    while True:
        slope = signs - kernel @ coef
        i = np.argmax(np.where(coef < top - 1e-12, slope, -np.inf))
        j = np.argmin(np.where(coef > bottom + 1e-12, slope, np.inf))
        if slope[i] - slope[j] < 1e-5:
            return coef, (slope[i] + slope[j]) / 2
        curvature = max(kernel[i, i] + kernel[j, j] - 2 * kernel[i, j], 1e-12)
        step = min((slope[i] - slope[j]) / curvature, top[i] - coef[i], coef[j] - bottom[j])
        coef[[i, j]] += step, -step


def logistic_twin(kernel, signs, cost):
    """Newton's method on: coef = cost x sign x the chance of the wrong class; sum(coef) = 0."""
    n = len(signs)
    coef, intercept = np.zeros(n), 0.0
    for _ in range(45):
        wrong = 1 / (1 + np.exp(signs * (kernel @ coef + intercept)))
        weight = (cost * np.abs(signs) * wrong * (1 - wrong))[:, None]
        jacobian = np.block([[np.eye(n) + weight * kernel, weight], [np.ones(n), 0]])
        step = np.linalg.solve(jacobian, np.append(cost * signs * wrong - coef, -coef.sum()))
        coef, intercept = coef + step[:n] / 2, intercept + step[n] / 2
    return coef, intercept


def problem(seed, n, rbf):
    """Few markers, so that some samples are identical and the classes overlap."""
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 3, (n, rng.integers(1, 12))).astype(float)
    x = (x - x.mean(0)) / np.sqrt(x.shape[1])
    kernel = np.exp(-np.square(x[:, None] - x).sum(2)) if rbf else x @ x.T
    signs = rng.choice(np.int8([1, 1, -1, 0]), n)
    signs[:2] = 1, -1
    return kernel.astype(np.float32), signs


def solve(kernel, signs, logistic, budget=1 << 40, costs=COSTS):
    path = CostPath(kernel, signs, costs, logistic, 1e-5)
    while not path.advance(budget):
        pass
    return path


problems = st.builds(problem, st.integers(0, 10**6), st.integers(2, 40), st.booleans())


@pytest.mark.parametrize(("logistic", "twin"), [(False, svm_twin), (True, logistic_twin)])
@given(problems)
def test_scores_equal_the_twins(simd, logistic, twin, made):
    kernel, signs = made
    path = solve(kernel, signs, logistic)
    for index, cost in enumerate(COSTS):
        coef, intercept = twin(kernel.astype(float), signs, cost)
        assert_allclose(path.fitted[index], kernel @ coef, atol=2e-3)
        assert path.intercepts[index] == pytest.approx(intercept, abs=2e-3)
    assert_allclose(path.fitted, path.coef @ kernel, atol=1e-6)
    assert not path.coef[:, signs == 0].any()


@pytest.mark.parametrize("logistic", [False, True])
@pytest.mark.parametrize("n", [15, 64, 131])
def test_every_path_and_budget_gives_the_same_bits(monkeypatch, logistic, n):
    kernel, signs = problem(n, n, rbf=not logistic)
    expected = solve(kernel, signs, logistic)
    for simd in simd_paths():
        monkeypatch.setenv("PGRFAST_SIMD", simd)
        path = solve(kernel, signs, logistic, budget=10 * n)
        assert_array_equal(path.fitted, expected.fitted)
        assert_array_equal(path.intercepts, expected.intercepts)


@pytest.mark.parametrize("logistic", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_single_class_is_predicted_for_all(logistic, sign):
    path = solve(np.eye(3, dtype="f4"), np.int8([sign, 0, sign]), logistic)
    assert_array_equal(path.fitted + path.intercepts[:, None], sign)


@pytest.mark.parametrize("costs", [[1, 1], [2, 1], [0], [np.nan], [np.inf]])
def test_costs_must_rise(costs):
    with pytest.raises(PgrfastError):
        solve(*problem(0, 5, False), False, costs=np.array(costs, float))
