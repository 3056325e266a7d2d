"""Random-forest proximities and the outlier score, as R's randomForest defines them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgrfast import memory, progress
from pgrfast._kernels.forest import count_pairs
from pgrfast.classifiers.forest import DEFAULT_TREES, Forest, Labels, winners
from pgrfast.errors import InputError
from pgrfast.parallel import ordered_map, ranges, resolve_threads

OUTLIER_TREES = 50_000

_MAD_TO_SD = 1.4826
_MIN_CLASS_SIZE = 3
_BYTES_PER_PAIR = 24  # two counts, the proximity and its mirror image
_TREES_PER_PASS = 512  # enough to hide the cost of visiting a pair
_COMPARISONS_PER_CALL = 1 << 27


class Outliers(NamedTuple):
    """Each sample's outlier score, and its call by the same trees."""

    scores: NDArray[np.float64]
    calls: Labels


def proximities(
    forest: Forest,
    labels: ArrayLike,
    *,
    trees: int = DEFAULT_TREES,
    mtry: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> NDArray[np.float64]:
    """Of the trees with two samples both out of bag, the share that put them in one leaf.

    The diagonal is 1, and a pair that is never out of bag together gets 0. Time and memory grow
    with the square of the samples.

    >>> from pgrfast import Genotypes
    >>> forest = Forest(Genotypes.from_dosage([[0, 0]] * 20 + [[2, 2]] * 20))
    >>> proximities(forest, [0] * 20 + [1] * 20, trees=100)[0, [1, 20]].tolist()
    [1.0, 0.0]
    """
    everyone = [np.arange(forest.n_samples)]
    (matrix,), _ = _proximities_within(everyone, forest, labels, trees, mtry, seed, threads)
    return matrix


def outlier_scores(proximity: ArrayLike, labels: ArrayLike) -> NDArray[np.float64]:
    """How far each sample is from its class, in robust standard deviations of that class.

    The raw score is 1 / the sum of a sample's squared proximities within its class. The result is
    NaN for the label -1, in classes of one or two, and where most of a class scores the same.

    >>> near = np.array([[1, 0.9, 0.8, 0.1], [0.9, 1, 0.7, 0], [0.8, 0.7, 1, 0], [0.1, 0, 0, 1]])
    >>> outlier_scores(near, [0, 0, 0, 0]).round(1).tolist()
    [-1.0, -0.4, 0.4, 11.5]
    """
    matrix, codes = np.asarray(proximity, np.float64), np.asarray(labels)
    if matrix.shape != 2 * codes.shape or codes.ndim != 1:
        raise InputError(f"Proximities of shape {matrix.shape} do not fit {codes.size:,} labels.")
    scores = np.full(len(codes), np.nan)
    for members in _scorable_classes(codes):
        scores[members] = _class_scores(matrix[np.ix_(members, members)])
    return scores


def forest_outliers(
    forest: Forest,
    labels: ArrayLike,
    *,
    trees: int = OUTLIER_TREES,
    mtry: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Outliers:
    """The `outlier_scores` of the `proximities`, counting only pairs within a class."""
    classes = _scorable_classes(np.asarray(labels))
    blocks, calls = _proximities_within(classes, forest, labels, trees, mtry, seed, threads)
    scores = np.full(forest.n_samples, np.nan)
    for members, block in zip(classes, blocks, strict=True):
        scores[members] = _class_scores(block)
    return Outliers(scores, calls)


def _scorable_classes(labels: NDArray[np.integer]) -> list[NDArray[np.intp]]:
    codes, sizes = np.unique(labels[labels >= 0], return_counts=True)
    return [np.flatnonzero(labels == code) for code in codes[sizes >= _MIN_CLASS_SIZE]]


def _class_scores(proximity: NDArray[np.float64]) -> NDArray[np.float64]:
    # Summing in sorted order keeps the rounding free of the order of the samples.
    closeness = np.sort(np.square(proximity), axis=1).sum(axis=1)
    raw = 1 / np.where(closeness > 0, closeness, 1)
    excess = raw - np.median(raw)
    spread = _MAD_TO_SD * np.median(np.abs(excess))
    return np.asarray(excess / (spread or np.nan))


def _proximities_within(
    groups: list[NDArray[np.intp]],
    forest: Forest,
    labels: ArrayLike,
    trees: int,
    mtry: int | None,
    seed: int,
    threads: int | None,
) -> tuple[list[NDArray[np.float64]], Labels]:
    """The proximities within each group, and the forest's calls."""
    threads = resolve_threads(threads)
    memory.require(_BYTES_PER_PAIR * sum(len(group) ** 2 for group in groups), "Forest proximity")
    counts = [np.zeros((2, len(group), len(group)), np.int32) for group in groups]
    waiting, grown, total = [], 0, np.zeros((), np.int32)
    parts = forest.leaves(labels, trees=trees, mtry=mtry, seed=seed, threads=threads)
    with progress.task("Growing the forest for outliers", trees) as advance:
        for leaves, votes in parts:
            total = total + votes
            waiting.append(leaves)
            grown += leaves.shape[1]
            if grown == trees or sum(part.shape[1] for part in waiting) >= _TREES_PER_PASS:
                _count(np.hstack(waiting), groups, counts, threads)
                waiting = []
            advance(leaves.shape[1])
    return [_shares(*tables) for tables in counts], winners(total)


def _count(
    leaves: NDArray[np.uint32],
    groups: list[NDArray[np.intp]],
    counts: list[NDArray[np.int32]],
    threads: int,
) -> None:
    blocks = [leaves[group] for group in groups]
    jobs = [
        (block, rows, tables)
        for block, tables in zip(blocks, counts, strict=True)
        for rows in ranges(len(block), _COMPARISONS_PER_CALL // block.size)
    ]
    list(ordered_map(lambda job: count_pairs(*job), jobs, threads))


def _shares(together: NDArray[np.int32], both: NDArray[np.int32]) -> NDArray[np.float64]:
    """The full matrix from counts below the diagonal."""
    shares = together / np.maximum(both, 1)
    shares += shares.T
    np.fill_diagonal(shares, 1)
    return shares
