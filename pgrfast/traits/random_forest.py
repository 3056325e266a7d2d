"""The random forest as a trait model. A score is the votes for +1 less those against, as a share."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.fitted_forest import FittedForest
from pgrfast.classifiers.forest import Forest
from pgrfast.genotypes import Genotypes
from pgrfast.traits.model import Grid, Scorer, Scores, Signs, settings_of


@dataclass(frozen=True)
class _FittedShares:
    forest: FittedForest

    def __call__(self, new: Genotypes, threads: int) -> Scores:
        return _shares(self.forest.votes(new, threads=threads))


class RandomForest:
    """For each `mtry`, the largest forest is grown, and its first trees are the smaller ones."""

    def __init__(self, genotypes: Genotypes, grid: Grid, threads: int) -> None:
        self._mtry = sorted({min(mtry, genotypes.shape[1]) for mtry in grid["mtry"]})
        self._trees = grid["trees"]
        self.settings = settings_of({"mtry": self._mtry, "trees": self._trees}, "mtry", "trees")
        self._genotypes, self._forest = genotypes, Forest(genotypes, threads=threads)

    def held_out_scores(self, signs: Signs, seed: int, threads: int) -> Scores:
        labels = np.repeat(_class_codes(signs), len(self._mtry), axis=0)
        votes = self._forest.staged_votes(
            labels,
            self._trees,
            mtry=np.tile(self._mtry, len(signs)),
            seeds=np.random.SeedSequence(seed).generate_state(len(labels), np.uint64),
            threads=threads,
        )
        return _shares(votes).reshape(len(signs), len(self.settings), -1)

    def fit(self, signs: Signs, setting: int, seed: int, threads: int) -> Scorer:
        labels, options = _class_codes(signs), self.settings[setting]
        return _FittedShares(FittedForest(self._genotypes, labels, seed=seed, **options))


def _class_codes(signs: Signs) -> NDArray[np.int32]:
    return np.array([-1, 0, 1], np.int32)[signs]


def _shares(votes: NDArray[np.int32]) -> Scores:
    ayes, total = votes[..., 0], votes.sum(axis=-1)
    return np.asarray((2 * ayes - total) / np.maximum(1, total))
