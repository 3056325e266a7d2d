"""The species paper's filling of missing calls, as R's `na.roughfix` does it on dosage.

It pulls poorly called samples towards the largest species, so no default uses it.
"""

from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from pgrfast.blocks import MarkerBlock, Source
from pgrfast.calls import Calls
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
    blocks = ordered_map(
        partial(_fill_block, donors=donors), source.blocks, resolve_threads(threads)
    )
    return Genotypes.from_source(Source(source.samples, blocks, source.provenance))


def _fill_block(block: MarkerBlock, donors: NDArray[np.bool_] | None) -> MarkerBlock:
    calls = block.calls
    codes = calls.to_codes()
    filled = np.empty_like(codes)
    coding_ids = np.empty(calls.n_markers, np.int32)
    codings: list[Coding] = []
    for coding, markers in calls.by_coding():
        old = codes[markers]
        has_code = [old == code for code in range(len(coding.genotypes) + 1)]
        known = has_code[1:] if donors is None else [has & donors for has in has_code[1:]]
        counts = np.stack([np.count_nonzero(has, axis=1) for has in known], axis=1)
        dosage = _non_major_dosage(coding, counts)
        median = _twice_the_median(dosage, counts)

        # The new coding has every whole dosage, and the median too where that is a half step.
        half_step = np.where(median % 2, median, 0)
        steps, which = np.unique(half_step, return_inverse=True)
        coding_ids[markers] = len(codings) + which
        codings += [_doubled(max(map(len, coding.genotypes)), step) for step in steps.tolist()]
        halves = np.column_stack([median, 2 * dosage])
        new = halves // 2 + 1 + ((half_step[:, None] > 0) & (halves >= half_step[:, None]))
        filled[markers] = sum(
            has * new[:, [c]].astype(codes.dtype) for c, has in enumerate(has_code)
        )
    return MarkerBlock(Calls.from_codes(filled, codings, coding_ids), block.sites)


def _non_major_dosage(coding: Coding, counts: NDArray[np.intp]) -> NDArray[np.intp]:
    """Markers x genotypes copies of other alleles than the commonest (the lowest, on a tie)."""
    copies = np.array([[call.count(a) for a in coding.alleles] for call in coding.genotypes])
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
