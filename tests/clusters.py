"""A real Dask cluster for tests."""

import pytest


def loopback_cluster(workers):
    """A scheduler and worker processes of one thread each. Use it in a `with` statement."""
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
