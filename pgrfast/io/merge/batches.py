"""Batches of different samples, set side by side at each site."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.alignment import with_alleles
from pgrfast.alleles import (
    EXACT_REFERENCE_FORMATS,
    reads_alike_on_both_strands,
    renumber,
    strands_differ,
)
from pgrfast.blocks import MarkerBlock, Provenance, markers_per_block
from pgrfast.calls import Calls
from pgrfast.coding import BANDS, Coding, Genotype
from pgrfast.encoding import encode_states
from pgrfast.errors import InputError, file_error
from pgrfast.io.merge.order import Batch, Records, SortedBatches, sites_of
from pgrfast.io.merge.plan import Indices, Plan, plan_window
from pgrfast.io.options import ReadOptions
from pgrfast.parallel import ordered_map, ranges
from pgrfast.sites import Sites
from pgrfast.stacking import number_genotypes, side_by_side

_FORMATS_WITH_A_REFERENCE = {*EXACT_REFERENCE_FORMATS, "bed", "pgen", "store"}
_SITES_TO_JUDGE_STRANDS = 20_000
_MOST_WINDOW_THREADS = 2  # each holds two windows
_STRAND_UNKNOWN = "A/T and C/G markers, whose strand cannot be told"
_WORDING = {
    "swapped": "markers whose alleles were renumbered to agree",
    "flipped": "markers turned to one strand",
    "unnamed": "markers taken to count the same allele, which a file does not name",
    "mismatched": "sites whose alleles differ, kept as separate markers",
}


def merge_batches(
    batches: Sequence[Batch], options: ReadOptions, provenance: Provenance
) -> Iterator[MarkerBlock]:
    """The markers of any batch, with the samples of all."""
    kinds = set(provenance.format.split("+"))
    exact = kinds <= EXACT_REFERENCE_FORMATS
    absent = options.absent
    with closing(SortedBatches(batches)) as records:
        with progress.task("Reading the files", len(batches)) as advance, progress.verbose(False):
            # Without `absent`, uneven batches are refused below.
            records.fill(advance, options.threads, stop_if_uneven=absent is None)
        batches = batches[: len(records.ploidies)]
        fillers = _fillers(batches, records.ploidies, absent == "reference")
        step = markers_per_block(sum(batch.n_samples for batch in batches))

        def pieces(advance: Callable[[float], None]) -> Iterator[tuple[_Window, Indices]]:
            threads = min(options.threads, _MOST_WINDOW_THREADS)
            prepare = partial(_Window, exact_reference=exact, fillers=fillers)
            doubts_strand, windows = _judge_strands(
                ordered_map(prepare, records.windows(), threads)
            )
            for window in windows:
                if lacking := window.lacking():
                    _check_absent(absent, kinds, window, batches)
                    provenance.dropped[f"calls absent from a file, taken as {absent}"] += lacking
                for kind in filter(window.changes.get, _WORDING):
                    provenance.dropped[_WORDING[kind]] += window.changes[kind]
                kept = np.flatnonzero(~(window.hides_flips & doubts_strand))
                if doubts_strand:
                    provenance.dropped[_STRAND_UNKNOWN] += len(window.sites) - len(kept)
                yield from ((window, kept[part]) for part in ranges(len(kept), step))
                advance(len(window.marker_of))

        with progress.task("Merging", records.count) as advance:
            yield from ordered_map(lambda p: p[0].block(p[1]), pieces(advance), options.threads)


class _Window:
    """A window's records, renumbered, from which any of its markers can be assembled."""

    def __init__(self, window: list[Records], exact_reference: bool, fillers: list[Calls]) -> None:
        plan = plan_window(window, exact_reference)
        self.sites = _merged_sites(window, plan)
        self.changes = plan.changes
        self.is_shared, self.is_flipped = np.bincount(plan.marker_of) > 1, plan.is_flipped
        reads_alike = np.array([*map(reads_alike_on_both_strands, plan.alleles)])
        self.hides_flips = reads_alike[plan.alleles_of] & self.is_shared
        self.batch_of = np.repeat([run.batch for run in window], [len(run.keys) for run in window])
        self.marker_of = plan.marker_of
        self._widths = np.array([filler.n_samples for filler in fillers])
        self._shelves = []
        for batches in _shelve(fillers):
            own = slice(*self.batch_of.searchsorted([batches.start, batches.stop]))
            runs = [run.calls for run in window if run.batch in batches]
            calls = Calls.concatenate([*(fillers[batch] for batch in batches), *runs])
            chosen = np.pad(plan.numbering_of[own], (len(batches), 0))
            members = self.batch_of[own] - batches.start
            calls = renumber(calls, plan.numberings, chosen)
            self._shelves.append(_Shelf(calls, len(batches), members, plan.marker_of[own]))

    def lacking(self) -> int:
        """The calls for which no file has a record."""
        return int(len(self.sites) * self._widths.sum() - self._widths[self.batch_of].sum())

    def block(self, markers: Indices) -> MarkerBlock:
        span = slice(int(markers[0]), int(markers[-1]) + 1)
        parts = [shelf.take(span) for shelf in self._shelves]
        block = MarkerBlock(side_by_side(parts) if parts[1:] else parts[0], self.sites[span])
        is_whole = span.stop - span.start == len(markers)
        return block if is_whole else block.take_markers(markers - span.start)


