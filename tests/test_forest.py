import io
import pickle
from functools import cache
from itertools import combinations_with_replacement

import forest_twin
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pgrfast import Genotypes
from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.calls import Calls
from pgrfast.classifiers.fitted_forest import FittedForest
from pgrfast.classifiers.forest import Forest
from pgrfast.classifiers.outliers import forest_outliers, outlier_scores, proximities
from pgrfast.coding import BANDS, DIPLOID, Coding
from pgrfast.datasets import make_collection
from pgrfast.errors import InputError
from pgrfast.sites import Sites

CODINGS = (
    DIPLOID,
    BANDS,
    Coding.biallelic(4),
    Coding.biallelic(6),
    Coding(tuple(combinations_with_replacement(range(4), 2))),
    Coding(((0,), (0, 0), (0, 1), (1,), (1, 1))),
    Coding(((1, 1),)),
)


def from_codes(codes, codings, coding_ids, samples):
    calls = Calls.from_codes(codes.astype(np.uint8), codings, coding_ids.astype(np.int32))
    block = MarkerBlock(calls, Sites.unnamed(len(codes)))
    return Genotypes.from_source(Source(samples, iter([block]), Provenance()))


def mixed_panel(n, n_markers, n_classes, seed=0):
    """Markers of every kind, many of them rare, and labels of which a fifth are -1."""
    rng = np.random.default_rng(seed)
    coding_ids = rng.integers(len(CODINGS), size=n_markers)
    sizes = [len(CODINGS[k].genotypes) for k in coding_ids]
    codes = np.array([1 + rng.choice(k, n, p=rng.dirichlet([0.4] * k)) for k in sizes])
    labels = np.where(rng.random(n) < 0.2, -1, rng.integers(n_classes, size=n))
    labels[0] = n_classes - 1
    return from_codes(codes, CODINGS, coding_ids, [f"s{k}" for k in rng.permutation(n)]), labels


def collection(n, n_markers, n_species, **options):
    made = make_collection(n, n_markers, n_species, hybrids=0, duplicates=0, **options)
    return made.genotypes, np.unique(list(made.labels.values()), return_inverse=True)[1]


def relabelled(labels, rows, seed=0):
    rng = np.random.default_rng(seed)
    others = rng.integers(labels.max() + 1, size=(rows, len(labels)))
    return np.where((rng.random(others.shape) < 0.15) & (labels >= 0), others, labels)


@cache
def twin_case(n, n_markers, n_classes, mtry, trees):
    genotypes, labels = mixed_panel(n, n_markers, n_classes, seed=n)
    return genotypes, labels, forest_twin.grow(genotypes, labels, trees, mtry, seed=5)


@pytest.mark.parametrize(
    ("n", "n_markers", "n_classes", "mtry", "trees"),
    [
        (1, 3, 1, 1, 3),
        (9, 5, 3, 1, 60),
        (32, 60, 4, 40, 3),
        (33, 30, 2, None, 10),
        (70, 30, 32, 3, 4),
        (100, 20, 40, 4, 3),
        (128, 40, 2, 2, 5),
        (129, 8, 3, 8, 2),
        (300, 30, 5, 3, 2),
    ],
)
def test_votes_and_proximities_equal_the_twins(simd, n, n_markers, n_classes, mtry, trees):
    genotypes, labels, (votes, proximity) = twin_case(n, n_markers, n_classes, mtry, trees)
    forest, settings = Forest(genotypes), {"trees": trees, "mtry": mtry, "seed": 5}
    assert_array_equal(forest.votes(labels, **settings), votes)
    assert_array_equal(proximities(forest, labels, **settings), proximity)


@pytest.mark.parametrize("n", [20, 80, 200])
def test_a_row_gives_in_a_batch_what_it_gives_alone(simd, n):
    genotypes, labels = mixed_panel(n, 200, 5)
    rows = relabelled(labels, 40)
    rows[::7, 3] = -1 if labels[3] >= 0 else 4
    forest = Forest(genotypes)
    alone = [forest.votes(row, trees=8, threads=1) for row in rows]
    assert_array_equal(forest.votes(rows, trees=8, threads=3), alone)


