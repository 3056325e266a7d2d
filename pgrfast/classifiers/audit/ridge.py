"""Kernel ridge regression whose leave-one-out predictions come in closed form."""

import numpy as np

from pgrfast.classifiers.audit.arrays import Floats, Indices

_MARGIN = 3
_SMALL = 96  # rows that LAPACK factors quicker than matrix products do


class Ridge:
    """Prepared from the references' kernel, at a cost cubic in their number."""

    def __init__(self, kernel: Floats, penalty: float) -> None:
        # Missing calls give a kernel negative eigenvalues, which the penalty must well outweigh.
        while not _is_positive(_penalised(kernel, penalty / _MARGIN)):
            penalty *= 2
        root = _penalised(kernel, penalty)
        _invert_factor(root)
        self._inverse = root.T @ root

    def left_out(self, targets: Floats, rows: Indices | slice = slice(None)) -> Floats:
        """What the other references predict for each of `rows`."""
        inverse = self._inverse
        residuals: Floats = inverse[rows] @ targets / inverse.diagonal()[rows, None]
        return targets[rows] - residuals

    def coefficients(self, targets: Floats) -> Floats:
        """A new sample's prediction is its kernel with the references times these."""
        return self._inverse @ targets


def _penalised(kernel: Floats, penalty: float) -> Floats:
    shifted = kernel.copy()
    shifted[np.diag_indices(len(kernel))] += penalty
    return shifted


def _is_positive(matrix: Floats) -> bool:
    """Whether it has a Cholesky factor. The matrix is overwritten."""
    try:
        while len(matrix) > _SMALL:
            matrix = _eliminate(matrix, min(len(matrix) // 2, 4 * _SMALL))[2]
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return False
    return True


def _invert_factor(matrix: Floats) -> None:
    """Replace a matrix by the inverse of its lower Cholesky factor, half by half.

    NumPy's own inverse works in double precision and is several times slower, and importing
    SciPy's takes longer than a small audit.
    """
    if len(matrix) <= _SMALL:
        matrix[:] = np.linalg.inv(np.linalg.cholesky(matrix))
        return
    half = len(matrix) // 2
    first, below, rest = _eliminate(matrix, half)
    _invert_factor(rest)
    matrix[half:, :half] = -rest @ (below @ first)
    matrix[:half, half:] = 0


def _eliminate(matrix: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    """In place: the first block's inverse factor, the factor below it, the Schur complement."""
    first, rest = matrix[:size, :size], matrix[size:, size:]
    _invert_factor(first)
    below = matrix[size:, :size] @ first.T
    rest -= below @ below.T
    return first, below, rest
