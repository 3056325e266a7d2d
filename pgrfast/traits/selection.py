"""A model on the most informative markers, which are chosen afresh from each training set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory, progress
from pgrfast._kernels.pack import count_row_bits
from pgrfast.calls import Bits, Calls
from pgrfast.classifiers.code_sets import as_bits, samples_by_code
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ordered_map
from pgrfast.traits.geometry import BYTES_PER_PAIR
from pgrfast.traits.model import Job, Model, Scorer, Scores, Setting, Signs


def most_informative(
    genotypes: Genotypes, signs: Signs, count: int, threads: int = 1
) -> NDArray[np.intp]:
    """For each row of `signs`, the markers that singly explain most of its variance, best first.

    Held-out samples and missing calls do not count. A tie goes to the earlier marker.
    """
    classes = as_bits(np.stack([signs > 0, signs < 0]))

    def explain(markers: slice) -> NDArray[np.float64]:
        return _explained_variance(genotypes.calls(markers), classes)

    blocks = genotypes.block_ranges()
    best, merits = np.empty((len(signs), 0), np.intp), np.empty((len(signs), 0))
    for markers, explained in zip(blocks, ordered_map(explain, blocks, threads), strict=True):
        indices = np.broadcast_to(np.arange(markers.start, markers.stop), explained.shape)
        best, merits = np.hstack([best, indices]), np.hstack([merits, explained])
        order = np.argsort(-merits, axis=1, kind="stable")[:, :count]
        best, merits = np.take_along_axis(best, order, 1), np.take_along_axis(merits, order, 1)
    return best


def _explained_variance(calls: Calls, classes: Bits) -> NDArray[np.float64]:
    """Fits x markers sums of squares, given the samples of +1 and of -1: 2 x fits x bytes."""
    explained = np.empty((classes.shape[1], calls.n_markers))
    for coding, markers in calls.by_coding():
        by_genotype = samples_by_code(calls, coding, markers)[1:].reshape(-1, classes.shape[2])
        counts = [count_row_bits(by_genotype & one) for one in np.concatenate(classes)]
        ayes, noes = np.reshape(counts, (*classes.shape[:2], -1, len(markers)))
        # These sums are whole numbers, so they are exact in any order.
        powers = np.array(coding.dosages, np.float64) ** np.arange(3)[:, None]
        n, sum_x, sum_xx = (powers @ (ayes + noes)).swapaxes(0, 1)
        sum_y, sum_xy = (powers[:2] @ (ayes - noes)).swapaxes(0, 1)
        covariance = n * sum_xy - sum_x * sum_y
        explained[:, markers] = covariance**2 / np.maximum(1, n * (n * sum_xx - sum_x**2))
    return explained


@dataclass(frozen=True)
class _FittedOnMarkers:
    markers: NDArray[np.intp]
    scorer: Scorer

    def __call__(self, new: Genotypes, threads: int) -> Scores:
        return self.scorer(new.select(markers=self.markers), threads)


class TopMarkers:
    """Tuned over `counts` of markers. `prepare(genotypes, threads)` makes each set's model."""

    def __init__(
        self,
        genotypes: Genotypes,
        counts: Sequence[int],
        prepare: Callable[[Genotypes, int], Model],
    ) -> None:
        self._genotypes, self._prepare = genotypes, prepare
        self._counts = sorted({min(count, genotypes.shape[1]) for count in counts})
        self.settings: list[Setting] = []
        self._parts: list[tuple[int, int]] = []  # of each setting: its count, and the model's own
        for count in self._counts:
            # Settings depend on the number of markers alone, so two samples will do.
            with progress.verbose(False):
                own = prepare(genotypes.select(slice(2), slice(count)), 1).settings
            self.settings += [{"markers": count, **setting} for setting in own]
            self._parts += [(count, index) for index in range(len(own))]

    def held_out_scores(self, signs: Signs, job: Job) -> Scores:
        ranked = most_informative(self._genotypes, signs, self._counts[-1], job.threads)
        # Each fit has distances of its own, so run only as many at once as half the memory holds.
        room = memory.available() // (2 * BYTES_PER_PAIR * signs.shape[1] ** 2)
        at_once = max(1, min(job.threads, room))
        threads = job.threads // at_once

        def score(fit: int) -> Scores:
            own = Job(job.seed + fit, threads, lambda done: job.advance(done / len(self._counts)))
            subsets, row = (ranked[fit, :count] for count in self._counts), signs[fit, None]
            return np.hstack(
                [self._model_on(s, threads).held_out_scores(row, own) for s in subsets]
            )

        return np.concatenate(list(ordered_map(score, range(len(signs)), at_once)))

    def fit(self, signs: Signs, setting: int, job: Job) -> Scorer:
        count, own_setting = self._parts[setting]
        (markers,) = most_informative(self._genotypes, signs[None], count, job.threads)
        scorer = self._model_on(markers, job.threads).fit(signs, own_setting, job)
        return _FittedOnMarkers(np.sort(markers), scorer)

    def _model_on(self, markers: NDArray[np.intp], threads: int) -> Model:
        with progress.verbose(False):
            return self._prepare(self._genotypes.select(markers=np.sort(markers)), threads)
