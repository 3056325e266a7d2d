"""Plain genotype tables, which follow no standard."""

from collections.abc import Sequence

from pgrfast import progress
from pgrfast.blocks import Provenance, Source
from pgrfast.errors import file_error, some_of
from pgrfast.io.options import ReadOptions
from pgrfast.io.text.document import Document
from pgrfast.io.text.headings import role
from pgrfast.io.text.inference import infer_scheme
from pgrfast.io.text.layout import Layout, columns_per_call, common_name, find_layout, fold
from pgrfast.io.text.orientation import known_share, samples_are_rows
from pgrfast.io.text.packing import Markers, pack_spool
from pgrfast.io.text.scanning import RowFormat, join_columns, scan
from pgrfast.io.text.spool import Spool

Columns = list[tuple[str | None, list[str]]]  # the role and the values of each line of text


def recognizes(document: Document) -> bool:
    return any(len(row.cells) > 1 for row in document.rows)


def open_source(document: Document, options: ReadOptions) -> Source:
    known = frozenset(fold(str(name)) for name in options.known_samples or ()) - {""}
    layout = find_layout(document, options.first_call_column, known)
    header, lead, stop = layout.header, layout.lead, layout.stop
    size = _columns_per_call(document, layout, options)
    names = header[lead:stop] if size == 1 else _group_names(header[lead:stop], size)

    row_format = RowFormat(document.separator, lead, stop - lead, len(header) - stop)
    chunks = scan(document, layout.body[0].line, row_format, options)
    spool = Spool(document, join_columns(chunks, size, options.threads))
    text = dict(zip([*range(lead), *range(stop, len(header))], spool.text, strict=True))
    text = {column: values for column, values in text.items() if any(values)}
    if options.samples_in is None:
        in_rows = samples_are_rows(document.path, layout, text, names, known)
    else:
        in_rows = options.samples_in == "rows"

    beside: Columns = [(role(header[column]), values) for column, values in text.items()]
    above: Columns = [("id", names)] if any(names) else []
    for row in layout.annotations:
        if len(row.cells) >= stop:
            above.append((role(next(filter(None, row.cells))) or "fact", row.cells[lead:stop:size]))
    sample_text, marker_text = (beside, above) if in_rows else (above, beside)
    n_samples, n_markers = (spool.n_rows, spool.n_columns)[:: 1 if in_rows else -1]

    shapes = layout.shapes if size == 1 else _joined_shapes(layout.shapes)
    scheme = infer_scheme(spool, shapes, options)
    markers = _markers(marker_text, n_markers, names_alleles=not scheme.alleles)
    provenance = Provenance("table", [document.path])
    blocks = pack_spool(
        spool, scheme, markers, provenance, options.threads, names, by_column=in_rows
    )
    provenance.coding += f", samples in {'rows' if in_rows else 'columns'}"
    if unexplained := [header[c] for c in list(text)[1:] if header[c] and not role(header[c])]:
        progress.note(f"{document.path}: these columns hold no calls: {some_of(unexplained)}.")
    groups = _first(sample_text, "species") or _first(sample_text, "group")
    return Source(_sample_ids(sample_text, n_samples, known), blocks, provenance, groups)


def _columns_per_call(document: Document, layout: Layout, options: ReadOptions) -> int:
    """More than one where each allele has its own column."""
    names = layout.header[layout.lead : layout.stop]
    size = columns_per_call(names)
    is_named_once = size > 1 and names[1] in ("", names[0])
    if layout.shapes & {"numbers", "letters", "split letters"} and "letter" not in layout.shapes:
        return 1
    if "size" in layout.shapes or options.coding == "alleles":
        size = options.ploidy if options.ploidy and size == 1 and not layout.is_packed else size
    elif options.coding or not (is_named_once or layout.has_only_bases):
        return 1
    if len(names) % size:
        problem = f"{len(names):,} columns of alleles do not divide into calls of {size}."
        raise file_error(document.path, f"{problem} Check --ploidy and --first-call-column.")
    return size


def _group_names(names: list[str], size: int) -> list[str]:
    return [common_name(names[k : k + size]) or names[k] for k in range(0, len(names), size)]


def _joined_shapes(shapes: frozenset[str]) -> set[str]:
    return {"split letters"} if "letter" in shapes else {"numbers"}


def _first(columns: Columns, *wanted: str | None) -> list[str] | None:
    """The first column with the first of these roles that any has."""
    return next((values for name in wanted for has, values in columns if has == name), None)


def _sample_ids(columns: Columns, count: int, known: frozenset[str]) -> Sequence[str]:
    numbers = [str(number) for number in range(count + 1)]

    def merit(column: tuple[str | None, list[str]]) -> tuple[bool, bool, float, bool, bool]:
        has, values = column
        is_row_number = values in (numbers[1:], numbers[:-1]) and has not in ("sample", "id")
        share = round(known_share(values, known), 1)
        is_unique = len(set(values)) == count
        return not is_row_number, is_unique and share > 0, share, has in ("sample", "id"), is_unique

    candidates = [c for c in columns if c[0] in ("sample", "id", "marker", None)]
    return max(candidates or columns[:1], key=merit, default=(None, numbers[1:]))[1]


def _markers(columns: Columns, count: int, names_alleles: bool) -> Markers:
    ids = _first(columns, "marker", "id", None, "sample") or [""] * count
    references, others = _first(columns, "ref"), _first(columns, "alt")
    if references and others:
        alleles: list[str] | None = list(map("/".join, zip(references, others, strict=True)))
    else:  # a list of alleles does not say which of them a dosage counts
        alleles = (_first(columns, "alleles") or references) if names_alleles else None
    return Markers(ids, _first(columns, "chrom"), _first(columns, "pos"), alleles)
