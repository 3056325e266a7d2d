"""Distance matrices."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pgrfast import memory, progress
from pgrfast.comparison import Comparison, Tile
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes, check_genotypes
from pgrfast.output import PathLike, atomic_file, check_space
from pgrfast.parallel import ranges
from pgrfast.tiles import map_tiles

_MIRRORED_ROWS = 256
_NAMED_PAIRS = 5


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
    their distance is NaN. The markers of `other` are matched by position or ID, and by allele.
    The metrics are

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
    return _matrix(compare(genotypes, other, metric, min_shared), threads, dtype)


def write_distances(
    path: PathLike, comparison: Comparison, threads: int | None, dtype: DTypeLike, force: bool
) -> None:
    """Write a matrix file. HDF5 is written tile by tile, so it may be larger than memory."""
    from pgrfast.io import matrix

    rows, columns = (genotypes.samples for genotypes in comparison.sides)
    inputs = [file for genotypes in comparison.sides for file in genotypes.provenance.files]
    check_space(path, len(rows) * len(columns) * np.dtype(dtype).itemsize)
    if matrix.form_to_write(path) != "h5":
        distances = _matrix(comparison, threads, dtype)
        matrix.write_matrix(path, distances, rows, columns, force=force, inputs=inputs)
        return
    with (
        atomic_file(path, force, inputs) as partial,
        matrix.hdf5_matrix(partial, rows, columns, dtype) as dataset,
    ):
        _fill(dataset, comparison, threads)


def compare(
    genotypes: Genotypes, other: Genotypes | None, metric: str, min_shared: int = 1
) -> Comparison:
    """Check the two sets of samples, and prepare to compare them."""
    check_genotypes(genotypes, genotypes if other is None else other)
    if other is not None and genotypes.sites.text != other.sites.text:
        from pgrfast.alignment import align

        aligned = align(other, genotypes)
        genotypes, other = aligned.other, aligned.reference
        for line in aligned.notes:
            progress.note(line)
    return Comparison(genotypes, other, metric, min_shared)


def _matrix(
    comparison: Comparison, threads: int | None, dtype: DTypeLike
) -> NDArray[np.floating[Any]]:
    _check_precision(dtype)
    n_rows, n_columns = comparison.shape
    size = n_rows * n_columns * np.dtype(dtype).itemsize
    remedy = "pgrfast distance can write it to an .h5 file tile by tile."
    memory.require(size, f"A {n_rows:,} x {n_columns:,} distance matrix", remedy)
    matrix = np.empty(comparison.shape, dtype)
    _fill(matrix, comparison, threads, reserved=size)
    return matrix


def _check_precision(dtype: DTypeLike) -> None:
    """In half precision, a count above 65,504 would be infinite."""
    with suppress(TypeError):  # no dtype at all
        if np.dtype(dtype) in (np.float32, np.float64):
            return
    raise InputError(f"dtype must be float32 or float64, not {dtype!r}.")


def _fill(matrix: Any, comparison: Comparison, threads: int | None, reserved: int = 0) -> None:
    """Write a comparison into an array or an HDF5 dataset, and name the undefined pairs."""

    def place(tile: Tile) -> tuple[int, list[tuple[int, int]]]:
        matrix[tile.rows, tile.columns] = tile.distances
        if comparison.symmetric and tile.rows != tile.columns:
            # In strips, because transposing a whole tile at once misses the cache at every step.
            for strip in ranges(len(tile.distances), _MIRRORED_ROWS):
                rows = slice(tile.rows.start + strip.start, tile.rows.start + strip.stop)
                matrix[tile.columns, rows] = tile.distances[strip].T
        return _undefined_pairs(tile, comparison.symmetric)

    undefined = list(map_tiles(comparison, place, threads, reserved))
    if count := sum(count for count, _ in undefined):
        rows, columns = (genotypes.samples for genotypes in comparison.sides)
        first = sorted(pair for _, pairs in undefined for pair in pairs)[:_NAMED_PAIRS]
        names = ", ".join(f"{rows[i]!r} with {columns[j]!r}" for i, j in first)
        progress.note(f"{count:,} pairs share too few called markers, so are NaN; such as {names}.")


def _undefined_pairs(tile: Tile, symmetric: bool) -> tuple[int, list[tuple[int, int]]]:
    """How many there are, and the first few."""
    if not np.isnan(tile.distances.min()):
        return 0, []
    undefined = np.isnan(tile.distances)
    if symmetric and tile.rows == tile.columns:
        undefined = np.triu(undefined, 1)
    pairs = np.argwhere(undefined)
    corner = tile.rows.start, tile.columns.start
    return len(pairs), [(i, j) for i, j in (pairs[:_NAMED_PAIRS] + corner).tolist()]
