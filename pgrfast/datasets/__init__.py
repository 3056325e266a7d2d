"""Simulated collections with known truth, for the demo, the tests and the benchmarks."""

from pgrfast.datasets.collection import Collection, make_collection
from pgrfast.datasets.writers import write_bed, write_vcf

__all__ = ["Collection", "make_collection", "write_bed", "write_vcf"]
