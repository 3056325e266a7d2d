"""A tree coloured by class: a list of named tips when it is small, and a wheel when it is not."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgrfast.report import svg
from pgrfast.report.palette import Palette
from pgrfast.report.svg import Floats

if TYPE_CHECKING:
    from pgrfast.trees import Tree

_MOST_LISTED_TIPS = 100
_ROW = 15
_WIDTH = 980
_MIXED = -2  # the class of a branch that leads to several
_BRANCH = "#8b949e"

# The wheel, from the centre out: branches, a band of class colours, marks, names.
_CENTRE, _HUB, _RIM, _BAND, _MARKS, _NAMES = _WIDTH / 2, 20, 285, 298, 313, 322
_TURN = 0.985 * 2 * math.pi  # the gap shows where the first and last tips are


class _Layout(NamedTuple):
    """Each node's place; tips are the first nodes."""

    depth: Floats  # 0 at the root and 1 at the farthest tip
    row: Floats  # tips are at 0, 1, 2, ...
    parents: NDArray[np.intp]  # the root is its own
    classes: NDArray[np.intp]
    height: float  # the distance that a depth of 1 stands for


def tree_plot(
    tree: "Tree", codes: ArrayLike, palette: Palette, *, marked: ArrayLike | None = None
) -> str:
    """Draw a tree. `codes` and `marked` follow `tree.names`. The file stays small at any size."""
    tips = np.asarray(codes, np.intp)
    marks = np.zeros(len(tips), bool) if marked is None else np.asarray(marked, bool)
    draw = _listed if len(tips) <= _MOST_LISTED_TIPS else _wheel
    height, parts = draw(_lay_out(tree, tips), list(tree.names), marks, palette)
    return svg.document(_WIDTH, height, f"Tree of {len(tips):,} samples", parts)


def _lay_out(tree: "Tree", tips: NDArray[np.intp]) -> _Layout:
    depth, row = tree.coordinates()
    parents = np.array(tree.parents, np.intp)
    parents[-1] = len(parents) - 1
    classes = tips.tolist() + [-1] * (len(parents) - len(tips))
    for own, parent in zip(classes, parents.tolist(), strict=True):  # children come first
        if own != -1 and classes[parent] != own:
            classes[parent] = own if classes[parent] == -1 else _MIXED
    height = float(depth.max()) or 1.0
    return _Layout(depth / height, row, parents, np.array(classes), height)


def _by_class(classes: NDArray[np.intp], commands: list[str]) -> dict[int, str]:
    """Join path commands by class, leaving out those that repeat at the drawing's precision."""
    joined: dict[int, list[str]] = {}
    for code, command in dict.fromkeys(zip(classes.tolist(), commands, strict=True)):
        joined.setdefault(code, []).append(command)
    return {code: "".join(joined[code]) for code in sorted(joined)}


def _strokes(paths: dict[int, str], palette: Palette, width: float) -> Iterator[str]:
    for code, commands in paths.items():
        color = palette.color(code) if code >= 0 else _BRANCH
        yield svg.of_class(code, [svg.path(commands, svg.stroke(color, width))])


def _scale_bar(height: float, pixels: float, y: float) -> list[str]:
    length = svg.round_step(height / 8)
    end = 16 + pixels * length / height
    return [
        svg.path(f"M16 {y}H{end:.1f}", svg.stroke(svg.INK)),
        svg.text(end + 6, y, f"{length:g}"),
    ]


def _listed(
    layout: _Layout, names: list[str], marks: NDArray[np.bool_], palette: Palette
) -> tuple[float, list[str]]:
    codes = layout.classes[: len(names)].tolist()
    ids = [svg.shortened(name, 32) for name in names]
    labels = [svg.shortened(palette.name(code), 36) for code in codes]
    label_x = _WIDTH - 8 - 1.1 * svg.width_of(labels)
    id_x = label_x - 14 - 1.2 * svg.width_of(ids)
    span = id_x - 46
    x, y = (16 + span * layout.depth).round(1), (14 + _ROW * layout.row).round(1)
    corners = zip(x[layout.parents], y[layout.parents], y, x, strict=True)
    branches = _by_class(layout.classes, [f"M{a} {b}V{c}H{d}" for a, b, c, d in corners])
    parts = []
    for tip, (name, label, code) in enumerate(zip(ids, labels, codes, strict=True)):
        bold = 'font-weight="700"' if marks[tip] else ""
        marker = f"M{id_x - 14:.1f} {y[tip]}{palette.shape(code)}"
        drawn = [
            svg.path(f"M{x[tip]} {y[tip]}H{id_x - 22:.1f}", svg.stroke(svg.RULE)),
            svg.path(marker, f'fill="{palette.color(code)}"', names[tip]),
            svg.text(id_x, y[tip], name, style=bold),
            svg.text(label_x, y[tip], label, style=bold),
        ]
        if marks[tip]:
            shade = f"M{id_x - 24:.1f} {y[tip] - _ROW / 2}H{_WIDTH}v{_ROW}H{id_x - 24:.1f}z"
            parts.append(svg.path(shade, 'fill="#fdeccd"'))
            drawn.append(svg.ring(id_x - 14, y[tip], f"{names[tip]}: {label}", 7))
        parts.append(svg.of_class(code, drawn))
    bottom = 24 + _ROW * len(names)
    parts += [*_strokes(branches, palette, 1.4), *_scale_bar(layout.height, span, bottom)]
    return bottom + 14, parts


