"""Tell a cross from an absent species that merely lies between two others.

A cross is heterozygous where its parents' species differ, beyond what any population with the same
allele frequencies would be.
"""

import numpy as np

from pgrfast.classifiers.audit.arrays import Codes, Indices, Mask, Matrix
from pgrfast.curation.hybrids import Hybrids
from pgrfast.genotypes import Genotypes

_MOST_MARKERS = 10_000
_MOST_MEMBERS = 30
# From a population's heterozygosity to a cross's. Low, as shallow sequencing misses heterozygotes.
_LEAST_EXCESS = 0.2


def are_crosses(genotypes: Genotypes, members: Codes, hybrids: Hybrids, rows: Indices) -> Mask:
    """Which of `rows` lie between two species and, where the markers can tell, are heterozygous.

    `members` has the species of each sample that stands for one, and else -1.
    """
    crosses = hybrids.found[rows]
    if not crosses.any():
        return crosses
    backing = genotypes.backing
    ploidies = np.array([max(map(len, coding.genotypes)) for coding in backing.codings])
    markers = np.flatnonzero(ploidies[backing.coding_ids] > 1)
    if not len(markers):
        return crosses
    markers = markers[:: len(markers) // _MOST_MARKERS + 1]
    ploidy = ploidies[backing.coding_ids[markers]]
    genotypes = genotypes.select(markers=markers)

    def frequencies(species: int) -> Matrix:
        """From each half of the members."""
        some = np.flatnonzero(members == species)
        dosage = genotypes.select(some[:: len(some) // _MOST_MEMBERS + 1]).to_dosage(1)
        halves = dosage[::2], dosage[1::2]
        called = np.array([np.count_nonzero(~np.isnan(half), axis=0) for half in halves])
        copies = np.array([np.nansum(half, axis=0) for half in halves])
        return np.asarray(copies / np.where(called, called * ploidy, np.nan))

    between = rows[crosses]
    of_species = {code: frequencies(code) for code in np.unique(hybrids.parents[between]).tolist()}
    dosages = genotypes.select(between).to_dosage(1)
    for place, sample, dosage in zip(np.flatnonzero(crosses), between, dosages, strict=True):
        p, q = (of_species[code] for code in hybrids.parents[sample].tolist())
        lesser = 1 - hybrids.share[sample]
        # Each is the chance that two of the sample's copies differ.
        seen = 2 * dosage * (ploidy - dosage) / (ploidy * (ploidy - 1))
        mixed = p + lesser * (q - p)
        in_population = 2 * mixed * (1 - mixed)
        cross_excess = 2 * (lesser * (p - q)) ** 2 / (ploidy - 1)
        # One half weighs the markers for the other, or chance differences would count twice.
        weights = (p - q)[::-1] ** 2
        margin = (weights * (seen - in_population - _LEAST_EXCESS * cross_excess)).sum(axis=0)
        crosses[place] = np.nansum(margin) >= 0
    return crosses
