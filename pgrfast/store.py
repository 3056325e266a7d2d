"""The HDF5 genotype store, as docs/store.md defines it. Only this module imports h5py."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from pgrfast.blocks import Provenance, Source, check_unique
from pgrfast.calls import BYTES_PER_MARKER, Calls, CodingTable, locate, plane_offsets
from pgrfast.coding import DIPLOID, Coding
from pgrfast.errors import (
    DamagedStoreError,
    ForeignStoreError,
    PgrfastError,
    StoreError,
    StoreTooNewError,
    file_error,
)
from pgrfast.output import PathLike, atomic_file
from pgrfast.sites import Sites

FORMAT_NAME = "pgrfast-genotypes"
FORMAT_VERSION = 1

# The HDF5 1.10 file format has checksums on all of its own structures.
_HDF5_FORMAT = ("v110", "v110")
_TILE_BYTES = 1 << 17
_TILE_WIDTH = 256  # bytes: a band of 2,048 samples can be read without the others


def write_store(path: PathLike, source: Source, force: bool = False) -> tuple[int, int]:
    """Write a stream of blocks to a store, in constant memory, and return its shape."""
    check_unique(source.samples)
    with atomic_file(path, force) as temporary, _created(temporary) as file:
        table = CodingTable()
        planes = _TiledWriter(file, "planes", (len(source.samples) + 7) // 8, np.uint8)
        coding_ids = _TiledWriter(file, "marker_coding", None, np.dtype("<i4"))
        sites = _TiledWriter(file, "sites", None, np.uint8)
        for block in source.blocks:
            planes.append(block.calls.planes)
            coding_ids.append(table.ids_of(block.calls))
            sites.append(np.frombuffer(block.sites.text, np.uint8))
        for writer in (planes, coding_ids, sites):
            writer.finish()
        _write_strings(file, "samples", source.samples)
        if source.groups is not None:
            _write_strings(file, "groups", source.groups)
        _write_text(file, "codings", "".join(f"{coding}\n" for coding in table.codings))
        _write_text(file, "provenance", _provenance_json(source.provenance))
        file.attrs["format"] = np.bytes_(FORMAT_NAME)
        file.attrs["version"] = FORMAT_VERSION
        return len(source.samples), coding_ids.n_rows


class Store:
    """An open store, as the backing of `Genotypes`. Every read is checked against its checksum.

    It takes no file locks, reopens the file in a forked or unpickled copy, and refuses to go on
    there if the file has been replaced by one with other content.
    """

    is_on_disk = True

    def __init__(self, path: PathLike, fingerprint: int | None = None) -> None:
        self.path = Path(path).absolute()
        self._fingerprint = fingerprint
        self._opened: tuple[int, dict[str, _TiledReader]] | None = None
        with _read_errors(self.path):
            self.samples = self._strings("samples")
            self.groups = self._strings("groups") if "groups" in self._readers() else None
            self.coding_ids: NDArray[np.int32] = self._readers()["marker_coding"].read()
            self.codings = tuple(map(Coding.parse, self._text("codings").splitlines())) or (
                DIPLOID,
            )
            self._first_plane = plane_offsets(self.coding_ids, self.codings)
            expected = (self._first_plane[-1], (len(self.samples) + 7) // 8)
            if self._readers()["planes"].shape != expected:
                raise ValueError("its planes do not match its samples and markers")
            record = json.loads(self._text("provenance"))
            self.provenance = Provenance(
                "store", [self.path], record["coding"], Counter(record["dropped"])
            )

    def __reduce__(self) -> tuple[type["Store"], tuple[Path, int | None]]:
        return Store, (self.path, self._fingerprint)

    @property
    def nbytes(self) -> int:
        return len(self.coding_ids) * BYTES_PER_MARKER

    @cached_property
    def sites(self) -> Sites:
        with _read_errors(self.path):
            return Sites(self._readers()["sites"].read().tobytes())

    def window(self, markers: slice, samples: slice) -> Calls:
        rows, columns, n_samples = locate(self._first_plane, len(self.samples), markers, samples)
        with _read_errors(self.path):
            planes = self._readers()["planes"].read(rows, columns)
        return Calls(n_samples, planes, self.coding_ids[markers], self.codings)

    def _strings(self, name: str) -> list[str]:
        return [item.decode() for item in self._readers()[name].read().tolist()]

    def _text(self, name: str) -> str:
        return self._readers()[name].read().tobytes().decode()

    def _readers(self) -> dict[str, "_TiledReader"]:
        # Threads that race here each open the file, which does no harm.
        if self._opened is None or self._opened[0] != os.getpid():
            file = _open(self.path)
            _check_format(self.path, file)
            readers = {name: _TiledReader(file, name) for name in file["checksums"]}
            fingerprint = crc32(b"".join(readers[name].checksums.tobytes() for name in readers))
            if self._fingerprint not in (None, fingerprint):
                raise StoreError(f"{self.path} was replaced while in use. Read it again.")
            self._fingerprint, self._opened = fingerprint, (os.getpid(), readers)
        return self._opened[1]


def is_store(path: PathLike) -> bool:
    """Whether an HDF5 file calls itself a genotype store."""
    with _read_errors(Path(path)), _open(Path(path)) as file:
        return _format_name(file) == FORMAT_NAME


@contextmanager
def create_hdf5(path: Path) -> Iterator[Any]:
    """A new HDF5 file for something other than a store, such as a distance matrix."""
    with _created(path) as file:
        yield file


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """An HDF5 file other than a store, for reading."""
    with _read_errors(path), _open(path) as file:
        yield file


class _TiledWriter:
    """Appends rows to a dataset, a whole chunk at a time, with a CRC-32 of each chunk."""

    def __init__(self, file: Any, name: str, width: int | None, dtype: Any) -> None:
        self._file, self._name, self._dtype = file, name, np.dtype(dtype)
        self._flat = width is None
        self._width = 1 if width is None else width
        # Equal tile widths, because HDF5 stores an edge chunk at full size.
        n_across = max(1, -(-self._width // _TILE_WIDTH))
        self._tile_width = max(1, -(-self._width // n_across))
        height = max(1, _TILE_BYTES // (self._tile_width * self._dtype.itemsize))
        self._tiles = np.zeros((n_across, height, self._tile_width), self._dtype)
        self._filled = 0
        self._checksums: list[list[int]] = []
        self._dataset: Any = None
        self.n_rows = 0

    def append(self, rows: NDArray[Any]) -> None:
        rows = rows.reshape(len(rows), self._width)
        while len(rows):
            now, rows = np.split(rows, [self._tiles.shape[1] - self._filled])
            for index, tile in enumerate(self._tiles):
                part = now[:, index * self._tile_width : (index + 1) * self._tile_width]
                tile[self._filled : self._filled + len(now), : part.shape[1]] = part
            self._filled += len(now)
            if self._filled == self._tiles.shape[1]:
                self._flush()

    def finish(self) -> None:
        if self._dataset is None:  # all of it fits one row of tiles, so shrink them to fit
            self._tiles = self._tiles[:, : max(1, self._filled)]
        self._tiles[:, self._filled :] = 0
        self._flush()
        checksums = np.array(self._checksums, "<u4").reshape(-1, len(self._tiles))
        self._file[f"checksums/{self._name}"] = checksums

    def _flush(self) -> None:
        rank = 1 if self._flat else 2
        if self._dataset is None:
            tile = self._tiles.shape[1:][:rank]
            self._dataset = self._file.create_dataset(
                self._name,
                (0, self._width)[:rank],
                self._dtype,
                chunks=tile,
                maxshape=(None, max(self._width, 1))[:rank],
            )
            self._dataset.attrs["tile"] = tile
        if not self._filled:
            return
        self._dataset.id.set_extent((self.n_rows + self._filled, self._width)[:rank])
        checksums = []
        for index, tile in enumerate(self._tiles):
            left = index * self._tile_width
            if left < self._width:
                self._dataset.id.write_direct_chunk((self.n_rows, left)[:rank], tile.view(np.uint8))
            checksums.append(_checksum(tile[: self._filled, : self._width - left]))
        self._checksums.append(checksums)
        self.n_rows += self._filled
        self._filled = 0


class _TiledReader:
    """Reads part of a dataset, and verifies each tile that it touches."""

    def __init__(self, file: Any, name: str) -> None:
        self._dataset, self._name = file[name], name
        self.shape: tuple[int, ...] = self._dataset.shape
        self.checksums: NDArray[np.uint32] = file["checksums"][name][()]
        self._height, self._width = (*map(int, self._dataset.attrs["tile"]), 1)[:2]

    def read(self, rows: slice = slice(None), columns: slice = slice(None)) -> NDArray[Any]:
        top, bottom, _ = rows.indices(self.shape[0])
        left, right, _ = columns.indices((*self.shape, 1)[1])
        out = np.empty((bottom - top, right - left), self._dataset.dtype)
        for y in range(top - top % self._height, bottom, self._height):
            for x in range(left - left % self._width, right, self._width):
                part = self._tile(y, x)[max(top - y, 0) : bottom - y, max(left - x, 0) : right - x]
                out[max(y - top, 0) :, max(x - left, 0) :][: len(part), : part.shape[1]] = part
        return out if len(self.shape) == 2 else out[:, 0]

    def _tile(self, y: int, x: int) -> NDArray[Any]:
        area = (slice(y, y + self._height), slice(x, x + self._width))
        tile: NDArray[Any] = self._dataset[area[: len(self.shape)]]
        if _checksum(tile) != self.checksums[y // self._height, x // self._width]:
            raise ValueError(f"the checksum of /{self._name} fails near row {y:,}")
        return tile.reshape(len(tile), -1)


def _checksum(tile: NDArray[Any]) -> int:
    return int(crc32(np.ascontiguousarray(tile).view(np.uint8)))


def _write_strings(file: Any, name: str, strings: Sequence[str]) -> None:
    encoded = np.array([text.encode() for text in strings], np.bytes_)
    _write_whole(file, name, encoded.astype(h5py.string_dtype("utf-8", encoded.itemsize)))


def _write_text(file: Any, name: str, text: str) -> None:
    _write_whole(file, name, np.frombuffer(text.encode(), np.uint8))


def _write_whole(file: Any, name: str, values: NDArray[Any]) -> None:
    writer = _TiledWriter(file, name, None, values.dtype)
    writer.append(values)
    writer.finish()


def _provenance_json(provenance: Provenance) -> str:
    return json.dumps(
        {
            "format": provenance.format,
            "files": [file.name for file in provenance.files],  # no paths: stores get shared
            "coding": provenance.coding,
            "dropped": {reason: int(count) for reason, count in provenance.dropped.items()},
        }
    )


@contextmanager
def _created(path: Path) -> Iterator[Any]:
    # Through a Python file object, a full disk is an ordinary OSError.
    with path.open("w+b") as stream, h5py.File(stream, "w", libver=_HDF5_FORMAT) as file:
        yield file


def _open(path: Path) -> Any:
    # Tiles are read whole and once, so a chunk cache would only add a copy.
    return h5py.File(path, "r", locking=False, rdcc_nbytes=0)


def _format_name(file: Any) -> str:
    name = file.attrs.get("format", b"")
    return name.decode(errors="replace") if isinstance(name, bytes) else str(name)


def _check_format(path: Path, file: Any) -> None:
    if _format_name(file) != FORMAT_NAME:
        raise ForeignStoreError(
            f"{path} is an HDF5 file, but not a pgrfast genotype store. "
            "Make a store from the original genotypes with pgrfast import."
        )
    if (version := int(file.attrs["version"])) > FORMAT_VERSION:
        raise StoreTooNewError(
            f"{path} has store format version {version}, newer than the version "
            f"{FORMAT_VERSION} that this release reads. Upgrade pgrfast."
        )


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except PgrfastError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise file_error(path, f"{os.strerror(error.errno or 0)}.") from error
    except (OSError, RuntimeError, LookupError, ValueError, TypeError) as error:
        raise DamagedStoreError(
            f"{path} is damaged or cut short: {error}. Copy it again, or make it again."
        ) from error
