"""What scikit-learn asks of every classifier: checked input, classes, tags and seeds."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pgrfast.alignment import align
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes

Data = Genotypes | ArrayLike
Probabilities = NDArray[np.float64]
RandomState = int | np.random.RandomState | None


class GenotypeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the packed training genotypes as `genotypes_`, and their class codes as `labels_`."""

    ploidy: int | None
    threads: int | None

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Learn from genotypes and their labels."""
        with _as_input_errors():
            y = validate_data(self, y=y)
            check_classification_targets(y)
            self.classes_, codes = np.unique(y, return_inverse=True)
            if len(self.classes_) != 2 and not get_tags(self).classifier_tags.multi_class:
                found = f"y has {len(self.classes_)} class(es)."
                raise InputError(f"Only binary classification is supported. {found}")
            self.genotypes_ = self._packed(X, self.ploidy, reset=True)
            check_consistent_length(self.genotypes_, y)
        self.labels_ = codes.astype(np.int32)
        self._fit()
        return self

    def predict(self, X: Data) -> NDArray[Any]:
        """The likeliest class of each sample; of several that tie, the first in `classes_`."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Data) -> Probabilities:
        """Samples x classes, in the order of `classes_`."""
        weights = self._weights(self._new_samples(X)).astype(np.float64)
        # Where nothing speaks for any class, as without a single call, the class sizes do.
        weights[~weights.any(axis=1)] = np.bincount(self.labels_)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags

    def _fit(self) -> None:
        """Do the method's own preparation."""

    def _weights(self, new: Genotypes) -> NDArray[Any]:
        """Samples x classes, in proportion to the probabilities."""
        raise NotImplementedError

    def _new_samples(self, X: Data) -> Genotypes:
        """X with the training set's markers, alleles and ploidy."""
        check_is_fitted(self)
        trained = self.genotypes_
        if not isinstance(X, Genotypes):
            codings = trained.backing.codings
            ploidy = max(len(genotype) for coding in codings for genotype in coding.genotypes)
            dominant = all(coding.dominant for coding in codings)
            with _as_input_errors():
                X = self._packed(X, ploidy, reset=False, dominant=dominant)
            return X.with_sites(trained.sites)
        aligned = align(trained, X)
        if aligned.shared < trained.shape[1]:
            raise InputError(
                f"The new samples have only {aligned.shared:,} of the {trained.shape[1]:,} markers "
                "that were fitted. Fit on the markers that both have."
            )
        return aligned.other.with_sites(trained.sites)

    def _packed(
        self, X: Data, ploidy: int | None, reset: bool, dominant: bool = False
    ) -> Genotypes:
        if isinstance(X, Genotypes):
            self.n_features_in_ = X.shape[1]
            return X
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(np.float32), np.nan)
        dosage = validate_data(self, X, reset=reset, ensure_all_finite=False)
        return Genotypes.from_dosage(dosage, ploidy=ploidy, dominant=dominant, threads=self.threads)


def seed_of(random_state: RandomState) -> int:
    """A whole number is pgrfast's seed as it is."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error
