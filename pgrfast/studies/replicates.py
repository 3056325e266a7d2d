"""Run the replicates of a study in batches through joblib, locally or on a cluster.

A study has cells, such as one per noise rate, and each cell has numbered replicates. A
replicate's seed follows from the study's seed, the cell's values and the replicate's number.
So its result is the same whatever the backend, the workers, the batch size and the other
cells, and whether or not the study was interrupted.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.arguments import whole_number
from pgrfast.errors import InputError
from pgrfast.parallel import ranges
from pgrfast.studies.checkpoint import Batch, Checkpoint, Results
from pgrfast.workers import Preference, as_they_finish

Cell = tuple[float, ...]
Seeds = NDArray[np.uint64]
Prepared = TypeVar("Prepared")
Work = Callable[[Prepared, Cell, Seeds], Results]

MAX_REPLICATES = 1_000_000


def run_replicates(
    work: Work[Prepared],
    prepared: Prepared,
    cells: Sequence[Cell],
    replicates: int,
    *,
    seed: int,
    batch_size: int,
    threads: int | None = None,
    prefer: Preference = "threads",
    checkpoint: Checkpoint | None = None,
    title: str = "Replicates",
) -> list[Results]:
    """Return for each cell the arrays of all its replicates, along their first axis.

    `work(prepared, cell, seeds)` runs a replicate per seed, on one thread. The batches go
    through `as_they_finish`, so the caller's `joblib.parallel_config` takes over.

    >>> def work(scale, cell, seeds):
    ...     return {"value": np.full(len(seeds), scale * cell[0])}
    >>> cells = run_replicates(work, 10, [(1,), (2,)], 3, seed=0, batch_size=2)
    >>> [cell["value"].tolist() for cell in cells]
    [[10, 10, 10], [20, 20, 20]]
    """
    check_replicates(replicates)
    finished = list(checkpoint.load()) if checkpoint else []
    batches = _remaining([batch for batch, _ in finished], len(cells), replicates, batch_size)
    left = sum(batch.stop - batch.start for batch in batches)
    if finished:
        total = len(cells) * replicates
        progress.note(f"Resuming: {total - left:,} of {total:,} replicates were already done.")

    seeds = [seed_sequence(seed, *cell).generate_state(replicates, np.uint64) for cell in cells]
    jobs = [(b, cells[b.cell], seeds[b.cell][b.start : b.stop]) for b in batches]
    with (
        progress.task(title, left) as advance,
        closing(as_they_finish(_run_batch, (work, prepared), jobs, threads, prefer)) as arrivals,
    ):
        for batch, results in arrivals:
            left -= batch.stop - batch.start
            if checkpoint:
                checkpoint.save(batch, results, left)
            finished.append((batch, results))
            advance(batch.stop - batch.start)
    return _assemble(finished, len(cells), replicates)


def check_replicates(replicates: int) -> None:
    """Raise InputError unless a study can have this many replicates per cell."""
    if not (isinstance(replicates, int | np.integer) and 1 <= replicates <= MAX_REPLICATES):
        raise InputError(
            f"replicates must be a whole number from 1 to {MAX_REPLICATES:,}, not {replicates}."
        )


def seed_sequence(seed: int, *values: float) -> np.random.SeedSequence:
    """An independent stream of random numbers for each list of values."""
    words = np.array(values, np.float64).view(np.uint32)
    return np.random.SeedSequence(whole_number("seed", seed, least=0), spawn_key=words.tolist())


def _remaining(done: list[Batch], n_cells: int, replicates: int, size: int) -> list[Batch]:
    """Cover what is not done. Cells take turns, so the estimate of the time left is fair."""
    wanted = np.ones((n_cells, replicates), bool)
    for batch in done:
        wanted[batch.cell, batch.start : batch.stop] = False
    batches = []
    for cell, row in enumerate(wanted):
        edges = np.flatnonzero(np.diff(row, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2).tolist():
            batches += [
                Batch(cell, start + r.start, start + r.stop) for r in ranges(stop - start, size)
            ]
    return sorted(batches, key=lambda batch: batch.start)


def _assemble(
    finished: list[tuple[Batch, Results]], n_cells: int, replicates: int
) -> list[Results]:
    cells: list[Results] = [{} for _ in range(n_cells)]
    for batch, results in finished:
        for name, values in results.items():
            if name not in cells[batch.cell]:
                cells[batch.cell][name] = np.empty((replicates, *values.shape[1:]), values.dtype)
            cells[batch.cell][name][batch.start : batch.stop] = values
    return cells


def _run_batch(
    study: tuple[Work[Any], Any], batch: Batch, cell: Cell, seeds: Seeds
) -> tuple[Batch, Results]:
    work, prepared = study
    return batch, work(prepared, cell, seeds)
