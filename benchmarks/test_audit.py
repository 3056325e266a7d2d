"""The whole audit with its report, beside PLINK's distance matrix alone."""

import pytest
from harness import pgrfast_command
from test_distances import plink


def our_audit(collection, folder):
    files = [collection.bed, "--labels", collection.labels, "-o", folder / "audit"]
    return pgrfast_command("audit", *files, "--force")


@pytest.mark.parametrize(
    ("samples", "program", "rounds"),
    [(2000, "plink1.9", 3), pytest.param(20_000, "plink2", 1, marks=pytest.mark.large)],
)
def test_audit(race, panel, tmp_path, samples, program, rounds):
    collection = panel(samples, 100_000)
    peer = plink(program, collection.bed, tmp_path)
    race(f"audit, {samples:,} x 100,000", our_audit(collection, tmp_path), peer, 1, rounds)
