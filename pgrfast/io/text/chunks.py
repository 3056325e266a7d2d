"""Rows of tokens, and the joining of rows or columns that each hold an allele of a call."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.cells import MAX_SPELLINGS, mark_tokens, translate_tokens
from pgrfast.errors import InputError, file_error
from pgrfast.io.text import calls
from pgrfast.io.text.document import Document
from pgrfast.parallel import ordered_map

Tokens = NDArray[np.uint16]

TOO_VARIED = (
    f"the calls are spelled in more than {MAX_SPELLINGS:,} ways. If they are imputed dosages, "
    "round them to whole copies."
)


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows. The cell in row r and column c is `spellings[tokens[r, c]]`."""

    tokens: Tokens
    spellings: list[str]
    text: list[list[str]]  # a list per text column
    lines: NDArray[np.int64]  # each row's, from 1

    def tidied(self) -> "Chunk":
        """The same without the spellings that no cell has."""
        seen = mark_tokens(self.tokens.reshape(1, -1), False, len(self.spellings))[0]
        spellings = list(compress(self.spellings, seen))
        return replace(
            self, tokens=renumber(self.tokens, seen.cumsum() - seen), spellings=spellings
        )


def join_columns(chunks: Iterable[Chunk], size: int, threads: int) -> Iterator[Chunk]:
    """Make one cell, such as `A/G`, of every `size` columns."""

    def join(chunk: Chunk) -> Chunk:
        return _joined(chunk, [chunk.tokens[:, copy::size] for copy in range(size)])

    return iter(chunks) if size == 1 else ordered_map(join, chunks, threads)


def whole_groups(document: Document, chunks: Iterable[Chunk], size: int) -> Iterator[Chunk]:
    """Cut chunks anew, so that none splits a group of `size` rows."""
    waiting = None
    for chunk in chunks:
        if waiting is not None:
            chunk = _stacked(waiting, chunk)
        whole = len(chunk.lines) // size * size
        waiting = _rows(chunk, slice(whole, None)) if whole < len(chunk.lines) else None
        if whole:
            yield _rows(chunk, slice(whole))
    if waiting is not None:
        problem = f"the file ends inside a group of {size} rows. Copy or export it again."
        raise file_error(document.path, problem, int(waiting.lines[-1]))


def join_rows(chunk: Chunk, size: int, text_row: int = 0) -> Chunk:
    """Make one row of every `size`. It has the text fields of one of them."""
    layers = [chunk.tokens[copy::size] for copy in range(size)]
    return _joined(_rows(chunk, slice(text_row, None, size)), layers)


def take_rows(chunk: Chunk, rows: list[int]) -> Chunk:
    text = [[column[row] for row in rows] for column in chunk.text]
    return Chunk(chunk.tokens[rows], chunk.spellings, text, chunk.lines[rows]).tidied()


def renumber(tokens: Tokens, new_numbers: Sequence[int] | NDArray[np.integer]) -> Tokens:
    table = np.array([new_numbers], np.uint16)
    return translate_tokens(tokens, False, table, np.zeros(len(tokens), np.int32))


def _rows(chunk: Chunk, rows: slice) -> Chunk:
    text = [column[rows] for column in chunk.text]
    return Chunk(chunk.tokens[rows], chunk.spellings, text, chunk.lines[rows])


def _stacked(upper: Chunk, lower: Chunk) -> Chunk:
    numbers = {s: k for k, s in enumerate(dict.fromkeys(upper.spellings + lower.spellings))}
    if len(numbers) > MAX_SPELLINGS:
        raise InputError(TOO_VARIED.capitalize())
    tokens = [renumber(c.tokens, [numbers[s] for s in c.spellings]) for c in (upper, lower)]
    text = [above + below for above, below in zip(upper.text, lower.text, strict=True)]
    return Chunk(np.vstack(tokens), list(numbers), text, np.append(upper.lines, lower.lines))


def _joined(chunk: Chunk, layers: list[Tokens]) -> Chunk:
    parts = [calls.tidy(spelling) or "?" for spelling in chunk.spellings]
    tokens, spellings = layers[0], parts
    for layer in layers[1:]:
        if (n_pairs := len(spellings) * len(parts)) <= MAX_SPELLINGS:
            pairs = tokens * np.uint16(len(parts)) + layer
            seen = mark_tokens(pairs.reshape(1, -1), False, n_pairs)[0]
            used, tokens = np.flatnonzero(seen), renumber(pairs, np.cumsum(seen) - seen)
        else:
            used, inverse = np.unique(tokens * np.int64(len(parts)) + layer, return_inverse=True)
            if len(used) > MAX_SPELLINGS:
                raise InputError(TOO_VARIED.capitalize())
            tokens = inverse.reshape(layer.shape).astype(np.uint16)
        spellings = [f"{spellings[k // len(parts)]}/{parts[k % len(parts)]}" for k in used.tolist()]
    return replace(chunk, tokens=tokens, spellings=spellings)
