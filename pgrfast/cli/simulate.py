"""pgrfast simulate"""

import click

from pgrfast.cli import simulate_species, simulate_trait


@click.group("simulate", commands=[simulate_species.command, simulate_trait.command])
def command() -> None:
    """Measure how classifiers hold up when labels are partly wrong."""
