"""Scores of a classifier, and tests of whether several classifiers differ.

The tests are those of Garcia et al. (2010, Information Sciences 180:2044), as the R package
scmamp computes them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

# Aligned scores that agree to this many decimals are tied. Rounding in the block means
# would otherwise break true ties; accuracies that really differ are much further apart.
_TIE_DECIMALS = 9


@dataclass(frozen=True)
class Comparison:
    """Friedman's aligned-ranks test over all methods, and each method against the best.

    `table` has a row per method: `method`, `mean`, `mean_rank` (lower is better),
    and `z`, `p` and `p_finner` against `control`, whose own row leaves them empty.
    """

    statistic: float
    p_value: float
    control: str
    table: pd.DataFrame


def compare_methods(
    scores: ArrayLike, names: Sequence[str], control: str | None = None
) -> Comparison:
    """Test whether the columns of `scores[blocks, methods]` differ; higher is better.

    Needs two methods or more. `control` defaults to the method with the highest mean.

    >>> result = compare_methods([[9, 7, 2], [8, 8, 5], [7, 4, 4], [9, 5, 1]], ["a", "b", "c"])
    >>> result.control, round(result.statistic, 3), round(result.p_value, 3)
    ('a', 6.533, 0.038)
    """
    from scipy.special import chdtrc, ndtr

    values = np.asarray(scores, dtype=float)
    n_blocks, n_methods = values.shape
    ranks = _aligned_ranks(values)
    statistic = _friedman_statistic(ranks)

    means, mean_ranks = values.mean(axis=0), ranks.mean(axis=0)
    best = int(means.argmax()) if control is None else list(names).index(control)
    others = np.arange(n_methods) != best
    spread = np.sqrt(n_methods * (n_methods * n_blocks + 1) / 6)
    z = np.where(others, np.abs(mean_ranks - mean_ranks[best]) / spread, np.nan)
    table = pd.DataFrame(
        {"method": names, "mean": means, "mean_rank": mean_ranks, "z": z, "p": 2 * ndtr(-z)}
    )
    table.loc[others, "p_finner"] = finner(table["p"][others])
    return Comparison(statistic, float(chdtrc(n_methods - 1, statistic)), names[best], table)


def finner(p_values: ArrayLike) -> NDArray[np.float64]:
    """Adjust p-values for multiple testing by Finner's step-down rule, keeping their order."""
    raw = np.asarray(p_values, dtype=float)
    order = np.argsort(raw)
    exponents = len(raw) / np.arange(1, len(raw) + 1)
    with np.errstate(divide="ignore"):  # log(0) at p = 1 gives the right limit
        steps = -np.expm1(exponents * np.log1p(-raw[order]))
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(steps)
    return adjusted


def confusion(
    truth: NDArray[np.int32], calls: NDArray[np.int32], n_classes: int
) -> NDArray[np.int64]:
    """Count samples by true class (rows) and call (columns; the last is for ambiguous calls)."""
    counts = np.zeros((n_classes, n_classes + 1), np.int64)
    np.add.at(counts, (truth, calls), 1)
    return counts


def rk(counts: NDArray[np.int64]) -> float:
    """Return Gorodkin's R_K, the multiclass Matthews correlation, of a `confusion` table.

    Ambiguous calls form a class that no sample has. With one true or one called class it is 0.
    """
    actual, called = counts.sum(axis=1, dtype=float), counts.sum(axis=0, dtype=float)
    total = actual.sum()
    covariance = np.trace(counts) * total - actual @ called[:-1]
    variances = (total**2 - actual @ actual) * (total**2 - called @ called)
    return float(covariance / np.sqrt(variances)) if variances else 0.0


def _aligned_ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rank all values together less their block's mean: largest first, ties averaged."""
    aligned = values.shape[1] * values - values.sum(axis=1, keepdims=True)
    ranks = pd.Series(aligned.round(_TIE_DECIMALS).ravel()).rank(ascending=False)
    return np.asarray(ranks, np.float64).reshape(values.shape)


def _friedman_statistic(ranks: NDArray[np.float64]) -> float:
    n_blocks, k = ranks.shape
    size = ranks.size
    between = (ranks.sum(axis=0) ** 2).sum() - k * n_blocks**2 * (size + 1) ** 2 / 4
    within = size * (size + 1) * (2 * size + 1) / 6 - (ranks.sum(axis=1) ** 2).sum() / k
    return float((k - 1) * between / within)
