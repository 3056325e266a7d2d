"""Distances a tile at a time, which is all that memory has to hold."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from pgrfast import cuts, progress
from pgrfast._kernels.pairs import PairCounter
from pgrfast.coding import Coding
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import check_cancelled, ordered_map, ranges

Result = TypeVar("Result")
Matrix = NDArray[np.float64]

METRICS: dict[str, cuts.Cutter] = {
    "ibs": cuts.allele_fraction_cuts,
    "mismatch": cuts.mismatch_cuts,
    "count": cuts.mismatch_cuts,
    "euclidean": cuts.squared_dosage_cuts,
    "jaccard": cuts.carrier_cut,
}

_TILE = 1024
_MARKERS_PER_CALL = 8192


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
        if metric not in METRICS:
            raise InputError(f"There is no metric {metric!r}. Use one of {', '.join(METRICS)}.")
        self.rows, self.columns = rows, rows if columns is None else columns
        self.symmetric = columns is None
        self.shape = len(self.rows), len(self.columns)
        self._metric, self._min_shared = metric, max(1, min_shared)
        self._kinds, codings = _marker_kinds(self.rows, self.columns)
        self._separating = cuts.cut_sets(METRICS[metric], codings)
        self._called = cuts.cut_sets(cuts.called_cut, codings)
        # Whole-number weights keep the sums exact, up to 2^53.
        self._scale = math.lcm(*(cut_set.weight.denominator for cut_set in self._separating))

    def map_tiles(self, function: Callable[[Tile], Result], threads: int) -> Iterator[Result]:
        """Apply `function` to each tile, on any thread; within one set, to the upper triangle."""
        areas = [
            (rows, columns)
            for rows in ranges(self.shape[0], _TILE)
            for columns in ranges(self.shape[1], _TILE)
            if not self.symmetric or columns.start >= rows.start
        ]
        n_markers = len(self._kinds)
        counters = threading.local()
        n_passes = len(self._separating) + len(self._called) * (1 + (self._metric == "jaccard"))
        with progress.task("Distances", len(areas) * n_markers * n_passes) as advance:

            def count(area: tuple[slice, slice], markers: slice) -> list[Matrix]:
                if not hasattr(counters, "own"):
                    counters.own = PairCounter(*(min(_TILE, n) for n in self.shape))
                return self._count(counters.own, *area, markers, advance)

            def whole(area: tuple[slice, slice]) -> Result:
                return function(self._tile(*area, count(area, slice(0, n_markers))))

            n_parts = min(threads, n_markers // (2 * _MARKERS_PER_CALL))
            if len(areas) >= 3 * threads or n_parts < 2:
                yield from ordered_map(whole, areas, threads)
                return
            # Too few tiles to keep the threads busy, so they share each tile's markers.
            parts = ranges(n_markers, -(-n_markers // n_parts))
            jobs = [(area, part) for area in areas for part in parts]
            counted = ordered_map(lambda job: count(*job), jobs, threads)
            for area in areas:
                totals = next(counted)
                for _ in parts[1:]:
                    for total, more in zip(totals, next(counted), strict=True):
                        total += more
                yield function(self._tile(*area, totals))

    def _count(
        self,
        counter: PairCounter,
        rows: slice,
        columns: slice,
        markers: slice,
        advance: Callable[[float], None],
    ) -> list[Matrix]:
        """The weighted separating cuts, the shared markers and, for Jaccard, the shared bands."""
        shape = rows.stop - rows.start, columns.stop - columns.start
        on_diagonal = self.symmetric and rows == columns
        plan = [(self._separating, False, self._scale), (self._called, True, 1)]
        if self._metric == "jaccard":
            plan.append((self._separating, True, 1))
        totals = []
        for cut_sets, both_inside, scale in plan:
            totals.append(np.zeros(shape))
            for weight, row_rules, column_rules in cut_sets:
                counter.start(*shape, on_diagonal, both_inside)
                for start in range(markers.start, markers.stop, _MARKERS_PER_CALL):
                    check_cancelled()
                    part = slice(start, min(start + _MARKERS_PER_CALL, markers.stop))
                    down = self.rows.calls(part, rows).planes
                    across = down if on_diagonal else self.columns.calls(part, columns).planes
                    counter.add(down, row_rules, across, column_rules, self._kinds[part])
                    advance(part.stop - part.start)
                counter.finish(float(weight * scale), totals[-1])
        return totals

    def _tile(self, rows: slice, columns: slice, totals: list[Matrix]) -> Tile:
        """Each metric is one division of exact integers, so equal ratios are equal floats."""
        distances, shared, *both_present = totals
        with np.errstate(invalid="ignore", divide="ignore"):
            if self._metric == "count":
                distances /= self._scale
            elif self._metric == "jaccard":
                distances /= np.maximum(distances + both_present[0], 1)
            elif self._metric == "euclidean":
                distances *= len(self._kinds)
                np.sqrt(np.divide(distances, shared * self._scale, out=distances), out=distances)
            else:
                distances /= shared * self._scale
        if shared.min() < self._min_shared:
            distances[shared < self._min_shared] = np.nan
        return Tile(rows, columns, distances, shared)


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
