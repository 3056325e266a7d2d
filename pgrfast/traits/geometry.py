"""Squared distances between samples: all that KNN, ridge and the SVMs need from the genotypes.

They are computed once and hold no label, so after this the cost follows the samples alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pgrfast import memory
from pgrfast.distances import distance
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ranges
from pgrfast.traits.model import Matrix, Scores
from pgrfast.traits.unpacked import expected_squared_distances, scaled_squared_distances

Scaling = Literal["dosage", "range", "standard"]

BYTES_PER_PAIR = 9  # the distances, one kernel at a time, and a mask

# With more markers than this many times a marker's missing calls, filling them gains no accuracy.
_MARKERS_PER_MISSING_CALL = 30
_PAIRS_PER_STRIP = 1 << 20
_PAIRS_PER_BATCH = 1 << 25  # of new and reference samples, whose distances are held at once


@dataclass(frozen=True)
class Space:
    """Reference samples, and how to measure from them.

    On plain "dosage", distances come from the packed bits, over the markers called in both samples.
    That measures each pair over other markers, which is noise unless they are many: see `fills`.
    "range" (0 to 1) and "standard" (unit variance) scale each marker as Weka does.
    """

    reference: Genotypes
    scaling: Scaling

    @property
    def fills(self) -> bool:
        """Whether a missing call counts as its marker's mean."""
        n_markers = self.reference.shape[1]
        missing = np.sum(n_markers - self.reference.called_per_sample) / n_markers
        return self.scaling != "dosage" or bool(n_markers <= _MARKERS_PER_MISSING_CALL * missing)

    def squared_distances(self, new: Genotypes | None, threads: int) -> Matrix:
        """New x reference samples, or among the reference; NaN if they share no marker."""
        if self.scaling != "dosage":
            return scaled_squared_distances(self.reference, new, self.scaling == "standard")
        if self.fills:
            return expected_squared_distances(self.reference, new, threads)
        rows, columns = (self.reference, None) if new is None else (new, self.reference)
        squared: Matrix = distance(rows, "euclidean", other=columns, threads=threads, dtype="f4")
        squared *= squared
        return squared

    @property
    def widest(self) -> float:
        """The squared distance between opposite homozygotes."""
        if self.scaling != "dosage":
            return self.reference.shape[1]
        backing = self.reference.backing
        ploidy = np.array([max(map(len, coding.genotypes)) for coding in backing.codings])
        return float(np.square(ploidy)[backing.coding_ids].sum())


@dataclass(frozen=True)
class DistanceScorer:
    """Scores new samples by a rule on their squared distances to the reference samples."""

    space: Space
    typical: float
    rule: Callable[[Matrix], Scores]

    def __call__(self, new: Genotypes, threads: int) -> Scores:
        scores = []
        for part in ranges(len(new), _PAIRS_PER_BATCH // len(self.space.reference)):
            squared = self.space.squared_distances(new.select(samples=part), threads)
            squared[np.isnan(squared)] = self.typical
            scores += [self.rule(squared[rows]) for rows in strips(*squared.shape)]
        return np.concatenate(scores)


class Geometry:
    """A space with the distances among its reference samples."""

    def __init__(self, space: Space, threads: int) -> None:
        n_samples = len(space.reference)
        memory.require(BYTES_PER_PAIR * n_samples**2, f"Fitting to {n_samples:,} samples")
        self.space = space
        self.squared = space.squared_distances(None, threads)
        np.fill_diagonal(self.squared, 0)
        unknown = np.isnan(self.squared)
        pairs = n_samples * (n_samples - 1) - int(np.count_nonzero(unknown))
        self.squared[unknown] = 0
        # The mean squared distance, which stands in where two samples share no marker.
        self.typical = float(self.squared.sum(dtype=np.float64)) / max(1, pairs) or 1.0
        self.squared[unknown] = self.typical

    @property
    def is_euclidean(self) -> bool:
        """If each pair is measured over other markers, no points fit all the distances."""
        return self.space.fills or is_complete(self.space.reference)

    def scorer(self, rule: Callable[[Matrix], Scores]) -> DistanceScorer:
        return DistanceScorer(self.space, self.typical, rule)


def is_complete(genotypes: Genotypes) -> bool:
    return bool(genotypes.called_per_sample.min() == genotypes.shape[1])


def strips(n_rows: int, n_columns: int) -> list[slice]:
    """Rows to work on at once, so that temporary arrays stay small and Ctrl-C is prompt."""
    return ranges(n_rows, _PAIRS_PER_STRIP // n_columns)
