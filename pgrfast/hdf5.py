"""HDF5 files, and datasets with a checksum per tile. Only this module imports h5py."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from pgrfast.errors import DamagedStoreError, PgrfastError, file_error

TEXT = h5py.string_dtype()  # UTF-8 of any length

# The HDF5 1.10 file format has checksums on all of its own structures.
_FILE_FORMAT = ("v110", "v110")
_CACHE_BYTES = 1 << 20  # holds a chunk, or HDF5 would read it a row at a time
_TILE_BYTES = 1 << 17
_TILE_WIDTH = 256  # bytes: a band of 2,048 samples can be read without the others


@contextmanager
def create(path: Path) -> Iterator[Any]:
    """A new `h5py.File`."""
    # Through a Python file object, a full disk is an ordinary OSError.
    with path.open("w+b") as stream, h5py.File(stream, "w", libver=_FILE_FORMAT) as file:
        yield file


@contextmanager
def open_file(path: Path) -> Iterator[Any]:
    """An `h5py.File` for reading, which takes no lock. Use it inside `read_errors`."""
    # A Python file object is never locked. With `locking=False` instead, HDF5 would not let one
    # process have the file open both here and in plain h5py.
    with path.open("rb") as stream, h5py.File(stream, "r", rdcc_nbytes=_CACHE_BYTES) as file:
        yield file


def format_name(file: Any) -> str:
    """What a file says it holds, or an empty string."""
    name = file.attrs.get("format", b"")
    return name.decode(errors="replace") if isinstance(name, bytes) else str(name)


@contextmanager
def read_errors(path: Path) -> Iterator[None]:
    """Word whatever goes wrong in reading a file for the user."""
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


def write_strings(file: Any, name: str, strings: Sequence[str]) -> None:
    encoded = np.array([text.encode() for text in strings], np.bytes_)
    _write_whole(file, name, encoded.astype(h5py.string_dtype("utf-8", encoded.itemsize)))


def write_text(file: Any, name: str, text: str) -> None:
    _write_whole(file, name, np.frombuffer(text.encode(), np.uint8))


class AreaWriter:
    """Assigns to parts of a dataset on another thread.

    An assignment in h5py ends in a finalizer, which on the main thread would swallow a Ctrl-C.
    """

    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset

    def __setitem__(self, area: Any, values: NDArray[Any]) -> None:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self._dataset.__setitem__, area, values).result()


class TiledWriter:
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


class TiledReader:
    """Reads part of a dataset, and verifies each tile that it touches."""

    def __init__(self, file: Any, name: str) -> None:
        self._dataset, self._name = file[name], name
        self.shape: tuple[int, ...] = self._dataset.shape
        self.checksums: NDArray[np.uint32] = file["checksums"][name][()]
        self._height, self._width = (*map(int, self._dataset.attrs["tile"]), 1)[:2]
        # By their corners. A read of the following rows starts in these.
        self._last_tiles: dict[tuple[int, int], NDArray[Any]] = {}

    def read(self, rows: slice = slice(None), columns: slice = slice(None)) -> NDArray[Any]:
        top, bottom, _ = rows.indices(self.shape[0])
        left, right, _ = columns.indices((*self.shape, 1)[1])
        out = np.empty((bottom - top, right - left), self._dataset.dtype)
        lefts, known = range(left - left % self._width, right, self._width), self._last_tiles
        for y in range(top - top % self._height, bottom, self._height):
            tiles = {(y, x): known[y, x] if (y, x) in known else self._tile(y, x) for x in lefts}
            self._last_tiles = tiles
            for x in lefts:
                part = tiles[y, x][max(top - y, 0) : bottom - y, max(left - x, 0) : right - x]
                out[max(y - top, 0) :, max(x - left, 0) :][: len(part), : part.shape[1]] = part
        return out if len(self.shape) == 2 else out[:, 0]

    def strings(self) -> list[str]:
        return [item.decode() for item in self.read().tolist()]

    def text(self) -> str:
        return self.read().tobytes().decode()

    def _tile(self, y: int, x: int) -> NDArray[Any]:
        area = (slice(y, y + self._height), slice(x, x + self._width))
        tile: NDArray[Any] = self._dataset[area[: len(self.shape)]]
        if _checksum(tile) != self.checksums[y // self._height, x // self._width]:
            raise ValueError(f"the checksum of /{self._name} fails near row {y:,}")
        return tile.reshape(len(tile), -1)


def _checksum(tile: NDArray[Any]) -> int:
    return int(crc32(np.ascontiguousarray(tile).view(np.uint8)))


def _write_whole(file: Any, name: str, values: NDArray[Any]) -> None:
    writer = TiledWriter(file, name, None, values.dtype)
    writer.append(values)
    writer.finish()
