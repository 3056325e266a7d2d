"""The classifiers that let other samples vote: 1-NN, conservative 3-NN and the tree."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.panel import Classifier, Codes, Panel, Recipe
from pgrfast.neighbors import Neighbors
from pgrfast.subtrees import SubtreeVote

# R's class::knn takes squared distances within a relative 1e-4 as tied.
_KNN_TOLERANCE = math.sqrt(1 + 1e-4) - 1


def one_nearest(panel: Panel, recipe: Recipe) -> Classifier:
    """The nearest other sample decides. All that tie for nearest vote."""
    nearest = panel.nearest_voters(recipe.metric)
    return _ballots(nearest, np.zeros_like(panel.voters), size=1).vote


def three_nearest(panel: Panel, recipe: Recipe) -> Classifier:
    """A sample and its two nearest vote, so one neighbour confirms a label and two overturn it.

    All that tie with the third vote too. The winner needs a majority, or by the paper's recipe
    all votes but one. A sample that is no voter has three neighbours.
    """
    if recipe.paper:
        nearest = panel.filled().nearest_voters("euclidean", _KNN_TOLERANCE)
        return partial(_ballots(nearest, panel.voters, 3, _KNN_TOLERANCE).vote, rule="all but one")
    return partial(
        _ballots(panel.nearest_voters(recipe.metric), panel.voters, 3).vote, rule="majority"
    )


class TreeVote:
    """The subtree rule on the neighbour-joining tree. A sample not in the tree gets no call."""

    def __init__(self, panel: Panel, recipe: Recipe) -> None:
        tree = panel.tree(recipe.metric)
        self._leaves = panel.leaves(tree)
        self._subtrees = SubtreeVote(tree)

    def __call__(self, labels: Codes) -> Codes:
        calls = np.full_like(labels, -1)
        calls[:, self._leaves] = self._subtrees.vote(labels[:, self._leaves])
        return calls


def _ballots(
    nearest: Neighbors, votes_itself: NDArray[np.bool_], size: int, tolerance: float = 0
) -> Neighbors:
    """Cut each list to `size` voters and their ties, the query first where it votes itself."""
    queries, offsets = nearest.queries, nearest.offsets
    last = np.minimum(offsets[:-1] + size - votes_itself, offsets[1:]) - 1
    kept = nearest.distances <= nearest.distances[last[queries]] * (1 + tolerance)
    own = np.flatnonzero(votes_itself & (np.diff(offsets) > 0))  # no sample confirms itself alone
    places = np.searchsorted(queries[kept], own)
    lengths = np.bincount(np.concatenate([queries[kept], own]), minlength=len(nearest))
    return Neighbors(
        np.concatenate([[0], np.cumsum(lengths)]),
        np.insert(nearest.indices[kept], places, own),
        np.insert(nearest.distances[kept], places, 0),
        nearest.n_candidates,
    )
