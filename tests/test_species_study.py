"""The species study: its protocol and its tables."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from pgrfast import Genotypes, distance, simulate_species
from pgrfast.classifiers import panel
from pgrfast.classifiers.methods import METHODS, Method
from pgrfast.datasets import make_collection
from pgrfast.errors import InputError
from pgrfast.studies import species_experiment

SMALL = {"replicates": 12, "per_species": (2, 4), "rates": (0.125, 0.25), "trees": 60}


@pytest.fixture(scope="module")
def made():
    return make_collection(64, 500, 4, mislabelled=0.03, hybrids=0, duplicates=0, drift=0.2, skew=0)


@pytest.fixture
def study(made):
    return lambda g=made.genotypes, labels=made.species, **options: simulate_species(
        g, labels, **SMALL | options
    )


@pytest.fixture
def spy(monkeypatch):
    """Offer two methods that return the labels they are given, and record (samples, labels)."""
    seen = {"spy": [], "spy2": []}

    def watching(log):
        def prepare(drawn, recipe):
            return lambda labels: (
                log.extend((drawn.genotypes.samples, row) for row in labels) or labels
            )

        return Method("Spy", prepare)

    for name, log in seen.items():
        monkeypatch.setitem(METHODS, name, watching(log))
    return seen


@pytest.mark.parametrize("redraw", [False, True])
def test_every_method_sees_the_same_spoiled_balanced_draws(study, made, spy, redraw):
    result = study(method="spy,spy2", redraw=redraw, threads=1)
    np.testing.assert_equal(spy["spy"], spy["spy2"])
    assert len(spy["spy"]) == 4 * 12
    for samples, labels in spy["spy"]:
        truth = np.array([result.species.index(made.species[sample]) for sample in samples])
        assert set(np.bincount(truth)) in ({2}, {4})
        assert np.mean(labels != truth) in (0.125, 0.25)
    assert len({samples for samples, _ in spy["spy"]}) == (48 if redraw else 2)
    assert (result.replicates["accuracy"] == 1 - result.replicates["noise"]).all()


def test_similar_errors_go_to_the_nearest_species(spy):
    places = np.repeat([0, 10, 60, 100], 4)
    g = Genotypes.from_dosage(2 * (np.arange(100) < places[:, None]))
    labels = dict(zip(g.samples, np.repeat(list("abcd"), 4), strict=True))
    simulate_species(g, labels, method="spy", noise="similar", curate=False, **SMALL)
    moves = {
        (int(s) // 4, code)
        for samples, row in spy["spy"]
        for s, code in zip(samples, row, strict=True)
    }
    assert {(old, new) for old, new in moves if old != new} == {(0, 1), (1, 0), (2, 3), (3, 2)}


@pytest.mark.parametrize(
    "options", [{}, {"paper": True}, {"redraw": True, "replicates": 4}], ids=str
)
def test_results_ignore_order_threads_and_batches(study, made, monkeypatch, options):
    expected = study(threads=1, **options).replicates
    monkeypatch.setattr(species_experiment, "_SAMPLES_IN_A_FULL_BATCH", 2)
    monkeypatch.setattr(species_experiment, "_DRAWS_WORTH_PROCESSES", 1)
    shuffled = made.genotypes.select(np.random.default_rng(0).permutation(64))
    assert_frame_equal(study(shuffled, threads=2, **options).replicates, expected)


def test_a_cell_ignores_the_other_methods_and_rates_but_not_the_seed(study):
    whole = study().replicates.query("method == '1nn' and noise == 0.25")["accuracy"].tolist()
    assert study(method="1nn", rates=[0.25]).replicates["accuracy"].tolist() == whole
    assert study(method="1nn", rates=[0.25], seed=1).replicates["accuracy"].tolist() != whole


def test_the_tables_follow_from_the_replicates(study):
    result = study(replicates=40)
    assert list(result.summary.columns[:4]) == ["per_species", "noise", "method", "accuracy"]
    assert len(result.summary) == 4 * 5
    for row in result.summary.itertuples():
        cell = result.replicates.query(
            "per_species == @row.per_species and noise == @row.noise and method == @row.method"
        )
        assert (
            row.accuracy
            == np.median(cell["accuracy"])
            == result.medians.loc[(row.per_species, row.noise), row.method]
        )
        assert (row.low, row.q3) == pytest.approx(np.quantile(cell["accuracy"], [0.025, 0.75]))
        assert row.errors == row.noise * row.per_species * 4
        decided = cell[cell["ambiguous"] < 1]
        np.testing.assert_allclose(
            decided["accuracy_decided"] * (1 - decided["ambiguous"]), decided["accuracy"]
        )
    assert result.summary["ambiguous"].max() > 0
    assert result.comparison.control == result.medians.mean().idxmax()
    assert study(method="nj").comparison is None


def test_the_papers_naive_bayes_is_tested_on_its_training_set(study):
    # Left out of a pair, a sample would leave one member, and such a class is never predicted.
    assert study(method="nb", paper=True, per_species=[2], rates=[0]).medians.iloc[0, 0] == 1


def test_curation_accounts_for_every_sample(study, made):
    right = [sample for sample in made.labels if sample not in made.mislabelled]
    blank, poor, rare = right[:3]
    dosage = made.genotypes.to_dosage()
    dosage[made.genotypes.samples.index(poor), 20:] = np.nan
    g, labels = (
        Genotypes.from_dosage(dosage, made.genotypes.samples),
        made.labels | {blank: "", rare: "rare"},
    )
    fates = study(g, labels, method="1nn").curation.set_index("sample")["fate"]
    assert fates[[blank, poor, rare]].tolist() == ["no_label", "poorly_called", "small_species"]
    assert set(fates[made.mislabelled]) == {"tree_outlier"}
    assert (fates == "kept").sum() > 50
    uncurated = study(g, labels, method="1nn", curate=False).curation.set_index("sample")["fate"]
    assert set(uncurated[made.mislabelled]) == {"kept"}


def test_a_small_collection_is_told_what_fits(study, made):
    second_largest = pd.Series(made.species).value_counts().iloc[1]
    with pytest.raises(InputError, match=rf"--per-species [\d,]+,{second_largest} "):
        study(per_species=[2, 40])
    assert len(study(per_species=[second_largest], method="1nn", curate=False).species) >= 2


@pytest.mark.parametrize(
    "options",
    [
        {"rates": [6.25]},
        {"rates": []},
        {"per_species": 1},
        {"per_species": [2.5]},
        {"rates": "0.1"},
        {"noise": "odd"},
        {"trees": 0},
    ],
    ids=str,
)
def test_bad_settings_are_refused(study, options):
    with pytest.raises(InputError, match="must be"):
        study(**options)


def test_a_few_draws_need_no_matrix_of_the_whole_collection(study, monkeypatch):
    sizes = []
    monkeypatch.setattr(
        panel, "distance", lambda g, *a, **k: sizes.append(len(g)) or distance(g, *a, **k)
    )
    study(curate=False, paper=True)
    assert set(sizes) == {8, 16}
