"""The species paper's filling of missing calls, as R's `na.roughfix` does it on dosage.

It pulls poorly called samples towards the largest species, so no default uses it.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast._kernels.pack import count_row_bits
from pgrfast.blocks import MarkerBlock, Source
from pgrfast.calls import Bits, Calls
from pgrfast.classifiers.code_sets import allele_copies, as_bits, samples_by_code
from pgrfast.coding import Coding
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ordered_map, resolve_threads


def median_filled(
    genotypes: Genotypes, donors: NDArray[np.bool_] | None = None, threads: int | None = None
) -> Genotypes:
    """Return twice the dosage of the non-major alleles, with the median for each missing call.

    Medians are those of the samples that `donors` masks, by default all.
    A median can be a half step, so every marker's ploidy is doubled to keep dosages whole.

    >>> g = Genotypes.from_dosage([[0, 0], [1, 0], [np.nan, 2]])
    >>> (median_filled(g).to_dosage() / 2).tolist()
    [[0.0, 0.0], [1.0, 0.0], [0.5, 2.0]]
    """
    source = genotypes.to_source()
    donor_bits = as_bits(np.ones(len(genotypes), bool) if donors is None else donors)

    def fill(block: MarkerBlock) -> MarkerBlock:
        advance(block.calls.n_markers)
        return MarkerBlock(_filled(block.calls, donor_bits), block.sites)

    with progress.task("Filling missing calls", genotypes.shape[1]) as advance:
        blocks = ordered_map(fill, source.blocks, resolve_threads(threads))
        return Genotypes.from_source(Source(source.samples, blocks, source.provenance))


def _filled(calls: Calls, donors: Bits) -> Calls:
    parts, order = [], []
    for coding, markers in calls.by_coding():
        by_code = samples_by_code(calls, coding, markers)
        known = (by_code[1:] & donors).reshape(-1, len(donors))
        counts = count_row_bits(known).reshape(-1, len(markers)).T
        dosage = _non_major_dosage(coding, counts)
        halves = np.column_stack([_twice_the_median(dosage, counts), 2 * dosage])

        # The new coding has every whole dosage, and the median too where that is a half step.
        half_steps = np.where(halves[:, 0] % 2, halves[:, 0], 0)
        for step in np.unique(half_steps).tolist():
            alike = np.flatnonzero(half_steps == step)
            doubled = _doubled(max(map(len, coding.genotypes)), step)
            codes = np.searchsorted(doubled.dosages, halves[alike]) + 1
            parts.append(_recoded(by_code[:, alike], codes.T, doubled, calls.n_samples))
            order.append(markers[alike])
    return Calls.concatenate(parts).take_markers(np.argsort(np.concatenate(order)))


def _recoded(by_code: Bits, codes: NDArray[np.intp], coding: Coding, n_samples: int) -> Calls:
    """Give the samples of `by_code[old, marker]` the code `codes[old, marker]`."""
    planes = [
        np.bitwise_or.reduce(by_code * (codes >> bit & 1).astype(np.uint8)[..., None])
        for bit in range(coding.n_planes)
    ]
    return Calls.uniform(n_samples, np.stack(planes, axis=1).reshape(-1, by_code.shape[2]), coding)


def _non_major_dosage(coding: Coding, counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """Markers x genotypes copies of other alleles than the commonest (the lowest, on a tie)."""
    copies = allele_copies(coding)
    major = (counts @ copies).argmax(axis=1)
    dosage: NDArray[np.intp] = copies.sum(axis=1) - copies.T[major]
    return dosage


def _twice_the_median(dosage: NDArray[np.intp], counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """The sum of the two middle dosages of each marker; 0 for a marker with no call."""
    called = counts.sum(axis=1)
    total = np.zeros(len(counts), np.intp)
    for value in range(int(dosage.max())):
        up_to = np.where(dosage <= value, counts, 0).sum(axis=1)
        total += up_to < (called + 1) // 2
        total += (up_to <= called // 2) & (called > 0)
    return total


@cache
def _doubled(ploidy: int, half_step: int) -> Coding:
    dosages = sorted({*range(0, 2 * ploidy + 1, 2), half_step})
    return Coding(tuple((0,) * (2 * ploidy - k) + (1,) * k for k in dosages))
