"""The five trait models beside scikit-learn, and the parts that they are built from."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale, scale
from sklearn.svm import SVC

from pgrfast import Genotypes, distance, read
from pgrfast.datasets import make_beets
from pgrfast.errors import InputError
from pgrfast.traits import geometry, random_forest
from pgrfast.traits.calibration import calibrate
from pgrfast.traits.fitted import fit_model
from pgrfast.traits.folds import grouped_folds, stratified_folds
from pgrfast.traits.kernels import Kernels
from pgrfast.traits.methods import TITLES, Recipe, prepare_models
from pgrfast.traits.metrics import measure_folds
from pgrfast.traits.model import Job
from pgrfast.traits.selection import most_informative
from pgrfast.traits.tuning import Nesting
from pgrfast.traits.unpacked import expected_squared_distances

BEETS = make_beets(pool_drift=0.03)
DOSAGE = BEETS.genotypes.to_dosage().astype(float)
SIGNS = np.int8([1 if value == "high" else -1 for value in BEETS.labels.values()])
SIGNS[::9] *= -1
TRAIN = np.arange(len(SIGNS)) % 4 > 0
PATCHY = make_beets(pool_drift=0.03, missing=0.3).genotypes


@pytest.fixture
def pairwise_deletion(monkeypatch):
    """Treat a few markers as many are treated."""
    monkeypatch.setattr(geometry, "_MARKERS_PER_MISSING_CALL", 0)


def prepared(method, genotypes=BEETS.genotypes, **recipe):
    return prepare_models([method], genotypes, Recipe(**recipe), 1)[method]


def held_out(model, threads=1):
    return model.held_out_scores((SIGNS * TRAIN)[None], Job(threads=threads))[0][:, ~TRAIN]


COUNTERPARTS = {
    "ridge": lambda **setting: LogisticRegression(solver="newton-cholesky", tol=1e-9, **setting),
    "svm-linear": lambda **setting: SVC(kernel="linear", tol=1e-6, **setting),
    "svm-rbf": lambda **setting: SVC(tol=1e-6, **setting),
}


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("method", COUNTERPARTS)
def test_decision_values_are_within_a_hundredth_of_scikit_learns(method, paper):
    if paper:
        x = scale(DOSAGE) if method == "ridge" else minmax_scale(DOSAGE)
    else:
        x = DOSAGE / np.sqrt(DOSAGE.var(0, ddof=1).sum())
    model = prepared(method, paper=paper)
    for setting, scores in zip(model.settings, held_out(model), strict=True):
        theirs = COUNTERPARTS[method](**setting).fit(x[TRAIN], SIGNS[TRAIN])
        assert_allclose(scores, theirs.decision_function(x[~TRAIN]), atol=0.01)


def test_knn_equals_scikit_learn_where_the_kth_neighbour_is_not_tied():
    widest = 2 * np.sqrt(DOSAGE.shape[1])
    weights = {
        "uniform": "uniform",
        "1-d": lambda d: 1 - d / widest,
        "1/d": lambda d: 1 / (d / widest + 0.001),
    }
    model = prepared("knn")
    for setting, scores in zip(model.settings, held_out(model), strict=True):
        k = setting["k"]
        theirs = KNeighborsClassifier(k, weights=weights[setting["weights"]], algorithm="kd_tree")
        nearest, _ = theirs.fit(DOSAGE[TRAIN], SIGNS[TRAIN]).kneighbors(DOSAGE[~TRAIN], k + 1)
        untied = nearest[:, k] - nearest[:, k - 1] > 1e-9
        assert untied.sum() > 10
        expected = 2 * theirs.predict_proba(DOSAGE[~TRAIN])[:, 1] - 1
        assert_allclose(scores[untied], expected[untied], atol=1e-6)


def test_all_neighbours_tied_with_the_kth_vote():
    g = Genotypes.from_dosage([[0, 0], [1, 0], [0, 1], [0, 1], [2, 2]])
    model = prepared("knn", g, grids={"knn": {"k": [1, 2, 9], "weights": "uniform"}})
    scores = model.held_out_scores(np.int8([[0, 1, -1, -1, 1]]), Job())
    assert_allclose(scores[0, :, 0], [-1 / 3, -1 / 3, 0])


def test_the_forests_vote_shares_are_close_to_scikit_learns():
    (scores,) = held_out(prepared("rf", grids={"rf": {"mtry": 13, "trees": 5000}}))
    theirs = RandomForestClassifier(400, max_features=13, random_state=0)
    shares = theirs.fit(DOSAGE[TRAIN], SIGNS[TRAIN]).predict_proba(DOSAGE[~TRAIN])[:, 1]
    assert np.abs((scores + 1) / 2 - shares).mean() < 0.025
    assert np.corrcoef(scores, shares)[0, 1] > 0.97


@pytest.mark.parametrize("markers_per_missing_call", [0, 30])
@pytest.mark.parametrize("method", TITLES)
def test_threads_and_strips_change_nothing(method, markers_per_missing_call, monkeypatch):
    monkeypatch.setattr(geometry, "_MARKERS_PER_MISSING_CALL", markers_per_missing_call)
    expected = held_out(prepared(method, PATCHY))
    monkeypatch.setattr(geometry, "_PAIRS_PER_STRIP", 1000)
    monkeypatch.setattr(random_forest, "_SMALL_FOREST", 0)
    assert_array_equal(held_out(prepared(method, PATCHY), threads=3), expected)


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("method", ["knn", "ridge", "svm-linear", "svm-rbf"])
def test_a_new_sample_scores_as_it_does_held_out(method, paper):
    model = prepared(method, PATCHY, paper=paper)
    scorer = model.fit(SIGNS * TRAIN, len(model.settings) // 2, Job())
    # Each held-out sample is also a reference, but with no say, so its distance to itself is idle.
    expected = held_out(model)[len(model.settings) // 2]
    assert_allclose(scorer(PATCHY.select(samples=~TRAIN), 1), expected, atol=1e-4)


def test_the_forest_borrows_no_call_from_a_held_out_sample(pairwise_deletion):
    dosage = PATCHY.to_dosage()
    others = np.flatnonzero(~TRAIN)[1:]
    dosage[others] = DOSAGE[others + 1]
    changed = Genotypes.from_dosage(dosage, PATCHY.samples)
    before, after = (held_out(prepared("rf", g))[:, 0] for g in (PATCHY, changed))
    assert_array_equal(before, after)


@pytest.mark.parametrize("gamma", [None, 0.125, 2])
@pytest.mark.parametrize(("plants", "markers", "missing"), [(20, 8, 0.3), (400, 60, 0.4)])
def test_missing_calls_leave_no_negative_eigenvalue(
    gamma, plants, markers, missing, pairwise_deletion
):
    space = geometry.Space(make_beets(plants, markers, missing=missing).genotypes, "dosage")
    kernels = Kernels(geometry.Geometry(space, 1))
    centre = np.eye(plants) - 1 / plants
    plain, shifted = kernels.kernel(gamma)(kernels.geometry.squared), kernels.matrix(gamma)
    least = np.linalg.eigvalsh(centre @ plain @ centre)[0]
    assert np.linalg.eigvalsh(centre @ shifted @ centre)[0] > -1e-4
    assert_allclose(shifted - plain, (shifted - plain)[0, 0] * np.eye(plants), atol=1e-5)
    assert (shifted - plain)[0, 0] <= -2 * least + 1e-3


@pytest.mark.parametrize("ploidy", [2, 12])
def test_expected_distances_average_over_the_calls_that_a_sample_might_have(ploidy):
    rng = np.random.default_rng(0)
    x = rng.binomial(ploidy, rng.random(600), (300, 600)).astype(float)
    x[rng.random(x.shape) < rng.random((300, 1)) / 2] = np.nan
    g = Genotypes.from_dosage(x, ploidy=ploidy)
    among = expected_squared_distances(g, None, 2)
    assert_array_equal(among, among.T)
    to_new = expected_squared_distances(g, g.select(samples=[280, 7]), 1)
    assert_array_equal(to_new[:, 8:280], among[[280, 7], 8:280])
    for i, j in [(0, 1), (280, 7)]:
        ours, theirs = (np.where(np.isnan(x[row]), x, x[row]).T for row in (i, j))
        expected = sum(np.nanmean((a[:, None] - b) ** 2) for a, b in zip(ours, theirs, strict=True))
        assert among[i, j] == pytest.approx(expected, rel=0.005)


def test_expected_distances_tell_alleles_and_ploidies_apart_as_the_metric_does(tmp_path):
    calls = ["0/0 1/1 2/2 0/2", "0/1 0/0/0/1 1/1 1/1/1/1", "0/0 0/1 1/1 0/0"]
    lines = ["##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c d"]
    lines += [f"1 {k + 1} . A C,G . . . GT {row}" for k, row in enumerate(calls)]
    (tmp_path / "a.vcf").write_text("\n".join([*lines, ""]).replace(" ", "\t"))
    g = read(tmp_path / "a.vcf")
    assert_allclose(
        expected_squared_distances(g, None, 1), distance(g, "euclidean") ** 2, rtol=0.02
    )


@pytest.mark.parametrize("method", COUNTERPARTS)
def test_with_few_markers_missing_calls_cost_no_more_than_with_mean_filling(method):
    rng, train = np.random.default_rng(0), np.arange(900) % 3 > 0
    x = make_beets(900, 100, pool_drift=0.03, line_drift=0.05).genotypes.to_dosage()
    signs = np.sign(scale(x @ rng.normal(size=100)) + rng.normal(size=900) / 2).astype(np.int8)
    x[rng.random(x.shape) < 0.3] = np.nan
    model = prepared(method, Genotypes.from_dosage(x))
    (scores,) = model.held_out_scores((signs * train)[None], Job())
    filled = np.nan_to_num(x - np.nanmean(x, axis=0), copy=False).astype(float)
    filled /= np.sqrt(filled.var(0).sum())
    theirs = COUNTERPARTS[method](C=4).fit(filled[train], signs[train]).decision_function(filled)
    ours = max(roc_auc_score(signs[~train], row[~train]) for row in scores)
    assert ours > roc_auc_score(signs[~train], theirs[~train]) - 0.005


@pytest.mark.parametrize("method", ["knn", "ridge", "svm-linear", "svm-rbf"])
def test_default_grids_mean_the_same_at_any_number_of_markers(method):
    dense = Genotypes.from_dosage(np.tile(DOSAGE, 600))
    assert_allclose(held_out(prepared(method, dense)), held_out(prepared(method)), atol=0.02)


def test_nested_tuning_is_that_of_grid_search():
    rng = np.random.default_rng(0)
    outer = stratified_folds(SIGNS, 3, rng)
    inner = np.stack([stratified_folds(SIGNS * (outer != fold), 4, rng) for fold in range(3)])
    grid = {"gamma": [0.01, 0.1], "C": [0.5, 4]}
    model = prepared("svm-rbf", paper=True, grids={"svm-rbf": grid})
    done = Nesting(SIGNS, outer, inner).validate(model, Job(), by_errors=True)
    x = minmax_scale(DOSAGE)
    for fold, choice in enumerate(done.choices):
        train = outer != fold
        search = GridSearchCV(
            SVC(),
            [{name: [value] for name, value in setting.items()} for setting in model.settings],
            cv=PredefinedSplit(inner[fold, train]),
            scoring=lambda svm, x, y: np.sum(svm.predict(x) == y),
        ).fit(x[train], SIGNS[train])
        assert model.settings[choice.setting] == search.best_params_
        assert_allclose(done.scores[~train], search.decision_function(x[~train]), atol=0.01)


def test_the_most_informative_markers_are_those_of_the_f_test():
    (ours,) = most_informative(BEETS.genotypes, (SIGNS * TRAIN)[None], 30)
    varied = np.flatnonzero(DOSAGE[TRAIN].std(0))
    f_values, _ = f_classif(DOSAGE[TRAIN][:, varied], SIGNS[TRAIN])
    assert set(ours) == set(varied[np.argsort(-f_values)[:30]])


def test_markers_are_ranked_on_the_plants_that_have_a_call():
    x, y = PATCHY.to_dosage()[TRAIN], SIGNS[TRAIN]
    explained = np.zeros(x.shape[1])
    for marker in np.flatnonzero(np.nanstd(x, axis=0)):
        called = x[:, marker] >= 0
        line = np.polyfit(x[called, marker], y[called], 1)
        explained[marker] = np.polyval(line, x[called, marker]).var() * called.sum()
    (ours,) = most_informative(PATCHY, (SIGNS * TRAIN)[None], 30, threads=2)
    assert_allclose(explained[ours], np.sort(explained)[:-31:-1], rtol=1e-4)


def test_the_forest_tries_a_smaller_share_of_a_dense_panel():
    tries = [Recipe().grid("rf", markers)["mtry"] for markers in (175, 36_901, 100_000)]
    assert tries == [[6, 26], [32, 128], [39, 158]]


def test_measures_are_scikit_learns():
    scores, folds = DOSAGE[:, 0] - 1, np.arange(len(SIGNS)) % 2
    for fold, (ter, fpr, fnr, area) in enumerate(measure_folds(scores, SIGNS, folds, -1)):
        truth, score = SIGNS[folds == fold], scores[folds == fold]
        rates = confusion_matrix(truth < 0, score < 0, normalize="true")
        assert (fpr, fnr) == pytest.approx((rates[0, 1], rates[1, 0]))
        assert ter == pytest.approx(np.mean((truth < 0) != (score < 0)))
        assert area == pytest.approx(roc_auc_score(truth, score))


def test_calibration_recovers_a_logistic_curve_and_never_turns_a_score_over():
    rng = np.random.default_rng(0)
    score = rng.normal(size=20_000)
    signs = np.where(rng.logistic(size=len(score)) < 2 * score - 1, 1, -1)
    (right, reversed_, flat), losses = calibrate(np.stack([score, -score, 0 * score]), signs)
    assert (right.slope, right.offset) == pytest.approx((2, -1), abs=0.06)
    assert 0 < reversed_.slope < 0.001
    assert flat.offset == pytest.approx(np.log(np.sum(signs > 0) / np.sum(signs < 0)), abs=0.001)
    assert losses[0] < losses[1:].min()


def test_folds_share_out_each_class():
    rng = np.random.default_rng(0)
    lines = np.unique([*BEETS.lines.values()], return_inverse=True)[1]
    plain, grouped = stratified_folds(SIGNS, 5, rng), grouped_folds(SIGNS, lines, 5, rng)
    for sign in (1, -1):
        assert np.ptp(np.bincount(plain[sign == SIGNS])) <= 1
        assert set(grouped[sign == SIGNS]) == set(range(5))
    assert len(set(zip(lines, grouped, strict=True))) == 18


@pytest.mark.parametrize("top_markers", [None, 40])
@pytest.mark.parametrize("method", TITLES)
def test_a_fitted_model_pickles_and_scores_each_sample_alone(method, top_markers, monkeypatch):
    old, new = PATCHY.select(samples=TRAIN), PATCHY.select(samples=~TRAIN)
    model = fit_model(method, old, SIGNS[TRAIN], Recipe(top_markers=top_markers))
    together = model.log_odds(new)
    assert together.std() > 0
    copy = pickle.loads(pickle.dumps(model))
    monkeypatch.setattr(geometry, "_PAIRS_PER_BATCH", 200)
    assert_array_equal(copy.log_odds(new.select(samples=[7, 3, 20])), together[[7, 3, 20]])
    for markers in (slice(5), slice(None, None, -1)):
        with pytest.raises(InputError, match="fitted on 175 markers"):
            model.log_odds(new.select(markers=markers))


@pytest.mark.parametrize("method", TITLES)
@pytest.mark.parametrize(
    "dosage", [[[0], [2]], [[1, 1]] * 6, [[0, -1], [-1, 2], [-1, -1], [1, -1]]], ids=str
)
@pytest.mark.filterwarnings("error")
def test_degenerate_genotypes_give_finite_scores(method, dosage):
    g = Genotypes.from_dosage(dosage)
    model = fit_model(method, g, np.resize(np.int8([1, -1]), len(g)))
    assert np.isfinite(model.log_odds(g)).all()


@pytest.mark.parametrize(
    ("grids", "message"),
    [
        ({"lasso": {"C": 1}}, "The methods are"),
        ({"ridge": {"k": 1}}, "tuned over 'C'"),
        ({"ridge": {"C": [0]}}, "must be numbers from"),
        ({"ridge": {"C": []}}, "must be numbers from"),
        ({"knn": {"k": 2.5}}, "whole numbers"),
        ({"knn": {"weights": "d"}}, "must be among"),
        ({"knn": {"k": range(1, 5000)}}, "Use fewer"),
    ],
)
def test_a_bad_grid_is_refused(grids, message):
    with pytest.raises(InputError, match=message):
        prepared("knn", grids=grids)
