"""Reading passport and trait tables."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pgrfast.errors import InputError, file_error, some_of
from pgrfast.io.passport import taxa
from pgrfast.io.passport.columns import (
    LabelColumns,
    choose_ids,
    choose_labels,
    id_candidates,
    is_row_number,
)
from pgrfast.io.passport.synonyms import Synonyms, load_synonyms
from pgrfast.io.passport.tables import Table, open_tables
from pgrfast.io.spelling import fold, match_ids, near_matches, some_pairs

if TYPE_CHECKING:
    from pgrfast.genotypes import Genotypes


@dataclass(frozen=True, eq=False, repr=False)
class Labels(Mapping[str, str]):
    """A mapping of ID to label, with an account of how the table was read.

    IDs whose row gives no label are not in the mapping, but in ``unlabelled``.
    """

    _labels: dict[str, str]
    files: tuple[Path, ...]  # the table, then any synonym table
    summary: str
    unlabelled: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    extra: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    def __getitem__(self, name: str) -> str:
        return self._labels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def listed(self) -> dict[str, str]:
        """Every ID of the table with its label, or with "" if it has none."""
        return dict.fromkeys(self.unlabelled, "") | self._labels

    def __repr__(self) -> str:
        return f"<Labels: {len(self):,} IDs, {len(set(self._labels.values())):,} classes>"


class _Layout(NamedTuple):
    table: Table
    ids: int
    labels: LabelColumns
    extra: list[int]
    matched: int


class LabelFile(Collection[str]):
    """A table that is open but whose columns are not yet chosen.

    It is the collection of all that could be its IDs, which tells a plain genotype table its
    orientation; the genotyped IDs then tell which column holds them.
    The arguments are those of :func:`read_labels`.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        id_column: str | int | None = None,
        label_column: str | int | None = None,
        sheet: str | None = None,
        rank: str | None = None,
        synonyms: Synonyms | None = None,
        near_ids: bool = False,
        trait: bool = False,
        extra_columns: Sequence[str] = (),
    ) -> None:
        if rank is not None and rank not in taxa.RANKS:
            raise InputError(f"{rank!r} is not a rank. Choose from {', '.join(taxa.RANKS)}.")
        self._path = Path(path)
        self._id_column = None if id_column is None else str(id_column)
        self._label_column = None if label_column is None else str(label_column)
        self._rank, self._trait, self._extra_columns = rank, trait, extra_columns
        self._near_ids = near_ids
        self._synonyms = load_synonyms(synonyms)
        self._files = _with_synonyms(self._path, synonyms)
        asked = [name for name in (self._id_column, self._label_column, *extra_columns) if name]
        self._tables = open_tables(self._path, asked, sheet)
        if len(self._tables) == 1:  # a mistyped heading is refused before genotypes are read
            for name, option in ((id_column, "--id-column"), (label_column, "--label-column")):
                if name is not None:
                    self._tables[0].column_named(str(name), option)

    def __contains__(self, name: object) -> bool:
        return name in self._possible_ids

    def __iter__(self) -> Iterator[str]:
        return iter(self._possible_ids)

    def __len__(self) -> int:
        return len(self._possible_ids)

    @cached_property
    def _possible_ids(self) -> set[str]:
        found: set[str] = set()
        for table in self._tables:
            try:
                best, *others = id_candidates(table, self._id_column)
                others = [column for column in others if not is_row_number(table, column)]
                found.update(*table.columns([best, *others]))
            except InputError:
                if len(self._tables) == 1:
                    raise
        return found - {""}

    def named_columns(self) -> list[str]:
        """The headings of the label column and the extra columns, as far as they were named."""
        asked = list(filter(None, [self._label_column, *self._extra_columns]))
        table, *others = self._tables
        return (
            asked if others else [table.header[table.column_named(a, "the option")] for a in asked]
        )

    def read(self, samples: Collection[str] | None = None) -> Labels:
        """Choose the sheet and columns, helped by the genotyped IDs if given, and read them."""
        layout, notes = self._choose_layout(samples)
        table = layout.table
        # One pass reads them all.
        ids, *_ = table.columns([layout.ids, *layout.labels.columns, *layout.extra])
        labels = _tidied(_written(layout), layout.labels.taxa, self._rank, self._synonyms, notes)
        _check_short_rows(table, ids, labels, samples)
        by_id = _by_id(table, ids, labels, samples, notes)
        extra = {
            name: _by_id(table, ids, _without_blanks(cells), samples, notes)
            for name, cells in zip(self._extra_columns, table.columns(layout.extra), strict=True)
        }
        columns = " + ".join(map(table.describe, layout.labels.columns))
        place = f"{self._path.name}{f', sheet {table.sheet!r}' if table.sheet else ''}"
        summary = (
            f"Read {len(by_id):,} labels from {place}: "
            f"IDs in column {table.describe(layout.ids)}, labels in {columns}."
        )
        unlabelled = dict.fromkeys((name for name in ids if name and name not in by_id), "")
        if samples and self._near_ids and (near := _near(list(samples), set(ids))):
            notes.append(f"Used near matches ({len(near):,}): {some_pairs([*near.items()], '=')}.")
            for values in (by_id, unlabelled, *extra.values()):
                _respell(values, near)
        return Labels(by_id, self._files, summary, frozenset(unlabelled), tuple(notes), extra)

    def _choose_layout(self, samples: Collection[str] | None) -> tuple[_Layout, list[str]]:
        layouts, failures = [], []
        for table in self._tables:
            matched = 0
            try:
                candidates = id_candidates(table, self._id_column)
                ids = candidates[0]
                self._read_ahead(table, ids)
                if samples:
                    ids, matched = choose_ids(table, candidates, samples, self._near_ids)
                layouts.append(self._layout(table, ids, matched))
            except InputError as error:
                failures.append(((matched, len(table.head)), error))
        if not layouts:
            raise max(failures, key=lambda failure: failure[0])[1]
        best = max(layouts, key=_merit)
        for (matched, _), failure in failures:
            if matched > 2 * best.matched:
                raise failure
        return best, _rival_sheets(best, layouts)

    def _read_ahead(self, table: Table, ids: int) -> None:
        """Read the likely columns together, which spares a second pass over a long file."""
        try:
            layout = self._layout(table, ids, 0)
        except InputError:
            return  # another choice of IDs may leave the labels plain
        table.columns([ids, *layout.labels.columns, *layout.extra])

    def _layout(self, table: Table, ids: int, matched: int) -> _Layout:
        extra = [table.column_named(name, "the option") for name in self._extra_columns]
        labels = choose_labels(
            table, ids, self._label_column, rank=self._rank, trait=self._trait, taken=extra
        )
        return _Layout(table, ids, labels, extra, matched)