def test_thousands_of_samples_agree_on_every_path(simd, monkeypatch):
    genotypes, labels = collection(4500, 60, 3, missing=0, drift=0.3)
    rows, forest = relabelled(labels, 2), Forest(genotypes)
    votes = forest.votes(rows, trees=6)
    assert votes.sum() == pytest.approx(2 * 6 * 4500 / np.e, rel=0.03)
    monkeypatch.setenv("PGRFAST_SIMD", "portable")
    assert_array_equal(votes[1], forest.votes(rows[1], trees=6))


@pytest.mark.parametrize("trees", [1, 2, 7, 200])
def test_calls_are_those_of_the_full_forest(trees):
    genotypes, labels = collection(40, 300, 4)
    labels[:3] = -1
    rows = relabelled(labels, 600)[np.arange(700) % 600]
    forest = Forest(genotypes)
    votes = forest.votes(rows, trees=trees)
    tied = (votes == votes.max(axis=2, keepdims=True)).sum(axis=2) > 1
    assert tied.any()
    assert_array_equal(forest.calls(rows, trees=trees), np.where(tied, -1, votes.argmax(axis=2)))


def test_the_order_of_samples_changes_nothing():
    genotypes, labels = collection(150, 30, 4, missing=0.2)
    order = np.random.default_rng(0).permutation(150)
    forest, shuffled = Forest(genotypes), Forest(genotypes.select(samples=order))
    assert_array_equal(
        shuffled.votes(labels[order], trees=50), forest.votes(labels, trees=50)[order]
    )
    assert_array_equal(
        forest_outliers(shuffled, labels[order], trees=50).scores,
        forest_outliers(forest, labels, trees=50).scores[order],
    )


def test_blocks_of_markers_change_nothing(monkeypatch):
    genotypes, labels = collection(50, 300, 4, missing=0.2)
    whole = Forest(genotypes).votes(labels, trees=50)
    monkeypatch.setattr("pgrfast.blocks._CALLS_PER_BLOCK", 1)
    assert len(genotypes.block_ranges()) > 1
    assert_array_equal(Forest(genotypes).votes(labels, trees=50), whole)


def test_a_samples_own_label_has_no_say():
    genotypes, labels = collection(40, 300, 4)
    rows = np.tile(labels, (4, 1))
    rows[:, 0] = range(4)
    votes = Forest(genotypes).votes(rows, trees=100)[:, 0]
    assert votes.any()
    assert (votes == votes[0]).all()


def test_stages_are_the_smaller_forests():
    genotypes, labels = mixed_panel(60, 40, 2)
    rng = np.random.default_rng(1)
    rows = np.where(rng.random((5, 60)) < 0.2, -1, labels)
    mtry, seeds, stages = [1, 2, 4, 8, 12], rng.integers(2**63, size=5), (1, 5, 30)
    forest = Forest(genotypes)
    staged = forest.staged_votes(rows, stages, mtry=mtry, seeds=seeds)
    for k, row in enumerate(rows):
        for stage, trees in enumerate(stages):
            votes = forest.votes(row, trees=trees, mtry=mtry[k], seed=seeds[k])
            assert_array_equal(staged[k, stage], votes * (row < 0)[:, None])


def test_poorly_called_samples_stay_with_their_species():
    genotypes, labels = collection(150, 3000, 5, skew=2, mislabelled=0, missing=0, drift=0.2)
    dosage = genotypes.to_dosage().copy()
    poor = [np.flatnonzero(labels == k)[0] for k in np.argsort(np.bincount(labels))[:-1]]
    dosage[poor] = np.where(np.random.default_rng(0).random(3000) < 0.85, np.nan, dosage[poor])
    holed = Genotypes.from_dosage(dosage)
    assert_array_equal(Forest(holed).calls(labels, trees=1000)[poor], labels[poor])
    by_median = Forest(holed, paper=True).calls(labels, trees=1000)[poor]
    assert (by_median == np.bincount(labels).argmax()).mean() > 0.5


