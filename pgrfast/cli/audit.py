"""pgrfast audit"""

from pathlib import Path

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.cli.label_options import LabelInput, label_options, load_labelled
from pgrfast.output import check_folder


@click.command(cls=GenotypeCommand)
@label_options
@options.output_folder("pgrfast-audit")
@click.option(
    "--trees",
    type=click.IntRange(min=1),
    metavar="N",
    help="Trees for the random forest's column.  [default: 100 to 1,000, by size]",
)
@options.common
def command(
    genotypes: GenotypeInput,
    labels: LabelInput,
    output: Path,
    force: bool,
    trees: int | None,
    seed: int,
    threads: int | None,
) -> None:
    """Find the accessions whose species label is probably wrong.

    Also finds duplicates and hybrids. Writes a ranked list, a tree and report.html; the passport
    table is never changed.
    """
    from pgrfast.curation.auditing import audit
    from pgrfast.io.result_folder import begin_checksums
    from pgrfast.report.terminal import audit_summary

    check_folder(output, force)
    data = load_labelled(genotypes, labels)
    begin_checksums(data.genotypes.provenance.files)
    result = audit(data.genotypes, data.labels, trees=trees, seed=seed, threads=threads)
    result.save(output, force=force)
    progress.note(audit_summary(result, output))
