"""The --scheduler option, for the commands that can use a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from pgrfast import progress
from pgrfast.errors import ClusterError, import_extra

_CONNECT_SECONDS = 5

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
    import logging

    import joblib

    from pgrfast.dask_backend import report_lost_workers

    distributed = import_extra("distributed", "cluster", "--scheduler")
    progress.note(f"Connecting to {address}.")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"--scheduler {address}: no Dask scheduler answers ({error}). "
            "Give the address that `dask scheduler` printed, such as tcp://node:8786."
        ) from error
    logging.disable(logging.ERROR)  # Dask logs tracebacks for what is then raised as one message
    try:
        with client, joblib.parallel_config(backend="dask"):
            report_lost_workers(client)
            yield
    finally:
        logging.disable(logging.NOTSET)
