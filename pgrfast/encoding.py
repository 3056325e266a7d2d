"""Pack calls that arrive as dosages, allele indices or entries of a list of genotypes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgrfast.calls import Calls, Codes
from pgrfast.coding import BANDS, DIPLOID, MAX_PLOIDY, Coding, Genotype
from pgrfast.errors import InputError
from pgrfast.parallel import ordered_map, ranges

MISSING_ALLELE = -1
NO_ALLELE = -2  # fills the spare places of a call with fewer copies than the widest

_CACHED_CALLS = 1 << 17  # NumPy's temporaries for this many calls stay in the L2 cache


def encode_dosage(
    dosage: NDArray[Any], ploidy: int | None = None, dominant: bool = False, threads: int = 1
) -> Calls:
    """Pack markers x samples dosage, in either memory order. NaN or negative is missing.

    The ploidy is by default 2, or the largest dosage rounded up to an even number.
    """
    codes = np.empty_like(dosage, np.uint8, subok=False)
    # Work along whichever axis is contiguous.
    values, out = (dosage, codes) if codes.flags.c_contiguous else (dosage.T, codes.T)
    parts = ranges(len(values), _CACHED_CALLS // max(1, values.shape[1]))
    tops = ordered_map(lambda part: _write_codes(values[part], out[part]), parts, threads)
    largest = max(tops, default=0)
    if dominant:
        ploidy = 1
    elif ploidy is None:
        ploidy = max(2, largest + largest % 2)
    if not 1 <= ploidy <= MAX_PLOIDY:
        raise InputError(f"The ploidy must be between 1 and {MAX_PLOIDY}, not {ploidy}.")
    if largest > ploidy:
        kind = "Dominant bands are 0 or 1" if dominant else f"The ploidy is {ploidy}"
        raise InputError(f"{kind}, but there is a dosage of {largest}.")
    return Calls.from_codes(codes, [BANDS if dominant else Coding.biallelic(ploidy)])


def encode_states(states: NDArray[np.integer], genotypes: Sequence[Genotype]) -> Calls:
    """Pack markers x samples states, where 0 is missing and k means `genotypes[k - 1]`.

    Each marker gets a coding of just the genotypes that it shows. The list may repeat itself.
    """
    distinct = sorted(set(genotypes))
    rank = {genotype: k for k, genotype in enumerate(distinct, 1)}
    ranked = np.array([0, *(rank[genotype] for genotype in genotypes)], np.int32)[states]
    markers = np.arange(len(states))[:, None]
    seen = np.zeros((len(states), len(distinct) + 1), bool)
    seen[markers, ranked] = True
    seen[:, 0] = False
    packed = np.packbits(seen, axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, examples, coding_ids = np.unique(keys, return_index=True, return_inverse=True)

    codings = []
    code_of_rank = np.zeros((len(examples), len(distinct) + 1), np.uint16)
    for lookup, example in zip(code_of_rank, examples, strict=True):
        ranks = np.flatnonzero(seen[example])
        shown = tuple(distinct[k - 1] for k in ranks)
        if set(shown) <= set(DIPLOID.genotypes):
            codings.append(DIPLOID)
            lookup[ranks] = [sum(genotype) + 1 for genotype in shown]
        else:
            codings.append(Coding(shown))
            lookup[ranks] = np.arange(1, len(ranks) + 1)
    codes = code_of_rank[coding_ids[:, None], ranked]
    return Calls.from_codes(codes, codings or [DIPLOID], coding_ids.astype(np.int32))


def encode_alleles(alleles: NDArray[np.integer]) -> Calls:
    """Pack markers x samples x copies allele indices. One MISSING_ALLELE makes a call missing.

    >>> calls = encode_alleles(np.array([[[2, 0], [1, NO_ALLELE], [0, MISSING_ALLELE]]]))
    >>> str(calls.codings[0]), calls.to_codes().tolist()
    ('0/2 1', [[1, 2, 0]])
    """
    # Number the ordered calls one copy at a time, which keeps every table small.
    base = int(alleles.max(initial=0)) + 1 - NO_ALLELE
    states = np.zeros(alleles.shape[:2], np.int64)
    calls: list[Genotype] = [()]
    for copy in np.moveaxis(alleles, 2, 0):
        states = states * base + copy - NO_ALLELE
        used = np.bincount(states.ravel()) > 0
        calls = [(*calls[k // base], k % base + NO_ALLELE) for k in np.flatnonzero(used).tolist()]
        states = (np.cumsum(used) - 1)[states]
    genotypes = [tuple(sorted(a for a in call if a != NO_ALLELE)) for call in calls]
    is_called = np.array([bool(g) and MISSING_ALLELE not in g for g in genotypes], bool)
    called = [genotype for genotype, keep in zip(genotypes, is_called, strict=True) if keep]
    return encode_states((np.cumsum(is_called) * is_called)[states], called)


def _write_codes(dosage: NDArray[Any], codes: Codes) -> int:
    """Write dosage + 1, or 0 where missing, and return the largest dosage."""
    if dosage.dtype.kind == "f":
        known = np.fmax(dosage, -1)
        largest = known.max(initial=0)
        fractional = known != np.floor(known)
        if fractional.any() and (known[fractional] > 0).any():
            raise InputError(
                f"The dosage {known[fractional].max():g} is not a whole number of copies. "
                "Round imputed dosages, or set uncertain calls to NaN."
            )
        np.floor(known, out=known)
    else:
        known = np.maximum(dosage, -1) if dosage.dtype.kind == "i" else dosage
        largest = known.max(initial=0)
    if largest > MAX_PLOIDY:
        raise InputError(
            f"The dosage {largest:g} is above the largest ploidy, {MAX_PLOIDY}. "
            "Write missing calls as NaN or a negative number."
        )
    np.add(known, np.uint8(1), out=codes, casting="unsafe")
    return int(largest)
