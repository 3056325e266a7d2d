"""Pack calls that arrive as dosages, allele indices or entries of a list of genotypes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.codes import dosage_to_codes
from pgrfast.arguments import whole_number
from pgrfast.blocks import markers_per_block
from pgrfast.calls import Calls, Codes
from pgrfast.coding import BANDS, DIPLOID, MAX_PLOIDY, Coding, Genotype
from pgrfast.errors import InputError
from pgrfast.parallel import ordered_map, ranges

MISSING_ALLELE = -1
NO_ALLELE = -2  # fills the spare places of a call with fewer copies than the widest

_KERNEL_TYPES = (np.int8, np.int64, np.float32, np.float64)


def encode_dosage(
    dosage: NDArray[Any], ploidy: int | None = None, dominant: bool = False, threads: int = 1
) -> Calls:
    """Pack markers x samples dosage, in either memory order. NaN or negative is missing.

    The ploidy is by default 2, or the largest dosage rounded up to an even number.
    """
    copies = 2 if ploidy is None else whole_number("ploidy", ploidy, 1, MAX_PLOIDY)
    while True:
        try:
            return _encode_as(dosage, BANDS if dominant else Coding.biallelic(copies), threads)
        except _AbovePloidyError as error:
            (largest,) = error.args
            if dominant or ploidy is not None:
                kind = "Dominant bands are 0 or 1" if dominant else f"The ploidy is {ploidy}"
                raise InputError(f"{kind}, but there is a dosage of {largest}.") from None
            if largest > 3 and largest % 2 and _is_only_one_above_two(largest, dosage):
                raise InputError(
                    f"The dosage {largest} is the only one above 2, so it may mean a missing call. "
                    "Write those as NaN or a negative number, or give the ploidy."
                ) from None
            copies = largest + largest % 2


def recode_dosage(calls: Calls, codings: Sequence[Coding], coding_ids: NDArray[np.int32]) -> Calls:
    """Calls from `encode_dosage` in other codings, each as the one genotype with its dosage.

    Where no genotype has that dosage, or several have, the call becomes missing.

    >>> wider = [Coding.parse("0/0 0/1 0/2 2/2")]
    >>> recode_dosage(encode_dosage(np.array([[0, 1, 2]])), wider, np.int32([0])).to_codes()
    array([[1, 0, 4]], dtype=uint8)
    """
    used, table_of = np.unique(coding_ids, return_inverse=True)
    tables = np.zeros((len(used), MAX_PLOIDY + 2), np.uint16)
    for table, number in zip(tables, used, strict=True):
        dosages, first, n = np.unique(
            codings[number].dosages, return_index=True, return_counts=True
        )
        table[dosages + 1] = (first + 1) * (n == 1)
    return Calls.from_codes(tables[table_of[:, None], calls.to_codes()], codings, coding_ids)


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


class _AbovePloidyError(Exception):
    """Holds the dosage. Polyploid data show one in their first markers, so little work is lost."""


def _is_only_one_above_two(value: int, dosage: NDArray[Any]) -> bool:
    blocks = (dosage[part] for part in ranges(len(dosage), markers_per_block(dosage.shape[1])))
    return not any(((block > 2) & (block != value)).any() for block in blocks)


def _encode_as(dosage: NDArray[Any], coding: Coding, threads: int) -> Calls:
    n_markers, n_samples = dosage.shape
    planes = np.empty((n_markers, coding.n_planes, (n_samples + 7) // 8), np.uint8)

    def pack(markers: slice) -> None:
        codes, largest = _codes_of(dosage[markers])
        if largest >= len(coding.genotypes):
            raise _AbovePloidyError(largest)
        planes[markers].reshape(-1)[:] = Calls.from_codes(codes, [coding]).planes.ravel()

    parts = ranges(n_markers, markers_per_block(n_samples))
    list(ordered_map(pack, parts, threads if len(parts) > 1 else 1))
    return Calls.uniform(
        n_samples, planes.reshape(n_markers * coding.n_planes, planes.shape[2]), coding
    )


def _codes_of(dosage: NDArray[Any]) -> tuple[Codes, int]:
    """Dosage + 1, or 0 where missing, in the same memory order; and the largest dosage."""
    by_sample = abs(dosage.strides[0]) < abs(dosage.strides[1])
    rows = dosage.T if by_sample else dosage
    if rows.dtype not in _KERNEL_TYPES:
        rows = rows.astype(np.float32 if rows.itemsize <= 2 else np.float64)
    if rows.strides[1] != rows.itemsize or not rows.flags.aligned:
        rows = rows.copy()
    codes, largest = dosage_to_codes(rows)
    if largest > MAX_PLOIDY:
        raise _no_dosage_error(rows[rows >= 0].astype(np.float64))
    return codes.T if by_sample else codes, largest


def _no_dosage_error(known: NDArray[np.float64]) -> InputError:
    if known.max() > MAX_PLOIDY:
        return InputError(
            f"The dosage {known.max():g} is above the largest ploidy, {MAX_PLOIDY}. "
            "Write missing calls as NaN or a negative number."
        )
    return InputError(
        f"The dosage {known[known % 1 > 0].max():g} is not a whole number of copies. "
        "Round imputed dosages, or set uncertain calls to NaN."
    )
