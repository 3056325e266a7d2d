"""How to read a genotype file. Each option is the keyword of `pgrfast.read` of the same name."""

import click

from pgrfast.io.options import CODINGS

INPUT_OPTIONS = [
    click.Option(["--format"], metavar="NAME", help="Genotype format.  [default: by content]"),
    click.Option(
        ["--samples-in"],
        type=click.Choice(["rows", "columns"], case_sensitive=False),
        help="Where a plain table has its samples.",
    ),
    click.Option(
        ["--coding"],
        type=click.Choice(CODINGS, case_sensitive=False),
        help="What a table's numbers mean: 0/1/2, -1/0/1, 0/0.5/1, 0/2/1, 0/1, allele names, "
        "or dosages to be rounded.",
    ),
    click.Option(
        ["--ploidy"],
        type=click.IntRange(min=1),
        metavar="N",
        help="The largest dosage, or the columns that a call's alleles take.",
    ),
    click.Option(
        ["--missing-code", "missing_codes"],
        multiple=True,
        callback=lambda context, option, codes: codes or None,  # None is "not given"
        metavar="TEXT",
        help="A cell that means no call, beside the usual ones. May be repeated.",
    ),
    click.Option(
        ["--first-call-column"],
        metavar="NAME|N",
        help="Where the calls start in a plain table, a DArT report or a STRUCTURE file.",
    ),
    click.Option(["--genotype-sheet"], metavar="NAME", help="The worksheet with the genotypes."),
    click.Option(
        ["--rename-repeats"], is_flag=True, help="Number repeated sample IDs: a, a.2, a.3."
    ),
    click.Option(
        ["--absent"],
        type=click.Choice(["missing", "reference"], case_sensitive=False),
        help="What it means when one of several files lacks a site.",
    ),
]
