"""pgrfast audit"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.cli.label_options import LabelInput, label_options, load_labelled
from pgrfast.output import check_folder

if TYPE_CHECKING:
    from pgrfast.curation.results import Audit

_SHOWN = 5
_ALSO = {
    "hybrids": "likely hybrids",
    "far_from_all": "far from all others",
    "duplicate_groups": "groups of duplicates",
    "inseparable_pairs": "inseparable pairs of species",
    "unverifiable": "unverifiable",
    "low_quality": "low quality",
    "no_label": "without a label",
}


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

    check_folder(output, force)
    data = load_labelled(genotypes, labels)
    result = audit(data.genotypes, data.labels, trees=trees, seed=seed, threads=threads)
    result.save(output, force=force)
    summarize(result, output)


def summarize(result: "Audit", output: Path) -> None:
    progress.note(f"\n{result.headline}.")
    names = ("status", "sample", "label", "suggested", "p_wrong")
    rows = zip(*(result.accession_columns[name] for name in names), strict=True)
    wrong = [row[1:] for row in rows if row[0] == "misclassified"]
    for sample, label, suggested, p_wrong in wrong[:_SHOWN]:
        progress.note(f"  {sample}: {label} -> {suggested} ({p_wrong:.0%})")
    if len(wrong) > _SHOWN:
        progress.note(f"  and {len(wrong) - _SHOWN:,} more")
    counts = result.run.results
    if found := [f"{words}: {counts[key]:,}" for key, words in _ALSO.items() if counts[key]]:
        progress.note("; ".join(found).capitalize() + ".")
    progress.note(f"Open {output / 'report.html'}. The full list is accessions.csv, beside it.")
