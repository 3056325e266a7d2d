"""Squared distances that use each marker's mean, and so cannot be counted from the packed bits.

Both functions give new x reference samples, or with no `new`, the reference among itself. Means and
spreads are those of the reference. Time grows with pairs x markers, at the speed of BLAS.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory, progress
from pgrfast.blas import single_threaded_blas
from pgrfast.calls import Calls
from pgrfast.classifiers.code_sets import allele_copies
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ordered_map, ranges
from pgrfast.stacking import side_by_side
from pgrfast.traits.model import Matrix

# Copies and their means are whole numbers of these steps. Then a block's products are exact, and
# the same from any BLAS and whichever other samples there are.
_STEPS_PER_COPY = 32
_EXACT_IN_FLOAT32 = 1 << 24
_MARKERS_PER_BLOCK = 512
_ROWS_PER_PRODUCT = 256


def expected_squared_distances(reference: Genotypes, new: Genotypes | None, threads: int) -> Matrix:
    """What to expect if each missing call is drawn from its marker's calls.

    That is the squared distance after filling with the mean, plus the variance of what each sample
    lacks. Without that term a poorly called sample would be everyone's neighbour.

    >>> g = Genotypes.from_dosage([[0, 0], [2, 2], [2, np.nan]])
    >>> expected_squared_distances(g, None, threads=1).round(2).tolist()
    [[0.0, 8.0, 6.0], [8.0, 0.0, 2.0], [6.0, 2.0, 0.0]]
    """
    sides = [reference] if new is None else [reference, new]
    n_rows, n_columns, n_markers = len(sides[-1]), *reference.shape
    squared = np.zeros((n_rows, n_columns), np.float32)  # until the end, the inner products
    norms = np.zeros(sum(map(len, sides)))
    strips = ranges(n_rows, _ROWS_PER_PRODUCT)

    def add_products(deviations: Matrix, rows: slice) -> None:
        columns = slice(rows.start if new is None else 0, n_columns)
        squared[rows, columns] += deviations[:, -n_rows:][:, rows].T @ deviations[:, columns]
        advance(1)

    blocks = ranges(n_markers, _MARKERS_PER_BLOCK)
    with single_threaded_blas(), progress.task("Distances", len(blocks) * len(strips)) as advance:
        for markers in blocks:
            parts = [side.calls(markers) for side in sides]
            calls = parts[0] if new is None else side_by_side(parts)
            deviations, squares = _deviations(_allele_steps(calls), n_columns)
            norms += squares
            list(ordered_map(partial(add_products, deviations), strips, threads))

    for rows in reversed(strips):
        if new is None:
            squared[rows, : rows.start] = squared[: rows.start, rows].T
        total = norms[-n_rows:][rows, None] + norms[:n_columns] - 2 * squared[rows]
        squared[rows] = np.abs(total) / _STEPS_PER_COPY**2
    if new is None:
        np.fill_diagonal(squared, 0)
    return squared


def _allele_steps(calls: Calls) -> Matrix:
    """Variables x samples, NaN where missing, whose squared differences are the metric's.

    A marker of two alleles has one variable. With more, each allele has one of half the weight.
    """
    codes, variables = calls.to_codes(), []
    for coding, markers in calls.by_coding():
        copies = allele_copies(coding).T
        ploidy = copies.sum(axis=0)
        steps = copies * (_STEPS_PER_COPY * ploidy.max() / ploidy)
        for by_genotype in steps[:1] if len(steps) <= 2 else steps * np.sqrt(0.5):
            by_code = np.array([np.nan, *by_genotype.round()], np.float32)
            variables.append(by_code[codes[markers]])
    return np.concatenate(variables)


def _deviations(values: Matrix, n_reference: int) -> tuple[Matrix, NDArray[np.float64]]:
    """From the reference's means, 0 where missing; and each sample's expected sum of squares."""
    missing = np.isnan(values)
    called = n_reference - np.count_nonzero(missing[:, :n_reference], axis=1)
    values, missing, called = (array[called > 0] for array in (values, missing, called))
    np.fmax(values, 0, out=values)
    if len(values) * float(values.max(initial=0)) ** 2 > _EXACT_IN_FLOAT32:
        values = values.astype(np.float64)
    values -= (values[:, :n_reference].sum(1, np.float64) / called).round()[:, None]
    values *= ~missing
    squares = values * values
    variance = (squares[:, :n_reference].sum(1, np.float64) / called).round()
    return values, squares.sum(0) + variance.astype(values.dtype) @ missing


def scaled_squared_distances(reference: Genotypes, new: Genotypes | None, standard: bool) -> Matrix:
    """As in Weka: filled with the mean, and scaled from 0 to 1 or, if `standard`, to variance 1."""
    shape = len(reference if new is None else new), len(reference)
    memory.require(24 * shape[0] * shape[1], "Scaling the markers as the paper does")
    total = np.zeros(shape)
    for markers in reference.block_ranges():
        dosage = reference.calls(markers).to_dosage().astype(np.float64)
        centre, weight = _centres_and_weights(dosage, standard)
        theirs = ours = np.nan_to_num((dosage - centre) * weight, copy=False)
        if new is not None:
            theirs = np.nan_to_num((new.calls(markers).to_dosage() - centre) * weight, copy=False)
        total -= 2 * (theirs.T @ ours)
        total += np.square(theirs).sum(0)[:, None] + np.square(ours).sum(0)
    # Rounding restores the exact ties that the order of summation breaks.
    return np.abs(total.round(6)).astype(np.float32)


def _centres_and_weights(dosage: NDArray[np.float64], standard: bool) -> NDArray[np.float64]:
    called = np.maximum(1, np.count_nonzero(dosage >= 0, axis=1))
    centre = np.nansum(dosage, axis=1) / called
    if standard:
        spread = np.sqrt(np.nansum((dosage.T - centre) ** 2, axis=0) / dosage.shape[1])
    else:
        spread = np.fmax.reduce(dosage, axis=1) - np.fmin.reduce(dosage, axis=1)
    weight = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    return np.stack([centre, weight])[..., None]
