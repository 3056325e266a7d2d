"""K nearest neighbours with Weka's three weightings. All samples tied with the K-th vote."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pgrfast.parallel import check_cancelled, ordered_map
from pgrfast.traits.geometry import Geometry, strips
from pgrfast.traits.model import Grid, Job, Matrix, Scorer, Scores, Signs, settings_of

Distances = NDArray[np.float64]  # 0 for identical samples, 1 for opposite homozygotes

WEIGHTINGS: dict[str, Callable[[Distances], Distances]] = {
    "uniform": np.ones_like,
    "1-d": lambda d: np.maximum(1 - d, 1e-6),
    "1/d": lambda d: 1 / (d + 0.001),
}


class NearestNeighbors:
    """A score is the weighted mean of the neighbours' signs."""

    def __init__(self, geometry: Geometry, grid: Grid) -> None:
        self.settings = settings_of(grid, "k", "weights")
        self._geometry, self._grid = geometry, grid
        self._widest = geometry.space.widest

    def held_out_scores(self, signs: Signs, job: Job) -> Scores:
        def score(row: Signs) -> Scores:
            scores, held_out = np.zeros((len(self.settings), len(row))), np.flatnonzero(row == 0)
            for part in strips(len(held_out), len(row)):
                check_cancelled()
                squared = self._geometry.squared[held_out[part]]
                scores[:, held_out[part]] = _vote(squared, row, self._widest, self._grid)
            job.advance(1)
            return scores

        return np.stack(list(ordered_map(score, signs, job.threads)))

    def fit(self, signs: Signs, setting: int, job: Job) -> Scorer:
        grid = {name: [value] for name, value in self.settings[setting].items()}
        return self._geometry.scorer(partial(_vote_once, signs, self._widest, grid))


def _vote_once(signs: Signs, widest: float, grid: Grid, squared: Matrix) -> Scores:
    return _vote(squared, signs, widest, grid).ravel()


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