def read_labels(
    path: str | PathLike[str],
    *,
    samples: Collection[str] | None = None,
    id_column: str | int | None = None,
    label_column: str | int | None = None,
    sheet: str | None = None,
    rank: str | None = None,
    synonyms: Synonyms | None = None,
    near_ids: bool = False,
    trait: bool = False,
    extra_columns: Sequence[str] = (),
) -> Labels:
    """Read a passport or trait table (CSV, TSV, xlsx, xls or ods) as a mapping of ID to label.

    The separator, encoding, header, sheet and columns are found unaided, MCPD's among them; what
    cannot be told is an error. IDs stay text. Blanks, ``NA`` and ``sp.`` give no label. Labels that
    differ only in case, spacing or authority become one. Time is linear in the size of the file.

    Args:
        path: The table.
        samples: The genotyped IDs. They tell which column and sheet hold the IDs, and then only
            these IDs are refused for having two labels.
        id_column: A heading, or a column's number counted from 1.
        label_column: Likewise.
        sheet: The name of a workbook's sheet.
        rank: ``genus``, ``species``, ``subspecies`` or ``subtaxa``: how much of a name counts. By
            default a name in one column counts whole, and MCPD's SUBTAXA is left out.
        synonyms: A mapping, or a two-column table, from synonym to accepted name.
        near_ids: Give each of ``samples`` that the table lacks the row of its near match, as
            ``PI_123`` has in ``PI 123``.
        trait: Look for a trait's column, not a taxon's.
        extra_columns: Further columns to return by ID, in ``Labels.extra``.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "passport.csv")
        ...     _ = path.write_text("ACCENUMB;GENUS;SPECIES\\n007;ZEA;Mays\\n008;Zea;sp.\\n")
        ...     dict(read_labels(path))
        {'007': 'Zea mays'}
    """
    return LabelFile(
        path,
        id_column=id_column,
        label_column=label_column,
        sheet=sheet,
        rank=rank,
        synonyms=synonyms,
        near_ids=near_ids,
        trait=trait,
        extra_columns=extra_columns,
    ).read(None if samples is None else [str(sample) for sample in samples])


def labels_from_groups(
    genotypes: "Genotypes", rank: str | None, synonyms: Synonyms | None
) -> Labels:
    """Take the groups that a genotype file holds itself as the labels."""
    path = genotypes.provenance.files[0]
    if not any(genotypes.groups or ()):
        raise file_error(path, "it holds no labels of its own. Give a table with --labels TABLE.")
    notes: list[str] = []
    names = _tidied(genotypes.groups or (), False, rank, load_synonyms(synonyms), notes)
    by_id = {sample: name for sample, name in zip(genotypes.samples, names, strict=True) if name}
    summary = f"Took {len(by_id):,} labels from the groups in {path.name}."
    unlabelled = frozenset(genotypes.samples).difference(by_id)
    return Labels(by_id, _with_synonyms(path, synonyms), summary, unlabelled, tuple(notes))


