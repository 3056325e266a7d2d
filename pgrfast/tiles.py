"""Cut a comparison into tiles that fit in memory, and share them among threads or a cluster."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

from pgrfast import memory, progress
from pgrfast.comparison import Area, Comparison, Matrix, Tile, TileCounter
from pgrfast.parallel import has_cluster, ordered_map, ranges, resolve_threads

Result = TypeVar("Result")

_MIN_MARKERS_PER_THREAD = 16_384
_MAX_SLAB_BYTES = 1 << 26
_MIN_SLAB_BYTES = 1 << 22


@dataclass(frozen=True)
class _Plan:
    comparison: Comparison
    side: int  # samples
    slab: int  # markers that a thread reads at once
    threads: int

    @property
    def areas(self) -> list[Area]:
        n_rows, n_columns = self.comparison.shape
        return [
            (rows, columns)
            for rows in ranges(n_rows, self.side)
            for columns in ranges(n_columns, self.side)
            if not self.comparison.symmetric or columns.start >= rows.start
        ]

    def counter(self) -> TileCounter:
        return TileCounter(self.comparison, self.side, self.slab)


def map_tiles(
    comparison: Comparison,
    function: Callable[[Tile], Result],
    threads: int | None = None,
    reserved: int = 0,
) -> Iterator[Result]:
    """Apply `function` to each tile, on any thread; within one set, to the upper triangle.

    `reserved` is the memory that the caller needs besides. LimitError is raised at once if the
    rest is too little.
    """
    plan = _plan(comparison, resolve_threads(threads), reserved)
    return (_on_cluster if has_cluster() else _on_threads)(plan, function)


def _plan(comparison: Comparison, threads: int, reserved: int) -> _Plan:
    """Take large tiles, which are quicker, as far as memory and the number of tiles allow."""
    held = memory.BASELINE + reserved + sum(g.backing.nbytes for g in set(comparison.sides))
    slabs = 3 * any(g.backing.is_on_disk for g in comparison.sides)  # two kept and one being read

    def per_thread(side: int) -> int:
        rows, columns = (min(side, n) for n in comparison.shape)
        # The kernel's counters and lines; then the sums, of which three sets can be in flight.
        kernel = 2048 * (rows * -(-columns // 512) + columns * -(-rows // 512)) + 16_000_000
        return kernel + 24 * len(comparison.sums) * rows * columns + slabs * _MIN_SLAB_BYTES

    memory.require(held + per_thread(512), "Comparing these samples", "Allow more with --memory.")
    spare = memory.available() - held
    threads = min(threads, spare // per_thread(512))
    worthwhile = 2048 if comparison.shape[0] * comparison.shape[1] > 4096**2 * threads else 1024
    side = next(s for s in (worthwhile, 1024, 512) if threads * per_thread(s) <= spare)
    slab_bytes = _MIN_SLAB_BYTES + (spare // threads - per_thread(side)) // 3
    planes = max(coding.n_planes for g in comparison.sides for coding in g.backing.codings)
    marker_bytes = planes * min(side, max(comparison.shape)) // 8 + 16
    return _Plan(comparison, side, min(slab_bytes, _MAX_SLAB_BYTES) // marker_bytes, threads)


def _on_threads(plan: _Plan, function: Callable[[Tile], Result]) -> Iterator[Result]:
    comparison, areas = plan.comparison, plan.areas
    n_markers, own = comparison.n_markers, threading.local()
    with progress.task("Distances", len(areas) * n_markers) as advance:

        def count(area: Area, markers: slice) -> list[Matrix]:
            if not hasattr(own, "counter"):
                own.counter = plan.counter()
            totals: list[Matrix] = own.counter.count(area, markers, advance)
            return totals

        def whole(area: Area) -> Result:
            return function(comparison.tile(area, count(area, slice(0, n_markers))))

        n_parts = min(plan.threads, n_markers // _MIN_MARKERS_PER_THREAD)
        if len(areas) >= 3 * plan.threads or n_parts < 2:
            yield from ordered_map(whole, areas, plan.threads)
            return
        # Too few tiles to keep the threads busy, so they share each tile's markers.
        parts = ranges(n_markers, -(-n_markers // n_parts))
        jobs = [(area, part) for area in areas for part in parts]
        with closing(ordered_map(lambda job: count(*job), jobs, plan.threads)) as counted:
            for area in areas:
                totals = next(counted)
                for _ in parts[1:]:
                    for total, more in zip(totals, next(counted), strict=True):
                        total += more
                yield function(comparison.tile(area, totals))


def _on_cluster(plan: _Plan, function: Callable[[Tile], Result]) -> Iterator[Result]:
    from pgrfast.workers import as_they_finish

    jobs = [(area,) for area in plan.areas]
    with (
        progress.task("Distances", len(jobs)) as advance,
        closing(as_they_finish(_remote_tile, plan, jobs, None, "processes")) as tiles,
    ):
        for tile in tiles:
            advance(1)
            yield function(tile)


def _remote_tile(plan: _Plan, area: Area) -> Tile:
    totals = plan.counter().count(area, slice(0, plan.comparison.n_markers), lambda _: None)
    return plan.comparison.tile(area, totals)
