"""Distance matrices."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pgrfast import memory
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes
from pgrfast.comparison import Comparison, Tile
from pgrfast.tiles import map_tiles


def distance(
    genotypes: Genotypes,
    metric: str = "ibs",
    *,
    other: Genotypes | None = None,
    threads: int | None = None,
    dtype: DTypeLike = np.float64,
    min_shared: int = 1,
) -> NDArray[np.floating[Any]]:
    """The distances between all samples, or from each to each sample of `other`.

    Two samples are compared at the markers called in both. With fewer than `min_shared` of those,
    their distance is NaN. The metrics are

    - ``ibs``: the mean share of alleles that differ (PLINK's 1 - IBS);
    - ``mismatch``: the share of markers whose genotypes differ;
    - ``count``: the number of markers whose genotypes differ;
    - ``euclidean``: on dosage, scaled up from the shared markers to all;
    - ``jaccard``: on dominant bands, where a band absent from both is no evidence.

    Counts are exact, so the result is the same for any number of threads and on any CPU. Time
    grows with pairs x markers x the share of calls that are not a marker's commonest.

    >>> g = Genotypes.from_dosage([[0, 0, 2], [0, 1, 0], [2, 2, np.nan]])
    >>> distance(g).tolist()
    [[0.0, 0.5, 1.0], [0.5, 0.0, 0.75], [1.0, 0.75, 0.0]]
    """
    return distance_matrix(compare(genotypes, other, metric, min_shared), threads, dtype)


def distance_matrix(
    comparison: Comparison, threads: int | None, dtype: DTypeLike
) -> NDArray[np.floating[Any]]:
    """The whole of a comparison, in memory."""
    if np.dtype(dtype).kind != "f":
        raise InputError(f"dtype must be a floating-point type, not {np.dtype(dtype)}.")
    n_rows, n_columns = comparison.shape
    size = n_rows * n_columns * np.dtype(dtype).itemsize
    remedy = "pgrfast distance can write it to an .h5 file tile by tile."
    memory.require(size, f"A {n_rows:,} x {n_columns:,} distance matrix", remedy)
    matrix = np.empty(comparison.shape, dtype)
    fill_matrix(matrix, comparison, threads, reserved=size)
    return matrix


def fill_matrix(matrix: Any, comparison: Comparison, threads: int | None, reserved: int = 0) -> None:
    """Write a comparison into an array or an HDF5 dataset, tile by tile."""

    def place(tile: Tile) -> None:
        matrix[tile.rows, tile.columns] = tile.distances
        if comparison.symmetric and tile.rows != tile.columns:
            matrix[tile.columns, tile.rows] = tile.distances.T

    list(map_tiles(comparison, place, threads, reserved))


def compare(
    genotypes: Genotypes, other: Genotypes | None, metric: str, min_shared: int = 1
) -> Comparison:
    """Check the two sets of samples, and prepare to compare them."""
    for given in (genotypes, other):
        if given is not None and not isinstance(given, Genotypes):
            raise InputError(
                f"Expected Genotypes, not {type(given).__name__}. "
                "Use pgrfast.read or Genotypes.from_dosage."
            )
    if other is not None and genotypes.shape[1] != other.shape[1]:
        raise InputError("The two sets of genotypes have different markers.")
    return Comparison(genotypes, other, metric, min_shared)
