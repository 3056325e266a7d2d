"""Which records of a window are one marker, and how their alleles are renumbered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast.alleles import Alleles, Match, Numbering, match_alleles
from pgrfast.io.merge_order import Records

Indices = NDArray[np.intp]


@dataclass
class Plan:
    """Records are numbered as they stand in the window, and markers in order of site."""

    marker_of: Indices  # per record
    numbering_of: Indices  # per record, into `numberings`
    numberings: list[Numbering]
    first_record: Indices  # per marker
    alleles_of: Indices  # per marker, into `alleles`
    alleles: list[Alleles]
    is_extended: NDArray[np.bool_]  # per marker: its first record does not name all its alleles
    changes: Counter[str]  # markers, by the kind of match that they needed


class _Outcome(NamedTuple):
    """The markers that the records of one site make."""

    markers: tuple[int, ...]  # per record
    numberings: tuple[Numbering, ...]  # per record
    alleles: tuple[Alleles, ...]  # per marker
    kinds: tuple[str, ...]


def plan_window(window: list[Records], exact_reference: bool) -> Plan:
    """Plan in NumPy, but for the few sites at which the records differ."""
    numbers: dict[Alleles, int] = {}
    allele_ids = np.concatenate([_numbered(run, numbers) for run in window])
    batches = np.repeat([run.batch for run in window], [len(run.keys) for run in window])
    keys = np.concatenate([run.keys for run in window])
    order = np.argsort(keys, kind="stable")
    keys, batches, allele_ids = keys[order], batches[order], allele_ids[order]

    is_first = np.diff(keys, prepend=-1) != 0
    starts, site_of = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    repeats = ~is_first & (np.diff(batches, prepend=-1) == 0)
    is_crowded = np.bincount(site_of, repeats) > 0
    is_mixed = np.bincount(site_of, allele_ids != allele_ids[starts][site_of]) > 0

    # Where no batch has two records, each different list of alleles need be matched only once.
    hard = np.flatnonzero((is_crowded | is_mixed)[site_of])
    sameness = np.where(
        is_crowded[site_of[hard]], -1 - hard, site_of[hard] * len(numbers) + allele_ids[hard]
    )
    _, firsts, twin_of = np.unique(sameness, return_index=True, return_inverse=True)
    distinct = hard[np.sort(firsts)]
    owners = np.where(is_crowded[site_of], batches, -1)[distinct]
    listed = list(numbers)
    records = list(zip(owners.tolist(), map(listed.__getitem__, allele_ids[distinct]), strict=True))
    bounds = [*np.flatnonzero(is_first[distinct]).tolist(), len(distinct)]
    outcomes = [
        _resolve(tuple(records[start:end]), exact_reference) for start, end in pairwise(bounds)
    ]

    hard_sites = site_of[distinct[bounds[:-1]]]
    n_markers = np.ones(len(starts), np.intp)
    n_markers[hard_sites] = [len(outcome.alleles) for outcome in outcomes]
    marker_of = (np.cumsum(n_markers) - n_markers)[site_of]
    twins = np.searchsorted(distinct, hard[firsts])[twin_of]
    marker_of[hard] += np.array([k for one in outcomes for k in one.markers], np.intp)[twins]
    numberings: dict[Numbering, int] = {(): 0}
    used = [numberings.setdefault(n, len(numberings)) for one in outcomes for n in one.numberings]
    numbering_of = np.zeros(len(keys), np.intp)
    numbering_of[hard] = np.array(used, np.intp)[twins]

    first_record = np.full(n_markers.sum(), len(keys))
    np.minimum.at(first_record, marker_of, np.arange(len(keys)))
    alleles_of = allele_ids[first_record]
    alleles_of[np.unique(marker_of[hard])] = [
        numbers.setdefault(alleles, len(numbers)) for one in outcomes for alleles in one.alleles
    ]
    unsorted = np.empty_like(order)
    unsorted[order] = np.arange(len(order))
    return Plan(
        marker_of[unsorted],
        numbering_of[unsorted],
        list(numberings),
        order[first_record],
        alleles_of,
        list(numbers),
        alleles_of != allele_ids[first_record],
        Counter(kind for outcome in outcomes for kind in outcome.kinds),
    )


def _numbered(run: Records, numbers: dict[Alleles, int]) -> Indices:
    used = np.flatnonzero(np.bincount(run.allele_ids))
    known = np.zeros(len(run.alleles), np.intp)
    known[used] = [numbers.setdefault(run.alleles[k], len(numbers)) for k in used.tolist()]
    return known[run.allele_ids]


@lru_cache(maxsize=1 << 16)
def _resolve(records: Sequence[tuple[int, Alleles]], exact_reference: bool) -> _Outcome:
    """Gather records into markers. A marker takes one record from each batch; -1 is any batch."""
    alleles: list[Alleles] = []
    taken: set[tuple[int, int]] = set()
    places: dict[int, tuple[int, Match]] = {}

    def place(record: int, only_equal: bool) -> None:
        batch, theirs = records[record]
        for marker, ours in enumerate(alleles):
            if (batch, marker) in taken or (only_equal and set(ours) != set(theirs)):
                continue
            if match := match_alleles(ours, theirs, exact_reference):
                break
        else:
            if only_equal:
                return
            marker, match = len(alleles), Match("same", (), theirs)
            alleles.append(theirs)
        alleles[marker], places[record] = match.alleles, (marker, match)
        if batch >= 0:
            taken.add((batch, marker))

    for batch in dict.fromkeys(batch for batch, _ in records):
        own = [record for record, (owner, _) in enumerate(records) if owner == batch]
        # Of a site split into A/G and A/C, each finds its equal before any takes a third allele.
        for only_equal in (True, False):
            for record in own:
                if record not in places:
                    place(record, only_equal)
    markers, matches = zip(*(places[record] for record in range(len(records))), strict=True)
    kinds: list[str] = [
        kind for _, kind in {(marker, match.kind) for marker, match in places.values()}
    ]
    if len(alleles) > 1 and records[0][0] < 0:
        kinds.append("mismatched")
    return _Outcome(markers, tuple(m.numbering for m in matches), tuple(alleles), tuple(kinds))
