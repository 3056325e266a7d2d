"""pgrfast simulate species"""

from pathlib import Path
from typing import Any

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.cli.label_options import LabelInput, label_options, load_labelled
from pgrfast.cli.method_options import method_options
from pgrfast.cli.study_options import parse_rates, parse_sizes, study_options, study_run


@click.command("species", cls=GenotypeCommand)
@label_options
@method_options
@click.option(
    "--per-species",
    default="2,4,6,8,10",
    show_default=True,
    metavar="LIST",
    callback=parse_sizes,
    help="Accessions to draw from each species. Species with fewer than the most are left out.",
)
@click.option(
    "--rates",
    default="6.25%,12.5%,18.75%",
    show_default=True,
    metavar="LIST",
    callback=parse_rates,
    help="Shares of the labels to make wrong, as percentages or fractions.",
)
@click.option(
    "--noise",
    type=click.Choice(["random", "similar"], case_sensitive=False),
    default="random",
    show_default=True,
    help="A wrong label is any other species, or the genetically closest.",
)
@click.option("--redraw", is_flag=True, help="Draw the accessions anew in each replicate (slower).")
@click.option(
    "--no-curation",
    "curate",
    flag_value=False,
    default=True,
    help="Keep the outliers in the study.",
)
@study_options(5000, "Sets of wrong labels for each size and rate.")
@options.output_folder("pgrfast-species-study")
@options.common
def command(
    genotypes: GenotypeInput,
    labels: LabelInput,
    scheduler: str | None,
    output: Path,
    force: bool,
    **settings: Any,
) -> None:
    """Make species labels wrong, and see which classifier restores them best.

    Gives Table 1 of van Bemmelen van der Plaat et al. (2021) for your collection. If the study is
    interrupted, the same command resumes it.
    """
    from pgrfast.studies.species import simulate_species

    with study_run(output, force, scheduler) as checkpoint:
        data = load_labelled(genotypes, labels)
        study = simulate_species(data.genotypes, data.labels, checkpoint=checkpoint, **settings)
        study.save(output, force=force)
    medians = study.medians.reset_index()
    progress.note("Median accuracy:")
    progress.note(
        medians.to_string(
            index=False, float_format="{:.3f}".format, formatters={"noise": "{:.2%}".format}
        )
    )
    progress.note(f"Open {output / 'report.html'}")
