"""A slow, obvious random forest on plain numbers, with the kernel's random streams."""

import math
from fractions import Fraction

import numpy as np

_MASK = 2**64 - 1
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


def _mix(x):
    x &= _MASK
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & _MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & _MASK
    return x ^ x >> 31


class _Draws:
    """A tree's bootstrap, and then a tie-breaker and markers for each depth."""

    def __init__(self, seed, tree, training, n_markers, mtry):
        self._state = _mix(_mix(seed + _GOLDEN_RATIO) + tree)
        self._n_markers, self._mtry, self._levels = n_markers, mtry, []
        self.bag = np.array([training[self._below(len(training))] for _ in training])

    def _below(self, limit):
        self._state += _GOLDEN_RATIO
        return (_mix(self._state) >> 32) * limit >> 32

    def at(self, depth):
        while len(self._levels) <= depth:
            tie_breaker, markers = self._below(2**32), {}
            while len(markers) < self._mtry:
                markers.setdefault(self._below(self._n_markers))
            self._levels.append((tie_breaker, list(markers)))
        return self._levels[depth]


def variables_of(genotypes):
    """For each marker, each allele's copies per 60 in every sample, last allele first."""
    calls = genotypes.calls()
    markers = []
    for codes, coding_id in zip(calls.to_codes(), calls.coding_ids, strict=True):
        coding = calls.codings[coding_id]
        called = [coding.genotypes[code - 1] for code in codes]
        alleles = reversed(coding.alleles)
        markers.append([np.array([60 * c.count(a) // len(c) for c in called]) for a in alleles])
    return markers


def _best_split(variables, bag, labels):
    best, split = 0, None
    for values in variables:
        present = np.unique(values[bag])
        for threshold in (present[:-1] + present[1:]) / 2:
            low = values[bag] <= threshold
            sides = [np.bincount(labels[bag[side]]) for side in (low, ~low)]
            purity = sum(Fraction(int(side @ side), int(side.sum())) for side in sides)
            if np.float32(purity) > best:
                best, split = np.float32(purity), values <= threshold
    return split


def _leaves(markers, labels, draws, bag, others, depth=0):
    """Yield each leaf's class and the samples outside the bootstrap that reach it."""
    tie_breaker, drawn = draws.at(depth)
    counts = np.bincount(labels[bag])
    variables = [values for marker in drawn for values in markers[marker]]
    low = None if counts.max() == len(bag) else _best_split(variables, bag, labels)
    if low is None:
        tied = np.flatnonzero(counts == counts.max())
        yield tied[tie_breaker * len(tied) >> 32], others
        return
    for side in (low, ~low):
        yield from _leaves(markers, labels, draws, bag[side[bag]], others[side[others]], depth + 1)


def grow(genotypes, labels, trees, mtry=None, seed=0):
    """The votes and the proximities, for genotypes with no missing call."""
    markers, n = variables_of(genotypes), len(genotypes)
    training = sorted(np.flatnonzero(labels >= 0), key=lambda sample: genotypes.samples[sample])
    votes = np.zeros((n, labels.max() + 1), int)
    together, both = np.zeros((2, n, n))
    for tree in range(trees):
        draws = _Draws(seed, tree, training, len(markers), mtry or math.isqrt(len(markers)))
        others = np.setdiff1d(np.arange(n), draws.bag)
        both[np.ix_(others, others)] += 1
        for winner, members in _leaves(markers, labels, draws, draws.bag, others):
            votes[members, winner] += 1
            together[np.ix_(members, members)] += 1
    proximity = together / np.maximum(both, 1)
    np.fill_diagonal(proximity, 1)
    return votes, proximity
