"""The choice of species classifiers, for `classify` and `simulate species`."""

import click

from pgrfast.cli.options import together


def _check_methods(
    _: click.Context, __: click.Parameter, given: tuple[str, ...]
) -> tuple[str, ...]:
    from pgrfast.classifiers.methods import PAPER_METHODS, method_names

    return method_names(given or PAPER_METHODS)


# The command receives `method`, `paper` and `trees`.
method_options = together(
    click.option(
        "--method",
        multiple=True,
        metavar="LIST",
        callback=_check_methods,
        help="Any of 3nn, 1nn, nj, rf, nb, nb-laplace and audit.  [default: 3nn,1nn,nj,rf,nb]",
    ),
    click.option(
        "--paper", is_flag=True, help="Use the published recipes, whose flaws the defaults avoid."
    ),
    click.option(
        "--trees",
        type=click.IntRange(min=1),
        default=10_000,
        metavar="N",
        help="Trees in a random forest.  [default: 10000]",
    ),
)
