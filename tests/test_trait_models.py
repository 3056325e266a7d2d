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

from pgrfast import Genotypes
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

BEETS = make_beets(pool_drift=0.03)
DOSAGE = BEETS.genotypes.to_dosage().astype(float)
SIGNS = np.int8([1 if value == "high" else -1 for value in BEETS.labels.values()])
SIGNS[::9] *= -1
TRAIN = np.arange(len(SIGNS)) % 4 > 0
PATCHY = make_beets(pool_drift=0.03, missing=0.3).genotypes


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


@pytest.mark.parametrize("method", TITLES)
def test_threads_and_strips_change_nothing(method, monkeypatch):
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


def test_the_forest_borrows_no_call_from_a_held_out_sample():
    dosage = PATCHY.to_dosage()
    others = np.flatnonzero(~TRAIN)[1:]
    dosage[others] = DOSAGE[others + 1]
    changed = Genotypes.from_dosage(dosage, PATCHY.samples)
    before, after = (held_out(prepared("rf", g))[:, 0] for g in (PATCHY, changed))
    assert_array_equal(before, after)


@pytest.mark.parametrize("gamma", [None, 0.125, 2])
@pytest.mark.parametrize(("plants", "markers", "missing"), [(20, 8, 0.3), (400, 60, 0.4)])
def test_missing_calls_leave_no_negative_eigenvalue(gamma, plants, markers, missing):
    space = geometry.Space(make_beets(plants, markers, missing=missing).genotypes, "dosage")
    kernels = Kernels(geometry.Geometry(space, 1))
    centre = np.eye(plants) - 1 / plants
    plain, shifted = kernels.kernel(gamma)(kernels.geometry.squared), kernels.matrix(gamma)
    least = np.linalg.eigvalsh(centre @ plain @ centre)[0]
    assert np.linalg.eigvalsh(centre @ shifted @ centre)[0] > -1e-4
    assert_allclose(shifted - plain, (shifted - plain)[0, 0] * np.eye(plants), atol=1e-5)
    assert (shifted - plain)[0, 0] <= -2 * least + 1e-3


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
