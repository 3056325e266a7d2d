"""Hybrids and mixtures: samples whose ancestry lies between two species.

In dosage, the expected genotype of a cross is a weighted mean of its parents'. So is any linear
function of it, such as a ridge regression of species membership on trusted samples, the anchors.
That regression learns to ignore the populations within a species. Each sample gets two numbers:

- its place on the line from one species' predicted memberships to another's;
- its width, the log squared distance from the mean genotype at that place. An F1 of selfing
  species is narrower than its parents, being heterozygous, and a third species is wider.

Bayes' rule then weighs pure, mixed and neither, by how these two vary among the anchors.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pgrfast.classifiers.audit.arrays import Codes, Floats, Indices, Mask, Matrix
from pgrfast.classifiers.audit.ridge import Ridge
from pgrfast.classifiers.audit.rule import MAX_REFERENCES
from pgrfast.distances import distance
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ranges

_ANCHORS = 700  # in all, unless that leaves a species fewer than:
_LEAST_ANCHORS = 6
_WORK = 3e10  # samples x anchors x markers, unless that leaves fewer than:
_LEAST_MARKERS = 20_000
_PENALTY = 3  # of the squared distance between neighbours
_ROUNDS = 2
_MIDWAY = 0.4
_SUSPECT = 0.2  # an anchor this likely to be a hybrid sits out the next round
_CANDIDATES_AT_ONCE = 1000

_LEAST_SHARE = 0.2  # of the lesser parent
_MOST_ASIDE = 0.5  # squared distance of the memberships from the line, in lengths of the line
_BORROWED = 6  # made-up members with the collection's variance, which steady a small species'
_UNEXPLAINED = 0.1  # a species' members stray by this share of what the regression misses of it
_LEAST_DEVIATION = 0.02
# Degrees of freedom of Student's t. Widths have the heavier tails in real collections.
_PLACE_FREEDOM, _WIDTH_FREEDOM = 30, 8

_HYBRID_RATE, _RATE_WEIGHT = 0.01, 500  # as if seen in so many samples before the collection's
_NEITHER_RATE, _THIRD_SPECIES_WIDER = 0.001, 0.6
_SLIP_RATE = 0.03
_UNEVEN = 0.05  # how far a cross strays from those places, as where bands are dominant
_PLACES = {0.5: 0.8, 0.25: 0.1, 0.75: 0.1}  # F1s and first backcrosses


@dataclass(frozen=True)
class Hybrids:
    parents: Indices  # samples x 2 species, the greater share first; -1 for no hybrid
    share: Matrix  # of the first parent

    @property
    def found(self) -> Mask:
        return np.asarray(self.parents[:, 0] >= 0)

    def only(self, kept: Mask) -> "Hybrids":
        """The same, but with no hybrids outside `kept`."""
        return Hybrids(
            np.where(kept[:, None], self.parents, -1), np.where(kept, self.share, np.nan)
        )


def find_hybrids(genotypes: Genotypes, labels: Codes, trusted: Codes, threads: int) -> Hybrids:
    """`trusted` is the species of each sample that may be an anchor, else -1."""
    anchors = _anchors(trusted)
    if len(set(trusted[anchors].tolist())) < 2:
        return Hybrids(np.full((len(labels), 2), -1), np.full(len(labels), np.nan))
    squared, species = _squared_distances(genotypes, anchors, threads), trusted[anchors]
    used, fewest = np.ones(len(anchors), bool), np.maximum(2, np.bincount(species) / 2)
    parents, place, ratio = _Ancestry(squared, anchors, species).crosses(labels)
    # Several hybrids among a few anchors hide each other, so all that lie midway sit out at first.
    suspect = (np.minimum(place, 1 - place) > _MIDWAY) | (_posterior(ratio) > _SUSPECT)
    for _ in range(_ROUNDS):
        before, used = used, ~suspect[anchors]
        used |= (np.bincount(species, used) < fewest)[species]
        if np.array_equal(before, used):
            break
        ancestry = _Ancestry(squared[:, used], anchors[used], species[used])
        parents, place, ratio = ancestry.crosses(labels)
        suspect = _posterior(ratio) > _SUSPECT
    share = np.maximum(place, 1 - place)
    found = (_posterior(ratio) > 0.5) & (share <= 1 - _LEAST_SHARE)
    parents = np.where(place[:, None] <= 0.5, parents, parents[:, ::-1])
    return Hybrids(parents, share).only(found)


def _anchors(trusted: Codes) -> Indices:
    """All members of small species, and as many of each large one as there is room for."""
    size = np.bincount(trusted + 1)[1:]
    most = min(_LEAST_ANCHORS, max(2, MAX_REFERENCES // max(1, len(size))))
    while most < size.max(initial=0) and np.minimum(size, most).sum() < _ANCHORS:
        most += 1
    members = (np.flatnonzero(trusted == species) for species in np.flatnonzero(size > 1))
    return np.array([k for some in members for k in some[_evenly(len(some), most)]], np.intp)


def _evenly(total: int, most: int) -> Indices:
    return np.arange(min(total, most)) * total // min(total, most)


def _squared_distances(genotypes: Genotypes, anchors: Indices, threads: int) -> Floats:
    """Samples x anchors, scaled to a mean of 1 among the anchors."""
    most = max(_LEAST_MARKERS, int(_WORK / (len(genotypes) * len(anchors))))
    if genotypes.shape[1] > most:
        genotypes = genotypes.select(markers=_evenly(genotypes.shape[1], most))
    other = genotypes.select(anchors)
    found = distance(genotypes, "euclidean", other=other, threads=threads, dtype=np.float32) ** 2
    squared: Floats = np.nan_to_num(found / (np.nan_to_num(found[anchors]).mean() or 1), nan=1)
    return squared


def _posterior(ratio: Matrix) -> Matrix:
    """The chances of being a hybrid, at the rate that best explains these likelihood ratios."""
    rate = _HYBRID_RATE
    for _ in range(5):
        chance = ratio * rate / (1 + ratio * rate)
        rate = (chance.sum() + _HYBRID_RATE * _RATE_WEIGHT) / (len(ratio) + _RATE_WEIGHT)
    return np.asarray(chance)


class _Spread(NamedTuple):
    """Student's t, with parameters for each candidate."""

    mean: Matrix
    variance: Matrix
    freedom: Matrix | int

    def density(self, value: Matrix) -> Matrix:
        height = (1 - 0.25 / self.freedom) / np.sqrt(2 * np.pi * self.variance)  # within 1%
        squared = (value - self.mean) ** 2 / self.variance
        density: Matrix = height * (1 + squared / self.freedom) ** (-(self.freedom + 1) / 2)
        return density