def _shelve(fillers: list[Calls]) -> Iterator[range]:
    """Group the batches: neighbours with one sample each go together, as there may be thousands."""

    def is_lone(batch: int) -> bool:
        return fillers[batch].n_samples == 1 and not fillers[batch].codings[0].dominant

    for are_lone, group in groupby(range(len(fillers)), is_lone):
        batches = list(group)
        if are_lone:
            yield range(batches[0], batches[-1] + 1)
        else:
            yield from (range(batch, batch + 1) for batch in batches)


class _Shelf:
    """The calls of a group of batches: a filler for each member, and then the records."""

    def __init__(self, calls: Calls, n_members: int, members: Indices, markers: Indices) -> None:
        self._calls, self._n_members = calls, n_members
        self._members, self._markers = members, markers  # of each record
        if n_members > 1:
            self._genotypes: dict[Genotype, int] = {}
            states = number_genotypes(calls, self._genotypes)[:, 0]
            self._states = states.astype(np.min_scalar_type(len(self._genotypes)))

    def take(self, span: slice) -> Calls:
        """A range of markers, for the samples of all members."""
        if self._n_members == 1:
            rows = self._spread(np.arange(self._calls.n_markers), span)
            return self._calls.take_markers(rows[:, 0])
        return encode_states(self._spread(self._states, span), list(self._genotypes))

    def _spread(self, values: NDArray[Any], span: slice) -> NDArray[Any]:
        """Markers x members, from a value for each filler and each record."""
        own = np.flatnonzero((self._markers >= span.start) & (self._markers < span.stop))
        table = np.tile(values[: self._n_members], (span.stop - span.start, 1))
        table[self._markers[own] - span.start, self._members[own]] = values[self._n_members + own]
        return table


def _merged_sites(window: list[Records], plan: Plan) -> Sites:
    """Each marker's first record, with any alleles that later ones have added."""
    sites = sites_of(window, plan.first_record)
    extended = np.flatnonzero(plan.is_extended)
    alleles = [plan.alleles[k] for k in plan.alleles_of[extended].tolist()]
    rows = np.arange(len(sites))
    rows[extended] = len(sites) + np.arange(len(extended))
    return Sites.concatenate([sites, with_alleles(sites[extended], alleles)])[rows]


def _fillers(batches: Sequence[Batch], ploidies: list[int], is_reference: bool) -> list[Calls]:
    """For each batch, the one marker that stands in for those that it lacks."""
    if not all(ploidies) and any(ploidies):
        path = batches[ploidies.index(0)].path
        raise file_error(path, "holds dominant bands, which cannot be merged with other genotypes.")
    return [
        Calls.from_codes(
            np.full((1, batch.n_samples), is_reference, np.uint8),
            [Coding.biallelic(ploidy) if ploidy else BANDS],
        )
        for batch, ploidy in zip(batches, ploidies, strict=True)
    ]


def _check_absent(
    absent: str | None, kinds: set[str], window: _Window, batches: Sequence[Batch]
) -> None:
    if absent == "reference" and not kinds <= _FORMATS_WITH_A_REFERENCE:
        raise InputError(
            f"Files of the format {min(kinds - _FORMATS_WITH_A_REFERENCE)} name no reference "
            "allele, so an absent site cannot be taken as reference. Use --absent missing."
        )
    if absent is not None:
        return
    for number, batch in enumerate(batches):
        has = window.marker_of[window.batch_of == number]
        for marker in np.setdiff1d(np.arange(len(window.sites)), has)[:1]:
            (site,) = window.sites[marker : marker + 1].ids
            raise file_error(
                batch.path,
                f"lacks sites that other files have, such as {site}. "
                "Say what that means: --absent reference if each file lists only where its samples "
                "differ from the reference genome, or --absent missing if those sites were not "
                "called (absent= in Python).",
            )


def _judge_strands(windows: Iterator[_Window]) -> tuple[bool, Iterator[_Window]]:
    """Whether flips are common, and the windows again.

    The first markers decide, so that all are treated alike however they are cut up.
    """
    seen, n_flipped, n_shared, n_wanted = [], 0, 0, _SITES_TO_JUDGE_STRANDS
    for window in windows:
        seen.append(window)
        n_flipped += int(window.is_flipped[:n_wanted].sum())
        n_shared += int(window.is_shared[:n_wanted].sum())
        if (n_wanted := n_wanted - len(window.sites)) <= 0:
            break
    return strands_differ(n_flipped, n_shared), chain(iter(seen), windows)
