"""Which records of a window are one marker, and how their alleles are renumbered."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast.alleles import Alleles, Match, Numbering, match_alleles
from pgrfast.io.merge.order import Records, sites_of
from pgrfast.site_arrays import sorted_distinct
from pgrfast.sites import UNKNOWN

Indices = NDArray[np.intp]

_ANY = -1  # the batch of a record that stands for all that have its alleles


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
    is_flipped: NDArray[np.bool_]  # per marker: some record is on the other strand
    changes: Counter[str]  # markers, by the kind of match that they needed


class _Record(NamedTuple):
    batch: int
    name: str
    alleles: Alleles


class _Outcome(NamedTuple):
    """The markers that the records of one site make."""

    markers: tuple[int, ...]  # per record
    numberings: tuple[Numbering, ...]  # per record
    alleles: tuple[Alleles, ...]  # per marker
    kinds: tuple[str, ...]
    is_flipped: tuple[bool, ...]  # per marker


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
    listed = list(numbers)
    records = [_Record(_ANY, UNKNOWN, listed[k]) for k in allele_ids[distinct].tolist()]
    if len(crowded := np.flatnonzero(is_crowded[site_of[distinct]])):
        rows = distinct[crowded]
        names = sites_of(window, order[rows]).names
        for at, batch, name in zip(crowded.tolist(), batches[rows].tolist(), names, strict=True):
            records[at] = _Record(batch, name, records[at].alleles)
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
    hard_markers = sorted_distinct(marker_of[hard])
    alleles_of[hard_markers] = [
        numbers.setdefault(alleles, len(numbers)) for one in outcomes for alleles in one.alleles
    ]
    is_flipped = np.zeros(len(first_record), bool)
    is_flipped[hard_markers] = [flag for one in outcomes for flag in one.is_flipped]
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
        is_flipped,
        Counter(kind for outcome in outcomes for kind in outcome.kinds),
    )


def _numbered(run: Records, numbers: dict[Alleles, int]) -> Indices:
    used = np.flatnonzero(np.bincount(run.allele_ids))
    known = np.zeros(len(run.alleles), np.intp)
    known[used] = [numbers.setdefault(run.alleles[k], len(numbers)) for k in used.tolist()]
    return known[run.allele_ids]


class _Site:
    """Gathers the records of one site into markers, each with at most one from a batch."""

    def __init__(self, exact_reference: bool) -> None:
        self.markers: list[_Record] = []
        self._exact_reference = exact_reference
        self._named: dict[str, list[int]] = {}
        self._taken: set[tuple[int, int]] = set()

    def join(self, record: _Record, only_equal: bool) -> tuple[int, Match] | None:
        """Add a record to the first marker that it fits. Where both have an ID, that decides."""
        candidates: Sequence[int] = range(len(self.markers))
        if record.name != UNKNOWN:
            candidates = self._named.get(record.name, []) + self._named.get(UNKNOWN, [])
        for marker in candidates:
            ours = self.markers[marker].alleles
            if (record.batch, marker) in self._taken:
                continue
            if only_equal and set(ours) != set(record.alleles):
                continue
            if match := match_alleles(ours, record.alleles, self._exact_reference):
                self.markers[marker] = self.markers[marker]._replace(alleles=match.alleles)
                return self._take(record, marker), match
        return None

    def start(self, record: _Record) -> tuple[int, Match]:
        self._named.setdefault(record.name, []).append(len(self.markers))
        self.markers.append(record)
        return self._take(record, len(self.markers) - 1), Match("same", (), record.alleles)

    def _take(self, record: _Record, marker: int) -> int:
        if record.batch != _ANY:
            self._taken.add((record.batch, marker))
        return marker


@lru_cache(maxsize=1 << 14)
def _resolve(records: tuple[_Record, ...], exact_reference: bool) -> _Outcome:
    site = _Site(exact_reference)
    places: list[tuple[int, Match]] = []
    for _, group in groupby(records, lambda record: record.batch):
        # Of a site split into A/G and A/C, each finds its equal before any takes a third allele.
        equals = [(record, site.join(record, only_equal=True)) for record in group]
        for record, equal in equals:
            places.append(equal or site.join(record, only_equal=False) or site.start(record))
    needed = {(marker, match.kind) for marker, match in places}
    kinds: list[str] = [kind for _, kind in needed]
    if len(site.markers) > 1 and records[0].batch == _ANY:
        kinds.append("mismatched")
    return _Outcome(
        tuple(marker for marker, _ in places),
        tuple(match.numbering for _, match in places),
        tuple(marker.alleles for marker in site.markers),
        tuple(kinds),
        tuple((marker, "flipped") in needed for marker in range(len(site.markers))),
    )
