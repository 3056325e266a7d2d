"""Find the header and the columns of calls in the first rows of a plain table."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pgrfast.errors import file_error
from pgrfast.io.text.calls import shape, tidy
from pgrfast.io.text.document import Document, Row
from pgrfast.io.text.headings import ABOUT_MARKERS, ABOUT_SAMPLES, role

_EDGE = 40  # columns at either side of a table that may hold something other than calls
_PROBE = 200  # cells of a row that are enough to tell what the row is
_FAMILY = {
    "count": "number", "fraction": "number", "size": "number", "numbers": "number",
    "letter": "letter", "letters": "letter", "split letters": "letter", "flag": "flag",
}  # fmt: skip
_COPY_SUFFIX = re.compile(r"[\W_]*(allele[\W_]*)?[0-9a-f]$", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where a plain table keeps what. Columns `lead` to `stop` hold calls, the rest text."""

    header: list[str]  # a name per column; all empty if the table has no header
    lead: int
    stop: int
    body: list[Row]  # the first rows of calls
    annotations: list[Row]  # full rows about the columns, above or below the header
    shapes: frozenset[str]  # of the calls in `body`

    @property
    def is_packed(self) -> bool:
        """Whether the cells are too long to be single allele sizes, as 120124 is."""
        return any(len(cell) > 4 and cell.isdigit() for cell in self._some_calls)

    @property
    def has_only_bases(self) -> bool:
        """Whether the cells are single bases, with no letter for a heterozygote."""
        letters = {tidy(cell) for cell in self._some_calls if shape(cell) and cell != "0"}
        return bool(letters) and letters <= set("ACGT")

    @property
    def _some_calls(self) -> set[str]:
        return {cell for row in self.body for cell in _probe(row.cells[self.lead : self.stop])}


def find_layout(
    document: Document, first_column: str | int | None, known: frozenset[str]
) -> Layout:
    """Tell titles, header and text columns from calls. `known` holds folded sample IDs."""
    rows = document.rows
    width = _usual_width(rows)
    shapes = _call_shapes([row for row in rows if _is_full(row, width)], width)
    start = next((i for i in range(len(rows)) if _starts_body(rows, i, width, shapes)), None)
    if start is None:
        raise file_error(
            document.path,
            "no rows of genotype calls were found. "
            "Check that this is the genotype file and not, say, the passport table.",
        )
    body = rows[start:]
    above = [row for row in rows[:start] if _is_full(row, width)]
    top = max(above, key=lambda row: _header_merit(row, known), default=None)
    header = _align_header(document, top, body, width)
    lead, stop = _call_columns(header, body, shapes, known)
    if first_column is not None:
        lead = _named_column(document, header, str(first_column))
    if lead >= stop:
        raise file_error(
            document.path,
            "no column holds genotype calls. "
            "Check that this is the genotype file, or name the first column of calls with "
            "--first-call-column.",
        )
    return Layout(header, lead, stop, body, [row for row in above if row is not top], shapes)


def columns_per_call(names: Sequence[str]) -> int:
    """Count the columns per call in a header such as `L1,,L2,` or `L1a,L1b,L2a,L2b`."""
    for size in (2, 3, 4, 6, 8):
        if len(names) % size == 0 and _grouped(names, size):
            return size
    return 1


def common_name(names: Sequence[str]) -> str | None:
    """Give what the headings of one call's columns share, or None if they are unrelated."""
    first, *rest = names
    stem = _COPY_SUFFIX.sub("", first)
    if all(name in ("", first) or _COPY_SUFFIX.sub("", name) == first for name in rest):
        return first or None
    return stem if stem and all(_COPY_SUFFIX.sub("", name) == stem for name in rest) else None


def fold(name: str) -> str:
    """Reduce an ID to what must agree for it to count as a known sample."""
    return "".join(name.split()).casefold()


def _grouped(names: Sequence[str], size: int) -> bool:
    stems = set()
    for start in range(0, len(names), size):
        stem = common_name(names[start : start + size])
        if stem is None or stem in stems:
            return False
        stems.add(stem)
    return True


def _usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width] * (width - 1), width))


