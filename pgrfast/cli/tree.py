"""pgrfast tree"""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput
from pgrfast.errors import file_error, some_of
from pgrfast.output import atomic_file, check_file

if TYPE_CHECKING:
    from pgrfast.io.matrix import Matrix


@click.command("tree", cls=GenotypeCommand)
@options.output_file("The Newick file to write.")
@options.metric
@click.option("--keep-negative", is_flag=True, help="Write negative branches as they are, not 0.")
@click.option(
    "--drop-undefined",
    is_flag=True,
    help="Leave out samples whose distances are undefined, instead of stopping.",
)
@options.common
def command(
    genotypes: GenotypeInput,
    output: Path,
    force: bool,
    metric: str,
    keep_negative: bool,
    drop_undefined: bool,
    threads: int | None,
    seed: int,
) -> None:
    """Build a neighbour-joining tree from genotypes or a matrix.

    A matrix may be npy, h5, TSV, CSV or PHYLIP, as from `pgrfast distance`.
    """
    from pgrfast.trees import neighbor_joining

    check_file(output, force, genotypes.paths)
    distances, names = _given_matrix(genotypes) or _computed_matrix(
        genotypes, metric, threads, output
    )
    tree = neighbor_joining(distances, names, threads, drop_undefined=drop_undefined)
    with atomic_file(output, force, genotypes.paths) as partial:
        partial.write_bytes(tree.newick(keep_negative=keep_negative).encode() + b"\n")
    if names is None:
        progress.note("The matrix holds no names, so the leaves are its row numbers, from 0.")
    if tree.left_out:
        progress.note(f"Left out for undefined distances: {some_of(tree.left_out, 100)}.")
    progress.note(f"Wrote a tree of {len(tree.names):,} samples to {output}")


def _given_matrix(source: GenotypeInput) -> "Matrix | None":
    from pgrfast.io.matrix import read_matrix
    from pgrfast.trees import require_memory

    if len(source.paths) > 1 or "format" in source.options:
        return None
    matrix = read_matrix(source.paths[0], require_memory)
    unused = {name for name, value in source.options.items() if value != ()} - {"threads", "seed"}
    if click.get_current_context().get_parameter_source("metric") is not ParameterSource.DEFAULT:
        unused.add("metric")
    if matrix and unused:
        flags = ", ".join(sorted(f"--{name.replace('_', '-')}" for name in unused))
        raise file_error(source.paths[0], f"this holds distances, so leave out {flags}.")
    return matrix


def _computed_matrix(
    source: GenotypeInput, metric: str, threads: int | None, output: Path
) -> "Matrix":
    from pgrfast.distances import distance
    from pgrfast.io.matrix import Matrix
    from pgrfast.trees import require_memory

    genotypes = source.read()
    check_file(output, force=True, inputs=genotypes.provenance.files)  # companions, such as a .fam
    require_memory(len(genotypes.samples), itemsize=8)
    return Matrix(distance(genotypes, metric, threads=threads), list(genotypes.samples))
