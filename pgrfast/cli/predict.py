"""pgrfast predict"""

from pathlib import Path
from typing import Any

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.cli.label_options import LabelInput, label_options, load_labelled
from pgrfast.cli.trait_options import trait_options
from pgrfast.output import check_folder


@click.command("predict", cls=GenotypeCommand)
@label_options
@trait_options
@click.option(
    "--group-column",
    metavar="NAME",
    help="The table's column of families or lines. Each is kept within one fold.",
)
@click.option(
    "--top-markers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Fit on the N markers that best explain the trait.  [default: all]",
)
@options.output_folder("pgrfast-predict")
@options.common
def command(
    genotypes: GenotypeInput,
    labels: LabelInput,
    group_column: str | None,
    output: Path,
    force: bool,
    **settings: Any,
) -> None:
    """Predict a two-valued trait for plants with no phenotype.

    Compares six models by cross-validation, gives each unphenotyped plant a probability from a
    blend of the best, and lists the records that the markers contradict.
    """
    from pgrfast.io.result_folder import begin_checksums
    from pgrfast.studies.prediction import predict
    from pgrfast.traits.methods import check_choices

    check_choices(settings["method"], settings["grids"])
    check_folder(output, force)
    columns = [group_column] if group_column else []
    data = load_labelled(genotypes, labels, trait=True, extra_columns=columns)
    begin_checksums(data.genotypes.provenance.files)
    groups = data.extra[group_column] if group_column else None
    result = predict(data.genotypes, data.labels, groups=groups, **settings)
    result.save(output, force=force)

    table = result.models[["method", "auc", "ter", "fpr", "fnr", "log_loss", "weight"]]
    table = table.rename(columns={"ter": "error", "fpr": "false_pos", "fnr": "false_neg"})
    progress.note(table.to_string(index=False, float_format="{:.3f}".format, na_rep=""))
    unlikely = (result.rescore["probability_of_label"] < 0.1).sum()
    progress.note(
        f"Called as recorded while held out: {result.called_rightly} plants.\n"
        f"Records contradicted: {len(result.rescore):,}, of which {unlikely:,} have under a 10% "
        "chance. Score again from the top of rescore.csv.\n"
        f"Plants predicted: {len(result.predictions):,}, each with its chance of "
        f"{result.trait.positive_value!r} (see --positive).\nOpen {output / 'report.html'}"
    )
