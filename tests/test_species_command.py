"""`pgrfast simulate species` locally and on a cluster, and what a kill or a bad disk leaves."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pandas as pd
import pytest
from clusters import loopback_cluster
from pandas.testing import assert_frame_equal

from pgrfast import simulate_species
from pgrfast.datasets import make_collection

pytestmark = pytest.mark.outside

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
LONG = ["--replicates", 2000, "--method", "nb"]


@pytest.fixture(scope="module")
def made():
    return make_collection(64, 500, 4, mislabelled=0.03, hybrids=0, duplicates=0, drift=0.2, skew=0)


@pytest.fixture
def command(made, tmp_path):
    """It writes to tmp_path / "out", unless another -o follows."""
    made.genotypes.save(tmp_path / "g.h5")
    write_labels(made.species, tmp_path)
    inputs = [tmp_path / "g.h5", "--labels", tmp_path / "labels.csv", "-o", tmp_path / "out"]
    return ["simulate", "species", *inputs, "--per-species", "2,4", "--trees", 60]


def write_labels(labels, folder):
    pd.Series(labels, name="species").rename_axis("sample").to_csv(folder / "labels.csv")


def start(arguments, prefix=(), **options):
    line = [*prefix, sys.executable, "-m", "pgrfast", *map(str, arguments)]
    return subprocess.Popen(line, stderr=subprocess.PIPE, text=True, **options)


def contents(folder):
    """Every file, apart from the command as it was typed."""
    files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    if "run.json" in files:
        files["run.json"] = json.loads(files["run.json"]) | {"command_line": None}
    return files


def test_the_command_equals_the_function(command, made, tmp_path, pgrfast_cli):
    assert pgrfast_cli(*command, "--replicates", 12, "--rates", "12.5%,25%").exit_code == 0
    study = simulate_species(
        made.genotypes, made.species,
        replicates=12, per_species=(2, 4), rates=(0.125, 0.25), trees=60,
    )  # fmt: skip
    out = tmp_path / "out"
    assert_frame_equal(pd.read_csv(out / "summary.csv"), study.summary, check_dtype=False)
    assert "Friedman" in (out / "report.html").read_text(encoding="utf-8")
    assert json.loads((out / "run.json").read_text())["results"]["friedman_p"] < 1
    assert not list(tmp_path.rglob("*unfinished"))


@posix_only
def test_a_cluster_that_loses_a_worker_gives_the_local_files(command, tmp_path, pgrfast_cli):
    command += ["--replicates", 1500]
    pgrfast_cli(*command, "-o", tmp_path / "local")
    with loopback_cluster(2) as cluster:
        with start([*command, "--scheduler", cluster.scheduler_address]) as running:
            wait_for_a_batch(running, tmp_path)
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            said = running.stderr.read()
        assert cluster.scheduler.n_tasks > 18
    assert running.returncode == 0, said
    assert "has left" in said
    assert contents(tmp_path / "out") == contents(tmp_path / "local")


def test_a_lost_scheduler_ends_the_command(command, tmp_path):
    pytest.importorskip("distributed")
    line = [sys.executable, "-m", "distributed.cli.dask_scheduler", "--host=127.0.0.1", "--port=0"]
    line += ["--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as scheduler:
        try:
            address = next(text for text in scheduler.stderr if "Scheduler at" in text).split()[-1]
            running = start([*command, "--scheduler", address])
            next(text for text in running.stderr if "Waiting for a worker" in text)
        finally:
            scheduler.kill()
    with running:
        said = running.stderr.read()
    assert running.returncode == 1
    assert "can no longer be reached" in said.splitlines()[-1]
    assert "Traceback" not in said


def test_the_cluster_extra_is_named(command, pgrfast_cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pgrfast[cluster]" in pgrfast_cli(*command, "--scheduler", "unused").output


def test_a_scheduler_that_does_not_answer_is_named(command, tmp_path, pgrfast_cli, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("pgrfast.cli.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        done = pgrfast_cli(*command, "--scheduler", "tcp://{}:{}".format(*silent.getsockname()))
    assert "no Dask scheduler answers" in done.output
    assert not list(tmp_path.glob("out*"))


def test_a_decimal_comma_is_not_read_as_two_rates(command, pgrfast_cli):
    assert "decimal point" in pgrfast_cli(*command, "--rates", "6,25%").output


def wait_for_a_batch(running, folder):
    while not any(folder.glob("out.unfinished/*.npz")):
        assert running.poll() is None, running.stderr.read()
        time.sleep(0.002)


@posix_only
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_only_the_same_command_resumes_after_a_kill(command, made, tmp_path, pgrfast_cli, name):
    command += LONG
    with start(command) as running:
        wait_for_a_batch(running, tmp_path)
        running.send_signal(getattr(signal, name))
        said = running.stderr.read()
    assert "Traceback" not in said
    assert ("Repeat the command to resume" in said) == (name != "SIGKILL")
    assert not (tmp_path / "out").exists()

    kept = contents(tmp_path / "out.unfinished")
    assert "differs in: seed." in pgrfast_cli(*command, "--seed", 5).output
    assert "differs in: genotypes." in pgrfast_cli(*command, "--thin", 499).output
    sample, species = next(iter(made.species.items()))
    write_labels(made.species | {sample: min({*made.species.values()} - {species})}, tmp_path)
    assert "differs in: labels." in pgrfast_cli(*command).output
    write_labels(made.species, tmp_path)
    assert contents(tmp_path / "out.unfinished") == kept

    assert "Resuming" in pgrfast_cli(*command, "--threads", 1).output
    pgrfast_cli(*command, "-o", tmp_path / "straight")
    assert contents(tmp_path / "out") == contents(tmp_path / "straight")
    assert not list(tmp_path.rglob("*unfinished"))


@posix_only
def test_a_disk_that_fills_keeps_the_batches_and_the_old_results(command, tmp_path, pgrfast_cli):
    import resource

    def allow_only_small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    pgrfast_cli(*command, "--replicates", 5)
    earlier = contents(tmp_path / "out")
    command += [*LONG, "--force"]
    with start(command, preexec_fn=allow_only_small_files) as running:
        said = running.stderr.read()
    assert running.returncode == 1
    assert "cannot be written" in said
    assert "Traceback" not in said
    assert contents(tmp_path / "out") == earlier
    assert "Resuming: 12,000 of 12,000" in pgrfast_cli(*command).output
    assert len(pd.read_csv(tmp_path / "out" / "replicates.csv")) == 12_000


def test_a_disk_too_small_for_the_results_is_refused_at_once(
    command, tmp_path, pgrfast_cli, monkeypatch
):
    usage = shutil.disk_usage(tmp_path)._replace(free=200_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    said = pgrfast_cli(*command, *LONG).output
    assert "its disk has 0.2 MB free" in said
    assert "Drawing from" not in said
    assert not list(tmp_path.glob("out*"))


@posix_only
def test_an_unwritable_folder_is_refused_before_reading(command, tmp_path):
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_a_user and not (shutil.which("setpriv") and subprocess.call([*as_a_user, "true"]) == 0):
        pytest.skip("root may write anywhere")
    (tmp_path / "closed").mkdir(0o555)
    with start([*command, "-o", tmp_path / "closed" / "out"], as_a_user) as running:
        said = running.stderr.read()
    assert running.returncode == 1
    assert said.startswith("Error: ")
    assert "cannot be written: Permission denied" in said
