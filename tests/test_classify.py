"""`classify` from Python and the command line, and on the sunflower panel."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef

import pgrfast
from pgrfast import Genotypes
from pgrfast.classifiers.methods import PAPER_METHODS
from pgrfast.classifiers.panel import Recipe
from pgrfast.datasets import make_collection
from pgrfast.errors import InputError
from pgrfast.studies.classification import classify_collection


@pytest.fixture(scope="module")
def made():
    return make_collection(
        60, 600, 4, mislabelled=0.05, hybrids=0, duplicates=0, drift=0.6, skew=0, seed=1
    )


def with_calls_kept(made, markers):
    """The collection, with its first sample called at just a few markers."""
    dosage = made.genotypes.to_dosage()
    dosage[0, markers:] = np.nan
    return Genotypes.from_dosage(dosage, made.genotypes.samples)


@pytest.mark.parametrize("method", PAPER_METHODS)
def test_each_method_names_the_true_species(made, method):
    labels = dict(list(made.labels.items())[2:])
    table = pgrfast.classify(made.genotypes, labels, method=method, trees=200)
    assert list(table.columns) == ["sample", "label", "predicted"]
    assert table["label"].isna().tolist() == [True] * 2 + [False] * 58
    assert (table["predicted"] == table["sample"].map(made.species)).mean() >= 0.9


def test_several_methods_equal_each_alone(made):
    together = pgrfast.classify(made.genotypes, made.labels, PAPER_METHODS, trees=50)
    for method in PAPER_METHODS:
        alone = pgrfast.classify(made.genotypes, made.labels, method, trees=50)["predicted"]
        pd.testing.assert_series_equal(together[method], alone, check_names=False)


def test_a_poorly_called_sample_sways_only_the_papers_recipe(made):
    g = with_calls_kept(made, 20)
    default, paper = (pgrfast.classify(g, made.species, "1nn", paper=p) for p in (False, True))
    assert (default["predicted"] == default["label"])[1:].all()
    assert (paper["predicted"] == paper["label"][0])[1:].all()


def test_a_sample_with_no_calls_gets_no_call_and_changes_no_other(made):
    table = pgrfast.classify(with_calls_kept(made, 0), made.labels, PAPER_METHODS, trees=100)
    without = pgrfast.classify(
        made.genotypes.select(slice(1, None)), made.labels, PAPER_METHODS, trees=100
    )
    assert table.loc[0, list(PAPER_METHODS)].isna().all()
    pd.testing.assert_frame_equal(table[1:].reset_index(drop=True), without)


@pytest.mark.parametrize(("scale", "kind"), [(4, {"ploidy": 4}), (1, {"dominant": True})])
def test_tetraploids_and_bands_give_the_calls_of_inbred_diploids(made, scale, kind):
    bands, samples = np.minimum(made.genotypes.to_dosage(), 1), made.genotypes.samples
    panels = (
        Genotypes.from_dosage(2 * bands, samples),
        Genotypes.from_dosage(scale * bands, samples, **kind),
    )
    tables = [pgrfast.classify(g, made.labels, PAPER_METHODS, trees=100) for g in panels]
    pd.testing.assert_frame_equal(*tables)


def test_the_scores_follow_from_the_calls(made):
    labels = made.labels | {made.genotypes.samples[0]: "lonely"}
    result = classify_collection(made.genotypes, labels, "3nn,1nn,nb")
    table = result.predictions.fillna("?")
    for row in result.accuracy.itertuples():
        calls = table[row.method]
        right = calls == table["label"]
        assert row.accuracy == right.mean()
        assert row.accuracy_decided == right[calls != "?"].mean()
        assert row.ambiguous == (calls == "?").mean()
        assert row.rk == pytest.approx(matthews_corrcoef(table["label"], calls))
        by_species = right.groupby(table["label"]).mean()
        assert result.species_accuracy[row.method].tolist() == by_species.tolist()
        cells = result.confusion.fillna("?").query(f"method == '{row.method}'")
        counted = table.groupby(["label", row.method]).size().to_dict()
        assert cells.set_index(["label", "called"])["accessions"].to_dict() == counted
    assert set(table["sample"][result.suspects]) == set(made.mislabelled) - {table["sample"][0]}


def test_what_cannot_be_classified_is_refused(made):
    with pytest.raises(InputError, match="nothing to tell apart"):
        pgrfast.classify(made.genotypes, dict.fromkeys(made.labels, "oat"))
    with pytest.raises(InputError, match="No labelled sample has a call"):
        pgrfast.classify(made.genotypes.select(markers=[]), made.labels)
    with pytest.raises(InputError, match="Expected Genotypes"):
        pgrfast.classify(made.genotypes.to_dosage(), made.labels)


@pytest.mark.parametrize("paper", [False, True])
def test_three_lone_species_are_enough_for_a_report(tmp_path, paper):
    g = Genotypes.from_dosage([[0, 1], [2, 1], [1, 0]], samples="abc")
    result = classify_collection(g, {name: name for name in "abc"}, recipe=Recipe(paper, trees=20))
    result.save(tmp_path)
    assert pd.read_csv(tmp_path / "accuracy.csv")["accuracy"].tolist() == [0] * 5
    assert not result.suspects.any()


def test_the_command_writes_the_whole_analysis(made, tmp_path, pgrfast_cli):
    made.genotypes.save(tmp_path / "g.h5")
    labels = {sample: f"<b>{name}" for sample, name in made.labels.items()}
    pd.Series(labels, name="species").rename_axis("sample").to_csv(tmp_path / "labels.csv")
    out = tmp_path / "out"
    command = ["classify", tmp_path / "g.h5", "--labels", tmp_path / "labels.csv", "-o", out]
    assert pgrfast_cli(*command, "--trees", 300).exit_code == 0

    expected = pgrfast.classify(made.genotypes, labels, PAPER_METHODS, trees=300)
    assert pd.read_csv(out / "predictions.csv").fillna("").equals(expected.fillna(""))
    assert set(pd.read_csv(out / "outliers.csv")["sample"][:3]) == set(made.mislabelled)
    assert json.loads((out / "run.json").read_text())["options"]["trees"] == 300
    assert (out / "tree.nwk").read_text().count("ACC") == 60
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page
    assert labels[made.mislabelled[0]] not in page

    assert "--force" in pgrfast_cli(*command).output
    assert "no method 'svm'" in pgrfast_cli(*command, "--force", "--method", "svm").output


@pytest.fixture(scope="module")
def sunflower(real_data):
    folder = real_data / "sunflower-baute"
    g, labels = pgrfast.read(folder / "germplasm.freebayes.80.1.tab.gz"), folder / "labels.csv"
    return lambda *methods, paper: pgrfast.classify(g, labels, methods, paper, trees=3000).dropna(
        subset="label"
    )


def test_the_papers_recipes_give_the_reference_results(sunflower):
    table = sunflower(*PAPER_METHODS, "nb-laplace", paper=True)
    right = table.drop(columns=["sample", "label"]).eq(table["label"], axis=0)
    expected = {"3nn": 0.950, "1nn": 0.118, "nb": 0.354, "nb-laplace": 0.725}
    assert right.mean()[list(expected)].round(3).to_dict() == expected
    assert right["rf"].mean() == pytest.approx(0.925, abs=0.012)
    assert table["3nn"].isna().sum() == 4
    assert not right["nb"][table["label"] == "ann"].any()


def test_every_default_does_well_on_sunflower(sunflower):
    table = sunflower(*PAPER_METHODS, paper=False)
    assert table[list(PAPER_METHODS)].eq(table["label"], axis=0).mean().min() >= 0.88
