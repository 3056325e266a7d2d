"""The subtree rule for new samples: each joins the references in a tree of its own."""

import numpy as np
from numpy.typing import NDArray

from pgrfast.distances import distance
from pgrfast.genotypes import Genotypes
from pgrfast.neighbors import nearest_in_matrix
from pgrfast.parallel import ordered_map, resolve_threads
from pgrfast.quality import well_called
from pgrfast.subtrees import SubtreeVote
from pgrfast.trees import joinable, neighbor_joining


class Placement:
    """The distances among labelled references, less those that are too poorly called for a tree."""

    def __init__(
        self, references: Genotypes, labels: NDArray[np.int32], metric: str, threads: int | None
    ) -> None:
        distances = distance(references, metric, threads=threads)
        kept = np.flatnonzero(well_called(references))
        kept = kept[joinable(distances[np.ix_(kept, kept)])]
        self._references, self._labels = references.select(kept), labels[kept]
        self._distances, self._metric = distances[np.ix_(kept, kept)], metric

    def calls(self, new: Genotypes, threads: int | None = None) -> NDArray[np.int32]:
        """Each sample's class by its tree, or else by its nearest references, or else -1."""
        rows = distance(new, self._metric, other=self._references, threads=threads)
        by_tree = np.fromiter(ordered_map(self._call, rows, resolve_threads(threads)), np.int32)
        by_nearest = nearest_in_matrix(rows, 1, skip_self=False).vote(self._labels)
        return np.where(by_tree >= 0, by_tree, by_nearest)

    def _call(self, row: NDArray[np.floating]) -> int:
        if len(row) < 2 or np.isnan(row).any():
            return -1
        distances = np.pad(self._distances, (0, 1))
        distances[-1, :-1] = distances[:-1, -1] = row
        vote = SubtreeVote(neighbor_joining(distances, threads=1))
        return int(vote.vote(np.append(self._labels, -1))[-1])