def _with_synonyms(path: Path, synonyms: Synonyms | None) -> tuple[Path, ...]:
    return (path, Path(synonyms)) if isinstance(synonyms, str | PathLike) else (path,)


def _written(layout: _Layout) -> list[str]:
    cells = layout.table.columns(layout.labels.columns)
    if len(cells) == 1:
        return cells[0]
    return list(map(cache(taxa.compose_name), *cells))


def _tidied(
    written: Sequence[str],
    holds_taxa: bool,
    rank: str | None,
    synonyms: Mapping[str, str],
    notes: list[str],
) -> list[str]:
    """Return each row's label, or "" if it has none."""
    labels = taxa.tidy_labels(Counter(written), taxa=holds_taxa, rank=rank, synonyms=synonyms)
    if changed := sorted((text, to) for text, to in labels.items() if to and to != text):
        notes.append(f"Read {some_pairs(changed, 'as')}.")
    if blank := sorted(text for text, label in labels.items() if text and not label):
        notes.append(f"Took {some_of(blank)} to mean no label.")
    return [labels[text] for text in written]


def _merit(layout: _Layout) -> tuple[int, bool, bool, int]:
    table = layout.table
    return layout.matched, layout.labels.taxa, table.has_header, len(table.columns([layout.ids])[0])


def _rival_sheets(best: _Layout, layouts: list[_Layout]) -> list[str]:
    """Refuse to choose between equally good sheets, and point out others that hold samples."""
    rivals = [
        other for other in layouts if other is not best and other.labels.taxa >= best.labels.taxa
    ]
    for other in rivals:
        tied = other.matched == best.matched and (best.matched or _merit(other) == _merit(best))
        if tied and _cells(other) != _cells(best):
            raise best.table.error(
                f"there are labels, but sheet {other.table.sheet!r} fits as well",
                "Choose one with --sheet.",
            )
    return [
        f"Sheet {other.table.sheet!r} also has labels, and was not read; --sheet chooses."
        for other in rivals
        if other.matched or (other.labels.taxa and not best.matched)
    ]


def _cells(layout: _Layout) -> list[list[str]]:
    return layout.table.columns([layout.ids, *layout.labels.columns])


def _near(samples: list[str], ids: set[str]) -> dict[str, str]:
    matches = match_ids(samples, ids)
    unmatched = sorted(sample for sample in samples if sample not in matches)
    return near_matches(unmatched, sorted(ids.difference(matches.values())))


def _respell(by_id: dict[str, str], near: dict[str, str]) -> None:
    """Put the samples in place of the IDs that they nearly match."""
    by_id |= {sample: by_id[name] for sample, name in near.items() if name in by_id}
    for name in near.values():
        by_id.pop(name, None)


def _check_short_rows(
    table: Table, ids: list[str], labels: list[str], samples: Collection[str] | None
) -> None:
    """Refuse a rare short row with a label of its own: it is cut, or its cells have shifted."""
    if not 0 < len(table.short_lines) <= max(1, len(ids) // 100) or not samples:
        return
    uses, genotyped = Counter(labels), set(map(fold, samples))
    for line, name, label in zip(table.lines, ids, labels, strict=True):
        if line in table.short_lines and label and uses[label] == 1 and fold(name) in genotyped:
            raise table.error(
                f"this row has fewer cells than the others, so {label!r} may not be its label",
                "Check that the file is not cut short, and give the row a cell for each column.",
                line,
            )


def _without_blanks(cells: Iterable[str]) -> list[str]:
    return ["" if taxa.is_blank(cell) else cell for cell in cells]


def _by_id(
    table: Table,
    ids: list[str],
    values: list[str],
    samples: Collection[str] | None,
    notes: list[str],
) -> dict[str, str]:
    """Pair IDs with values. One with two values is refused, or left out if not genotyped."""
    by_id: dict[str, str] = {}
    clashes: dict[str, int] = {}
    for row, (name, value) in enumerate(zip(ids, values, strict=True)):
        if name and value and by_id.setdefault(name, value) != value:
            clashes.setdefault(name, row)
    genotyped = None if samples is None else set(map(fold, samples))
    if fatal := [name for name in clashes if genotyped is None or fold(name) in genotyped]:
        first, others = fatal[0], f" (so do {some_of(fatal[1:])})" if fatal[1:] else ""
        raise table.error(
            f"the ID {first!r} has two labels, "
            f"{by_id[first]!r} and {values[clashes[first]]!r}{others}",
            "Keep one row for each ID, or give --id-column if the IDs are in another column.",
            table.lines[clashes[first]],
        )
    if clashes:
        notes.append(f"Left out {len(clashes):,} IDs that have two labels but no genotypes.")
    return (
        {name: value for name, value in by_id.items() if name not in clashes} if clashes else by_id
    )
