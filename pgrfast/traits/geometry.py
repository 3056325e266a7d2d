"""Squared distances between samples: all that KNN, ridge and the SVMs need from the genotypes.

They are computed once and hold no label, so after this the cost follows the samples alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory
from pgrfast.distances import distance
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ranges
from pgrfast.traits.model import Scores

Matrix = NDArray[np.float32]
Scaling = Literal["dosage", "range", "standard"]

_PAIRS_PER_STRIP = 1 << 20
_PAIRS_PER_BATCH = 1 << 25  # of new and reference samples, whose distances are held at once


@dataclass(frozen=True)
class Space:
    """Reference samples, and how to measure from them.

    On plain "dosage", distances come from the packed bits, over the markers called in both samples.
    "range" (0 to 1) and "standard" (unit variance) scale each marker as Weka does, after filling
    missing calls with its mean; those statistics come from the reference samples.
    """

    reference: Genotypes
    scaling: Scaling

    def squared_distances(self, new: Genotypes | None, threads: int) -> Matrix:
        """New x reference samples, or among the reference; NaN if they share no marker."""
        if self.scaling != "dosage":
            return self._scaled_squared_distances(new)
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

    def _scaled_squared_distances(self, new: Genotypes | None) -> Matrix:
        shape = len(self.reference if new is None else new), len(self.reference)
        memory.require(24 * shape[0] * shape[1], "Scaling the markers as the paper does")
        total = np.zeros(shape)
        for markers in self.reference.block_ranges():
            dosage = self.reference.calls(markers).to_dosage().astype(np.float64)
            centre, weight = self._centres_and_weights(dosage)
            theirs = ours = _zero_if_missing((dosage - centre) * weight)
            if new is not None:
                theirs = _zero_if_missing((new.calls(markers).to_dosage() - centre) * weight)
            total -= 2 * (theirs.T @ ours)
            total += np.square(theirs).sum(0)[:, None] + np.square(ours).sum(0)
        # Rounding restores the exact ties that the order of summation breaks.
        return np.abs(total.round(6)).astype(np.float32)

    def _centres_and_weights(self, dosage: NDArray[np.float64]) -> NDArray[np.float64]:
        called = np.maximum(1, np.count_nonzero(dosage >= 0, axis=1))
        centre = np.nansum(dosage, axis=1) / called
        if self.scaling == "range":
            spread = np.fmax.reduce(dosage, axis=1) - np.fmin.reduce(dosage, axis=1)
        else:
            spread = np.sqrt(np.nansum((dosage.T - centre) ** 2, axis=0) / dosage.shape[1])
        weight = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        return np.stack([centre, weight])[..., None]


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
        # The distances, one kernel at a time, and a mask.
        memory.require(9 * n_samples**2, f"Fitting to {n_samples:,} samples")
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
        """With missing calls, each pair is measured over other markers, and no points fit all."""
        return self.space.scaling != "dosage" or is_complete(self.space.reference)

    def scorer(self, rule: Callable[[Matrix], Scores]) -> DistanceScorer:
        return DistanceScorer(self.space, self.typical, rule)


def is_complete(genotypes: Genotypes) -> bool:
    return bool(genotypes.called_per_sample.min() == genotypes.shape[1])


def strips(n_rows: int, n_columns: int) -> list[slice]:
    """Rows to work on at once, so that temporary arrays stay small and Ctrl-C is prompt."""
    return ranges(n_rows, _PAIRS_PER_STRIP // n_columns)


def _zero_if_missing(values: NDArray[np.float64]) -> NDArray[np.float64]:
    values[np.isnan(values)] = 0
    return values
