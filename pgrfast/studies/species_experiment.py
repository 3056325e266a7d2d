"""One replicate of the species study: draw accessions, spoil labels, score each method."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pgrfast.classifiers.methods import METHODS, prepare
from pgrfast.classifiers.panel import Classifier, Codes, Panel, Recipe
from pgrfast.errors import InputError
from pgrfast.studies.checkpoint import Results
from pgrfast.studies.noise import closest_classes, corrupt
from pgrfast.studies.replicates import Cell, Seeds, check_replicates, seed_sequence
from pgrfast.workers import Preference

NOISE_KINDS = ("random", "similar")

# Labellings of one draw share most of the forest's and naive Bayes's work, so batches are large,
# as long as they take seconds: a kill loses the batches in flight.
_MOST_PER_BATCH = 500
_MOST_PER_BATCH_REDRAWN = 20
_SAMPLES_IN_A_FULL_BATCH = 80
_DRAWS_WORTH_PROCESSES = 2000


@dataclass(frozen=True)
class Design:
    """All that the results depend on, besides the collection."""

    methods: tuple[str, ...]
    per_species: tuple[int, ...]
    rates: tuple[float, ...]
    replicates: int
    noise: str
    redraw: bool
    curate: bool
    recipe: Recipe

    def __post_init__(self) -> None:
        check_replicates(self.replicates)
        if not self.per_species or min(self.per_species) < 2:
            raise InputError("Each number of accessions per species must be 2 or more.")
        if not self.rates or not all(0 <= rate <= 1 for rate in self.rates):
            raise InputError("Each error rate must be a fraction from 0 to 1, such as 0.0625.")
        if self.noise not in NOISE_KINDS:
            raise InputError(f"noise must be 'random' or 'similar', not {self.noise!r}.")

    @property
    def cells(self) -> list[Cell]:
        return [(size, rate) for size in self.per_species for rate in self.rates]

    @property
    def options(self) -> dict[str, object]:
        """The settings as plain values, by the names that `simulate_species` has for them."""
        recipe = self.recipe
        return {
            "method": self.methods, "per_species": self.per_species, "rates": self.rates,
            "replicates": int(self.replicates), "noise": self.noise, "redraw": self.redraw,
            "curate": self.curate, "paper": recipe.paper, "trees": int(recipe.trees),
            "seed": int(recipe.seed),
        }  # fmt: skip


class _Draw(NamedTuple):
    truth: Codes
    classifiers: list[Classifier]


class Experiment:
    """A curated collection, prepared for the replicates of a design.

    `truth` numbers the species from 0 without gaps. Unless each replicate draws anew, only the
    prepared classifiers are kept, which are far smaller than the collection to send to a worker.
    """

    def __init__(self, panel: Panel, truth: Codes, design: Design) -> None:
        self._design = design
        self._members = [np.flatnonzero(truth == code) for code in range(truth.max() + 1)]
        self._targets = (
            closest_classes(panel.distance(), truth) if design.noise == "similar" else None
        )
        self._panel = panel if design.redraw else None
        # With `redraw` these fill the panel with what every later draw takes a part of.
        self._draws = {
            size: self._draw(
                panel,
                size,
                np.random.default_rng(seed_sequence(design.recipe.seed, size)),
                design.recipe,
            )
            for size in design.per_species[: 1 if design.redraw else None]
        }

    @property
    def batch_size(self) -> int:
        design = self._design
        most = _MOST_PER_BATCH_REDRAWN if design.redraw else _MOST_PER_BATCH
        size = len(self._members) * max(design.per_species) / _SAMPLES_IN_A_FULL_BATCH
        refits = design.redraw or any(METHODS[name].refits for name in design.methods)
        return max(1, int(most / max(1, size**2 if refits else size)))

    @property
    def preference(self) -> Preference:
        """Preparing a draw is mostly Python, which threads would take turns at."""
        draws = len(self._design.cells) * self._design.replicates if self._design.redraw else 0
        return "processes" if draws >= _DRAWS_WORTH_PROCESSES else "threads"

    def run(self, cell: Cell, seeds: Seeds) -> Results:
        """Count the `correct` and the `ambiguous` calls: replicates x methods."""
        size, rate = int(cell[0]), cell[1]
        rngs = map(np.random.default_rng, seeds.tolist())
        if self._panel is None:
            return self._score(self._draws[size], rate, rngs)
        parts = []
        for rng in rngs:
            recipe = replace(self._design.recipe, seed=int(rng.integers(1 << 31)))
            parts.append(self._score(self._draw(self._panel, size, rng, recipe), rate, [rng]))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _draw(self, panel: Panel, size: int, rng: np.random.Generator, recipe: Recipe) -> _Draw:
        drawn = np.concatenate([rng.permutation(members)[:size] for members in self._members])
        part = panel.select(drawn, own_distances=not self._design.redraw)
        truth = np.repeat(np.arange(len(self._members), dtype=np.int32), size)
        return _Draw(truth, [prepare(method, part, recipe) for method in self._design.methods])

    def _score(self, draw: _Draw, rate: float, rngs: Iterable[np.random.Generator]) -> Results:
        labels = np.array([corrupt(draw.truth, rate, rng, self._targets) for rng in rngs])
        calls = np.stack([classifier(labels) for classifier in draw.classifiers], axis=1)
        return {
            "correct": (calls == draw.truth).sum(axis=2, dtype=np.int32),
            "ambiguous": (calls < 0).sum(axis=2, dtype=np.int32),
        }
