"""Scatter plots, heat maps, lines and boxes as SVG text, drawn in milliseconds."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from pgrfast.report import svg
from pgrfast.report.palette import Palette
from pgrfast.report.svg import Floats, Scale

_LEFT, _TOP, _RIGHT, _BOTTOM = 62, 28, 16, 48
_MOST_NAMED_POINTS = 2500  # above this only marked points tell their names
_MOST_WRITTEN_MARKS = 30
_MOST_WRITTEN_CLASSES = 60
_REACHES = (14, 30, 48, 70, 95)
_WAYS = np.array(
    [(1, 0), (-1, 0), (0, -1), (0, 1), (0.7, -0.7), (-0.7, -0.7), (0.7, 0.7), (-0.7, 0.7)]
)
_HALO = 'stroke="#fff" stroke-width="3" paint-order="stroke" pointer-events="none"'


def scatter_plot(
    x: ArrayLike,
    y: ArrayLike,
    codes: ArrayLike,
    palette: Palette,
    *,
    names: Sequence[str] | None = None,
    marked: ArrayLike | None = None,
    x_label: str = "",
    y_label: str = "",
    y_line: float | None = None,
    name_classes: bool = True,
    size: tuple[int, int] = (900, 600),
) -> str:
    """Points by class, with rings around the `marked`. A point with a NaN is left out."""
    width, height = size
    across = Scale.around(x, _LEFT, width - _RIGHT)
    up = Scale.around(np.append(y, np.nan if y_line is None else y_line), height - _BOTTOM, _TOP)
    points, classes = np.column_stack([across(x), up(y)]), np.asarray(codes)
    shown = np.isfinite(points).all(axis=1)
    parts = svg.axes(across, up, (x_label, y_label, ""))
    if y_line is not None:
        dashed = svg.stroke(svg.INK) + ' stroke-dasharray="5 4"'
        parts.append(svg.path(f"M{across.start} {up(y_line):.1f}H{across.end}", dashed))

    def tip(point: int) -> str:
        label = palette.name(classes[point])
        return label if names is None else f"{names[point]}: {label}"

    # Large classes go underneath.
    members = {
        k: np.flatnonzero(shown & (classes == k)) for k in np.unique(classes[shown]).tolist()
    }
    members = dict(sorted(members.items(), key=lambda item: -len(item[1])))
    for code, rows in members.items():
        tips = list(map(tip, rows.tolist())) if len(points) <= _MOST_NAMED_POINTS else None
        parts.append(svg.of_class(code, [_markers(points[rows], code, palette, tips)]))
    rings = np.flatnonzero(shown & np.asarray(False if marked is None else marked, bool)).tolist()
    radius = 8 if len(rings) <= _MOST_WRITTEN_MARKS else 5
    for k in rings:  # drawn again, since another class may have covered it
        (a, b), code = points[k].tolist(), int(classes[k])
        point = svg.path(f"M{a:.1f} {b:.1f}{palette.shape(code)}", f'fill="{palette.color(code)}"')
        parts.append(svg.of_class(code, [point, svg.ring(a, b, tip(k), radius)]))
    writer = _Writer(points[shown], width, height)
    if name_classes and len(members) > 1:
        for code in [code for code in members if code >= 0][:_MOST_WRITTEN_CLASSES]:
            cloud = points[members[code]]
            middle = cloud[np.abs(cloud - np.median(cloud, axis=0)).sum(axis=1).argmin()]
            name = writer.name(middle, palette.brief(code), palette.color(code), svg.ITALIC)
            parts.append(svg.of_class(code, [name]))
    if names is not None and len(rings) <= _MOST_WRITTEN_MARKS:
        parts += [writer.name(points[k], names[k], svg.MARK, svg.BOLD, radius) for k in rings]
    return svg.document(width, height, f"Scatter plot of {y_label} against {x_label}", parts)


def heat_map(
    counts: ArrayLike,
    row_names: Sequence[str],
    column_names: Sequence[str],
    *,
    row_label: str = "Recorded",
    column_label: str = "Called",
) -> str:
    """Counts shaded by their share of the row: blue where the names agree, else orange."""
    values = np.asarray(counts, float)
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1e-300)
    cell = int(np.clip(620 // max(*values.shape, 1), 19, 40))
    rows = [svg.shortened(name, 34) for name in row_names]
    columns = [svg.shortened(name, 34) for name in column_names]
    left, top = 36 + svg.width_of(rows), 38 + 0.87 * svg.width_of(columns)
    right, bottom = left + cell * len(columns), top + cell * len(rows)
    grid = "".join(f"M{left} {top + cell * k}H{right}" for k in range(len(rows) + 1))
    grid += "".join(f"M{left + cell * k} {top}V{bottom}" for k in range(len(columns) + 1))
    parts = [
        svg.path(grid, svg.stroke(svg.RULE)),
        svg.text(10, (top + bottom) / 2, row_label, "middle", -90, 'font-weight="600"'),
        svg.text((left + right) / 2, 10, column_label, "middle", style='font-weight="600"'),
        *(svg.text(left - 6, top + cell * (k + 0.5), name, "end") for k, name in enumerate(rows)),
        *(svg.text(left + cell * (k + 0.5), top - 7, n, turn=-60) for k, n in enumerate(columns)),
    ]
    for row, column in np.argwhere(values > 0).tolist():
        x, y, share = left + cell * column, top + cell * row, shares[row, column]
        color = "#1f5f9e" if row_names[row] == column_names[column] else "#c8500a"
        count = f"{values[row, column]:.{0 if values[row, column] >= 10 else 1}f}".removesuffix(
            ".0"
        )
        tip = f"{row_label} {row_names[row]}, {column_label.lower()} {column_names[column]}"
        fill = f'fill="{color}" fill-opacity="{0.16 + 0.84 * share:.2f}"'
        parts.append(svg.path(f"M{x} {y}h{cell}v{cell}h-{cell}z", fill, f"{tip}: {count}"))
        font = f'font-size="{min(12, 1.6 * (cell - 2) / len(count)):.0f}" pointer-events="none"'
        ink = ' fill="#fff"' if share > 0.6 else ""
        parts.append(svg.text(x + cell / 2, y + cell / 2, count, "middle", style=font + ink))
    width = right + 8 + 0.5 * svg.width_of(columns)
    return svg.document(width, bottom + 8, f"{row_label} against {column_label}", parts)


def line_plot(
    x: ArrayLike,
    series: Mapping[str, ArrayLike],
    palette: Palette,
    *,
    bands: Mapping[str, tuple[ArrayLike, ArrayLike]] | None = None,
    x_label: str = "",
    y_label: str = "",
    title: str = "",
    y_range: tuple[float, float] | None = None,
    size: tuple[int, int] = (480, 340),
    marked: bool = True,
) -> str:
    """A line for each of the palette's names, with a shaded band from low to high if given."""
    width, height = size
    bands = bands or {}
    heights = [np.asarray(values, float).ravel() for values in (*series.values(), *bands.values())]
    across = Scale.around(x, _LEFT, width - _RIGHT)
    up = Scale.around(y_range or np.concatenate(heights), height - _BOTTOM, _TOP)

    def placed(values: ArrayLike) -> Floats:
        points = np.column_stack([across(x), up(values)])
        return points.compress(np.isfinite(points).all(axis=1), axis=0)

    parts = svg.axes(across, up, (x_label, y_label, title))
    for name, (low, high) in bands.items():
        outline = _through(np.vstack([placed(low), placed(high)[::-1]]))
        fill = f'fill="{palette.color(name)}" fill-opacity=".13"'
        parts.append(svg.of_class(palette.code(name), [svg.path(outline, fill)]))
    for name, values in series.items():
        code, points = palette.code(name), placed(values)
        line = svg.path(_through(points), svg.stroke(palette.color(code), 2), name)
        marks = [_markers(points, code, palette, None)] if marked else []
        parts.append(svg.of_class(code, [line, *marks]))
    return svg.document(width, height, title or f"{y_label} against {x_label}", parts)


