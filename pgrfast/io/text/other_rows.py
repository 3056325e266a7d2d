"""Rows among the calls that hold none: totals, subtitles, units and the header again."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from pgrfast import progress
from pgrfast.blocks import Provenance
from pgrfast.errors import some_of
from pgrfast.io.spelling import fold
from pgrfast.io.text.calls import shape
from pgrfast.io.text.chunks import Chunk, take_rows

_SUMMARY_WORDS = (
    "total|totals|grand total|total général|sum|summe|gesamt|somme|suma|итого|count|mean|average|"
    "mittelwert|moyenne|missing|call rate|maf|allele frequency"
)
_SUMMARIES = {word + end for word in _SUMMARY_WORDS.split("|") for end in ("", ":", " %", " (%)")}


def without_other_rows(
    chunks: Iterable[Chunk],
    provenance: Provenance,
    name_column: int,
    header: Sequence[str],
    *,
    known: Collection[str] = (),
    blanks_are_text: bool = False,
) -> Iterator[Chunk]:
    """Pass on the rows of calls, and report the others.

    `header` holds the heading of the names, then those of the calls. A row of blanks is a failed
    sample or marker if it has a name, unless missing calls are written in another way.
    """
    suspects = _SUMMARIES | {header[0].casefold(), ""}

    def is_other(chunk: Chunk, row: int, is_blank: bool) -> bool:
        name = chunk.text[name_column][row]
        if fold(name) in known:
            return False
        if not name and all(shape(chunk.spellings[token]) == "" for token in chunk.tokens[row]):
            return True
        if is_blank and (blanks_are_text or "=" in name or ": " in name):
            return True
        cells = (chunk.spellings[token].replace('"', "").strip() for token in chunk.tokens[row])
        headings = (heading.replace('"', "") for heading in islice(header, 1, None))
        return name.casefold() in _SUMMARIES or all(map(str.__eq__, cells, headings))

    left_out = []
    for chunk in chunks:
        names, blank = chunk.text[name_column], _blank_rows(chunk)
        named = set()
        if not suspects.isdisjoint(map(str.casefold, names)):
            named = {row for row, name in enumerate(names) if name.casefold() in suspects}
        others = {row for row in named | blank if is_other(chunk, row, row in blank)}
        left_out += [names[row] or f"line {chunk.lines[row]}" for row in sorted(others)]
        if not others:
            yield chunk
        elif len(others) < len(names):
            yield take_rows(chunk, [row for row in range(len(names)) if row not in others])
    report_set_aside("rows", left_out, provenance)


def report_set_aside(kind: str, names: Sequence[str], provenance: Provenance) -> None:
    """Name the rows or columns that were judged to hold no calls."""
    if names:
        provenance.dropped[f"{kind} of other data"] += len(names)
        progress.note(f"{provenance.files[0]}: these {kind} hold no calls: {some_of(names)}.")


def _blank_rows(chunk: Chunk) -> set[int]:
    if "" not in chunk.spellings:
        return set()
    return set((chunk.tokens == chunk.spellings.index("")).all(axis=1).nonzero()[0].tolist())
