"""Simulated collections with known truth, for the demo, the tests and the benchmarks."""

from pgrfast.datasets.beets import Population, make_beets
from pgrfast.datasets.collection import Collection, make_collection
from pgrfast.datasets.writers import write_bed, write_vcf

__all__ = ["Collection", "Population", "make_beets", "make_collection", "write_bed", "write_vcf"]
