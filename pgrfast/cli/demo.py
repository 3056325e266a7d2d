"""pgrfast demo"""

import shlex
from pathlib import Path

import click

from pgrfast import progress
from pgrfast.cli import options


@click.command("demo")
@options.output_folder("pgrfast-demo")
@options.common
def command(output: Path, force: bool, seed: int, threads: int | None) -> None:
    """Audit a small simulated collection with planted errors."""
    from pgrfast.curation.demo import run_demo
    from pgrfast.report.terminal import audit_summary

    result, score = run_demo(output, force=force, seed=seed, threads=threads)
    genotypes, passport, new = (
        shlex.quote((output / name).as_posix())
        for name in ("genotypes.vcf", "passport.csv", "new.vcf")
    )
    progress.note(audit_summary(result, output))
    progress.note(
        f"\n{score}\ntruth.csv lists them. To repeat this audit, or to name new accessions:\n"
        f"  pgrfast audit {genotypes} --labels {passport}\n"
        f"  pgrfast assign {new} --reference {genotypes} --labels {passport}"
    )
