"""Squared distances between samples: all that KNN, ridge and the SVMs need from the genotypes.

They are computed once and hold no label, so after this the cost follows the samples alone.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory
from pgrfast.distances import distance
from pgrfast.genotypes import Genotypes

Matrix = NDArray[np.float32]
Scaling = Literal["dosage", "range", "standard"]

_EIGENVALUE_TOLERANCE = 1e-3  # in units of the total variance
_BYTES_PER_PAIR = 24  # the distances, a kernel, and what is needed while they are made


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
        return np.square(distance(rows, "euclidean", other=columns, threads=threads)).astype("f4")

    @property
    def widest(self) -> float:
        """The squared distance between opposite homozygotes."""
        if self.scaling != "dosage":
            return self.reference.shape[1]
        backing = self.reference.backing
        ploidy = np.array([max(map(len, coding.genotypes)) for coding in backing.codings])
        return float(np.square(ploidy)[backing.coding_ids].sum())

    def _scaled_squared_distances(self, new: Genotypes | None) -> Matrix:
        total = np.zeros((len(self.reference if new is None else new), len(self.reference)))
        for markers in self.reference.block_ranges():
            dosage = self.reference.calls(markers).to_dosage().astype(np.float64)
            centre, weight = self._centres_and_weights(dosage)
            theirs = ours = np.nan_to_num((dosage - centre) * weight, copy=False)
            if new is not None:
                theirs = np.nan_to_num((new.calls(markers).to_dosage() - centre) * weight)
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


class Geometry:
    """A space with the distances among its reference samples."""

    def __init__(self, space: Space, threads: int) -> None:
        n_samples = len(space.reference)
        memory.require(_BYTES_PER_PAIR * n_samples**2, f"Fitting to {n_samples:,} samples")
        self.space = space
        self.squared = space.squared_distances(None, threads)
        np.fill_diagonal(self.squared, 0)
        unknown = np.isnan(self.squared)
        pairs = self.squared.size - len(self.squared) - np.count_nonzero(unknown)
        # The mean squared distance, which stands in where two samples share no marker.
        self.typical = float(np.nansum(self.squared, dtype=np.float64)) / max(1, pairs) or 1.0
        self.squared[unknown] = self.typical

    @property
    def variance(self) -> float:
        """The markers' variances, added up."""
        return self.typical / 2

    @cached_property
    def correction(self) -> float:
        """What must be added to the squared distance of every two samples to make it Euclidean.

        With missing calls, each pair is measured over other markers, so the Gram matrix can have
        negative eigenvalues, and a fit no optimum. One constant cures that (Lingoes, 1971).
        """
        reference = self.space.reference
        complete = reference.called_per_sample.min() == reference.shape[1]
        if complete or self.space.scaling != "dosage":
            return 0.0
        from scipy.sparse.linalg import eigsh

        gram = centred_gram(self.squared, self.squared.mean(1, np.float64)) / self.variance
        np.fill_diagonal(gram, gram.diagonal() + 1)  # makes the relative tolerance an absolute one
        start = np.random.default_rng(0).standard_normal(len(gram), np.float32)
        (least,), _ = eigsh(gram, 1, which="SA", v0=start, tol=_EIGENVALUE_TOLERANCE)
        needed = 2 * max(0, 1 - least) + 3 * _EIGENVALUE_TOLERANCE
        # Rounded up to a power of the square root of 2, it is the same on every CPU.
        return float(2 ** (np.ceil(2 * np.log2(needed)) / 2) * self.variance)


def centred_gram(squared: Matrix, reference_means: NDArray[np.float64]) -> Matrix:
    """Inner products about the reference's centroid, from squared distances to the reference.

    `reference_means` holds each reference sample's mean squared distance within the reference.
    """
    middle = reference_means.mean() / 2
    rows = (squared.mean(1, np.float64) - middle).astype(np.float32)
    gram: Matrix = rows[:, None] + (reference_means - middle).astype(np.float32)
    gram -= squared
    gram /= 2
    return gram
