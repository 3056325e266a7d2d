"""pgrfast simulate"""

import click

from pgrfast.cli import simulate_species


@click.group("simulate")
def command() -> None:
    """Measure how classifiers hold up when labels are partly wrong."""


command.add_command(simulate_species.command)
