"""Replicates on a real Dask scheduler and workers, and what happens when those fail."""

import os
import threading
import time

import joblib
import numpy as np
import pytest
from clusters import loopback_cluster
from replicate_jobs import Prepared, die, draw, draw_or_die, draw_slowly, where

from pgrfast import progress, workers
from pgrfast.dask_backend import report_lost_workers
from pgrfast.errors import ClusterError
from pgrfast.studies.replicates import run_replicates

distributed = pytest.importorskip("distributed")


@pytest.fixture
def run(tmp_path):
    def run(work=draw, client=None, replicates=2000):
        with joblib.parallel_config(**{"backend": "dask", "client": client} if client else {}):
            cells = [(1,), (2,), (0.5,)]
            return run_replicates(
                work, Prepared(tmp_path), cells, replicates, seed=1, batch_size=300
            )

    return run


@pytest.fixture(scope="module")
def cluster():
    with loopback_cluster(2) as started:
        yield started


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as connected:
        connected.wait_for_workers(2)
        yield connected


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_results_equal_local_ones_and_the_data_travels_once(run, client, tmp_path):
    np.testing.assert_equal(run(draw_slowly, client), run())
    assert [log.read_text() for log in tmp_path.glob("arrived-*")] == ["x", "x"]


def test_stopping_early_clears_the_cluster(cluster, client):
    with joblib.parallel_config(backend="dask"):
        arrivals = workers.as_they_finish(time.sleep, 0.2, [()] * 1000)
        next(arrivals)
        arrivals.close()
    eventually(lambda: not cluster.scheduler.tasks)
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) < 500


def test_workers_of_another_version_are_refused(run, client, monkeypatch):
    monkeypatch.setattr(workers, "__version__", "0.0.1")
    with pytest.raises(ClusterError, match=r"but this is 0\.0\.1"):
        run(draw, client)


def test_a_killed_worker_is_reported_and_changes_no_result(run, client, tmp_path, capsys):
    with progress.verbose():
        report_lost_workers(client)
    np.testing.assert_equal(run(draw_or_die, client), run())
    assert (tmp_path / "killed").exists()
    eventually(lambda: "has left" in capsys.readouterr().err)


def test_a_job_that_kills_its_workers_is_an_error(run, cluster, client, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    with pytest.raises(ClusterError, match="workers cannot do the work"):
        run(die, client, replicates=1)


def test_work_waits_for_the_first_worker_and_goes_to_it(run, capsys):
    def add_a_worker():
        eventually(lambda: cluster.scheduler.tasks)
        cluster.scale(1)

    with loopback_cluster(0) as cluster, distributed.Client(cluster) as client, progress.verbose():
        starter = threading.Thread(target=add_a_worker)
        starter.start()
        assert os.getpid() not in run(where, client)[0]["pid"]
        starter.join()
    assert "Waiting for a worker" in capsys.readouterr().err
