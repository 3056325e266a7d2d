"""The scikit-learn adapters."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from twins import genotypes_of

import pgrfast
from pgrfast import Genotypes, InputError, estimators
from pgrfast.datasets import make_collection

ALL = [
    estimators.NeighborsClassifier(),
    estimators.SubtreeClassifier(),
    estimators.ForestClassifier(30),
    estimators.NaiveBayesClassifier(),
    estimators.WeightedNeighborsClassifier(k=3),
    estimators.RidgeLogisticClassifier(C=16),
    estimators.SupportVectorClassifier(C=4, gamma=0.5),
]


def needs_other_values(estimator):
    checks = ["check_positive_only_tag_during_fit"]
    if hasattr(estimator, "decision_function"):
        checks.append("check_decision_proba_consistency")
    return dict.fromkeys(checks, "feeds fractions, which are no genotypes")


@parametrize_with_checks(ALL, expected_failed_checks=needs_other_values)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def two_species():
    rng = np.random.default_rng(0)
    species = (np.arange(60) % 3 == 0).astype(int)
    dosage = rng.binomial(2, rng.random((2, 300))[species]).astype(float)
    dosage[rng.random(dosage.shape) < 0.1] = np.nan
    return Genotypes.from_dosage(dosage, markers=range(300)), np.array(["wild", "crop"])[species]


@pytest.mark.parametrize("estimator", ALL, ids=lambda estimator: type(estimator).__name__)
class TestEach:
    def test_genotypes_and_dosage_are_predicted_alike_and_well(self, estimator, two_species):
        genotypes, y = two_species
        fitted = clone(estimator).fit(genotypes[::2], y[::2])
        new = genotypes[1::2]
        assert fitted.score(new, y[1::2]) > 0.9
        assert_array_equal(fitted.predict_proba(new), fitted.predict_proba(new.to_dosage()))
        assert_array_equal(fitted.predict_proba(new), fitted.predict_proba(new[:, ::-1]))

    def test_in_a_pipeline_and_a_search(self, estimator, two_species):
        genotypes, y = two_species
        pipeline = make_pipeline(VarianceThreshold(), clone(estimator))
        assert np.mean(cross_val_predict(pipeline, genotypes, y, cv=2) == y) > 0.9
        search = GridSearchCV(estimator, {"threads": [1, 2]}, cv=2, error_score="raise")
        scores = search.fit(genotypes, y).cv_results_["mean_test_score"]
        assert scores[0] == scores[1] > 0.9

    def test_a_sample_without_calls_gets_about_the_class_shares(self, estimator, two_species):
        genotypes, y = two_species
        fitted = clone(estimator).fit(genotypes, y)
        shares = np.unique(y, return_counts=True)[1] / len(y)
        assert_allclose(fitted.predict_proba(np.full((1, 300), np.nan))[0], shares, atol=1e-6)

    def test_in_bagging_and_calibration(self, estimator, two_species):
        genotypes, y = two_species
        assert (
            BaggingClassifier(estimator, 2, random_state=0).fit(genotypes, y).score(genotypes, y)
            > 0.9
        )
        assert CalibratedClassifierCV(estimator, cv=2).fit(genotypes, y).score(genotypes, y) > 0.9

    def test_frames_and_genotypes_meet_by_marker_id(self, estimator, two_species):
        genotypes, y = two_species
        frame = pd.DataFrame(genotypes.to_dosage(), [7] * 60, [f"m{k}" for k in range(300)])
        named = Genotypes.from_dosage(frame, range(60))
        for trained, new in [(named, frame.iloc[:9, ::-1]), (frame, named[:9, ::-1])]:
            fitted = clone(estimator).fit(trained, y)
            assert_array_equal(fitted.predict_proba(new), fitted.predict_proba(trained[:9]))

    def test_dosage_of_haploids_means_what_their_genotypes_do(self, estimator, two_species):
        genotypes, y = two_species
        alleles = np.full((300, 60, 2), -2)
        alleles[:, :, 0] = genotypes.to_dosage().T > 0
        haploid = genotypes_of(alleles)
        alleles[0, :, 1] = 0  # one diploid marker must not make the others so
        for new, trained in [(haploid, haploid.to_dosage()), (genotypes_of(alleles),) * 2]:
            fitted = clone(estimator).fit(trained, y)
            dosage = new[:9].to_dosage()
            assert_array_equal(fitted.predict_proba(new[:9]), fitted.predict_proba(dosage))

    def test_another_ploidy_is_scored_well_or_refused(self, estimator, two_species):
        genotypes, y = two_species
        fitted = clone(estimator).fit(genotypes, y)
        doubled = Genotypes.from_dosage(2 * genotypes.to_dosage())
        if "metric" in fitted.get_params():
            assert fitted.score(doubled, y) > 0.9
        else:
            with pytest.raises(InputError, match="ploidy 4"):
                fitted.predict(doubled)

    def test_a_pickle_outlives_the_store(self, estimator, two_species, tmp_path):
        genotypes, y = two_species
        genotypes.save(tmp_path / "panel.h5")
        saved = pickle.dumps(clone(estimator).fit(pgrfast.read(tmp_path / "panel.h5"), y))
        (tmp_path / "panel.h5").write_bytes(b"")
        assert pickle.loads(saved).score(genotypes, y) > 0.9

    def test_mistakes_are_named(self, estimator, two_species):
        genotypes, y = two_species
        fitted = clone(estimator).fit(genotypes, y)
        for new, message in [
            (genotypes[:, :200], "only 200 of the 300"),
            (np.zeros((1, 200)), "200 features"),
            (np.full((1, 300), 0.5), "whole number"),
            (np.full((1, 300), 4), "ploidy is 2"),
        ]:
            with pytest.raises(InputError, match=message):
                fitted.predict(new)


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (estimators.NeighborsClassifier(2.5), "n_neighbors"),
        (estimators.NeighborsClassifier(metric="cosine"), "metric"),
        (estimators.ForestClassifier(20.0), "n_estimators"),
        (estimators.ForestClassifier(max_features="sqrt"), "max_features"),
        (estimators.RidgeLogisticClassifier(cv=1), "cv"),
        (estimators.RidgeLogisticClassifier(random_state=-1), "random_state"),
    ],
)
def test_fit_names_an_unusable_parameter(estimator, cause, two_species):
    with pytest.raises(InputError, match=cause):
        estimator.fit(*two_species)


@pytest.mark.parametrize("nothing", [None, np.nan])
def test_a_missing_label_is_no_class(nothing):
    with pytest.raises(InputError, match="unlabelled"):
        estimators.NeighborsClassifier().fit([[0], [1], [2]], ["a", "b", nothing])


@pytest.mark.parametrize("packed", [False, True])
def test_cleanlab_finds_planted_errors(two_species, packed):
    from cleanlab.classification import CleanLearning

    genotypes, y = two_species
    labels = np.unique(y, return_inverse=True)[1]
    labels[[3, 40]] ^= 1
    learner = CleanLearning(
        estimators.ForestClassifier(200), seed=0, find_label_issues_kwargs={"n_jobs": 1}
    )
    learner.fit(genotypes if packed else genotypes.to_dosage(), labels)
    assert np.flatnonzero(learner.get_label_issues()["is_label_issue"]).tolist() == [3, 40]


def test_laplace_bayes_equals_scikit_learn():
    rng = np.random.default_rng(0)
    x, y = rng.integers(3, size=(50, 20)), rng.integers(3, size=40)
    ours = estimators.NaiveBayesClassifier("laplace").fit(x[:40], y).predict_proba(x[40:])
    assert_allclose(ours, CategoricalNB().fit(x[:40], y).predict_proba(x[40:]), atol=1e-4)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [(estimators.NeighborsClassifier(1), "1nn"), (estimators.SubtreeClassifier(), "nj")],
)
def test_leaving_one_out_gives_what_classify_does(estimator, method):
    collection = make_collection(30, 200, 3, mislabelled=0.3, duplicates=0)
    table = pgrfast.classify(collection.genotypes, collection.labels, method=method)
    calls = cross_val_predict(estimator, collection.genotypes, table["label"].to_numpy(str), cv=[
        (np.delete(np.arange(30), k), [k]) for k in range(30)
    ])  # fmt: skip
    decided = table["predicted"].notna().to_numpy()
    assert decided.sum() > 20
    assert calls[decided].tolist() == table["predicted"][decided].tolist()


def test_new_dosage_takes_the_ploidy_and_dominance_of_the_training_set():
    tetraploid = estimators.NeighborsClassifier(1).fit([[2, 2], [4, 4]], ["a", "b"])
    assert tetraploid.predict([[2, 2]]).tolist() == ["a"]
    assert tetraploid.predict(Genotypes.from_dosage([[2, 2]])).tolist() == ["b"]
    bands = Genotypes.from_dosage([[0, 1], [1, 0]] * 3, dominant=True)
    assert estimators.NaiveBayesClassifier().fit(bands, [0, 1] * 3).predict([[1, 0]]) == [1]
