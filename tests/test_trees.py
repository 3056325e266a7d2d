import io
import itertools

import numpy as np
import pytest
from tree_twins import MATRICES, assert_textbook, hollow, ladder, names_for, paths_and_splits

from pgrfast import InputError, memory, neighbor_joining, trees
from pgrfast._kernels.nj import Joining
from pgrfast.errors import LimitError

ODD_NAMES = ["PI 123_4", "a_b", "Zea (wild), 2", "x:y;z", "[1]", "Vitis × é", "007", "1E3"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("kind", MATRICES)
def test_every_join_is_the_textbooks(kind, simd, rng):
    for n in [3, 4, 5, 9, 17, 31, 32, 33, 64, 65, 131]:
        d = MATRICES[kind](n, rng)
        assert_textbook(neighbor_joining(d), d)


@pytest.mark.parametrize("kind", MATRICES)
def test_order_threads_path_and_call_size_change_nothing(kind, simd, rng, monkeypatch):
    d, names = MATRICES[kind](150, rng), np.array(names_for(150))
    with monkeypatch.context() as portable:
        portable.setenv("PGRFAST_SIMD", "portable")
        expected = neighbor_joining(d, names, threads=1).newick(keep_negative=True)
    monkeypatch.setattr(trees, "_SETUP_CELLS", 1)
    monkeypatch.setattr(trees, "_JOIN_CELLS", 1)
    order = rng.permutation(150)
    tree = neighbor_joining(d[np.ix_(order, order)], names[order], threads=3)
    assert tree.newick(keep_negative=True) == expected


def test_order_of_unnamed_samples_changes_nothing(rng):
    d, order = hollow(rng.integers(1, 7, (40, 40))), rng.permutation(40)
    assert len(np.unique(np.sort(d), axis=0)) == 40
    paths, _ = paths_and_splits(neighbor_joining(d))
    shuffled, _ = paths_and_splits(neighbor_joining(d[np.ix_(order, order)]))
    np.testing.assert_allclose(shuffled, paths[np.ix_(order, order)], atol=1e-12)


def test_negative_branches_are_kept_but_written_as_zero():
    d = [[0, 1, 2, 2], [1, 0, 6, 6], [2, 6, 0, 1], [2, 6, 1, 0]]
    tree = neighbor_joining(d, "abcd")
    assert sorted(tree.lengths[:-1]) == [-1.5, 0.5, 0.5, 2.5, 3]
    assert "a:-1.5" in tree.newick(keep_negative=True)
    assert tree.newick() == tree.newick(keep_negative=True).replace("-1.5", "0")


@pytest.mark.parametrize("kind", ["all tied", "star"])
def test_a_star_has_inner_branches_of_exactly_zero(kind, rng):
    assert not neighbor_joining(MATRICES[kind](300, rng)).lengths[300:].any()


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e12, 1e300])
def test_any_unit_of_distance(scale, rng):
    d = MATRICES["random"](30, rng) * scale
    assert_textbook(neighbor_joining(d), d)


def test_any_array_gives_the_same_tree_and_is_left_alone(rng):
    d = MATRICES["pairwise deletion"](40, rng)
    expected = neighbor_joining(d).newick()
    strided = np.repeat(d, 2, axis=1)[:, ::2]
    for form in [d, d.astype("f4"), d.astype(">f8"), d.astype("u2"), d.T, strided]:
        before = form.copy()
        form.flags.writeable = False
        assert neighbor_joining(form).newick() == expected
        np.testing.assert_array_equal(form, before)


def test_rounding_is_not_asymmetry(rng):
    d = MATRICES["random"](40, rng)
    _, splits = paths_and_splits(neighbor_joining(d + rng.random(d.shape) * 1e-9))
    assert splits == paths_and_splits(neighbor_joining(d))[1]


@pytest.mark.parametrize("kind", ["random", "negative"])
def test_equals_scikit_bio(kind, rng):
    skbio = pytest.importorskip("skbio")
    d, names = MATRICES[kind](120, rng), names_for(120)
    theirs = skbio.tree.nj(skbio.DistanceMatrix(d, names), neg_as_zero=False)
    ours = skbio.TreeNode.read(io.StringIO(neighbor_joining(d, names).newick(keep_negative=True)))
    assert ours.compare_rfd(theirs, rooted=False) == 0
    np.testing.assert_allclose(ours.cophenet(names).data, theirs.cophenet(names).data, atol=1e-9)


