"""Bring two sets of genotypes onto the markers that they share, counting the same alleles."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from pgrfast.alleles import (
    EXACT_REFERENCE_FORMATS,
    Alleles,
    Match,
    match_alleles,
    reads_alike_on_both_strands,
    renumber,
    strands_differ,
)
from pgrfast.blocks import MarkerBlock, Source
from pgrfast.errors import InputError, some_of
from pgrfast.genotypes import Genotypes
from pgrfast.sites import UNKNOWN, Sites

# Unrelated SNPs have alleles that fit about half the time, and the same SNPs nearly always.
_MOST_MISMATCHED = 1 / 3
_FEWEST_TO_JUDGE = 30

_WORDING = {
    "swapped": "Markers whose alleles were in another order, and were put right",
    "flipped": "Markers that were on the other strand, and were put right",
    "unnamed": "Markers whose alleles a file does not name, taken to count the same allele",
    "mismatched": "Markers left out because their alleles differ",
    "strand_unknown": "A/T and C/G markers left out because their strand cannot be told",
}

Keys = Sequence[Hashable | None]  # what identifies each marker, if anything does


@dataclass(frozen=True)
class Alignment:
    """Two sets of genotypes with the same markers, in the reference's order."""

    reference: Genotypes
    other: Genotypes
    matched_by: str  # "position", "ID" or "order"
    n_markers: tuple[int, int]  # of each, before alignment
    changes: Counter[str]

    @property
    def shared(self) -> int:
        return self.reference.shape[1]

    def counts(self) -> dict[str, int]:
        """What was shared, put right and left out."""
        return {
            "markers_shared": self.shared,
            "markers_unused_in_reference": self.n_markers[0] - self.shared,
            "markers_unused_in_other": self.n_markers[1] - self.shared,
        } | {f"markers_{kind}": self.changes[kind] for kind in _WORDING}

    @property
    def notes(self) -> list[str]:
        overlap = (
            f"Matched {self.shared:,} markers by {self.matched_by}, of {self.n_markers[0]:,} in "
            f"the reference and {self.n_markers[1]:,} in the other genotypes."
        )
        found = [f"{text}: {n:,}." for kind, text in _WORDING.items() if (n := self.changes[kind])]
        return [overlap, *found]


def align(reference: Genotypes, other: Genotypes) -> Alignment:
    """Match markers by position or by ID, whichever finds more, and then match their alleles.

    Swapped alleles and strand flips are put right in `other`. Markers whose alleles differ are left
    out, and so are A/T and C/G markers if flips are common. Markers with neither position nor ID
    match by order. Time is linear in the markers, and diploid calls stay packed.

    >>> one = Genotypes.from_dosage([[0, 1, 2]], markers=["a", "b", "c"])
    >>> two = Genotypes.from_dosage([[2, 1, 0]], markers=["c", "x", "a"])
    >>> aligned = align(one, two)
    >>> aligned.other.markers, aligned.other.to_dosage().tolist()
    (('a', 'c'), [[0.0, 2.0]])
    """
    sizes = reference.shape[1], other.shape[1]
    if reference.sites.text == other.sites.text:
        return Alignment(reference, other, "order", sizes, Counter())
    alleles = reference.sites.alleles, other.sites.alleles
    matched_by, ours, theirs = _pair_markers(reference.sites, other.sites, alleles)

    cases: dict[tuple[Alleles, Alleles], int] = {}
    pairs = zip(map(alleles[0].__getitem__, ours), map(alleles[1].__getitem__, theirs), strict=True)
    case_of = np.array([cases.setdefault(pair, len(cases)) for pair in pairs])
    exact = {reference.provenance.format, other.provenance.format} <= EXACT_REFERENCE_FORMATS
    matches = [match_alleles(*pair, exact) for pair in cases]
    kinds, changes = _judge(matches, np.bincount(case_of).tolist())
    _check_fit(changes, matched_by)

    kept = np.array([kind not in ("mismatched", "strand_unknown") for kind in kinds])[case_of]
    return Alignment(
        reference.select(markers=np.array(ours)[kept]),
        _renumbered(other.select(markers=np.array(theirs)[kept]), matches, case_of[kept]),
        matched_by,
        sizes,
        changes,
    )


@lru_cache(maxsize=1 << 17)
def chromosome_key(name: str) -> str:
    """What "Chr01", "chr1" and "1" have in common."""
    return re.sub(r"^(?:chromosome|chrom|chr)?[_ ]?0*(?=.)", "", name.casefold())


def _positions(sites: Sites) -> Keys:
    places = zip(map(chromosome_key, sites.chromosomes), sites.positions.tolist(), strict=True)
    return [place if place[1] > 0 else None for place in places]


def _names(sites: Sites) -> Keys:
    return [None if name == UNKNOWN else name for name in sites.names]


