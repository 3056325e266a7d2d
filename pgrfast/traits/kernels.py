"""The linear and the RBF kernel, from squared distances."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.traits.geometry import Geometry, strips
from pgrfast.traits.model import Matrix

_LANCZOS_STEPS = 48
_ROUNDING = 1e-4  # an eigenvalue this far below 0 does no harm


@dataclass(frozen=True)
class Kernel:
    """Turns squared distances to the reference samples into inner products."""

    gamma: float | None  # None for the linear kernel
    unit: float  # of squared distance
    reference_means: NDArray[np.float64]  # of each one's squared distances to the others

    def __call__(self, squared: Matrix) -> Matrix:
        if self.gamma is None:  # about the reference's centroid
            middle = self.reference_means.mean() / 2
            rows = (squared.mean(1, np.float64) - middle).astype(np.float32)
            products = rows[:, None] + (self.reference_means - middle).astype(np.float32)
            products -= squared
            products /= 2 * self.unit
        else:  # A constant changes no fit. Without the 1, a small gamma keeps its digits.
            products = np.expm1(squared * np.float32(-self.gamma / self.unit))
        return np.asarray(products)


class Kernels:
    """The kernels of one geometry. Plain dosage is first scaled to a total variance of 1."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self._unit = geometry.typical / 2 if geometry.space.scaling == "dosage" else 1
        self._means = geometry.squared.mean(1, np.float64)
        self._shifts: dict[float | None, float] = {}

    def kernel(self, gamma: float | None) -> Kernel:
        return Kernel(gamma, self._unit, self._means)

    def matrix(self, gamma: float | None) -> Matrix:
        """The kernel among the reference samples, positive semi-definite.

        Missing calls can give it negative eigenvalues, and a fit no optimum. A constant on the
        diagonal cures that, and leaves the products with held-out and new samples as they are.
        """
        squared, kernel = self.geometry.squared, self.kernel(gamma)
        products = np.empty_like(squared)
        for rows in strips(*squared.shape):
            products[rows] = kernel(squared[rows])
        if not self.geometry.is_euclidean:
            if gamma not in self._shifts:
                self._shifts[gamma] = _shift(least_eigenvalue(products))
            np.fill_diagonal(products, products.diagonal() + self._shifts[gamma])
        return products


def least_eigenvalue(matrix: Matrix) -> float:
    """A low estimate, among vectors that add up to 0, as the coefficients of a fit do.

    Lanczos's method, with a fixed number of products: a solver that runs to a tolerance can take
    thousands, because the small eigenvalues of a kernel lie so close together.
    """
    n = len(matrix)
    basis, images = np.zeros((2, min(_LANCZOS_STEPS, n - 1), n))
    vector = np.random.default_rng(0).standard_normal(n)
    for step in range(len(basis)):
        for _ in range(2):  # once is not enough when the vector is mostly rounding error
            vector = vector - vector.mean() - (basis @ vector) @ basis
            vector /= np.linalg.norm(vector) or 1
        basis[step] = vector
        vector = (matrix @ vector.astype(np.float32)).astype(np.float64)
        images[step] = vector - vector.mean()
    values, vectors = np.linalg.eigh(basis @ images.T)
    return float(values[0] - np.linalg.norm(vectors[:, 0] @ (images - values[0] * basis)) / 2)


def _shift(least: float) -> float:
    """Rounded up to one of eight steps per doubling, it is the same with any BLAS."""
    return 0.0 if least > -_ROUNDING else float(2 ** (np.ceil(8 * np.log2(-1.02 * least)) / 8))
