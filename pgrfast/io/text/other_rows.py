"""Rows among a plain table's calls that hold none: totals, subtitles and the header again."""

from collections.abc import Iterable, Iterator

from pgrfast.io.spelling import fold
from pgrfast.io.text.calls import shape
from pgrfast.io.text.layout import Layout
from pgrfast.io.text.scanning import Chunk, take_rows

_SUMMARIES = {"total", "totals", "sum", "mean", "average", "missing", "call rate", "maf"}


def without_other_rows(
    chunks: Iterable[Chunk], layout: Layout, known: frozenset[str], left_out: list[str]
) -> Iterator[Chunk]:
    """Pass on the rows of calls, and add the names of the others to `left_out`."""
    column = layout.name_column
    if column is None:
        yield from chunks
        return
    headings = [name.replace('"', "") for name in layout.header[layout.lead : layout.stop]]
    suspects = _SUMMARIES | {layout.header[column].casefold()}
    # A row of blanks is a failed sample or marker, unless missing calls are written another way.
    blanks_are_text = not any("" in cells for cells in layout.some_rows if any(cells)) and any(
        cell and shape(cell) == "" for cell in layout.some_calls
    )

    def is_other(chunk: Chunk, row: int, is_blank: bool) -> bool:
        name = chunk.text[column][row]
        if fold(name) in known:
            return False
        if is_blank:
            return blanks_are_text or "=" in name or ": " in name
        cells = (chunk.spellings[token].replace('"', "").strip() for token in chunk.tokens[row])
        return name.casefold() in _SUMMARIES or all(map(str.__eq__, cells, headings))

    for chunk in chunks:
        names, blank = chunk.text[column], _blank_rows(chunk)
        named = {row for row, name in enumerate(names) if name.casefold() in suspects}
        others = {row for row in named | blank if is_other(chunk, row, row in blank)}
        left_out += [names[row] for row in sorted(others)]
        if not others:
            yield chunk
        elif len(others) < len(names):
            yield take_rows(chunk, [row for row in range(len(names)) if row not in others])


def _blank_rows(chunk: Chunk) -> set[int]:
    if "" not in chunk.spellings:
        return set()
    return set((chunk.tokens == chunk.spellings.index("")).all(axis=1).nonzero()[0].tolist())