def _pair_markers(
    ours: Sites, theirs: Sites, alleles: tuple[list[Alleles], list[Alleles]]
) -> tuple[str, list[int], list[int]]:
    """How the markers are best matched, and the indices of the pairs on each side."""
    found: dict[str, dict[int, int]] = {}
    is_anonymous = [True, True]
    for matched_by, keys_of in (("position", _positions), ("ID", _names)):
        keys = keys_of(ours), keys_of(theirs)
        is_anonymous = [was and not any(side) for was, side in zip(is_anonymous, keys, strict=True)]
        found[matched_by] = _pair_keys(keys, alleles)
        if len(found[matched_by]) == min(len(ours), len(theirs)):
            break
    if any(is_anonymous) and len(ours) == len(theirs):
        found["order"] = {marker: marker for marker in range(len(ours))}
    matched_by, pairs = max(found.items(), key=lambda item: len(item[1]))
    if not pairs:
        raise InputError(
            "The two sets of genotypes share no marker, by position or by ID. One has "
            f"{some_of(ours[:4].ids, 4)} among its {len(ours):,}, and the other "
            f"{some_of(theirs[:4].ids, 4)} among its {len(theirs):,}. They must come from the same "
            "assay or the same reference genome."
        )
    order = sorted(pairs)
    return matched_by, order, [pairs[marker] for marker in order]


def _pair_keys(
    keys: tuple[Keys, Keys], alleles: tuple[list[Alleles], list[Alleles]]
) -> dict[int, int]:
    """Pair the markers whose key is unique on both sides, or becomes so with their alleles."""
    repeated = {key for side in keys for key, count in Counter(side).items() if count > 1} - {None}
    ours, theirs = (
        _index(side, names, repeated) for side, names in zip(keys, alleles, strict=True)
    )
    return {marker: theirs[key] for key, marker in ours.items() if key in theirs}


def _index(keys: Keys, alleles: list[Alleles], repeated: set[Hashable]) -> dict[Hashable, int]:
    if repeated:
        pairs = zip(keys, alleles, strict=True)
        keys = [(key, frozenset(names)) if key in repeated else key for key, names in pairs]
        uses = Counter(keys)
        keys = [key if uses[key] == 1 else None for key in keys]
    index: dict[Hashable, int] = dict(zip(keys, range(len(keys)), strict=True))
    index.pop(None, None)
    return index


def _judge(matches: list[Match | None], sizes: list[int]) -> tuple[list[str], Counter[str]]:
    """What becomes of each case, and how many markers that makes of each kind."""
    kinds: list[str] = [
        "mismatched" if match is None or match.kind == "third allele" else match.kind
        for match in matches
    ]
    flips = sum(size for kind, size in zip(kinds, sizes, strict=True) if kind == "flipped")
    in_doubt = strands_differ(flips, sum(sizes))
    changes: Counter[str] = Counter()
    for case, match in enumerate(matches):
        if in_doubt and match and reads_alike_on_both_strands(match.alleles):
            kinds[case] = "strand_unknown"
        changes[kinds[case]] += sizes[case]
    return kinds, changes


def _check_fit(changes: Counter[str], matched_by: str) -> None:
    n_paired, n_mismatched = changes.total(), changes["mismatched"]
    if n_mismatched == n_paired or n_mismatched > max(
        _MOST_MISMATCHED * n_paired, _FEWEST_TO_JUDGE
    ):
        raise InputError(
            f"{n_paired:,} markers have the same {matched_by} in both sets of genotypes, but "
            f"{n_mismatched:,} of them have other alleles. The files seem to use different "
            "reference genomes or allele codes; export both in the same way."
        )


def _renumbered(
    genotypes: Genotypes, matches: list[Match | None], case_of: NDArray[np.intp]
) -> Genotypes:
    numberings = [match.numbering if match else () for match in matches]
    if not any(numberings) and not any(match and match.kind == "flipped" for match in matches):
        return genotypes
    names = [match.alleles if match else () for match in matches]

    def block(part: slice) -> MarkerBlock:
        sites = with_alleles(
            genotypes.sites[part], [names[case] for case in case_of[part].tolist()]
        )
        return MarkerBlock(renumber(genotypes.calls(part), numberings, case_of[part]), sites)

    blocks = map(block, genotypes.block_ranges())
    return Genotypes.from_source(
        Source(genotypes.samples, blocks, genotypes.provenance, genotypes.groups)
    )


def with_alleles(sites: Sites, alleles: Sequence[Alleles]) -> Sites:
    """The same sites with other alleles."""
    ending = {
        names: f"\t{names[0]}\t{','.join(names[1:]) or UNKNOWN}\n".encode()
        for names in set(alleles)
    }
    lines = zip(sites.text.split(b"\n")[:-1], alleles, strict=True)
    return Sites(b"".join(line.rsplit(b"\t", 2)[0] + ending[names] for line, names in lines))
