"""A random forest by ranger's rules, grown on packed bits.

Each tree draws as many samples as are labelled, with replacement, tries `mtry` markers at a node,
splits by Gini impurity until nodes are pure or no drawn marker divides them, and casts one vote.
Tree t depends only on the seed and t, and draws samples in order of ID, so no result depends on
threads, batches or the order of the samples. csrc/forest_grove.h explains the kernel.

Unlike ranger, it lets all nodes at one depth of a tree try the same drawn markers, which leaves the
distribution of each sample's vote as it is; compares allele fractions, so that ploidies can mix;
and calls a tied vote ambiguous.

Wright and Ziegler (2017), Journal of Statistical Software 77(1).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgrfast import progress
from pgrfast._kernels.forest import SHARED_TRAINING, Grower
from pgrfast.classifiers.forest_columns import (
    make_columns,
    nearest_donors,
    rank_donors,
    sample_sets,
)
from pgrfast.classifiers.imputation import median_filled
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes
from pgrfast.neighbors import Neighbors
from pgrfast.parallel import ordered_map, ranges, resolve_threads

Labels = NDArray[np.int32]
Votes = NDArray[np.int32]

DEFAULT_TREES = 10_000
MAX_TREES = 1_000_000_000  # votes are 32-bit

_WORK_PER_CALL = 80_000_000  # samples x columns tried x trees: about 0.1 s with vector code
_CLASSES_PER_TREE_OF_WORK = 50
_ROWS_PER_TREE_OF_WORK = 8  # rows that share a tree's draws cost about an eighth each
_MAX_ROWS = 512
_VOTES_PER_BATCH = 1 << 19  # counters that stay in cache
_LEAVES_PER_CALL = 1 << 21
_ROUNDS_AFTER_HALF = 10  # no call is certain before half the trees have voted


@dataclass(frozen=True)
class _Plan:
    """What the forests of one call have in common."""

    trees: int
    mtry: int
    seed: int
    threads: int


class Forest:
    """Genotypes prepared for growing forests under any number of label vectors.

    Labels are class codes from 0, or -1 for a sample that is classified but never trained on. A
    labelled sample is classified out of bag, so its own label has no say. A sample with no call at
    all is neither trained on nor classified.

    A missing call is borrowed from the nearest sample that has one, or with `paper` set to the
    marker's median. `donors`, a mask such as a training fold, limits whom either is learnt from.
    Pass `neighbors` if each sample's 16 nearest donors are already known: finding them takes time
    that grows with the square of the samples. A tree's time grows with samples x mtry x depth.

    >>> from pgrfast import Genotypes
    >>> g = Genotypes.from_dosage([[0, 0, 2]] * 3 + [[2, 2, 0]] * 3 + [[2, np.nan, 0]])
    >>> Forest(g).calls([0, 0, 0, 1, 1, 1, -1], trees=100).tolist()
    [0, 0, 0, 1, 1, 1, 1]
    """

    def __init__(
        self,
        genotypes: Genotypes,
        *,
        paper: bool = False,
        donors: NDArray[np.bool_] | None = None,
        neighbors: Neighbors | None = None,
        threads: int | None = None,
    ) -> None:
        self.n_samples, self.n_markers = genotypes.shape
        if not self.n_samples or not self.n_markers:
            raise InputError("A random forest needs at least one sample and one marker.")
        threads = resolve_threads(threads)
        by_id = np.array(sorted(range(self.n_samples), key=genotypes.samples.__getitem__), np.int32)
        self._has_calls = genotypes.called_per_sample > 0
        lenders = None
        if paper:
            genotypes = median_filled(genotypes, donors, threads)
        elif genotypes.called_per_sample.min() < self.n_markers:
            if neighbors is None:
                neighbors = nearest_donors(genotypes, donors, threads)
            lenders = rank_donors(neighbors, np.argsort(by_id))
        columns = make_columns(genotypes, lenders, threads)
        self._columns_per_marker = len(columns.cuts) / self.n_markers
        self._grower = Grower(columns, by_id[self._has_calls[by_id]])

    def votes(
        self,
        labels: ArrayLike,
        *,
        trees: int = DEFAULT_TREES,
        mtry: int | None = None,
        seed: int = 0,
        threads: int | None = None,
        wanted: NDArray[np.bool_] | None = None,
    ) -> Votes:
        """Count each sample's votes per class: labels[..., n] gives votes[..., n, classes].

        `mtry` is by default the square root of the number of markers, rounded down. If only the
        samples in the mask `wanted` matter, the others get no votes and less is grown.
        """
        plan, rows = self._plan(trees, mtry, seed, threads), self._as_rows(labels)
        asked = self._has_calls if wanted is None else self._has_calls & wanted
        votes = np.zeros((*rows.shape, _class_count(rows)), np.int32)
        with progress.task("Growing the forest", len(rows) * trees) as advance:
            for batch in self._batches(rows):
                part = self._grow(rows[batch], asked, range(trees), plan, advance)
                votes[batch, :, : part.shape[2]] = part
        return votes.reshape(*np.shape(labels), votes.shape[2])

    def calls(
        self,
        labels: ArrayLike,
        *,
        trees: int = DEFAULT_TREES,
        mtry: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Labels:
        """The class with strictly the most `votes`, or -1, in the shape of `labels`.

        A sample leaves the forest once the remaining trees cannot change its call. Rows that label
        the same samples share each tree's draws, so pass hundreds in one call where you can.
        """
        plan = self._plan(trees, mtry, seed, threads)
        rows, original = _distinct_rows(self._as_rows(labels))
        calls = np.empty_like(rows)
        with progress.task("Growing the forest", len(rows) * trees) as advance:
            for batch in self._batches(rows):
                calls[batch] = winners(self._grow_until_certain(rows[batch], plan, advance))
        return calls[original].reshape(np.shape(labels))

    def staged_votes(
        self,
        labels: ArrayLike,
        stages: Sequence[int],
        *,
        mtry: ArrayLike | None = None,
        seeds: ArrayLike = 0,
        threads: int | None = None,
    ) -> Votes:
        """Grow an unrelated forest per row of `labels`, with no Python work between them.

        Returns votes[..., stages, n, classes] on the samples labelled -1, after each of the rising
        numbers of trees in `stages`. `mtry` and `seeds` are given once or for each row. A stage
        equals `votes` with that many trees.
        """
        rows, counts = self._as_rows(labels), np.array(stages, np.int64)
        if not len(counts) or counts[0] < 1 or (np.diff(counts) < 0).any():
            raise InputError(f"The numbers of trees must rise from 1 or more, unlike {stages}.")
        tries = np.full(len(rows), _checked_mtry(mtry, self.n_markers))
        seed_of_row = np.full(len(rows), np.asarray(seeds).astype(np.uint64))
        wanted, n_classes = sample_sets((rows < 0) & self._has_calls), _class_count(rows)
        votes = np.empty((len(rows), len(counts), self.n_samples, n_classes), np.int32)

        def grow(part: slice) -> None:
            settings = tries[part], seed_of_row[part], counts
            added = self._grower.vote_in_stages(rows[part], wanted[part], n_classes, *settings)
            np.cumsum(added, axis=1, out=votes[part])

        threads = resolve_threads(threads)
        step = self._trees_per_call(1, int(tries.max(initial=1)), n_classes) // int(counts[-1])
        parts = ranges(len(rows), min(step, math.ceil(len(rows) / threads)))
        list(ordered_map(grow, parts, threads if len(parts) > 1 else 1))
        return votes.reshape(*np.shape(labels)[:-1], *votes.shape[1:])

    def leaves(
        self,
        labels: ArrayLike,
        *,
        trees: int = DEFAULT_TREES,
        mtry: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Iterator[tuple[NDArray[np.uint32], Votes]]:
        """Yield samples x trees leaf numbers (0 in bag) and their `votes`, some trees at a time."""
        plan, row = self._plan(trees, mtry, seed, threads), self._as_rows(labels)
        if len(row) != 1:
            raise InputError("Proximities and leaves are found for one label vector at a time.")
        wanted, n_classes = sample_sets(self._has_calls[None]), _class_count(row)

        def grow(part: slice) -> tuple[NDArray[np.uint32], Votes]:
            leaves = np.zeros((self.n_samples, part.stop - part.start), np.uint32)
            votes = self._grower.vote(row, wanted, n_classes, plan.mtry, plan.seed, part, leaves)
            return leaves, votes[:, 0]

        step = min(
            self._trees_per_call(1, plan.mtry, n_classes), _LEAVES_PER_CALL // self.n_samples
        )
        return ordered_map(grow, ranges(trees, step), plan.threads)

    def _plan(self, trees: int, mtry: int | None, seed: int, threads: int | None) -> _Plan:
        if not 1 <= trees <= MAX_TREES:
            raise InputError(f"trees must be from 1 to {MAX_TREES:,}, not {trees:,}.")
        tries = int(_checked_mtry(mtry, self.n_markers))
        return _Plan(trees, tries, int(seed) % 2**64, resolve_threads(threads))

    def _as_rows(self, labels: ArrayLike) -> Labels:
        codes = np.asarray(labels)
        if codes.dtype.kind not in "iub" or codes.shape[-1:] != (self.n_samples,):
            raise InputError(
                f"The forest needs a whole-number class code for each of {self.n_samples:,} "
                f"samples, but the labels are {codes.dtype} of shape {codes.shape}."
            )
        return np.ascontiguousarray(codes.reshape(-1, self.n_samples), np.int32)

    def _batches(self, rows: Labels) -> Iterator[NDArray[np.intp]]:
        """Groups of rows that label the same samples, and so can share their draws."""
        size = min(_MAX_ROWS, _VOTES_PER_BATCH // (self.n_samples * _class_count(rows)))
        patterns, pattern_of_row = _distinct_rows(rows >= 0)
        order = np.argsort(pattern_of_row, kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(pattern_of_row)))
        for labelled, group in zip(patterns, groups, strict=False):
            limit = max(1, size) if labelled.sum() <= SHARED_TRAINING else 1
            yield from np.array_split(group, math.ceil(len(group) / limit))

    def _trees_per_call(self, n_rows: int, mtry: int, n_classes: int) -> int:
        # Below a vector of markers and a few words of samples, trees get no cheaper.
        work = max(self.n_samples, 32) * max(mtry * self._columns_per_marker, 64)
        work *= (1 + n_rows // _ROWS_PER_TREE_OF_WORK) * (
            1 + n_classes // _CLASSES_PER_TREE_OF_WORK
        )
        return max(1, int(_WORK_PER_CALL / work))

    def _grow(
        self,
        rows: Labels,
        wanted: NDArray[np.bool_],
        trees: range,
        plan: _Plan,
        advance: Callable[[float], None],
    ) -> Votes:
        """Rows x samples x classes votes of some trees."""
        sets, n_classes = sample_sets(np.broadcast_to(wanted, rows.shape)), _class_count(rows)

        def grow(part: slice) -> Votes:
            numbers = slice(trees.start + part.start, trees.start + part.stop)
            votes = self._grower.vote(rows, sets, n_classes, plan.mtry, plan.seed, numbers)
            advance(len(rows) * (part.stop - part.start))
            return votes

        per_thread = len(trees) / plan.threads
        calls_each = math.ceil(per_thread / self._trees_per_call(len(rows), plan.mtry, n_classes))
        parts = ranges(len(trees), math.ceil(per_thread / calls_each))
        total = np.zeros((self.n_samples, len(rows), n_classes), np.int32)
        for votes in ordered_map(grow, parts, plan.threads):
            total += votes
        return total.swapaxes(0, 1)

    def _grow_until_certain(
        self, rows: Labels, plan: _Plan, advance: Callable[[float], None]
    ) -> Votes:
        """Enough of each sample's votes to have the winner of them all."""
        # With one class no node is split, so this only counts the votes that each sample will get.
        one_class = np.minimum(rows[:1], 0)
        due = self._grow(one_class, self._has_calls, range(plan.trees), plan, lambda _: None)
        votes = np.zeros((*rows.shape, _class_count(rows)), np.int32)
        uncertain = np.broadcast_to(self._has_calls, rows.shape)
        ends = np.linspace(plan.trees / 2, plan.trees, _ROUNDS_AFTER_HALF + 1)[1:]
        for start, stop in pairwise(sorted({0, *map(round, ends)})):
            votes += self._grow(rows, uncertain, range(start, stop), plan, advance)
            uncertain = uncertain & (_lead(votes) <= due[..., 0] - votes.sum(axis=2))
        return votes


def winners(votes: Votes) -> Labels:
    """The class with strictly the most votes along the last axis, or -1."""
    return np.where(_lead(votes) > 0, votes.argmax(axis=-1), -1).astype(np.int32)


def _checked_mtry(mtry: ArrayLike | None, n_markers: int) -> NDArray[np.int64]:
    tries = np.asarray(math.isqrt(n_markers) if mtry is None else mtry, np.int64)
    if ((tries < 1) | (tries > n_markers)).any():
        raise InputError(f"mtry must be from 1 to the {n_markers:,} markers, not {tries}.")
    return tries


def _class_count(rows: Labels) -> int:
    return int(rows.max(initial=0)) + 1


def _distinct_rows(rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct rows, and which of them each row is."""
    as_bytes = rows.view((np.void, rows.itemsize * rows.shape[1])).ravel()
    _, first, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    return rows[first], which


def _lead(votes: Votes) -> Votes:
    """How many votes the first class has over the second."""
    ranked = np.sort(votes, axis=-1)
    return ranked[..., -1] - (ranked[..., -2] if votes.shape[-1] > 1 else 0)