def box_plot(
    groups: Sequence[str],
    series: Mapping[str, ArrayLike],
    palette: Palette,
    *,
    x_label: str = "",
    y_label: str = "",
    title: str = "",
    y_range: tuple[float, float] | None = None,
    size: tuple[int, int] = (900, 340),
) -> str:
    """A box for each group and name, from rows of: low, quartile, median, quartile, high."""
    width, height = size
    across = Scale(-0.5, len(groups) - 0.5, _LEFT, width - _RIGHT)
    up = Scale.around(y_range or np.array([*series.values()]), height - _BOTTOM, _TOP)
    centres = across(np.arange(len(groups)))
    ticks = list(zip(centres, groups, strict=True))
    parts = svg.axes(across, up, (x_label, y_label, title), ticks)
    pitch = min(30, 0.8 * (across(1) - across(0)) / len(series))
    half = 0.38 * pitch
    for place, (name, boxes) in enumerate(series.items()):
        color, shift = palette.color(name), pitch * (place - (len(series) - 1) / 2)
        style = f'stroke="{color}" fill="{color}" fill-opacity=".3"'
        drawn = []
        for x, group, box in zip(centres + shift, groups, np.asarray(boxes, float), strict=True):
            if np.isfinite(box).all():
                low, lower, median, upper, high = up(box).round(1)
                left, right = f"{x - half:.1f}", f"{x + half:.1f}"
                whiskers = f"M{x:.1f} {low}V{lower}M{x:.1f} {upper}V{high}"
                outline = f"M{left} {lower}H{right}V{upper}H{left}z{whiskers}"
                drawn.append(svg.path(outline, style, f"{name}, {group}: median {box[2]:.3g}"))
                drawn.append(svg.path(f"M{left} {median}H{right}", svg.stroke(color, 2.5)))
        parts.append(svg.of_class(palette.code(name), drawn))
    return svg.document(width, height, title or f"Box plots of {y_label}", parts)


