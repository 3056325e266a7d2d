"""A NumPy .npy file of samples x markers dosage. It has no IDs, so samples are named by index."""

from pathlib import Path

import numpy as np

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.genotypes import Genotypes
from pgrfast.io.options import ReadOptions


def recognizes(path: Path, head: bytes) -> bool:
    return head.startswith(b"\x93NUMPY")


def open_source(path: Path, options: ReadOptions) -> Source:
    try:
        dosage = np.load(path, mmap_mode="r", allow_pickle=False)
        if options.samples_in == "columns":
            dosage = dosage.T
        genotypes = Genotypes.from_dosage(dosage, ploidy=options.ploidy, threads=options.threads)
    except (ValueError, EOFError) as error:
        raise file_error(path, f"not a whole, uncompressed dosage array. {error}") from error
    return Source(genotypes.samples, genotypes.to_source().blocks, Provenance("npy", [path]))