def test_equals_ape(r_script, rng, tmp_path):
    d = MATRICES["pairwise deletion"](90, rng) + hollow(rng.random((90, 90)))
    np.savetxt(tmp_path / "d.txt", d, header=" ".join(names_for(90)), comments="")
    (tmp_path / "t.nwk").write_text(neighbor_joining(d, names_for(90)).newick(keep_negative=True))
    code = (
        f"setwd('{tmp_path.as_posix()}'); d <- read.table('d.txt', header=TRUE); k <- names(d);"
        "rownames(d) <- k; a <- nj(as.matrix(d)); b <- read.tree('t.nwk');"
        "cat(dist.topo(a, b), max(abs(cophenetic(a)[k, k] - cophenetic(b)[k, k])))"
    )
    other_splits, path_error = map(float, r_script("ape", code).split())
    assert other_splits == 0
    assert path_error < 1e-8


def test_names_survive_scikit_bio(rng):
    skbio = pytest.importorskip("skbio")
    names = [*ODD_NAMES, "Cox's 'Orange'", '"q"']
    tree = neighbor_joining(MATRICES["random"](len(names), rng), names)
    tips = skbio.TreeNode.read(io.StringIO(tree.newick())).tips()
    assert [tip.name for tip in tips] == [names[leaf] for leaf in tree.leaf_order]


def test_names_survive_ape(r_script, rng, tmp_path):
    tree = neighbor_joining(MATRICES["random"](len(ODD_NAMES), rng), ODD_NAMES)
    file = tmp_path / "t.nwk"
    file.write_text(tree.newick() + "\n", encoding="utf-8")
    printed = r_script("ape", f"writeLines(read.tree('{file.as_posix()}')$tip.label)")
    assert {name.strip("'") for name in printed.splitlines()} == set(ODD_NAMES)  # ape keeps quotes


@pytest.mark.parametrize("kind", ["random", "pairwise deletion", "clones", "star"])
def test_a_call_into_c_ends_after_its_effort(kind, rng):
    """So Ctrl-C acts at once, whatever the matrix."""
    joining = Joining(MATRICES[kind](200, rng), np.arange(200, dtype=np.int32))
    joining.inspect(slice(None))
    joining.arrange()
    joining.load(slice(None))
    left = [200]
    while left[-1]:
        left.append(joining.join(2000))
    assert all(before - after < 50 for before, after in itertools.pairwise(left))


def test_a_ladder_of_50000_leaves():
    tree = ladder(50_000)
    text = tree.newick()
    assert text.startswith("(" * 49_998 + "s0:1,s1:1):1,s2:1):1,")
    assert text.endswith(",s49998:1,s49999:1);")
    assert tree.coordinates()[0].max() == 49_998


def test_layout(rng):
    tree = neighbor_joining(MATRICES["random"](60, rng))
    x, y = tree.coordinates()
    place = np.argsort(tree.preorder)
    assert (place[tree.parents[:-1]] < place[:-1]).all()
    assert y[tree.leaf_order].tolist() == list(range(60))
    np.testing.assert_allclose(x[:-1] - x[tree.parents[:-1]], tree.lengths[:-1].clip(0), atol=1e-12)
    for node in range(60, 118):
        children = y[tree.parents == node]
        assert y[node] == (children.min() + children.max()) / 2


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("cells", "value", "message"),
    [
        (np.s_[[2, 9, 40, 40], [40, 40, 2, 9]], np.nan, "undefined.*Leave out 's40', as"),
        (np.s_[3, 69], np.nan, "from 's3' to 's69' is nan"),
        (np.s_[5, 6], np.inf, "from 's5' to 's6' is inf"),
        (np.s_[1, 68], 5, "not symmetric.*'s1' to 's68' is 5"),
        (np.s_[69, 64], 5, "not symmetric.*'s69' to 's64' is 5"),
        (np.s_[33, 33], 1, "'s33' to 's33' is 1, not 0"),
    ],
)
def test_a_bad_cell_is_named(cells, value, message, dtype, simd, rng):
    d = MATRICES["random"](70, rng).astype(dtype)
    d[cells] = value
    with pytest.raises(InputError, match=message):
        neighbor_joining(d, names_for(70))


@pytest.mark.parametrize(
    ("d", "names", "message"),
    [
        (np.zeros((2, 2)), None, "at least 3"),
        (np.zeros((3, 4)), None, "square"),
        (np.zeros(6), None, "squareform"),
        ([["a"] * 3] * 3, None, "numbers"),
        (np.ma.masked_equal(1 - np.eye(3), 1), None, "undefined"),
        (np.zeros((3, 3)), "ab", "2 names for 3"),
        (np.zeros((3, 3)), "aba", "more than once: 'a'"),
    ],
)
def test_bad_arguments(d, names, message):
    with pytest.raises(InputError, match=message):
        neighbor_joining(d, names)


def test_a_tree_that_cannot_fit_is_refused():
    with memory.limit("1M"), pytest.raises(LimitError, match="500 samples needs 3 MB"):
        neighbor_joining(np.zeros((500, 500)))
