import pickle
import tracemalloc

import numpy as np
import pytest
from tree_twins import MATRICES, ladder, subtree_calls

from pgrfast import InputError, neighbor_joining
from pgrfast.subtrees import SubtreeVote


@pytest.mark.parametrize("kind", MATRICES)
def test_votes_equal_a_walk_from_each_leaf(kind):
    rng = np.random.default_rng(1)
    for n in [3, 4, 5, 6, 7, 8, 12, 21, 40]:
        tree = neighbor_joining(MATRICES[kind](n, rng))
        labels = rng.integers([[2], [3], [4], [9]] * 3, size=(12, n))
        labels[rng.random(labels.shape) < np.repeat([0, 0.3, 0.85], 4)[:, None]] = -1
        expected = [subtree_calls(tree, row.tolist()) for row in labels]
        assert SubtreeVote(tree).vote(labels).tolist() == expected


def test_a_leaf_does_not_vote_on_itself_and_duplicates_vote_together():
    places = np.array([0, 0, 0, 0, 9, 9, 9, 9, 9])
    voter = SubtreeVote(neighbor_joining(abs(places[:, None] - places)))
    for odd in range(4):
        labels = np.array([0] * 4 + [1] * 5)
        labels[odd] = 1
        assert voter.vote(labels).tolist() == [0] * 4 + [1] * 5


def test_no_labels_give_no_calls():
    voter = SubtreeVote(ladder(9))
    assert (voter.vote(np.full((2, 9), -1)) == -1).all()
    assert voter.vote(np.empty((0, 9))).shape == (0, 9)


def test_threads_and_pickling_change_nothing():
    rng = np.random.default_rng(2)
    voter = SubtreeVote(neighbor_joining(MATRICES["counts"](200, rng)))
    labels = rng.integers(-1, 4, size=(3000, 200))
    calls = pickle.loads(pickle.dumps(voter)).vote(labels, threads=3)
    np.testing.assert_array_equal(calls, [voter.vote(row) for row in labels])


@pytest.mark.parametrize("inner_length", [1, 0], ids=["ladder", "star"])
def test_memory_is_linear(inner_length):
    n = 20_000
    labels = np.full(n, -1)
    labels[[0, 1]] = 7
    tracemalloc.start()
    calls = SubtreeVote(ladder(n, inner_length)).vote(labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (calls == 7).all()
    assert peak < 2000 * n


def test_labels_must_match_the_leaves():
    with pytest.raises(InputError, match="9 leaves"):
        SubtreeVote(ladder(9)).vote([[0, 1]])
