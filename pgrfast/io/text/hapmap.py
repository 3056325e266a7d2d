"""HapMap: eleven fixed columns, then a column of one- or two-letter calls per sample."""

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.io.headings import role
from pgrfast.io.options import ReadOptions
from pgrfast.io.text import calls, table
from pgrfast.io.text.chunks import Chunk
from pgrfast.io.text.document import Document, Row, filled
from pgrfast.io.text.other_rows import without_other_rows
from pgrfast.io.text.packing import Markers, Packed, pack_all, pack_chunk
from pgrfast.io.text.scanning import RowFormat, scan

_FIXED_COLUMNS = 11


def recognizes(document: Document) -> bool:
    return _find_header(document) is not None


def open_source(document: Document, options: ReadOptions) -> Source:
    header = _find_header(document) or next(iter(document.rows), Row(1, []))
    samples = filled(header.cells)[_FIXED_COLUMNS:]
    if not samples:
        problem = "a HapMap header has 11 columns and then the samples, but this one has none."
        raise file_error(document.path, f"{problem} Export it with genotypes.", header.line)
    body = [row.cells[_FIXED_COLUMNS:][:200] for row in document.rows if row.line > header.line]
    cells = {calls.tidy(cell) for row in body for cell in row}
    scheme = calls.bases(options.ploidy or 2)
    if cells - calls.NO_CALL and not any(
        map(scheme.read, cells - {"0", "A", "AA", "H", "-", "--"})
    ):
        return table.open_source(document, options)  # dosages or A/B calls in HapMap's frame

    def pack(chunk: Chunk) -> list[Packed]:
        ids, alleles, chromosomes, positions = chunk.text[:4]
        markers = Markers(ids, chromosomes, positions, alleles)
        return pack_chunk(document.path, chunk, scheme, markers, samples)

    row_format = RowFormat(document.separator, _FIXED_COLUMNS, len(samples))
    chunks = scan(document, header.line + 1, row_format, options)
    provenance = Provenance("hapmap", [document.path])
    chunks = without_other_rows(chunks, provenance, 0, [header.cells[0], *samples])
    return Source(samples, pack_all(pack, chunks, provenance, options.threads), provenance)


def _find_header(document: Document) -> Row | None:
    """Names vary between programs, but the alleles and the position keep their places."""
    for row in document.rows:
        if len(row.cells) >= _FIXED_COLUMNS:
            roles = [role(cell) for cell in row.cells[:_FIXED_COLUMNS]]
            if roles[1] == "alleles" and roles[3] == "pos" and roles[4:].count("marker fact") > 4:
                return row
    return None
