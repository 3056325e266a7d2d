"""PLINK's .ped: six columns about a sample, then two alleles per marker, which its .map names."""

from pathlib import Path

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.io.decoding import read_lines
from pgrfast.io.options import ReadOptions
from pgrfast.io.plink_samples import find_companion, name_samples
from pgrfast.io.text import calls
from pgrfast.io.text.chunks import join_columns
from pgrfast.io.text.document import BLANKS, Document, Row
from pgrfast.io.text.packing import Markers, pack_spool
from pgrfast.io.text.scanning import RowFormat, scan
from pgrfast.io.text.spool import Spool

SAMPLE_COLUMNS = 6

_GAPS = frozenset({"0", "N", "NA", "?", ".", "-9"})


def recognizes(document: Document) -> bool:
    rows = [row.cells for row in _rows(document)]
    if not rows or any(len(cells) <= SAMPLE_COLUMNS for cells in rows):
        return False
    if document.has_suffix(".ped"):
        return calls.shape(rows[0][-1]) is not None or _map_beside(document.path) is not None
    has_sex = all(cells[4] in ("0", "1", "2", "-9") for cells in rows)
    has_founder = any(cells[2:4] == ["0", "0"] for cells in rows)
    has_bases = any(calls.shape(cell) == "letter" for cell in rows[0][SAMPLE_COLUMNS:][:100])
    return has_sex and has_founder and has_bases and calls.number(rows[0][5]) is not None


def open_source(document: Document, options: ReadOptions) -> Source:
    first = next(iter(_rows(document)), Row(1, []))
    n_cells = len(first.cells) - SAMPLE_COLUMNS
    map_path = _map_beside(document.path)
    markers = _read_map(map_path) if map_path else Markers([""] * (n_cells // 2))
    n_markers = len(markers.ids)
    is_compound = n_cells == n_markers and all(len(c) == 2 for c in first.cells[SAMPLE_COLUMNS:])
    if n_cells < 1 or not (is_compound or n_cells == 2 * n_markers):
        problem = (
            f"has {len(first.cells):,} columns, but six and two for each of {n_markers:,} markers "
            "were expected. The .ped and the .map must be whole and from one export."
        )
        raise file_error(document.path, problem, first.line)

    chunks = scan(document, first.line, RowFormat(BLANKS, SAMPLE_COLUMNS, n_cells), options)
    spool = Spool(document, join_columns(chunks, 1 if is_compound else 2, options.threads))
    provenance = Provenance("ped", [document.path, *filter(None, [map_path])])
    blocks = pack_spool(
        spool, NAMED_ALLELES, markers, provenance, options.threads, markers.ids, by_column=True
    )
    samples, groups = name_samples(*spool.text[:2])
    return Source(samples, blocks, provenance, groups)


def _read_call(cell: str) -> calls.Call | None:
    alleles = cell.split("/") if "/" in cell else list(cell)
    if cell == calls.GAP:
        return ()
    return tuple(calls.GAP if name in _GAPS else name for name in alleles) if alleles[1:] else None


NAMED_ALLELES = calls.Scheme("named alleles", _read_call)


def _rows(document: Document) -> list[Row]:
    return [row for row in document.words if not row.cells[0].startswith("#")]


def _map_beside(path: Path) -> Path | None:
    return find_companion(path, ".map", ".map.gz")


def _read_map(path: Path) -> Markers:
    ids, chromosomes, positions = [], [], []
    for number, line in enumerate(read_lines(path), 1):
        if not (fields := line.split()) or fields[0].startswith("#"):
            continue
        if not 3 <= len(fields) <= 6:
            problem = f"has {len(fields)} columns, but a .map has 3 or 4. Export it again."
            raise file_error(path, problem, number)
        chromosomes.append(fields[0])
        ids.append(fields[1])
        positions.append(fields[:4][-1])
    return Markers(ids, chromosomes, positions)
