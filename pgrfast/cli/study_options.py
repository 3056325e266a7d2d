"""What the two simulate commands share: replicates, a cluster, and resuming."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from pgrfast import progress
from pgrfast.cli.cluster import on_cluster, scheduler_option
from pgrfast.cli.options import Decorator, together
from pgrfast.errors import InputError
from pgrfast.output import check_folder


def study_options(replicates: int, meaning: str) -> Decorator:
    """The command receives `replicates`, whose default is given here, and `scheduler`."""
    return together(
        click.option(
            "--replicates",
            type=click.IntRange(min=1),
            default=replicates,
            metavar="N",
            help=f"{meaning}  [default: {replicates}]",
        ),
        scheduler_option,
    )


@contextmanager
def study_run(output: Path, force: bool, scheduler: str | None) -> Iterator[Path]:
    """Give the folder for finished batches, which lasts until the block ends without an error.

    Read the input, run the study and save its results inside the block.
    """
    from pgrfast.studies.checkpoint import discard, is_started

    check_folder(output, force)
    # Beside the results, which appear whole or not at all; inside them if their folder exists,
    # since its parent may be closed to the user.
    beside = Path(f"{output.resolve()}.unfinished")
    folder = output / "unfinished" if output.is_dir() and not beside.is_dir() else beside
    check_folder(folder, force=True)
    try:
        with on_cluster(scheduler):
            yield folder
    except BaseException as error:
        if not is_started(folder):
            discard(folder)
        elif not isinstance(error, InputError):
            progress.note(f"Finished batches are kept in {folder}. Repeat the command to resume.")
        raise
    discard(folder)


def parse_sizes(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int] | None:
    """An option's callback: a list of whole numbers."""
    return None if text is None else [click.INT(item, param, ctx) for item in _items(text)]


def parse_rates(ctx: click.Context, param: click.Parameter, text: str | None) -> list[float] | None:
    """An option's callback: a list of fractions or percentages, as fractions."""
    if text is None:
        return None
    items = _items(text.replace(" %", "%"))
    # Mixed, they are likelier "5,10%" or a decimal comma in "6,25%" than what they say.
    if len({item.endswith("%") for item in items if item != "0"}) > 1:
        raise click.BadParameter("Write % after every rate or after none, with a decimal point.")
    if "%" not in text:
        return [click.FLOAT(item, param, ctx) for item in items]
    return [round(click.FLOAT(item.removesuffix("%"), param, ctx) / 100, 12) for item in items]


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()
