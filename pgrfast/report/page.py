"""One offline HTML page, made of sections and blocks.

Every `str` is escaped. The one exception is the SVG of a `Figure`, which escapes its own text.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from markupsafe import Markup, escape

from pgrfast import __version__
from pgrfast.report.folder import Run
from pgrfast.report.palette import Palette
from pgrfast.report.tables import Columns, values_of

_PAGE_ROWS = 25


@dataclass(frozen=True)
class Tiles:
    """Headline figures, by what they count."""

    figures: Mapping[str, object]

    def __html__(self) -> Markup:
        tile = Markup("<div><b>{}</b>{}</div>")
        tiles = [tile.format(_shown(value, ""), name) for name, value in self.figures.items()]
        return Markup('<div class="tiles">{}</div>').format(Markup().join(tiles))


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
        return f'<i style="--c:{self.palette.color(self.name)}"></i>{escape(self.name)}'


@dataclass(frozen=True)
class Badge:
    """A status word."""

    text: str
    tone: Literal["bad", "warn", "good", "muted"] = "muted"

    def __html__(self) -> str:
        return f'<span class="badge {escape(self.tone)}">{escape(self.text)}</span>'


@dataclass(frozen=True)
class Details:
    """Blocks that fold out under a line of text."""

    summary: str
    blocks: Sequence["Block"]

    def __html__(self) -> Markup:
        folded = Markup("<details><summary>{}</summary>{}</details>")
        return folded.format(self.summary, _joined(self.blocks))


@dataclass(frozen=True)
class Table:
    """A table that sorts by any column and, if it is long, has a search box and pages.

    A cell is text, a number, None, a Swatch, a Badge or Details. `formats` gives a column's
    format specification, such as ".1%".
    """

    columns: Columns
    caption: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)

    def __html__(self) -> Markup:
        # Plain strings, since a template takes seconds over twenty thousand rows.
        headings, columns = [], []
        for heading, column in self.columns.items():
            values, spec = values_of(column), self.formats.get(heading, "")
            numeric = all(isinstance(value, int | float | None) for value in values)
            kind = " class=n" if numeric else ""
            headings.append(f"<th{kind}>{escape(heading)}")
            columns.append([f"<td{kind}>{_shown(value, spec)}" for value in values])
        rows = list(map("".join, zip(*columns, strict=True)))
        body = "".join(
            f"<tr{' hidden' if place >= _PAGE_ROWS else ''}>{row}" for place, row in enumerate(rows)
        )
        caption = f'<p class="caption">{escape(self.caption)}</p>' if self.caption else ""
        return Markup(
            f'<div class="table" data-page="{_PAGE_ROWS}">{caption}<div class="scroll"><table>'
            f"<thead><tr>{''.join(headings)}</thead><tbody>{body}</tbody></table></div></div>"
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


Block = str | Tiles | Notes | Details | Table | Figure  # a str is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]

    def __html__(self) -> Markup:
        return Markup("<h2>{}</h2>{}").format(self.title, _joined(self.blocks))


def render_page(
    title: str, subtitle: str, sections: Sequence[Section], run: Run | None = None
) -> str:
    """A page that needs no other file and no network. `run` adds how it was made."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("pgrfast.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    return templates.get_template("page.html").render(
        title=title, subtitle=subtitle, sections=sections, run=run, version=__version__
    )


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
