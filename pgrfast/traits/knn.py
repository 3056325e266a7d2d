"""K nearest neighbours with Weka's three weightings. All samples tied with the K-th vote."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ordered_map
from pgrfast.traits.geometry import Geometry, Matrix, Space
from pgrfast.traits.model import Grid, Scorer, Scores, Signs, settings_of

Distances = NDArray[np.float64]  # 0 for identical samples, 1 for opposite homozygotes

WEIGHTINGS: dict[str, Callable[[Distances], Distances]] = {
    "uniform": np.ones_like,
    "1-d": lambda d: np.maximum(1 - d, 1e-6),
    "1/d": lambda d: 1 / (d + 0.001),
}


@dataclass(frozen=True)
class _FittedNeighbors:
    space: Space
    typical: float
    signs: Signs
    grid: Grid

    def __call__(self, new: Genotypes, threads: int) -> Scores:
        squared = np.nan_to_num(self.space.squared_distances(new, threads), nan=self.typical)
        return np.asarray(_vote(squared, self.signs, self.space.widest, self.grid)[0])


class NearestNeighbors:
    """A score is the weighted mean of the neighbours' signs."""

    def __init__(self, geometry: Geometry, grid: Grid) -> None:
        self.settings = settings_of(grid, "k", "weights")
        self._geometry, self._grid = geometry, grid
        self._widest = geometry.space.widest

    def held_out_scores(self, signs: Signs, seed: int, threads: int) -> Scores:
        def score(row: Signs) -> Scores:
            scores = np.zeros((len(self.settings), len(row)))
            squared = self._geometry.squared[row == 0]
            scores[:, row == 0] = _vote(squared, row, self._widest, self._grid)
            return scores

        return np.stack(list(ordered_map(score, signs, threads)))

    def fit(self, signs: Signs, setting: int, seed: int, threads: int) -> Scorer:
        grid = {name: [value] for name, value in self.settings[setting].items()}
        return _FittedNeighbors(self._geometry.space, self._geometry.typical, signs, grid)


def _vote(squared: Matrix, signs: Signs, widest: float, grid: Grid) -> Scores:
    """Settings x queries, from the queries' squared distances to all samples."""
    voters = np.flatnonzero(signs)
    places = np.minimum(grid["k"], len(voters)) - 1
    # Distances are not negative, so their bits sort as they do, and the lowest can carry the label.
    keys = squared.take(voters, axis=1).view(np.uint32) << 1 | (signs[voters] > 0)
    keys.sort(axis=1)
    reach = np.count_nonzero(keys <= keys[:, places.max(), None] | 1, axis=1).max(initial=1)
    limits, keys = keys[:, places].T | 1, keys[:, :reach]
    last = np.count_nonzero(keys <= limits[..., None], axis=2) - 1  # k x queries

    d = np.sqrt((keys >> 1).view(np.float32).astype(np.float64) / widest)
    weights = np.stack([WEIGHTINGS[name](d) for name in grid["weights"]])
    ayes, noes = (np.cumsum(weights * (keys & 1 == side), axis=2) for side in (1, 0))
    shares = ((ayes - noes) / (ayes + noes))[:, np.arange(len(keys)), last]
    return np.asarray(shares.swapaxes(0, 1).reshape(len(places) * len(weights), len(keys)))
