"""PLINK 1 binary genotypes: a .bed with its .bim and .fam.

The .bim's second allele is the reference, as in PLINK 2.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pgrfast import progress
from pgrfast._kernels.pack import bed_to_planes, bim_to_sites
from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.calls import Calls
from pgrfast.errors import InputError, file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.plink_samples import companion, read_samples
from pgrfast.parallel import ordered_map
from pgrfast.sites import Sites

_MAGIC = b"\x6c\x1b"
_MARKER_MAJOR = _MAGIC + b"\x01"
_BLOCK_BYTES = 1 << 21
_BIM_LINE_BYTES = 24  # typical; only sets the size of blocks


def recognizes(path: Path, head: bytes) -> bool:
    return head[:3] in (_MAGIC + b"\x00", _MARKER_MAJOR) or path.suffix in (".bim", ".fam")


def open_source(path: Path, options: ReadOptions) -> Source:
    bed = companion(path, ".bed") if path.suffix in (".bim", ".fam") else path
    bim, fam = companion(path, ".bim"), companion(path, ".fam")
    with bed.open("rb") as file:
        if file.read(len(_MARKER_MAJOR)) != _MARKER_MAJOR:
            raise file_error(
                bed, "not an uncompressed, marker-major .bed. Rewrite it with plink --make-bed."
            )
    samples, groups = read_samples(fam)
    blocks = _blocks(bed, bim, len(samples), options.threads)
    n_planes = 2 * ((bed.stat().st_size - len(_MARKER_MAJOR)) // ((len(samples) + 3) // 4))
    return Source(samples, blocks, Provenance("bed", [bed, bim, fam]), groups, n_planes=n_planes)


def _blocks(bed: Path, bim: Path, n_samples: int, threads: int) -> Iterator[MarkerBlock]:
    row_bytes = (n_samples + 3) // 4
    size = bed.stat().st_size - len(_MARKER_MAJOR)

    def located_sites() -> Iterator[tuple[int, Sites]]:
        n_markers = 0
        for sites in _read_bim(bim, max(1, _BLOCK_BYTES // row_bytes) * _BIM_LINE_BYTES):
            if (n_markers + len(sites)) * row_bytes <= size:
                yield n_markers, sites
            n_markers += len(sites)
        if n_markers * row_bytes != size or not size:
            raise _mismatch(bed, n_samples, n_markers, size)

    def read_block(located: tuple[int, Sites]) -> MarkerBlock:
        first, sites = located
        offset = len(_MARKER_MAJOR) + first * row_bytes
        rows = np.fromfile(bed, np.uint8, len(sites) * row_bytes, offset=offset)
        rows = rows.reshape(-1, row_bytes)
        # PLINK pads a row with zeros, so calls there mean that the .fam has lost lines.
        if n_samples % 4 and (rows[:, -1] >> 2 * (n_samples % 4) >= 2).any():
            raise file_error(
                bed, f"holds more samples than the {n_samples:,} in its .fam. {_REMEDY}"
            )
        return MarkerBlock(Calls.uniform(n_samples, bed_to_planes(rows, n_samples)), sites)

    with progress.task(f"Reading {bed.name}", size) as advance:
        for block in ordered_map(read_block, located_sites(), threads):
            advance(block.calls.n_markers * row_bytes)
            yield block


_REMEDY = "The .bed, .bim and .fam must be whole and from one export."


def _mismatch(bed: Path, n_samples: int, n_markers: int, size: int) -> InputError:
    return file_error(
        bed,
        f"has {size:,} bytes of calls, but the {n_samples:,} samples in its .fam and the "
        f"{n_markers:,} markers in its .bim need {n_markers * ((n_samples + 3) // 4):,}. {_REMEDY}",
    )


def _read_bim(bim: Path, chunk_bytes: int) -> Iterator[Sites]:
    lines_before = 0
    with bim.open("rb") as file:
        while chunk := file.read(chunk_bytes) + file.readline(_BLOCK_BYTES):
            text, n_lines = bim_to_sites(chunk.removeprefix(b"\xef\xbb\xbf"))
            lines_before += n_lines
            if text is None:
                problem = "a .bim line has 6 columns, and this one does not. Export it again."
                raise file_error(bim, problem, lines_before + 1)
            yield Sites(text)
