"""The command line: each command parses, calls one library function and prints.

A command's module defines `command`, and imports the library only inside it, so that
`pgrfast --help` starts at once.
"""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

import click

from pgrfast import __version__
from pgrfast.errors import PgrfastError

_MODULE_OF = {
    "demo": "demo",
    "audit": "audit",
    "assign": "assign",
    "classify": "classify",
    "predict": "predict",
    "simulate": "simulate",
    "import": "import_",
    "distance": "distance",
    "tree": "tree",
    "neighbors": "neighbors",
    "info": "info",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULE_OF:
            return None
        module = importlib.import_module(f"pgrfast.cli.{_MODULE_OF[cmd_name]}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except PgrfastError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(f"Out of memory. {error}") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="pgrfast")
def cli() -> None:
    """Find misnamed accessions from genotypes and a passport table.

    Start with `pgrfast demo`, then run `pgrfast audit GENOTYPES --labels TABLE`.
    """


def main() -> None:
    # As an exception, a batch system's SIGTERM clears away unfinished output as Ctrl-C does.
    signal.signal(signal.SIGTERM, _exit_on_signal)
    # By default BLAS's idle threads spin for 0.1 s after start-up and each use, on our cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # Imports make many objects and little garbage, and the process's end frees everything.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot encode every ID
        sys.stdout.reconfigure(errors="backslashreplace")
    cli(prog_name="pgrfast")


def _exit_on_signal(number: int, frame: FrameType | None) -> NoReturn:
    sys.exit(128 + number)
