"""One offline HTML page, made of sections and blocks.

Every `str` is escaped. The one exception is the SVG of a `Figure`, which escapes its own text.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from types import NoneType
from typing import Literal

from markupsafe import Markup, escape

from pgrfast import __version__
from pgrfast.io.csv_tables import Columns, values_of
from pgrfast.io.result_folder import Run
from pgrfast.report.palette import Palette

Tone = Literal["bad", "warn", "good", "muted"]

CHANCE = "chance"  # a format: whole percentages that never round to certainty

_TEMPLATES = Path(__file__).parent / "templates"
_PAGE_ROWS = 25
_SEARCHED_ROWS = 10
_NAMED_FILES = 6
_LONGEST_UNBROKEN = 26


@dataclass(frozen=True)
class Tiles:
    """Headline figures, by what they count. A figure of zero loses its tone."""

    figures: Mapping[str, object]
    tones: Mapping[str, Tone] = field(default_factory=dict)

    def __html__(self) -> Markup:
        tile = Markup('<div class="{}"><b>{}</b>{}</div>')
        tiles = [
            tile.format(self.tones.get(name, "") if value else "", _shown(value, ""), name)
            for name, value in self.figures.items()
        ]
        return Markup('<div class="tiles">{}</div>').format(Markup().join(tiles))


@dataclass(frozen=True)
class Steps:
    """Things to do: each one's words in bold, and the rest."""

    steps: Mapping[str, str]

    def __html__(self) -> Markup:
        items = [Markup("<li><b>{}</b> {}</li>").format(*step) for step in self.steps.items()]
        return Markup('<ul class="steps">{}</ul>').format(Markup().join(items))


@dataclass(frozen=True)
class Notes:
    """A list of remarks; nothing if there are none."""

    lines: Sequence[str]

    def __html__(self) -> Markup:
        items = Markup().join(Markup("<li>{}</li>").format(line) for line in self.lines)
        return items and Markup('<ul class="notes">{}</ul>').format(items)


@dataclass(frozen=True)
class Swatch:
    """A class's name beside its colour."""

    name: str | None
    palette: Palette

    def __html__(self) -> str:
        if not isinstance(self.name, str):
            return ""
        name: str = escape(self.name)
        if len(self.name) > _LONGEST_UNBROKEN:
            name = f"<span class=long>{name}</span>"
        return f'<i style="--c:{self.palette.color(self.name)}"></i>{name}'


@dataclass(frozen=True)
class Dots:
    """The colours of several classes in a row, without their names."""

    codes: Sequence[int]
    palette: Palette

    def __html__(self) -> str:
        return "".join(f'<i style="--c:{self.palette.color(code)}"></i>' for code in self.codes)


@dataclass(frozen=True)
class Badge:
    """A status word."""

    text: str
    tone: Tone = "muted"

    def __html__(self) -> str:
        return f'<span class="badge {escape(self.tone)}">{escape(self.text)}</span>'


@dataclass(frozen=True)
class Details:
    """Blocks that fold out under a line of text."""

    summary: str
    blocks: Sequence["Block"]
    is_open: bool = False

    def __html__(self) -> str:
        summary = f"<summary>{escape(self.summary)}</summary>"
        return (
            f"<details{' open' * self.is_open}>{summary}<div>{_joined(self.blocks)}</div></details>"
        )


