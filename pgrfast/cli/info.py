"""pgrfast info"""

import click

from pgrfast import __version__
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand, GenotypeInput


class _InfoCommand(GenotypeCommand):
    paths_required = False


@click.command("info", cls=_InfoCommand)
@options.common
def command(genotypes: GenotypeInput, threads: int | None, seed: int) -> None:
    """Summarise a genotype file, or show the version and CPU path."""
    from pgrfast._kernels.core import simd_path, simd_paths
    from pgrfast.parallel import resolve_threads

    if genotypes.paths:
        from pgrfast.io.reading import read
        from pgrfast.summary import summarize

        facts = summarize(read(genotypes.paths, **genotypes.options))
    else:
        facts = {
            "version": __version__,
            "SIMD path": f"{simd_path()} (this CPU runs {', '.join(simd_paths())})",
            "threads": str(resolve_threads(threads)),
        }
    width = max(map(len, facts))
    for name, value in facts.items():
        click.echo(f"{name:<{width}}  {value}")
