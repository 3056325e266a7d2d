"""What the filters ask about each marker of a block, answered from the packed bits."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.pack import count_row_bits
from pgrfast.blocks import MarkerBlock
from pgrfast.calls import Calls
from pgrfast.coding import Coding

_WIDEST_BY_MASKS = 5  # planes; past this, unpacking is cheaper than a mask per code

_IS_SEPARATOR = np.isin(np.arange(256), list(b"\t\n,"))
_IS_INDEL_SIGN = np.isin(np.arange(256), list(b"*+-ID"))


def is_snp(block: MarkerBlock) -> NDArray[np.bool_]:
    """Whether each allele is one character that stands for no indel. Dominant bands are no SNPs."""
    text = np.frombuffer(block.sites.text, np.uint8)
    field_ends = np.flatnonzero((text == ord("\t")) | (text == ord("\n"))).reshape(-1, 5)
    in_name = ~_IS_SEPARATOR.take(text)
    is_unlike_snp = _IS_INDEL_SIGN.take(text)
    is_unlike_snp[1:] |= in_name[1:] & in_name[:-1]
    # Every second stretch runs from the end of ID to the end of ALT.
    has_other_allele = np.logical_or.reduceat(is_unlike_snp, field_ends[:, 2::2].ravel())[::2]
    is_band = np.array([coding.dominant for coding in block.calls.codings])
    return np.asarray(~(has_other_allele | is_band[block.calls.coding_ids]))


def minor_allele_frequency(calls: Calls) -> NDArray[np.float64]:
    """The share of all alleles but the commonest among the called copies; 0 without calls."""
    frequency = np.zeros(calls.n_markers)
    for coding, markers, counts in _genotype_counts(calls):
        copies = counts @ _copies(coding)
        total = copies.sum(axis=1)
        frequency[markers] = (total - copies.max(axis=1)) / np.maximum(total, 1)
    return frequency


def has_heterozygote(calls: Calls) -> NDArray[np.bool_]:
    found = np.zeros(calls.n_markers, bool)
    for coding, markers, counts in _genotype_counts(calls):
        found[markers] = counts[:, np.count_nonzero(_copies(coding), axis=1) > 1].any(axis=1)
    return found


@lru_cache(maxsize=1024)
def _copies(coding: Coding) -> NDArray[np.int64]:
    """Genotypes x alleles."""
    alleles = coding.alleles
    return np.array([[*map(genotype.count, alleles)] for genotype in coding.genotypes], np.int64)


def _genotype_counts(calls: Calls) -> Iterator[tuple[Coding, NDArray[np.intp], NDArray[np.int64]]]:
    """Each coding, its markers, and their markers x genotypes counts of samples."""
    widths = np.diff(calls.first_plane)
    row_of_marker = np.empty(calls.n_markers, np.intp)
    counts_by_width = {}
    for width in np.flatnonzero(np.bincount(widths)).tolist():
        markers = np.flatnonzero(widths == width)
        row_of_marker[markers] = np.arange(len(markers))
        alike = calls if len(markers) == calls.n_markers else calls.take_markers(markers)
        counts_by_width[width] = _count_codes(alike, width)
    for coding, markers in calls.by_coding():
        counts = counts_by_width[coding.n_planes]
        yield coding, markers, counts[row_of_marker[markers], : len(coding.genotypes)]


def _count_codes(calls: Calls, width: int) -> NDArray[np.int64]:
    """Markers x the codes from 1 up, for markers that all have `width` planes."""
    if width > _WIDEST_BY_MASKS:
        return np.array([np.bincount(row, minlength=1 << width)[1:] for row in calls.to_codes()])
    first, *others = calls.bit_planes()
    masks = [~first, first]
    for plane in others:
        inverse = ~plane
        masks = [mask & inverse for mask in masks] + [mask & plane for mask in masks]
    return np.stack([count_row_bits(np.ascontiguousarray(mask)) for mask in masks[1:]], axis=1)
