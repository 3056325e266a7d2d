"""The --scheduler option, for the commands that can use a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from pgrfast import progress
from pgrfast.errors import InputError, import_extra

_CONNECT_SECONDS = 10

scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on the workers of this Dask scheduler, such as tcp://node:8786.",
)


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Inside, joblib sends its jobs to the Dask scheduler at `address`. None changes nothing."""
    if address is None:
        yield
        return
    import joblib

    distributed = import_extra("distributed", "cluster", "--scheduler")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {address}: no Dask scheduler answers ({error}). "
            "Give the address that `dask scheduler` printed, such as tcp://node:8786."
        ) from error
    with client:
        if not client.nthreads():
            progress.note(f"Waiting for a worker to join {address}.")
            client.wait_for_workers(1)
        with joblib.parallel_config(backend="dask"):
            yield
