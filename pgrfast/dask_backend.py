"""joblib's Dask backend, mended where it would wait for ever, fail early or leave work running."""

import contextvars
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

from pgrfast import progress
from pgrfast.errors import ClusterError

_SCHEDULER_LOST = "The Dask scheduler can no longer be reached, or has cancelled the work."


@contextmanager
def held_on_cluster(
    client: Any, key: str, make: Callable[..., Any], *arguments: Any
) -> Iterator[Any]:
    """Give the Dask future of `make(*arguments)`. Leaving cancels every job that needs it.

    Dask copies the result to each worker once. Scattered data would be lost with the workers that
    hold it, whereas a task is simply run again.
    """
    if client.status != "running":
        raise ClusterError(_SCHEDULER_LOST)
    if not client.nthreads():
        progress.note(f"Waiting for a worker to join {client.scheduler.address}.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        future = client.submit(make, *arguments, key=key)
    try:
        yield future
    except CancelledError as error:
        raise ClusterError(_SCHEDULER_LOST) from error
    finally:
        if client.status == "running":
            future.cancel()


def mended(backend: Any) -> Any:
    """A copy of joblib's Dask backend. The class is made here because Dask is optional."""

    class Mended(type(backend)):  # type: ignore[misc]
        def effective_n_jobs(self, n_jobs: int) -> int:
            # For one thread joblib would keep the work in this process, and for none give up.
            return 2

        def submit(self, func: Any, callback: Callable[[object], None]) -> Future[Any]:
            # joblib hears of a job's own exceptions, but never of those that Dask raises for it.
            def pass_on_failure(job: Future[Any]) -> None:
                remedy = "They and the scheduler need pgrfast installed, and enough memory."
                if error := job.exception():
                    callback(
                        ClusterError(f"The Dask workers cannot do the work: {error}\n{remedy}")
                    )

            job: Future[Any] = super().submit(func, callback)
            job.add_done_callback(pass_on_failure)
            return job

    return Mended(client=backend.client, **backend.submit_kwargs)


def report_lost_workers(client: Any) -> None:
    """From now on say when a worker leaves, since work stands still if it was the last."""
    context = contextvars.copy_context()  # Dask calls from its own thread

    def handle(event: tuple[float, dict[str, Any]]) -> None:
        if event[1].get("action") == "remove-worker":
            message = f"The worker {event[1]['worker']} has left. Its jobs wait for another."
            context.run(progress.note, message)

    client.subscribe_topic("all", handle)
