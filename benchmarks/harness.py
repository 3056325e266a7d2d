"""Inputs, timers and the table of ratios."""

import csv
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import pytest

from pgrfast import datasets
from pgrfast.parallel import resolve_threads

THREADS = resolve_threads(None)

HOW_TO_INSTALL = {
    "plink1.9": "apt-get install plink1.9",
    "plink2": "apt-get install plink2",
    "bgzip": "apt-get install tabix",
    "Rscript": "apt-get install r-cran-ranger r-cran-e1071",
}

# Linux counts a parent's memory in the peak of its child, so a small process starts the command.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
open(sys.argv[1], "w").write(f"{seconds} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


def need(program):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed: {HOW_TO_INSTALL.get(program, 'install it')}")


def pgrfast_command(*arguments):
    return [sys.executable, "-m", "pgrfast", *arguments]


class Panel:
    """A simulated collection, written on demand in each form."""

    def __init__(self, folder, samples, markers, options):
        self._arguments = {"n_samples": samples, "n_markers": markers, "seed": 1, **options}
        self._arguments.setdefault("n_species", min(20, samples // 10))
        self._folder = folder / "-".join(f"{k}={v}" for k, v in sorted(self._arguments.items()))

    @cached_property
    def collection(self):
        return datasets.make_collection(**self._arguments)

    @property
    def bed(self):
        return self.file("bed/panel.bed", lambda to: datasets.write_bed(self._genotypes, to))

    @property
    def store(self):
        return self.file("store/panel.h5", lambda to: self._genotypes.save(to))

    @property
    def vcf(self):
        """BGZF, with GT only."""

        def write(to):
            need("bgzip")
            datasets.write_vcf(self._genotypes, to.with_suffix(""))
            subprocess.run(["bgzip", "-@", str(THREADS), to.with_suffix("")], check=True)

        return self.file("vcf/panel.vcf.gz", write)

    @property
    def labels(self):
        def write(to):
            with to.open("w", newline="") as file:
                csv.writer(file).writerows([("sample", "species"), *self.collection.labels.items()])

        return self.file("labels/labels.csv", write)

    def file(self, name, write):
        """The path of "form/file", made by `write(path)` unless an earlier run finished it."""
        path = self._folder / name
        if not path.parent.exists():
            self._folder.mkdir(parents=True, exist_ok=True)
            partial = Path(tempfile.mkdtemp(dir=self._folder))
            write(partial / path.name)
            partial.rename(path.parent)
        return path

    @property
    def _genotypes(self):
        return self.collection.genotypes


@dataclass
class Peer:
    """`scale` multiplies the time of a peer that is run on a part of the job.

    A function that returns a float has timed itself, in seconds.
    """

    name: str
    job: Callable | list
    scale: float = 1
    rounds: int = 1


@dataclass
class Timing:
    seconds: float
    peak_bytes: int | None = None  # known for whole processes


@dataclass
class Result:
    job: str
    ours: Timing
    peer_name: str
    peer: Timing | None
    target: float | None


class Race:
    """Times our contestant and then its peer; the best round of each counts."""

    def __init__(self, benchmark, results):
        self._benchmark, self._results = benchmark, results

    def __call__(self, job, ours, peer=None, target=None, rounds=3):
        """`peer` is a Peer, a list of them or None; `target` is the ratio to the first."""
        peers = [peer] if isinstance(peer, Peer) else peer or []
        for rival in peers:
            if not callable(rival.job):
                need(str(rival.job[0]))
        timings = []
        self._benchmark.pedantic(lambda: timings.append(measure(ours)), rounds=rounds)
        best = min(timings, key=lambda timing: timing.seconds)
        if not peers:
            self._results.append(Result(job, best, "", None, None))
        for rival in peers:
            job_of_peer = rival.job if callable(rival.job) else tuple(rival.job)
            timing = _best_of_peer(job_of_peer, rival.rounds)
            theirs = Timing(timing.seconds * rival.scale, timing.peak_bytes)
            self._benchmark.extra_info[rival.name] = theirs.seconds
            aim = target if rival is peers[0] else None
            self._results.append(Result(job, best, rival.name, theirs, aim))


class Survey:
    """Single timings, gathered in tables of inputs by jobs."""

    def __init__(self):
        self._cells = {}

    def __call__(self, title, row, column, job):
        """Time a command or a function, and return what the function does."""
        returned = []
        timing = measure((lambda: returned.append(job())) if callable(job) else job)
        cell = ", ".join(filter(None, _cells(timing)))
        self._cells.setdefault(title, {}).setdefault(row, {})[column] = cell
        return returned[0] if returned else None

    def tables(self):
        for title, rows in self._cells.items():
            columns = [*{column: None for cells in rows.values() for column in cells}]
            body = [[row, *(cells.get(c, "") for c in columns)] for row, cells in rows.items()]
            yield title, _markdown([["input", *columns], *body])


@lru_cache(maxsize=1)  # consecutive races often share a peer that takes minutes
def _best_of_peer(job, rounds):
    runs = (measure(job, self_timed=True) for _ in range(rounds))
    return min(runs, key=lambda timing: timing.seconds)


def measure(job, self_timed=False):
    if callable(job):
        start = time.perf_counter()
        value = job()
        seconds = time.perf_counter() - start
        return Timing(value if self_timed and isinstance(value, float) else seconds)
    with tempfile.NamedTemporaryFile("r") as report:
        command = [sys.executable, "-S", "-c", _LAUNCHER, report.name, *map(str, job)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        seconds, peak = report.read().split()
    return Timing(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))


def format_results(results):
    rows = [["job", "pgrfast", "peak", "peer", "its time", "its peak", "ratio", "target"]]
    for result in results:
        row = [result.job, *_cells(result.ours), result.peer_name, "", "", "", ""]
        if result.peer:
            ratio = result.peer.seconds / result.ours.seconds
            row[4:7] = [*_cells(result.peer), f"{ratio:.1f}x"]
            if result.target:
                row[7] = f"{result.target:g}x" + (" MISSED" if ratio < result.target else "")
        rows.append(row)
    return _markdown(rows)


def _markdown(rows):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows)


def _cells(timing):
    seconds = f"{timing.seconds:.3g} s" if timing.seconds < 100 else f"{timing.seconds:,.0f} s"
    return seconds, "" if timing.peak_bytes is None else f"{timing.peak_bytes / 1e6:,.0f} MB"
