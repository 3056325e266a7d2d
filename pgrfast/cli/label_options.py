"""The label table and how to read it, for every command that has one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from pgrfast import progress
from pgrfast.cli.genotype_input import GenotypeInput
from pgrfast.cli.options import FILE, Command, together
from pgrfast.errors import InputError

if TYPE_CHECKING:
    from pgrfast.genotypes import Genotypes
    from pgrfast.io.passport import Labels


@dataclass(frozen=True)
class LabelInput:
    """The label options as the command line gave them."""

    labels: Path | None
    id_column: str | None
    label_column: str | None
    sheet: str | None
    rank: str | None
    synonyms: Path | None
    near_ids: bool


class Labelled(NamedTuple):
    """What a command works on."""

    genotypes: "Genotypes"
    labels: "Labels"

    @property
    def extra(self) -> Mapping[str, Mapping[str, str]]:
        """The further columns that were asked for, each by ID."""
        return self.labels.extra


_options = together(
    click.option(
        "--labels",
        type=FILE,
        metavar="TABLE",
        help="Passport or trait table: CSV, TSV, xlsx, xls or ods.  "
        "[default: the genotype file's own groups]",
    ),
    click.option("--id-column", metavar="NAME", help="Its column of IDs: a heading or a number."),
    click.option("--label-column", metavar="NAME", help="Its column of labels, likewise."),
    click.option("--sheet", metavar="NAME", help="Its sheet, if it is a workbook."),
    click.option(
        "--rank",
        type=click.Choice(["genus", "species", "subspecies", "subtaxa"], case_sensitive=False),
        help="How much of a taxon name counts.  [default: one column whole; MCPD to species]",
    ),
    click.option(
        "--synonyms", type=FILE, metavar="TABLE", help="Two columns: synonym, accepted name."
    ),
    click.option(
        "--near-ids", is_flag=True, help="Also join IDs that nearly match: PI_12 and PI 12."
    ),
)


def label_options(command: Command) -> Command:
    """Declare the label options. The command receives them as `labels: LabelInput`."""

    @wraps(command)
    def gathered(**values: Any) -> Any:
        given = LabelInput(**{field.name: values.pop(field.name) for field in fields(LabelInput)})
        return command(labels=given, **values)

    return _options(gathered)


def load_labelled(
    genotypes: GenotypeInput,
    labels: LabelInput,
    *,
    trait: bool = False,
    extra_columns: Sequence[str] = (),
) -> Labelled:
    """Read the genotypes and their labels, and say what was read."""
    from pgrfast.io.passport import LabelFile, labels_from_groups

    if labels.labels is None:
        if labels.id_column or labels.label_column or labels.sheet or extra_columns:
            raise InputError("A column or a sheet was named, but no table. Give --labels TABLE.")
        read = genotypes.read()
        found = labels_from_groups(read, labels.rank, labels.synonyms)
    else:
        # The table is opened first, so that a mistake in it is not found after a long read.
        table = LabelFile(
            labels.labels,
            id_column=labels.id_column,
            label_column=labels.label_column,
            sheet=labels.sheet,
            rank=labels.rank,
            synonyms=labels.synonyms,
            near_ids=labels.near_ids,
            trait=trait,
            extra_columns=extra_columns,
        )
        if labels.labels.resolve() in map(Path.resolve, genotypes.paths):
            # A trait of 0 and 1 looks like one more marker, which would predict it perfectly.
            genotypes = replace(
                genotypes, options=genotypes.options | {"other_columns": table.named_columns()}
            )
        read = genotypes.read(known_samples=table)
        found = table.read(read.samples)
    progress.note(found.summary)
    return Labelled(read, found)
