"""The trait study: its protocol, its tables, and the command that survives a kill."""

import subprocess
import sys
import time
from collections import Counter

import joblib
import numpy as np
import pandas as pd
import pytest
from clusters import loopback_cluster
from pandas.testing import assert_frame_equal

from pgrfast import simulate_trait
from pgrfast.datasets import make_beets
from pgrfast.errors import InputError, LimitError
from pgrfast.studies.trait_replicates import Experiment

BEETS = make_beets()
TRUTH = np.int8([1 if value == "high" else -1 for value in BEETS.labels.values()])
SMALL = {"replicates": 2, "rates": (0, 0.2), "threads": 1}


def study(genotypes=BEETS.genotypes, labels=BEETS.labels, **options):
    grids = {"rf": {"trees": [5, 20]}} if options.get("method", "rf") == "rf" else None
    return simulate_trait(genotypes, labels, grids=grids, **SMALL | options)


@pytest.fixture
def command(tmp_path):
    BEETS.genotypes.save(tmp_path / "beets.h5")
    pd.Series(BEETS.labels, name="vigour").to_csv(tmp_path / "trait.csv", index_label="plant")
    return ["simulate", "trait", tmp_path / "beets.h5", "--labels", tmp_path / "trait.csv"]


def test_the_population_has_the_papers_design():
    lines = Counter(value for _, value in {(BEETS.lines[p], v) for p, v in BEETS.labels.items()})
    assert lines == {"high": 15, "low": 3}
    assert Counter(BEETS.labels.values()) == {"high": 99, "low": 24}


@pytest.mark.parametrize("paper", [False, True])
def test_a_draw_flips_its_share_and_keeps_inner_folds_inside(paper):
    experiment, rng = Experiment({}, TRUTH, 1, 5, paper), np.random.default_rng(0)
    spreads = []
    for _ in range(5):
        noisy, outer, inner = experiment.draw(0.2, rng)
        assert np.sum(noisy != TRUTH) == 25
        assert ((inner < 0) == (outer == np.arange(5)[:, None])).all()
        assert set(inner[0]) == set(range(-1, 5))
        spreads.append(np.ptp(np.bincount(outer[TRUTH < 0])))
    assert (max(spreads) > 1) == paper


@pytest.mark.parametrize("paper", [False, True])
def test_models_learn_the_noisy_labels_and_are_judged_by_the_true(paper):
    result = study(paper=paper, rates=(0, 0.1, 0.5), replicates=6)
    assert list(result.summary)[:6] == ["noise", "method", "ter", "fpr", "fnr", "auc"]
    areas = result.by_noise("auc")
    assert areas.loc[0].min() > 0.97
    assert result.by_noise("ter").loc[0.1, "knn"] < 0.05
    assert (areas.loc[0.5] - 0.5).abs().max() < 0.15
    minority = result.by_noise("minority_frequency")["knn"]
    assert minority.tolist() == pytest.approx([24 / 123, 0.255, 0.5], abs=0.03)
    assert len(result.replicates) == 3 * 6 * 5 * 5
    shares = result.hyperparameters.groupby(["noise", "method", "parameter"])["share"].sum()
    assert np.allclose(shares, 1)


@pytest.mark.parametrize("paper", [False, True])
def test_permuted_labels_score_at_chance_on_chosen_markers_too(paper):
    beets, rng = make_beets(100, 1000), np.random.default_rng(0)
    options = {"rates": [0], "replicates": 1, "top_markers": [20], "folds": 3, "paper": paper}
    areas = []
    for _ in range(8):
        labels = dict(zip(beets.labels, rng.permutation(100) % 2, strict=True))
        areas.append(study(beets.genotypes, labels, **options).by_noise("auc"))
    means = pd.concat(areas).mean()
    assert {"knn-top20", "rf-top20"} < set(means.index)
    assert (means - 0.5).abs().max() < 0.07


def test_naming_the_other_value_positive_swaps_the_error_rates():
    usual, other = (
        study(method="ridge", positive=value, rates=[0.4]).summary for value in (None, "LOW")
    )
    assert (
        usual[["fpr", "fnr", "auc"]].values.tolist() == other[["fnr", "fpr", "auc"]].values.tolist()
    )
    assert usual["fpr"][0] != usual["fnr"][0]


def test_a_fold_with_one_class_has_no_auc_and_is_counted():
    few = dict([*BEETS.labels.items()][:104])
    result = study(labels=few, paper=True, method="knn", rates=[0], replicates=10)
    lacking = result.replicates["auc"].isna()
    assert result.summary["folds_without_auc"].item() == lacking.sum() > 0
    assert result.summary["auc"].item() == pytest.approx(result.replicates["auc"][~lacking].mean())


def test_results_ignore_order_threads_and_the_other_methods():
    expected = study().replicates
    backwards = BEETS.genotypes.select(samples=slice(None, None, -1))
    assert_frame_equal(study(backwards, threads=3).replicates, expected, check_exact=True)
    alone = study(method="rf", rates=0.2).replicates
    assert alone["auc"].tolist() == expected.query("method == 'rf' and noise > 0")["auc"].tolist()


def test_a_cluster_gives_the_local_results():
    patchy, options = make_beets(missing=0.05).genotypes, {"top_markers": [30], "replicates": 1}
    with (
        loopback_cluster(1) as workers,
        workers.get_client() as client,
        joblib.parallel_config(backend="dask"),
    ):
        remote = study(patchy, **options)
        (executed,) = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
    assert executed >= 3
    assert_frame_equal(remote.replicates, study(patchy, **options).replicates, check_exact=True)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"rates": [5]}, InputError, "5% is 0.05"),
        ({"top_markers": 500}, InputError, "there are 175 markers"),
        ({"replicates": 10**6, "folds": 20}, LimitError, "Use fewer replicates"),
    ],
)
def test_what_cannot_be_done_is_explained(options, error, message):
    with pytest.raises(error, match=message):
        study(**options)


def test_the_command_writes_the_papers_table_and_figures(command, tmp_path, pgrfast_cli):
    options = ["--replicates", 1, "--rates", "0,20%", "--top-markers", "50,30", "--paper"]
    done = pgrfast_cli(*command, *options, "-o", tmp_path / "out")
    assert done.exit_code == 0, done.output
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert summary["noise"].tolist() == [0] * 9 + [0.2] * 9
    figures = {path.stem for path in (tmp_path / "out").glob("*.svg")}
    assert figures >= {"auc", "rates_svm-rbf", "markers_knn", "markers_rf"}
    assert (tmp_path / "out/report.html").read_text().count("<figure>") == 3


@pytest.mark.outside
def test_the_same_command_resumes_after_a_kill(command, tmp_path, pgrfast_cli):
    command += ["--replicates", 30, "--rates", "0,0.1,0.2,0.3", "--method", "ridge", "--threads", 1]
    out, kept = tmp_path / "out", tmp_path / "out.unfinished"
    with subprocess.Popen(
        [sys.executable, "-m", "pgrfast", *map(str, command), "-o", out]
    ) as child:
        while not any(kept.glob("*.npz")) and child.poll() is None:
            time.sleep(0.002)
        child.kill()
    assert not out.exists()

    assert "differs in: paper" in pgrfast_cli(*command, "-o", out, "--paper").output
    assert "Resuming" in pgrfast_cli(*command, "-o", out).output
    pgrfast_cli(*command, "-o", tmp_path / "straight")
    resumed, straight = (tmp_path / name / "replicates.csv" for name in ("out", "straight"))
    assert resumed.read_bytes() == straight.read_bytes()
    assert not kept.exists()
