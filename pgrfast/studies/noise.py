"""Label errors made on purpose, for the experiments of both papers."""

import numpy as np
from numpy.typing import NDArray

from pgrfast.parallel import ranges

_CELLS_AT_ONCE = 1 << 22


def error_count(rate: float, n_samples: int) -> int:
    """Return how many of `n_samples` labels are made wrong at `rate`."""
    return round(rate * n_samples)


def corrupt(
    truth: NDArray[np.int32],
    rate: float,
    rng: np.random.Generator,
    targets: NDArray[np.int32] | None = None,
) -> NDArray[np.int32]:
    """Return the class codes `truth` with exactly `error_count` of them made wrong.

    A chosen sample of class c becomes `targets[c]`, or without `targets` any other
    class with equal chance, which for two classes is a flip.

    >>> truth = np.zeros(8, np.int32); truth[4:] = 1
    >>> int((corrupt(truth, 0.25, np.random.default_rng(0)) != truth).sum())
    2
    """
    chosen = rng.permutation(len(truth))[: error_count(rate, len(truth))]
    labels = truth.copy()
    if targets is None:
        n_classes = int(truth.max()) + 1
        labels[chosen] = (truth[chosen] + rng.integers(1, n_classes, len(chosen))) % n_classes
    else:
        labels[chosen] = targets[truth[chosen]]
    return labels


def closest_classes(distances: NDArray[np.floating], truth: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return for each class the other class whose members are nearest to its own on average."""
    members = np.eye(truth.max() + 1)[truth]
    totals, pairs = np.zeros((2, members.shape[1], members.shape[1]))
    for rows in ranges(len(truth), _CELLS_AT_ONCE // len(truth)):
        defined = ~np.isnan(distances[rows])
        totals += members[rows].T @ (np.where(defined, distances[rows], 0) @ members)
        pairs += members[rows].T @ (defined @ members)
    between = np.divide(
        totals, pairs, out=np.full_like(totals, np.finfo(float).max), where=pairs > 0
    )
    np.fill_diagonal(between, np.inf)
    closest: NDArray[np.int32] = between.argmin(axis=1).astype(np.int32)
    return closest
