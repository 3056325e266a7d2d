"""The species classifiers, for any number of classes.

`ploidy` is that of dosage arrays, by default 2 or the largest training dosage rounded up to an
even number. `threads` is by default all cores, or a joblib worker's share of them.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pgrfast.arguments import check_choice, whole_number
from pgrfast.classifiers.fitted_forest import FittedForest
from pgrfast.classifiers.naive_bayes import NaiveBayes
from pgrfast.classifiers.placement import Placement
from pgrfast.comparison import METRICS
from pgrfast.estimators.base import GenotypeClassifier, RandomState, seed_of
from pgrfast.genotypes import Genotypes
from pgrfast.neighbors import nearest_neighbors
from pgrfast.stacking import stack_samples


@dataclass(repr=False, eq=False)
class NeighborsClassifier(GenotypeClassifier):
    """A vote of the nearest training samples, and of all that tie with the last of them.

    Probabilities are vote shares. Poorly called training samples do not vote.

    >>> X, y = [[0, 0], [0, 1], [2, 2], [2, np.nan]], ["a", "a", "b", "b"]
    >>> NeighborsClassifier(1).fit(X, y).predict([[np.nan, 2], [0, 0]]).tolist()
    ['b', 'a']
    """

    n_neighbors: int = 3
    metric: str = "ibs"
    ploidy: int | None = None
    threads: int | None = None
    _compares_ploidies = True

    def _fit(self) -> None:
        whole_number("n_neighbors", self.n_neighbors, least=1)
        check_choice("metric", self.metric, METRICS)

    def _weights(self, new: Genotypes) -> NDArray[Any]:
        found = nearest_neighbors(
            new, self.n_neighbors, self.metric, other=self.genotypes_, threads=self.threads
        )
        votes = np.zeros((len(new), len(self.classes_)))
        np.add.at(votes, (found.queries, self.labels_[found.indices]), 1)
        return votes


@dataclass(repr=False, eq=False)
class SubtreeClassifier(GenotypeClassifier):
    """The subtree rule on the neighbour-joining tree of the training samples and one new sample.

    Each new sample costs a tree. Its class has probability 1; where the rule is ambiguous, its
    nearest neighbours decide.

    >>> X, y = [[0, 0, 0], [0, 1, 0], [2, 2, 2], [2, 1, 2]], ["a", "a", "b", "b"]
    >>> SubtreeClassifier().fit(X, y).predict([[2, 2, 1]]).tolist()
    ['b']
    """

    metric: str = "ibs"
    ploidy: int | None = None
    threads: int | None = None
    _compares_ploidies = True

    def _fit(self) -> None:
        self.placement_ = Placement(self.genotypes_, self.labels_, self.metric, self.threads)

    def _weights(self, new: Genotypes) -> NDArray[Any]:
        calls = self.placement_.calls(new, self.threads)
        return np.asarray(calls[:, None] == np.arange(len(self.classes_)))


@dataclass(repr=False, eq=False)
class ForestClassifier(GenotypeClassifier):
    """A random forest by ranger's rules. Probabilities are the shares of the trees' votes.

    `max_features` markers are drawn at a node, by default the square root of their number. Trees
    are grown while predicting and not kept, so predict many samples in one call.

    >>> X, y = [[0, 0]] * 20 + [[2, 2]] * 20, [0] * 20 + [1] * 20
    >>> ForestClassifier(50).fit(X, y).predict_proba([[2, np.nan]]).tolist()
    [[0.0, 1.0]]
    """

    n_estimators: int = 500
    max_features: int | None = None
    random_state: RandomState = 0
    ploidy: int | None = None
    threads: int | None = None

    def _fit(self) -> None:
        seed = seed_of(self.random_state)
        trees, tries = whole_number("n_estimators", self.n_estimators, least=1), self.max_features
        if tries is not None:
            tries = whole_number("max_features", tries, 1, self.n_features_in_)
        self.forest_ = FittedForest(self.genotypes_, self.labels_, trees, tries, seed)

    def _weights(self, new: Genotypes) -> NDArray[Any]:
        return self.forest_.votes(new, self.threads)


@dataclass(repr=False, eq=False)
class NaiveBayesClassifier(GenotypeClassifier):
    """Categorical naive Bayes on the called markers.

    "frequency" `smoothing` shares one pseudo-count by the genotypes' overall frequencies;
    "laplace" gives each genotype one, which favours large classes.

    >>> X, y = [[0, 0], [0, 1], [2, 2], [2, np.nan]], ["a", "a", "b", "b"]
    >>> NaiveBayesClassifier().fit(X, y).predict([[2, 2], [np.nan, 0]]).tolist()
    ['b', 'a']
    """

    smoothing: Literal["frequency", "laplace"] = "frequency"
    ploidy: int | None = None
    threads: int | None = None

    def _fit(self) -> None:
        check_choice("smoothing", self.smoothing, ("frequency", "laplace"))

    def _weights(self, new: Genotypes) -> NDArray[Any]:
        both = stack_samples(self.genotypes_, new)
        model = NaiveBayes(both, self.smoothing, leave_out=False, threads=self.threads)
        labels = np.concatenate([self.labels_, np.full(len(new), -1, np.int32)])
        scores = model.scores(labels, len(self.labels_))[len(self.labels_) :]
        return np.asarray(np.exp(scores - scores.max(axis=1, keepdims=True)))
