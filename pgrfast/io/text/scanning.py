"""Cut the body of a file into chunks of tokens, on threads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.cells import MAX_SPELLINGS, Tokenized, mark_tokens, translate_tokens
from pgrfast.errors import InputError, file_error
from pgrfast.io import streams
from pgrfast.io.options import ReadOptions
from pgrfast.io.text import calls
from pgrfast.io.text.document import Document
from pgrfast.parallel import ordered_map

Tokens = NDArray[np.uint16]

TOO_VARIED = (
    f"the calls are spelled in more than {MAX_SPELLINGS:,} ways. If they are imputed dosages, "
    "round them to whole copies."
)
NO_ROWS = "there are no rows of calls below the header. Copy or export the file again."


class RowFormat(NamedTuple):
    """A row is `lead` text fields, `n_cells` calls and `trail` text fields."""

    separator: str
    lead: int
    n_cells: int
    trail: int = 0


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


def scan(
    document: Document, first_line: int, row_format: RowFormat, options: ReadOptions
) -> Iterator[Chunk]:
    """The rows from a line to the end of the file."""
    unfinished: list[bytes] = []
    seen: set[bytes] = set()
    with document.open(first_line) as stream:
        parts = streams.map_lines(
            lambda data: Tokenized(data, *row_format), stream, options.threads, unfinished.append
        )
        for part in parts:
            lines = np.arange(first_line, first_line + part.n_lines + 1)
            first_line += part.n_lines
            chunk = _to_chunk(document, part, lines, row_format, options)
            if len(chunk.lines):
                if unfinished and not row_format.trail and _looks_cut(part, seen):
                    problem = "the file ends in the middle of a call. Copy or export it again."
                    raise file_error(document.path, problem, first_line - 1)
                seen.update(part.spellings)
                yield chunk
    if not seen:
        raise file_error(document.path, NO_ROWS)


def scan_records(
    document: Document,
    records: Iterable[tuple[int, bytes]],
    row_format: RowFormat,
    options: ReadOptions,
) -> Iterator[Chunk]:
    """Rows that the caller has picked out of the file, each with the number of its line."""

    def tokenize(batch: list[tuple[int, bytes]]) -> Chunk:
        lines, texts = zip(*batch, strict=True)
        part = Tokenized(b"\n".join(texts), *row_format)
        return _to_chunk(document, part, np.array(lines), row_format, options)

    return ordered_map(tokenize, _batches(records), options.threads)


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


def _to_chunk(
    document: Document,
    part: Tokenized,
    lines: NDArray[np.int64],
    row_format: RowFormat,
    options: ReadOptions,
) -> Chunk:
    if part.too_varied:
        raise file_error(document.path, TOO_VARIED)
    n_text = row_format.lead + row_format.trail
    if part.bad_fields is not None:
        problem = _describe_ragged(part.bad_fields, n_text + row_format.n_cells)
        raise file_error(document.path, problem, int(lines[part.n_lines]))
    fields = document.decode(part.text).split("\n")[:-1]
    decoded = (spelling.decode(errors="backslashreplace") for spelling in part.spellings)
    spellings = list(calls.with_gaps(decoded, options.missing_codes))
    text = [fields[column::n_text] for column in range(n_text)]
    return Chunk(part.tokens, spellings, text, lines[part.lines])


def _describe_ragged(n_fields: int, expected: int) -> str:
    if n_fields < 0:
        return "a quotation mark is not closed. Close it, or take the line break out of the cell."
    cause = (
        "it is no note and is not cut short"
        if n_fields < expected
        else "no name holds the separator"
    )
    return (
        f"this row has {n_fields:,} fields, but {expected:,} were expected. Check that {cause}, "
        "and that the row has one cell for each column."
    )


def _looks_cut(last_row: Tokenized, seen: set[bytes]) -> bool:
    """Whether the last cell is the start of another spelling, and is found nowhere else."""
    token = last_row.tokens[-1, -1]
    cell = last_row.spellings[token]
    is_new = cell not in seen and np.count_nonzero(last_row.tokens == token) == 1
    longer = (other for other in seen if other.startswith(cell))
    return bool(cell.strip(b"-") and is_new and any(longer))


def _batches(records: Iterable[tuple[int, bytes]]) -> Iterator[list[tuple[int, bytes]]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record[1])
        if size >= streams.CHUNK_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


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
