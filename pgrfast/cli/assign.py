"""pgrfast assign"""

from pathlib import Path

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.cli.label_options import LabelInput, label_options, load_labelled
from pgrfast.output import check_folder


@click.command("assign", cls=GenotypeCommand)
@click.option(
    "--reference",
    type=options.FILE,
    required=True,
    metavar="GENOTYPES",
    help="The genotypes of the accessions that --labels names.",
)
@label_options
@click.option(
    "--min-markers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Refuse fewer shared markers.  [default: 100, or half the reference's if less]",
)
@options.output_folder("pgrfast-assign")
@options.common
def command(
    genotypes: GenotypeInput,
    reference: Path,
    labels: LabelInput,
    min_markers: int | None,
    output: Path,
    force: bool,
    seed: int,
    threads: int | None,
) -> None:
    """Name new accessions against a labelled reference.

    GENOTYPES are the new accessions. Markers are matched by position or ID, and by allele. An
    accession unlike any in the reference gets "no close match". Writes assignments.csv and
    report.html.
    """
    from pgrfast.curation.assignment import assign
    from pgrfast.io.result_folder import begin_checksums
    from pgrfast.report.terminal import assignment_summary

    check_folder(output, force)
    begin_checksums([reference])
    new = genotypes.read()
    known = load_labelled(genotypes.other(reference), labels)
    result = assign(new, known.genotypes, known.labels, min_markers=min_markers, threads=threads)
    result.save(output, force=force)
    progress.note(assignment_summary(result, output))
