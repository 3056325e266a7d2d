"""The replicate runner: the same results on every backend, and nothing lost to a failure."""

import errno
import os
import shutil
from pathlib import Path

import joblib
import numpy as np
import pytest
from replicate_jobs import Prepared, draw, draw_slowly, where

from pgrfast import Genotypes
from pgrfast.errors import InputError, OutputError
from pgrfast.studies.checkpoint import Checkpoint, digest, discard
from pgrfast.studies.replicates import run_replicates

CELLS = [(1,), (2,), (0.5,)]


@pytest.fixture
def run(tmp_path):
    def run(work=draw, cells=CELLS, replicates=20, **options):
        options = {"seed": 1, "batch_size": 3, "threads": 1} | options
        return run_replicates(work, Prepared(tmp_path), cells, replicates, **options)

    return run


def arrivals(folder):
    return [len(log.read_text()) for log in folder.glob("arrived-*")]


@pytest.mark.parametrize(("batch_size", "threads"), [(1, 1), (7, 2), (100, 3)])
def test_results_ignore_batches_and_threads(run, batch_size, threads):
    np.testing.assert_equal(run(batch_size=batch_size, threads=threads), run())


def test_a_seed_follows_from_the_study_the_cell_and_the_replicate(run):
    whole = run()
    assert len({seed for cell in whole + run(seed=2) for seed in cell["seed"]}) == 120
    np.testing.assert_equal(run(cells=[(2.0,)], replicates=5)[0]["seed"], whole[1]["seed"][:5])


def test_the_callers_backend_takes_over_and_gets_the_data_once(run, tmp_path):
    with joblib.parallel_config(backend="loky", n_jobs=2):
        results = run(draw_slowly)
        assert set(arrivals(tmp_path)) == {1}
        assert os.getpid() not in run(where)[0]["pid"]
    np.testing.assert_equal(results, run())


def test_threads_do_not_multiply(run):
    assert set(run(where, threads=2)[0]["blas"]) == {1}


def interrupted_after(batches):
    calls = iter(range(batches + 1))

    def work(*arguments):
        if next(calls) == batches:
            raise KeyboardInterrupt
        return draw(*arguments)

    return work


def test_resuming_runs_only_what_is_left(run, tmp_path):
    folder = tmp_path / "kept"
    with pytest.raises(KeyboardInterrupt):
        run(interrupted_after(5), checkpoint=Checkpoint(folder, {"seed": 1}))
    next(folder.glob("*.npz")).write_bytes(b"")  # as after a power cut
    done = []

    def counted(prepared, cell, seeds):
        done.extend(seeds)
        return draw(prepared, cell, seeds)

    resumed = run(counted, batch_size=8, checkpoint=Checkpoint(folder, {"seed": 1}))
    assert len(done) == 60 - 4 * 3
    np.testing.assert_equal(resumed, run())


def test_another_study_is_refused_by_what_differs(run, tmp_path):
    run(checkpoint=Checkpoint(tmp_path / "kept", {"seed": 1, "rates": (0.1,)}))
    Checkpoint(tmp_path / "kept", {"seed": 1, "rates": (0.1,)})
    with pytest.raises(InputError, match=r"differs in: rates\."):
        Checkpoint(tmp_path / "kept", {"seed": 1, "rates": (0.2,)})


def test_studies_started_together_in_one_folder_do_not_mix(run, tmp_path):
    first, second = (Checkpoint(tmp_path / "kept", {"seed": seed}) for seed in (1, 2))
    run(checkpoint=first)
    assert not list(second.load())


def test_the_digest_sees_one_changed_call():
    digests = {digest(Genotypes.from_dosage([[0, last]])) for last in (0, 1, 1, np.nan)}
    assert len(digests) == 3


def test_a_folder_that_cannot_be_made_fails_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="cannot be written"):
        Checkpoint(tmp_path / "file" / "kept", {})


def test_a_disk_too_small_is_seen_after_the_first_batch(run, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(OutputError, match="more than the disk has free"):
        run(checkpoint=Checkpoint(tmp_path / "kept", {}))
    assert len(list((tmp_path / "kept").glob("*.npz"))) == 1


@pytest.mark.filterwarnings("error")
def test_a_full_disk_leaves_earlier_batches_whole(run, tmp_path, monkeypatch):
    checkpoint = Checkpoint(tmp_path / "kept", {})
    write_bytes = Path.write_bytes

    def fill_up(path, content):
        if len(list(checkpoint.load())) == 2:
            write_bytes(path, content[:50])
            raise OSError(errno.ENOSPC, "")
        write_bytes(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        with pytest.raises(OutputError, match="No space left"):
            run(draw_slowly, threads=2, checkpoint=checkpoint)
    assert len(list(checkpoint.folder.iterdir())) == 3
    np.testing.assert_equal(run(checkpoint=checkpoint), run())


def test_discarding_spares_other_files(run, tmp_path):
    run(checkpoint=Checkpoint(tmp_path / "kept", {}))
    (tmp_path / "kept" / "mine.npz").touch()
    (tmp_path / "kept" / ".pgrfast-half-written").mkdir()
    discard(tmp_path / "kept")
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["mine.npz"]


@pytest.mark.parametrize("replicates", [0, 2.5, 10**9])
def test_absurd_replicates_are_refused(run, replicates):
    with pytest.raises(InputError, match="replicates must be"):
        run(replicates=replicates)
