"""Slow, obvious versions of the tree kernels, and matrices that are hard for the fast ones."""

from collections import Counter, defaultdict

import numpy as np

from pgrfast.trees import Tree


def hollow(matrix):
    upper = np.triu(matrix, 1).astype(float)
    return upper + upper.T


def counts(n, rng, markers=8):
    bands = rng.random((n, markers)) < 0.4
    return (bands[:, None] != bands).sum(axis=2).astype(float)


def pairwise_deletion(n, rng):
    """Raw counts where a quarter of the samples are mostly missing: far from a metric."""
    calls = rng.integers(3, size=(n, 150))
    called = rng.random(calls.shape) > np.where(rng.random((n, 1)) < 0.25, 0.7, 0)
    return ((calls[:, None] != calls) & called[:, None] & called).sum(axis=2).astype(float)


def copies(n, rng, originals):
    of = rng.integers(originals, size=n)
    return hollow(rng.random((originals, originals)))[np.ix_(of, of)]


def star(n, rng):
    arms = rng.random(n)
    return hollow(arms[:, None] + arms)


MATRICES = {
    "random": lambda n, rng: hollow(rng.random((n, n))),
    "negative": lambda n, rng: hollow(rng.normal(size=(n, n))),
    "counts": counts,
    "pairwise deletion": pairwise_deletion,
    "pairs of copies": lambda n, rng: copies(n, rng, n // 2 + 1),
    "clones": lambda n, rng: copies(n, rng, 5),
    "all tied": lambda n, rng: hollow(np.full((n, n), 0.3)),
    "all zero": lambda n, rng: np.zeros((n, n)),
    "star": star,
    "ladder": lambda n, rng: hollow(abs(np.arange(n)[:, None] - np.arange(n)) + 2),
}


def names_for(n):
    return [f"s{i}" for i in range(n)]


def assert_textbook(tree, d):
    """Replay the tree's joins by the book: each must have the least Q, and the book's branches."""
    n = len(d)
    close = {"atol": 1e-10 * abs(d).max(), "rtol": 0}
    nodes, d = list(range(n)), d.astype(float)
    for parent in range(n, 2 * n - 3):
        i, j = (nodes.index(child) for child in np.flatnonzero(tree.parents == parent))
        u = d.sum(axis=1) / (len(d) - 2)
        q = d - u[:, None] - u
        np.fill_diagonal(q, np.inf)
        assert q[i, j] <= q.min() + close["atol"]
        branches = (d[i, j] + u[i] - u[j]) / 2, (d[i, j] - u[i] + u[j]) / 2
        np.testing.assert_allclose(tree.lengths[[nodes[i], nodes[j]]], branches, **close)
        d[i] = d[:, i] = (d[i] + d[j] - d[i, j]) / 2
        d[i, i], nodes[i] = 0, parent
        d = np.delete(np.delete(d, j, 0), j, 1)
        del nodes[j]
    assert tree.parents[nodes].tolist() == [2 * n - 3] * 3
    np.testing.assert_allclose(tree.lengths[nodes], d.sum(axis=1) - d.sum() / 4, **close)


def paths_and_splits(tree):
    """The distances along the tree, and each inner branch as the side without leaf 0."""
    n = len(tree.names)
    below = np.eye(len(tree.parents), n, dtype=bool)
    for node, parent in enumerate(tree.parents[:-1]):
        below[parent] |= below[node]
    paths = (below.T * tree.lengths) @ ~below
    return paths + paths.T, {tuple(np.flatnonzero(side ^ side[0])) for side in below[n:-1]}


def ladder(n, length=1.0):
    inner = np.arange(n, 2 * n - 2)
    parents = np.r_[n, inner, inner[-1], inner[1:], -1].astype(np.int32)
    return Tree(tuple(names_for(n)), parents, np.r_[np.ones(n), np.full(n - 3, length), 0])


def subtree_calls(tree, labels):
    """Walk outward from each leaf in turn."""
    n = len(tree.names)
    around = defaultdict(set)
    for node, parent in enumerate(tree.parents[:-1].tolist()):
        if node >= n and tree.lengths[node] == 0:
            links = [(child, parent) for child in around.pop(node)]
        else:
            links = [(node, parent)]
        for child, above in links:
            around[child] = around[child] - {node} | {above}
            around[above].add(child)

    def tips(node, back):
        onward = around[node] - {back}
        return [tip for other in onward for tip in tips(other, node)] if onward else [node]

    def call(query):
        back, (node,), votes, ties = query, around[query], Counter(), 0
        while node is not None and ties < 2:
            branches = sorted(((tips(b, node), b) for b in around[node] - {back}), key=size)
            outward = branches.pop()[1] if size(branches[-1]) > size(branches[-2]) else None
            new = [labels[tip] for leaves, _ in branches for tip in leaves if labels[tip] >= 0]
            votes.update(new)
            if new:
                (best, most), (_, second) = [*votes.most_common(2), (None, 0)][:2]
                if most > second:
                    return best
                ties += 1
            back, node = node, outward
        return -1

    def size(branch):
        return len(branch[0])

    return [call(query) for query in range(n)]
