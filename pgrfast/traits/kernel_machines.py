"""Ridge logistic regression and the linear and RBF SVMs, all from one matrix of distances."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.dual import CostPath
from pgrfast.parallel import check_cancelled, ordered_map
from pgrfast.traits.kernels import Kernel, Kernels
from pgrfast.traits.model import Grid, Job, Matrix, Scorer, Scores, Signs, settings_of

_TOLERANCE = 1e-3  # LIBSVM's
_ENTRIES_PER_CALL = 1 << 27  # about a tenth of a second, so that Ctrl-C is prompt


class KernelMachine:
    """`C` and `gamma` are scikit-learn's. A grid without `gamma` gives the linear kernel."""

    def __init__(self, kernels: Kernels, grid: Grid, *, logistic: bool = False) -> None:
        self.settings = settings_of(grid, *(name for name in ("gamma", "C") if name in grid))
        self._kernels, self._logistic = kernels, logistic
        self._gammas = grid.get("gamma", [None])
        self._costs = np.array(grid["C"], np.float64)

    def held_out_scores(self, signs: Signs, job: Job) -> Scores:
        scores = np.empty((len(signs), len(self._gammas), len(self._costs), signs.shape[1]))
        for index, gamma in enumerate(self._gammas):
            paths = self._solve(gamma, signs, self._costs, job)
            scores[:, index] = [path.fitted + path.intercepts[:, None] for path in paths]
            del paths  # and with them the kernel, before the next is made
        return scores.reshape(len(signs), -1, signs.shape[1])

    def fit(self, signs: Signs, setting: int, job: Job) -> Scorer:
        index, cost = divmod(setting, len(self._costs))
        (path,) = self._solve(self._gammas[index], signs[None], self._costs[: cost + 1], job)
        kernel = self._kernels.kernel(self._gammas[index])
        rule = partial(_decision_values, kernel, path.coef[-1], path.intercepts[-1])
        return self._kernels.geometry.scorer(rule)

    def _solve(
        self, gamma: float | None, signs: Signs, costs: NDArray[np.float64], job: Job
    ) -> list[CostPath]:
        products = self._kernels.matrix(gamma)

        def solve(row: Signs) -> CostPath:
            path = CostPath(products, row, costs, self._logistic, _TOLERANCE)
            while not path.advance(_ENTRIES_PER_CALL):
                check_cancelled()
                job.advance(0)
            job.advance(1 / len(self._gammas))
            return path

        return list(ordered_map(solve, signs, job.threads))


def _decision_values(
    kernel: Kernel, coef: NDArray[np.float64], intercept: float, squared: Matrix
) -> Scores:
    # Unlike BLAS, this adds up each row alike, whichever other rows there are.
    return np.asarray((kernel(squared) * coef).sum(1) + intercept)
