"""Each metric as weighted cuts, which is the one thing that the pairwise kernel counts.

A cut splits a marker's genotypes in two. What a marker adds to the distance of two samples is the
summed weight of the cuts that separate their genotypes; matches and shared markers are the cuts
that hold both. Weights are exact fractions, so no result depends on the order of the sums.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast.coding import Coding, Genotype

GenotypeList = tuple[Genotype, ...]
Cut = int  # bit k is set if genotype k is inside
Cutter = Callable[[GenotypeList], dict[Cut, Fraction]]


class Rules(NamedTuple):
    """How to cut each kind of marker, in the layout of pgr_cut_calls."""

    rules: NDArray[np.int32]
    starts: NDArray[np.int64]


class CutSet(NamedTuple):
    """All cuts of one weight, as codes of the rows' and of the columns' genotypes."""

    weight: Fraction
    rows: Rules
    columns: Rules

    def cuts_of(self, kinds: NDArray[np.int32]) -> NDArray[np.int32]:
        """The number of cuts of each marker."""
        return self.rows.rules[self.rows.starts + 1][kinds]


def allele_fraction_cuts(genotypes: GenotypeList) -> dict[Cut, Fraction]:
    """Half the summed absolute difference in allele fractions: a cut at each step of each allele.

    >>> allele_fraction_cuts(((0, 0), (0, 1), (1, 1)))
    {6: Fraction(1, 2), 4: Fraction(1, 2)}
    """
    scale = math.lcm(*map(len, genotypes))
    weights: Counter[Cut] = Counter()
    for steps in _allele_steps(genotypes, scale):
        for cut, rise in steps:
            weights[cut] += rise
    return _merged(weights, len(genotypes), Fraction(1, 2 * scale))


def alike_cuts(genotypes: GenotypeList) -> dict[Cut, Fraction]:
    """Each class of genotypes with the same allele fractions. Two calls match if one holds both.

    >>> alike_cuts(((0,), (0, 0), (0, 1)))
    {3: Fraction(1, 1), 4: Fraction(1, 1)}
    """
    alike: Counter[Genotype] = Counter()
    for k, genotype in enumerate(genotypes):
        alike[genotype[:: math.gcd(*Counter(genotype).values())]] |= 1 << k
    return dict.fromkeys(alike.values(), Fraction(1))


def squared_dosage_cuts(genotypes: GenotypeList) -> dict[Cut, Fraction]:
    """Half the summed squared difference in each allele's copies, at the highest ploidy here.

    With two alleles that is the squared difference in dosage. If x_t says whether step t
    separates two calls, then 2 x_t x_u = x_t + x_u - (x_t xor x_u), and the last is a cut too.
    """
    scale = math.lcm(*map(len, genotypes))
    weights: Counter[Cut] = Counter()
    for steps in _allele_steps(genotypes, scale):
        height = sum(rise for _, rise in steps)
        for cut, rise in steps:
            weights[cut] += rise * height
        for (lower, lower_rise), (upper, upper_rise) in combinations(steps, 2):
            weights[lower ^ upper] -= lower_rise * upper_rise
    return _merged(weights, len(genotypes), Fraction(max(map(len, genotypes)), scale) ** 2 / 2)


def carrier_cut(genotypes: GenotypeList) -> dict[Cut, Fraction]:
    """The genotypes with a band, or with any non-reference allele."""
    return {sum(1 << k for k, genotype in enumerate(genotypes) if any(genotype)): Fraction(1)}


def called_cut(genotypes: GenotypeList) -> dict[Cut, Fraction]:
    """All genotypes, which leaves out only missing calls."""
    return {(1 << len(genotypes)) - 1: Fraction(1)}


def cut_sets(cutter: Cutter, kinds: Sequence[tuple[Coding, Coding]]) -> list[CutSet]:
    """Cut each kind of marker, given its coding in the rows and in the columns."""
    coded = [_coded_cuts(cutter, *kind) for kind in kinds]
    sets = []
    for weight in sorted({weight for by_weight in coded for weight in by_weight}):
        sides = []
        for side in range(2):
            rules = [
                [kind[side].n_planes, *by_weight.get(weight, ([0], [0]))[side]]
                for kind, by_weight in zip(kinds, coded, strict=True)
            ]
            starts = np.cumsum([0, *map(len, rules)], dtype=np.int64)[:-1]
            sides.append(Rules(np.array([n for rule in rules for n in rule], np.int32), starts))
        sets.append(CutSet(weight, *sides))
    return sets


@lru_cache(maxsize=4096)
def _coded_cuts(
    cutter: Cutter, rows: Coding, columns: Coding
) -> dict[Fraction, tuple[list[int], list[int]]]:
    """By weight and side: the number of cuts, then each as its size and its codes."""
    genotypes = tuple(sorted({*rows.genotypes, *columns.genotypes}))
    place = {genotype: k for k, genotype in enumerate(genotypes)}
    places = [[place[genotype] for genotype in coding.genotypes] for coding in (rows, columns)]
    coded: dict[Fraction, tuple[list[int], list[int]]] = {}
    for cut, weight in cutter(genotypes).items():
        for rule, side in zip(coded.setdefault(weight, ([0], [0])), places, strict=True):
            codes = [code for code, k in enumerate(side, 1) if cut >> k & 1]
            rule[0] += 1
            rule += [len(codes), *codes]
    return coded


def _allele_steps(genotypes: GenotypeList, scale: int) -> Iterator[list[tuple[Cut, int]]]:
    """For each allele, the genotypes with at least each level of it, and the rise to that level.

    Levels are fractions of `scale`.
    """
    at_level: dict[int, Counter[int]] = {}
    for k, genotype in enumerate(genotypes):
        for allele in set(genotype):
            level = genotype.count(allele) * scale // len(genotype)
            at_level.setdefault(allele, Counter())[level] |= 1 << k
    for holders in at_level.values():
        cut, steps = 0, []
        for level, below in pairwise([*sorted(holders, reverse=True), 0]):
            cut |= holders[level]
            steps.append((cut, level - below))
        yield steps


def _merged(weights: Counter[Cut], n_genotypes: int, unit: Fraction) -> dict[Cut, Fraction]:
    """A cut and its complement separate the same pairs, and an empty one separates none."""
    everything = (1 << n_genotypes) - 1
    merged: Counter[Cut] = Counter()
    for cut, weight in weights.items():
        merged[cut ^ everything if cut & 1 else cut] += weight
    return {cut: weight * unit for cut, weight in merged.items() if cut and weight}