def _spread(values: Matrix, members: Mask, usual: Matrix, freedom: int) -> _Spread:
    """What one more member would show. `values` and `members` are anchors x candidates."""
    count = members.sum(axis=0)
    mean = (values * members).sum(axis=0) / count
    squares = ((values - mean) ** 2 * members).sum(axis=0) + _BORROWED * usual
    known = count - 1 + _BORROWED
    variance = squares / known * (1 + 1 / count) + _LEAST_DEVIATION**2
    return _Spread(mean, variance, np.minimum(known, freedom))


class _Ancestry:
    """Everyone's predicted memberships and distances to centres; an anchor is left out of both."""

    def __init__(self, squared: Floats, anchors: Indices, species: Codes) -> None:
        self._anchors = anchors
        self._codes, self._own = np.unique(species, return_inverse=True)
        members = np.eye(len(self._codes), dtype=np.float32)[self._own]
        self._size = size = members.sum(axis=0)

        self._scores = _predicted(squared, anchors, members).astype(np.float64)
        self._centres = members.T @ self._scores[anchors] / size[:, None]
        self._residuals = self._scores[anchors] - self._centres[self._own]
        self._missed = np.eye(len(size)) - self._centres

        # The mean squared distance to members, less half of that among them, is that to the centre.
        sums = (squared @ members).astype(np.float64)
        totals = members.T @ sums[anchors]
        scatter = totals.diagonal() / (size * (size - 1)) / 2
        self._apart = totals / np.outer(size, size) - scatter - scatter[:, None]
        sums[anchors, self._own] *= (size / (size - 1))[self._own]
        self._to_centre = sums / size - scatter
        self._widths = _log(self._to_centre[anchors, self._own])
        deviations = self._widths - (members.T @ self._widths / size)[self._own]
        self._width_variance = (deviations**2).sum() / (len(anchors) - len(size))

    def crosses(self, labels: Codes) -> tuple[Indices, Matrix, Matrix]:
        """Each sample's best two parents, its place from 0 to 1, and the evidence for a cross."""
        parents, place, aside = _nearest_lines(self._scores, self._centres)
        between = (np.minimum(place, 1 - place) > _LEAST_SHARE / 2) & (aside < _MOST_ASIDE)
        candidates, ratio = np.flatnonzero(between), np.zeros(len(place))
        for part in ranges(len(candidates), _CANDIDATES_AT_ONCE):
            rows = candidates[part]
            place[rows], ratio[rows] = self._weigh(rows, parents[rows].T, place[rows], labels[rows])
        return self._codes[parents].astype(np.intp), place, ratio

    def _weigh(
        self, rows: Indices, parents: Indices, place: Matrix, labels: Codes
    ) -> tuple[Matrix, Matrix]:
        """The place with the sample left out of the centres, and the likelihood ratio."""
        line = self._centres[parents[1]] - self._centres[parents[0]]
        line /= (line**2).sum(axis=1, keepdims=True)
        strays = self._residuals @ line.T
        places, widths, priors = [], [], []
        for end, species in enumerate(parents):
            members = (self._own[:, None] == species) & (self._anchors[:, None] != rows)
            missed = _UNEXPLAINED * (self._missed[species] * line).sum(axis=1).clip(-1, 1)
            usual = (strays**2).mean(axis=0) + missed**2
            places.append(_spread(end + strays, members, usual, _PLACE_FREEDOM))
            widths.append(
                _spread(self._widths[:, None], members, self._width_variance, _WIDTH_FREEDOM)
            )
            slipped = (labels >= 0) & (labels != self._codes[species])
            priors.append(self._size[species] * np.where(slipped, _SLIP_RATE / self._partners, 1))

        length = np.maximum(places[1].mean - places[0].mean, 0.1)
        share = ((place - places[0].mean) / length).clip(0, 1)
        shares, apart = np.stack([1 - share, share]), self._apart[tuple(parents)]
        segregation = shares.prod(axis=0) * apart.clip(0)
        width = _log((shares * self._to_centre[rows, parents]).sum(axis=0) - segregation)
        parental = _log((shares * np.exp([spread.mean for spread in widths])).sum(axis=0))

        pure = sum(
            prior / sum(priors) * along.density(place) * across.density(width)
            for prior, along, across in zip(priors, places, widths, strict=True)
        )
        # A third species is wider, at any place, and a faulty sample can be any amount wider.
        third = parental + _THIRD_SPECIES_WIDER
        neither = _NEITHER_RATE * _bell(np.minimum(width, third), third, 0.3**2)
        mixed = _cross_places(place, *places) * _cross_widths(width, parental, segregation, *widths)
        return share, mixed / self._partners / np.maximum(pure + neither, 1e-30)

    @property
    def _partners(self) -> int:
        return len(self._codes) - 1


