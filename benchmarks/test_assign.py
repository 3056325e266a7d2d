"""Naming a few new accessions against a large reference. No other program does the job."""

import pytest
from harness import pgrfast_command

import pgrfast
from pgrfast.datasets import write_vcf


@pytest.mark.parametrize("n", [2000, pytest.param(20_000, marks=pytest.mark.large)])
def test_assign(race, panel, tmp_path, n):
    bank = panel(n, 100_000)
    new = bank.file(
        "ten/new.vcf", lambda to: write_vcf(pgrfast.read(bank.bed).select(slice(10)), to)
    )
    inputs = [new, "--reference", bank.bed, "--labels", bank.labels]
    race(
        f"assign, 10 against {n:,} x 100,000",
        ours=pgrfast_command("assign", *inputs, "-o", tmp_path, "--force", "-q"),
    )
