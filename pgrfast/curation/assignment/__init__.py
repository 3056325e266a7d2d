"""Name new accessions against a labelled reference."""

from pgrfast.curation.assignment.naming import assign

__all__ = ["assign"]
