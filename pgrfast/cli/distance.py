"""pgrfast distance"""

from pathlib import Path

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.cluster import on_cluster, scheduler_option
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.output import check_file


@click.command("distance", cls=GenotypeCommand)
@options.output_file("Matrix to write: .npy, .h5, .tsv, .csv or .phy. An .h5 may exceed memory.")
@options.comparison
@click.option("--float32", is_flag=True, help="Write single precision, at half the size.")
@scheduler_option
@options.common
def command(
    genotypes: GenotypeInput,
    output: Path,
    force: bool,
    metric: str,
    reference: Path | None,
    min_shared: int,
    float32: bool,
    scheduler: str | None,
    threads: int | None,
    seed: int,
) -> None:
    """Write the matrix of distances between samples."""
    from pgrfast.distances import compare, write_distances
    from pgrfast.io.matrix import form_to_write

    form_to_write(output)
    check_file(output, force, genotypes.paths)
    with on_cluster(scheduler):
        queries = genotypes.read()
        other = genotypes.other(reference).read() if reference else None
        comparison = compare(queries, other, metric, min_shared)
        write_distances(output, comparison, threads, "f4" if float32 else "f8", force)
    progress.note(f"Wrote {output}")
