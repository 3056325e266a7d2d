"""Fitting and predicting from a dosage array, beside scikit-learn's estimators.

The panel has no missing calls, so that the peers need no imputer.
"""

import numpy as np
import pytest
from harness import THREADS, Peer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from pgrfast import datasets, estimators

PAIRS = {
    "neighbours": (estimators.NeighborsClassifier(), KNeighborsClassifier(3, n_jobs=THREADS)),
    "forest": (estimators.ForestClassifier(500), RandomForestClassifier(500, n_jobs=THREADS)),
    "naive Bayes": (estimators.NaiveBayesClassifier("laplace"), CategoricalNB(min_categories=3)),
    "ridge": (estimators.RidgeLogisticClassifier(4), LogisticRegression()),
    "SVM": (estimators.SupportVectorClassifier(C=4, gamma=0.5), SVC(C=4)),
}


@pytest.mark.parametrize("shape", [(300, 5000), (2000, 20_000)], ids=str)
@pytest.mark.parametrize("name", PAIRS)
def test_fit_and_predict(race, name, shape):
    collection = datasets.make_collection(*shape, missing=0)
    x = np.ascontiguousarray(collection.genotypes.to_dosage())
    y = np.unique(list(collection.labels.values()), return_inverse=True)[1]
    y = y % 2 if name in ("ridge", "SVM") else y
    cut = len(y) * 4 // 5

    def run(estimator):
        return lambda: estimator.fit(x[:cut], y[:cut]).predict(x[cut:])

    ours, theirs = PAIRS[name]
    peer = Peer("scikit-learn", run(theirs), rounds=3 if shape[0] < 1000 else 1)
    race(f"estimator, {name}, {shape[0]:,} x {shape[1]:,}", run(ours), peer, target=2)
