"""Name each leaf by the vote of the subtrees around it, wherever the tree's root may be.

Inner branches of length zero are contracted, so that duplicates vote together. At a leaf's node,
the branch with strictly the most tips leads outward and the tips of the others vote; if none is
largest, all vote and the walk ends. A tie moves the vote one node outward, and a second tie is
ambiguous. A leaf never votes on itself, and a node that adds no labelled tip is passed over.

Each step of any walk crosses a branch, and its voters are all the leaves behind that branch. So
there are at most two ballots per branch, which all leaves share (csrc/subtree_vote.h).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgrfast._kernels.nj import subtree_vote
from pgrfast.errors import InputError
from pgrfast.parallel import ordered_map, ranges, resolve_threads
from pgrfast.trees import Tree

_LABELS_PER_CALL = 1 << 18

_Indices = NDArray[np.intp]


class SubtreeVote:
    """The subtree rule, prepared once for a tree.

    Memory is linear in the leaves, and a vote on all of them takes at most n log n steps.

    >>> from pgrfast.trees import neighbor_joining
    >>> places = np.array([0, 1, 2, 20, 21, 22])
    >>> tree = neighbor_joining(abs(places[:, None] - places))
    >>> SubtreeVote(tree).vote([[0, 0, -1, -1, 1, 1]])
    array([[0, 0, 0, 1, 1, 1]], dtype=int32)
    """

    def __init__(self, tree: Tree) -> None:
        n = len(tree.names)
        steps = _steps(tree)
        onward = _onward(steps)
        first = onward[:n]
        order = _counting_order(first, onward, steps.behind)
        place = np.full(len(onward), -1, np.int32)
        place[order] = np.arange(len(order))
        wider = np.where(order == len(onward) - 1, -1, place[onward[order]])
        self._ring = tree.leaf_order
        self._first = place[first]
        self._ballots = np.column_stack([steps.start[order], steps.behind[order], wider])
        self._ballots = self._ballots.astype(np.int32)

    def vote(self, labels: ArrayLike, threads: int | None = 1) -> NDArray[np.int32]:
        """Calls for class codes of shape (replicates, leaves); -1 is unlabelled or ambiguous."""
        codes = np.ascontiguousarray(labels, np.int32)
        n = len(self._ring)
        if codes.shape[-1] != n:
            raise InputError(f"The tree has {n:,} leaves, but the labels have shape {codes.shape}.")
        rows = codes.reshape(-1, n)
        calls = np.empty_like(rows)

        def vote_on(part: slice) -> None:
            subtree_vote(self._ring, self._first, self._ballots, rows[part], calls[part])

        parts = ranges(len(rows), _LABELS_PER_CALL // n)
        list(ordered_map(vote_on, parts, resolve_threads(threads) if len(parts) > 1 else 1))
        return calls.reshape(codes.shape)


class _Steps(NamedTuple):
    """Each branch crossed upward (those of the leaves first), then each crossed downward.

    `start` and `behind` give the leaves left behind as a stretch of the ring. They have one more
    entry, for the end of a walk, where all leaves vote.
    """

    origin: _Indices
    target: _Indices
    start: _Indices
    behind: _Indices


def _steps(tree: Tree) -> _Steps:
    n, parents = len(tree.names), tree.parents
    contracted = n + np.flatnonzero(tree.lengths[n:-1] == 0)
    merged_into = np.arange(len(parents))
    for node in reversed(contracted.tolist()):
        merged_into[node] = merged_into[parents[node]]
    lower = np.delete(np.arange(len(parents) - 1), contracted)
    upper = merged_into[parents[lower]]
    first, tips = tree.first_tip[lower], tree.tips[lower]
    return _Steps(
        origin=np.concatenate([lower, upper]),
        target=np.concatenate([upper, lower]),
        start=np.concatenate([first, (first + tips) % n, [0]]),
        behind=np.concatenate([tips, n - tips, [n]]),
    )


def _onward(steps: _Steps) -> _Indices:
    """The step after each: into the strictly largest branch but the way back, or else the end."""
    end = len(steps.origin)
    by_node = np.concatenate([np.lexsort((steps.behind[:end], steps.origin)), [end, end]])
    at = np.searchsorted(steps.origin[by_node[:end]], steps.target)
    largest, second, third = by_node[at], by_node[at + 1], by_node[at + 2]
    back = np.roll(np.arange(end), end // 2)
    best = np.where(largest == back, second, largest)
    rival = np.where((largest == back) | (second == back), third, second)
    # An inner node has three branches or more. No walk steps into a leaf, which has fewer.
    return np.append(np.where(steps.behind[best] < steps.behind[rival], best, end), end)


def _counting_order(first: _Indices, onward: _Indices, behind: _Indices) -> _Indices:
    """The steps that some walk takes, each straight after the largest that leads to it.

    Every step then inherits most of its counts, and still comes before its onward step.
    """
    following, end = onward.tolist(), len(onward) - 1
    reached = {*first.tolist(), end}
    walked, heir = [], {}
    for step in np.argsort(behind)[:-1].tolist():
        if step in reached:
            walked.append(step)
            reached.add(following[step])
            heir[following[step]] = step
    order = []
    for top in [*(step for step in walked if heir[following[step]] != step), end]:
        chain = [top]
        while chain[-1] in heir:
            chain.append(heir[chain[-1]])
        order += reversed(chain)
    return np.array(order)
