"""pgrfast simulate trait"""

from pathlib import Path
from typing import Any

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.cli.label_options import LabelInput, label_options, load_labelled
from pgrfast.cli.study_options import parse_rates, parse_sizes, study_options, study_run
from pgrfast.cli.trait_options import trait_options


@click.command("trait", cls=GenotypeCommand)
@label_options
@study_options(100, "Cross-validations at each noise rate.")
@trait_options
@click.option(
    "--rates",
    metavar="LIST",
    callback=parse_rates,
    help="Shares of labels to flip, as 0,0.1 or 0,10%.  [default: the paper's 14, up to 0.5]",
)
@click.option(
    "--top-markers",
    metavar="LIST",
    callback=parse_sizes,
    help="Repeat knn and rf, or the methods named, on the most informative markers: say 50,30.",
)
@click.option(
    "--paper",
    is_flag=True,
    help="The paper's recipe: unstratified folds, Weka's scaling, tuning by error rate.",
)
@options.output_folder("pgrfast-trait-study")
@options.common
def command(
    genotypes: GenotypeInput,
    labels: LabelInput,
    scheduler: str | None,
    output: Path,
    force: bool,
    **settings: Any,
) -> None:
    """Flip some of a trait's labels, and see which model still predicts it.

    The experiment of Biscarini et al. (2016). If it is interrupted, the same command resumes it.
    """
    from pgrfast.studies.trait import simulate_trait
    from pgrfast.traits.methods import check_choices

    check_choices(settings["method"], settings["grids"])
    given = {name: value for name, value in settings.items() if value is not None}
    with study_run(output, force, scheduler) as checkpoint:
        data = load_labelled(genotypes, labels, trait=True)
        study = simulate_trait(data.genotypes, data.labels, checkpoint=checkpoint, **given)
        study.save(output, force=force)
    areas = study.by_noise("auc").rename(index="{:.1%}".format).reset_index()
    progress.note(f"Mean AUC:\n{areas.to_string(index=False, float_format='{:.3f}'.format)}")
    progress.note(f"Open {output / 'report.html'}")
