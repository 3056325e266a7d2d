"""The trait models, for two classes.

A hyperparameter is one value, a list of values, or None for the default list. `fit` chooses among
them by `cv`-fold cross-validation, keeps its choice as `best_params_`, and calibrates the
probabilities on the same folds. C and gamma apply to dosage scaled to a total variance of 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pgrfast.arguments import check_choice, whole_number
from pgrfast.estimators.base import Data, GenotypeClassifier, RandomState, seed_of
from pgrfast.genotypes import Genotypes
from pgrfast.traits.calibration import probability
from pgrfast.traits.fitted import fit_model
from pgrfast.traits.methods import Recipe

Values = float | Sequence[float] | None


@dataclass(repr=False, eq=False, kw_only=True)
class _TraitClassifier(GenotypeClassifier):
    cv: int = 5
    random_state: RandomState = 0
    ploidy: int | None = None
    threads: int | None = None

    def decision_function(self, X: Data) -> NDArray[np.float64]:
        """The log odds of `classes_[1]`."""
        new = self._new_samples(X)
        return self.model_.log_odds(new, self.threads)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _method(self) -> tuple[str, dict[str, Any]]:
        """Its name, and its hyperparameters by their names in its grid."""
        raise NotImplementedError

    def _fit(self) -> None:
        method, given = self._method()
        grid = {name: values for name, values in given.items() if values is not None}
        self.model_ = fit_model(
            method,
            self.genotypes_,
            (2 * self.labels_ - 1).astype(np.int8),
            Recipe(grids={method: grid}),
            folds=whole_number("cv", self.cv, least=2),
            seed=seed_of(self.random_state),
            threads=self.threads,
        )
        self.best_params_ = self.model_.settings[method]

    def _weights(self, new: Genotypes) -> NDArray[Any]:
        return probability(np.outer(self.model_.log_odds(new, self.threads), [-1, 1]))


@dataclass(repr=False, eq=False)
class WeightedNeighborsClassifier(_TraitClassifier):
    """The k nearest samples and their ties vote, with `weights` "uniform", "1-d" or "1/d".

    >>> X, y = [[0, 0, 2]] * 5 + [[2, 1, 0]] * 5, ["sound"] * 5 + ["sick"] * 5
    >>> WeightedNeighborsClassifier(k=3).fit(X, y).predict([[0, 1, 2]]).tolist()
    ['sound']
    """

    k: int | Sequence[int] | None = None
    weights: str | Sequence[str] | None = None

    def _method(self) -> tuple[str, dict[str, Any]]:
        return "knn", {"k": self.k, "weights": self.weights}


@dataclass(repr=False, eq=False)
class RidgeLogisticClassifier(_TraitClassifier):
    """Logistic regression with a ridge penalty, which is weaker for a larger C.

    >>> X, y = [[0, 0, 2]] * 5 + [[2, 1, 0]] * 5, ["sound"] * 5 + ["sick"] * 5
    >>> RidgeLogisticClassifier().fit(X, y).predict([[2, np.nan, 0]]).tolist()
    ['sick']
    """

    C: Values = None

    def _method(self) -> tuple[str, dict[str, Any]]:
        return "ridge", {"C": self.C}


@dataclass(repr=False, eq=False)
class SupportVectorClassifier(_TraitClassifier):
    """A support vector machine. `gamma` is used by the "rbf" kernel alone.

    >>> X, y = [[0, 0, 2]] * 5 + [[2, 1, 0]] * 5, ["sound"] * 5 + ["sick"] * 5
    >>> SupportVectorClassifier("linear", C=4).fit(X, y).best_params_
    {'C': 4.0}
    """

    kernel: Literal["rbf", "linear"] = "rbf"
    C: Values = None
    gamma: Values = None

    def _method(self) -> tuple[str, dict[str, Any]]:
        check_choice("kernel", self.kernel, ("rbf", "linear"))
        gamma = self.gamma if self.kernel == "rbf" else None
        return f"svm-{self.kernel}", {"C": self.C, "gamma": gamma}
