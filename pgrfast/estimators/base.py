"""What scikit-learn asks of every classifier: checked input, classes, tags and seeds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pgrfast.arguments import whole_number
from pgrfast.errors import InputError
from pgrfast.estimators.new_samples import coded_like, dosage_may_hide, on_markers_of, ploidies_of
from pgrfast.genotypes import Genotypes

Data = Genotypes | ArrayLike
Probabilities = NDArray[np.float64]
RandomState = int | np.random.RandomState | None


class GenotypeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the packed training genotypes as `genotypes_`, and their class codes as `labels_`."""

    ploidy: int | None
    threads: int | None
    _compares_ploidies = False  # whether a tetraploid can be judged by diploids

    def fit(self, X: Data, y: ArrayLike) -> Self:
        """Learn from genotypes and their labels."""
        if y is not None and np.any(pd.isna(np.asarray(y, object))):  # or NaN would become "nan"
            raise InputError("Input y contains NaN or None. Leave out the unlabelled samples.")
        with _as_input_errors():
            y = validate_data(self, y=y)
            check_classification_targets(y)
            self.classes_, codes = np.unique(y, return_inverse=True)
            if len(self.classes_) != 2 and not get_tags(self).classifier_tags.multi_class:
                found = f"y has {len(self.classes_)} class(es)."
                raise InputError(f"Only binary classification is supported. {found}")
            self.genotypes_ = self._training_set(X)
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
        """X with the training set's markers and alleles, and coded as that was."""
        check_is_fitted(self)
        trained = self.genotypes_
        if not isinstance(X, Genotypes):
            # After a fit on a DataFrame, scikit-learn itself compares the columns.
            if hasattr(X, "columns") and not self.fitted_on_dosage_:
                return coded_like(trained, X, self.threads)
            return coded_like(trained, self._checked(X, reset=False), self.threads)
        new = on_markers_of(trained, X)
        if self.fitted_on_dosage_ and dosage_may_hide(trained, new):
            return coded_like(trained, new.to_dosage(self.threads), self.threads)
        ours, theirs = ploidies_of(trained), ploidies_of(new)
        if ours and ours.isdisjoint(theirs) and not self._compares_ploidies:
            raise InputError(
                f"The model was fitted at ploidy {max(ours)}, and cannot score ploidy "
                f"{max(theirs)}. NeighborsClassifier and SubtreeClassifier can."
            )
        return new

    def _training_set(self, X: Data) -> Genotypes:
        self.fitted_on_dosage_ = not isinstance(X, Genotypes)
        if isinstance(X, Genotypes):
            self.n_features_in_ = X.shape[1]
            return X.in_memory()  # a saved model must outlive the store
        dosage = self._checked(X, reset=True)
        markers = getattr(self, "feature_names_in_", None)
        return Genotypes.from_dosage(
            dosage, None, markers, ploidy=self.ploidy, threads=self.threads
        )

    def _checked(self, X: ArrayLike, reset: bool) -> NDArray[Any]:
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(np.float32), np.nan)
        with _as_input_errors():
            return np.asarray(validate_data(self, X, reset=reset, ensure_all_finite=False))


def seed_of(random_state: RandomState) -> int:
    """A whole number is pgrfast's seed as it is."""
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31))
    return whole_number("random_state", random_state, least=0)


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error
