"""Which samples have each genotype of a marker, and what it holds, without unpacking calls."""

import numpy as np
from numpy.typing import NDArray

from pgrfast.calls import Bits, Calls
from pgrfast.coding import Coding


def samples_by_code(calls: Calls, coding: Coding, markers: NDArray[np.intp]) -> Bits:
    """Codes x markers x bytes, for markers of one coding: a bit for each sample with that code.

    >>> calls = Calls.from_codes(np.array([[1, 3, 0, 1]], np.uint8))
    >>> samples_by_code(calls, calls.codings[0], np.array([0])).ravel().tolist()
    [4, 9, 0, 2]
    """
    n_codes, everyone = len(coding.genotypes) + 1, as_bits(np.ones(calls.n_samples, bool))
    sets = np.broadcast_to(everyone, (1, len(markers), len(everyone)))
    for bit in range(coding.n_planes):  # each plane splits every set in two
        plane = calls.planes[calls.first_plane[markers] + bit]
        sets = np.concatenate([sets & ~plane, sets[: n_codes - len(sets)] & plane])
    return sets


def allele_copies(coding: Coding) -> NDArray[np.intp]:
    """Genotypes x the coding's alleles: the copies of each."""
    alleles = coding.alleles
    return np.array([[call.count(allele) for allele in alleles] for call in coding.genotypes])


def as_bits(members: NDArray[np.bool_]) -> Bits:
    """Pack masks of samples in the layout of a plane."""
    return np.packbits(members, axis=-1, bitorder="little")