@dataclass(frozen=True)
class Table:
    """A table that sorts by any column and, if it is long, has a search box and pages.

    A cell is text, a number, None, a Swatch, Dots, a Badge or Details. `formats` gives a column's
    format specification, such as ".1%", or CHANCE. If `file` has the same rows, the table stops at
    `most_bytes` and refers to it.
    """

    columns: Columns
    caption: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)
    file: str = ""
    most_bytes: float = 400_000

    def __html__(self) -> str:
        headings, columns = [], []
        for heading, column in self.columns.items():
            values, spec = values_of(column), self.formats.get(heading, "")
            numeric = set(map(type, values)) <= {bool, int, float, NoneType}
            kind = " class=n" if numeric else ""
            headings.append(f"<th{kind}>{escape(heading)}")
            distinct = {id(value): value for value in values}  # rows share swatches and badges
            shown = {key: f"<td{kind}>{_shown(value, spec)}" for key, value in distinct.items()}
            columns.append([shown[id(value)] for value in values])
        rows = [
            f"<tr{' hidden' * (place >= _PAGE_ROWS)}>{''.join(cells)}"
            for place, cells in enumerate(zip(*columns, strict=True))
        ]
        caption = self.caption
        if self.file:
            sizes = accumulate(len(row.encode(errors="replace")) for row in rows)
            if (fitting := sum(size <= self.most_bytes for size in sizes)) < len(rows):
                caption += f" The first {fitting:,} of {len(rows):,}; {self.file} has them all."
                del rows[fitting:]
        is_searched = bool(self.file) or len(rows) > _SEARCHED_ROWS
        paged = f" data-page={_PAGE_ROWS}" if is_searched else ""
        return (
            f"<div class=table{paged}>{caption and f'<p class=caption>{escape(caption)}</p>'}"
            f"<div class=scroll><table><thead><tr>{''.join(headings)}"
            f"<tbody>{''.join(rows)}</table></div></div>"
        )


@dataclass(frozen=True)
class Figure:
    """One drawing from `plots` or `tree_plot`, or several in a grid, over one legend."""

    svg: str | Sequence[str]
    caption: str = ""
    legend: Palette | None = None

    def __html__(self) -> Markup:
        drawings = Markup(self.svg if isinstance(self.svg, str) else "".join(self.svg))
        keys = Markup().join(_legend_keys(self.legend)) if self.legend else ""
        return Markup(
            '<figure><div class="drawings">{}</div><div class="legend">{}</div>'
            "<figcaption>{}</figcaption></figure>"
        ).format(drawings, keys, self.caption)


Block = str | Tiles | Steps | Notes | Details | Table | Figure  # a str is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    @cached_property
    def html(self) -> Markup:
        return Markup("<h2>{}</h2>{}").format(self.title, _joined(self.blocks))


def render_page(
    title: str, subtitle: str, sections: Sequence[Section], run: Run | None = None
) -> str:
    """A page that needs no other file and no network. `run` adds how it was made."""
    link = Markup('<a href="#section-{}">{}</a>')
    section = Markup('<section id="section-{}">{}</section>\n')
    numbered = list(enumerate(sections, 1))
    page = _template("page.html").format(
        title=title,
        subtitle=subtitle,
        links=Markup().join(link.format(number, part.title) for number, part in numbered),
        sections=Markup().join(section.format(number, part.html) for number, part in numbered),
        footer=_origin(run),
        style=_template("page.css"),
        script=_template("page.js"),
    )
    return str(page)  # as Markup it would escape whatever is added to it


def _template(name: str) -> Markup:
    return Markup((_TEMPLATES / name).read_text("utf-8"))


def _origin(run: Run | None) -> str:
    words = f"Made by pgrfast {__version__}"
    if run is None:
        return f"{words}."
    if names := [file.name for file in run.files]:
        words += f" from {', '.join(names[:_NAMED_FILES])}"
    if len(names) > _NAMED_FILES:
        words += f" and {len(names) - _NAMED_FILES} more files"
    return f"{words}. run.json has the options, the seed and the checksums."


def _joined(blocks: Iterable[Block]) -> Markup:
    paragraph = Markup("<p>{}</p>")
    return Markup().join(
        paragraph.format(block) if isinstance(block, str) else escape(block) for block in blocks
    )


def _shown(value: object, spec: str) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if spec == CHANCE and isinstance(value, int | float):
        return "&gt;99%" if value > 0.99 else "&lt;1%" if value < 0.01 else f"{value:.0%}"
    if isinstance(value, int):
        return format(value, spec or ",")
    if isinstance(value, float):
        return format(value, spec or (",.0f" if abs(value) >= 1000 else ".3g"))
    return escape(value)


def _legend_keys(palette: Palette) -> Iterable[Markup]:
    key = Markup(
        '<button data-key="{}" aria-pressed="false"><svg viewBox="-6 -6 12 12">'
        '<path d="M0 0{}" fill="{}"/></svg>{}</button>'
    )
    for code, name in enumerate(palette.classes):
        yield key.format(code, palette.shape(code), palette.color(code), name)
