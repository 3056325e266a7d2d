"""A model on the most informative markers, which are chosen afresh from each training set."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.genotypes import Genotypes
from pgrfast.traits.model import Job, Model, Scorer, Scores, Signs


def most_informative(genotypes: Genotypes, signs: Signs, count: int) -> NDArray[np.intp]:
    """For each row of `signs`, the markers that singly explain most of its variance.

    Held-out samples and missing calls do not count. A tie goes to the earlier marker.
    """
    trait, training = signs.astype(np.float32), np.abs(signs).astype(np.float32)
    best, merits = np.empty((len(signs), 0), np.intp), np.empty((len(signs), 0))
    for markers in genotypes.block_ranges():
        dosage = genotypes.calls(markers).to_dosage().T
        called, x = (dosage >= 0).astype(np.float32), np.fmax(dosage, 0)
        # These sums are whole numbers, so they are exact in any order.
        n, sum_x, sum_xx = ((training @ term).astype(np.float64) for term in (called, x, x * x))
        covariance = n * (trait @ x) - sum_x * (trait @ called)
        explained = covariance**2 / np.maximum(1, n * (n * sum_xx - sum_x**2))
        indices = np.broadcast_to(np.arange(markers.start, markers.stop), explained.shape)
        best, merits = np.hstack([best, indices]), np.hstack([merits, explained])
        order = np.argsort(-merits, axis=1, kind="stable")[:, :count]
        best, merits = np.take_along_axis(best, order, 1), np.take_along_axis(merits, order, 1)
    return np.sort(best, axis=1)


@dataclass(frozen=True)
class _FittedOnMarkers:
    markers: NDArray[np.intp]
    scorer: Scorer

    def __call__(self, new: Genotypes, threads: int) -> Scores:
        return self.scorer(new.select(markers=self.markers), threads)


class TopMarkers:
    """`prepare(genotypes, threads)` makes the model for each set of markers."""

    def __init__(
        self, genotypes: Genotypes, count: int, prepare: Callable[[Genotypes, int], Model]
    ) -> None:
        self._genotypes, self._count, self._prepare = genotypes, count, prepare
        self.settings = self._model_on(np.arange(count), threads=1).settings

    def held_out_scores(self, signs: Signs, job: Job) -> Scores:
        subsets = most_informative(self._genotypes, signs, self._count)
        scores = []
        for fit, (row, markers) in enumerate(zip(signs, subsets, strict=True)):
            model = self._model_on(markers, job.threads)
            scores.append(model.held_out_scores(row[None], replace(job, seed=job.seed + fit)))
        return np.concatenate(scores)

    def fit(self, signs: Signs, setting: int, job: Job) -> Scorer:
        (markers,) = most_informative(self._genotypes, signs[None], self._count)
        scorer = self._model_on(markers, job.threads).fit(signs, setting, job)
        return _FittedOnMarkers(markers, scorer)

    def _model_on(self, markers: NDArray[np.intp], threads: int) -> Model:
        with progress.verbose(False):
            return self._prepare(self._genotypes.select(markers=markers), threads)
