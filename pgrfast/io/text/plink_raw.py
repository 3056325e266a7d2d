"""PLINK's .raw: six columns about a sample, then its copies of each heading's allele."""

import re
from dataclasses import replace

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.plink_samples import name_samples
from pgrfast.io.text import calls
from pgrfast.io.text.document import Document, Row, filled
from pgrfast.io.text.packing import Markers, pack_spool
from pgrfast.io.text.plink_ped import SAMPLE_COLUMNS
from pgrfast.io.text.scanning import RowFormat, scan
from pgrfast.io.text.spool import Spool

_HEADINGS = ["IID", "PAT", "MAT", "SEX"]
_MARKER = re.compile(r"(?P<id>.*?)(?:_(?P<counted>[^_(]+)(?:\(/(?P<other>.*)\))?)?")


def recognizes(document: Document) -> bool:
    return _find_header(document) is not None


def open_source(document: Document, options: ReadOptions) -> Source:
    header = _find_header(document)
    names = filled(header.cells)[SAMPLE_COLUMNS:] if header else []
    if header is None or not names:
        problem = "a .raw starts with FID IID PAT MAT SEX PHENOTYPE and then the markers' names."
        raise file_error(document.path, f"{problem} Export it with plink --recode A.")
    row_format = RowFormat(document.separator, SAMPLE_COLUMNS, len(names))
    chunks = scan(document, header.line + 1, row_format, options)
    if names[1:] and all(name.endswith("_HET") for name in names[1::2]):  # from --recode AD
        names = names[::2]
        chunks = (replace(chunk, tokens=chunk.tokens[:, ::2].copy()) for chunk in chunks)
    spool = Spool(document, chunks)

    parts = [match for name in names if (match := _MARKER.fullmatch(name))]
    alleles = [f"{part['other'] or '.'}/{part['counted'] or '.'}" for part in parts]
    markers = Markers([part["id"] for part in parts], alleles=alleles)
    provenance = Provenance("raw", [document.path])
    scheme = calls.dosage(range((options.ploidy or 2) + 1))
    blocks = pack_spool(spool, scheme, markers, provenance, options.threads, names, by_column=True)
    samples, groups = name_samples(*spool.text[:2])
    return Source(samples, blocks, provenance, groups)


def _find_header(document: Document) -> Row | None:
    rows = (row for row in document.rows if not row.name.startswith("#"))  # as above a .ped
    return next((row for row in rows if [*map(str.upper, row.cells[1:5])] == _HEADINGS), None)
