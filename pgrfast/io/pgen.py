"""PLINK 2 genotypes, through pgenlib: a .pgen with its .pvar and .psam. Hard calls are read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pgrfast import progress
from pgrfast.blocks import MarkerBlock, Provenance, Source, markers_per_block
from pgrfast.calls import Calls
from pgrfast.encoding import MISSING_ALLELE, encode_alleles
from pgrfast.errors import file_error, import_extra
from pgrfast.io.options import ReadOptions
from pgrfast.io.plink_samples import companion, read_samples
from pgrfast.parallel import ranges
from pgrfast.sites import Sites

_MAGIC = b"\x6c\x1b"
_BED_MODES = (b"\x00", b"\x01")
_COMPANIONS = (".pvar", ".psam")


def recognizes(path: Path, head: bytes) -> bool:
    return (head[:2] == _MAGIC and head[2:3] not in _BED_MODES) or path.suffix in _COMPANIONS


def open_source(path: Path, options: ReadOptions) -> Source:
    pgenlib = import_extra("pgenlib", "pgen", "Reading PLINK 2 files")
    pgen = companion(path, ".pgen") if path.suffix in _COMPANIONS else path
    pvar = companion(path, ".pvar", ".pvar.zst", ".bim")
    psam = companion(path, ".psam", ".fam")
    samples, groups = read_samples(psam)
    blocks = _blocks(pgenlib, pgen, pvar, len(samples))
    return Source(samples, blocks, Provenance("pgen", [pgen, pvar, psam]), groups)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = (
            error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        )
        raise file_error(
            path,
            f"cannot be read: {str(cause).strip().rstrip('.')}. "
            "The .pgen, .pvar and .psam must be whole and from one export.",
        ) from error


def _blocks(pgenlib: Any, pgen: Path, pvar: Path, n_samples: int) -> Iterator[MarkerBlock]:
    with _explained(pvar):
        variants = pgenlib.PvarReader(os.fsencode(pvar))
    n_markers = variants.get_variant_ct()
    with (
        _explained(pgen),
        variants,
        pgenlib.PgenReader(os.fsencode(pgen), n_samples, pvar=variants) as reader,
        progress.task(f"Reading {pgen.name}", n_markers) as advance,
    ):
        for part in ranges(n_markers, markers_per_block(4 * n_samples)):
            sites, multiallelic = _sites(variants, part)
            yield MarkerBlock(_calls(reader, part, multiallelic, n_samples), sites)
            advance(part.stop - part.start)


def _sites(variants: Any, part: slice) -> tuple[Sites, list[int]]:
    """The sites of a range of markers, and which of them have more than two alleles."""
    lines, multiallelic = [], []
    for marker in range(part.start, part.stop):
        count = variants.get_allele_ct(marker)
        reference, *others = [variants.get_allele_code(marker, k) for k in range(count)]
        place = variants.get_variant_chrom(marker), variants.get_variant_pos(marker)
        name = variants.get_variant_id(marker)
        lines.append(b"%b\t%d\t%b\t%b\t%b\n" % (*place, name, reference, b",".join(others)))
        if count > 2:
            multiallelic.append(marker)
    return Sites(b"".join(lines)), multiallelic


def _calls(reader: Any, part: slice, multiallelic: list[int], n_samples: int) -> Calls:
    dosage = np.empty((part.stop - part.start, n_samples), np.int8)
    reader.read_range(part.start, part.stop, dosage)
    # Missing is -9, which becomes code 0 because -8 has neither of the two low bits.
    dosage += 1
    calls = Calls.from_codes(dosage.view(np.uint8))
    if not multiallelic:
        return calls
    alleles = np.empty((len(multiallelic), n_samples, 2), np.int32)
    reader.read_alleles_list(np.array(multiallelic, np.uint32), alleles.reshape(len(alleles), -1))
    order = np.arange(len(dosage))
    order[np.array(multiallelic) - part.start] = len(dosage) + np.arange(len(alleles))
    wide = encode_alleles(np.maximum(alleles, MISSING_ALLELE))
    return Calls.concatenate([calls, wide]).take_markers(order)
