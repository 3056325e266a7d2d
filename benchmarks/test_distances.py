"""Distance matrices from .bed to file, as whole processes, and start-up."""

import subprocess
import sys
from pathlib import Path

import pytest
from harness import THREADS, Peer, need, pgrfast_command

import pgrfast

PLINK_JOBS = {
    "plink2": ["--make-king", "triangle", "bin4"],
    "plink1.9": ["--distance", "triangle", "bin4", "1-ibs", "flat-missing"],
}
LARGE = pytest.mark.large


def plink(program, bed, folder, threads=THREADS):
    files = ["--bfile", bed.with_suffix(""), "--out", folder / "peer"]
    return Peer(program, [program, *files, *PLINK_JOBS[program], "--threads", threads])


def our_matrix(bed, folder, metric):
    return pgrfast_command("distance", bed, "--metric", metric, "-o", folder / "d.npy", "--force")


@pytest.mark.parametrize(
    ("samples", "metric", "simd", "program", "target"),
    [
        (2000, "mismatch", "", "plink2", 3),
        (2000, "ibs", "", "plink1.9", 7),
        pytest.param(10_000, "mismatch", "", "plink2", 6, marks=LARGE),
        pytest.param(10_000, "ibs", "", "plink2", 5, marks=LARGE),
        pytest.param(10_000, "ibs", "avx2", "plink2", 2, marks=LARGE),
    ],
)
def test_matrix(race, panel, scratch, force_simd, samples, metric, simd, program, target):
    force_simd(simd)
    bed = panel(samples, 100_000).bed
    job = f"distance, {metric}, {samples:,} x 100,000{simd and ', ' + simd}"
    race(job, our_matrix(bed, scratch, metric), plink(program, bed, scratch), target)


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("no missing calls", (2000, 100_000), {"missing": 0}),
        ("40% missing", (2000, 100_000), {"missing": 0.45}),
        ("rare variants", (2000, 100_000), {"allele_frequency": 0.01}),
        ("common variants", (2000, 100_000), {"allele_frequency": 0.5, "drift": 0.01}),
        ("few samples", (80, 100_000), {}),
        pytest.param("few samples", (200, 5_000_000), {}, marks=LARGE),
    ],
)
def test_other_panels(race, panel, scratch, name, shape, options):
    bed = panel(*shape, **options).bed
    job = f"distance, ibs, {shape[0]:,} x {shape[1]:,}, {name}"
    race(job, our_matrix(bed, scratch, "ibs"), plink("plink2", bed, scratch), target=2)


@pytest.mark.parametrize("samples", [2000, pytest.param(10_000, marks=LARGE)])
def test_against_the_popcount_limit(race, panel, scratch, samples):
    """A popcount kernel counts 3 words per pair and 64 markers: 2 of alleles and 1 of calls."""
    need("cc")
    program, source = scratch / "popcount", Path(__file__).with_name("popcount.c")
    subprocess.run(["cc", "-O3", "-march=native", source, "-o", program], check=True)
    genotypes = pgrfast.read(panel(samples, 100_000).bed)
    words = 3 * samples * (samples - 1) / 2 * 100_000 / 64
    limit = Peer(
        "popcounts alone", lambda: float(subprocess.check_output(program)), words / THREADS
    )
    race(f"distance(), ibs, {samples:,} x 100,000", lambda: pgrfast.distance(genotypes), limit)


def test_one_thread(race, panel, scratch):
    bed = panel(2000, 100_000).bed
    ours = [*our_matrix(bed, scratch, "ibs"), "--threads", 1]
    race("distance, ibs, 2,000 x 100,000, one thread", ours, plink("plink2", bed, scratch, 1), 2)


@pytest.mark.large
@pytest.mark.parametrize(
    ("shape", "command", "output"),
    [((50_000, 100_000), "neighbors", "near.csv"), ((500, 10_000_000), "distance", "d.h5")],
)
def test_larger_than_memory(race, panel, scratch, shape, command, output):
    arguments = [panel(*shape).store, "--memory", "1G", "-o", scratch / output]
    job = f"{command} from a store, --memory 1G, {shape[0]:,} x {shape[1]:,}"
    race(job, pgrfast_command(command, *arguments), rounds=1)


@pytest.mark.parametrize(
    ("job", "command"),
    [
        ("import pgrfast", [sys.executable, "-c", "import pgrfast"]),
        ("pgrfast --help", pgrfast_command("--help")),
    ],
)
def test_start_up(race, job, command):
    peer = Peer("import numpy", [sys.executable, "-c", "import numpy"], rounds=10)
    race(job, command, peer, target=0.5, rounds=10)
