"""VCF 4.0 to 4.5, plain or compressed: the header here, the data lines in C."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from pgrfast._kernels.vcf import ParsedLines, parse_lines
from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.calls import Calls
from pgrfast.coding import MAX_GENOTYPES, MAX_PLOIDY, Coding
from pgrfast.errors import InputError, file_error
from pgrfast.io import streams
from pgrfast.io.options import ReadOptions
from pgrfast.io.text.document import Document
from pgrfast.sites import Sites

_COLUMNS = b"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT".split()
_SIGNATURE = re.compile(
    rb'^[\x80-\xff"]*(##fileformat=VCF|##FORMAT=<|' + rb"\W+".join(_COLUMNS[:-1]) + b")",
    re.IGNORECASE | re.MULTILINE,
)
_MARKERS_TO_FIND_DEPTH = 10_000  # a long file need not be read to the end to be refused
_EXPORT_AGAIN = "Export the VCF again."

_coding = lru_cache(maxsize=4096)(Coding)


@dataclass(frozen=True)
class _Header:
    document: Document
    line: bytes  # the #CHROM line
    samples: list[str]
    n_lines: int


def recognizes(path: Path, head: bytes) -> bool:
    return _SIGNATURE.search(head.replace(b"\0", b"")) is not None  # UTF-16 has zeros


def open_source(path: Path, options: ReadOptions) -> Source:
    header = _read_header(Document(path))
    return source_from_lines(path, "vcf", header.samples, _parse_chunks(header, options), options)


def source_from_lines(
    path: Path, kind: str, samples: list[str], chunks: Iterator[ParsedLines], options: ReadOptions
) -> Source:
    """The source made of a file's parsed data lines, which are taken as blocks are asked for."""
    source = Source(samples, iter(()), Provenance(kind, [path]))
    if options.count_reads:
        source.reads = np.zeros(len(samples), np.int64)
    source.blocks = _blocks(path, chunks, options, source)
    return source


def _read_header(document: Document) -> _Header:
    path = document.path
    for number, line in document.numbered_lines():
        if line[:6].upper() == _COLUMNS[0]:
            return _Header(document, line, _sample_ids(document, line, number), number)
        if line.count(b"\t") >= len(_COLUMNS) - 2 and not line.lstrip(b'"').startswith(b"#"):
            problem = "data comes before the #CHROM line, which names the samples."
            raise file_error(path, f"{problem} Export the VCF with its header.", number)
    raise file_error(path, f"has no #CHROM line, so it is cut short or no VCF. {_EXPORT_AGAIN}")


def _sample_ids(document: Document, line: bytes, number: int) -> list[str]:
    path = document.path
    names = [name.strip() for name in line.split(b"\t")]
    fixed, samples = names[: len(_COLUMNS)], names[len(_COLUMNS) :]
    if [name.upper() for name in fixed] not in (_COLUMNS, _COLUMNS[:-1]):
        expected = b" ".join(_COLUMNS).decode()
        problem = f"a VCF's columns are {expected} and the samples, with a tab between each two."
        raise file_error(path, f"{problem} {_EXPORT_AGAIN}", number)
    if not samples:
        problem = "lists sites but no samples, so it has no genotypes."
        raise file_error(path, f"{problem} Ask for the VCF with sample columns.", number)
    return document.decode_each(samples)


def _blocks(
    path: Path, chunks: Iterator[ParsedLines], options: ReadOptions, source: Source
) -> Iterator[MarkerBlock]:
    needs_depth = bool(options.min_depth or options.count_reads)
    n_markers = n_with_depth = 0
    dropped = source.provenance.dropped
    for parsed in chunks:
        n_markers += len(parsed.coding_ids)
        n_with_depth += parsed.n_with_depth
        if needs_depth and not n_with_depth and n_markers >= _MARKERS_TO_FIND_DEPTH:
            break
        dropped += _dropped(parsed, options)
        if source.reads is not None and parsed.reads is not None:
            source.reads += parsed.reads
        if len(parsed.coding_ids):
            codings = tuple(map(_coding, parsed.codings))
            calls = Calls(len(source.samples), parsed.planes, parsed.coding_ids, codings)
            yield MarkerBlock(calls, Sites(parsed.sites))
    if not n_markers:
        cause = "none of its sites has a GT field" if dropped else "it has no data lines"
        raise file_error(path, f"has no genotypes: {cause}. Ask for a VCF of called genotypes.")
    if needs_depth and not n_with_depth:
        problem = "its calls have no DP or AD field, so their reads are unknown."
        raise file_error(path, f"{problem} Leave out --min-depth and --min-sample-reads.")


