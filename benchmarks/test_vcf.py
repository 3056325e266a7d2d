"""VCF to store, whole process, beside plink2 and beside decompression alone."""

import itertools
import shutil
import subprocess

import numpy as np
import pytest
from harness import THREADS, Peer, need, pgrfast_command
from isal import igzip

from pgrfast import datasets

large = pytest.mark.large

DIPLOID_CALLS = ("0/0", "0/1", "1/1")


@pytest.fixture
def race_import(race, tmp_path):
    def run(job, vcf, ours=(), theirs=(), target=None, threads=THREADS, plink_reads_it=True):
        convert = ["plink2", "--vcf", vcf, *theirs, "--make-pgen", "--out", tmp_path / "peer"]
        peers = [Peer("plink2", [*convert, "--threads", threads], rounds=2)] * plink_reads_it
        if vcf.suffix == ".gz":
            peers.append(Peer("bgzip --test", ["bgzip", "--test", "-@", threads, vcf], rounds=2))
        store = ["-o", tmp_path / "panel.h5", "--force", "--threads", threads]
        race(f"import {job}", pgrfast_command("import", vcf, *store, *ours), peers, target)

    return run


def with_cells(panel, name, keys, cells, alt="G"):
    """A BGZF VCF of a panel in which a call is one of `cells[code]`, chosen at random."""

    def write(to):
        need("bgzip")
        genotypes, rng = panel.collection.genotypes, np.random.default_rng(1)
        table = np.array([[f"\t{cell}".encode() for cell in row] for row in cells])
        datasets.write_vcf(genotypes.select(markers=[]), text := to.with_suffix(""))
        positions = itertools.count(1)
        with text.open("ab") as file:
            for part in genotypes.block_ranges():
                for codes in genotypes.calls(part).to_codes():
                    file.write(f"1\t{next(positions)}\t.\tA\t{alt}\t.\tPASS\t.\t{keys}".encode())
                    row = table[codes, rng.integers(table.shape[1], size=len(codes))]
                    file.write(row.tobytes().replace(b"\0", b"") + b"\n")
        subprocess.run(["bgzip", "-@", str(THREADS), text], check=True)

    return panel.file(f"{name}/panel.vcf.gz", write)


def gatk_cell(call, depth):
    alt = depth * call.count("1") // 2
    return f"{call}:{depth - alt},{alt}:{depth}:{min(99, 3 * depth)}:{31 * alt},{3 * depth},0"


def five_fields(panel):
    called = [[gatk_cell(call, depth) for depth in range(2, 42)] for call in DIPLOID_CALLS]
    return with_cells(panel, "fields", "GT:AD:DP:GQ:PL", [["./.:0,0:0:.:."] * 40, *called])


@pytest.mark.parametrize(
    ("samples", "markers", "target"),
    [
        (80, 100_000, None),
        (2000, 100_000, 2),
        pytest.param(5000, 100_000, 2, marks=large),
        pytest.param(200, 5_000_000, 2, marks=large),
    ],
)
def test_calls_only(race_import, panel, samples, markers, target):
    race_import(f"{samples:,} x {markers:,}, BGZF", panel(samples, markers).vcf, target=target)


def test_five_fields(race_import, panel):
    race_import("500 x 100,000, five fields", five_fields(panel(500, 100_000)), target=2)


def test_filters(race_import, panel):
    ours = "--min-depth 5 --snps-only --min-call-rate 0.8 --min-maf 0.01 --thin 10000"
    theirs = "--vcf-min-dp 5 --snps-only --geno 0.2 --maf 0.01 --thin-count 10000"
    vcf = five_fields(panel(500, 100_000))
    race_import("500 x 100,000, five fields, filtered", vcf, ours.split(), theirs.split(), target=2)


def test_one_thread(race_import, panel):
    race_import("2,000 x 100,000, one thread", panel(2000, 100_000).vcf, threads=1, target=2)


def test_avx2(race_import, panel, force_simd):
    force_simd("avx2")
    race_import("2,000 x 100,000, AVX2", panel(2000, 100_000).vcf, target=2)


@large
@pytest.mark.parametrize(("name", "opener"), [("gzip/p.vcf.gz", igzip.open), ("text/p.vcf", open)])
def test_without_bgzf(race_import, panel, name, opener):
    def write(to):
        with igzip.open(collection.vcf) as source, opener(to, "wb") as copy:
            shutil.copyfileobj(source, copy)

    collection = panel(2000, 100_000)
    vcf = collection.file(name, write)
    race_import(f"2,000 x 100,000, plain {vcf.parent.name}", vcf, target=2)


@large
def test_much_missing(race_import, panel):
    race_import("2,000 x 100,000, 40% missing", panel(2000, 100_000, missing=0.4).vcf, target=2)


@large
def test_phased(race_import, panel):
    cells = [[".|."] * 2, ["0|0"] * 2, ["0|1", "1|0"], ["1|1"] * 2]
    vcf = with_cells(panel(2000, 100_000), "phased", "GT", cells)
    race_import("2,000 x 100,000, phased", vcf, target=2)


@large
def test_missing_as_one_dot(race_import, panel):
    vcf = with_cells(panel(2000, 100_000), "dots", "GT", [[call] for call in (".", *DIPLOID_CALLS)])
    race_import("2,000 x 100,000, missing as one dot", vcf, target=2)


@large
def test_tetraploid(race_import, panel):
    vcf = panel(1000, 100_000, ploidy=4).vcf
    race_import("1,000 x 100,000, tetraploid", vcf, plink_reads_it=False)


@large
def test_three_alleles(race_import, panel):
    cells = [["./."] * 3, ["0/0"] * 3, ["0/1", "0/1", "0/2"], ["1/1", "1/2", "2/2"]]
    vcf = with_cells(panel(2000, 100_000), "alleles", "GT", cells, alt="G,T")
    race_import("2,000 x 100,000, three alleles", vcf, target=2)


@large
def test_twelve_fields(race_import, panel):
    def cell(call, depth):
        likelihoods = ",".join(f"{-depth * k / 7:.4f}" for k in range(3))
        return f"{gatk_cell(call, depth)}:{depth}:{37 * depth}:0:0:0|1:{depth}01_A_G:{likelihoods}"

    called = [[cell(call, depth) for depth in range(2, 42)] for call in DIPLOID_CALLS]
    keys = "GT:AD:DP:GQ:PL:RO:QR:AO:QA:PGT:PID:GL"
    vcf = with_cells(panel(200, 100_000), "twelve-fields", keys, [["./."] * 40, *called])
    race_import("200 x 100,000, twelve fields", vcf, target=2)
