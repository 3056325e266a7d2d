"""A NumPy .npy file of samples x markers dosage. It has no IDs, so samples are named by index."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.genotypes import Genotypes
from pgrfast.io.options import ReadOptions


def recognizes(path: Path, head: bytes) -> bool:
    return head.startswith(b"\x93NUMPY")


def load(path: Path) -> NDArray[Any]:
    """The array, left on disk."""
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError) as error:
        raise file_error(path, f"not a whole, uncompressed NumPy array. {error}") from error


def open_source(path: Path, options: ReadOptions) -> Source:
    if options.coding not in (None, "dosage", "bands"):
        raise file_error(path, f"an array can hold dosage or bands, but not {options.coding}.")
    dosage = load(path)
    try:
        if options.missing_codes:
            codes = [float(code) for code in options.missing_codes]
            dosage = np.ma.masked_where(np.isin(dosage, codes), dosage, copy=False)
        genotypes = Genotypes.from_dosage(
            dosage.T if options.samples_in == "columns" else dosage,
            ploidy=options.ploidy,
            dominant=options.coding == "bands",
            threads=options.threads,
        )
    except ValueError as error:
        raise file_error(path, str(error)) from error
    return replace(genotypes.to_source(), provenance=Provenance("npy", [path]))