def _wheel(
    layout: _Layout, names: list[str], marks: NDArray[np.bool_], palette: Palette
) -> tuple[float, list[str]]:
    n_tips = len(names)
    pitch = _TURN / n_tips
    angle = (layout.row + 0.5) * pitch - math.pi / 2
    radius = _HUB + (_RIM - _HUB) * layout.depth
    digits = 1 if n_tips <= 3000 else 0
    inner, parent_angle = radius[layout.parents], angle[layout.parents]
    arcs = _arcs(inner, parent_angle, angle, digits)
    ends = _points(radius, angle, digits)
    branches = _by_class(layout.classes, [f"{a}L{b}" for a, b in zip(arcs, ends, strict=True)])
    parts = list(_strokes(branches, palette, 1.2 if n_tips <= 600 else 0.6))

    codes = layout.classes[np.argsort(layout.row[:n_tips])]
    first = np.flatnonzero(np.diff(codes, prepend=_MIXED))
    last = np.append(first[1:], n_tips)
    start, stop = first * pitch - math.pi / 2, last * pitch - math.pi / 2
    band = _by_class(codes[first], _arcs(np.full(len(first), float(_BAND)), start, stop, 1))
    for code, commands in band.items():
        drawn = svg.path(commands, svg.stroke(palette.color(code), 16), palette.name(code))
        parts.append(svg.of_class(code, [drawn]))

    taken: list[float] = []
    # Each class is named once, at its longest stretch.
    longest = np.argsort(first - last, kind="stable")
    for run in longest[np.sort(np.unique(codes[first[longest]], return_index=True)[1])]:
        code = int(codes[first[run]])
        name = _spoke(
            (start[run] + stop[run]) / 2, palette.name(code), taken, 'font-style="italic"'
        )
        parts.append(svg.of_class(code, [name]))
    flagged = np.flatnonzero(marks)
    for tip in flagged.tolist():
        code, turn = int(layout.classes[tip]), float(angle[tip])
        x, y = _CENTRE + _MARKS * math.cos(turn), _CENTRE + _MARKS * math.sin(turn)
        dot = svg.path(f"M{x:.1f} {y:.1f}{palette.shape(0)}", f'fill="{palette.color(code)}"')
        parts += [dot, svg.ring(x, y, f"{names[tip]}: {palette.name(code)}", 5)]
        if len(flagged) <= _MOST_LISTED_TIPS:
            parts.append(_spoke(turn, names[tip], taken, 'font-weight="700" font-size="11"'))
    return _WIDTH, [*parts, *_scale_bar(layout.height, _RIM - _HUB, _WIDTH - 14)]


def _points(radius: Floats, angle: Floats, digits: int) -> list[str]:
    x, y = _CENTRE + radius * np.cos(angle), _CENTRE + radius * np.sin(angle)
    return list(map(f"%.{digits}f %.{digits}f".__mod__, zip(x.tolist(), y.tolist(), strict=True)))


def _arcs(radius: Floats, start: Floats, stop: Floats, digits: int) -> list[str]:
    """Path commands along circles about the centre. A short arc is drawn straight."""
    froms, tos = _points(radius, start, digits), _points(radius, stop, digits)
    commands = [f"M{a}" if a == b else f"M{a} {b}" for a, b in zip(froms, tos, strict=True)]
    sweep = stop - start
    for k in np.flatnonzero(np.abs(sweep) > 0.05).tolist():
        # Two halves, because rounding would bend an arc of nearly half or a whole turn.
        (middle,) = _points(radius[k : k + 1], start[k : k + 1] + sweep[k] / 2, digits)
        arc = f"A{radius[k]:.1f} {radius[k]:.1f} 0 0 {int(sweep[k] > 0)} "
        commands[k] = f"M{froms[k]}{arc}{middle}{arc}{tos[k]}"
    return commands


def _spoke(angle: float, words: str, taken: list[float], style: str) -> str:
    """Write outwards from the wheel, upright, unless there is text at that angle already."""
    if any(abs(angle - other) * _NAMES < 11 for other in taken):
        return ""
    taken.append(angle)
    x, y = _CENTRE + _NAMES * math.cos(angle), _CENTRE + _NAMES * math.sin(angle)
    anchor, turn = ("start", 0) if math.cos(angle) >= 0 else ("end", 180)
    return svg.text(x, y, svg.shortened(words, 24), anchor, math.degrees(angle) + turn, style)
