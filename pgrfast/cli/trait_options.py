"""What `predict` and `simulate trait` share."""

import re

import click

from pgrfast.cli.options import together

_GRID = re.compile(r"\s*([\w-]+)\.(\w+)\s*=(.+)")


def _number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.lower()


def _parse_grids(
    ctx: click.Context, param: click.Parameter, given: tuple[str, ...]
) -> dict[str, dict[str, list[float | str]]]:
    grids: dict[str, dict[str, list[float | str]]] = {}
    for text in given:
        if not (match := _GRID.fullmatch(text)):
            raise click.BadParameter(f"write it like knn.k=1,3,5, not {text!r}.")
        method, name, values = match.groups()
        grid = grids.setdefault(method.lower().replace("_", "-"), {})
        grid[name] = list(map(_number_or_text, values.replace(",", " ").split()))
    return grids


# The command receives `method`, `positive`, `folds` and `grids`.
trait_options = together(
    click.option(
        "--method",
        multiple=True,
        metavar="LIST",
        callback=lambda ctx, param, given: given or None,
        help="Some of knn,rf,ridge,svm-linear,svm-rbf, and ridge-top (on the best markers).  "
        "[default: all; in a study, the first five]",
    ),
    click.option(
        "--positive",
        metavar="VALUE",
        help="The trait's value that counts as positive.  [default: the commoner]",
    ),
    click.option(
        "--folds", type=int, default=5, metavar="N", help="Cross-validation folds.  [default: 5]"
    ),
    click.option(
        "--grid",
        "grids",
        multiple=True,
        metavar="METHOD.NAME=LIST",
        callback=_parse_grids,
        help="Values to tune over, such as svm-rbf.C=1,10,100. May be repeated.",
    ),
)
