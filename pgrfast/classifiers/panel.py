"""What all classifiers have in common: their input, their settings and their protocol.

Labels never change genotypes. So a method prepares once from a `Panel`, which keeps whatever
several methods need, and the result then scores any number of labellings.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.forest import DEFAULT_TREES, Forest
from pgrfast.classifiers.forest_columns import DONORS_PER_SAMPLE
from pgrfast.classifiers.imputation import median_filled
from pgrfast.distances import distance
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes
from pgrfast.neighbors import Neighbors, nearest_in_matrix, nearest_neighbors
from pgrfast.quality import well_called
from pgrfast.trees import Tree, joinable, neighbor_joining, require_memory

Codes = NDArray[np.int32]
Matrix = NDArray[np.floating[Any]]

_SMALL_PANEL = 4096  # up to here a distance matrix is cheap enough to keep without being asked


class Classifier(Protocol):
    """A prepared method. It can be pickled, and called from several threads at once."""

    def __call__(self, labels: Codes, /) -> Codes:
        """Map labellings x samples class codes to calls; -1 is unlabelled, and ambiguous.

        Only the panel's voters have a label. A row's calls do not depend on the other rows.
        """


@dataclass(frozen=True)
class Recipe:
    """How the methods are set up."""

    paper: bool = False  # the species paper's recipes, flaws included
    trees: int = DEFAULT_TREES
    seed: int = 0
    in_study: bool = False  # the paper's experiment tests naive Bayes on its own training set

    def __post_init__(self) -> None:
        if self.trees < 1 or self.seed < 0:
            raise InputError("trees must be 1 or more, and the seed 0 or more.")

    @property
    def metric(self) -> str:
        """The distance of the tree and of 1-NN."""
        return "count" if self.paper else "ibs"


class Panel:
    """Genotypes, with the distances, trees and filling derived from them, each computed once.

    `voters` masks the samples that have a label to go by; all samples get a call. `distances`
    and `trees`, by metric, are those that the caller already has.
    """

    def __init__(
        self,
        genotypes: Genotypes,
        voters: NDArray[np.bool_] | None = None,
        *,
        threads: int | None = None,
        distances: Mapping[str, Matrix] | None = None,
        trees: Mapping[str, Tree] | None = None,
    ) -> None:
        self.genotypes = genotypes
        self.voters = np.ones(len(genotypes), bool) if voters is None else voters
        self.threads = threads
        self._distances = dict(distances or {})
        self._trees = dict(trees or {})
        self._nearest: dict[tuple[str, float], Neighbors] = {}
        self._filled: Panel | None = None
        self._forest: Forest | None = None
        self._part_of: tuple[Panel, NDArray[np.intp]] | None = None
        self._own_distances = False

    def select(
        self, samples: NDArray[np.intp], threads: int | None = 1, own_distances: bool = False
    ) -> "Panel":
        """Some of the samples, whose distances and filling are taken from this panel's.

        `own_distances` spares this panel its matrix, which pays if there are few selections.
        """
        part = Panel(self.genotypes.select(samples), self.voters[samples], threads=threads)
        part._part_of, part._own_distances = (self, samples), own_distances
        return part

    def distance(self, metric: str = "ibs") -> Matrix:
        if metric not in self._distances:
            if self._part_of and not self._own_distances:
                whole, samples = self._part_of
                self._distances[metric] = whole.distance(metric)[np.ix_(samples, samples)]
            else:
                self._distances[metric] = distance(self.genotypes, metric, threads=self.threads)
        return self._distances[metric]

    def search(
        self, k: int, among: NDArray[np.bool_], metric: str = "ibs", tolerance: float = 0
    ) -> Neighbors:
        """Each sample's k nearest others in a mask. A large panel gets no matrix just for this."""
        if metric in self._distances or tolerance or len(among) <= _SMALL_PANEL:
            return nearest_in_matrix(self.distance(metric), k, among=among, tolerance=tolerance)
        return nearest_neighbors(self.genotypes, k, metric, among=among, threads=self.threads)

    def nearest_voters(self, metric: str = "ibs", tolerance: float = 0) -> Neighbors:
        """Each sample's three nearest voters besides itself, with all ties."""
        if (metric, tolerance) not in self._nearest:
            self._nearest[metric, tolerance] = self.search(3, self.voters, metric, tolerance)
        return self._nearest[metric, tolerance]

    def tree(self, metric: str = "ibs") -> Tree:
        """The tree of the voters and the other well-called samples, less any that cannot join."""
        if metric not in self._trees:
            require_memory(len(self.voters), itemsize=8)
            distances = self.distance(metric)
            kept = np.arange(len(distances))
            if not self.voters.all():
                kept = kept[self.voters | well_called(self.genotypes)]
            kept = kept[joinable(_square_part(distances, kept))]
            names = [self.genotypes.samples[sample] for sample in kept.tolist()]
            self._trees[metric] = neighbor_joining(
                _square_part(distances, kept), names, self.threads
            )
        return self._trees[metric]

    def leaves(self, tree: Tree) -> NDArray[np.intp]:
        """The sample that each leaf of `tree` stands for."""
        index = {name: sample for sample, name in enumerate(self.genotypes.samples)}
        return np.array([index[name] for name in tree.names], np.intp)

    def filled(self) -> "Panel":
        """The panel after the paper's filling, with the medians of the voters."""
        if self._filled is None:
            if self._part_of:
                whole, samples = self._part_of
                self._filled = whole.filled().select(samples, self.threads, self._own_distances)
            else:
                filled = median_filled(self.genotypes, self.voters, self.threads)
                self._filled = Panel(filled, self.voters, threads=self.threads)
        return self._filled

    def forest(self, paper: bool = False) -> Forest:
        """The genotypes as a forest reads them: filled from neighbours, or by the paper's rule."""
        if paper:
            return self.filled().forest()
        if self._forest is None:
            genotypes, lenders = self.genotypes, None
            if genotypes.called_per_sample.min() < genotypes.shape[1]:
                lenders = self.search(DONORS_PER_SAMPLE, well_called(genotypes))
            self._forest = Forest(genotypes, neighbors=lenders, threads=self.threads)
        return self._forest


def _square_part(distances: Matrix, kept: NDArray[np.intp]) -> Matrix:
    return distances if len(kept) == len(distances) else distances[np.ix_(kept, kept)]
