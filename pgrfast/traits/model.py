"""What the models have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pgrfast.genotypes import Genotypes

Signs = NDArray[np.int8]
Scores = NDArray[np.float64]  # graded; 0 and above speaks for +1
Matrix = NDArray[np.float32]
Setting = dict[str, Any]  # a value for each hyperparameter
Grid = Mapping[str, Sequence[Any]]
Scorer = Callable[[Genotypes, int], Scores]  # takes new samples and the threads; picklable


@dataclass(frozen=True)
class Job:
    """How some fits are made. `advance` gets 1 for each, perhaps in parts."""

    seed: int = 0
    threads: int = 1
    advance: Callable[[float], None] = lambda _: None


class Model(Protocol):
    """Prepared once from genotypes, and then fitted to any number of label vectors."""

    settings: list[Setting]

    def held_out_scores(self, signs: Signs, job: Job) -> Scores:
        """Fit each row of `signs` with each setting: fits x settings x samples.

        Only the scores of a row's held-out samples mean anything.
        """

    def fit(self, signs: Signs, setting: int, job: Job) -> Scorer:
        """Fit one label vector with `settings[setting]`."""


def settings_of(grid: Grid, *names: str) -> list[Setting]:
    """Every combination, with the last name changing fastest.

    >>> settings_of({"a": [1, 2], "b": [3]}, "a", "b")
    [{'a': 1, 'b': 3}, {'a': 2, 'b': 3}]
    """
    combinations = product(*(grid[name] for name in names))
    return [dict(zip(names, values, strict=True)) for values in combinations]


def describe_setting(setting: Setting) -> str:
    """
    >>> describe_setting({"k": 3, "weights": "1/d"})
    'k=3, weights=1/d'
    """
    return ", ".join(
        f"{name}={value if isinstance(value, str) else format(value, 'g')}"
        for name, value in setting.items()
    )