def test_a_missing_call_is_that_of_the_nearest_sample_with_one():
    genotypes, labels = collection(70, 200, 3, missing=0)
    rng = np.random.default_rng(0)
    dosage = np.where(rng.random((70, 200)) < 0.15, np.nan, genotypes.to_dosage())
    filled = dosage.copy()
    for sample, own in enumerate(dosage):
        distances = np.nanmean(np.abs(dosage - own), axis=1)
        for donor in np.argsort(distances, kind="stable"):
            filled[sample] = np.where(np.isnan(filled[sample]), dosage[donor], filled[sample])
    holed, whole = (Forest(Genotypes.from_dosage(x, genotypes.samples)) for x in (dosage, filled))
    assert_array_equal(holed.votes(labels, trees=100), whole.votes(labels, trees=100))


def test_the_papers_median_can_be_a_half_step():
    rng = np.random.default_rng(0)
    dosage = rng.integers(3, size=(9, 80)).astype(float)
    dosage[:, 0] = [0, 0, 0, 0, 1, 1, 1, 1, 1]
    dosage[rng.integers(9, size=80), np.arange(80)] = np.nan
    dosage = np.where(np.nanmean(dosage, axis=0) > 1, 2 - dosage, dosage)
    dosage = dosage[:, np.nanmean(dosage, axis=0) < 1]
    filled = np.where(np.isnan(dosage), np.nanmedian(dosage, axis=0), dosage)
    assert (filled % 1 == 0.5).any()
    labels = np.arange(9) % 3
    expected, _ = forest_twin.grow(Genotypes.from_dosage(2 * filled, ploidy=4), labels, 60)
    votes = Forest(Genotypes.from_dosage(dosage), paper=True).votes(labels, trees=60)
    assert_array_equal(votes, expected)


@pytest.mark.parametrize("paper", [False, True])
def test_a_sample_with_no_call_is_left_out(paper):
    genotypes, labels = collection(30, 100, 3)
    dosage = np.vstack([genotypes.to_dosage(), np.full(100, np.nan)])
    with_blank = Genotypes.from_dosage(dosage, [*genotypes.samples, "ACC0"])
    calls = Forest(with_blank, paper=paper).calls([*labels, 0], trees=9)
    assert_array_equal(calls, [*Forest(genotypes, paper=paper).calls(labels, trees=9), -1])


def test_nothing_to_learn_from():
    forest = Forest(Genotypes.from_dosage(np.ones((12, 3))))
    assert (forest.calls([-1] * 12) == -1).all()
    assert (forest.calls([0] + [1] * 11, trees=100) == 1).all()
    assert forest.calls(np.empty((0, 12), int)).shape == (0, 12)


def test_a_fitted_forest_votes_as_on_unlabelled_samples():
    genotypes, labels = mixed_panel(60, 50, 3)
    new = labels < 0
    fitted = FittedForest(genotypes.select(samples=~new), labels[~new], trees=40, seed=3)
    votes = pickle.loads(pickle.dumps(fitted)).votes(genotypes.select(samples=new))
    forest = pickle.loads(pickle.dumps(Forest(genotypes)))
    assert_array_equal(votes, forest.votes(labels, trees=40, seed=3)[new])


@pytest.mark.parametrize("paper", [False, True])
def test_new_samples_do_not_affect_each_other(paper):
    genotypes, labels = collection(80, 60, 3, missing=0.2)
    fitted = FittedForest(genotypes.select(samples=slice(20)), labels[:20], trees=40, paper=paper)
    together = fitted.votes(genotypes.select(samples=slice(20, None)))
    for k in range(10):
        assert_array_equal(fitted.votes(genotypes.select(samples=[20 + k]))[0], together[k])


