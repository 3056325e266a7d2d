"""Three views of how well a sample fits each species, none of which sees its own label.

- ridge: kernel ridge regression on the memberships. It weighs all references at once, and is not
  misled by a sample that is close to everyone.
- votes: the log share of the nearest references, each weighted by 1 / rank**2. It follows species
  that consist of separate populations.
- centre: minus the log distance to the species' centre. It rules out distant species, and treats
  small and large ones alike.

Memberships are references x species chances; a row of zeros is a reference without a label.
"""

import numpy as np

from pgrfast.classifiers.audit.arrays import Floats, Indices
from pgrfast.classifiers.audit.ridge import Ridge

_RIDGE_PENALTY = 0.1  # beside a kernel that is 1 on its diagonal
_VOTERS = 64  # later ranks would add 1% of the weight
_LEAST_VOTE = 1e-3
# Made-up members at a typical distance, which keep the centre of an emptied species defined.
_PRIOR_MEMBERS = 0.01
_PRIOR_PAIRS = 0.2
_LEAST_DISTANCE = 0.02  # of the typical distance: nearer than this is no further evidence


class Evidence:
    """Prepared from the distances among the references, at a cost cubic in their number."""

    def __init__(self, distances: Floats) -> None:
        self.distances = distances
        some = np.sort(distances[:: len(distances) // 256 + 1], axis=1)
        self._typical = float(np.median(some[some > 0])) if some.any() else 1.0
        self._close = float(np.median(some[:, min(2, len(distances) - 1)]))
        self._mean = distances.mean(axis=1, keepdims=True)
        self._ridge = Ridge(self._kernel(distances), _RIDGE_PENALTY)
        self._votes = _rank_weights(distances + np.diag(np.full(len(distances), np.inf, "f4")))

    def of_references(self, memberships: Floats, rows: Indices | slice) -> Floats:
        """Views x rows x species, each reference judged without its own membership."""
        own = memberships[rows]
        ridge = self._ridge.left_out(memberships, rows)
        sums = self.distances @ memberships
        centre = self._centre(memberships, sums, own, sums[rows], self._mean[rows])
        return np.stack([ridge, np.log(self._votes[rows] @ memberships + _LEAST_VOTE), centre])

    def of_others(self, memberships: Floats, distances: Floats) -> Floats:
        """Views x samples x species, given the samples' distances to the references."""
        ridge = self._kernel(distances) @ self._ridge.coefficients(memberships)
        votes = np.log(_rank_weights(distances) @ memberships + _LEAST_VOTE)
        sums, mean = self.distances @ memberships, distances.mean(axis=1, keepdims=True)
        nothing = np.zeros_like(memberships[:1])
        centre = self._centre(memberships, sums, nothing, distances @ memberships, mean)
        return np.stack([ridge, votes, centre])

    def _kernel(self, distances: Floats) -> Floats:
        kernel: Floats = np.exp(distances * np.float32(-1 / self._typical))
        kernel += 1  # an intercept
        return kernel

    def _centre(
        self, memberships: Floats, sums: Floats, own: Floats, own_sums: Floats, mean: Floats
    ) -> Floats:
        """The mean distance to the members, less half of that among them; `own` is taken out."""
        members = np.maximum(memberships.sum(axis=0) - own, 0)
        pairs = np.maximum(members**2 - (memberships**2).sum(axis=0) + own**2, 0)
        total = (sums * memberships).sum(axis=0) - 2 * own * own_sums
        among = (total + _PRIOR_PAIRS * self._close) / (pairs + _PRIOR_PAIRS)
        to = (own_sums + _PRIOR_MEMBERS * mean) / (members + _PRIOR_MEMBERS)
        # The bound holds back a species that wrong labels have made look very wide.
        to_centre = np.maximum(to - among / 2, to / 4)
        view: Floats = -np.log(to_centre + _LEAST_DISTANCE * self._typical)
        return view


def _rank_weights(distances: Floats) -> Floats:
    """Rows that sum to 1. References at the same distance share the weight of their ranks."""
    count = min(_VOTERS, distances.shape[1] - 1) or 1
    nearest = np.sort(np.partition(distances, count - 1, axis=1)[:, :count], axis=1)
    rows, columns = np.nonzero(distances <= nearest[:, -1:])
    # Distances are at most 1, so with twice the row added one sorted list serves all rows.
    keys = 2.0 * rows + distances[rows, columns]
    ordered, row_start = np.sort(keys), np.searchsorted(rows, rows)
    first, last = (np.searchsorted(ordered, keys, side) - row_start for side in ("left", "right"))
    cumulative = np.concatenate([[0], np.cumsum(np.arange(1.0, count + 1) ** -2)])
    weights = np.zeros_like(distances)
    shared = (cumulative[np.minimum(last, count)] - cumulative[first]) / (last - first)
    weights[rows, columns] = shared / cumulative[-1]
    return weights
