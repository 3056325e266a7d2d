"""Jobs through joblib: on local threads or processes, or on the caller's backend, such as Dask."""

import pickle
import uuid
import warnings
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, Literal, TypeVar

import joblib
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from pgrfast import __version__, progress
from pgrfast.dask_backend import held_on_cluster, mended
from pgrfast.errors import ClusterError
from pgrfast.parallel import resolve_threads

Result = TypeVar("Result")
Preference = Literal["threads", "processes"]


def as_they_finish(
    work: Callable[..., Result],
    prepared: object,
    jobs: Sequence[tuple[Any, ...]],
    threads: int | None = None,
    prefer: Preference = "threads",
) -> Generator[Result, None, None]:
    """Yield `work(prepared, *job)` for each job, in any order. Closing cancels the rest.

    `work` should use one thread. `prepared` reaches each worker once, and threads share it. A
    backend or a number of jobs that the caller has set with `joblib.parallel_config` takes the
    place of `prefer` or `threads`.

    >>> sorted(as_they_finish(pow, 2, [(1,), (2,), (3,)], threads=2))
    [2, 4, 8]
    """
    backend, n_jobs = joblib.parallel.get_active_backend()
    parcel = _Parcel(prepared)
    settings: dict[str, Any] = {
        "n_jobs": n_jobs or min(resolve_threads(threads), max(1, len(jobs))),
        "return_as": "generator_unordered" if backend.supports_return_generator else "list",
    }
    with ExitStack() as stack:
        if hasattr(backend, "client"):
            key, (unpack, arguments) = f"prepared-{parcel.key}", parcel.__reduce__()
            parcel = stack.enter_context(held_on_cluster(backend.client, key, unpack, *arguments))
            # All at once, so that workers which join later find work.
            settings |= {"backend": mended(backend), "n_jobs": -1, "pre_dispatch": "all"}
        # Or BLAS would start a thread per core in each of our threads.
        stack.enter_context(threadpool_limits(1))
        parallel = joblib.Parallel(prefer=prefer, batch_size=1, **settings)
        # A job stays one tuple. joblib would scatter a bare array, to be lost with its worker.
        arrivals = parallel(joblib.delayed(_run)(__version__, work, parcel, job) for job in jobs)
        try:
            for arrival in arrivals:  # noqa: UP028 (`yield from` would close it, with a warning)
                yield arrival
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of the cancelled jobs
                del arrivals


def _run(
    version: str, work: Callable[..., Result], parcel: "_Parcel", job: tuple[Any, ...]
) -> Result:
    if version != __version__:
        raise ClusterError(
            f"A worker has pgrfast {__version__}, but this is {version}, and their results could "
            "differ. Install the same version on all machines."
        )
    with (
        threadpool_limits(1, "openmp"),  # unlike BLAS, OpenMP has a limit per calling thread
        joblib.parallel_config("sequential", nesting_level=1),  # Dask's workers do not say so
        progress.verbose(False),
    ):
        return work(parcel.content, *job)


class _Parcel:
    """Prepared data that a worker process unpacks once, however many jobs name it.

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
