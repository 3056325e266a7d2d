"""Bring two sets of genotypes onto the markers that they share, counting the same alleles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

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
from pgrfast.site_arrays import SiteArrays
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

Indices = NDArray[np.intp]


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
        first = reference.sites[:1]
        named = "order" if first.has_anonymous else "ID"
        matched_by = "position" if (first.positions > 0).any() else named
        return Alignment(reference, other, matched_by, sizes, Counter())
    arrays = SiteArrays(reference.sites), SiteArrays(other.sites)
    (our_ids, our_alleles), (their_ids, their_alleles) = (side.alleles() for side in arrays)
    sets: dict[frozenset[str], int] = {}
    set_ids = [
        np.array([sets.setdefault(frozenset(names), len(sets)) for names in alleles], np.intp)[ids]
        for ids, alleles in ((our_ids, our_alleles), (their_ids, their_alleles))
    ]
    matched_by, ours, theirs = _pair_markers((reference.sites, other.sites), arrays, set_ids)

    pairs = our_ids[ours] * len(their_alleles) + their_ids[theirs]
    distinct, case_of = np.unique(pairs, return_inverse=True)
    cases = [divmod(pair, len(their_alleles)) for pair in distinct.tolist()]
    exact = {reference.provenance.format, other.provenance.format} <= EXACT_REFERENCE_FORMATS
    matches = [match_alleles(our_alleles[a], their_alleles[b], exact) for a, b in cases]
    kinds, changes = _judge(matches, np.bincount(case_of).tolist())
    _check_fit(changes, matched_by)

    kept = np.array([kind not in ("mismatched", "strand_unknown") for kind in kinds])[case_of]
    return Alignment(
        reference.select(markers=ours[kept]),
        _renumbered(other.select(markers=theirs[kept]), matches, case_of[kept]),
        matched_by,
        sizes,
        changes,
    )


def _pair_markers(
    sites: tuple[Sites, Sites], arrays: tuple[SiteArrays, SiteArrays], allele_sets: list[Indices]
) -> tuple[str, Indices, Indices]:
    """How the markers are best matched, and the indices of the pairs on each side."""
    chromosomes: dict[str, int] = {}
    places = [side.places(chromosomes) for side in arrays]
    found = {"position": _pair_keys(places, allele_sets)}
    ours, theirs = sites
    if len(found["position"][0]) < min(len(ours), len(theirs)):
        numbers = {UNKNOWN: 0}
        # A side without positions may name its markers as `ids` does for the other: "1H:1200".
        is_placed = [side.any() for side in places]
        texts = [
            sites[side].ids if is_placed[side] and not is_placed[1 - side] else sites[side].names
            for side in (0, 1)
        ]
        names = [
            np.array([numbers.setdefault(name, len(numbers)) for name in side], np.int64)
            for side in texts
        ]
        found["ID"] = _pair_keys(names, allele_sets)
        is_anonymous = any(not (is_placed[side] or names[side].any()) for side in (0, 1))
        if is_anonymous and len(ours) == len(theirs):
            if ours.ids != theirs.ids and set(ours.ids) == set(theirs.ids):
                raise InputError(
                    "The markers of one set have no IDs, and those of the other are numbers in "
                    "another order, so they could match by either. Give both markers= IDs."
                )
            found["order"] = np.arange(len(ours)), np.arange(len(ours))
    matched_by, pairs = max(found.items(), key=lambda item: len(item[1][0]))
    if not len(pairs[0]):
        raise InputError(
            "The two sets of genotypes share no marker, by position or by ID. One has "
            f"{some_of(ours[:4].ids, 4)} among its {len(ours):,}, and the other "
            f"{some_of(theirs[:4].ids, 4)} among its {len(theirs):,}. They must come from the same "
            "assay or the same reference genome."
        )
    return matched_by, *pairs


def _pair_keys(
    keys: list[NDArray[np.int64]], allele_sets: list[Indices]
) -> tuple[Indices, Indices]:
    """Pair the markers whose key is unique on both sides, or becomes so with their alleles.

    The key 0 is unknown and pairs with nothing.
    """
    both, sets = np.concatenate(keys), np.concatenate(allele_sets)
    n_ours = len(keys[0])

    def most_uses(ranks: Indices) -> Indices:
        counts = [np.bincount(side, minlength=len(both)) for side in np.split(ranks, [n_ours])]
        return np.maximum(*counts)[ranks]

    ranks = np.unique(both, return_inverse=True)[1]
    refined = ranks * (sets.max(initial=0) + 1) + sets * (most_uses(ranks) > 1)
    ranks = np.unique(refined, return_inverse=True)[1]
    theirs = np.full(len(both), -1)
    theirs[ranks[n_ours:]] = np.arange(len(both) - n_ours)
    ours = np.flatnonzero(((both != 0) & (most_uses(ranks) == 1) & (theirs[ranks] >= 0))[:n_ours])
    return ours, theirs[ranks[ours]]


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


def _renumbered(genotypes: Genotypes, matches: list[Match | None], case_of: Indices) -> Genotypes:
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
