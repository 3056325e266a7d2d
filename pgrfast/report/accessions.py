"""What the pages of the audit and of `assign` share: how accessions and their evidence look."""

from collections.abc import Container, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pgrfast.report.page import Badge, Dots, Swatch, Table, Tone
from pgrfast.report.palette import Palette
from pgrfast.report.plots import scatter_plot

if TYPE_CHECKING:
    from pgrfast.curation.findings import Findings
    from pgrfast.curation.ordination import Ordination

Row = dict[str, Any]

TONES: dict[str, Tone] = {
    "misclassified": "bad",
    "no close match": "bad",
    "doubtful": "warn",
    "uncertain": "warn",
    "hybrid": "warn",
    "confirmed": "good",
    "assigned": "good",
}
MOST_MARKED = 1000  # more rings would hide the figures, and swell the page
LEGEND_HINT = "Click a name in the key to pick out that species."


def as_rows(columns: dict[str, list[Any]]) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def counted(number: int, one: str, several: str = "") -> str:
    """A number with its noun.

    >>> counted(1, "label"), counted(1200, "label"), counted(2, "pair of", "pairs of")
    ('1 label', '1,200 labels', '2 pairs of')
    """
    return f"{number:,} {one if number == 1 else several or one + 's'}"


@cache
def status_badge(status: str) -> Badge:
    words = status.replace("_", " ")
    return Badge(words, TONES.get(words, "muted"))


class Accessions:
    """Draws the samples of `findings`, which are called `names`."""

    def __init__(self, findings: "Findings", names: Sequence[str], species: Sequence[str]) -> None:
        self._findings, self._names = findings, names
        self.palette = Palette(species)

    def swatches(self, rows: Sequence[Row], column: str) -> list[Swatch]:
        swatch_of = {name: Swatch(name, self.palette) for name in {row[column] for row in rows}}
        return [swatch_of[row[column]] for row in rows]

    def neighbour_dots(self, sample: int) -> Dots:
        return Dots(self._findings.labels[self._neighbours(sample)].tolist(), self.palette)

    def neighbour_table(self, sample: int, wrong: Container[str] = ()) -> Table:
        """`wrong` names the misclassified, whose labels would otherwise mislead here."""
        near, palette = self._neighbours(sample), self.palette
        names = [self._names[k] for k in near]
        columns = {
            "Nearest": [name + " (misclassified)" * (name in wrong) for name in names],
            "Recorded as": [Swatch(palette.name(k), palette) for k in self._findings.labels[near]],
            "Distance": self._findings.distances[sample, : len(near)],
        }
        return Table(columns, formats={"Distance": ".4f"})

    def marks(self, samples: Sequence[int]) -> NDArray[np.bool_]:
        """A mask of the first samples."""
        marked = np.zeros(len(self._names), bool)
        marked[list(samples[:MOST_MARKED])] = True
        return marked

    def map(self, ordination: "Ordination", first_axis: int, marked: NDArray[np.bool_]) -> str:
        x, y = ordination.coordinates[first_axis : first_axis + 2]
        x_label, y_label = (
            f"Axis {k + 1} ({ordination.explained[k]:.0%})" for k in (first_axis, first_axis + 1)
        )
        return scatter_plot(
            x,
            y,
            self._findings.labels,
            self.palette,
            names=self._names,
            marked=marked,
            x_label=x_label,
            y_label=y_label,
            size=(1100, 620),
        )

    def _neighbours(self, sample: int) -> list[int]:
        return [k for k in self._findings.neighbours[sample].tolist() if k >= 0]