def _dropped(parsed: ParsedLines, options: ReadOptions) -> Counter[str]:
    counts = {
        "half calls": parsed.n_half_calls,
        "sites without GT": parsed.n_without_gt,
        "comment lines": parsed.n_comments,
    }
    if options.min_depth:
        counts[f"calls with under {options.min_depth} reads"] = parsed.n_shallow_calls
        counts["sites kept although they give no depth"] = (
            len(parsed.coding_ids) - parsed.n_with_depth
        )
    return Counter(counts)


def _parse_chunks(header: _Header, options: ReadOptions) -> Iterator[ParsedLines]:
    n_lines = header.n_lines

    def parse(chunk: memoryview) -> ParsedLines:
        min_depth = options.min_depth or 0
        return parse_lines(chunk, len(header.samples), header.line, min_depth, options.count_reads)

    def check_unfinished(line: bytes) -> None:
        if _is_cut(line, len(header.samples)):
            problem = "the file ends in the middle of this line. Copy or download it again."
            raise file_error(header.document.path, problem, n_lines + 1)

    # The text of sites is kept, and that of calls shrinks to a sixteenth or less.
    scale = min(1 + len(header.samples) // 64, 4)
    with header.document.open(header.n_lines + 1) as stream:
        for parsed in streams.map_lines(parse, stream, options.threads, check_unfinished, scale):
            n_lines += parsed.n_lines
            if parsed.fault:
                raise _explain(header, n_lines + 1, *parsed.fault)
            yield parsed


def _is_cut(line: bytes, n_samples: int) -> bool:
    """Whether a last line without a newline was cut, rather than left so by an editor."""
    if not line.strip() or line.startswith(b"#"):
        return False
    cells = line.split(b"\t")[len(_COLUMNS) :][:n_samples]
    if len(cells) < n_samples or not cells[-1]:
        return True
    if cells[-1].startswith(b".") or n_samples == 1:
        return False
    # A cut leaves the last cell with fewer alleles or fields than any other call has.
    shapes = [
        (len(re.findall(rb"[/|]", cell.partition(b":")[0])), cell.count(b":"))
        for cell in cells
        if not cell.startswith(b".")
    ]
    *others, last = shapes
    return bool(others) and bool((np.array(last) < np.min(others, axis=0)).any())


def _explain(
    header: _Header, number: int, cause: str, line: bytes, sample: int, found: int
) -> InputError:
    n_samples = len(header.samples)
    cells = line.rstrip(b"\r").split(b"\t")[len(_COLUMNS) :]
    cell = cells[sample][:40].decode(errors="replace") if sample < len(cells) else ""
    call = f"sample {header.samples[sample]!r} has the call {cell!r}"
    problems = {
        "columns": f"has {found:,} tab-separated columns, but the header's {n_samples:,} samples "
        f"need {n_samples + len(_COLUMNS):,}. The file is cut or was edited. {_EXPORT_AGAIN}",
        "header": "a second #CHROM line names other samples, so two VCFs were joined here. "
        "Give them to pgrfast as separate files.",
        "call": f"{call}, but a GT looks like 0/1, 1|1 or ./. and nothing else. {_EXPORT_AGAIN}",
        "allele": f"{call}, but ALT lists only {found:,}. {_EXPORT_AGAIN}",
        "ploidy": f"{call}, with more than the limit of {MAX_PLOIDY} alleles. Remove the site.",
        "genotypes": f"the site has more than the limit of {MAX_GENOTYPES:,} different genotypes. "
        "Remove it.",
    }
    return file_error(header.document.path, problems[cause], number)
