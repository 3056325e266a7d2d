"""pgrfast simulate"""

import click


@click.group("simulate")
def command() -> None:
    """Measure how classifiers hold up when labels are partly wrong."""
