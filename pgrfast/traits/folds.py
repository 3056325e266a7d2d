"""Cross-validation folds, as a fold number for each sample."""

import numpy as np
from numpy.typing import NDArray

from pgrfast.traits.model import Signs

Folds = NDArray[np.intp]  # -1 for a sample that takes no part
Groups = NDArray[np.intp]  # numbered from 0


def random_folds(n_samples: int, n_folds: int, rng: np.random.Generator) -> Folds:
    return rng.permutation(n_samples) % n_folds


def stratified_folds(signs: Signs, n_folds: int, rng: np.random.Generator) -> Folds:
    """Deal each class out evenly. Samples whose sign is 0 take no part."""
    shuffled = rng.permutation(np.flatnonzero(signs))
    folds = np.full(len(signs), -1)
    folds[shuffled[np.argsort(signs[shuffled], kind="stable")]] = np.arange(len(shuffled)) % n_folds
    return folds


def grouped_folds(
    signs: Signs, groups: Groups | None, n_folds: int, rng: np.random.Generator
) -> Folds:
    """Keep each group whole. Largest first, each goes where its classes are scarcest so far."""
    if groups is None:
        return stratified_folds(signs, n_folds, rng)
    counts = np.column_stack([np.bincount(groups, signs == sign) for sign in (1, -1)])
    shares = counts / np.maximum(1, counts.sum(0))
    shuffled = rng.permutation(len(shares))
    load = np.zeros((n_folds, 2))
    fold_of_group = np.empty(len(shares), np.intp)
    for group in shuffled[np.argsort(-shares[shuffled].max(1), kind="stable")]:
        fold = np.lexsort([load.sum(1), (load * shares[group]).sum(1)])[0]
        load[fold] += shares[group]
        fold_of_group[group] = fold
    return np.where(signs != 0, fold_of_group[groups], -1)


def remaining_folds(folds: Folds) -> Folds:
    """For each outer fold, the other outer folds as its inner ones: folds x samples.

    They keep groups whole, and the fit without folds a and b serves the tuning of both.
    """
    return np.where(folds == np.arange(folds.max() + 1)[:, None], -1, folds)
