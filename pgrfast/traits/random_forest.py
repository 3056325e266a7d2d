"""The random forest as a trait model. A score is the share of votes for +1 less that against."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.classifiers.fitted_forest import FittedForest
from pgrfast.classifiers.forest import Forest
from pgrfast.classifiers.forest_columns import DONORS_PER_SAMPLE
from pgrfast.genotypes import Genotypes
from pgrfast.neighbors import nearest_in_matrix
from pgrfast.traits.geometry import Geometry, is_complete
from pgrfast.traits.model import Grid, Job, Scorer, Scores, Signs, settings_of

_SMALL_FOREST = 60_000_000  # samples x mtry x trees: a tenth of a second


class RandomForest:
    """For each `mtry`, the largest forest is grown, and its first trees are the smaller ones.

    With a `geometry`, each fit borrows missing calls from the nearest of its own training samples,
    as it must for new ones. Without, they are the marker's median, as in the paper.
    """

    def __init__(
        self, genotypes: Genotypes, geometry: Geometry | None, grid: Grid, threads: int
    ) -> None:
        self._mtry = sorted({min(mtry, genotypes.shape[1]) for mtry in grid["mtry"]})
        self._trees = grid["trees"]
        self.settings = settings_of({"mtry": self._mtry, "trees": self._trees}, "mtry", "trees")
        self._genotypes = genotypes
        self._by_median = geometry is None and not is_complete(genotypes)
        self._source = geometry or Forest(genotypes, paper=self._by_median, threads=threads)

    def held_out_scores(self, signs: Signs, job: Job) -> Scores:
        seeds = np.random.SeedSequence(job.seed).generate_state(len(signs), np.uint64)
        if isinstance(self._source, Forest):
            return self._grow(self._source, signs, seeds, job)
        scores = []
        for row, seed in zip(signs, seeds, strict=True):
            donors = nearest_in_matrix(self._source.squared, DONORS_PER_SAMPLE, among=row != 0)
            forest = Forest(self._genotypes, neighbors=donors, threads=job.threads)
            scores.append(self._grow(forest, row[None], seed[None], job))
        return np.concatenate(scores)

    def fit(self, signs: Signs, setting: int, job: Job) -> Scorer:
        options = {"seed": job.seed, "paper": self._by_median, **self.settings[setting]}
        return partial(_score_new, FittedForest(self._genotypes, _class_codes(signs), **options))

    def _grow(self, forest: Forest, signs: Signs, seeds: NDArray[np.integer], job: Job) -> Scores:
        labels = _class_codes(signs)
        if signs.shape[1] * self._mtry[-1] * self._trees[-1] > _SMALL_FOREST:
            return np.stack(
                [self._grow_large(forest, *fit, job) for fit in zip(labels, seeds, strict=True)]
            )
        votes = forest.staged_votes(
            np.repeat(labels, len(self._mtry), axis=0),
            self._trees,
            mtry=np.tile(self._mtry, len(signs)),
            seeds=np.repeat(seeds, len(self._mtry)),
            threads=job.threads,
        )
        job.advance(len(signs))
        return _shares(votes).reshape(len(signs), len(self.settings), -1)

    def _grow_large(self, forest: Forest, labels: NDArray[np.int32], seed: int, job: Job) -> Scores:
        """The same votes, but the trees are shared among threads, and Ctrl-C can come between."""
        scores = []
        for setting in self.settings:
            with progress.verbose(False):
                votes = forest.votes(
                    labels, seed=seed, threads=job.threads, wanted=labels < 0, **setting
                )
            scores.append(_shares(votes))
            job.advance(1 / len(self.settings))
        return np.stack(scores)


def _score_new(forest: FittedForest, new: Genotypes, threads: int) -> Scores:
    return _shares(forest.votes(new, threads=threads))


def _class_codes(signs: Signs) -> NDArray[np.int32]:
    return np.array([-1, 0, 1], np.int32)[signs]


def _shares(votes: NDArray[np.int32]) -> Scores:
    ayes, total = votes[..., 0], votes.sum(axis=-1)
    return np.asarray((2 * ayes - total) / np.maximum(1, total))
