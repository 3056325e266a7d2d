"""The records of several batches, brought into one order of sites: an external merge sort.

Each block is sorted and put in a temporary file, and is read back only when the merge reaches its
first site. So few inputs are open at a time, none needs to be sorted, and sorted ones take memory
for about a block each.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast.alleles import Alleles
from pgrfast.blocks import MarkerBlock
from pgrfast.calls import Calls
from pgrfast.errors import InputError, file_error
from pgrfast.io.scratch import Scratch
from pgrfast.parallel import ordered_map, ranges
from pgrfast.site_arrays import SiteArrays
from pgrfast.sites import UNKNOWN, Sites

_WINDOW_BYTES = 16 << 20  # each window costs some Python for each batch
_RUN_RECORDS = 1 << 14
_WAITING_RECORDS = 1 << 20  # a run of each batch is in memory at once
_KEY_STEP = 16  # between the keys that choose where to cut
_BYTES_PER_SITE = 64  # beside its calls

# A key is a marker's place. Markers known only by ID or by order come last.
_BY_ID, _BY_ORDER = 1 << 61, 1 << 62


class Batch(NamedTuple):
    """All the markers of some samples."""

    path: Path
    n_samples: int
    blocks: Iterator[MarkerBlock]


@dataclass
class Records:
    """Markers of one batch, sorted by key. Marker m has the alleles `alleles[allele_ids[m]]`.

    They are those of `block` from `start` on, since few records' sites are ever looked at.
    """

    batch: int
    keys: NDArray[np.int64]
    allele_ids: NDArray[np.intp]
    alleles: list[Alleles]
    block: MarkerBlock
    start: int = 0

    def __getitem__(self, part: slice) -> "Records":
        keys, allele_ids = self.keys[part], self.allele_ids[part]
        start = self.start + (part.start or 0)
        return Records(self.batch, keys, allele_ids, self.alleles, self.block, start)

    @property
    def calls(self) -> Calls:
        return self.block.calls.window(slice(self.start, self.start + len(self.keys)))

    @property
    def n_bytes(self) -> int:
        return len(self.keys) * (self.block.calls.n_samples // 4 + _BYTES_PER_SITE)


def sites_of(window: list[Records], records: NDArray[np.intp]) -> Sites:
    """The sites of some records, which are numbered as they stand in the window."""
    order = np.argsort(records, kind="stable")
    firsts = np.cumsum([0, *(len(run.keys) for run in window[:-1])])
    by_run = np.split(records[order], records[order].searchsorted(firsts[1:]))
    parts = zip(window, by_run, firsts, strict=True)
    sites = (run.block.sites[own - first + run.start] for run, own, first in parts if len(own))
    return Sites.concatenate(sites)[np.argsort(order, kind="stable")]


def _split(runs: list[Records]) -> Iterator[list[Records]]:
    """Cut runs into windows of about equal size. Hundreds of files' runs may all overlap."""
    runs = sorted(runs, key=lambda run: run.batch)
    n_windows = sum(run.n_bytes for run in runs) // (3 * _WINDOW_BYTES // 2) + 1
    if n_windows == 1:
        yield runs
        return
    some_keys = np.sort(np.concatenate([run.keys[::_KEY_STEP] for run in runs]))
    n_windows = min(n_windows, len(some_keys))
    bounds = some_keys[len(some_keys) * np.arange(1, n_windows) // n_windows]
    cuts = [pairwise([0, *run.keys.searchsorted(bounds).tolist(), len(run.keys)]) for run in runs]
    for spans in zip(*cuts, strict=True):
        if window := [run[a:b] for run, (a, b) in zip(runs, spans, strict=True) if a < b]:
            yield window


def _started(batch: Batch) -> Iterator[MarkerBlock]:
    """The blocks, with the first read already. A small file has no more, so threads read ahead."""
    return chain([*islice(batch.blocks, 1)], batch.blocks)


class SortedBatches:
    """Reads the batches, and then walks through their sites."""

    def __init__(self, batches: Sequence[Batch]) -> None:
        self.count = 0  # of records
        self.ploidies: list[int] = []  # the commonest in each batch; 0 for bands
        self._scratch = Scratch("Merging")
        self._chromosomes: dict[str, int] = {}
        self._ids: dict[str, int] = {}
        self._runs: list[tuple[int, int]] = []  # the least key of each, and its place in the file
        self._batches = batches

    def close(self) -> None:
        self._scratch.close()

    def fill(self, advance: Callable[[float], None], threads: int, stop_if_uneven: bool) -> None:
        """Read every batch or, if asked, only until two prove to differ in their markers."""
        has_positions, n_anonymous = [], []
        for number, blocks in enumerate(ordered_map(_started, self._batches, min(threads, 2))):
            ploidies: Counter[int] = Counter()  # of markers
            has_positions.append(False)
            n_anonymous.append(0)
            for block in blocks:
                arrays = SiteArrays(block.sites)
                keys = self._keys(block.sites, arrays.places(self._chromosomes), n_anonymous[-1])
                has_positions[-1] |= bool((keys < _BY_ID).any())
                n_anonymous[-1] += int((keys >= _BY_ORDER).sum())
                for coding, markers in block.calls.by_coding():
                    ploidies[0 if coding.dominant else len(coding.genotypes[0])] += len(markers)
                self._put(Records(number, keys, *arrays.alleles(), block))
                self.count += len(keys)
            advance(1)
            self.ploidies.append(ploidies.most_common(1)[0][0] if ploidies else 2)
            if stop_if_uneven and ploidies.total() * (number + 1) != self.count:
                break
        if any(has_positions) and not all(has_positions):
            self._sort_by_id(self._batches[has_positions.index(False)].path)
        elif len(set(n_anonymous)) > 1:
            raise InputError(
                "The files have different numbers of markers with neither position nor ID, so "
                "these cannot be matched. Export them with marker names."
            )

    def windows(self) -> Iterator[list[Records]]:
        """All records, in windows that each hold every record of a range of keys."""
        runs = sorted(self._runs)
        waiting: list[Records] = []
        n_loaded = 0
        for number, (_, place) in enumerate(runs, 1):
            waiting.append(self._get(place))
            n_loaded += waiting[-1].n_bytes
            if n_loaded < _WINDOW_BYTES and number < len(runs):
                continue
            bound = runs[number][0] if number < len(runs) else np.iinfo(np.int64).max
            cuts = [(run, int(run.keys.searchsorted(bound))) for run in waiting]
            if ready := [run[:n] for run, n in cuts if n]:
                yield from _split(ready)
            waiting, n_loaded = [run[n:] for run, n in cuts if n < len(run.keys)], 0

    def _keys(self, sites: Sites, keys: NDArray[np.int64], n_anonymous: int) -> NDArray[np.int64]:
        """Fill in the keys that are 0, for want of a position."""
        if len(unplaced := np.flatnonzero(keys == 0)):
            keys[unplaced] = [
                0 if name == UNKNOWN else _BY_ID + self._ids.setdefault(name, len(self._ids))
                for name in sites[unplaced].names
            ]
            anonymous = np.flatnonzero(keys == 0)
            keys[anonymous] = _BY_ORDER + n_anonymous + np.arange(len(anonymous))
        return keys

    def _sort_by_id(self, unplaced: Path) -> None:
        runs, self._runs, self._ids = self._runs, [], {}
        for _, place in runs:
            run = self._get(place)
            keys = self._keys(run.block.sites, np.zeros_like(run.keys), 0)
            if (keys >= _BY_ORDER).any():
                raise file_error(
                    self._batches[run.batch].path,
                    f"has markers with no ID, and {unplaced.name} gives no positions, so they "
                    "cannot be matched. Export all files with positions, or all with IDs.",
                )
            self._put(replace(run, keys=keys))

    def _put(self, records: Records) -> None:
        keys, allele_ids, block = records.keys, records.allele_ids, records.block
        if (np.diff(keys) < 0).any():
            order = np.argsort(keys, kind="stable")
            keys, allele_ids, block = keys[order], allele_ids[order], block.take_markers(order)
        step = max(_WAITING_RECORDS // len(self._batches), _RUN_RECORDS // 16)
        for part in ranges(len(keys), min(step, _RUN_RECORDS)):
            own = MarkerBlock(block.calls.window(part), block.sites[part])
            run = Records(records.batch, keys[part], allele_ids[part], records.alleles, own)
            self._runs.append((int(run.keys[0]), self._scratch.append(pickle.dumps(run))))

    def _get(self, place: int) -> Any:
        return pickle.load(self._scratch.at(place))
