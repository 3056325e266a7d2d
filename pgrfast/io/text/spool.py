"""A whole file's tokens, set aside so that they can be read by rows or by columns."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.cells import MAX_SPELLINGS
from pgrfast.errors import file_error
from pgrfast.io.scratch import Scratch
from pgrfast.io.text.chunks import TOO_VARIED, Chunk, Tokens, renumber
from pgrfast.io.text.document import Document
from pgrfast.io.text.scanning import NO_ROWS
from pgrfast.parallel import ranges

_STRIPS = 128  # reading by columns takes a read for each strip of each chunk
_MIN_STRIP_WIDTH = 512


class _Stored(NamedTuple):
    """A chunk in the file: its strips of columns, one after another."""

    offset: int
    rows: slice
    dtype: type[np.uint8] | type[np.uint16]


class Spool:
    """The cell in row r and column c is `spellings[token]`, with one numbering for all rows."""

    def __init__(self, document: Document, chunks: Iterable[Chunk]) -> None:
        self.path = document.path
        self.text: list[list[str]] = []  # a list per text column
        self.n_rows = self.n_columns = 0
        self._scratch = Scratch(f"Reading {self.path.name}, at a byte or two per call,")
        self._numbers: dict[str, int] = {}
        self._stored: list[_Stored] = []
        self._lines: list[NDArray[np.int64]] = []
        for chunk in chunks:
            self._append(chunk)
        if not self.n_rows:
            raise file_error(self.path, NO_ROWS)
        self.spellings = list(self._numbers)
        self.lines = np.concatenate(self._lines)

    def by_rows(self) -> Iterator[tuple[slice, Tokens]]:
        """Ranges of rows, each with its tokens."""
        for stored in self._stored:
            tokens = np.empty((stored.rows.stop - stored.rows.start, self.n_columns), np.uint16)
            for strip in self._strips:
                tokens[:, strip] = self._read(stored, strip)
            yield stored.rows, tokens

    def by_columns(self) -> Iterator[tuple[slice, Tokens]]:
        """Ranges of columns, each with the tokens of all rows."""
        for strip in self._strips:
            tokens = np.empty((self.n_rows, strip.stop - strip.start), np.uint16)
            for stored in self._stored:
                tokens[stored.rows] = self._read(stored, strip)
            yield strip, tokens

    def find(self, wanted: Iterable[int]) -> Iterator[tuple[int, int, str]]:
        """The row, the column and the spelling of each cell that has one of some tokens."""
        is_wanted = np.isin(np.arange(len(self.spellings)), list(wanted))
        for rows, tokens in self.by_rows():
            for row, column in np.argwhere(is_wanted[tokens]):
                yield rows.start + int(row), int(column), self.spellings[tokens[row, column]]

    def share(self, wanted: Iterable[int]) -> float:
        """The share of the cells that have one of some tokens."""
        listed = list(wanted)
        count = sum(np.count_nonzero(tokens == k) for _, tokens in self.by_rows() for k in listed)
        return int(count) / (self.n_rows * self.n_columns)

    @property
    def _strips(self) -> list[slice]:
        return ranges(self.n_columns, max(_MIN_STRIP_WIDTH, self.n_columns // _STRIPS))

    def _append(self, chunk: Chunk) -> None:
        numbers = [self._numbers.setdefault(s, len(self._numbers)) for s in chunk.spellings]
        if len(self._numbers) > MAX_SPELLINGS:
            raise file_error(self.path, TOO_VARIED)
        tokens = renumber(chunk.tokens, numbers)
        rows = slice(self.n_rows, self.n_rows + len(tokens))
        self.n_rows, self.n_columns = rows.stop, tokens.shape[1]
        dtype = np.uint8 if len(self._numbers) <= 256 else np.uint16
        tiles = np.concatenate([tokens[:, strip].astype(dtype) for strip in self._strips], None)
        self._stored.append(_Stored(self._scratch.append(tiles.data), rows, dtype))
        self._lines.append(chunk.lines)
        self.text = self.text or [[] for _ in chunk.text]
        for column, more in zip(self.text, chunk.text, strict=True):
            column += more

    def _read(self, stored: _Stored, strip: slice) -> NDArray[np.uint8] | Tokens:
        tile = np.empty(
            (stored.rows.stop - stored.rows.start, strip.stop - strip.start), stored.dtype
        )
        offset = stored.offset + len(tile) * strip.start * tile.itemsize
        self._scratch.at(offset).readinto(tile.data)
        return tile
