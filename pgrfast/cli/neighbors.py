"""pgrfast neighbors"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.cluster import on_cluster, scheduler_option
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.output import atomic_file, check_file

_ROWS_PER_PART = 50_000


@click.command("neighbors", cls=GenotypeCommand)
@options.output_file("CSV to write: sample, rank, neighbor, distance.")
@click.option(
    "-k",
    type=click.IntRange(min=1),
    default=5,
    metavar="N",
    help="Neighbours per sample; all that tie with the last are listed too.  [default: 5]",
)
@options.comparison
@scheduler_option
@options.common
def command(
    genotypes: GenotypeInput,
    output: Path,
    force: bool,
    k: int,
    metric: str,
    reference: Path | None,
    min_shared: int,
    scheduler: str | None,
    threads: int | None,
    seed: int,
) -> None:
    """List each sample's nearest neighbours, without a matrix."""
    from pgrfast.io.csv_tables import write_csv_parts
    from pgrfast.neighbors import nearest_neighbors

    check_file(output, force, genotypes.paths)
    with on_cluster(scheduler):
        queries = genotypes.read()
        other = genotypes.other(reference).read() if reference else None
        found = nearest_neighbors(
            queries, k, metric, other=other, min_shared=min_shared, threads=threads
        )
    candidates = queries if other is None else other
    inputs = [*queries.provenance.files, *candidates.provenance.files]
    with atomic_file(output, force, inputs) as partial:
        write_csv_parts(partial, _parts(found.table(queries.samples, candidates.samples)))
    progress.note(f"Wrote {output}")


def _parts(table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    n_rows = len(table["sample"])
    with progress.task("Writing neighbours", n_rows) as advance:
        for start in range(0, max(n_rows, 1), _ROWS_PER_PART):
            yield {name: column[start : start + _ROWS_PER_PART] for name, column in table.items()}
            advance(_ROWS_PER_PART)