def _cross_places(place: Matrix, first: _Spread, second: _Spread) -> Matrix:
    """The density of a place among the crosses of two species."""
    variance = (first.variance + second.variance) / 4 + _UNEVEN**2
    densities = [
        weight * _bell(place, (1 - share) * first.mean + share * second.mean, variance)
        for share, weight in _PLACES.items()
    ]
    return np.asarray(sum(densities))


def _cross_widths(
    width: Matrix, parental: Matrix, segregation: Matrix, first: _Spread, second: _Spread
) -> Matrix:
    """The density of a width among crosses. Inbreeding can double a squared distance."""
    variance, up_to_double = (first.variance + second.variance) / 2, np.log(2) / 2
    inbred = _log(np.exp(parental) + segregation / 2)
    density: Matrix = (
        0.3 * _bell(width, parental, variance + 0.1**2)  # an F1 of outcrossing species
        + 0.6 * _bell(width, parental - up_to_double, variance + 0.2**2)  # of selfing ones
        + 0.1 * _bell(width, inbred + up_to_double, variance + 0.2**2)  # an inbred line
    )
    return density


def _predicted(squared: Floats, anchors: Indices, members: Floats) -> Floats:
    """Ridge regression on the genotypes, through the dot products that the distances imply."""
    kernel = squared.mean(axis=1, keepdims=True) - squared
    kernel += 1 - kernel[anchors].mean(axis=0)  # centred, with an intercept
    neighbouring = float(np.median(np.partition(squared[anchors], 1, axis=1)[:, 1]))
    ridge = Ridge(kernel[anchors], _PENALTY * max(neighbouring, 0.01))
    scores: Floats = kernel @ ridge.coefficients(members)
    scores[anchors] = ridge.left_out(members)
    return scores


def _nearest_lines(points: Matrix, centres: Matrix) -> tuple[Indices, Matrix, Matrix]:
    """For each point two centres, its place between them and its squared distance aside."""
    norms, everyone = (centres**2).sum(axis=1), np.arange(len(points))
    to = (points**2).sum(axis=1, keepdims=True) - 2 * points @ centres.T + norms
    apart = np.maximum(norms + norms[:, None] - 2 * centres @ centres.T, 1e-9)
    first = second = to.argmin(axis=1)
    for _ in range(3):  # the nearest centre need not be a parent, so each is chosen in turn
        first, lengths = second, apart[second]
        closer = to[everyone, first, None] - to
        places = (0.5 + closer / (2 * lengths)).clip(0, 1)
        gain = places * (closer + (1 - places) * lengths)
        gain[everyone, first] = -np.inf
        second = gain.argmax(axis=1)
    length = apart[first, second]
    place = np.where(length > 1e-6, places[everyone, second], 0)
    return np.stack([first, second], axis=1), place, to[everyone, first] / length - place**2


def _bell(value: Matrix, mean: Matrix, variance: Matrix | float) -> Matrix:
    return _Spread(mean, np.asarray(variance), _PLACE_FREEDOM).density(value)


def _log(squared: Matrix) -> Matrix:
    """An unbiased estimate of a squared distance can be negative."""
    logs: Matrix = np.log(np.maximum(squared, 1e-4))
    return logs
