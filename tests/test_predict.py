"""`predict`: nothing leaks, the tables say what a breeder needs, and bad traits are explained."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import pgrfast
from pgrfast import Genotypes, memory, predict
from pgrfast.datasets import make_beets
from pgrfast.errors import InputError, LimitError
from pgrfast.studies import prediction, trait_data
from pgrfast.traits.selection import most_informative

BEETS = make_beets()
UNKNOWN = ["beet001", "beet050", "beet123"]
KNOWN = {plant: value for plant, value in BEETS.labels.items() if plant not in UNKNOWN}
QUICK = {"grids": {"rf": {"trees": 30}}, "threads": 1}


def permuted(beets, seed):
    values = np.random.default_rng(seed).permutation([*beets.labels.values()])
    return dict(zip(beets.labels, values.tolist(), strict=True))


def test_unphenotyped_plants_are_predicted_and_wrong_records_come_first():
    result = predict(BEETS.genotypes, KNOWN | {"beet010": "low", "beet110": "high"}, **QUICK)
    assert result.predictions["sample"].tolist() == UNKNOWN
    assert result.predictions["predicted"].tolist() == ["high", "high", "low"]
    assert (result.predictions["probability"] > 0.5).tolist() == [True, True, False]
    assert set(result.rescore["sample"]) == {"beet010", "beet110"}
    assert result.called_rightly == "96 of 97 'high' and 22 of 23 'low'"
    assert result.rescore["probability_of_label"].is_monotonic_increasing
    assert result.models["weight"].sum() == pytest.approx(1)


@pytest.mark.parametrize("top_markers", [None, 20])
def test_permuted_labels_score_at_chance(top_markers):
    beets = make_beets(100, 1500)
    runs = [
        predict(beets.genotypes, permuted(beets, seed), top_markers=top_markers, **QUICK)
        for seed in range(6)
    ]
    areas = pd.concat([run.models for run in runs]).groupby("method")["auc"].mean()
    assert len(areas) == 7
    assert (areas - 0.5).abs().max() < 0.08
    assert any("no better than chance" in note for run in runs for note in run.notes)


def test_that_test_would_see_markers_chosen_from_all_plants():
    beets = make_beets(100, 1500)
    labels = permuted(beets, 0)
    signs = np.int8([[1 if value == "high" else -1 for value in labels.values()]])
    chosen = beets.genotypes.select(markers=most_informative(beets.genotypes, signs, 20)[0])
    assert predict(chosen, labels, **QUICK).accuracy["auc"] > 0.8


@pytest.mark.parametrize("top_markers", [None, 20])
def test_a_folds_own_labels_change_none_of_its_probabilities(top_markers, monkeypatch):
    beets = make_beets(pool_drift=0.02, missing=0.1)
    monkeypatch.setattr(prediction, "grouped_folds", lambda *_: np.arange(123) % 5)
    other = {"high": "low", "low": "high"}
    flipped = {plant: other[beets.labels[plant]] for plant in beets.genotypes.samples[::5]}
    before, after = (
        predict(beets.genotypes, labels, top_markers=top_markers, **QUICK).held_out
        for labels in (beets.labels, beets.labels | flipped)
    )
    assert_frame_equal(before[::5].drop(columns="label"), after[::5].drop(columns="label"))
    assert (before["probability"][1::5] != after["probability"][1::5]).all()


def test_groups_stay_whole_and_show_that_random_folds_flatter():
    beets = make_beets(180, 300, pool_drift=0.001, line_drift=0.3)
    labels = {plant: int(line[-2:]) % 2 for plant, line in beets.lines.items()}
    retyped = {plant: line.replace("line", "Line ") for plant, line in [*beets.lines.items()][::2]}
    grouped = predict(beets.genotypes, labels, groups=beets.lines | retyped, **QUICK)
    folds = grouped.held_out.groupby(grouped.held_out["sample"].map(beets.lines))["fold"]
    assert (folds.nunique() == 1).all()
    assert grouped.accuracy["auc"] < 0.7 < 0.99 < predict(beets.genotypes, labels).accuracy["auc"]


def twice_genotyped(seed):
    """60 plants with a random trait, each under two names, with 1% errors and 5% missing calls."""
    rng = np.random.default_rng(seed)
    x = np.repeat(make_beets(60, 600, seed=seed).genotypes.to_dosage(), 2, axis=0)
    x = np.where(rng.random(x.shape) < 0.01, rng.integers(3, size=x.shape), x)
    x[rng.random(x.shape) < 0.05] = np.nan
    g = Genotypes.from_dosage(x, [f"p{row:03}" for row in range(120)])
    return g, dict(zip(g.samples, np.repeat(rng.permutation(60) % 2, 2).tolist(), strict=True))


@pytest.mark.parametrize("grouped", [False, True])
def test_a_duplicate_does_not_give_away_a_held_out_record(grouped):
    g, labels = twice_genotyped(0)
    # These families part some of the pairs.
    groups = {plant: (row + (row % 12 == 3)) // 4 for row, plant in enumerate(g.samples)}
    result = predict(g, labels, groups=groups if grouped else None, **QUICK)
    assert (result.held_out["fold"].values[::2] == result.held_out["fold"].values[1::2]).all()
    assert result.accuracy["auc"] < 0.7
    assert any(note.startswith("Duplicate genotypes") for note in result.notes)
    study = pgrfast.simulate_trait(g, labels, method="knn", rates=[0], replicates=3)
    assert study.summary["auc"].item() < 0.7


def test_too_few_distinct_genotypes_are_predicted_with_a_caution():
    x = BEETS.genotypes.to_dosage()
    x[99:] = x[99]
    result = predict(Genotypes.from_dosage(x, BEETS.genotypes.samples), KNOWN, **QUICK)
    assert any("does not hold for new plants" in note for note in result.notes)


@pytest.mark.parametrize(
    ("genes", "fit_model", "unfit_model"), [(1, "ridge-top", "ridge"), (300, "ridge", "rf")]
)
def test_the_blend_keeps_up_with_the_model_that_suits_the_trait(genes, fit_model, unfit_model):
    g, rng = (
        make_beets(400, 300, pool_drift=0.02, line_drift=0.05).genotypes,
        np.random.default_rng(0),
    )
    merit = g.to_dosage()[:, :genes] @ rng.normal(size=genes)
    merit += merit.std() / 3 * rng.normal(size=400)
    result = predict(g, dict(zip(g.samples, merit > np.median(merit), strict=True)), **QUICK)
    models = result.models.set_index("method")
    assert models.loc["blend", "auc"] > models.loc[fit_model, "auc"] - 0.015
    assert models.loc["blend", "auc"] > models.loc[unfit_model, "auc"] + 0.05
    assert models.loc[unfit_model, "weight"] == 0


def test_new_plants_get_the_weighted_models_recalibrated():
    g = make_beets(pool_drift=0.03).genotypes
    result = predict(g, KNOWN, **QUICK)
    assert len(result.model.weights) > 2
    mean = sum(
        weight * predict(g, KNOWN, method=name, **QUICK if name == "rf" else {}).model.log_odds(g)
        for name, weight in result.model.weights.items()
    )
    assert np.corrcoef(mean, result.model.log_odds(g))[0, 1] == pytest.approx(1)


def test_folds_that_agree_by_luck_do_not_pass_for_a_prediction():
    trait = trait_data.load_trait(BEETS.genotypes, KNOWN, None, 5)
    lucky = pd.DataFrame({"auc": [0.6], "auc_se": [0.01], "folds_without_auc": [0]})
    none_poor = pd.DataFrame({"sample": ["a"], "low_quality": [False]})
    (note,) = prediction._cautions(trait, lucky, none_poor)
    assert "no better than chance" in note


def test_with_equal_classes_order_does_not_choose_the_positive_one():
    rows = [*BEETS.labels.items()][75:]
    forwards = predict(BEETS.genotypes, dict(rows), method="knn")
    backwards = predict(BEETS.genotypes[::-1], dict(rows[::-1]), method="knn")
    assert_frame_equal(forwards.predictions, backwards.predictions)


def test_order_and_threads_change_nothing():
    g = make_beets(pool_drift=0.02, missing=0.1).genotypes
    expected = predict(g, KNOWN, **QUICK)
    backwards = g.select(samples=slice(None, None, -1)), dict(reversed(KNOWN.items()))
    result = predict(*backwards, **QUICK | {"threads": 2})
    for table in ("predictions", "held_out", "models"):
        assert_frame_equal(getattr(result, table), getattr(expected, table), check_exact=True)


@pytest.mark.parametrize(("high", "low"), [(0, 1), (True, False), ("+", "-"), ("süß", "<b>")])
def test_the_values_may_be_spelled_in_any_way(high, low):
    labels = {plant: high if value == "high" else low for plant, value in KNOWN.items()}
    result = predict(BEETS.genotypes, labels, method="ridge", positive=low)
    usual = predict(BEETS.genotypes, KNOWN, method="ridge")
    assert result.predictions["predicted"][2] == result.trait.positive_value
    assert np.allclose(result.predictions["probability"], 1 - usual.predictions["probability"])


def test_a_plant_without_calls_neither_trains_nor_gets_a_confident_call():
    dosage = BEETS.genotypes.to_dosage()
    dosage[5] = np.nan
    result = predict(Genotypes.from_dosage(dosage, BEETS.genotypes.samples), KNOWN, **QUICK)
    row = result.predictions.set_index("sample").loc["beet006"]
    assert row["low_quality"]
    assert row["probability"] == pytest.approx(96 / 119)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (dict.fromkeys(KNOWN, "R"), {}, r"only one value.*'R' \(120\)"),
        (KNOWN | {"beet002": "medium"}, {}, r"3 values.*'medium' \(1\)"),
        (dict([*KNOWN.items()][:101]), {}, "too few samples have the value 'low': 4.*--folds 4"),
        (KNOWN, {"positive": "tall"}, "Choose 'high' or 'low'"),
        (KNOWN, {"method": "lasso"}, "no method 'lasso'"),
        (KNOWN, {"method": "ridge", "grids": {"knn": {"k": 3}}}, "that method is not run"),
        (KNOWN, {"seed": None}, "seed is a whole number"),
        (KNOWN, {"top_markers": [50, 30]}, "top_markers is a whole number"),
        (KNOWN, {"folds": 2}, "folds is a whole number from 3"),
        (KNOWN, {"top_markers": 176}, "there are 175 markers"),
        (KNOWN, {"groups": BEETS.labels}, "only 2 groups"),
        (KNOWN, {"groups": BEETS.lines | dict.fromkeys([*KNOWN][97:], "x")}, "in only 1 of the"),
    ],
)
def test_what_cannot_be_done_is_explained(labels, options, message):
    with pytest.raises(InputError, match=message):
        predict(BEETS.genotypes, labels, **options)


def test_limits_are_met_before_any_work(monkeypatch):
    with memory.limit("150k"), pytest.raises(LimitError, match="Fitting to 120 plants"):
        predict(BEETS.genotypes, KNOWN)
    monkeypatch.setattr(trait_data, "MAX_PHENOTYPED", 100)
    with pytest.raises(LimitError, match="the limit is 100"):
        predict(BEETS.genotypes, KNOWN)


def test_the_command_writes_its_folder(tmp_path, pgrfast_cli):
    spelling = {"high": "<script>alert(1)</script>", "low": "=1+1"}
    table = pd.DataFrame({"Line": BEETS.lines, "Vigour": pd.Series(KNOWN).map(spelling)})
    table.to_csv(tmp_path / "trait.csv", index_label="Plant", sep=";")
    BEETS.genotypes.save(tmp_path / "beets.h5")
    out = tmp_path / "out"
    done = pgrfast_cli(
        *("predict", tmp_path / "beets.h5", "--labels", tmp_path / "trait.csv", "-o", out),
        *("--group-column", "line", "--method", "knn,ridge", "--grid", "knn.k=3"),
    )
    assert done.exit_code == 0, done.output
    assert pd.read_csv(out / "predictions.csv")["sample"].tolist() == UNKNOWN
    assert pd.read_csv(out / "models.csv")["method"].tolist() == ["knn", "ridge", "blend"]
    assert ",=1+1" not in (out / "held_out.csv").read_text()
    assert "<script>alert" not in (out / "report.html").read_text()
    record = json.loads((out / "run.json").read_text())
    assert record["options"]["grouped"]
    assert record["options"]["grids"]["knn"]["k"] == [3]
    assert len(record["inputs"]) == 2


@pytest.mark.parametrize("trait", ["pericarp", "pubescence"])
def test_rice_is_predicted_as_well_as_by_an_untuned_svm(real_data, trait):
    rice = pgrfast.read(real_data / "rice-44k/UNL.bed")
    runs = [predict(rice, real_data / f"rice-44k/labels_{trait}.csv", seed=s) for s in range(4)]
    x, y = runs[0].trait.genotypes.to_dosage(), runs[0].trait.signs
    x = np.nan_to_num(np.where(np.isnan(x), np.nanmean(x, axis=0), x))
    kernel, areas = rbf_kernel(x, gamma=1 / (x.shape[1] * x.var())), []
    for run, fold in product(runs, range(1, 6)):
        train = (run.held_out["fold"] != fold).to_numpy()
        svm = SVC(kernel="precomputed").fit(kernel[train][:, train], y[train])
        areas.append(roc_auc_score(y[~train], svm.decision_function(kernel[~train][:, train])))
    assert np.mean([run.accuracy["auc"] for run in runs]) >= np.mean(areas) > 0.85
