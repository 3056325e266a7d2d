"""Genepop: a title, the loci's names, and then populations that each start with a line `Pop`."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.text import calls
from pgrfast.io.text.document import BLANKS, Document
from pgrfast.io.text.packing import Markers, pack_spool
from pgrfast.io.text.scanning import RowFormat, scan_records
from pgrfast.io.text.spool import Spool

Lines = Iterator[tuple[int, bytes]]

_SAMPLE = re.compile(rb"[^,]*,\s*(\d{1,6}(\s|$)|$)")
_POP = re.compile(rb"pop([ \t][^,]*)?[, \t]*", re.IGNORECASE)
_LONGEST_NAME = 100


class _Population(NamedTuple):
    line: bytes  # that opens it
    ids: list[bytes]


def recognizes(document: Document) -> bool:
    """Reads on past the loci, which may be any number of lines."""
    lines = document.numbered_lines()
    for index, (_, line) in enumerate(lines):
        if _is_pop(line) and index:
            return any(_SAMPLE.match(first) for _, first in islice(lines, 1))
        if index > 20 and (len(line) > _LONGEST_NAME or len(re.split(rb"[\t,; ]+", line)) > 3):
            break
    return False


def open_source(document: Document, options: ReadOptions) -> Source:
    lines = document.numbered_lines()
    names, first_pop = _read_loci(document, lines)
    loci = document.decode_each(names)
    populations = [_Population(first_pop, [])]
    records = _records(document, lines, populations)
    row_format = RowFormat(BLANKS, 0, len(loci))
    spool = Spool(document, scan_records(document, records, row_format, options))
    provenance = Provenance("genepop", [document.path])
    blocks = pack_spool(
        spool,
        _scheme(spool.spellings),
        Markers(loci),
        provenance,
        options.threads,
        loci,
        by_column=True,
    )

    # Populations have no names, unless one follows "Pop" or all samples carry one identifier.
    groups = []
    for number, (line, ids) in enumerate(populations, 1):
        shared = ids[0] if len(set(ids)) == 1 < len(ids) else b""
        groups += [line[3:].strip(b", \t") or shared or b"Pop%d" % number] * len(ids)
    samples = document.decode_each([name for _, ids in populations for name in ids])
    return Source(samples, blocks, provenance, document.decode_each(groups))


def _scheme(spellings: list[str]) -> calls.Scheme:
    """A spreadsheet drops leading zeros, after which the diploid 0102 looks like a haploid 102."""
    cells = [cell for cell in spellings if cell.isdecimal()]
    widths = set(map(len, cells))
    has_zeros = any(cell.startswith("0") and cell != "0" for cell in cells)
    look_like_pairs = 3 in widths and all(cell[1] == "0" for cell in cells if len(cell) == 3)
    lacks_zeros = 5 in widths or look_like_pairs or ("0" in cells and 4 in widths)
    if lacks_zeros and not has_zeros and 2 not in widths:
        digits = 3 if max(widths) > 4 else 2
        return calls.run_together(range(digits + 1, 2 * digits + 1), digits)
    return calls.run_together((2, 3, 4, 6))


def _is_pop(line: bytes) -> bool:
    return len(line) < _LONGEST_NAME and _POP.fullmatch(line) is not None


def _read_loci(document: Document, lines: Lines) -> tuple[list[bytes], bytes]:
    """The names of the loci, and the line that opens the first population."""
    names: list[bytes] = []
    for number, line in lines:
        if number > 1 and _is_pop(line):
            if names:
                return names, line
            break
        if number > 1:
            names += filter(None, map(bytes.strip, re.split(rb"[,\t]", line)))
    problem = "a Genepop file has a title, the names of the loci and then a line 'Pop'."
    raise file_error(document.path, f"{problem} Add what is missing.")


def _records(document: Document, lines: Lines, populations: list[_Population]) -> Lines:
    """Each sample's calls, which run on until the next comma. Its ID joins `populations`."""
    start, pieces = 0, list[bytes]()
    for number, line in lines:
        name, comma, cells = line.partition(b",")
        is_pop = _is_pop(line)
        if pieces and (comma or is_pop):
            yield start, b" ".join(pieces).strip() or b"?"
            pieces = []
        if is_pop:
            populations.append(_Population(line, []))
        elif comma:
            populations[-1].ids.append(name.strip())
            start, pieces = number, [cells]
        elif pieces:
            pieces.append(line)
        else:
            problem = "a sample starts with its identifier and a comma. Add the comma."
            raise file_error(document.path, problem, number)
    if pieces:
        yield start, b" ".join(pieces).strip() or b"?"
