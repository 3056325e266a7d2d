"""One replicate of the trait study: flip labels, split, tune and fit, and judge by the truth."""

from dataclasses import dataclass

import numpy as np

from pgrfast.studies.checkpoint import Results
from pgrfast.studies.noise import corrupt
from pgrfast.studies.replicates import Cell, Seeds
from pgrfast.traits.folds import Folds, Groups, grouped_folds, random_folds
from pgrfast.traits.metrics import measure_folds
from pgrfast.traits.model import Job, Model, Signs
from pgrfast.traits.tuning import Nesting

INNER_FOLDS = 5


@dataclass(frozen=True)
class Experiment:
    """All that a worker needs."""

    models: dict[str, Model]
    truth: Signs
    positive: int
    n_folds: int
    paper: bool
    groups: Groups | None = None  # of duplicates, which share a fold

    def draw(self, rate: float, rng: np.random.Generator) -> tuple[Signs, Folds, Folds]:
        """The noisy labels, the outer folds and their inner folds, which all models share."""
        flipped = corrupt((self.truth < 0).astype(np.int32), rate, rng)
        noisy = (1 - 2 * flipped).astype(np.int8)
        if self.paper:
            outer = random_folds(len(noisy), self.n_folds, rng)
        else:
            outer = grouped_folds(self.truth, self.groups, self.n_folds, rng)
        trainings = (noisy * (outer != fold) for fold in range(self.n_folds))
        inner = np.stack(
            [grouped_folds(signs, self.groups, INNER_FOLDS, rng) for signs in trainings]
        )
        return noisy, outer, inner


def run_batch(experiment: Experiment, cell: Cell, seeds: Seeds) -> Results:
    """`measures` is replicates x models x folds x MEASURES; `settings` lacks the last axis."""
    replicates = [_replicate(experiment, cell[0], seed) for seed in seeds.tolist()]
    return {name: np.stack([one[name] for one in replicates]) for name in replicates[0]}


def _replicate(experiment: Experiment, rate: float, seed: int) -> Results:
    noisy, outer, inner = experiment.draw(rate, np.random.default_rng(seed))
    nesting = Nesting(noisy, outer, inner)
    measures, settings = [], []
    for model in experiment.models.values():
        done = nesting.validate(model, Job(seed), by_errors=experiment.paper)
        measures.append(measure_folds(done.scores, experiment.truth, outer, experiment.positive))
        settings.append([choice.setting for choice in done.choices])
    return {
        "measures": np.array(measures),
        "settings": np.array(settings, np.int16),
        "minority": np.array(np.mean(noisy < 0)),
    }
