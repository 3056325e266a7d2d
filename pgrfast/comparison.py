"""The distances of one tile, from the cuts of a metric and the pairwise kernel."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pgrfast import cuts
from pgrfast._kernels.pairs import PairCounter
from pgrfast.arguments import check_choice, whole_number
from pgrfast.calls import Calls
from pgrfast.coding import Coding
from pgrfast.genotypes import Genotypes, check_same_dominance
from pgrfast.parallel import check_cancelled, ranges

Matrix = NDArray[np.float64]
Area = tuple[slice, slice]  # rows and columns, starting at multiples of 8

METRICS: dict[str, cuts.Cutter] = {
    "ibs": cuts.allele_fraction_cuts,
    "mismatch": cuts.alike_cuts,
    "count": cuts.alike_cuts,
    "euclidean": cuts.squared_dosage_cuts,
    "jaccard": cuts.carrier_cut,
}

_CUTS_PER_CALL = 16_384  # at most a third of a second on the slowest path


@dataclass(frozen=True)
class Tile:
    """The distances between a range of rows and a range of columns."""

    rows: slice
    columns: slice
    distances: Matrix
    shared: Matrix  # markers called in both


class Comparison:
    """One metric between two sets of samples with the same markers, or within one set."""

    def __init__(
        self, rows: Genotypes, columns: Genotypes | None, metric: str, min_shared: int = 1
    ) -> None:
        check_choice("metric", metric, METRICS)
        if columns is not None:
            check_same_dominance(rows, columns)
        self.sides = rows, rows if columns is None else columns
        self.symmetric = columns is None
        self.shape = len(self.sides[0]), len(self.sides[1])
        self.n_markers = rows.shape[1]
        self._metric = metric
        self._min_shared = max(1, whole_number("min_shared", min_shared, least=0))
        self.kinds, codings = _marker_kinds(*self.sides)
        cut_sets = cuts.cut_sets(METRICS[metric], codings)
        # Matches are quicker to count than differences, since missing calls need no correction.
        self._counts_matches = METRICS[metric] is cuts.alike_cuts
        # Whole-number weights keep the sums exact, up to 2^53.
        self._scale = math.lcm(*(cut_set.weight.denominator for cut_set in cut_sets))
        self.sums = [
            _Sum(cut_sets, self._counts_matches, self._scale),
            _Sum(cuts.cut_sets(cuts.called_cut, codings), True, 1),
            *([_Sum(cut_sets, True, 1)] if metric == "jaccard" else []),
        ]

    def tile(self, area: Area, totals: list[Matrix]) -> Tile:
        """Each metric is one division of exact integers, so equal ratios are equal floats."""
        distances, shared, *both_present = totals
        if self._counts_matches:
            np.subtract(shared, distances, out=distances)
        with np.errstate(invalid="ignore", divide="ignore"):
            if self._metric == "jaccard":
                distances /= np.maximum(distances + both_present[0], 1)
            elif self._metric != "count":
                if self._metric == "euclidean":
                    distances *= self.n_markers
                shared *= self._scale
                distances /= shared
                shared /= self._scale
                if self._metric == "euclidean":
                    np.sqrt(distances, out=distances)
        if shared.min() < self._min_shared:
            distances[shared < self._min_shared] = np.nan
        return Tile(*area, distances, shared)


class TileCounter:
    """One thread's means of counting tiles of up to `side` samples a side.

    It holds `slab` markers of the rows and of the columns. If that is all of them, a store's rows
    are read once for a whole row of tiles.
    """

    def __init__(self, comparison: Comparison, side: int, slab: int) -> None:
        self._comparison, self._slab = comparison, slab
        self._pairs = PairCounter(*(min(side, n) for n in comparison.shape))

        @lru_cache(maxsize=2)
        def read(genotypes: Genotypes, *bounds: int) -> Calls:
            return genotypes.calls(slice(*bounds[:2]), slice(*bounds[2:]))

        self._read = read

    def count(self, area: Area, markers: slice, advance: Callable[[float], None]) -> list[Matrix]:
        """The comparison's sums over some markers. `advance` gets as many markers in all."""
        sums = self._comparison.sums
        shape = tuple(samples.stop - samples.start for samples in area)
        on_diagonal = self._comparison.symmetric and area[0] == area[1]
        n_passes = sum(len(one.cut_sets) for one in sums)
        totals = [np.zeros(shape) for _ in sums]
        for one, total in zip(sums, totals, strict=True):
            for cut_set in one.cut_sets:
                self._pairs.start(shape[0], shape[1], on_diagonal, one.both_inside)
                for start in range(markers.start, markers.stop, self._slab):
                    slab = slice(start, min(start + self._slab, markers.stop))
                    self._add(area, slab, cut_set, lambda n: advance(n / n_passes))
                self._pairs.finish(float(cut_set.weight * one.scale), total)
        return totals

    def _add(
        self, area: Area, slab: slice, cut_set: cuts.CutSet, advance: Callable[[float], None]
    ) -> None:
        down, across = (
            self._read(genotypes, slab.start, slab.stop, samples.start, samples.stop)
            for genotypes, samples in zip(self._comparison.sides, area, strict=True)
        )
        kinds = self._comparison.kinds[slab]
        n_calls = int(cut_set.cuts_of(kinds).sum()) // _CUTS_PER_CALL + 1
        for part in ranges(len(kinds), -(-len(kinds) // n_calls)):
            check_cancelled()
            rows, columns = down.window(part).planes, across.window(part).planes
            self._pairs.add(rows, cut_set.rows, columns, cut_set.columns, kinds[part])
            advance(part.stop - part.start)


@dataclass(frozen=True)
class _Sum:
    """The weighted cuts that separate two samples or, with `both_inside`, that hold both."""

    cut_sets: list[cuts.CutSet]
    both_inside: bool
    scale: int


def _marker_kinds(
    rows: Genotypes, columns: Genotypes
) -> tuple[NDArray[np.int32], list[tuple[Coding, Coding]]]:
    """Number each marker by the pair of codings that it has on the two sides."""
    down, across = rows.backing, columns.backing
    if down is across or len(across.codings) == 1:
        others = across.codings * (1 if down is across else len(down.codings))
        return down.coding_ids, list(zip(down.codings, others, strict=True))
    width = len(across.codings)
    pairs = down.coding_ids.astype(np.int64) * width + across.coding_ids
    used, kinds = np.unique(pairs, return_inverse=True)
    codings = [(down.codings[k // width], across.codings[k % width]) for k in used.tolist()]
    return kinds.astype(np.int32), codings
