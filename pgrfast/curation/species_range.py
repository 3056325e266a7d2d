"""Whether a sample lies within the range of the species that it is most like.

The rule chooses among the labelled species, so it is sure of the nearest one even when the true
species is absent. Here a sample's distance to the members is set beside the members' own, twice:
to all of them, and to the nearest few, which shows a stranger to a species of distinct populations.
"""

import numpy as np

from pgrfast.classifiers.audit.arrays import Codes, Indices, Matrix

# In standard deviations beyond the usual member of a species.
TYPICAL, AT_THE_EDGE, OUTSIDE = 1, 2.5, 4

_NEAREST_FEW = 3
_MOST_MEMBERS = 1000
# Deviations are of log distances, so they are shares of the distance.
_LEAST_DEVIATION = 0.02  # another batch of calls can differ by this much
_BORROWED_MEMBERS = 6  # the weight of the whole collection's deviation in a species' own
_UPPER, _UPPER_IN_DEVIATIONS = 0.9, 1.28  # the upper tail is the longer one


def excess(
    distances: Matrix, members: Codes, called: Indices, rows: Indices, like: Indices
) -> Matrix:
    """By how many standard deviations each of `rows` is too far from the species it is `like`.

    `members` has the species of each sample that stands for one, and else -1.
    """
    found = np.zeros(len(rows))
    if not len(rows):
        return found
    groups = {code: np.flatnonzero(members == code) for code in np.unique(members[members >= 0])}
    groups = {code: group[:: len(group) // _MOST_MEMBERS + 1] for code, group in groups.items()}
    within = {
        code: np.sort(distances[np.ix_(group, group)])[:, 1:]
        for code, group in groups.items()
        if len(group) > 1
    }
    if not within:
        return found
    for most in (_NEAREST_FEW, len(members)):
        own = {code: _log_mean(ascending, most) for code, ascending in within.items()}
        pooled = _deviation(np.concatenate([logs - np.median(logs) for logs in own.values()]))
        usual = np.median(np.concatenate([*own.values()]))
        for code in groups.keys() & like.tolist():
            group, asked = groups[code], like == code
            centre = np.median(own[code]) if code in own else usual
            deviation = _deviation(own[code] - centre) if code in own else pooled
            weights = len(group) - 1, _BORROWED_MEMBERS
            variance = np.average([deviation**2, pooled**2], weights=weights)
            variance *= 1 + 4 / len(group)  # a few members say little about where a species ends
            # What having fewer calls than the members adds, as for a binomial share.
            sparseness = (1 / called[rows[asked]] - 1 / np.median(called[group])).clip(0)
            variance = max(variance, _LEAST_DEVIATION**2) + sparseness / np.exp(centre) / 2
            logs = _log_mean(np.sort(distances[np.ix_(rows[asked], group)]), most)
            found[asked] = np.maximum(found[asked], (logs - centre) / np.sqrt(variance))
    return found


def _log_mean(ascending: Matrix, most: int) -> Matrix:
    logs: Matrix = np.log(np.maximum(ascending[:, :most].mean(axis=1), 1e-6))
    return logs


def _deviation(centred: Matrix) -> float:
    return float(np.quantile(centred, _UPPER)) / _UPPER_IN_DEVIATIONS
