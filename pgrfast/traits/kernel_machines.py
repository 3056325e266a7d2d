"""Ridge logistic regression and the linear and RBF SVMs, all from one matrix of distances."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.dual import CostPath
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ordered_map
from pgrfast.traits.geometry import Geometry, Matrix, Space, centred_gram
from pgrfast.traits.model import Grid, Scorer, Scores, Signs, settings_of

_TOLERANCE = 1e-3  # LIBSVM's
_ENTRIES_PER_CALL = 1 << 28  # about a tenth of a second, so that Ctrl-C is prompt


@dataclass(frozen=True)
class _Kernel:
    """Turns squared distances to the reference samples into inner products."""

    gamma: float | None  # None for the linear kernel
    unit: float  # of squared distance
    reference_means: NDArray[np.float64]

    def __call__(self, squared: Matrix) -> Matrix:
        if self.gamma is None:
            return centred_gram(squared, self.reference_means) / np.float32(self.unit)
        # A constant in the kernel changes no fit. Without the 1, a small gamma keeps its digits.
        return np.expm1(squared * np.float32(-self.gamma / self.unit))


@dataclass(frozen=True)
class _FittedMachine:
    space: Space
    typical: float
    correction: float
    kernel: _Kernel
    coef: NDArray[np.float64]
    intercept: float

    def __call__(self, new: Genotypes, threads: int) -> Scores:
        squared = np.nan_to_num(self.space.squared_distances(new, threads), nan=self.typical)
        products = self.kernel(squared + np.float32(self.correction))
        return np.asarray(np.einsum("ij,j->i", products, self.coef) + self.intercept)


class KernelMachine:
    """`C` and `gamma` are scikit-learn's. Plain dosage is first scaled to a total variance of 1."""

    def __init__(self, geometry: Geometry, grid: Grid, *, logistic: bool = False) -> None:
        self.settings = settings_of(grid, *(name for name in ("gamma", "C") if name in grid))
        self._geometry, self._logistic = geometry, logistic
        self._correction = geometry.correction
        self._gammas = grid.get("gamma", [None])
        self._costs = np.array(grid["C"], np.float64)

    def held_out_scores(self, signs: Signs, seed: int, threads: int) -> Scores:
        scores = np.empty((len(signs), len(self._gammas), len(self._costs), signs.shape[1]))
        for index, gamma in enumerate(self._gammas):
            _, paths = self._solve(gamma, signs, self._costs, threads)
            scores[:, index] = [path.fitted + path.intercepts[:, None] for path in paths]
        return scores.reshape(len(signs), -1, signs.shape[1])

    def fit(self, signs: Signs, setting: int, seed: int, threads: int) -> Scorer:
        gamma, cost = divmod(setting, len(self._costs))
        kernel, (path,) = self._solve(self._gammas[gamma], signs[None], self._costs[: cost + 1], 1)
        space, typical = self._geometry.space, self._geometry.typical
        coef, intercept = path.coef[-1], path.intercepts[-1]
        return _FittedMachine(space, typical, self._correction, kernel, coef, intercept)

    def _solve(
        self, gamma: float | None, signs: Signs, costs: NDArray[np.float64], threads: int
    ) -> tuple[_Kernel, list[CostPath]]:
        squared = self._geometry.squared + np.float32(self._correction)
        np.fill_diagonal(squared, 0)
        unit = self._geometry.variance if self._geometry.space.scaling == "dosage" else 1
        kernel = _Kernel(gamma, unit, squared.mean(1, np.float64))
        products = kernel(squared)
        pending = paths = [
            CostPath(products, row, costs, self._logistic, _TOLERANCE) for row in signs
        ]
        while pending:
            solved = ordered_map(lambda path: path.advance(_ENTRIES_PER_CALL), pending, threads)
            pending = [path for path, done in zip(pending, solved, strict=True) if not done]
        return kernel, paths
