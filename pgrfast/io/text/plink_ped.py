"""PLINK's .ped: six columns about a sample, then two alleles per marker, which its .map names."""

from collections.abc import Sequence
from pathlib import Path

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.plink_bed import sample_ids
from pgrfast.io.text import calls
from pgrfast.io.text.document import BLANKS, Document, Row
from pgrfast.io.text.packing import Markers, pack_spool
from pgrfast.io.text.scanning import RowFormat, join_columns, scan
from pgrfast.io.text.spool import Spool

SAMPLE_COLUMNS = 6

_GAPS = frozenset({"0", "N", "NA", "?", ".", "-9"})


def recognizes(document: Document) -> bool:
    rows = [row.cells for row in _rows(document)]
    if not rows or any(len(cells) <= SAMPLE_COLUMNS for cells in rows):
        return False
    if ".ped" in map(str.lower, document.path.suffixes):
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
    scheme = calls.Scheme("named alleles", _read_call)
    blocks = pack_spool(
        spool, scheme, markers, provenance, options.threads, markers.ids, by_column=True
    )
    families, individuals = spool.text[:2]
    return Source(sample_ids(families, individuals), blocks, provenance, family_groups(families))


def family_groups(families: Sequence[str]) -> Sequence[str] | None:
    """Family IDs count as groups unless they are all alike or all different."""
    return families if 1 < len(set(families)) < len(families) else None


def _read_call(cell: str) -> calls.Call | None:
    alleles = cell.split("/") if "/" in cell else list(cell)
    if cell == calls.GAP:
        return ()
    return tuple(calls.GAP if name in _GAPS else name for name in alleles) if alleles[1:] else None


def _rows(document: Document) -> list[Row]:
    return [row for row in document.words if not row.cells[0].startswith("#")]


def _map_beside(path: Path) -> Path | None:
    stem = path.name.removesuffix(".gz").removesuffix(".bz2").removesuffix(".xz").rsplit(".", 1)[0]
    candidates = (path.with_name(stem + suffix) for suffix in (".map", ".MAP", ".map.gz"))
    return next(filter(Path.is_file, candidates), None)


def _read_map(path: Path) -> Markers:
    document = Document(path)
    with document.open() as stream:
        lines = document.decode(stream.read()).split("\n")
    ids, chromosomes, positions = [], [], []
    for number, line in enumerate(lines, 1):
        if not (fields := line.split()) or fields[0].startswith("#"):
            continue
        if not 3 <= len(fields) <= 6:
            problem = f"has {len(fields)} columns, but a .map has 3 or 4. Export it again."
            raise file_error(path, problem, number)
        chromosomes.append(fields[0])
        ids.append(fields[1])
        positions.append(fields[:4][-1])
    return Markers(ids, chromosomes, positions)
