"""pgrfast demo"""

from pathlib import Path

import click

from pgrfast import progress
from pgrfast.cli import options
from pgrfast.cli.audit import summarize


@click.command()
@options.output_folder("pgrfast-demo")
@options.common
def command(output: Path, force: bool, seed: int, threads: int | None) -> None:
    """Audit a small simulated collection with planted errors."""
    from pgrfast.curation.demo import run_demo

    result, score = run_demo(output, force=force, seed=seed, threads=threads)
    summarize(result, output)
    progress.note(f"\n{score} truth.csv lists what was planted. To repeat this audit:")
    genotypes, passport = output / "genotypes.vcf", output / "passport.csv"
    progress.note(f"  pgrfast audit {genotypes} --labels {passport}")
