"""Groups of samples that are one genotype, but for errors in the calls.

No single cut-off does this: replicates of a diverse species differ by more than distinct plants of
an inbred one. A group is a single-linkage cluster that is

- tight beside the usual distance within its species, so an inbred species is not one group;
- well apart from its nearest outsider, so a chain of close relatives is not;
- tighter than chance would make it with this many markers.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pgrfast.classifiers.audit.arrays import Codes, Indices, Matrix

_TIGHT = 0.2
_APART = 2.5
_CHANCE_MATCHES = 0.01  # per sample
_LEAST_SPREAD = 0.01  # of the collection's; a species with less consists of copies
_ASSUMED_SPREAD = 0.01  # where the collection shows none
_SAMPLED = 64  # members that stand for a larger set


class Linkage:
    """Samples in the order in which Prim's algorithm reaches them, and the length of each link.

    Every single-linkage cluster is a run of this order. Time is quadratic and memory linear.
    """

    def __init__(self, distances: Matrix, samples: Indices) -> None:
        self.order = np.empty_like(samples)
        self.links = np.full(len(samples) + 1, np.inf)  # links[i] comes before order[i]
        reach = np.full(len(samples), np.inf, distances.dtype)
        done = np.zeros_like(reach)
        latest = 0
        for step in range(len(samples)):
            self.order[step], self.links[step] = samples[latest], reach[latest]
            done[latest] = reach[latest] = np.inf
            np.minimum(reach, distances[samples[latest]].take(samples) + done, out=reach)
            latest = int(reach.argmin())

    def clusters_apart(self, longest: float) -> Iterator[slice]:
        """Clusters of links up to `longest` that are well apart; a cluster before its parts."""
        cuts = np.flatnonzero(self.links > longest)
        pending = [(a, b) for a, b in pairwise(cuts) if b - a > 1]
        while pending:
            start, stop = pending.pop()
            inner = self.links[start + 1 : stop]
            if min(self.links[start], self.links[stop]) > _APART * inner.max():
                yield slice(start, stop)
            cuts = np.concatenate(
                [[start], start + 1 + np.flatnonzero(inner == inner.max()), [stop]]
            )
            wide = np.flatnonzero(np.diff(cuts) > 1)
            pending += zip(cuts[wide], cuts[wide + 1], strict=True)


def find_duplicates(
    distances: Matrix,
    linkage: Linkage,
    labels: Codes,
    called: Indices,
    markers: int,
    tight: float = _TIGHT,
) -> list[Indices]:
    """The groups, each led by its best-called labelled sample. `called` counts calls by sample."""
    spread = spread_by_label(distances, linkage.order, labels)
    spread[spread == 0] = _ASSUMED_SPREAD
    size = np.bincount(labels[linkage.order] % len(spread), minlength=len(spread))
    grouped = np.zeros(len(labels), bool)
    groups = []
    for run in linkage.clusters_apart(tight * spread.max()):
        members = linkage.order[run]
        if grouped[members[0]]:
            continue
        votes = np.bincount(labels[members][labels[members] >= 0], minlength=len(spread))
        label = np.argmax(spread * (votes == votes.max())) if votes.any() else -1
        width = float(_among(distances, members).max())
        shared = np.median(called[members]) ** 2 / markers
        if width <= tight * spread[label] and (
            shared * _divergence(width, spread[label]) >= np.log(size[label] / _CHANCE_MATCHES)
        ):
            grouped[members] = True
            groups.append(members[np.lexsort((-called[members], labels[members] < 0))])
    return groups


def spread_by_label(distances: Matrix, samples: Indices, labels: Codes) -> Matrix:
    """The median distance within each species, and last the collection's, for the unlabelled."""
    members = [samples[labels[samples] == code] for code in range(labels.max() + 1)]
    size = np.array([len(some) for some in members])
    own = np.array([np.median(_among(distances, m)) if len(m) > 1 else 0 for m in members])
    usual = np.median(np.repeat(own, size - (size > 0))) if size.max() > 1 else 0
    # A species of two or three may be nothing but copies, so it borrows from the collection.
    borrowed = usual * np.maximum(2 / np.maximum(size * (size - 1), 2), _LEAST_SPREAD)
    return np.append(np.maximum(own, borrowed), usual)


def _among(distances: Matrix, members: Indices) -> Matrix:
    some = members[:: -(-len(members) // _SAMPLED)]
    pairs: Matrix = distances[some[:, None], some][~np.tri(len(some), dtype=bool)]
    return pairs


def _divergence(seen: float, expected: float) -> float:
    """Minus the log chance, per marker, of so small a share of differences (Chernoff's bound)."""
    seen, expected = np.clip([seen, expected], 1e-12, 1 - 1e-12)
    return float(seen * np.log(seen / expected) + (1 - seen) * np.log((1 - seen) / (1 - expected)))
