"""Neighbour joining beside anjl, and what surrounds it."""

import numpy as np
import pytest
from harness import THREADS, Peer

import pgrfast
from pgrfast.io.matrix import read_matrix, write_matrix
from pgrfast.subtrees import SubtreeVote

LARGE = pytest.mark.large


@pytest.fixture
def panel_distances(panel):
    """As float32, the only type that anjl takes."""

    def load(n):
        source = panel(n, 100_000)

        def write(to):
            np.save(to, pgrfast.distance(source.collection.genotypes, dtype=np.float32))

        return np.load(source.file("distances/ibs.npy", write))

    return load


def varied(d, kind):
    n, rng = len(d), np.random.default_rng(0)
    if kind == "all tied":
        return np.float32(0.3) * (1 - np.eye(n, dtype=np.float32))
    if kind == "panel":
        return d
    originals = n // 2 if kind == "half duplicates" else 1
    rows = rng.permutation(np.r_[: n // 2, rng.integers(originals, size=n // 2)])
    return d[np.ix_(rows, rows)]


@pytest.mark.parametrize(
    ("n", "kind"),
    [
        *((2000, kind) for kind in ["panel", "half duplicates", "half one clone", "all tied"]),
        *(pytest.param(10_000, k, marks=LARGE) for k in ["panel", "half duplicates", "all tied"]),
    ],
)
def test_neighbor_joining(race, panel_distances, n, kind):
    anjl = pytest.importorskip("anjl", reason="pip install anjl")
    d = varied(panel_distances(n), kind)
    anjl.dynamic_nj(d[:50, :50].copy())
    race(
        f"neighbour joining, {n:,}, {kind}",
        ours=lambda: pgrfast.neighbor_joining(d, threads=THREADS),
        peer=Peer("anjl.dynamic_nj", lambda: anjl.dynamic_nj(d), rounds=3 if n <= 2000 else 1),
        target=2,
    )


@LARGE
def test_neighbor_joining_at_20000(race, panel_distances):
    d = panel_distances(20_000)
    race("neighbour joining, 20,000, panel", lambda: pgrfast.neighbor_joining(d), rounds=1)


def test_subtree_vote(race, panel_distances):
    tree = pgrfast.neighbor_joining(panel_distances(2000))
    labels = np.random.default_rng(0).integers(20, size=(1000, 2000), dtype=np.int32)
    race("subtree vote, 2,000 x 1,000 label sets", lambda: SubtreeVote(tree).vote(labels))


@pytest.mark.parametrize("form", ["tsv", "phy"])
def test_text_matrix(race, form, tmp_path):
    d = np.random.default_rng(0).random((2000, 2000)) * (1 - np.eye(2000))
    names, path = [f"s{i}" for i in range(2000)], tmp_path / f"d.{form}"

    def write_and_read():
        write_matrix(path, d, names, force=True)
        read_matrix(path)

    race(f"write and read a 2,000 x 2,000 {form}", write_and_read)
