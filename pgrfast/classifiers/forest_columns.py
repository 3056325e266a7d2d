"""Genotypes as the yes-or-no questions that a tree can ask.

A variable is the share of one allele in a call. A marker of two alleles has one variable, and a
marker of more has one per allele. A column holds, for each sample, whether a variable is at least
some value.

A tree must send every sample one way, so a missing call is borrowed from the nearest sample that
has one. Unlike a marker's median, that keeps a poorly called sample among its own kind. A call
that no near sample has either counts as no copy of any allele.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory, progress
from pgrfast._kernels.forest import borrow_calls
from pgrfast._kernels.pack import count_row_bits
from pgrfast.calls import Bits, Calls
from pgrfast.classifiers.code_sets import allele_copies, as_bits, samples_by_code
from pgrfast.coding import Coding
from pgrfast.genotypes import Genotypes
from pgrfast.neighbors import Neighbors, nearest_neighbors
from pgrfast.parallel import ordered_map
from pgrfast.quality import well_called

DONORS_PER_SAMPLE = 16  # with half of all calls missing, all of them lack 1 call in 65,536
_WHOLE = 720_720  # shares are integers over this, which every ploidy up to 16 divides


class Columns(NamedTuple):
    """The arrays of csrc/forest.h. Only columns that divide the samples are kept."""

    n_samples: int
    bits: NDArray[np.uint32]
    cuts: NDArray[np.int32]
    first: NDArray[np.int32]


class _Questions(NamedTuple):
    """Columns in the making, each variable's in rising order from the value 0."""

    marker: NDArray[np.intp]
    value: NDArray[np.int32]
    bits: Bits


def make_columns(genotypes: Genotypes, donors: NDArray[np.int32] | None, threads: int) -> Columns:
    """The columns of all markers, with missing calls borrowed from `donors` if there are any."""
    n_samples, n_markers = genotypes.shape
    remedy = "Use fewer markers or a larger machine."
    memory.require(n_markers * (n_samples / 2 + 60), "The random forest", remedy)

    def convert(markers: slice) -> Columns:
        calls = genotypes.calls(markers)
        if donors is not None:
            planes = borrow_calls(np.ascontiguousarray(calls.planes), calls.first_plane, donors)
            calls = Calls(n_samples, planes, calls.coding_ids, calls.codings)
        advance(calls.n_markers)
        return _dividing_columns(_all_questions(calls), calls)

    with progress.task("Preparing the forest", n_markers) as advance:
        parts = list(ordered_map(convert, genotypes.block_ranges(), threads))
    widths = np.concatenate([[0], *(np.diff(part.first) for part in parts)])
    return Columns(
        n_samples,
        np.concatenate([part.bits for part in parts]),
        np.concatenate([part.cuts for part in parts]),
        np.cumsum(widths, dtype=np.int32),
    )


def nearest_donors(
    genotypes: Genotypes, donors: NDArray[np.bool_] | None, threads: int
) -> Neighbors:
    """Each sample's nearest among the well called of `donors`, by default of all samples."""
    pool = None if donors is None else genotypes.select(samples=donors)
    trusted = well_called(genotypes if pool is None else pool)
    found = nearest_neighbors(
        genotypes, DONORS_PER_SAMPLE, other=pool, among=trusted, threads=threads
    )
    if donors is None:
        return found
    return replace(found, indices=np.flatnonzero(donors).astype(np.int32)[found.indices])


def rank_donors(neighbors: Neighbors, rank_by_id: NDArray[np.intp]) -> NDArray[np.int32]:
    """A row per sample of its nearest neighbours, ties in order of ID, padded with -1."""
    sample = neighbors.queries
    order = np.lexsort((rank_by_id[neighbors.indices], neighbors.distances, sample))
    place = np.arange(len(sample)) - neighbors.offsets[sample]
    near = place < DONORS_PER_SAMPLE
    donors = np.full((len(neighbors), DONORS_PER_SAMPLE), -1, np.int32)
    donors[sample[near], place[near]] = neighbors.indices[order[near]]
    return donors


def sample_sets(members: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """Pack each row of flags as the kernel's set of samples."""
    return _as_words(as_bits(members))


def _as_words(rows: Bits) -> NDArray[np.uint32]:
    words = np.zeros((len(rows), (rows.shape[1] + 3) // 4), np.uint32)
    words.view(np.uint8)[:, : rows.shape[1]] = rows
    return words


@lru_cache(maxsize=1024)
def _ladders(coding: Coding) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """The value of each column of a coding, and codes x columns: which calls reach it."""
    copies = allele_copies(coding)
    shares = (_WHOLE * copies // copies.sum(axis=1, keepdims=True)).T[::-1]
    values, reached = [], []
    for of_allele in shares if len(shares) > 2 else shares[:1]:
        by_code = [0, *of_allele.tolist()]
        values.append(np.array(sorted(set(by_code)), np.int32))
        reached.append(np.array(by_code)[:, None] >= values[-1])
    return np.concatenate(values), np.hstack(reached)


def _all_questions(calls: Calls) -> _Questions:
    parts = []
    for coding, markers in calls.by_coding():
        values, reached = _ladders(coding)
        by_code = samples_by_code(calls, coding, markers)
        bits = np.stack([np.bitwise_or.reduce(by_code[codes]) for codes in reached.T], axis=1)
        by_marker = bits.reshape(-1, bits.shape[2])
        parts.append((np.repeat(markers, len(values)), np.tile(values, len(markers)), by_marker))
    if len(parts) == 1:
        return _Questions(*parts[0])
    joined = [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
    order = np.argsort(joined[0], kind="stable")
    return _Questions(*(array[order] for array in joined))


def _dividing_columns(questions: _Questions, calls: Calls) -> Columns:
    """Keep the values that some sample has, except each variable's lowest."""
    reaching = count_row_bits(np.ascontiguousarray(questions.bits))
    starts_variable = questions.value == 0
    exceeding = np.roll(np.where(starts_variable, 0, reaching), -1)
    present = np.flatnonzero(reaching > exceeding)
    variable = np.cumsum(starts_variable)[present]
    has_lower = variable[1:] == variable[:-1]
    kept, lower, variable = present[1:][has_lower], present[:-1][has_lower], variable[1:][has_lower]
    further = np.cumsum(np.bincount(variable))[variable] - np.arange(len(kept)) - 1
    cuts = np.column_stack([questions.value[lower], questions.value[kept], further])
    widths = np.bincount(questions.marker[kept] + 1, minlength=calls.n_markers + 1)
    bits = _as_words(questions.bits[kept])
    return Columns(calls.n_samples, bits, cuts.astype(np.int32), np.cumsum(widths, dtype=np.int32))
