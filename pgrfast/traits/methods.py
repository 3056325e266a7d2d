"""The methods by name, and how each is prepared from genotypes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from pgrfast.arguments import chosen_methods
from pgrfast.errors import InputError, some_of
from pgrfast.genotypes import Genotypes
from pgrfast.traits.geometry import Geometry, Scaling, Space, is_complete
from pgrfast.traits.grids import Grids, default_grids, paper_grids, replace_values
from pgrfast.traits.kernel_machines import KernelMachine
from pgrfast.traits.kernels import Kernels
from pgrfast.traits.knn import NearestNeighbors
from pgrfast.traits.model import Grid, Model
from pgrfast.traits.random_forest import RandomForest
from pgrfast.traits.selection import TopMarkers

TITLES = {
    "knn": "K nearest neighbours",
    "rf": "Random forest",
    "ridge": "Ridge logistic regression",
    "ridge-top": "Ridge on the best markers",
    "svm-linear": "Linear SVM",
    "svm-rbf": "RBF SVM",
}
PAPER_METHODS = ("knn", "rf", "ridge", "svm-linear", "svm-rbf")


@dataclass(frozen=True)
class Recipe:
    """`paper` takes the paper's grids, Weka's scaling of markers, and tuning by error rate."""

    paper: bool = False
    grids: Grids = field(default_factory=dict)  # values in place of the usual ones
    top_markers: int | None = None  # fit on so many markers, chosen from each training set

    def grid(self, method: str, n_markers: int) -> Grid:
        usual = paper_grids(n_markers) if self.paper else default_grids(n_markers)
        return replace_values(usual, self.grids)[method]

    def scaling(self, method: str) -> Scaling:
        return "dosage" if not self.paper else "standard" if method == "ridge" else "range"


def method_names(asked: str | Iterable[str] | None) -> list[str]:
    """The methods in a list or in comma-separated text, in their usual order; all for None.

    >>> method_names("SVM_RBF, knn")
    ['knn', 'svm-rbf']
    """
    if asked is None:
        return list(TITLES)
    names = chosen_methods(asked, TITLES)
    return [name for name in TITLES if name in names]


def check_choices(methods: str | Iterable[str] | None, grids: Grids) -> None:
    """Raise InputError for an unknown method or a bad grid. This needs no genotypes."""
    names = method_names(methods)
    replace_values(default_grids(1), grids)
    if idle := [name for name in grids if name not in names]:
        raise InputError(f"A grid is given for {some_of(idle)}, but that method is not run.")


def prepare_models(
    methods: Sequence[str], genotypes: Genotypes, recipe: Recipe, threads: int
) -> dict[str, Model]:
    """Do all the work that needs no label. Methods share their distances."""
    grids = {method: recipe.grid(method, genotypes.shape[1]) for method in methods}
    if recipe.top_markers is not None:
        _check_marker_count(recipe.top_markers, genotypes.shape[1])
        counts, plain = [recipe.top_markers], replace(recipe, top_markers=None)
        return {
            method: TopMarkers(genotypes, counts, partial(_prepare_one, method, plain))
            for method in methods
        }
    geometry_for = cache(lambda scaling: Geometry(Space(genotypes, scaling), threads))
    kernels_for = cache(lambda scaling: Kernels(geometry_for(scaling)))

    def prepare(method: str, grid: Grid) -> Model:
        scaling = recipe.scaling(method)
        if method == "rf":
            borrows = not recipe.paper and not is_complete(genotypes)
            return RandomForest(
                genotypes, geometry_for(scaling) if borrows else None, grid, threads
            )
        if method == "ridge-top":
            ridge = replace(recipe, grids={"ridge": {"C": grid["C"]}})
            return TopMarkers(genotypes, grid["markers"], partial(_prepare_one, "ridge", ridge))
        if method == "knn":
            return NearestNeighbors(geometry_for(scaling), grid)
        return KernelMachine(kernels_for(scaling), grid, logistic=method == "ridge")

    return {method: prepare(method, grid) for method, grid in grids.items()}


def _prepare_one(method: str, recipe: Recipe, genotypes: Genotypes, threads: int) -> Model:
    return prepare_models([method], genotypes, recipe, threads)[method]


def _check_marker_count(count: int, n_markers: int) -> None:
    if not 1 <= count <= n_markers:
        raise InputError(
            f"The {count:,} most informative markers were asked for, but there are "
            f"{n_markers:,} markers. Ask for 1 to {n_markers:,}."
        )
