from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from twins import random_dosage

from pgrfast import Genotypes, InputError, distance, memory, nearest_neighbors
from pgrfast.errors import LimitError
from pgrfast.neighbors import nearest_in_matrix

seeds = st.integers(0, 2**32)
sizes = st.sampled_from([1, 2, 3, 15, 16, 17, 33, 100])


def slow_nearest(matrix, k, among, skip_self, tolerance=0):
    lists = []
    for query, row in enumerate(matrix):
        allowed = among & ~np.isnan(row) & ((np.arange(len(row)) != query) | (not skip_self))
        ranked = np.flatnonzero(allowed)[np.argsort(row[allowed], kind="stable")]
        bound = row[ranked[:k][-1]] * (1 + tolerance) if len(ranked) else 0
        lists.append(ranked[row[ranked] <= bound].tolist())
    return lists


def slow_vote(votes, rule):
    ranking = [*Counter(v for v in votes if v >= 0).most_common(), (-1, 0), (-1, 0)]
    (leader, most), (_, second) = ranking[:2]
    total = sum(count for _, count in ranking)
    enough = {"plurality": True, "majority": most > total / 2, "all but one": most >= total - 1}
    return leader if most > second and enough[rule] else -1


def as_lists(neighbors):
    return [indices.tolist() for indices, _ in neighbors]


@given(seeds, sizes, sizes, st.integers(1, 20), st.sampled_from([1, 3, 1000]), st.booleans())
def test_matrix_against_twin(simd, seed, n_rows, n_columns, k, n_levels, skip_self):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(n_levels, size=(n_rows, n_columns)).astype(np.float32)
    matrix[rng.random(matrix.shape) < 0.1] = np.nan
    among, tolerance = rng.random(n_columns) < 0.8, rng.choice([0, 0.25])
    found = nearest_in_matrix(matrix, k, among=among, skip_self=skip_self, tolerance=tolerance)
    assert as_lists(found) == slow_nearest(matrix, k, among, skip_self, tolerance)
    assert_array_equal(found.distances, matrix[found.queries, found.indices])


@settings(max_examples=4)
@given(seeds, st.sampled_from([1030, 2100]), st.sampled_from([4, 60]), st.integers(1, 3))
def test_tiles_against_twin(simd, seed, n_samples, n_markers, threads):
    x = random_dosage(seed, n_samples, n_markers)
    x[5] = np.nan
    genotypes = Genotypes.from_dosage(x)
    among = np.random.default_rng(seed).random(n_samples) < 0.9
    found = nearest_neighbors(genotypes, 3, among=among, threads=threads)
    assert as_lists(found) == slow_nearest(distance(genotypes), 3, among, skip_self=True)


def test_query_against_reference():
    queries, reference = (Genotypes.from_dosage(random_dosage(n, n, 50)) for n in (7, 1100))
    expected = slow_nearest(distance(queries, other=reference), 2, np.ones(1100, bool), False)
    assert as_lists(nearest_neighbors(queries, 2, other=reference)) == expected


def test_a_poorly_called_sample_is_not_everyones_neighbor():
    x = random_dosage(0, 30, 200, missing=0)
    x[:, 0], x[0, 1:] = 0, np.nan
    genotypes = Genotypes.from_dosage(x)
    assert all(0 in near for near in as_lists(nearest_neighbors(genotypes, among=[True] * 30))[1:])
    assert 0 not in nearest_neighbors(genotypes).indices


def test_any_number_of_ties(simd):
    found = nearest_neighbors(Genotypes.from_dosage(np.ones((1200, 5))), 2)
    assert (np.diff(found.offsets) == 1199).all()
    assert (found.vote([0] * 700 + [1] * 500, "majority") == 0).all()


def test_ties_past_the_memory_limit_are_refused():
    with memory.limit("1M"), pytest.raises(LimitError, match="tie"):
        nearest_in_matrix(np.zeros((1000, 1000)), 1)


@given(seeds, sizes, st.integers(1, 6), st.sampled_from(["plurality", "majority", "all but one"]))
def test_votes_against_twin(seed, n, k, rule):
    rng = np.random.default_rng(seed)
    found = nearest_in_matrix(rng.integers(8, size=(n, n)).astype(float), k)
    labels = rng.integers(-1, 3, (4, n))
    expected = [[slow_vote(row[voters], rule) for voters in as_lists(found)] for row in labels]
    assert found.vote(labels, rule).tolist() == expected


def test_mistakes_are_named():
    genotypes = Genotypes.from_dosage(np.eye(3))
    with pytest.raises(InputError, match="k is a whole"):
        nearest_neighbors(genotypes, 0)
    with pytest.raises(InputError, match="mask"):
        nearest_neighbors(genotypes, among=[0, 1])
    with pytest.raises(InputError, match="label for each"):
        nearest_neighbors(genotypes).vote([0])
