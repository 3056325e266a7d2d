"""Which plants share a fold: duplicates, and the families that the user names."""

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.errors import InputError, some_of
from pgrfast.io.passport import LabelSource, join_labels
from pgrfast.io.spelling import fold
from pgrfast.studies.trait_data import MIN_FOLDS, Trait
from pgrfast.traits.duplicates import duplicate_groups
from pgrfast.traits.folds import Groups, grouped_folds


def fold_groups(
    trait: Trait, families: LabelSource | None, n_folds: int, threads: int
) -> tuple[Groups | None, list[str]]:
    """The groups to keep whole, or None if each plant stands alone; and notes for the user."""
    samples, notes = np.array(trait.genotypes.samples, object), []
    groups = None
    if families is not None:
        groups, alone = _family_codes(trait, families)
        if alone.any():
            names = some_of(samples[alone].tolist())
            notes.append(f"In no group, so each counted as its own ({alone.sum():,}): {names}.")
        if problem := _too_coarse(trait, groups, n_folds):
            raise InputError(problem)

    first = duplicate_groups(trait.genotypes, threads)
    given = np.arange(len(first)) if groups is None else groups
    if len(parted := np.flatnonzero(given != given[first])):
        pairs = some_of(f"{samples[first[row]]} = {samples[row]}" for row in parted)
        joined = _join(given, first)
        if _too_coarse(trait, joined, n_folds):
            outcome = "too many to keep within folds, so the accuracy does not hold for new plants"
        else:
            groups, outcome = joined, "kept together in cross-validation"
        notes.append(f"Duplicate genotypes ({len(parted):,}), {outcome}: {pairs}.")
    for note in notes:
        progress.note(note)
    return groups, notes


def _family_codes(trait: Trait, families: LabelSource) -> tuple[Groups, NDArray[np.bool_]]:
    """A number for each plant's family, and which plants have one to themselves for want of any."""
    with progress.verbose(False):
        joined = join_labels(families, trait.genotypes.samples)
    # "Line 7" and "line7" are one family.
    names, merged = np.unique([fold(name) for name in joined.classes], return_inverse=True)
    alone = joined.codes < 0
    codes = len(names) + np.cumsum(alone) - 1
    codes[~alone] = merged[joined.codes[~alone]]
    return codes, alone


def _join(groups: Groups, first: NDArray[np.intp]) -> Groups:
    """Merge each plant's group with that of its `first` duplicate."""
    joined = groups.copy()
    for row in np.flatnonzero(groups != groups[first]):
        joined[joined == joined[row]] = joined[first[row]]
    return np.unique(joined, return_inverse=True)[1]


def _too_coarse(trait: Trait, groups: Groups, n_folds: int) -> str | None:
    """Why these groups cannot be kept whole, if they cannot."""
    if (n_groups := groups.max() + 1) < n_folds:
        remedy = f"--folds {n_groups} or finer groups" if n_groups >= MIN_FOLDS else "finer groups"
        return f"There are only {n_groups} groups for {n_folds} folds. Use {remedy}."
    split = grouped_folds(trait.signs, groups, n_folds, np.random.default_rng(0))
    for sign, value in zip((1, -1), trait.values, strict=True):
        if (count := len(set(split[trait.signs == sign]))) < MIN_FOLDS:
            return (
                f"With groups kept whole, the value {value!r} falls in only {count} of the folds. "
                f"It must be in {MIN_FOLDS}: to fit, to tune and to judge. Use finer groups."
            )
    return None
