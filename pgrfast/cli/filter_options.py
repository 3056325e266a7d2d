"""Marker and sample selection. Each option is the keyword of `pgrfast.read` of the same name."""

import click

FILTER_OPTIONS: list[click.Option] = []
