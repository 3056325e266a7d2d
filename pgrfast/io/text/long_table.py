"""Tables with a row per call: GenomeStudio's final report, GeneMapper's table, KASP lists."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory, progress
from pgrfast._kernels.cells import MAX_SPELLINGS
from pgrfast.blocks import Provenance, Source, markers_per_block
from pgrfast.errors import file_error
from pgrfast.io.headings import plain, role
from pgrfast.io.options import ReadOptions
from pgrfast.io.spelling import fold
from pgrfast.io.text import calls
from pgrfast.io.text.chunks import TOO_VARIED, Chunk
from pgrfast.io.text.document import BLANKS, Document, Row
from pgrfast.io.text.inference import infer_scheme
from pgrfast.io.text.orientation import known_ids
from pgrfast.io.text.packing import Markers, pack_spool, unknown_call
from pgrfast.io.text.scanning import NO_ROWS
from pgrfast.io.text.spool import Spool
from pgrfast.parallel import ranges

Numbers = NDArray[np.int64]

_CALL = ("call", "genotype", "gt", "gtype", "dosage", "result", "value")
_ALLELE = re.compile(r"allele\d(top|forward|plus|design|ab|)")
_MOST_COLUMNS = 200
_ROWS_AT_ONCE = 1 << 19


class _Columns(NamedTuple):
    header: Row
    samples: list[int]  # those that could name the sample
    marker: int
    call: list[int]  # one, or one for each allele


def recognizes(document: Document) -> bool:
    return _find_columns(document) is not None


def open_source(document: Document, options: ReadOptions) -> Source:
    columns = _find_columns(document)
    if columns is None:
        problem = "a long table has columns headed sample, marker and genotype, or allele 1 and 2."
        raise file_error(document.path, f"{problem} Rename them, or leave out --format.")
    grid = _Grid(document, options)
    sample = _sample_column(document, columns, options)
    for first_line, batch in _batches(document, columns, [sample, columns.marker, *columns.call]):
        grid.add(first_line, *batch)
    if not grid.markers:
        raise file_error(document.path, NO_ROWS)

    samples, ids = (_decoded(document, names) for names in (grid.samples, grid.markers))
    spool = Spool(document, grid.chunks())
    shapes = {found for cell in spool.spellings if (found := calls.shape(cell))}
    scheme = infer_scheme(spool, shapes, options)
    for cell, line in grid.first_lines.items():
        if scheme.read(calls.tidy(cell)) is None:
            raise unknown_call(document.path, line, "", cell, scheme)
    provenance = Provenance("long", [document.path])
    blocks = pack_spool(
        spool, scheme, Markers(ids), provenance, options.threads, samples, by_column=False
    )
    return Source(samples, blocks, provenance)


def _find_columns(document: Document) -> _Columns | None:
    for at, row in enumerate(document.rows):
        if not 3 <= len(row.cells) <= _MOST_COLUMNS or not (call := _call_columns(row.cells)):
            continue
        roles = [None if k in call else role(cell) for k, cell in enumerate(row.cells)]
        samples = [k for name in ("sample", "id") for k, has in enumerate(roles) if has == name]
        if samples and "marker" in roles:
            marker = roles.index("marker")
            below = [
                r.cells for r in document.rows[at + 1 :] if len(r.cells) > max(samples[0], marker)
            ]
            names = [{cells[k] for cells in below} for k in (samples[0], marker)]
            # In a table with a row per marker, a sample that happens to be called Line has calls.
            are_calls = all(
                calls.shape(name) in ("", "letters", "split letters") for name in names[0]
            )
            if min(map(len, names)) < len(below) and not (are_calls and len(names[0]) > 1):
                return _Columns(row, samples, marker, call)
    return None


def _call_columns(header: Sequence[str]) -> list[int]:
    """The columns of alleles, on the first strand that the table gives, or else that of calls."""
    names = [plain(cell) for cell in header]
    strands = {k: match[1] for k, name in enumerate(names) if (match := _ALLELE.fullmatch(name))}
    alleles = [k for k, strand in strands.items() if strand == next(iter(strands.values()))]
    return alleles if alleles[1:] else [names.index(name) for name in _CALL if name in names][:1]


def _sample_column(document: Document, columns: _Columns, options: ReadOptions) -> int:
    known = known_ids(options)
    rows = [row.cells for row in document.rows if row.line > columns.header.line]

    def merit(column: int) -> tuple[bool, bool]:
        names = {cells[column] for cells in rows if column < len(cells)} - {""}
        return not known.isdisjoint(map(fold, names)), bool(names)

    return max(columns.samples, key=merit)


def _batches(
    document: Document, columns: _Columns, wanted: list[int]
) -> Iterator[tuple[int, list[Any]]]:
    """The first line of each batch of rows, and its wanted columns as pandas categoricals."""
    import pandas as pd

    line = columns.header.line + 1
    with (
        document.open(line) as stream,
        progress.task(f"Reading {document.path.name}", None) as advance,
    ):
        try:
            for frame in pd.read_csv(
                stream,
                sep=r"\s+" if document.separator == BLANKS else document.separator,
                names=range(max(wanted) + 1),
                usecols=wanted,
                index_col=False,
                dtype="category",
                encoding="latin-1",  # keeps the bytes, so that only distinct names are decoded
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                chunksize=_ROWS_AT_ONCE,
            ):
                yield line, [frame[column].array for column in wanted]
                line += len(frame)
                advance(1)
        except pd.errors.ParserError as error:
            problem = f"cannot be split into cells ({error}). Export it again."
            raise file_error(document.path, problem) from error


class _Grid:
    """Markers x samples tokens, which grow as rows name new ones. Token 0 is no call."""

    def __init__(self, document: Document, options: ReadOptions) -> None:
        self._path, self._missing = document.path, options.missing_codes
        self.samples: dict[str, int] = {}
        self.markers: dict[str, int] = {}
        self.first_lines: dict[str, int] = {}  # of each spelling
        self._spellings = {"?": 0}
        self._tokens = np.zeros((0, 0), np.uint16)
        self._lines: list[int] = []  # the first of each marker

    def add(self, first_line: int, sample: Any, marker: Any, *alleles: Any) -> None:
        tokens = self._tokens_of(first_line, alleles)
        is_named = (sample != "") & (marker != "")
        for row in np.flatnonzero(~is_named & (tokens > 0))[:1]:
            problem = "this call lacks its sample or its marker. Fill it in, or delete the row."
            raise file_error(self._path, problem, first_line + int(row))
        rows = np.flatnonzero(is_named)
        samples, _ = _numbered(sample[rows], self.samples)
        markers, new = _numbered(marker[rows], self.markers)
        self._lines += (first_line + rows[new]).tolist()
        self._grow()
        called = np.flatnonzero(tokens[rows])
        rows, cells = rows[called], (markers[called], samples[called])
        earlier, tokens = self._tokens[cells], tokens[rows]
        self._tokens[cells] = tokens
        clashes = (self._tokens[cells] != tokens) | ((earlier > 0) & (earlier != tokens))
        for row in rows[clashes][:1]:
            problem = (
                f"sample {sample[row]!r} has two different calls at marker {marker[row]!r}. "
                "Keep one of them, or give each replicate its own ID."
            )
            raise file_error(self._path, problem, first_line + int(row))

    def chunks(self) -> Iterator[Chunk]:
        tokens, lines = (
            self._tokens[: len(self.markers), : len(self.samples)],
            np.array(self._lines),
        )
        for part in ranges(len(tokens), markers_per_block(len(self.samples))):
            chunk = Chunk(np.ascontiguousarray(tokens[part]), [*self._spellings], [], lines[part])
            yield chunk.tidied()

    def _tokens_of(self, first_line: int, alleles: Sequence[Any]) -> NDArray[np.uint16]:
        import pandas as pd

        combined = np.zeros(len(alleles[0]), np.int64)
        for allele in alleles:
            combined, _ = pd.factorize(combined * len(allele.categories) + allele.codes)
        tokens = []
        for row in _first_rows(combined).tolist():
            parts = calls.with_gaps([calls.tidy(allele[row]) for allele in alleles], self._missing)
            cell = "/".join(part or "?" for part in parts)
            if calls.NO_CALL.issuperset(cell.split("/")) and cell != "XX":  # a call beside XY
                cell = "?"
            self.first_lines.setdefault(cell, first_line + row)
            tokens.append(self._spellings.setdefault(cell, len(self._spellings)))
            if len(self._spellings) > MAX_SPELLINGS:
                raise file_error(self._path, TOO_VARIED)
        return np.array(tokens, np.uint16)[combined]

    def _grow(self) -> None:
        needed, (n_rows, n_columns) = (len(self.markers), len(self.samples)), self._tokens.shape
        shape = [
            has if has >= wants else max(wants, has + has // 2)
            for has, wants in zip(self._tokens.shape, needed, strict=True)
        ]
        if shape != [n_rows, n_columns]:
            size = 2 * shape[0] * shape[1] + self._tokens.nbytes
            memory.require(size, f"Reading {self._path}", "Export it as a matrix.")
            self._tokens = np.pad(self._tokens, [(0, shape[0] - n_rows), (0, shape[1] - n_columns)])


def _numbered(column: Any, numbers: dict[str, int]) -> tuple[Numbers, Numbers]:
    """Each row's number, given out in order of appearance, and the rows that took a new one."""
    codes, names = column.factorize()
    n_before = len(numbers)
    known = np.array([numbers.setdefault(name.strip(), len(numbers)) for name in names], np.int64)
    distinct, first = np.unique(known, return_index=True)
    return known[codes], _first_rows(codes)[first[distinct >= n_before]]


def _first_rows(codes: Numbers) -> Numbers:
    """Where each code first occurs, if codes are given out in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def _decoded(document: Document, names: dict[str, int]) -> list[str]:
    return document.decode_each([name.encode("latin-1") for name in names])
