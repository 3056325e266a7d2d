"""A pgrfast store as one of the input formats."""

from pathlib import Path

from pgrfast.blocks import Source
from pgrfast.genotypes import Genotypes
from pgrfast.io.options import ReadOptions


def recognizes(path: Path, head: bytes) -> bool:
    return head.startswith(b"\x89HDF\r\n\x1a\n")


def open_source(path: Path, options: ReadOptions) -> Source:
    return open_genotypes(path).to_source()


def open_genotypes(path: Path) -> Genotypes:
    from pgrfast.store import Store

    store = Store(path)
    return Genotypes(store.samples, store, store.provenance, store.groups)
