"""How to read a genotype file. Each option is the keyword of `pgrfast.read` of the same name."""

import click

INPUT_OPTIONS = [
    click.Option(["--format"], metavar="NAME", help="Genotype format.  [default: by content]"),
    click.Option(
        ["--samples-in"],
        type=click.Choice(["rows", "columns"], case_sensitive=False),
        help="Where a plain table has its samples.",
    ),
    click.Option(["--ploidy"], type=click.IntRange(min=1), metavar="N", help="Ploidy of dosages."),
    click.Option(
        ["--absent"],
        type=click.Choice(["missing", "reference"], case_sensitive=False),
        help="What it means when one of several files lacks a site.",
    ),
]
