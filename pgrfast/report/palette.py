"""A colour and a shape for each class, so that neither has to tell forty apart alone."""

import colorsys
import re
from collections.abc import Iterable
from functools import cached_property

UNLABELLED = "#a3a9b0"

# Neighbours in the list differ in both hue and lightness, and all show on white.
_COLORS = (
    *("#1f6fb5", "#e8850c", "#1d9a6c", "#cf3b3b", "#8459c2", "#8a5a35", "#e06fb4", "#9aa512"),
    *("#2bb6d1", "#22306b", "#e3bd1c", "#0d5f4b", "#f58a78", "#a3197a", "#74c95b", "#86a5f0"),
    *("#7a1620", "#c49a6c", "#55606e", "#c29be8", "#4c6b12", "#ff5a1f", "#62d1b0", "#4a1f8f"),
    *("#f2a9cd", "#0b8794", "#b55a00", "#3d47f0", "#b9cf4d", "#e6176b", "#3b2a1a", "#7fc4ee"),
    *("#f7b267", "#2fae20", "#9c5f7f", "#8d7b0a", "#c92fe0", "#6f9a8d", "#12486b", "#b8745f"),
)
# Outlines about 8 units across, each starting from the point that it marks.
_SHAPES = (
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-5l4.8 8.4h-9.6z",
    "m0-5l5 5-5 5-5-5z",
    "m0 5l4.8-8.4h-9.6z",
    "m-1.6-4.6h3.2v3h3v3.2h-3v3h-3.2v-3h-3v-3.2h3z",
    "m-5 0l8.4-4.8v9.6z",
)
_GOLDEN_TURN = 0.381966
_LONG_NAME = 30
_GENUS = re.compile(r"^([A-Z])[a-z]{2,}(?= [a-z×]\S*[a-z])")


class Palette:
    """The look of each class, by its name or its code. Code -1 and None are the unlabelled.

    >>> palette = Palette(["Poa alpina", "Poa annua"])
    >>> palette.color("Poa annua") == palette.color(1) != palette.color(-1)
    True
    """

    def __init__(self, classes: Iterable[str]) -> None:
        self.classes = tuple(classes)
        self._codes = {name: code for code, name in enumerate(self.classes)}

    def code(self, which: int | str | None) -> int:
        if which is None:
            return -1
        return self._codes.get(which, -1) if isinstance(which, str) else int(which)

    def name(self, code: int) -> str:
        return self.classes[code] if code >= 0 else "no label"

    def brief(self, code: int) -> str:
        """The name as a figure has it, with less of what all the classes have in common.

        >>> Palette(["Poa alpina", "Poa annua"]).brief(1)
        'P. annua'
        >>> Palette([f"Brassica oleracea L. var. {v} DC." for v in ("acephala", "alba")]).brief(1)
        'alba'
        """
        name = self.name(code)
        words = name.split()
        if len(name) > _LONG_NAME:
            return " ".join(word for word in words if word not in self._shared_words) or name
        return _GENUS.sub(r"\1.", name) if words and words[0] in self._shared_words else name

    @cached_property
    def _shared_words(self) -> set[str]:
        words = [set(name.split()) for name in self.classes]
        return set.intersection(*words) if words else set()

    def color(self, which: int | str | None) -> str:
        """The colour as #rrggbb."""
        code = self.code(which)
        if code < len(_COLORS):
            return _COLORS[code] if code >= 0 else UNLABELLED
        shade = colorsys.hls_to_rgb(code * _GOLDEN_TURN % 1, (0.32, 0.46, 0.6)[code % 3], 0.62)
        return "#" + bytes(round(255 * part) for part in shade).hex()

    def shape(self, which: int | str | None) -> str:
        """SVG path commands that draw the class's marker around the current point."""
        return _SHAPES[max(self.code(which), 0) % len(_SHAPES)]
