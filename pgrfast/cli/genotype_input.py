"""The GENOTYPES argument with its reading options and filters, for every command that has it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pgrfast import progress
from pgrfast.cli.filter_options import FILTER_OPTIONS
from pgrfast.cli.input_options import INPUT_OPTIONS
from pgrfast.cli.options import FILE
from pgrfast.output import command_line

if TYPE_CHECKING:
    from pgrfast.genotypes import Genotypes


@dataclass(frozen=True)
class GenotypeInput:
    """The files named on the command line, and the keywords for `pgrfast.read`."""

    paths: tuple[Path, ...]
    options: dict[str, Any]

    def read(self, known_samples: Collection[str] | None = None) -> "Genotypes":
        """Read the genotypes, and say in a line what was read."""
        from pgrfast.io.reading import read
        from pgrfast.summary import describe

        genotypes = read(self.paths, known_samples=known_samples, **self.options)
        progress.note(f"Read {describe(genotypes)}")
        return genotypes

    def other(self, path: Path) -> "GenotypeInput":
        """A reference, to be read with the same options apart from the format and the filters.

        Only markers in both are compared, so filtering both would thin them twice.
        """
        skipped = {"format", *(option.name for option in FILTER_OPTIONS)}
        options = {name: value for name, value in self.options.items() if name not in skipped}
        return GenotypeInput((path,), options)


class GenotypeCommand(click.Command):
    """A command whose function receives `genotypes: GenotypeInput`. It needs `options.common`."""

    paths_required = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        paths = click.Argument(["genotypes"], nargs=-1, type=FILE, required=self.paths_required)
        self.params = [paths, *self.params, *INPUT_OPTIONS, *FILTER_OPTIONS]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        token = command_line.set((*ctx.command_path.split()[1:], *args))
        ctx.find_root().call_on_close(lambda: command_line.reset(token))
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        values = {o.name: ctx.params.pop(str(o.name)) for o in (*INPUT_OPTIONS, *FILTER_OPTIONS)}
        given = {str(k): v for k, v in values.items() if v is not None and v is not False}
        given |= {"threads": ctx.params["threads"], "seed": ctx.params["seed"]}
        ctx.params["genotypes"] = GenotypeInput(ctx.params["genotypes"], given)
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shared = [*INPUT_OPTIONS, *FILTER_OPTIONS]
        own = [p for p in self.get_params(ctx) if isinstance(p, click.Option) and p not in shared]
        sections = {"Options": own, "Reading genotypes": INPUT_OPTIONS, "Filters": FILTER_OPTIONS}
        for title, params in sections.items():
            if records := [record for param in params if (record := param.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(records)