def _through(points: Floats) -> str:
    return "".join(f"{'L' if k else 'M'}{x:.1f} {y:.1f}" for k, (x, y) in enumerate(points))


def _markers(points: Floats, code: int, palette: Palette, tips: list[str] | None) -> str:
    shape = palette.shape(code)
    if tips is None:
        # Points that the eye cannot tell apart are drawn once.
        _, distinct = np.unique(np.rint(points / 2) @ [1, 1 << 16], return_index=True)
        drawn = [svg.path("".join(f"M{x:.0f} {y:.0f}{shape}" for x, y in points[distinct]), "")]
    else:
        placed = zip(points.tolist(), tips, strict=True)
        drawn = [svg.path(f"M{x:.1f} {y:.1f}{shape}", "", tip) for (x, y), tip in placed]
    edge = "" if tips is None else 'stroke="#fff" stroke-width=".5"'  # it would bleach a crowd
    style = f'fill="{palette.color(code)}" fill-opacity=".85" {edge}'
    return f"<g {style}>{''.join(drawn)}</g>"


class _Writer:
    """Writes names among the points of a plot, leaving out those that find no free place."""

    def __init__(self, points: Floats, width: int, height: int) -> None:
        (self._x, self._y), self._width, self._height = points.T.copy(), width, height
        self._taken: list[tuple[float, float, float]] = []

    def name(self, point: Floats, words: str, color: str, style: str, gap: float = 0) -> str:
        """The words, with a line that leads from the point."""
        words = svg.shortened(words, 28)
        half = svg.width_of([words]) / 2
        for reach, way in product(_REACHES, _WAYS):
            end = point + reach * way
            x, y = end[0] + np.sign(way[0]) * half, end[1] + (0 if way[0] else 7 * way[1])
            if self._is_free(x, y, half):
                self._taken.append((x, y, half))
                leader = svg.path(_through(np.array([point + gap * way, end])), svg.stroke(color))
                return leader + svg.text(x, y, words, "middle", style=f"{_HALO} {style}")
        return ""

    def _is_free(self, x: float, y: float, half: float) -> bool:
        return bool(
            _LEFT + half < x < self._width - half
            and 8 < y < self._height - _BOTTOM - 8
            and all(abs(y - b) > 13 or abs(x - a) > half + h + 6 for a, b, h in self._taken)
            and np.count_nonzero((np.abs(self._x - x) < half + 4) & (np.abs(self._y - y) < 11))
            <= len(self._x) // 1000
        )
