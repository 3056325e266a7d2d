"""Merging single-sample VCFs, and reading a long passport table."""

import subprocess

import numpy as np
import pytest
from harness import THREADS, Peer, need, pgrfast_command

import pgrfast

HEADER = (
    "##fileformat=VCFv4.2\n##contig=<ID=1>\n"
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
)


@pytest.mark.parametrize(
    ("n_files", "n_each", "n_sites"), [(12, 250_000, 1_000_000), (300, 10_000, 100_000)]
)
def test_one_file_per_sample(race, tmp_path, n_files, n_each, n_sites):
    need("bcftools")
    rng, paths = np.random.default_rng(0), []
    for sample in range(n_files):
        positions = np.flatnonzero(rng.random(n_sites) < n_each / n_sites) + 1
        others = rng.choice(["G", "T"], len(positions), p=[0.99, 0.01])
        rows = map(
            "1\t{}\t.\tA\t{}\t.\t.\t.\tGT\t1/1\n".format, positions.tolist(), others.tolist()
        )
        paths.append(tmp_path / f"{sample}.vcf.gz")
        text = f"{HEADER}s{sample}\n{''.join(rows)}".encode()
        subprocess.run(["bcftools", "view", "-Oz", "-o", paths[-1]], input=text, check=True)
        subprocess.run(["bcftools", "index", paths[-1]], check=True)
    ours = ["import", *paths, "--absent", "reference", "--force", "-o", tmp_path / "all.h5"]
    theirs = ["bcftools", "merge", "-0", "--threads", THREADS, "-Ob", "-o", tmp_path / "all.bcf"]
    race(
        f"merge {n_files} VCFs of {n_each:,} sites",
        ours=pgrfast_command(*ours),
        peer=Peer("bcftools merge", [*theirs, *paths]),
        target=2,
        rounds=2,
    )


def test_long_passport_table(race, tmp_path):
    import pandas as pd

    path = tmp_path / "passport.csv"
    with path.open("w") as file:
        file.write("INSTCODE,ACCENUMB,COLLNUMB,GENUS,SPECIES,ACCENAME,COLLSITE,SAMPSTAT\n")
        row = 'XXX001,PI {0},C{0},Poa,annua,Name {0},"a place, far away",300\n'
        file.writelines(map(row.format, range(1_000_000)))
    race(
        "read a passport table of 1,000,000 rows",
        ours=lambda: pgrfast.read_labels(path),
        peer=Peer("pandas.read_csv", lambda: pd.read_csv(path, dtype=str)),
        rounds=1,
    )
