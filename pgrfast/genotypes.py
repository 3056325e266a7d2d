"""The genotype matrix that users hold, in memory or backed by a store."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import EllipsisType
from typing import Any, NoReturn, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from pgrfast import memory
from pgrfast.arguments import as_names, frame_labels
from pgrfast.blocks import MarkerBlock, Provenance, Source, check_unique, markers_per_block
from pgrfast.calls import BYTES_PER_MARKER, Calls, plane_offsets
from pgrfast.coding import Coding
from pgrfast.encoding import encode_dosage
from pgrfast.errors import InputError, some_of
from pgrfast.output import PathLike
from pgrfast.parallel import ordered_map, ranges, resolve_threads
from pgrfast.sites import Sites

Selection = Iterable[str] | ArrayLike | slice


class Backing(Protocol):
    """Where the calls are kept."""

    @property
    def coding_ids(self) -> NDArray[np.int32]: ...
    @property
    def codings(self) -> tuple[Coding, ...]: ...
    @property
    def sites(self) -> Sites: ...
    @property
    def is_on_disk(self) -> bool: ...
    @property
    def nbytes(self) -> int: ...  # in memory
    def window(self, markers: slice, samples: slice) -> Calls: ...


@dataclass(frozen=True)
class _InMemory:
    calls: Calls
    sites: Sites
    is_on_disk = False

    @property
    def nbytes(self) -> int:
        return self.calls.planes.nbytes + self.calls.n_markers * BYTES_PER_MARKER

    @property
    def coding_ids(self) -> NDArray[np.int32]:
        return self.calls.coding_ids

    @property
    def codings(self) -> tuple[Coding, ...]:
        return self.calls.codings

    def window(self, markers: slice, samples: slice) -> Calls:
        return self.calls.window(markers, samples)


class Genotypes:
    """Samples x markers genotype calls, bit-packed and immutable.

    Make one with `pgrfast.read` or `Genotypes.from_dosage`. A diploid biallelic call takes 2 bits.
    One that was read from a store stays on disk, is read block by block, and pickles by path.

    >>> g = Genotypes.from_dosage([[0, 1, 2], [2, np.nan, 0]], samples=["a", "b"])
    >>> g.shape
    (2, 3)
    >>> g.select(samples=["b"], markers=[0, 1]).to_dosage().tolist()
    [[2.0, nan]]
    """

    def __init__(
        self,
        samples: Sequence[str],
        backing: Backing,
        provenance: Provenance,
        groups: Sequence[str] | None = None,
    ) -> None:
        check_unique(samples)
        self.samples = tuple(samples)
        self.backing = backing
        self.provenance = provenance
        self.groups = None if groups is None else tuple(groups)  # the file's own labels

    @classmethod
    def from_dosage(
        cls,
        dosage: ArrayLike,
        samples: Iterable[object] | None = None,
        markers: Iterable[object] | None = None,
        *,
        ploidy: int | None = None,
        dominant: bool = False,
        threads: int | None = None,
    ) -> Self:
        """Pack samples x markers copies of the non-reference allele; NaN or negative is missing.

        The ploidy is by default 2, or the largest dosage rounded up to an even number. With
        `dominant`, the values are bands: 0 or 1. IDs are by default a DataFrame's index and
        columns, or else count from 0.
        """
        values = _as_matrix(dosage)
        if samples is None:
            samples = frame_labels(dosage, "index") or range(len(values))
        if markers is None:
            markers = frame_labels(dosage, "columns")
        names = as_names("samples", samples)
        if markers is None:
            sites = Sites.unnamed(values.shape[1])
        else:
            sites = Sites.from_columns(as_names("markers", markers))
        if values.shape != (len(names), len(sites)):
            raise InputError(
                f"The dosage has {len(values):,} rows and {values.shape[1]:,} columns, but there "
                f"are {len(names):,} sample IDs and {len(sites):,} marker IDs. Samples are rows."
            )
        calls = encode_dosage(values.T, ploidy, dominant, resolve_threads(threads))
        return cls(names, _InMemory(calls, sites), Provenance())

    @classmethod
    def from_source(cls, source: Source) -> Self:
        """Gather a stream of blocks in memory."""
        texts = []

        def parts() -> Iterator[Calls]:
            for block in source.blocks:
                texts.append(block.sites.text)
                yield block.calls

        calls = Calls.concatenate(parts(), len(source.samples), source.n_planes)
        sites = Sites(b"".join(texts))
        return cls(source.samples, _InMemory(calls, sites), source.provenance, source.groups)

    def __repr__(self) -> str:
        return f"<Genotypes: {self.shape[0]:,} samples x {self.shape[1]:,} markers>"

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, key: Selection | tuple[Selection, Selection | EllipsisType]) -> Self:
        """`g[samples]` or `g[samples, markers]`, as `select`. Cross-validation splits by this."""
        # A tuple of IDs, such as a slice of `samples`, is one selection however long it is.
        if not isinstance(key, tuple) or all(isinstance(part, str) for part in key):
            return self.select(key)  # type: ignore[arg-type]
        if len(key) > 2:
            raise InputError(f"Genotypes have 2 axes, not {len(key)}. Give indices as a list.")
        return self.select(*(None if part is ... else part for part in key))

    def __iter__(self) -> NoReturn:
        raise InputError("Genotypes cannot be looped over. Use their samples, or to_dosage().")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InputError("Packed genotypes cannot become an array without a copy.")
        return np.asarray(self.to_dosage(), dtype)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.samples), len(self.backing.coding_ids)

    @property
    def markers(self) -> tuple[str, ...]:
        """The marker IDs."""
        return self.sites.ids

    @property
    def sites(self) -> Sites:
        """The markers' chromosomes, positions and alleles."""
        return self.backing.sites

    @cached_property
    def called_per_sample(self) -> NDArray[np.int64]:
        """How many markers each sample has a call at."""
        total = np.zeros(len(self), np.int64)
        for markers in self.block_ranges():
            total += self.calls(markers).called_per_sample()
        return total

    def calls(self, markers: slice = slice(None), samples: slice = slice(None)) -> Calls:
        """The packed calls of a range of markers and of samples (cut at multiples of 8)."""
        return self.backing.window(markers, samples)

    def block_ranges(self) -> list[slice]:
        """Ranges of markers that are small enough to unpack."""
        return ranges(self.shape[1], markers_per_block(len(self)))

    def to_source(self) -> Source:
        """The genotypes as a stream of blocks."""
        blocks = (MarkerBlock(self.calls(part), self.sites[part]) for part in self.block_ranges())
        provenance = replace(self.provenance, dropped=self.provenance.dropped.copy())
        return Source(self.samples, blocks, provenance, self.groups, n_planes=self._count_planes())

    def select(self, samples: Selection | None = None, markers: Selection | None = None) -> Self:
        """A copy in memory of some samples and markers, in the order given.

        Choose by ID, by index, by boolean mask or by slice.
        """
        rows = None if samples is None else _indices(samples, len(self), self, "samples")
        columns = None if markers is None else _indices(markers, self.shape[1], self, "markers")
        if columns is not None and np.array_equal(columns, np.arange(self.shape[1])):
            columns = None
        if columns is None and (rows is None or np.array_equal(rows, np.arange(len(self)))):
            return self
        order = None if columns is None else np.argsort(columns, kind="stable")
        ascending = None if columns is None else columns[order]
        kept = range(len(self)) if rows is None else rows.tolist()
        blocks = self._selected_blocks(rows, ascending)
        calls = Calls.concatenate(blocks, len(kept), self._count_planes(columns))
        if order is not None and not np.array_equal(columns, ascending):  # type: ignore[arg-type]
            calls = calls.take_markers(np.argsort(order))
        return type(self)(
            [self.samples[row] for row in kept],
            _InMemory(calls, self.sites if columns is None else self.sites.named()[columns]),
            self.provenance,
            self.groups and [self.groups[row] for row in kept],
        )

    def in_memory(self, sites: Sites | None = None) -> Self:
        """The same calls, no longer tied to a store. `sites` renames the markers."""
        loaded = self.from_source(self.to_source()) if self.backing.is_on_disk else self
        backing = _InMemory(loaded.calls(), loaded.sites if sites is None else sites)
        return type(self)(self.samples, backing, self.provenance, self.groups)

    def to_dosage(self, threads: int | None = None) -> NDArray[np.float32]:
        """Samples x markers copies of non-reference alleles; NaN where missing."""
        memory.require(4 * self.shape[0] * self.shape[1], "The dosage matrix")
        dosage = np.empty(self.shape[::-1], np.float32)

        def unpack(markers: slice) -> None:
            self.calls(markers).to_dosage(out=dosage[markers])

        list(ordered_map(unpack, self.block_ranges(), resolve_threads(threads)))
        return dosage.T

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a store, atomically. An existing file is replaced only with `force`.

        It may replace the store that the genotypes came from, but no input of another format.
        """
        from pgrfast.store import write_store

        inputs = [] if self.provenance.format == "store" else self.provenance.files
        write_store(path, self.to_source(), force, inputs)

    def _count_planes(self, markers: NDArray[np.intp] | None = None) -> int:
        ids = self.backing.coding_ids
        return int(
            plane_offsets(ids if markers is None else ids[markers], self.backing.codings)[-1]
        )

    def _selected_blocks(
        self, rows: NDArray[np.intp] | None, ascending: NDArray[np.intp] | None
    ) -> Iterator[Calls]:
        for part in self.block_ranges():
            calls = self.calls(part)
            if ascending is not None:
                first, last = np.searchsorted(ascending, [part.start, part.stop])
                calls = calls.take_markers(ascending[first:last] - part.start)
            yield calls if rows is None else calls.take_samples(rows)


def check_genotypes(*given: object) -> None:
    """Refuse a path or an array where Genotypes are needed, and say how to make them."""
    for one in given:
        if not isinstance(one, Genotypes):
            raise InputError(
                f"Expected Genotypes, not {type(one).__name__}. "
                "Use pgrfast.read or Genotypes.from_dosage."
            )


def check_same_dominance(one: Genotypes, other: Genotypes) -> None:
    """Refuse to set bands against dosage: a band would read as a homozygote."""

    def is_dominant(backing: Backing) -> NDArray[np.bool_]:
        return np.array([coding.dominant for coding in backing.codings])[backing.coding_ids]

    if (is_dominant(one.backing) != is_dominant(other.backing)).any():
        raise InputError(
            "A marker is dominant in one set of samples but not in the other. "
            "Read both with the same --coding, or make both with the same dominant=."
        )


def _as_matrix(dosage: ArrayLike) -> NDArray[Any]:
    try:
        if isinstance(dosage, np.ma.MaskedArray):
            dosage = np.ma.filled(dosage.astype(np.float32), np.nan)
        values = np.asarray(dosage)
        if values.dtype == object and hasattr(dosage, "to_numpy"):  # pandas' nullable columns
            values = dosage.to_numpy(np.float64, na_value=np.nan)
        if values.dtype.kind not in "biuf":
            values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The dosage must be a matrix of numbers: {error}") from error
    if values.ndim != 2:
        raise InputError(f"The dosage must be samples x markers, but its shape is {values.shape}.")
    return values


def _indices(chosen: Selection, count: int, genotypes: Genotypes, axis: str) -> NDArray[np.intp]:
    try:
        if isinstance(chosen, slice):
            return np.arange(count)[chosen]
        if isinstance(chosen, Iterable) and not isinstance(chosen, np.ndarray | str | bytes):
            chosen = list(chosen)  # type: ignore[assignment]
        items = np.atleast_1d(np.asarray(chosen))
        if items.dtype.kind not in "OSUT":
            return np.arange(count)[items if items.size else []].reshape(-1)
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"Cannot select from {count:,} {axis}: {error}") from error
    return _indices_of_ids(as_names(axis, items), getattr(genotypes, axis), axis)


def _indices_of_ids(wanted: list[str], ids: Sequence[str], axis: str) -> NDArray[np.intp]:
    last = {name: index for index, name in enumerate(ids)}
    if unknown := [name for name in wanted if name not in last]:
        raise InputError(f"The genotypes have no {axis} named {some_of(unknown)}.")
    if len(last) < len(ids):
        repeated = {name for index, name in enumerate(ids) if last[name] != index}
        if ambiguous := sorted(repeated.intersection(wanted)):
            raise InputError(f"Several {axis} are named {some_of(ambiguous)}. Select by index.")
    return np.array([last[name] for name in wanted], np.intp)
