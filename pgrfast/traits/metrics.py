"""Error rates and the area under the ROC curve."""

import numpy as np
from numpy.typing import NDArray

from pgrfast.traits.folds import Folds
from pgrfast.traits.model import Scores, Signs

MEASURES = ("ter", "fpr", "fnr", "auc")


def auc(scores: Scores, signs: Signs) -> float:
    """The chance that a +1 outscores a -1, with a tie as a half; NaN unless both occur.

    >>> auc(np.array([0.9, 0.4, 0.4, 0.1]), np.array([1, 1, -1, -1]))
    0.875
    """
    ayes, noes = scores[signs > 0], np.sort(scores[signs < 0])
    if not len(ayes) or not len(noes):
        return np.nan
    beaten = noes.searchsorted(ayes, "left").sum() + noes.searchsorted(ayes, "right").sum()
    return float(beaten / (2 * len(ayes) * len(noes)))


def measure_folds(scores: Scores, signs: Signs, folds: Folds, positive: int) -> NDArray[np.float64]:
    """Folds x MEASURES, with NaN where a fold lacks a class. `positive` is that class's sign."""
    wrong = (scores >= 0) != (signs > 0)
    n_folds = folds.max() + 1
    with np.errstate(invalid="ignore"):
        rates = [
            np.bincount(folds, wrong & among) / np.bincount(folds, among)
            for among in (signs != 0, signs == -positive, signs == positive)
        ]
    areas = [auc(scores[folds == fold], signs[folds == fold]) for fold in range(n_folds)]
    return np.column_stack([*rates, areas])


def roc_curve(scores: Scores, signs: Signs, false_rates: NDArray[np.float64]) -> Scores:
    """The share of +1 that can be called at each share of -1 called wrongly."""
    order = np.argsort(-scores)
    ends = np.append(np.diff(scores[order]) != 0, True)
    true, false = (np.append(0, np.cumsum(signs[order] == sign)[ends]) for sign in (1, -1))
    return np.asarray(np.interp(false_rates, false / false[-1], true / true[-1]))
