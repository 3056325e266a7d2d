"""The scikit-learn adapters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.naive_bayes import CategoricalNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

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
NEED_FRACTIONS = ["check_decision_proba_consistency", "check_positive_only_tag_during_fit"]


def needs_other_values(_):
    return dict.fromkeys(NEED_FRACTIONS, "feeds fractions, which are no genotypes")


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
    bands = Genotypes.from_dosage([[0, 1], [1, 0]] * 3, dominant=True)
    assert estimators.NaiveBayesClassifier().fit(bands, [0, 1] * 3).predict([[1, 0]]) == [1]
