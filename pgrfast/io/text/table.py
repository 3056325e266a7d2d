"""Plain genotype tables, which follow no standard."""

from collections.abc import Iterator

from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error
from pgrfast.io.headings import NAMING, role
from pgrfast.io.options import ReadOptions
from pgrfast.io.text import allele_counts, allele_groups, dart
from pgrfast.io.text.calls import tidy
from pgrfast.io.text.chunks import Chunk, join_columns
from pgrfast.io.text.document import Document
from pgrfast.io.text.inference import infer_scheme
from pgrfast.io.text.layout import Layout, find_layout
from pgrfast.io.text.orientation import known_ids, known_share, samples_are_rows
from pgrfast.io.text.other_rows import report_set_aside, without_other_rows
from pgrfast.io.text.packing import Markers, pack_spool
from pgrfast.io.text.scanning import RowFormat, scan
from pgrfast.io.text.spool import Spool

Columns = list[tuple[str | None, list[str]]]  # the role and the values of each line of text

_USED_ROLES = NAMING | {"chrom", "pos", "ref", "alt", "alleles", "species", "group"}


def recognizes(document: Document) -> bool:
    return any(len(row.cells) > 1 for row in document.rows)


def open_source(document: Document, options: ReadOptions) -> Source:
    path, known = document.path, known_ids(options)
    layout = find_layout(document, options, known)
    header, lead, stop = layout.header, layout.lead, layout.stop
    provenance = Provenance("table", [path])
    counts = None if options.coding else allele_counts.find_count_columns(layout)
    depth, size = (1, 1) if counts else allele_groups.cells_per_call(path, layout, options, known)
    names = counts.loci if counts else allele_groups.group_names(header[lead:stop], size)
    chunks = _rows_of_calls(document, layout, depth, options, known, provenance)
    if counts:
        chunks = join_columns(counts.spelled_out(path, chunks), counts.ploidy, options.threads)
    spool = Spool(document, join_columns(chunks, size, options.threads))

    text = dict(zip([*range(lead), *range(stop, len(header))], spool.text, strict=True))
    text = {column: values for column, values in text.items() if any(values)}
    shapes = {"numbers"} if depth * size > 1 and "count" in layout.shapes else layout.shapes
    scheme = allele_counts.SCHEME if counts else infer_scheme(spool, shapes, options)
    if options.samples_in is None:
        in_rows = bool(counts) or samples_are_rows(path, layout, text, names, known)
    else:
        in_rows = options.samples_in == "rows"

    beside: Columns = [(role(header[column]), values) for column, values in text.items()]
    above: Columns = [("id", names)] if any(names) else []
    if in_rows and beside and above and beside[0][0] in ("chrom", "pos"):
        # The corner of a transposed table names its row, and not the IDs below it.
        above[0], beside[0] = (beside[0][0], names), (None, beside[0][1])
    full_rows = (row for row in layout.annotations if len(row.cells) >= stop)
    firsts = [lead + start for start in counts.starts] if counts else range(lead, stop, size)
    above += [(role(row.name) or "fact", [row.cells[k] for k in firsts]) for row in full_rows]
    sample_text, marker_text = (beside, above) if in_rows else (above, beside)
    n_samples, n_markers = (spool.n_rows, spool.n_columns)[:: 1 if in_rows else -1]
    markers = _markers(marker_text, n_markers, names_alleles=not scheme.alleles)
    if options.coding is None:
        id_heading = "" if in_rows or layout.name_column is None else header[layout.name_column]
        dart.check_plain_table(document, id_heading, markers.ids, spool.spellings)
    if not in_rows and not options.missing_codes and (references := _first(beside, "ref")):
        _check_dots(document, layout, references)

    blocks = pack_spool(
        spool, scheme, markers, provenance, options.threads, names, by_column=in_rows
    )
    provenance.coding += f" from {size} columns each" * (size > 1)
    provenance.coding += f" from {depth} rows each" * (depth > 1)
    provenance.coding += f", samples in {'rows' if in_rows else 'columns'}"
    columns = [header[column] or str(column + 1) for column in list(text)[1:]]
    for kind, lines in (("columns", columns), ("rows", [row.name for row in layout.annotations])):
        report_set_aside(
            kind, [name for name in lines if role(name) not in _USED_ROLES], provenance
        )
    samples = _ids(sample_text, "sample", n_samples, known) or _first(sample_text, "fact")
    numbered = [str(number + 1) for number in range(n_samples)]
    return Source(samples or numbered, blocks, provenance, _first(sample_text, "species", "group"))


def _rows_of_calls(
    document: Document,
    layout: Layout,
    depth: int,
    options: ReadOptions,
    known: frozenset[str],
    provenance: Provenance,
) -> Iterator[Chunk]:
    """The table's body, with one row made of every `depth`."""
    header, lead, stop = layout.header, layout.lead, layout.stop
    row_format = RowFormat(document.separator, lead, stop - lead, len(header) - stop)
    chunks = scan(document, layout.first_line, row_format, options)
    if (named := layout.name_column) is not None and depth == 1:
        headings = [header[named], *header[lead:stop]]
        chunks = without_other_rows(
            chunks,
            provenance,
            named,
            headings,
            known=known,
            blanks_are_text=layout.spells_out_missing,
        )
    if depth > 1:
        chunks = allele_groups.join_allele_rows(document, chunks, depth, named)
    return chunks


def _check_dots(document: Document, layout: Layout, references: list[str]) -> None:
    """Refuse a table in which a dot may be the reference allele, as alignments write it."""
    if "." not in layout.some_calls or "count" in layout.shapes:
        return
    rows = zip(map(tidy, references), layout.some_rows, strict=False)
    if not any(set(tidy(cell)) - {"/", "|"} == {base} for base, cells in rows for cell in cells):
        raise file_error(
            document.path,
            "no call is the reference allele, so '.' may stand for it. If so, write the allele in "
            "its place; if '.' is no call, add --missing-code '.'.",
        )


def _first(columns: Columns, *wanted: str | None) -> list[str] | None:
    """The first column with the first of these roles that any has."""
    return next((values for name in wanted for has, values in columns if has == name), None)


def _ids(columns: Columns, own_role: str, count: int, known: frozenset[str]) -> list[str] | None:
    """The line of text that best names the samples or the markers."""

    def merit(column: tuple[str | None, list[str]]) -> tuple[float, bool, bool, bool]:
        has, values = column
        is_named = has in (own_role, "id")
        is_row_number = not is_named and _counts_up(values)
        share = known_share(values, known) / (20 if is_row_number else 1)  # they match by chance
        return share, is_named, len(set(values)) == count, not is_row_number

    candidates = [column for column in columns if column[0] is None or column[0] in NAMING]
    if len(candidates) > 1:
        return max(candidates, key=merit)[1]
    return candidates[0][1] if candidates else None


def _counts_up(values: list[str]) -> bool:
    first = int(values[0] != "0")
    return all(value == str(number) for number, value in enumerate(values, first))


def _markers(columns: Columns, count: int, names_alleles: bool) -> Markers:
    ids = _ids(columns, "marker", count, frozenset()) or [""] * count
    references, others = _first(columns, "ref"), _first(columns, "alt")
    if references and others:
        alleles: list[str] | None = list(map("/".join, zip(references, others, strict=True)))
    else:  # a list of alleles does not say which of them a dosage counts
        alleles = (_first(columns, "alleles") or references) if names_alleles else None
    return Markers(ids, _first(columns, "chrom"), _first(columns, "pos"), alleles)
