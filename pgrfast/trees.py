"""Exact neighbour-joining trees. csrc/nj_state.h explains the method."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgrfast import memory, newick, progress
from pgrfast._kernels.nj import Joining
from pgrfast.arguments import as_names, frame_labels
from pgrfast.blocks import check_unique
from pgrfast.errors import InputError, some_of
from pgrfast.parallel import ordered_map, ranges, resolve_threads

# Matrix cells per call into C: some milliseconds.
_SETUP_CELLS = 1 << 20
_JOIN_CELLS = 1 << 26


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """An unrooted tree as plain arrays with one entry per node.

    The first len(names) nodes are the leaves, in the order of the matrix. Every node comes before
    its parent. The last is the root, whose parent is -1 and whose place has no meaning.
    `lengths` are those of the branches to the parents, and may be negative. `left_out` names any
    samples dropped for undefined distances.
    """

    names: tuple[str, ...]
    parents: NDArray[np.int32]
    lengths: NDArray[np.float64]
    left_out: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Tree of {len(self.names):,} samples>"

    def newick(self, *, keep_negative: bool = False) -> str:
        """The tree as one line of Newick, with names quoted where the format needs it.

        Negative branches, which many viewers cannot draw, are written as 0 unless kept.
        R's ape 5.7 leaves the quotes on a quoted name, and reads one with an apostrophe as NA.
        """
        lengths = self.lengths if keep_negative else self.lengths.clip(0)
        return newick.format_tree(self.names, self.parents, lengths, self.preorder)

    @cached_property
    def tips(self) -> NDArray[np.int32]:
        """The number of leaves under each node."""
        tips = [1] * len(self.names) + [0] * (len(self.parents) - len(self.names))
        for node, parent in enumerate(self.parents[:-1].tolist()):
            tips[parent] += tips[node]
        return np.array(tips, np.int32)

    @cached_property
    def first_tip(self) -> NDArray[np.int32]:
        """Where each node's leaves start in `leaf_order`; they stand together there."""
        rank = np.r_[_ranks(self.names), len(self.names) : len(self.parents)]
        parents, tips = self.parents.tolist(), self.tips.tolist()
        first, vacant = [0] * len(parents), [0] * len(parents)
        for node in np.lexsort((rank, -self.tips))[1:].tolist():  # so parents come first
            first[node] = vacant[node] = vacant[parents[node]]
            vacant[parents[node]] += tips[node]
        return np.array(first, np.int32)

    @cached_property
    def preorder(self) -> NDArray[np.int32]:
        """All nodes, depth first from the root, with larger subtrees first."""
        return np.lexsort((-self.tips, self.first_tip)).astype(np.int32)

    @cached_property
    def leaf_order(self) -> NDArray[np.int32]:
        """The leaves as they are drawn, and as they stand in the Newick text."""
        return self.preorder[self.preorder < len(self.names)]

    def coordinates(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Where to draw each node: x is its depth, with negative branches as 0.

        A leaf's y is its place in `leaf_order`; another node lies midway between its children.
        """
        parents, n_leaves = self.parents.tolist(), len(self.names)
        x, y = self.lengths.clip(0).tolist(), self.first_tip.tolist()
        for node in reversed(range(len(parents) - 1)):
            x[node] += x[parents[node]]
        low, high = [n_leaves] * len(parents), [0] * len(parents)
        for node, parent in enumerate(parents):
            if node >= n_leaves:
                y[node] = (low[node] + high[node]) / 2
            low[parent], high[parent] = min(low[parent], y[node]), max(high[parent], y[node])
        return np.array(x), np.array(y, np.float64)


def neighbor_joining(
    d: ArrayLike,
    names: Iterable[object] | None = None,
    threads: int | None = None,
    *,
    drop_undefined: bool = False,
) -> Tree:
    """The neighbour-joining tree (Saitou and Nei, 1987) of a square distance matrix.

    Every join is the textbook's choice, on any symmetric matrix, metric or not, with distances
    held to 10 or more decimal digits of the largest. Ties are settled by the distances and then by
    `names`, never by the order of named samples, the threads or the CPU. The names are by default
    a DataFrame's labels, or else "0", "1" and so on.
    NaN is an error that names the samples at fault; `drop_undefined` leaves those out instead.

    `d` is left unchanged. Time is typically quadratic and at worst cubic; memory is 4 bytes per
    cell of `d`. Threads share the checking and copying; the joins are one sequence.

    >>> d = [[0, 3, 7, 8], [3, 0, 8, 9], [7, 8, 0, 5], [8, 9, 5, 0]]
    >>> neighbor_joining(d, names=["a", "b", "c", "Zea mays"]).newick()
    "((a:1,b:2):4,'Zea mays':3,c:2);"
    """
    distances = _as_square(d)
    n = len(distances)
    if names is None:
        names = frame_labels(d, "index") or frame_labels(d, "columns") or range(n)
    leaves = _leaf_names(names, n)
    require_memory(n, distances.itemsize)
    if drop_undefined and not (keep := joinable(distances)).all():
        tree = neighbor_joining(distances[np.ix_(keep, keep)], compress(leaves, keep), threads)
        return replace(tree, left_out=tuple(compress(leaves, ~keep)))
    joining = Joining(distances, _ranks(leaves))
    strips = ranges(n, max(32, _SETUP_CELLS // n))
    threads = min(resolve_threads(threads), len(strips))
    with progress.task("Neighbour joining", n * n) as advance:
        list(ordered_map(joining.inspect, strips, threads))
        if (bad_row := joining.arrange()) is not None:
            raise InputError(_fault(distances, leaves, bad_row))
        list(ordered_map(joining.load, strips, threads))
        left = n
        while left:
            before, left = left, joining.join(_JOIN_CELLS)
            advance(before**2 - left**2)
    return Tree(leaves, joining.parents, joining.lengths)


def require_memory(n: int, itemsize: int) -> None:
    """Refuse at once a tree that cannot fit beside its matrix."""
    memory.require(n * n * (itemsize + 4), f"A tree of {n:,} samples")


def joinable(distances: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Which samples to keep so that no distance among them is undefined.

    Those with the most undefined distances go first, and all that tie go together, so the order
    of samples does not matter.

    >>> joinable(np.array([[0, 1, np.nan], [1, 0, np.nan], [np.nan, np.nan, 0]]))
    array([ True,  True, False])
    """
    n = len(distances)
    keep, undefined = np.ones(n, bool), np.zeros(n, np.int64)
    for rows in ranges(n, _SETUP_CELLS // max(n, 1)):
        if np.isnan(distances[rows].max()):
            undefined[rows] = np.isnan(distances[rows]).sum(axis=1)
    while (most := undefined[keep].max(initial=0)) > 0:
        for worst in np.flatnonzero(keep & (undefined == most)):
            keep[worst] = False
            undefined -= np.isnan(distances[worst])
    return keep


def _as_square(d: ArrayLike) -> NDArray[np.floating]:
    try:
        distances = np.asarray(d)
        if isinstance(d, np.ndarray) and hasattr(d, "filled"):  # spares importing numpy.ma
            distances = np.where(np.ma.getmask(d), np.nan, distances)
        if distances.flags.f_contiguous:  # as from pandas; symmetry saves a copy
            distances = distances.T
        kind = np.float32 if distances.dtype == np.float32 else np.float64
        distances = np.require(distances, kind, ["C", "ALIGNED"])
    except (TypeError, ValueError) as error:
        raise InputError(f"The distances must be a square array of numbers: {error}") from error
    if distances.ndim != 2 or distances.shape[0] != distances.shape[1]:
        raise InputError(
            f"The distances must be a square matrix, not of shape {np.shape(d)}. "
            "scipy.spatial.distance.squareform expands a condensed one."
        )
    if len(distances) < 3:
        raise InputError(f"A tree needs at least 3 samples, not {len(distances)}.")
    return distances


def _leaf_names(names: Iterable[object], n: int) -> tuple[str, ...]:
    leaves = tuple(as_names("names", names))
    if len(leaves) != n:
        raise InputError(f"There are {len(leaves):,} names for {n:,} samples. Give one per row.")
    check_unique(leaves, "The names of the leaves")
    return leaves


def _ranks(names: Sequence[str]) -> NDArray[np.int32]:
    return np.argsort(sorted(range(len(names)), key=names.__getitem__)).astype(np.int32)


def _fault(distances: NDArray[np.floating], names: Sequence[str], row: int) -> str:
    """What is wrong with the matrix, given the row that the kernel refused."""

    def cell(i: int, j: int) -> str:
        return f"from {names[i]!r} to {names[j]!r} is {distances[i, j]:g}"

    if not np.isfinite(distances[row]).all():
        column = int(np.isfinite(distances[row]).argmin())
        if np.isinf(distances[row, column]):
            return f"The distance {cell(row, column)}. A tree needs finite distances."
        culprits = some_of(compress(names, ~joinable(distances)))
        return (
            f"The distance {cell(row, column)}: undefined, as when two samples share no called "
            f"marker. A tree needs every distance. Leave out {culprits}, as --drop-undefined "
            "(drop_undefined=True in Python) does."
        )
    gaps = np.abs(distances[row] - distances[:, row])
    column = int(gaps.argmax())
    if abs(distances[row, row]) >= gaps[column]:
        return f"The distance {cell(row, row)}, not 0. Give distances, not similarities."
    return (
        f"The matrix is not symmetric: the distance {cell(row, column)}, but that "
        f"{cell(column, row)}. Give both halves, with rows and columns in the same order."
    )