def _probe(cells: Sequence[str]) -> Sequence[str]:
    """A spread of the cells in the right half of a row, which is where calls surely are."""
    return cells[max(1, len(cells) // 2) :: 1 + len(cells) // (2 * _PROBE)]


def filled(cells: Sequence[str]) -> Sequence[str]:
    """The cells up to the last that holds anything."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _call_shapes(rows: Sequence[Row], width: int) -> frozenset[str]:
    """The shapes that this table's calls take."""
    lower = rows[len(rows) // 2 :]
    cells = [_probe(filled(row.cells[:width])) for row in lower]
    seen = Counter(shape(cell) for row in cells for cell in row)
    zeros = sum(row.count("0") for row in cells)  # among letters, 0 is a missing call
    families: Counter[str] = Counter(number=-zeros) if zeros else Counter()
    for name, count in seen.items():
        if name:
            families[_FAMILY[name]] += count
    if not families:
        return frozenset()
    family = families.most_common(1)[0][0]
    shapes = {name for name in seen if name and _FAMILY[name] == family}
    if seen["size"] <= max(seen["count"] - zeros, zeros // 4) and not seen["numbers"]:
        shapes.discard("size")  # a stray position or total
    if "letter" in shapes:
        shapes |= {"letters", "split letters"}
    if shapes & {"size", "numbers"}:
        shapes |= {"size", "count"}
    return frozenset(shapes | {"count"} if "fraction" in shapes else shapes)


def _mostly_calls(cells: Iterable[str], shapes: frozenset[str]) -> bool:
    found = [shape(cell) for cell in cells if cell != "0"]  # 0 is a call or missing everywhere
    fitting = sum(name in shapes for name in found)
    return 2 * fitting >= len(found) - found.count("")


def _is_full(row: Row, width: int) -> bool:
    """Tell a row that spans the table from a title; a header may name every fourth column only."""
    cells = filled(row.cells)
    return len(cells) > 1 and 2 * len(cells) >= width and 5 * sum(map(bool, cells)) >= width


def _starts_body(rows: Sequence[Row], index: int, width: int, shapes: frozenset[str]) -> bool:
    cells, below = rows[index].cells, rows[index + 1 :]
    first = next(i for i, cell in enumerate(cells) if cell)
    has_header = any(_is_full(row, width) for row in rows[:index])
    if not shapes or not _mostly_calls(_probe(filled(cells)), shapes):
        return False
    if below and all(any(row.cells[:first]) for row in below[-3:]):
        return False  # nothing where the other rows have their name
    if has_header:
        return role(cells[first]) not in {"chrom", "pos", "marker fact", "species", "group"}
    if not _is_full(rows[index], width) or role(cells[first]) or len(cells) == width - 1:
        return False
    # Numbers make good names too, but names do not repeat and are not met again as calls.
    values = [cell for cell in _probe(cells) if cell]
    later = {cell for row in below for cell in _probe(row.cells)}
    if not all(_mostly_calls(_probe(filled(row.cells)), shapes) for row in below[:2]):
        return False  # counts above the header, as GenAlEx writes them
    return len(set(values)) < len(values) or later.issuperset(values)


def _header_merit(row: Row, known: frozenset[str]) -> tuple[int, bool, int]:
    names = set(_probe(row.cells))
    titled = any(role(cell) in ("marker", "sample", "id") for cell in row.cells[:_EDGE])
    return sum(fold(name) in known for name in names), titled, len(names)


def _align_header(document: Document, top: Row | None, body: list[Row], width: int) -> list[str]:
    """Give each column its name, allowing for R's header, which has none for the row names."""
    used = max((len(filled(row.cells)) for row in body if len(row.cells) == width), default=width)
    if top is None:
        return [""] * width
    names = list(filled(top.cells))
    has_blanks = "" in names[len(names) // 2 :]
    if len(names) == used - 1 and not has_blanks:
        titles_first = not names[0] or role(names[0]) in ("marker", "sample", "id")
        if not (titles_first and all(shape(row.cells[1]) is not None for row in body[:3])):
            return ["", *names]
    if len(names) < used and not has_blanks:
        raise file_error(
            document.path,
            f"the header names {len(names):,} columns, but the rows below have {used:,}. "
            "Give every column a name.",
            top.line,
        )
    return names + [""] * (used - len(names))


def _call_columns(
    header: list[str], body: list[Row], shapes: frozenset[str], known: frozenset[str]
) -> tuple[int, int]:
    rows = [row.cells for row in body if len(row.cells) >= len(header)]

    def is_text(column: int) -> bool:
        values = [cells[column] for cells in rows]
        if column == 0 and len(set(values)) == len(values) > 3:
            return True
        if column and fold(header[column]) in known and not role(header[column]):
            return False
        if column < len(header) // 2 and not header[column] and not any(values):
            return True
        return role(header[column]) is not None or not _mostly_calls(values, shapes)

    def is_surely_text(column: int) -> bool:
        if column >= len(header) - 1:
            return False
        positions = all(shape(cells[column]) == "size" for cells in rows) and "size" not in shapes
        return positions or role(header[column]) in ABOUT_MARKERS | ABOUT_SAMPLES

    lead = 0
    while lead < len(header) and (
        is_text(lead)
        or is_surely_text(lead + 1)  # a numbered chromosome looks like calls
        or (lead == 0 and any(header) and (not header[0] or is_text(min(1, len(header) - 1))))
    ):
        lead += 1
    stop = len(header)
    while stop > lead and is_text(stop - 1):
        stop -= 1
    return lead, stop


def _named_column(document: Document, header: list[str], wanted: str) -> int:
    if wanted in header:
        return header.index(wanted)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(header):
        return int(wanted) - 1
    raise file_error(
        document.path,
        f"no column is called {wanted!r}. "
        "Give --first-call-column a heading, or a column's number counting from 1.",
    )
