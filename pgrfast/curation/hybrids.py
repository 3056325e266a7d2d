"""Hybrids and mixtures: samples that lie on the line between the centres of two species.

In dosage, the expected genotype of a cross is a weighted mean of its parents' species. Squared
Euclidean distances to a few trusted members of each, the anchors, give unbiased distances to the
centres, and from those a sample's place along the line and its distance from it. Heterozygosity is
not used, so inbred lines from a cross, polyploids and dominant bands are judged alike.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.audit.duplicates import Indices, Matrix

_ANCHORS = 600  # in all, within these bounds for each species
_LEAST_ANCHORS, _MOST_ANCHORS = 8, 30
_LEAST_SHARE = 0.2  # of the lesser parent; a first backcross has 0.25
_LEAST_DEVIATIONS = 5  # from either parent, by the scatter of their members along the line
_LEAST_GAIN = 0.5  # of what a true mixture would gain over the nearest centre
_OFF_LINE = 1.15  # times the scatter that a cross would have


@dataclass(frozen=True)
class Hybrids:
    parents: Indices  # samples x 2 species, the greater share first; -1 for no hybrid
    share: Matrix  # of the first parent

    @property
    def found(self) -> NDArray[np.bool_]:
        return np.asarray(self.parents[:, 0] >= 0)


def find_hybrids(
    squared_to: Callable[[Indices], Matrix], trusted: NDArray[np.int32], n_species: int
) -> Hybrids:
    """`trusted` is the species of each sample that may be an anchor, else -1.

    `squared_to` gives the squared distances from all samples to some of them.
    """
    hybrids = Hybrids(np.full((len(trusted), 2), -1), np.full(len(trusted), np.nan))
    most = np.clip(_ANCHORS // n_species, _LEAST_ANCHORS, _MOST_ANCHORS)
    members = [np.flatnonzero(trusted == species) for species in range(n_species)]
    chosen = [some[:: -(-len(some) // most)] for some in members if len(some) > 1]
    if len(chosen) < 2:
        return hybrids
    anchors = np.concatenate(chosen)
    squared = squared_to(anchors)
    for _ in range(2):  # the second time without the anchors that proved to be hybrids
        species = np.where(hybrids.found[anchors], -1, trusted[anchors])
        if np.count_nonzero(np.bincount(species + 1)[1:] > 1) > 1:
            hybrids = _Centres(squared, anchors, species).hybrids()
    return hybrids


class _Centres:
    """Squared distances among samples and centres. An anchor is left out of its own centre."""

    def __init__(self, squared: Matrix, anchors: Indices, species: NDArray[np.int32]) -> None:
        self.species = np.flatnonzero(np.bincount(species + 1)[1:] > 1)
        member = (species[:, None] == self.species).astype(squared.dtype)
        size = member.sum(axis=0)
        self.members = [anchors[column > 0] for column in member.T]
        sums = (squared @ member).astype(np.float64)
        totals = member.T @ sums[anchors]
        self.scatter = totals.diagonal() / (size * (size - 1)) / 2
        self.apart = totals / np.outer(size, size) - self.scatter - self.scatter[:, None]
        np.fill_diagonal(self.apart, 0)
        self.to = sums / size - self.scatter
        for k, rows in enumerate(self.members):
            own, others = sums[rows, k], len(rows) - 1
            pairs = others * (others - 1)
            scatter = (totals[k, k] - 2 * own) / pairs / 2 if pairs else self.scatter[k]
            self.to[rows, k] = own / others - scatter

    def hybrids(self) -> Hybrids:
        everyone = np.arange(len(self.to))
        first = second = self.to.argmin(axis=1)
        for _ in range(3):  # the nearest centre need not be a parent, so each is chosen in turn
            first, second = second, self._best_partner(second)
        to_first, apart = self.to[everyone, first], self.apart[first, second]
        place = _place(to_first, self.to[everyone, second], apart)
        lesser = np.minimum(place, 1 - place)
        off_line = to_first - place**2 * apart
        # An inbred line scatters by the last term more. Beyond that lies some third species.
        scatter = (
            np.maximum(self.scatter[first], self.scatter[second]) + lesser * (1 - lesser) * apart
        )
        found = (
            (lesser >= _LEAST_SHARE)
            & (self.to.min(axis=1) - off_line >= _LEAST_GAIN * lesser**2 * apart)
            & (off_line <= _OFF_LINE * scatter)
        )
        for a, b in set(zip(first[found].tolist(), second[found].tolist(), strict=True)):
            pair = (first == a) & (second == b)
            found[pair] &= lesser[pair] >= _LEAST_DEVIATIONS * self._deviation(a, b)
        parents = np.where(place <= 0.5, [first, second], [second, first]).T
        return Hybrids(
            np.where(found[:, None], self.species[parents], -1), np.where(found, 1 - lesser, np.nan)
        )

    def _best_partner(self, species: Indices) -> Indices:
        to_own, apart = self.to[np.arange(len(species)), species, None], self.apart[species]
        gain = _place(to_own, self.to, apart).clip(0, 1)
        gain = gain * (to_own - self.to + (1 - gain) * apart)
        best: Indices = np.where(apart > 0, gain, -np.inf).argmax(axis=1)
        return best

    def _deviation(self, a: int, b: int) -> float:
        """How far the more scattered species strays along the line, robustly."""
        deviations = []
        for own, other in ((a, b), (b, a)):
            rows = self.members[own]
            strays = np.abs(_place(self.to[rows, own], self.to[rows, other], self.apart[a, b]))
            # Few anchors may agree by chance. 1.48 makes a median deviation a standard one.
            deviations.append(1.48 * np.median(strays) * (1 + 1 / len(rows)))
        return float(max(deviations))


def _place(to_first: Matrix, to_second: Matrix, apart: Matrix) -> Matrix:
    """0 at the first centre and 1 at the second; 0 if the two are not apart."""
    return np.where(apart > 0, 0.5 + (to_first - to_second) / np.maximum(2 * apart, 1e-30), 0)
