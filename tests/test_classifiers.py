"""The voting classifiers against their definitions and R, and what all methods promise."""

import pickle
from collections import Counter

import numpy as np
import pytest

import pgrfast
from pgrfast import Genotypes
from pgrfast.classifiers import panel as panel_module
from pgrfast.classifiers.methods import METHODS, method_names, prepare
from pgrfast.classifiers.panel import Panel, Recipe
from pgrfast.datasets import make_collection
from pgrfast.errors import InputError


def tied_panel(seed, n=30, markers=5, missing=0.2):
    """So few markers that ties and undefined distances are common."""
    rng = np.random.default_rng(seed)
    dosage = rng.integers(3, size=(n, markers)).astype(float)
    dosage[rng.random(dosage.shape) < missing] = np.nan
    return Genotypes.from_dosage(dosage), rng


def slow_vote(distances, labels, sample, size, counts_itself):
    others = [j for j, d in enumerate(distances[sample]) if j != sample and labels[j] >= 0 <= d]
    if not others:
        return -1
    voters = others + [sample] * bool(counts_itself and labels[sample] >= 0)
    limit = sorted(distances[sample, voters])[:size][-1]
    votes = Counter(labels[j] for j in voters if distances[sample, j] <= limit)
    (winner, most), (_, second) = [*votes.most_common(2), (-1, 0)][:2]
    needed = votes.total() / 2 if counts_itself else second
    return winner if most > needed else -1


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("small_panel", [0, 4096], ids=["streamed", "from the matrix"])
def test_neighbour_votes_follow_their_definitions(seed, small_panel, monkeypatch):
    monkeypatch.setattr(panel_module, "_SMALL_PANEL", small_panel)
    g, rng = tied_panel(seed, n=[30, 3][seed % 2], missing=0.15 * seed)
    voters = rng.random(len(g)) < 0.8
    labels = np.where(voters, rng.integers(3, size=(4, len(g))), -1).astype(np.int32)
    distances = pgrfast.distance(g)
    for method, size in [("1nn", 1), ("3nn", 3)]:
        expected = [
            [slow_vote(distances, row, sample, size, size == 3) for sample in range(len(g))]
            for row in labels
        ]
        assert prepare(method, Panel(g, voters))(labels).tolist() == expected


@pytest.mark.parametrize(("markers", "least_fixed"), [(4, 20), (12, 40), (300, 50)])
def test_the_papers_3nn_equals_r_wherever_r_is_deterministic(
    r_script, tmp_path, markers, least_fixed
):
    g, rng = tied_panel(markers, n=60, markers=markers)
    labels = rng.choice(3, 60, p=[0.6, 0.3, 0.1]).astype(np.int32)
    np.savetxt(tmp_path / "x", np.column_stack([labels, g.to_dosage()]))
    printed = r_script(
        "class",
        f"""x <- read.table('{(tmp_path / "x").as_posix()}', na.strings='nan'); y <- factor(x[[1]])
        x <- sapply(x[-1], function(v) replace(v, is.na(v), median(v, na.rm=TRUE))); set.seed(1)
        cat(replicate(60, as.character(knn(x, x, y, k=3, l=2, use.all=TRUE))))""",
    )
    draws = np.array(printed.replace("NA", "-1").split(), int).reshape(60, 60)
    fixed = (draws == draws[0]).all(axis=0)
    ours = prepare("3nn", Panel(g), Recipe(paper=True))(labels[None])[0]
    assert fixed.sum() >= least_fixed
    np.testing.assert_array_equal(ours, np.where(fixed, draws[0], -1))


@pytest.fixture(scope="module")
def collection():
    made = make_collection(48, 400, 4, mislabelled=0.1, missing=0.2, drift=0.05, skew=0)
    return made.genotypes, np.unique([*made.labels.values()], return_inverse=True)[1].astype(
        np.int32
    )


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_calls_ignore_sample_order_threads_other_rows_and_pickling(collection, method, paper):
    g, codes = collection
    rng = np.random.default_rng(0)
    voters, order = rng.random(48) < 0.9, rng.permutation(48)
    labels = np.where(voters, [codes, rng.permutation(codes), codes[::-1]], -1).astype(np.int32)
    recipe = Recipe(paper, trees=50)
    calls = prepare(method, Panel(g, voters, threads=1), recipe)(labels)
    shuffled = prepare(method, Panel(g.select(order), voters[order], threads=2), recipe)
    shuffled = pickle.loads(pickle.dumps(shuffled))
    assert calls.dtype == np.int32
    np.testing.assert_array_equal(
        [shuffled(row[None, order])[0] for row in labels], calls[:, order]
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_selection_equals_a_panel_of_its_own(collection, method):
    g, codes = collection
    part, recipe = np.arange(0, 48, 2), Recipe(trees=50)
    selected = prepare(method, Panel(g).select(part), recipe)(codes[None, part])
    np.testing.assert_array_equal(
        selected, prepare(method, Panel(g.select(part)), recipe)(codes[None, part])
    )


def test_the_callers_matrix_is_used(collection):
    g, codes = collection
    by_label = (codes[:, None] != codes).astype(float)
    for method in ("1nn", "3nn", "nj"):
        calls = prepare(method, Panel(g, distances={"ibs": by_label}))(codes[None])
        np.testing.assert_array_equal(calls[0], codes)


def test_method_names_as_people_type_them():
    assert (
        method_names("3-NN, rf,nj,RF") == method_names(["3nn", "rf", "nj"]) == ("3nn", "rf", "nj")
    )
    with pytest.raises(InputError, match=r"no method 'svm'\. Choose among 3nn"):
        method_names("nb,svm")
