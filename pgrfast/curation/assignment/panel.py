"""Bring new samples and the part of a reference that bears on them into one set of genotypes."""

from dataclasses import dataclass

import numpy as np

from pgrfast import progress
from pgrfast.alignment import Alignment, align
from pgrfast.classifiers.audit.arrays import Codes, Indices, Matrix
from pgrfast.classifiers.audit.rule import scattered
from pgrfast.classifiers.audit.screening import by_id, comparable
from pgrfast.distances import distance
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes, check_genotypes
from pgrfast.neighbors import nearest_neighbors
from pgrfast.quality import well_called
from pgrfast.stacking import stack_samples

_FEWEST_MARKERS = 100
# A new sample has no vote, so it needs only enough calls for its own distances.
_AMPLE_CALLS = 1000
_LEAST_SHARE_OF_MEDIAN = 0.25
_MOSTLY_TYPED = 0.75
# A large reference is stood for by an even sample, a few of each label, and the close relatives.
_EVEN_SAMPLE = 600
_OF_EACH_LABEL = 12
_RELATIVES = 12


@dataclass(frozen=True)
class Gathering:
    """Reference samples and then new ones, each in order of ID. One ID may be in both."""

    genotypes: Genotypes
    names: list[str]
    codes: Codes  # -1 for the new
    distances: Matrix
    new_rows: Indices  # where the new ones are in their own genotypes
    notes: list[str]

    @property
    def n_references(self) -> int:
        return len(self.names) - len(self.new_rows)


def overlapping(new: Genotypes, reference: Genotypes, min_markers: int | None) -> Alignment:
    """The two on their shared markers, if those are enough."""
    check_genotypes(new, reference)
    aligned = align(reference, new)
    if aligned.shared < (least := _least_markers(aligned, min_markers)):
        raise InputError(
            f"Too few markers in common to name a species: {least:,} are needed. "
            f"{' '.join(aligned.notes)} Check that both come from the same assay or reference "
            "genome. For a small panel of diagnostic markers, lower --min-markers "
            "(min_markers= in Python)."
        )
    for note in aligned.notes:
        progress.note(note)
    return aligned


def gather(aligned: Alignment, codes: Codes, min_markers: int | None, threads: int) -> Gathering:
    """Leave out the samples that cannot be compared. `codes` are the reference's labels."""
    reference, new, notes = aligned.reference, aligned.other, []
    # Markers differ in how much they vary, so distances over a part of them are on another scale.
    typed = np.concatenate([new.calls(part).called_per_marker() > 0 for part in new.block_ranges()])
    if _least_markers(aligned, min_markers) <= typed.sum() < _MOSTLY_TYPED * len(typed):
        reference, new = reference.select(markers=typed), new.select(markers=typed)
        notes.append(f"Only {typed.sum():,} markers have a call in a new sample; those were used.")

    usable = well_called(reference)
    _check_enough(codes[usable])
    usual_calls = np.median(reference.called_per_sample[usable])
    least_calls = min(_AMPLE_CALLS, _LEAST_SHARE_OF_MEDIAN * usual_calls)
    new_rows = by_id(new, new.called_per_sample >= least_calls)
    new = new.select(new_rows)
    rows = _relevant(reference, by_id(reference, usable), codes, new, threads)
    if len(rows) < usable.sum():
        notes.append(
            f"Of {usable.sum():,} reference accessions, {len(rows):,} were weighed: the nearest "
            "to each new sample, and some of every species."
        )

    names = [*(reference.samples[row] for row in rows.tolist()), *new.samples]
    codes = np.append(codes[rows], np.full(len(new), -1, codes.dtype))
    both = stack_samples(reference.select(rows), new)
    distances = distance(both, threads=threads, dtype=np.float32)
    kept = comparable(distances, both.called_per_sample, codes)
    if not kept.all():
        _check_enough(codes[kept])
        both, distances = both.select(kept), distances[np.ix_(kept, kept)]
        names = [names[k] for k in np.flatnonzero(kept)]
    return Gathering(both, names, codes[kept], distances, new_rows[kept[len(rows) :]], notes)


def _least_markers(aligned: Alignment, min_markers: int | None) -> int:
    if min_markers is None:
        return min(_FEWEST_MARKERS, (aligned.n_markers[0] + 1) // 2)
    return max(1, min_markers)


def _check_enough(codes: Codes) -> None:
    if (labelled := np.count_nonzero(codes >= 0)) < 2:
        raise InputError(
            "The reference needs two or more labelled samples with enough calls at the shared "
            f"markers, and has {labelled}. Check its call rates with pgrfast info."
        )


def _relevant(
    reference: Genotypes, rows: Indices, codes: Codes, new: Genotypes, threads: int
) -> Indices:
    """Those of `rows` that the rule will weigh."""
    if len(rows) <= _EVEN_SAMPLE:
        return rows
    chosen, among = np.zeros((2, len(reference)), bool)
    # Even over all, not equal by label: that would gather the wrong labels of the large species.
    labelled = rows[codes[rows] >= 0]
    chosen[_spread(labelled, _EVEN_SAMPLE)] = among[rows] = True
    for code in np.unique(codes[labelled]):
        members = rows[codes[rows] == code]
        lacking = _OF_EACH_LABEL - int(chosen[members].sum())
        chosen[_spread(members[~chosen[members]], lacking)] = True
    if len(new):
        near = nearest_neighbors(new, _RELATIVES, other=reference, among=among, threads=threads)
        chosen[near.indices] = True
    return rows[chosen[rows]]


def _spread(rows: Indices, count: int) -> Indices:
    return rows[np.argsort(scattered(len(rows)))[: max(count, 0)]]
