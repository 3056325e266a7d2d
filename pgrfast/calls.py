"""Genotype calls as bit planes.

A call is a code: 0 is missing, and k is the k-th genotype of the marker's coding. A marker takes
as many consecutive planes as its largest code has bits, low bit first, so a few wide markers cost
the others nothing. A plane is a row of bytes with sample s at bit s % 8 of byte s // 8, and its
unused bits are zero.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory
from pgrfast._kernels.codes import look_up, pack_codes, unpack_codes
from pgrfast._kernels.pack import count_row_bits, transpose_bits
from pgrfast.coding import DIPLOID, Coding

Bits = NDArray[np.uint8]
Codes = NDArray[np.unsignedinteger[Any]]

BYTES_PER_MARKER = 12  # in memory besides the planes: its coding and its first plane


@dataclass(frozen=True, eq=False)
class Calls:
    """The calls of some markers. Marker m is coded by `codings[coding_ids[m]]`.

    >>> calls = Calls.from_codes(np.array([[1, 2, 0], [3, 3, 1]], np.uint8))
    >>> calls.planes.ravel().tolist(), calls.called_per_sample().tolist()
    ([1, 2, 7, 3], [2, 2, 1])
    """

    n_samples: int
    planes: Bits
    coding_ids: NDArray[np.int32]
    codings: tuple[Coding, ...]

    @classmethod
    def uniform(cls, n_samples: int, planes: Bits, coding: Coding = DIPLOID) -> Self:
        """Planes whose markers all have one coding."""
        return cls(n_samples, planes, np.zeros(len(planes) // coding.n_planes, np.int32), (coding,))

    @classmethod
    def from_codes(
        cls,
        codes: Codes,
        codings: Sequence[Coding] = (DIPLOID,),
        coding_ids: NDArray[np.int32] | None = None,
    ) -> Self:
        """Pack markers x samples codes, in either memory order. By default all are `codings[0]`."""
        n_markers, n_samples = codes.shape
        if coding_ids is None:
            coding_ids = np.zeros(n_markers, np.int32)
        first_plane = plane_offsets(coding_ids, codings)
        pack = _pack_columns if codes.flags.fnc else _pack_rows
        return cls(n_samples, pack(codes, first_plane), coding_ids, tuple(codings))

    @classmethod
    def concatenate(cls, parts: Iterable["Calls"], n_samples: int = 0, room: int = 0) -> Self:
        """The markers of all parts, which have the same samples; `n_samples` if there are none.

        `room` is the number of planes, if known: one allocation fills faster than a growing one.
        """
        table, coding_ids, n_planes = CodingTable(), [np.empty(0, np.int32)], 0
        _require_room(room, n_samples)
        planes = np.empty((room, (n_samples + 7) // 8), np.uint8)
        for part in parts:
            n_samples, start, n_planes = part.n_samples, n_planes, n_planes + len(part.planes)
            if n_planes > len(planes) or not start:
                _require_room(n_planes, n_samples)
                # In place, so that a stream of parts is never held twice.
                shape = max(n_planes, len(planes), start + start // 8), part.planes.shape[1]
                planes.resize(shape, refcheck=False)
            planes[start:n_planes] = part.planes
            coding_ids.append(table.ids_of(part))
        planes.resize((n_planes, planes.shape[1]), refcheck=False)
        return cls(n_samples, planes, np.concatenate(coding_ids), table.codings or (DIPLOID,))

    @property
    def n_markers(self) -> int:
        return len(self.coding_ids)

    @cached_property
    def first_plane(self) -> NDArray[np.int64]:
        """Marker m has the planes first_plane[m]:first_plane[m + 1]."""
        return plane_offsets(self.coding_ids, self.codings)

    def window(self, markers: slice, samples: slice = slice(None)) -> "Calls":
        """A view of a range of markers and of samples, the latter cut at multiples of 8."""
        rows, columns, n_samples = locate(self.first_plane, self.n_samples, markers, samples)
        return Calls(n_samples, self.planes[rows, columns], self.coding_ids[markers], self.codings)

    def take_markers(self, markers: NDArray[np.integer]) -> "Calls":
        coding_ids = self.coding_ids[markers]
        width, *others = set(_widths(self.codings).tolist())
        if not others and self.planes.flags.c_contiguous:  # or `take` would copy them all
            by_marker = self.planes.reshape(self.n_markers, width, self.planes.shape[1])
            planes = by_marker.take(markers, axis=0).reshape(
                len(markers) * width, by_marker.shape[2]
            )
            return Calls(self.n_samples, planes, coding_ids, self.codings)
        offsets = plane_offsets(coding_ids, self.codings)
        rows = np.repeat(self.first_plane[markers] - offsets[:-1], np.diff(offsets))
        planes = self.planes[rows + np.arange(len(rows))]
        return Calls(self.n_samples, planes, coding_ids, self.codings)

    def take_samples(self, samples: NDArray[np.integer]) -> "Calls":
        by_sample = transpose_bits(np.ascontiguousarray(self.planes), self.n_samples)
        planes = transpose_bits(by_sample[samples], len(self.planes))
        return Calls(len(samples), planes, self.coding_ids, self.codings)

    def by_coding(self) -> Iterator[tuple[Coding, NDArray[np.intp]]]:
        """Each coding in use, with the indices of its markers."""
        order = np.argsort(self.coding_ids, kind="stable")
        counts = np.bincount(self.coding_ids, minlength=len(self.codings))
        ends = np.cumsum(counts)
        for used in np.flatnonzero(counts):
            yield self.codings[used], order[ends[used] - counts[used] : ends[used]]

    def bit_planes(self) -> list[Bits]:
        """For each bit of the widest code, a row per marker; zeros where a marker is narrower."""
        widths = np.diff(self.first_plane)
        depth = _depth(self.first_plane)
        if widths.min(initial=depth) == depth:
            return [self.planes[bit::depth] for bit in range(depth)]
        rows = [
            self.planes.take(self.first_plane[:-1] + bit, 0, mode="clip") for bit in range(depth)
        ]
        for bit, plane in enumerate(rows):
            plane[widths <= bit] = 0
        return rows

    def called(self) -> Bits:
        """A row of bits per marker: which samples have a call."""
        first, *others = self.bit_planes()
        called = first.copy()
        for plane in others:
            called |= plane
        return called

    def called_per_marker(self) -> NDArray[np.int64]:
        return count_row_bits(self.called())

    def called_per_sample(self) -> NDArray[np.int64]:
        return count_row_bits(transpose_bits(self.called(), self.n_samples))

    def to_codes(self) -> Codes:
        """Unpack to markers x samples codes: uint8, or uint16 if a marker needs it."""
        planes = np.ascontiguousarray(self.planes)
        low = unpack_codes(planes, self.n_samples, self.first_plane, 0)
        if _depth(self.first_plane) <= 8:
            return low
        return unpack_codes(planes, self.n_samples, self.first_plane, 8) * np.uint16(256) + low

    def to_dosage(self, out: NDArray[np.float32] | None = None) -> NDArray[np.float32]:
        """Markers x samples copies of non-reference alleles; NaN where missing."""
        used, table_of = np.unique(self.coding_ids, return_inverse=True)
        tables = [[np.nan, *self.codings[number].dosages] for number in used]
        starts = np.cumsum([0, *map(len, tables)], dtype=np.int64)
        if out is None:
            out = np.empty((self.n_markers, self.n_samples), np.float32)
        look_up(self.to_codes(), np.fromiter(chain(*tables), np.float32), starts[table_of], out)
        return out


class CodingTable:
    """Numbers the codings of many blocks, each distinct one once."""

    def __init__(self) -> None:
        self._ids: dict[Coding, int] = {}

    @property
    def codings(self) -> tuple[Coding, ...]:
        return tuple(self._ids)

    def ids_of(self, calls: Calls) -> NDArray[np.int32]:
        """The coding of each marker, by this table's numbers."""
        if len(calls.codings) == 1 and calls.n_markers:
            number = self._ids.setdefault(calls.codings[0], len(self._ids))
            return np.full(calls.n_markers, number, np.int32)
        renumbered = np.zeros(len(calls.codings), np.int32)
        for used in np.flatnonzero(np.bincount(calls.coding_ids)):
            renumbered[used] = self._ids.setdefault(calls.codings[used], len(self._ids))
        return renumbered[calls.coding_ids]