def test_new_samples_may_be_coded_differently():
    references = Genotypes.from_dosage([[0]] * 20 + [[2]] * 20)
    fitted = FittedForest(references, [0] * 20 + [1] * 20, trees=10)
    tetraploids = Genotypes.from_dosage([[0], [1], [2], [3], [4]])
    assert fitted.votes(tetraploids)[:, 1].tolist() == [0, 0, 0, 10, 10]


def test_outliers_by_class_equal_those_of_the_whole_matrix():
    genotypes, labels = collection(90, 400, 3, mislabelled=0, drift=0.3)
    labels[:4] = [(labels[0] + 1) % 3, -1, 3, 3]
    forest = Forest(genotypes)
    scores, calls = forest_outliers(forest, labels, trees=1200)
    assert_array_equal(calls, forest.calls(labels, trees=1200))
    assert_array_equal(scores, outlier_scores(proximities(forest, labels, trees=1200), labels))
    assert np.flatnonzero(np.isnan(scores)).tolist() == [1, 2, 3]
    assert scores[0] > 3


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        ([0, 1], {}, "each of 3 samples"),
        (["a", "b", "a"], {}, "class code"),
        ([0, 1, 0], {"trees": 0}, "trees must be"),
        ([0, 1, 0], {"mtry": 4}, "mtry must be from 1 to the 3 markers"),
    ],
)
def test_bad_settings_are_named(labels, settings, message):
    with pytest.raises(InputError, match=message):
        Forest(Genotypes.from_dosage(np.eye(3))).calls(labels, **settings)


def in_r(r_script, package, folder, code, **tables):
    """Run `code` with the tables as matrices, and return the matrix that it ends with."""
    for name, table in tables.items():
        np.savetxt(folder / name, table)
        code = f"{name} <- as.matrix(read.table('{folder / name}')); {code}"
    code = f"write.table({{{code}}}, row.names=FALSE, col.names=FALSE)"
    return np.loadtxt(io.StringIO(r_script(package, code)))


@pytest.mark.parametrize(("n_markers", "ploidy"), [(400, 2), (12, 4)])
def test_vote_shares_agree_with_rangers(r_script, tmp_path, n_markers, ploidy):
    genotypes, labels = collection(60, n_markers, 4, missing=0, ploidy=ploidy, mislabelled=0.1)
    trees = 10_000
    code = f"""
        fit <- ranger(x=x[1:40, ], y=factor(y[1:40], 0:3), num.trees={trees}, seed=1,
                      keep.inbag=TRUE, num.threads=1)
        said <- predict(fit, x, predict.all=TRUE, num.threads=1)$predictions
        said[1:40, ][simplify2array(fit$inbag.counts) > 0] <- 0
        t(apply(said, 1, tabulate, 4))"""
    theirs = in_r(r_script, "ranger", tmp_path, code, x=genotypes.to_dosage(), y=labels)
    ours = Forest(genotypes).votes(np.where(np.arange(60) < 40, labels, -1), trees=trees)
    totals = [votes.sum(axis=1, keepdims=True) for votes in (ours, theirs)]
    pooled = (ours + theirs + 0.5) / (sum(totals) + 1)
    error = np.sqrt(pooled * (1 - pooled) * (1 / totals[0] + 1 / totals[1]))
    z = (ours / totals[0] - theirs / totals[1]) / error
    assert np.abs(z).max() < 4.5
    assert z.std() < 1.25


def test_proximities_and_outliers_agree_with_randomforests(r_script, tmp_path):
    genotypes, labels = collection(40, 150, 3, missing=0, mislabelled=0.06)
    proximity = proximities(Forest(genotypes), labels, trees=8000)
    code = """
        set.seed(1)
        fit <- randomForest(x, factor(y), ntree=8000, proximity=TRUE, oob.prox=TRUE)
        cbind(outlier(p, factor(y)), fit$proximity)"""
    tables = {"x": genotypes.to_dosage(), "y": labels, "p": proximity}
    theirs = in_r(r_script, "randomForest", tmp_path, code, **tables)
    assert_allclose(outlier_scores(proximity, labels), theirs[:, 0], atol=1e-9)
    assert_allclose(proximity, theirs[:, 1:], atol=0.09)
