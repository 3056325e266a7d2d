"""pgrfast classify"""

from pathlib import Path

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.cli.label_options import LabelInput, label_options, load_labelled
from pgrfast.cli.method_options import method_options
from pgrfast.output import check_folder


@click.command("classify", cls=GenotypeCommand)
@label_options
@method_options
@options.output_folder("pgrfast-classify")
@options.common
def command(
    genotypes: GenotypeInput,
    labels: LabelInput,
    method: tuple[str, ...],
    paper: bool,
    trees: int,
    output: Path,
    force: bool,
    threads: int | None,
    seed: int,
) -> None:
    """Compare several classifiers' calls for every accession.

    Each accession is named from the labels of the others. Writes the calls, each method's
    accuracy and confusion matrix, the forest's outlier scores, the tree and report.html.
    To find wrong labels, `pgrfast audit` does better.
    """
    from pgrfast.classifiers.panel import Recipe
    from pgrfast.io.result_folder import begin_checksums
    from pgrfast.studies.classification import classify_collection

    check_folder(output, force)
    data = load_labelled(genotypes, labels)
    begin_checksums(data.genotypes.provenance.files)
    result = classify_collection(
        data.genotypes, data.labels, method, Recipe(paper, trees, seed), threads
    )
    result.save(output, force=force)
    progress.note(result.accuracy.to_string(index=False, float_format="{:.3f}".format))
    progress.note(f"Open {output / 'report.html'}")
