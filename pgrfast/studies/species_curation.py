"""The paper's cleaning of a collection, so that a study may take its labels as true."""

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.forest import DEFAULT_TREES
from pgrfast.classifiers.methods import prepare
from pgrfast.classifiers.outliers import OUTLIER_TREES, Outliers, forest_outliers
from pgrfast.classifiers.panel import Codes, Panel, Recipe
from pgrfast.errors import InputError

OUTLIER_CUTOFF = 10

# What becomes of a sample.
KEPT = "kept"
NO_LABEL = "no_label"
POORLY_CALLED = "poorly_called"
SMALL_SPECIES = "small_species"
TREE_OUTLIER = "tree_outlier"
FOREST_OUTLIER = "forest_outlier"

Fates = NDArray[np.object_]


def outlier_forest(panel: Panel, labels: Codes, recipe: Recipe) -> Outliers:
    """The forest's outlier scores. The paper grew five times as many trees for them."""
    trees = recipe.trees * (OUTLIER_TREES // DEFAULT_TREES if recipe.paper else 1)
    forest = panel.forest(recipe.paper)
    return forest_outliers(forest, labels, trees=trees, seed=recipe.seed, threads=panel.threads)


def find_outliers(panel: Panel, labels: Codes, recipe: Recipe) -> Fates:
    """Each sample's fate. The subtree rule stands in for the paper's look at the tree."""
    fates = np.full(len(labels), KEPT, object)
    by_tree = prepare("nj", panel, recipe)(labels[None])[0]
    fates[outlier_forest(panel, labels, recipe).scores > OUTLIER_CUTOFF] = FOREST_OUTLIER
    fates[(by_tree != labels) & (by_tree >= 0)] = TREE_OUTLIER
    return fates


def drop_small_species(fates: Fates, codes: Codes, least: int, stage: str) -> None:
    """Drop the species with under `least` kept samples. If under two are left, say what fits."""
    kept = fates == KEPT
    sizes = np.bincount(codes[kept], minlength=max(2, codes.max() + 1))
    if np.count_nonzero(sizes >= least) < 2:
        raise InputError(
            f"The study draws up to {least} accessions per species, but fewer than two species "
            f"have that many {stage}. {_what_fits(sizes)}"
        )
    fates[kept & (sizes[codes] < least)] = SMALL_SPECIES


def _what_fits(sizes: NDArray[np.intp]) -> str:
    most = int(np.sort(sizes)[-2])
    if most < 2:
        return "It needs at least two species with two accessions each."
    grid = sorted({*range(2, most, 2), most})[-5:]
    counts = ", ".join(f"{size} in {np.count_nonzero(sizes >= size)}" for size in reversed(grid))
    return (
        f"There are at least {counts} species. The largest grid that fits is "
        f"--per-species {','.join(map(str, grid))} (per_species= in Python)."
    )
