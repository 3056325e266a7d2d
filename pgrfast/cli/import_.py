"""pgrfast import"""

from pathlib import Path

import click

from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput


@click.command("import", cls=GenotypeCommand)
@options.output_file("The store to write, such as panel.h5.")
@options.common
def command(
    genotypes: GenotypeInput, output: Path, force: bool, threads: int | None, seed: int
) -> None:
    """Convert genotype files to a store, which opens at once.

    Every command reads the original files too. A store pays when the same large input is used
    again, or does not fit in memory. Several files, such as one per chromosome or per sample, are
    aligned by position and allele.
    """
    from pgrfast.io.reading import import_genotypes

    import_genotypes(genotypes.paths, output, force=force, **genotypes.options)
