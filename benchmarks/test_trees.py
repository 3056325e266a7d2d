"""Neighbour joining beside anjl, and what surrounds it."""

from dataclasses import replace

import numpy as np
import pytest
from harness import THREADS, Peer, pgrfast_command

import pgrfast
from pgrfast.io.matrix import write_matrix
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
    """A panel's distances, or others of that size which are hard on pruning."""
    n, rng = len(d), np.random.default_rng(0)
    if kind == "panel":
        return d
    if kind in ("half duplicates", "half one clone"):
        originals = n // 2 if kind == "half duplicates" else 1
        rows = rng.permutation(np.r_[: n // 2, rng.integers(originals, size=n // 2)])
        return d[np.ix_(rows, rows)]
    if kind == "non-metric":  # as raw counts are when a quarter of the samples are 70% missing
        called = np.where(rng.random(n) < 0.25, 0.3, 1).astype(np.float32)
        upper = d * called * called[:, None]
    elif kind == "structureless":
        upper = rng.random((n, n), np.float32)
    elif kind == "star-like":
        arms = rng.random(n, np.float32)
        upper = arms + arms[:, None] + rng.random((n, n), np.float32) / 100
    elif kind == "all tied":
        upper = np.full_like(d, 0.3)
    upper = np.triu(upper, 1)
    return upper + upper.T


KINDS = [
    "panel",
    "half duplicates",
    "half one clone",
    "non-metric",
    "structureless",
    "star-like",
    "all tied",
]


@pytest.fixture
def race_anjl(race):
    anjl = pytest.importorskip("anjl", reason="pip install anjl")

    def run(job, d, threads=THREADS):
        anjl.dynamic_nj(d[:50, :50].copy())
        rounds = 3 if len(d) <= 2000 else 1
        race(
            f"neighbour joining, {len(d):,}, {job}",
            ours=lambda: pgrfast.neighbor_joining(d, threads=threads),
            peer=Peer(
                "anjl.dynamic_nj", lambda: anjl.dynamic_nj(d, parallel=threads > 1), 1, rounds
            ),
            target=2,
        )

    return run


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [2000, pytest.param(10_000, marks=LARGE)])
def test_neighbor_joining(race_anjl, panel_distances, n, kind):
    race_anjl(kind, varied(panel_distances(n), kind))


@pytest.mark.parametrize("n", [80, 300])
def test_few_samples(race_anjl, panel_distances, n):
    race_anjl("panel", panel_distances(n))


def test_one_thread(race_anjl, panel_distances):
    race_anjl("one thread", panel_distances(2000), threads=1)


def test_avx2(race_anjl, panel_distances, force_simd):
    force_simd("avx2")
    race_anjl("AVX2", panel_distances(2000))


@LARGE
def test_neighbor_joining_at_20000(race, panel_distances):
    d = panel_distances(20_000)
    race("neighbour joining, 20,000, panel", lambda: pgrfast.neighbor_joining(d), rounds=1)


def test_subtree_vote(race, panel_distances):
    tree = pgrfast.neighbor_joining(panel_distances(2000))
    labels = np.random.default_rng(0).integers(20, size=(1000, 2000), dtype=np.int32)
    race("subtree vote, 2,000 x 1,000 label sets", lambda: SubtreeVote(tree).vote(labels))


def test_newick(race, panel_distances):
    tree = pgrfast.neighbor_joining(panel_distances(2000))
    race("Newick, 2,000", lambda: replace(tree).newick())  # a copy has no cached layout


def test_tree_from_genotypes(race, panel, tmp_path):
    command = pgrfast_command("tree", panel(2000, 100_000).bed, "-o", tmp_path / "t.nwk", "--force")
    race("pgrfast tree, 2,000 x 100,000 bed", command)


@pytest.mark.parametrize("form", ["npy", "h5", "tsv", "phy"])
@pytest.mark.parametrize("n", [2000, pytest.param(10_000, marks=LARGE)])
@pytest.mark.parametrize("job", ["write", "tree"])
def test_matrix_file(race, panel_distances, job, n, form, tmp_path):
    d, path = panel_distances(n).astype(np.float64), tmp_path / f"d.{form}"

    def write():
        path.unlink(missing_ok=True)
        write_matrix(path, d, [f"s{i}" for i in range(n)])

    if job == "write":
        race(f"write a {n:,} x {n:,} {form}", write)
    else:
        write()
        command = pgrfast_command("tree", path, "-o", tmp_path / "t.nwk", "--force")
        race(f"pgrfast tree, {n:,} x {n:,} {form}", command)
    path.unlink()  # pytest would keep gigabytes
