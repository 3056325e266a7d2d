"""The values over which each model is tuned."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from pgrfast.errors import InputError, some_of
from pgrfast.traits.knn import WEIGHTINGS
from pgrfast.traits.model import Grid

Grids = Mapping[str, Mapping[str, Any]]  # by method, then by hyperparameter: a value or several

MAX_SETTINGS = 1000
WHOLE_NUMBERS = ("k", "trees", "mtry", "markers")


def default_grids(n_markers: int) -> dict[str, Grid]:
    """C and gamma apply to dosage scaled to a total variance of 1, so they suit any marker set."""
    root = math.isqrt(n_markers)
    # A tree's time grows with mtry, and on a dense panel more draws mostly repeat each other.
    most_tries = min(2 * root, max(root // 2, 128))
    costs = [0.25, 1, 4, 16, 64, 256]
    return {
        "knn": {"k": [1, 3, 5, 7, 9, 15, 25], "weights": list(WEIGHTINGS)},
        "rf": {"mtry": [max(1, most_tries // 4), most_tries], "trees": [300]},
        "ridge": {"C": costs},
        "ridge-top": {"markers": [max(1, root // 2), 5 * root], "C": costs},
        "svm-linear": {"C": [0.25, 1, 4, 16]},
        "svm-rbf": {"gamma": [0.125, 0.5, 2], "C": [0.25, 1, 4, 16]},
    }


def paper_grids(n_markers: int) -> dict[str, Grid]:
    """For markers scaled as Weka scales them; they suit a few hundred."""
    costs = [2.0**power for power in range(2, 10)]
    ridge_costs = [10.0**power for power in range(-3, 4)]
    return {
        "knn": {"k": [1, 3, 5, 7, 9], "weights": list(WEIGHTINGS)},
        "rf": {"mtry": [2, 4, n_markers.bit_length()], "trees": [1, 5, 10, 50, 100]},
        "ridge": {"C": ridge_costs},
        "ridge-top": {"markers": [30, 50], "C": ridge_costs},
        "svm-linear": {"C": costs},
        "svm-rbf": {"gamma": [10.0**power for power in range(-3, 2)], "C": costs},
    }


def replace_values(grids: dict[str, Grid], changes: Grids) -> dict[str, Grid]:
    """Check a user's values, and put them in place of the usual ones.

    >>> replace_values(paper_grids(175), {"knn": {"k": [5, 3], "weights": "1/d"}})["knn"]
    {'k': [3, 5], 'weights': ['1/d']}
    """
    changed = {method: dict(grid) for method, grid in grids.items()}
    for method, change in changes.items():
        if method not in changed:
            raise InputError(f"A grid is given for {method!r}. The methods are {some_of(grids)}.")
        grid = changed[method]
        names = {name.lower(): name for name in grid}
        for written, values in change.items():
            if written.lower() not in names:
                raise InputError(f"{method} is tuned over {some_of(grid)}, not {written!r}.")
            grid[names[written.lower()]] = _checked(method, names[written.lower()], values)
        if math.prod(map(len, grid.values())) > MAX_SETTINGS:
            raise InputError(f"The grid of {method} has over {MAX_SETTINGS:,} settings. Use fewer.")
    return dict(changed)


def _checked(method: str, name: str, given: Any) -> list[Any]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if name == "weights":
        if values and all(value in WEIGHTINGS for value in values):
            return [weighting for weighting in WEIGHTINGS if weighting in values]
        raise InputError(f"{method}'s weights must be among {some_of(WEIGHTINGS)}, not {given!r}.")
    kind = int if name in WHOLE_NUMBERS else float
    in_range = all(isinstance(value, Real) and 1e-9 <= float(value) <= 1e6 for value in values)
    if values and in_range and all(kind(value) == value for value in values):
        return sorted(set(map(kind, values)))
    wanted = "whole numbers from 1" if kind is int else "numbers from 1e-9"
    raise InputError(f"{method}'s {name} must be {wanted} to 1e6, not {given!r}.")
