"""Which column of a passport or trait table holds the IDs, and which the labels."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pgrfast.io import headings as names
from pgrfast.io.passport.header import LABEL, TRAIT_LABEL, find, find_taxon, id_rank
from pgrfast.io.passport.tables import Table
from pgrfast.io.passport.taxa import are_taxa, is_blank, name_key
from pgrfast.io.spelling import fold_each, skeletons


class LabelColumns(NamedTuple):
    """One column, or those of genus, species and perhaps subtaxon."""

    columns: list[int]
    taxa: bool


def id_candidates(table: Table, asked: str | None) -> list[int]:
    """Return the columns that could hold IDs, the likeliest first."""
    if asked is not None:
        return [table.column_named(asked, "--id-column")]

    def likelihood(column: int) -> tuple[bool, bool, int, int]:
        cells = table.filled_in_head(column)
        rank = id_rank(table.header[column])
        unnamed = rank > len(names.ID)
        repeats = len(set(cells)) <= (0.9 if unnamed else 0.1) * len(table.head)
        return repeats, unnamed and _counts_rows(cells), rank, column

    columns = [at for at in range(len(table.header)) if _may_hold_ids(table, at)]
    return sorted(columns, key=likelihood) or [0]


def choose_ids(
    table: Table, candidates: Sequence[int], samples: Collection[str], near: bool
) -> tuple[int, int]:
    """Return the candidate that holds the most samples, and how many it holds."""
    reduce = skeletons if near else fold_each
    wanted = set(reduce(list(samples)))
    rows: dict[int, dict[str, int]] = {}
    for column in candidates:
        # The likeliest column is nearly always right, and then no other need be read.
        table.columns(candidates if rows else [column])
        cells = reduce(table.columns([column])[0])
        rows[column] = {key: row for row, key in enumerate(cells) if key in wanted}
        if len(rows[candidates[0]]) >= 0.9 * len(wanted) and _is_named(table, candidates[0]):
            break
    most = max(map(len, rows.values()))
    good = [column for column in rows if 2 * len(rows[column]) >= most]
    # Row numbers match numeric IDs by chance.
    good = [column for column in good if not is_row_number(table, column)] or good
    best = max(good, key=lambda column: len(rows[column]))
    for rival in good:
        tied = len(rows[rival]) == len(rows[best]) and rows[rival] != rows[best]
        if tied and not _is_named(table, best):
            raise table.error(
                f"columns {table.describe(best)} and {table.describe(rival)} "
                "match the genotyped samples equally well",
                table.choices("--id-column"),
            )
    return best, len(rows[best])


def choose_labels(
    table: Table,
    ids: int,
    asked: str | None,
    *,
    rank: str | None,
    trait: bool,
    taken: Sequence[int],
) -> LabelColumns:
    """Find the labels by their heading, or as the one column left beside ``ids`` and ``taken``."""
    header = ["" if at == ids or at in taken else name for at, name in enumerate(table.header)]
    genus, species = find(header, names.GENUS), find(header, names.SPECIES)
    if asked is not None:
        found = [table.column_named(asked, "--label-column")]
        if found == [ids]:
            raise table.error(
                f"column {table.describe(ids)} cannot hold both IDs and labels",
                table.choices("--id-column"),
            )
    elif trait:
        found = find(header, TRAIT_LABEL) or _trait_columns(table, [ids, *taken])
    else:
        found = find(header, LABEL)
        if genus and species:
            found = species
        elif not found or _never_repeats(table, found[0]):  # such as the label on the seed packet
            found = find(header, names.TAXON) or find_taxon(header) or found
        left = _columns_left(table, [ids, *taken])
        if not found or found == find(header, names.GROUP):
            found = [at for at in left if are_taxa(table.filled_in_head(at))] or found or left
    if len(found) != 1:
        cause = "several columns could hold the labels" if found else "there is no column of labels"
        remedy = "The table needs a column of IDs and one of labels."
        raise table.error(
            cause, table.choices("--label-column", found if trait else None) if found else remedy
        )

    below = find(header, names.SUBTAXA)[:1] if rank in ("subspecies", "subtaxa") else []
    if genus and found == species:
        return LabelColumns([genus[0], *species, *below], taxa=True)
    heading = [table.header[found[0]]]
    return LabelColumns(found, taxa=bool(find(heading, names.TAXON) or find_taxon(heading)))


def _trait_columns(table: Table, used: Sequence[int]) -> list[int]:
    """Return the columns left that hold two values, or all that are left if none does."""
    left = _columns_left(table, used)
    values = (
        {name_key(cell) for cell in table.filled_in_head(at) if not is_blank(cell)} for at in left
    )
    return [
        at for at, seen in zip(left, values, strict=True) if len(seen) == 2 or seen == {"+"}
    ] or left


def _never_repeats(table: Table, column: int) -> bool:
    cells = table.filled_in_head(column)
    return len(set(cells)) == len(cells)


def _columns_left(table: Table, used: Sequence[int]) -> list[int]:
    """Return the columns that are not empty, nor row numbers, nor further IDs."""
    left = [at for at in range(len(table.header)) if at not in used]
    left = [at for at in left if table.header[at] or table.filled_in_head(at)]
    if len(left) < 2:
        return left
    ids = table.filled_in_head(used[0])
    return [
        at
        for at in left
        if names.plain(table.header[at]) != "fid"
        and table.filled_in_head(at) != ids
        and not is_row_number(table, at)
    ]


def _may_hold_ids(table: Table, column: int) -> bool:
    cells = table.filled_in_head(column)
    if _is_named(table, column):
        return True
    if not cells:
        return bool(table.header[column])  # it may be filled only for genotyped accessions
    if column == 0:
        return True
    measured = sum(bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell)) for cell in cells)
    return 2 * len(set(cells)) > len(cells) > 2 * measured


def _is_named(table: Table, column: int) -> bool:
    return id_rank(table.header[column]) < len(names.ID)


def is_row_number(table: Table, column: int) -> bool:
    return not _is_named(table, column) and _counts_rows(table.filled_in_head(column))


def _counts_rows(cells: list[str]) -> bool:
    return len(cells) > 2 and any(
        cells == [str(row) for row in range(first, first + len(cells))] for first in (0, 1)
    )
