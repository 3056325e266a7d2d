"""BCF, through cyvcf2. Records go to the VCF parser as text, so both formats follow one rule."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pgrfast import progress
from pgrfast._kernels.vcf import ParsedLines, parse_lines
from pgrfast.blocks import Source
from pgrfast.errors import InputError, file_error, import_extra
from pgrfast.io import vcf
from pgrfast.io.options import ReadOptions

_CHUNK_BYTES = 1 << 22
# By allele index; -1, a missing allele, takes the last.
_ALLELE_TEXT = np.frombuffer(b"0123456789.", np.uint8)


def recognizes(path: Path, head: bytes) -> bool:
    return head.startswith(b"BCF\x02")


def open_source(path: Path, options: ReadOptions) -> Source:
    reader = _open(path)
    samples = list(reader.samples)
    reader.close()  # hundreds of files may wait to be merged
    if not samples:
        raise file_error(
            path, "lists no samples, so it has no genotypes. Ask for a file with them."
        )
    return vcf.source_from_lines(
        path, "bcf", samples, _parsed(path, len(samples), options), options
    )


def _open(path: Path) -> Any:
    cyvcf2 = import_extra("cyvcf2", "bcf", "Reading BCF")
    cyvcf2.cyvcf2.set_htslib_log_level(0)  # or htslib prints beside our message
    try:
        return cyvcf2.VCF(str(path.absolute()))  # htslib takes "name:..." for a URL
    except Exception as error:  # cyvcf2 raises nothing narrower
        raise _damaged(path, "its header") from error


def _damaged(path: Path, place: str) -> InputError:
    return file_error(path, f"{place} is cut short or damaged. Copy or export the file again.")


def _parsed(path: Path, n_samples: int, options: ReadOptions) -> Iterator[ParsedLines]:
    n_records = 0
    for text in _chunks(path, needs_depth=bool(options.min_depth or options.count_reads)):
        parsed = parse_lines(text, n_samples, b"", options.min_depth or 0, options.count_reads)
        n_records += parsed.n_lines
        if parsed.fault:
            problem = f"record {n_records + 1:,} has an impossible call ({parsed.fault[0]})."
            raise file_error(path, f"{problem} Export the file again.")
        yield parsed


def _chunks(path: Path, needs_depth: bool) -> Iterator[bytes]:
    reader, text, n_records = _open(path), bytearray(), 0
    try:
        with progress.task(f"Reading {path.name}", None) as advance:
            for record in reader:
                text += _line(record, needs_depth)
                n_records += 1
                if len(text) >= _CHUNK_BYTES:
                    yield bytes(text)
                    text.clear()
                    advance(1)
    except Exception as error:
        raise _damaged(path, f"record {n_records + 1:,}") from error
    finally:
        reader.close()
    yield bytes(text)


def _line(record: Any, needs_depth: bool) -> bytes:
    """A record as VCF. Fields not needed are left out, since writing them takes longest."""
    keys = record.FORMAT
    if not needs_depth and len(keys) > 1 and "GT" in keys:
        alleles = record.genotype.array()[:, :-1]
        if alleles.size and alleles.min() >= -1 and alleles.max() < len(_ALLELE_TEXT) - 1:
            cells = np.full((*alleles.shape, 2), ord("/"), np.uint8)
            cells[:, 0, 0], cells[:, :, 1] = ord("\t"), _ALLELE_TEXT.take(alleles)
            site = (
                record.CHROM,
                record.POS,
                record.ID or ".",
                record.REF,
                ",".join(record.ALT) or ".",
            )
            return "\t".join(map(str, (*site, ".\t.\t.\tGT"))).encode() + cells.tobytes() + b"\n"
    return str(record).encode()
