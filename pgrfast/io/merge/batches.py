"""Batches of different samples, set side by side at each site."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import groupby

import numpy as np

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
from pgrfast.coding import BANDS, Coding
from pgrfast.errors import InputError, file_error
from pgrfast.io.merge.order import Batch, Records, SortedBatches
from pgrfast.io.merge.plan import Indices, Plan, plan_window
from pgrfast.io.options import ReadOptions
from pgrfast.parallel import ordered_map, ranges
from pgrfast.site_arrays import sorted_distinct
from pgrfast.sites import Sites
from pgrfast.stacking import side_by_side

_FORMATS_WITH_A_REFERENCE = {*EXACT_REFERENCE_FORMATS, "bed", "pgen", "store"}
_SITES_TO_JUDGE_STRANDS = 20_000
_MOST_WINDOW_THREADS = 3  # each holds two windows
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
            records.fill(advance, stop_if_uneven=absent is None)  # which is then refused below
        batches = batches[: len(records.ploidies)]
        fillers = _fillers(batches, records.ploidies, absent == "reference")
        doubts_strand = _strands_differ(records, exact)
        step = markers_per_block(sum(batch.n_samples for batch in batches))

        def prepare(window: list[Records]) -> tuple[Plan, _Window]:
            plan = plan_window(window, exact)
            return plan, _Window(window, plan, fillers)

        def pieces(advance: Callable[[float], None]) -> Iterator[tuple[_Window, Indices]]:
            threads = min(options.threads, _MOST_WINDOW_THREADS)
            for plan, merged in ordered_map(prepare, records.windows(), threads):
                if lacking := merged.lacking():
                    _check_absent(absent, kinds, merged, batches)
                    provenance.dropped[f"calls absent from a file, taken as {absent}"] += lacking
                for kind in filter(plan.changes.get, _WORDING):
                    provenance.dropped[_WORDING[kind]] += plan.changes[kind]
                kept = _with_known_strand(plan, doubts_strand, provenance.dropped)
                yield from ((merged, kept[part]) for part in ranges(len(kept), step))
                advance(len(plan.marker_of))

        with progress.task("Merging", records.count) as advance:
            yield from ordered_map(lambda p: p[0].block(p[1]), pieces(advance), options.threads)


class _Window:
    """A window's records, renumbered, from which any of its markers can be assembled."""

    def __init__(self, window: list[Records], plan: Plan, fillers: list[Calls]) -> None:
        self.sites = _merged_sites(window, plan)
        # For each batch: its calls by marker and then the filler, and the markers that it has.
        self.batches = [(filler, np.empty(0, np.intp)) for filler in fillers]
        start = 0
        for batch, runs in groupby(window, lambda run: run.batch):
            calls = Calls.concatenate([run.block.calls for run in runs])
            own = slice(start, start := start + calls.n_markers)
            calls = renumber(calls, plan.numberings, plan.numbering_of[own])
            order = np.argsort(plan.marker_of[own], kind="stable")
            calls = Calls.concatenate([calls, fillers[batch]])
            if (np.diff(order) != 1).any():
                calls = calls.take_markers(np.append(order, len(order)))
            self.batches[batch] = calls, plan.marker_of[own][order]

    def lacking(self) -> int:
        """The calls for which no file has a record."""
        return sum((len(self.sites) - len(has)) * calls.n_samples for calls, has in self.batches)

    def block(self, markers: Indices) -> MarkerBlock:
        first, end = int(markers[0]), int(markers[-1]) + 1
        parts = []
        for calls, has in self.batches:
            left, right = has.searchsorted([first, end])
            rows = np.full(end - first, len(has))
            rows[has[left:right] - first] = np.arange(left, right)
            parts.append(calls.take_markers(rows[markers - first]))
        sites = self.sites[first:end] if end - first == len(markers) else self.sites[markers]
        return MarkerBlock(side_by_side(parts), sites)


def _merged_sites(window: list[Records], plan: Plan) -> Sites:
    """Each marker's first record, with any alleles that later ones have added."""
    sites = Sites.concatenate(run.block.sites for run in window)
    alleles = [plan.alleles[k] for k in plan.alleles_of[plan.is_extended].tolist()]
    extended = with_alleles(sites[plan.first_record[plan.is_extended]], alleles)
    rows = plan.first_record.copy()
    rows[plan.is_extended] = len(sites) + np.arange(len(alleles))
    return Sites.concatenate([sites, extended])[rows]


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
    for batch, (_, has) in zip(batches, window.batches, strict=True):
        for marker in np.setdiff1d(np.arange(len(window.sites)), has)[:1]:
            (site,) = window.sites[marker : marker + 1].ids
            raise file_error(
                batch.path,
                f"lacks sites that other files have, such as {site}. "
                "Say what that means: --absent reference if each file lists only where its samples "
                "differ from the reference genome, or --absent missing if those sites were not "
                "called (absent= in Python).",
            )


def _strands_differ(records: SortedBatches, exact: bool) -> bool:
    """Judge by the first sites, so that all markers are treated alike however they are cut up."""
    n_flipped = n_shared = n_sites = 0
    for window in records.windows():
        keys = sorted_distinct(
            np.concatenate([run.keys[:_SITES_TO_JUDGE_STRANDS] for run in window])
        )
        keys = keys[: _SITES_TO_JUDGE_STRANDS - n_sites]
        plan = plan_window(
            [run[: run.keys.searchsorted(keys[-1], "right")] for run in window], exact
        )
        n_flipped += plan.changes["flipped"]
        n_shared += int((np.bincount(plan.marker_of) > 1).sum())
        if (n_sites := n_sites + len(keys)) == _SITES_TO_JUDGE_STRANDS:
            break
    return strands_differ(n_flipped, n_shared)


def _with_known_strand(plan: Plan, doubts_strand: bool, dropped: Counter[str]) -> Indices:
    if not doubts_strand:
        return np.arange(len(plan.alleles_of))
    doubtful = np.array([*map(reads_alike_on_both_strands, plan.alleles)])[plan.alleles_of]
    doubtful &= np.bincount(plan.marker_of) > 1
    dropped["A/T and C/G markers, whose strand cannot be told"] += int(doubtful.sum())
    return np.flatnonzero(~doubtful)
