"""Cut the body of a file into chunks of tokens, on threads."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.cells import Tokenized
from pgrfast.errors import file_error
from pgrfast.io import streams
from pgrfast.io.options import ReadOptions
from pgrfast.io.text import calls
from pgrfast.io.text.chunks import TOO_VARIED, Chunk
from pgrfast.io.text.document import Document
from pgrfast.parallel import ordered_map

NO_ROWS = "there are no rows of calls below the header. Copy or export the file again."


class RowFormat(NamedTuple):
    """A row is `lead` text fields, `n_cells` calls and `trail` text fields."""

    separator: str
    lead: int
    n_cells: int
    trail: int = 0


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
