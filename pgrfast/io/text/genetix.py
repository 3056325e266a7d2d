"""Genetix: counts of loci and populations, two lines per locus, then each population's samples."""

import re
from collections.abc import Iterator

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.text import calls
from pgrfast.io.text.document import BLANKS, Document
from pgrfast.io.text.packing import Markers, pack_spool
from pgrfast.io.text.scanning import RowFormat, scan_records
from pgrfast.io.text.spool import Spool

_COUNT = re.compile(rb"(\d{1,9})(?![\d,;])")
_CALL_WIDTH = 7  # a space, and three digits for each allele


def recognizes(document: Document) -> bool:
    if document.has_suffix(".gtx") and len(document.rows) > 3:
        return document.lines[0].lstrip()[:1].isdecimal()
    rows = [row.cells for row in document.words[:4]]
    if len(rows) < 4 or not all(row[0].isdecimal() for row in (rows[0], rows[1], rows[3])):
        return False
    alleles = rows[3][1:]
    return calls.number(rows[3][0]) == len(alleles) and len(rows[2]) < max(len(rows[3]), 2)


def open_source(document: Document, options: ReadOptions) -> Source:
    reader = _Reader(document)
    n_loci, n_populations = reader.count("the number of loci"), reader.count("that of populations")
    names = []
    for _ in range(n_loci):
        names.append(reader.line("a locus's name"))
        reader.count("a locus's number of alleles")
    if not names:
        raise file_error(document.path, "declares no loci.", 1)
    records = reader.samples(n_loci, n_populations)
    spool = Spool(document, scan_records(document, records, RowFormat(BLANKS, 0, n_loci), options))
    loci = document.decode_each(names)
    provenance = Provenance("genetix", [document.path])
    scheme = _scheme(spool, options)
    blocks = pack_spool(
        spool, scheme, Markers(loci), provenance, options.threads, loci, by_column=True
    )
    groups = document.decode_each(reader.groups)
    return Source(document.decode_each(reader.ids), blocks, provenance, groups)


def _scheme(spool: Spool, options: ReadOptions) -> calls.Scheme:
    """The format has no bands, so AFLP data borrow two calls, the lower for absence."""
    states = sorted({calls.plain(cell) for cell in spool.spellings if cell.isdecimal()}, key=int)
    called = [state for state in states if state != "0"]
    if len(called) == 1 and len(states) == 2:  # as missing calls, the zeros would leave no data
        return calls.bands(*states)
    if options.coding == "bands":
        if len(called) != 2:
            problem = f"has {len(called)} different calls, but bands have two. Leave out --coding."
            raise file_error(spool.path, problem)
        return calls.with_missing(calls.bands(*called), [0])
    return calls.run_together((6,))


class _Reader:
    """Follows the counts, since populations may share a name."""

    def __init__(self, document: Document) -> None:
        self._document, self._lines = document, document.numbered_lines()
        self._number = 0
        self.ids: list[bytes] = []
        self.groups: list[bytes] = []

    def line(self, what: str) -> bytes:
        self._number, line = next(self._lines, (self._number, b""))
        if not line:
            problem = f"the file ends where {what} should follow. Check that it is not cut short."
            raise file_error(self._document.path, problem, self._number)
        return line

    def count(self, what: str) -> int:
        if not (match := _COUNT.match(self.line(what))):
            problem = f"{what} was expected here. Check the counts on the lines above."
            raise file_error(self._document.path, problem, self._number)
        return int(match[1])

    def samples(self, n_loci: int, n_populations: int) -> Iterator[tuple[int, bytes]]:
        """Each sample's line and calls; its name and population are noted."""
        for _ in range(n_populations):
            population = self.line("a population's name")
            for _ in range(self.count("a population's size")):
                name, cells = _split_name(self.line("a sample"), n_loci)
                self.ids.append(name)
                self.groups.append(population)
                yield self._number, cells
        for number, line in self._lines:
            if line != b"\x1a":  # how DOS ended a file
                problem = "there are more samples than the counts declare. Correct the counts."
                raise file_error(self._document.path, problem, number)


def _split_name(line: bytes, n_loci: int) -> tuple[bytes, bytes]:
    """A name may hold spaces, so the calls are counted from the right."""
    cells = line[-_CALL_WIDTH * n_loci :]
    if cells[::_CALL_WIDTH] == b" " * n_loci:
        name = line[: -len(cells)].strip()
    else:
        words = line.split()
        name, cells = b" ".join(words[:-n_loci]), b" ".join(words[-n_loci:])
    # What looks like a call after a name is one too many, which the tokenizer will report.
    surplus = re.search(rb"(\s\d{6})+$", name)
    return name, surplus[0] + b" " + cells if surplus else cells
