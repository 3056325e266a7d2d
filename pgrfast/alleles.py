"""Matching the alleles of one marker in two files, and renumbering calls to suit."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast.calls import Calls
from pgrfast.coding import DIPLOID, Coding
from pgrfast.parallel import ranges
from pgrfast.sites import UNKNOWN

Alleles = tuple[str, ...]
Numbering = tuple[int, ...]  # the new index of each allele; () changes nothing

# The formats in which REF is the genome's own sequence, and not just either allele.
EXACT_REFERENCE_FORMATS = frozenset({"vcf", "bcf"})

_COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}
_SEQUENCE = re.compile(r"[ACGTN]+")
_SCORES = {"0", "1"}  # what dosages and bands have for names
_STRAND_DOUBT = 0.01
_UNPACKED_CALLS = 1 << 22


class Match(NamedTuple):
    """How their alleles map onto ours.

    `kind` is "unnamed" where a side does not say which allele it counts, and "third allele" where
    the two share an allele but each also has one of its own.
    """

    kind: Literal["same", "swapped", "flipped", "third allele", "unnamed"]
    numbering: Numbering
    alleles: Alleles  # ours, and then any that only they have


@lru_cache(maxsize=1 << 16)
def match_alleles(ours: Alleles, theirs: Alleles, exact_reference: bool = False) -> Match | None:
    """Match by name, or else on the other strand. None means that these are different variants.

    >>> match_alleles(("A", "G"), ("C", "T"))
    Match(kind='flipped', numbering=(1, 0), alleles=('A', 'G'))
    """
    ours, theirs = _normal(ours), _normal(theirs)
    our, their = set(ours) - {UNKNOWN}, set(theirs) - {UNKNOWN}
    nested = our <= their or their <= our
    if not our or not their or our == their == _SCORES or (_SCORES in (our, their) and not nested):
        return Match("unnamed", (), theirs if our in (set(), _SCORES) and their else ours)
    if _are_other_indels(ours, theirs, exact_reference):
        return None
    if nested or len(our | their) <= 2 or all(map(str.isdecimal, our | their)):
        return _by_name(ours, theirs)
    if our.isdisjoint(their):
        opposite = tuple(_COMPLEMENT.get(name, name) for name in theirs)
        shares_two = len(our.intersection(opposite)) >= 2
        return _by_name(ours, opposite)._replace(kind="flipped") if shares_two else None
    if _is_indel(our) != _is_indel(their) or "B" in our ^ their:
        return None
    return _by_name(ours, theirs)._replace(kind="third allele")


def reads_alike_on_both_strands(alleles: Alleles) -> bool:
    return set(_normal(alleles)) in ({"A", "T"}, {"C", "G"})


def strands_differ(n_flipped: int, n_compared: int) -> bool:
    """Whether there are too many flips to trust A/T and C/G markers, on which a flip is unseen."""
    return n_flipped > _STRAND_DOUBT * n_compared


def renumber(calls: Calls, numberings: Sequence[Numbering], chosen: NDArray[np.integer]) -> Calls:
    """Give marker m's alleles the numbers `numberings[chosen[m]]`.

    Unchanged markers and diploid swaps, which are nearly all, are never unpacked.
    """
    changes = np.array([bool(numbering) for numbering in numberings], bool)[chosen]
    if not changes.any():
        return calls
    is_diploid = np.array([coding == DIPLOID for coding in calls.codings])[calls.coding_ids]
    swaps = is_diploid & np.array([numbering == (1, 0) for numbering in numberings])[chosen]
    # Codes 1 and 3 trade places: the high bit turns over wherever the low bit is set.
    planes, low = calls.planes.copy(), calls.first_plane[:-1][swaps]
    planes[low + 1] ^= planes[low]
    swapped = Calls(calls.n_samples, planes, calls.coding_ids, calls.codings)

    rest = np.flatnonzero(changes & ~swaps)
    if not len(rest):
        return swapped
    pieces = (rest[part] for part in ranges(len(rest), _UNPACKED_CALLS // calls.n_samples))
    recoded = [_recode(calls.take_markers(piece), numberings, chosen[piece]) for piece in pieces]
    order = np.arange(calls.n_markers)
    order[rest] = calls.n_markers + np.arange(len(rest))
    return Calls.concatenate([swapped, *recoded]).take_markers(order)


def _recode(calls: Calls, numberings: Sequence[Numbering], chosen: NDArray[np.integer]) -> Calls:
    pairs = calls.coding_ids.astype(np.int64) * len(numberings) + chosen
    cases, case_of = np.unique(pairs, return_inverse=True)
    results = [
        _renumbered(calls.codings[case // len(numberings)], numberings[case % len(numberings)])
        for case in cases.tolist()
    ]
    lookup = np.concatenate([codes for _, codes in results])
    starts = np.cumsum([0, *(len(codes) for _, codes in results)], dtype=np.int32)
    codes = lookup.take(starts[case_of, None] + calls.to_codes())
    return Calls.from_codes(codes, [coding for coding, _ in results], case_of.astype(np.int32))


@lru_cache(maxsize=4096)
def _renumbered(coding: Coding, numbering: Numbering) -> tuple[Coding, NDArray[np.uint16]]:
    """The new coding, and the new code for each old one."""
    # A coding may list an allele that the site does not name and no call has.
    spare = [k for k in range(max(coding.alleles) + len(numbering) + 1) if k not in numbering]
    numbers = [*numbering, *spare]
    genotypes = [tuple(sorted(numbers[allele] for allele in call)) for call in coding.genotypes]
    distinct = set(genotypes)
    new = DIPLOID if distinct <= set(DIPLOID.genotypes) else Coding(tuple(sorted(distinct)))
    code_of = {genotype: code for code, genotype in enumerate(new.genotypes, 1)}
    return new, np.array([0, *map(code_of.__getitem__, genotypes)], np.uint16)


def _normal(alleles: Alleles) -> Alleles:
    """Upper case, and PLINK's 0 beside a letter as unknown."""
    has_letters = any(name.isalpha() for name in alleles)
    return tuple(UNKNOWN if name == "0" and has_letters else name.upper() for name in alleles)


def _is_indel(names: set[str]) -> bool:
    return any(len(name) > 1 and _SEQUENCE.fullmatch(name) for name in names)


def _are_other_indels(ours: Alleles, theirs: Alleles, exact_reference: bool) -> bool:
    """An allele's letters mean something only beside the REF that they replace."""
    if ours[0] == theirs[0] or not _is_indel({*ours, *theirs}):
        return False
    our, their = set(ours) - {UNKNOWN}, set(theirs) - {UNKNOWN}
    return exact_reference or not (our == their or (min(len(our), len(their)) == 1 and our & their))


def _by_name(ours: Alleles, theirs: Alleles) -> Match:
    merged = list(ours)
    for name in theirs:
        if name != UNKNOWN and name not in merged:
            if UNKNOWN in merged:
                merged[merged.index(UNKNOWN)] = name
            else:
                merged.append(name)
    # An allele that they leave unnamed is the first of ours that they do not name.
    named = {merged.index(name) for name in theirs if name != UNKNOWN}
    spare = (k for k in range(len(merged) + len(theirs)) if k not in named)
    numbering = tuple(next(spare) if name == UNKNOWN else merged.index(name) for name in theirs)
    merged += [UNKNOWN] * (max(numbering) + 1 - len(merged))
    if numbering == tuple(range(len(theirs))):
        return Match("same", (), tuple(merged))
    return Match("swapped", numbering, tuple(merged))
