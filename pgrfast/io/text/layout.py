"""Find the header and the columns of calls in the first rows of a plain table."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from pgrfast.errors import InputError, file_error
from pgrfast.io.headings import ABOUT_MARKERS, ABOUT_SAMPLES, NAMING, mentions_a_fact, plain, role
from pgrfast.io.options import ReadOptions
from pgrfast.io.spelling import fold
from pgrfast.io.text.calls import DATES, is_date, shape, with_gaps
from pgrfast.io.text.document import Document, Row, filled

_EDGE = 40  # columns at the left of a table that are searched for known headings
_PROBE = 200  # cells of a row that are enough to tell what the row is
_DECORATION = re.compile(r"^(# ?)?\[\d+\]|[.:]GT$")  # from bcftools query and GATK
_FAMILY = {
    "count": "number", "fraction": "number", "size": "number", "numbers": "number",
    "letter": "letter", "letters": "letter", "split letters": "letter", "flag": "flag",
}  # fmt: skip


@dataclass(frozen=True)
class Layout:
    """Where a plain table keeps what. Columns `lead` to `stop` hold calls, the rest text."""

    header: list[str]  # a name per column; all empty if the table has no header
    lead: int
    stop: int
    first_line: int  # of the rows of calls
    annotations: list[Row]  # rows about the columns, above or below the header
    shapes: frozenset[str]  # those that the calls take
    name_column: int | None  # the first text column that holds anything
    some_names: list[str]  # in that column, for the first rows
    some_rows: list[list[str]]  # the first calls of those rows

    @cached_property
    def some_calls(self) -> frozenset[str]:
        return frozenset(chain.from_iterable(self.some_rows))

    @property
    def spells_out_missing(self) -> bool:
        """Whether a missing call is written as NA or the like, and never left blank."""
        has_blanks = any("" in cells for cells in self.some_rows if any(cells))
        return not has_blanks and any(cell and shape(cell) == "" for cell in self.some_calls)


def find_layout(document: Document, options: ReadOptions, known: frozenset[str]) -> Layout:
    """Tell titles, header and text columns from calls. `known` holds folded sample IDs."""
    top = _Top(document.rows, options, known)
    start = next(filter(top.starts_body, range(len(top.rows))), None)
    if start is None or not top.shapes:
        raise _no_calls(document)
    above, body = top.rows[:start], top.rows[start:]
    heading = max(filter(top.is_full, above), key=top.header_merit, default=None)
    header = _align_header(document, heading, body, top.width)
    if header[-1].endswith("GT"):
        header = [_DECORATION.sub("", name) for name in header]
    lead, stop = top.call_columns(header, body)
    if options.first_call_column is not None:
        lead = named_column(document, header, options.first_call_column)
    some_rows = [row.cells[lead : min(stop, lead + _PROBE)] for row in body]
    if lead >= stop or not top.are_calls(chain.from_iterable(some_rows), at_least=0.7):
        raise _no_calls(document)
    for name in options.other_columns:
        if plain(name) in map(plain, header[lead:stop]):
            problem = f"column {name!r} stands among the calls. Move it before or after them."
            raise file_error(document.path, problem)
    annotations = [
        row
        for row in above
        if heading and row is not heading and (top.is_full(row) or row.line > heading.line)
    ]
    columns = (["".join(row.cells[k : k + 1]) for row in body] for k in range(lead))
    named, names = next(((k, v) for k, v in enumerate(columns) if any(v)), (None, []))
    return Layout(
        header, lead, stop, body[0].line, annotations, top.shapes, named, names, some_rows
    )


class _Top:
    """Judges rows and columns by whether their cells have the shapes of this table's calls."""

    def __init__(self, rows: list[Row], options: ReadOptions, known: frozenset[str]) -> None:
        self.rows, self._known, self._missing = rows, known, options.missing_codes
        self._other = set(map(plain, options.other_columns))
        widths = Counter(len(row.cells) for row in rows)
        self.width = max(widths, key=lambda n: (widths[n] * (n - 1), n), default=0)
        # Calls surely lie past the middle, and past the headings that announce something else.
        self._start = max(1, self.width // 2, *map(self._past_headings, rows[:10]))
        self.shapes = self._call_shapes()

    def are_calls(self, cells: Iterable[str], at_least: float = 0.5, slips: int = 0) -> bool:
        zero = "count" if "count" in self.shapes else ""  # among letters, 0 is a missing call
        found = [zero if cell == "0" else shape(cell) for cell in with_gaps(cells, self._missing)]
        fitting = sum(name in self.shapes for name in found)
        others = len(found) - found.count("") - fitting
        return others <= slips or fitting >= at_least * (fitting + others)

    def is_about(self, name: str, cells: list[str]) -> bool:
        """Whether a line is what its heading announces, and no sample or marker of that name."""
        announced = role(name)
        if announced is None or plain(name) in self._other:
            return plain(name) in self._other
        if announced in NAMING or not self.are_calls(cells):
            return True
        if fold(name) in self._known:
            return False
        if "count" in self.shapes:  # alleles may be numbered, but not 0, 1 and 2
            return announced not in ("ref", "alt") or not {"0", "1", "2"}.issubset(cells)
        shapes = Counter(map(shape, cells))
        return (
            announced == "alleles"
            or shapes["letters"] + shapes["split letters"] <= shapes["letter"]
        )

    def is_full(self, row: Row) -> bool:
        """Tell a row that spans the table from a title. A header may name few of its columns."""
        cells = filled(row.cells)
        return len(cells) > 1 and min(2 * len(cells), 5 * sum(map(bool, cells))) >= self.width

    def starts_body(self, index: int) -> bool:
        row, below = self.rows[index], self.rows[index + 1 :]
        first = next(k for k, cell in enumerate(row.cells) if cell)
        has_header = any(map(self.is_full, self.rows[:index]))
        if self.is_about(row.name, self._probe(row)) or (role(row.name) and not has_header):
            return False
        if has_header and fold(row.name) in self._known:
            return True
        if not self.are_calls(self._probe(row), slips=has_header):
            return False
        if has_header:  # a row of chromosomes, say, has nothing where the others have their name
            is_nameless = all(any(other.cells[:first]) for other in below[-3:])
            return not (below and is_nameless and shape(row.cells[first]) in ("count", "size"))
        return self.is_full(row) and not first and not self._may_be_names(row, below)

    def header_merit(self, row: Row) -> tuple[int, bool, int]:
        names = set(self._probe(row))
        is_titled = any(role(cell) in NAMING for cell in row.cells[:_EDGE])
        return sum(fold(name) in self._known for name in names), is_titled, len(names)

    def call_columns(self, header: list[str], body: list[Row]) -> tuple[int, int]:
        rows = [row.cells for row in body if len(row.cells) >= len(header)]
        are_few = "size" not in self.shapes  # so that a column of different values holds IDs
        names = header[self._start : self._start + _PROBE]
        are_coded = sum(map(_has_digit, names)) > 0.9 * len(names)

        def is_text(column: int) -> bool:
            name, values = header[column], [cells[column] for cells in rows]
            if len(set(values)) == len(values) > (8 if column else 3) and (are_few or not column):
                return True
            if self.is_about(name, values):
                return True
            if column and fold(name) in self._known:
                return False
            if are_coded and not _has_digit(name) and mentions_a_fact(name):
                return True
            if not name and not any(values):
                return column < self._start
            return not self.are_calls(values, slips=min(1, column))

        def is_before_text(column: int) -> bool:
            """As a numbered chromosome is, which looks like calls, before the position."""
            if column + 2 >= len(header) or not is_text(column + 1):
                return False
            is_position = all(shape(cells[column + 1]) == "size" for cells in rows)
            is_named = role(header[column + 1]) in ABOUT_MARKERS | ABOUT_SAMPLES
            return column == 0 or is_position or is_named

        lead, stop = next((k for k, name in enumerate(header) if name), 0), len(header)
        stop -= 3 * (header[-3:] == ["", "X", "Y"])  # GenAlEx's coordinates, after a gap
        while lead < stop and (is_text(lead) or is_before_text(lead)):
            lead += 1
        while lead < stop and is_text(stop - 1):
            stop -= 1
        return lead, stop

    def _probe(self, row: Row) -> list[str]:
        return row.cells[self._start : self._start + _PROBE]

    def _past_headings(self, row: Row) -> int:
        edge = row.cells[: min(_EDGE, len(filled(row.cells)) - 1)]
        named = [column for column, cell in enumerate(edge) if role(cell)]
        return named[-1] + 1 if len(named) > 1 and 2 * len(named) > named[-1] else 0

    def _call_shapes(self) -> frozenset[str]:
        rows = [row for row in self.rows if len(row.cells) == self.width and any(self._probe(row))]
        cells = [cell for row in rows[len(rows) // 2 :] for cell in self._probe(row)]
        seen = Counter(shape(cell) for cell in with_gaps(cells, self._missing) if cell != "0")
        zeros = cells.count("0")
        families = Counter({"number": zeros // 8} if zeros else {})
        for name, count in seen.items():
            if name:
                families[_FAMILY[name]] += count
        if not families:
            return frozenset()
        family = families.most_common(1)[0][0]
        shapes = {name for name in seen if name and _FAMILY[name] == family}
        if seen["size"] <= max(seen["count"], zeros // 4) and not seen["numbers"]:
            shapes.discard("size")  # a stray position or total
        if "letter" in shapes:
            shapes |= {"letters", "split letters"}
        if "numbers" in shapes:
            shapes.add("size")
        return frozenset(shapes | {"count"} if family == "number" else shapes)

    def _may_be_names(self, row: Row, below: list[Row]) -> bool:
        """Numbers make good names too, but names do not repeat and are not met again as calls."""
        if len(row.cells) == self.width - 1:
            return True
        if not all(self.are_calls(self._probe(other)) for other in below[:2]):
            return True  # counts above the header, as GenAlEx writes them
        values = list(filter(None, row.cells[1 : 2 * _PROBE]))
        later = {cell for other in below for cell in other.cells[1 : 2 * _PROBE]}
        probed = list(filter(None, self._probe(row)))
        return len(set(probed)) == len(probed) and not later.issuperset(values[len(values) // 2 :])


def _align_header(document: Document, top: Row | None, body: list[Row], width: int) -> list[str]:
    """Give each column its name, allowing for R's header, which has none for the row names."""
    used = max((len(filled(row.cells)) for row in body if len(row.cells) == width), default=width)
    if top is None:
        return [""] * used
    names = list(filled(top.cells))
    if "" in names[len(names) // 2 :]:  # one name for several columns, and so blanks at the end
        step = len(names) - max(k for k, name in enumerate(names[:-1]) if name or not k) - 1
        return names + [""] * max(used - len(names), min(step - 1, width - len(names)))
    if len(names) == used - 1:
        titles_first = not names[0] or role(names[0]) in NAMING
        if not (titles_first and all(shape(_second(row)) is not None for row in body[:3])):
            return ["", *names]
    if len(top.cells) == width - 1 == used and names[0] and not role(names[0]):
        used = width  # R's header above an empty last column, or separators that end the rows
    if len(names) < used:
        problem = f"the header names {len(names):,} columns, but the rows below have {used:,}."
        raise file_error(document.path, f"{problem} Give every column a name.", top.line)
    return names


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))


def _second(row: Row) -> str:
    return "".join(row.cells[1:2])


def named_column(document: Document, header: Sequence[str], given: str | int) -> int:
    """The column that --first-call-column names."""
    wanted = str(given)
    if wanted in header and not wanted.isdecimal():
        return header.index(wanted)
    if wanted.isdecimal() and 1 <= int(wanted) <= len(header):
        return int(wanted) - 1
    problem = f"no column is called {wanted!r}. Give --first-call-column a heading, or a number."
    raise file_error(document.path, problem)


def _no_calls(document: Document) -> InputError:
    for row in document.rows:
        dates = list(filter(is_date, row.cells[:_PROBE]))
        if len(dates) > max(3, len(row.cells[:_PROBE]) // 5):
            return file_error(document.path, f"{dates[0]!r} is no call. {DATES}", row.line)
    return file_error(
        document.path,
        "no columns of genotype calls were found. Check that this is the genotype file and not, "
        "say, the passport table. Unusual cells for no call can be named with --missing-code.",
    )
