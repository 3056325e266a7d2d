"""The classifiers as scikit-learn estimators.

X is `Genotypes`, or samples x markers dosage in which NaN or a negative number is missing. No
estimator needs imputed or scaled values, and a sample's result never depends on the others that
are predicted with it.

>>> from sklearn.model_selection import cross_val_score
>>> from pgrfast.datasets import make_collection
>>> collection = make_collection(90, 500, 3, mislabelled=0, hybrids=0)
>>> y = list(collection.labels.values())
>>> bool(cross_val_score(NeighborsClassifier(), collection.genotypes, y).mean() > 0.9)
True
"""

from pgrfast.estimators.species import (
    ForestClassifier,
    NaiveBayesClassifier,
    NeighborsClassifier,
    SubtreeClassifier,
)
from pgrfast.estimators.traits import (
    RidgeLogisticClassifier,
    SupportVectorClassifier,
    WeightedNeighborsClassifier,
)

__all__ = [
    "ForestClassifier",
    "NaiveBayesClassifier",
    "NeighborsClassifier",
    "RidgeLogisticClassifier",
    "SubtreeClassifier",
    "SupportVectorClassifier",
    "WeightedNeighborsClassifier",
]
