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

# The wheel's radii, from the centre out: branches, a band of class colours, marks, names.
_HUB, _RIM, _BAND, _MARKS, _NAMES = 20, 290, 303, 319, 340
_LINE = 13 / _NAMES  # the angle that a name takes
_MOST_NAMED_MARKS = 60
_MOST_NAMED_TIPS = 2500
_TURN = 0.985 * 2 * math.pi  # the gap shows where the first and last tips are
_START = -math.pi / 2


class _Layout(NamedTuple):
    """Each node's place; tips are the first nodes."""

    depth: Floats  # 0 at the root and 1 at the farthest tip
    row: Floats  # tips are at 0, 1, 2, ...
    parents: NDArray[np.intp]  # the root is its own
    classes: NDArray[np.intp]
    height: float  # the distance that a depth of 1 stands for


class _Spoke(NamedTuple):
    """A name beside the wheel."""

    angle: float
    words: str
    code: int
    style: str


def tree_plot(
    tree: "Tree", codes: ArrayLike, palette: Palette, *, marked: ArrayLike | None = None
) -> str:
    """Draw a tree. `codes` and `marked` follow `tree.names`. The file stays small at any size."""
    tips = np.asarray(codes, np.intp)
    marks = np.zeros(len(tips), bool) if marked is None else np.asarray(marked, bool)
    draw = _listed if len(tips) <= _MOST_LISTED_TIPS else _wheel
    width, height, parts = draw(_lay_out(tree, tips), list(tree.names), marks, palette)
    return svg.document(width, height, f"Tree of {len(tips):,} samples", parts)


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
) -> tuple[float, float, list[str]]:
    codes = layout.classes[: len(names)].tolist()
    ids = [svg.shortened(name, 32) for name in names]
    labels = [svg.shortened(palette.brief(code), 36) for code in codes]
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
    return _WIDTH, bottom + 14, parts


def _wheel(
    layout: _Layout, names: list[str], marks: NDArray[np.bool_], palette: Palette
) -> tuple[float, float, list[str]]:
    n_tips = len(names)
    pitch = _TURN / n_tips
    angle = _START + (layout.row + 0.5) * pitch
    radius = _HUB + (_RIM - _HUB) * layout.depth
    digits = 1 if n_tips <= 3000 else 0
    inner, parent_angle = radius[layout.parents], angle[layout.parents]
    arcs = _arcs(inner, parent_angle, angle, digits)
    ends = _points(radius, angle, digits)
    branches = _by_class(layout.classes, [f"{a}L{b}" for a, b in zip(arcs, ends, strict=True)])
    is_sparse = n_tips <= 600
    guided = np.flatnonzero(marks | is_sparse)
    rim = _points(np.full(len(guided), float(_RIM)), angle[guided], digits)
    guides = "".join(f"M{ends[tip]} {end}" for tip, end in zip(guided.tolist(), rim, strict=True))
    parts = [svg.path(guides, svg.stroke(svg.RULE, 0.7))]
    parts += _strokes(branches, palette, 1.2 if is_sparse else 0.6)

    codes = layout.classes[np.argsort(layout.row[:n_tips])]
    first = np.flatnonzero(np.diff(codes, prepend=_MIXED))
    last = np.append(first[1:], n_tips)
    start, stop = _START + first * pitch, _START + last * pitch
    band = _by_class(codes[first], _arcs(np.full(len(first), float(_BAND)), start, stop, 1))
    for code, commands in band.items():
        drawn = svg.path(commands, svg.stroke(palette.color(code), 16), palette.name(code))
        parts.append(svg.of_class(code, [drawn]))

    if n_tips <= _MOST_NAMED_TIPS:
        tips = angle[:n_tips]
        cells = _arcs(np.full(n_tips, float(_BAND)), tips - pitch / 2, tips + pitch / 2, 1)
        words = (f"{n}: {palette.name(k)}" for n, k in zip(names, layout.classes, strict=False))
        hidden = "".join(svg.path(cell, "", tip) for cell, tip in zip(cells, words, strict=True))
        parts.append(f"<g {svg.stroke('transparent', 16)}>{hidden}</g>")

    # Each class is named once, at its longest stretch.
    longest = np.argsort(first - last, kind="stable")
    runs = longest[np.sort(np.unique(codes[first[longest]], return_index=True)[1])]
    spokes = [
        _Spoke((start[run] + stop[run]) / 2, palette.brief(code), code, svg.ITALIC)
        for run, code in zip(runs.tolist(), codes[first[runs]].tolist(), strict=True)
    ]
    flagged = np.flatnonzero(marks).tolist()
    for tip in flagged:
        code, turn = int(layout.classes[tip]), float(angle[tip])
        x, y = _MARKS * math.cos(turn), _MARKS * math.sin(turn)
        dot = svg.path(f"M{x:.1f} {y:.1f}{palette.shape(0)}", f'fill="{palette.color(code)}"')
        parts += [dot, svg.ring(x, y, f"{names[tip]}: {palette.name(code)}", 5)]
        if len(flagged) <= _MOST_NAMED_MARKS:
            spokes.append(_Spoke(turn, names[tip], code, svg.BOLD))
    written, (left, top, right, bottom) = _written(spokes[: int(0.8 * _TURN / _LINE)])
    wheel = f'<g transform="translate({-left:.0f} {-top:.0f})">{"".join(parts + written)}</g>'
    height = bottom - top
    return right - left, height, [wheel, *_scale_bar(layout.height, _RIM - _HUB, height - 14)]


def _points(radius: Floats, angle: Floats, digits: int) -> list[str]:
    x, y = radius * np.cos(angle), radius * np.sin(angle)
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


def _written(spokes: list[_Spoke]) -> tuple[list[str], Floats]:
    """Write outwards from the wheel, moving names aside to fit; and the bounds of the whole."""
    spokes = sorted(spokes)
    angles, steps = np.array([spoke.angle for spoke in spokes]), _LINE * np.arange(len(spokes))
    # Names are clear of each other if their angles less these steps never fall.
    slack = angles - steps
    slack = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    moved = steps + slack.clip(_START, _START + _TURN - steps[-1])
    froms = _points(np.full(len(spokes), _MARKS + 6.0), angles, 1)
    tos = _points(np.full(len(spokes), _NAMES - 3.0), moved, 1)
    parts, corners = [], [(-_NAMES, -_NAMES), (_NAMES, _NAMES)]
    for spoke, angle, a, b in zip(spokes, moved.tolist(), froms, tos, strict=True):
        words, way = svg.shortened(spoke.words, 28), np.array([math.cos(angle), math.sin(angle)])
        anchor, turn = ("start", 0) if way[0] >= 0 else ("end", 180)
        x, y = _NAMES * way
        name = svg.text(x, y, words, anchor, math.degrees(angle) + turn, spoke.style)
        parts.append(svg.of_class(spoke.code, [svg.path(f"M{a}L{b}", svg.stroke(_BRANCH)), name]))
        corners.append(tuple((_NAMES + 1.1 * svg.width_of([words])) * way))
    return parts, np.concatenate([np.min(corners, axis=0) - 10, np.max(corners, axis=0) + 10])
