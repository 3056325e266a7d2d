"""Run the replicates of a study in batches through joblib, locally or on a cluster.

A study has cells, such as one per noise rate, and each cell has numbered replicates. A
replicate's seed follows from the study's seed, the cell's values and the replicate's number.
So its result is the same whatever the backend, the workers, the batch size and the other
cells, and whether or not the study was interrupted.
"""

import pickle
import uuid
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any, Literal, TypeVar

import joblib
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from pgrfast import progress
from pgrfast.errors import InputError
from pgrfast.parallel import ranges, resolve_threads
from pgrfast.studies.checkpoint import Batch, Checkpoint, Results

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
    prefer: Literal["threads", "processes"] = "threads",
    checkpoint: Checkpoint | None = None,
    title: str = "Replicates",
) -> list[Results]:
    """Return for each cell the arrays of all its replicates, along their first axis.

    `work(prepared, cell, seeds)` runs a replicate per seed, on one thread. `prepared` reaches
    each worker once, and threads share it. A backend or a number of jobs that the caller has set
    with `joblib.parallel_config` takes the place of `prefer` or `threads`.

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
    # BLAS would start a thread per core in each of our threads.
    with (
        threadpool_limits(1),
        progress.task(title, left) as advance,
        closing(_as_they_finish(work, prepared, jobs, threads, prefer)) as arrivals,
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
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    words = np.array(values, np.float64).view(np.uint32)
    return np.random.SeedSequence(seed, spawn_key=words.tolist())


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


def _as_they_finish(
    work: Work[Prepared],
    prepared: Prepared,
    jobs: list[tuple[Batch, Cell, Seeds]],
    threads: int | None,
    prefer: str,
) -> Generator[tuple[Batch, Results], None, None]:
    backend, n_jobs = joblib.parallel.get_active_backend()
    parcel = _Parcel(prepared)
    settings: dict[str, Any] = {
        "n_jobs": n_jobs or min(resolve_threads(threads), max(1, len(jobs))),
        "return_as": "generator_unordered" if backend.supports_return_generator else "list",
    }
    if hasattr(backend, "client"):
        parcel = _place_on_cluster(backend.client, parcel)
        # All at once, so that workers which join later find work.
        settings |= {"backend": _always_remote(backend), "n_jobs": -1, "pre_dispatch": "all"}
    parallel = joblib.Parallel(prefer=prefer, batch_size=1, **settings)
    arrivals = parallel(joblib.delayed(_run_batch)(work, parcel, *job) for job in jobs)
    try:
        for arrival in arrivals:  # noqa: UP028 (`yield from` would close it, with a warning)
            yield arrival
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the cancelled batches
            del arrivals


def _run_batch(
    work: Work[Any], parcel: "_Parcel", batch: Batch, cell: Cell, seeds: Seeds
) -> tuple[Batch, Results]:
    # Unlike BLAS, OpenMP has a limit per calling thread.
    with threadpool_limits(1, "openmp"), progress.verbose(False):
        return batch, work(parcel.content, cell, seeds)


def _place_on_cluster(client: Any, parcel: "_Parcel") -> Any:
    """Make the parcel a Dask task's result, which Dask copies to each worker that needs it.

    Scattered data would be lost with the workers that hold it; a task is simply run again.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_unpack, parcel.key, parcel.packed, key=f"prepared-{parcel.key}")


def _always_remote(dask_backend: Any) -> Any:
    """joblib keeps all work in this process if the cluster has just one thread at the start."""

    class AlwaysRemote(type(dask_backend)):  # type: ignore[misc]
        def effective_n_jobs(self, n_jobs: int) -> int:
            return max(2, int(dask_backend.effective_n_jobs(n_jobs)))

    return AlwaysRemote(client=dask_backend.client, **dask_backend.submit_kwargs)


class _Parcel:
    """Prepared data that a worker process unpacks once, however many batches name it.

    It travels as an array of bytes, because joblib puts a large array in shared memory once.
    """

    def __init__(self, content: Any) -> None:
        self.content = content
        self.key = uuid.uuid4().hex

    @cached_property
    def packed(self) -> NDArray[np.uint8]:
        return np.frombuffer(pickle.dumps(self.content, pickle.HIGHEST_PROTOCOL), np.uint8)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.key, self.packed)


_last_unpacked: dict[str, _Parcel] = {}


def _unpack(key: str, packed: NDArray[np.uint8]) -> _Parcel:
    parcel = _last_unpacked.get(key) or _Parcel(pickle.loads(packed.data))
    _last_unpacked.clear()
    _last_unpacked[key] = parcel
    return parcel
