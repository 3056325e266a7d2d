"""Principal coordinates in time linear in the samples, from a few landmarks.

de Silva and Tenenbaum (2004), Sparse multidimensional scaling using landmark points.
"""

from typing import NamedTuple

import numpy as np

from pgrfast.blas import single_threaded_blas
from pgrfast.classifiers.audit.arrays import Indices, Matrix

_LANDMARKS = 500
_AXES = 4


class Ordination(NamedTuple):
    coordinates: Matrix  # axes x samples
    explained: Matrix  # each axis's share of the variation


def ordinate(distances: Matrix, order: Indices) -> Ordination:
    """Landmarks are spread evenly over `order`. `ibs` distances behave as squared lengths."""
    landmarks = order[:: -(-len(order) // _LANDMARKS)]
    products = distances[landmarks] / np.float64(-2)
    products -= products[:, landmarks].mean(axis=1, keepdims=True)
    products -= products.mean(axis=0)
    with single_threaded_blas():
        values, vectors = np.linalg.eigh(products[:, landmarks])
        leading, axes = values[::-1][:_AXES].clip(1e-12), vectors.T[::-1][:_AXES]
        signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
        coordinates = (signs / np.sqrt(leading))[:, None] * axes @ products
    return Ordination(coordinates, leading / max(values.clip(0).sum(), leading.sum()))
