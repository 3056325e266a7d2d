"""Nearest neighbours with all their ties, and votes among them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgrfast import memory, progress
from pgrfast._kernels import neighbors as kernel
from pgrfast.arguments import check_choice, whole_number
from pgrfast.distances import compare
from pgrfast.errors import InputError, LimitError, some_of
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ranges
from pgrfast.quality import well_called
from pgrfast.tiles import map_tiles

VoteRule = Literal["plurality", "majority", "all but one"]

_CELLS_PER_OFFER = 1 << 20
_VOTES_PER_CALL = 1 << 26


@dataclass(frozen=True, eq=False)
class Neighbors:
    """Each query's neighbours, nearest first. `neighbors[q]` gives one's (indices, distances).

    Lists differ in length because of ties, so they are stored end to end, as in a CSR matrix:
    query q has `indices[offsets[q]:offsets[q + 1]]`.
    """

    offsets: NDArray[np.int64]
    indices: NDArray[np.int32]
    distances: NDArray[np.float64]
    n_candidates: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, query: int) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        part = slice(self.offsets[:-1][query], self.offsets[1:][query])
        return self.indices[part], self.distances[part]

    @property
    def queries(self) -> NDArray[np.intp]:
        """The query that each entry of `indices` belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def table(self, samples: Sequence[str], candidates: Sequence[str]) -> dict[str, Any]:
        """Columns for a DataFrame: sample, rank, neighbor and distance. Ties share a rank."""
        queries, place = self.queries, np.arange(len(self.indices))
        is_new = (np.diff(queries, prepend=-1) != 0) | (np.diff(self.distances, prepend=0) != 0)
        return {
            "sample": np.array(samples, object)[queries],
            "rank": np.maximum.accumulate(place * is_new) - self.offsets[queries] + 1,
            "neighbor": np.array(candidates, object)[self.indices],
            "distance": self.distances,
        }

    def vote(self, labels: ArrayLike, rule: VoteRule = "plurality") -> NDArray[np.int32]:
        """Each query's winning class, or -1, from the candidates' class codes.

        `labels` may be a matrix with a set of labels in each row. Negative labels do not vote.
        The winner needs strictly the most votes and, by the other rules, also more than half
        of them or all but one.
        """
        check_choice("rule", rule, get_args(VoteRule))
        sets = _class_codes(np.atleast_2d(labels))
        if sets.shape[1:] != (self.n_candidates,):
            raise InputError(
                f"Give a label for each candidate, or a matrix of such rows. There are "
                f"{self.n_candidates:,} candidates, and the labels have shape {np.shape(labels)}."
            )
        parts = ranges(len(sets), _VOTES_PER_CALL // (len(self.indices) + 1)) or [slice(0)]
        winners = [kernel.vote(self.offsets, self.indices, sets[part], rule) for part in parts]
        return np.concatenate(winners).reshape(*np.shape(labels)[:-1], len(self))


def nearest_neighbors(
    genotypes: Genotypes,
    k: int = 1,
    metric: str = "ibs",
    *,
    other: Genotypes | None = None,
    among: ArrayLike | None = None,
    min_shared: int = 1,
    threads: int | None = None,
) -> Neighbors:
    """Each sample's k nearest other samples, or its k nearest in `other`, with all ties.

    `among` masks the samples that may be neighbours. By default those are all but the poorly
    called (under a quarter of the median sample's calls), which can be anyone's nearest by chance.
    A pair that shares fewer than `min_shared` markers is never one. No distance matrix is stored,
    and a store is read block by block.

    >>> g = Genotypes.from_dosage([[0, 0], [0, 1], [0, 2], [2, 2]])
    >>> found = nearest_neighbors(g, k=1)
    >>> found[1][0].tolist(), found.vote([0, 0, 1, 1]).tolist()
    ([0, 2], [0, -1, 0, 1])
    """
    k = whole_number("k", k, least=1)
    comparison = compare(genotypes, other, metric, min_shared)
    tiles = map_tiles(comparison, lambda tile: tile, threads, _list_bytes(k, comparison.shape))
    if among is None:
        among = well_called(comparison.sides[1])
        if poor := list(compress(comparison.sides[1].samples, ~among)):
            progress.note(f"Too poorly called to be neighbours: {some_of(poor)}.")
    offers = (
        (t.distances, t.rows.start, t.columns.start, other is None and t.rows != t.columns)
        for t in tiles
    )
    return _collect(offers, comparison.shape, k, among, skip_self=other is None, tolerance=0)


def nearest_in_matrix(
    distances: NDArray[np.floating[Any]],
    k: int,
    *,
    among: ArrayLike | None = None,
    skip_self: bool = True,
    tolerance: float = 0,
) -> Neighbors:
    """The k nearest columns of each row. Those within a relative `tolerance` of the k-th tie."""
    offers = (
        (np.ascontiguousarray(distances[rows], np.float64), rows.start, 0, False)
        for rows in ranges(len(distances), _CELLS_PER_OFFER // max(1, distances.shape[1]))
    )
    return _collect(offers, distances.shape, k, among, skip_self, tolerance)


def _collect(
    offers: Iterable[tuple[NDArray[np.float64], int, int, bool]],
    shape: tuple[int, ...],
    k: int,
    among: ArrayLike | None,
    skip_self: bool,
    tolerance: float,
) -> Neighbors:
    n_queries, n_candidates = shape
    allowed = np.ones(n_candidates, bool) if among is None else np.ascontiguousarray(among)
    if allowed.dtype != bool or allowed.shape != (n_candidates,):
        raise InputError(f"among must be a mask of {n_candidates:,} booleans.")
    budget = max(_list_bytes(k, shape), memory.available() // 2)
    collector = kernel.NearestCollector(n_queries, allowed, k, tolerance, skip_self, budget)
    for offer in offers:
        try:
            collector.offer(*offer)
        except LimitError as error:
            raise LimitError(
                f"So many samples tie as neighbours that listing them needs over "
                f"{memory.format_size(budget)}. Keep one of each set of identical samples."
            ) from error
    return Neighbors(*collector.finish(), n_candidates)


def _class_codes(labels: NDArray[Any]) -> NDArray[np.int32]:
    if labels.dtype.kind in "biuf":
        with np.errstate(invalid="ignore"):
            codes = np.ascontiguousarray(labels, np.int32)
        if labels.dtype == np.int32 or np.array_equal(codes, labels):
            return codes
    raise InputError(
        "Labels must be whole-number class codes, with -1 for none. "
        "numpy.unique(names, return_inverse=True) makes them."
    )


def _list_bytes(k: int, shape: tuple[int, ...]) -> int:
    """Without ties: 16 bytes a neighbour in a list that may be 3/4 empty, and 12 in the result."""
    size = shape[0] * (200 + 76 * min(k, shape[1]))
    memory.require(size, f"Keeping {k:,} neighbours of each sample", "Ask for fewer.")
    return size
