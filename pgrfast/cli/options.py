"""Options that several commands share, declared once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from pgrfast import memory, progress

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

DEFAULT_SEED = 0
FILE = click.Path(dir_okay=False, path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    """Several option decorators as one, listed in --help in this order."""

    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _set_verbosity(ctx: click.Context, _: click.Parameter, quiet: bool) -> None:
    ctx.with_resource(progress.verbose(not quiet))


def _set_memory(ctx: click.Context, _: click.Parameter, size: str | None) -> None:
    ctx.with_resource(memory.limit(size))


# The command receives `threads` and `seed`.
common = together(
    click.option(
        "--threads",
        type=click.IntRange(min=1),
        metavar="N",
        help="Threads to use.  [default: all cores]",
    ),
    click.option(
        "--memory",
        metavar="SIZE",
        callback=_set_memory,
        expose_value=False,
        help="Memory to stay within, such as 4G.  [default: the machine's]",
    ),
    click.option(
        "--seed",
        type=click.IntRange(min=0),
        default=DEFAULT_SEED,
        metavar="N",
        help=f"Seed for all that is random.  [default: {DEFAULT_SEED}]",
    ),
    click.option(
        "-q",
        "--quiet",
        is_flag=True,
        callback=_set_verbosity,
        expose_value=False,
        help="Print errors only.",
    ),
)

_force = click.option("--force", is_flag=True, help="Replace existing output.")


def output_file(description: str) -> Decorator:
    """The command receives `output` and `force`."""
    return together(
        click.option("-o", "--output", type=FILE, required=True, help=description), _force
    )


def output_folder(default: str) -> Decorator:
    """The command receives `output` and `force`."""
    option = click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        default=default,
        show_default=True,
        metavar="DIR",
        help="Folder for the results.",
    )
    return together(option, _force)


metric = click.option(
    "--metric",
    type=click.Choice(["ibs", "mismatch", "count", "euclidean", "jaccard"], case_sensitive=False),
    default="ibs",
    show_default=True,
    help="Distance between two samples, over the markers called in both.",
)

# The command receives `metric`, `reference` and `min_shared`.
comparison = together(
    metric,
    click.option(
        "--reference",
        type=FILE,
        metavar="GENOTYPES",
        help="Compare each sample with these samples, not with each other.",
    ),
    click.option(
        "--min-shared",
        type=click.IntRange(min=1),
        default=1,
        metavar="N",
        help="A pair with fewer markers called in both has no distance.  [default: 1]",
    ),
)
