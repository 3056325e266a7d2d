"""What a program that embeds pgrfast relies on: quiet, light, interruptible and thread-safe."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from clusters import loopback_cluster
from numpy.testing import assert_array_equal

import pgrfast
from pgrfast import cgroups, datasets, errors, memory, parallel


@pytest.fixture(scope="module")
def collection():
    return datasets.make_collection(60, 400, 3)


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


@pytest.mark.outside
def test_the_engine_loads_no_heavy_package_and_prints_nothing():
    done = python(
        "import sys, pgrfast\n"
        "assert 'numpy' not in sys.modules\n"
        "g = pgrfast.Genotypes.from_dosage([[0, 1], [1, 1], [2, 0]])\n"
        "pgrfast.neighbor_joining(pgrfast.distance(g)).newick(), pgrfast.nearest_neighbors(g)\n"
        "heavy = {'pandas', 'scipy', 'sklearn', 'matplotlib', 'h5py', 'joblib'}\n"
        "assert not heavy & set(sys.modules), heavy & set(sys.modules)"
    )
    assert done.stdout + done.stderr == ""


@pytest.mark.outside
def test_help_loads_no_numpy():
    done = python(
        "import sys; from pgrfast.cli import cli\n"
        "cli(['--help'], standalone_mode=False); assert 'numpy' not in sys.modules"
    )
    assert "audit" in done.stdout


def test_errors_are_one_family():
    kinds = [kind for kind in vars(errors).values() if isinstance(kind, type)]
    raised = [kind for kind in kinds if issubclass(kind, BaseException)]
    assert len(raised) > 5
    assert all(issubclass(kind, pgrfast.PgrfastError) for kind in raised)


def test_many_threads_at_once_on_one_store(collection, tmp_path):
    collection.genotypes.save(tmp_path / "panel.h5")
    genotypes = pgrfast.read(tmp_path / "panel.h5")

    def newick(_):
        return pgrfast.neighbor_joining(pgrfast.distance(genotypes, threads=2)).newick()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(newick, range(24))) == {newick(0)}


@pytest.mark.outside
@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_do_not_oversubscribe(backend):
    cores = parallel.resolve_threads(None)
    run = joblib.Parallel(max(2, cores), backend=backend)
    assert set(run(joblib.delayed(parallel.resolve_threads)(None) for _ in range(4))) == {1}
    assert parallel.resolve_threads(None) == cores


@pytest.mark.outside
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_process_can_audit_after_its_parent_has(collection, method):
    arguments = collection.genotypes, collection.labels
    expected = pgrfast.audit(*arguments, threads=2).accessions
    with multiprocessing.get_context(method).Pool(1) as pool:
        found = pool.apply_async(pgrfast.audit, arguments, {"threads": 2}).get(120)
    assert found.accessions.equals(expected)


@pytest.mark.outside
def test_tiles_on_a_cluster_equal_a_local_run(pgrfast_cli, tmp_path):
    datasets.make_collection(2100, 300).genotypes.save(tmp_path / "panel.h5")
    genotypes = pgrfast.read(tmp_path / "panel.h5")
    expected, nearest = pgrfast.distance(genotypes), pgrfast.nearest_neighbors(genotypes, 3)
    with loopback_cluster(2) as cluster, cluster.get_client() as client:
        with joblib.parallel_config("dask"):
            assert_array_equal(pgrfast.nearest_neighbors(genotypes, 3).indices, nearest.indices)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 6
        arguments = ["distance", tmp_path / "panel.h5", "-o", tmp_path / "d.npy"]
        assert pgrfast_cli(*arguments, "--scheduler", cluster.scheduler_address).exit_code == 0
    assert_array_equal(np.load(tmp_path / "d.npy"), expected)


def test_abandoned_work_stops_and_leaves_no_thread():
    started, before, stopped = threading.Event(), threading.active_count(), []

    def work(item):
        if item == 0:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        try:
            while True:
                parallel.check_cancelled()
        except CancelledError:
            stopped.append(item)

    with pytest.raises(KeyboardInterrupt):
        list(parallel.ordered_map(work, [0, 1], threads=2))
    assert (stopped, threading.active_count()) == ([1], before)


@pytest.mark.outside
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_leaves_no_output(tmp_path, monkeypatch, number):
    monkeypatch.setenv("PGRFAST_SIMD", "portable")
    np.save(tmp_path / "x.npy", np.random.default_rng(0).integers(3, size=(9000, 9000), dtype="i1"))
    prompt_bars = "from pgrfast import cli, progress; progress._LOG_DELAY_SECONDS = 0; cli.main()"
    command = [sys.executable, "-c", prompt_bars, "distance", "x.npy", "-o", "d.h5"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        said = b""
        while b"Distances" not in said and (more := process.stderr.read1()):
            said += more
        process.send_signal(number)
        said += process.stderr.read()
    assert process.returncode != 0
    assert b"Distances" in said
    assert b"Traceback" not in said
    assert [path.name for path in tmp_path.iterdir()] == ["x.npy"]


def test_a_job_that_cannot_fit_is_refused_with_its_figure():
    genotypes = pgrfast.Genotypes.from_dosage(np.zeros((50_000, 2)))
    with memory.limit("1G"), pytest.raises(errors.LimitError, match=r"20\.0 GB.*1\.0 GB"):
        pgrfast.distance(genotypes)


def test_a_batch_job_is_bound_by_the_groups_above_it(tmp_path, monkeypatch):
    (tmp_path / "job" / "step").mkdir(parents=True)
    (tmp_path / "job" / "memory.max").write_text("4096\n")
    (tmp_path / "job" / "step" / "memory.max").write_text("max\n")
    (tmp_path / "membership").write_text("1:name=systemd:/\n0::/job/step\n")
    monkeypatch.setattr(cgroups, "_ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "membership")
    assert [*cgroups.limits("memory.max")] == [[4096]]
    assert [*cgroups.limits("cpu.max")] == []


def test_a_memory_limit_changes_no_result(tmp_path):
    genotypes = datasets.make_collection(1100, 20_000).genotypes
    genotypes.save(tmp_path / "panel.h5")
    with memory.limit("140M"):
        found = pgrfast.distance(pgrfast.read(tmp_path / "panel.h5"))
    assert_array_equal(found, pgrfast.distance(genotypes))