def plane_offsets(coding_ids: NDArray[np.int32], codings: Sequence[Coding]) -> NDArray[np.int64]:
    """Each marker's first plane, and then the number of planes."""
    offsets = np.zeros(len(coding_ids) + 1, np.int64)
    np.cumsum(_widths(codings)[coding_ids], out=offsets[1:])
    return offsets


def locate(
    first_plane: NDArray[np.int64], n_samples: int, markers: slice, samples: slice
) -> tuple[slice, slice, int]:
    """The planes and the bytes that hold a window, and its number of samples."""
    first, last, _ = markers.indices(len(first_plane) - 1)
    left, right, _ = samples.indices(n_samples)
    assert left % 8 == 0
    assert right % 8 == 0 or right == n_samples
    rows = slice(int(first_plane[first]), int(first_plane[last]))
    return rows, slice(left // 8, (right + 7) // 8), right - left


def _require_room(n_planes: int, n_samples: int) -> None:
    remedy = "Make a store with pgrfast import and give that instead: it is read block by block."
    memory.require(n_planes * ((n_samples + 7) // 8), "Holding the genotypes", remedy)


def _widths(codings: Sequence[Coding]) -> NDArray[np.uint8]:
    return np.array([coding.n_planes for coding in codings], np.uint8)


def _depth(first_plane: NDArray[np.int64]) -> int:
    return int(np.diff(first_plane).max(initial=1))


def _pack_rows(codes: Codes, first_plane: NDArray[np.int64]) -> Bits:
    planes = np.empty((first_plane[-1], (codes.shape[1] + 7) // 8), np.uint8)
    pack_codes(np.ascontiguousarray(codes, np.uint8), first_plane, 0, planes)
    if _depth(first_plane) > 8:
        high = codes.astype(np.uint16, copy=False) >> 8
        pack_codes(np.ascontiguousarray(high, np.uint8), first_plane, 8, planes)
    return planes


def _pack_columns(codes: Codes, first_plane: NDArray[np.int64]) -> Bits:
    """For codes that lie sample by sample: bits are much quicker to transpose than bytes."""
    (n_markers, n_samples), depth = codes.shape, _depth(first_plane)
    by_sample = _pack_rows(codes.T, np.arange(n_samples + 1, dtype=np.int64) * depth)
    planes = np.empty((first_plane[-1], (n_samples + 7) // 8), np.uint8)
    for bit in range(depth):
        has_bit = np.diff(first_plane) > bit
        plane = transpose_bits(np.ascontiguousarray(by_sample[bit::depth]), n_markers)
        planes[first_plane[:-1][has_bit] + bit] = plane[has_bit]
    return planes
