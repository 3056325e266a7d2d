"""Plain tables with a column of counts for each allele, `L1.120 L1.124`, as adegenet writes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np

from pgrfast.errors import file_error
from pgrfast.io.text import calls
from pgrfast.io.text.chunks import Chunk
from pgrfast.io.text.layout import Layout

_HEADING = re.compile(r"(.+)[._:-](\d+|[ACGTB]+)", re.IGNORECASE)
_TELLING_CALLS = 10  # that add up alike, which fewer may do by chance

SCHEME = calls.Scheme(
    "allele counts", lambda cell: () if calls.GAP in cell else (*cell.split("/"),)
)


@dataclass(frozen=True)
class CountColumns:
    loci: list[str]
    starts: list[int]  # each locus's first column
    alleles: list[str]  # of each column
    ploidy: int

    def spelled_out(self, path: Path, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """Give each locus `ploidy` columns that name its alleles."""
        names, tokens = np.unique([calls.GAP, *self.alleles], return_inverse=True)
        gap, token_of = tokens[0], tokens[1:].astype(np.uint16)
        for chunk in chunks:
            counts = np.array([*map(_count, chunk.spellings)], np.int32)[chunk.tokens]
            totals = np.add.reduceat(counts, self.starts, axis=1)
            is_called = totals == self.ploidy
            for row, locus in np.argwhere(~is_called & (totals != 0))[:1]:
                problem = f"the counts of {self.loci[locus]!r} do not add up to {self.ploidy}."
                raise file_error(path, f"{problem} Correct them.", int(chunk.lines[row]))
            alleles = np.full((*totals.shape, self.ploidy), gap, np.uint16)
            copies = np.repeat(np.tile(token_of, len(counts)), counts.ravel())
            alleles[is_called] = copies.reshape(-1, self.ploidy)
            yield replace(chunk, tokens=alleles.reshape(len(counts), -1), spellings=names.tolist())


def find_count_columns(layout: Layout) -> CountColumns | None:
    """Headings name a locus and an allele, and each locus's counts add up to one ploidy."""
    if layout.shapes != {"count"}:
        return None
    loci, alleles = [], []
    for heading in layout.header[layout.lead : layout.stop]:
        if not (match := _HEADING.fullmatch(heading)):
            return None
        loci.append(match[1])
        alleles.append(match[2])
    ends = np.cumsum([len(list(columns)) for _, columns in groupby(loci)]).tolist()
    starts = [0, *ends[:-1]]
    totals = [
        total
        for cells in layout.some_rows
        for start, end in zip(starts, ends[: len(cells)], strict=False)
        if end <= len(cells) and (total := sum(map(_count, cells[start:end])))
    ]
    ploidy = max(set(totals), key=totals.count, default=0)
    is_told = totals.count(ploidy) >= max(_TELLING_CALLS, 0.95 * len(totals))
    if not (is_told and 2 <= ploidy <= calls.MAX_PLOIDY and 3 * len(starts) <= 2 * len(loci)):
        return None
    return CountColumns([loci[start] for start in starts], starts, alleles, ploidy)


@lru_cache(maxsize=256)
def _count(cell: str) -> int:
    """No call counts 0, and a cell that is no count more than any ploidy."""
    cell = calls.plain(calls.tidy(cell))
    is_count = cell.isdecimal() and len(cell) < 3
    return 0 if cell in calls.NO_CALL else int(cell) if is_count else calls.MAX_PLOIDY + 1
