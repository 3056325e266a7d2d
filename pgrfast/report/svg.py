"""The pieces that all figures are made of. Every text passes through `escape`."""

import html
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

INK = "#1f2933"
RULE = "#e1e5ea"
MARK = "#111111"
ITALIC = 'font-style="italic"'  # a class
BOLD = 'font-weight="700" font-size="11"'  # a marked sample
LETTER_WIDTH = 7.0  # on average, at the figures' font size

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

Floats = NDArray[np.float64]


def escape(words: object) -> str:
    return html.escape(_NOT_XML.sub("\ufffd", str(words)))


def document(width: float, height: float, description: str, parts: Iterable[str]) -> str:
    """An SVG that stands alone as a file, and can be set into a page as it is."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" role="img" aria-label="{escape(description)}" '
        f'font-family="system-ui, sans-serif" font-size="12" fill="{INK}">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )


def text(
    x: float, y: float, words: object, anchor: str = "start", turn: float = 0, style: str = ""
) -> str:
    """Text centred on the height `y`, and turned by some degrees about its anchor."""
    turned = f' transform="rotate({turn:.1f} {x:.1f} {y:.1f})"' if turn else ""
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em" text-anchor="{anchor}"{turned} {style}>'
        f"{escape(words)}</text>"
    )


def path(commands: str, style: str, tip: str = "") -> str:
    """A path, with the words that show when the pointer rests on it."""
    ending = f"><title>{escape(tip)}</title></path>" if tip else "/>"
    return f'<path d="{commands}" {style}{ending}' if commands else ""


def stroke(color: str, width: float = 1) -> str:
    return f'fill="none" stroke="{color}" stroke-width="{width:g}"'


def of_class(code: int, parts: Iterable[str]) -> str:
    """Group the parts that a click on the legend brings forward."""
    return f'<g data-class="{code}">{"".join(parts)}</g>'


def ring(x: float, y: float, tip: str, radius: float = 8) -> str:
    """The mark of a suspect."""
    return (
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}" {stroke(MARK, radius / 5)} '
        f'pointer-events="all"><title>{escape(tip)}</title></circle>'
    )


def shortened(words: str, most: int) -> str:
    """Cut the middle from a long name, since names tend to differ at their ends."""
    return words if len(words) <= most else f"{words[: most // 2]}…{words[1 - (most + 1) // 2 :]}"


def width_of(names: Iterable[str]) -> float:
    return LETTER_WIDTH * max(map(len, names), default=0)


def round_step(span: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that is `span` or more."""
    power = 10.0 ** math.floor(math.log10(span))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= span * 0.999)


@dataclass(frozen=True)
class Scale:
    """Maps the values from `low` to `high` onto the page from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: ArrayLike, start: float, end: float) -> "Scale":
        finite = np.asarray(values, float)
        finite = finite[np.isfinite(finite)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        margin = 0.04 * (high - low) if high - low > 1e-9 * max(abs(high), 1) else 0.5
        return cls(low - margin, high + margin, start, end)

    def __call__(self, values: ArrayLike) -> Any:
        share = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        step = round_step((self.high - self.low) / max(3, abs(self.end - self.start) / 45))
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [(float(self(k * step)), f"{k * step:,.6g}") for k in steps]


def axes(
    x: Scale,
    y: Scale,
    labels: tuple[str, str, str],
    x_ticks: Sequence[tuple[float, str]] | None = None,
) -> list[str]:
    """Grid lines, tick labels, and the `labels` of x, of y and of the whole."""
    x_label, y_label, title = labels
    across, middle = x.ticks() if x_ticks is None else x_ticks, (x.start + x.end) / 2
    grid = "".join(f"M{x.start} {at:.1f}H{x.end}" for at, _ in y.ticks())
    if x_ticks is None:
        grid += "".join(f"M{at:.1f} {y.start}V{y.end}" for at, _ in across)
    return [
        path(grid, stroke(RULE)),
        path(f"M{x.start} {y.end}V{y.start}H{x.end}", stroke("#9aa3ad")),
        *(text(at, y.start + 13, words, "middle") for at, words in across),
        *(text(x.start - 6, at, words, "end") for at, words in y.ticks()),
        text(middle, y.start + 34, x_label, "middle"),
        text(12, (y.start + y.end) / 2, y_label, "middle", -90),
        text(middle, 12, title, "middle", style='font-weight="600" font-size="13"'),
    ]
