import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from twins import (
    call_distance,
    calls_of,
    dosage_distance,
    genotypes_of,
    random_alleles,
    random_dosage,
)

import pgrfast
from pgrfast import Genotypes, InputError, datasets, distance
from pgrfast.comparison import METRICS

seeds = st.integers(0, 2**32)
metrics = st.sampled_from(list(METRICS))
missing_shares = st.sampled_from([0, 0.02, 0.3, 0.8])
around_words = st.sampled_from([1, 2, 7, 8, 9, 15, 16, 17, 63, 64, 65, 127, 129, 255, 256, 257])
around_strips = st.sampled_from([1, 3, 511, 512, 513, 1023, 1025])
around_chunks = st.sampled_from([2709, 2710, 4063, 4064, 4065, 8128, 8129, 8193, 33_000])


def check_against_twin(x, metric, threads):
    found = distance(Genotypes.from_dosage(x), metric, threads=threads)
    assert_array_equal(found, dosage_distance(x, x, metric))


@given(seeds, around_words, around_words, missing_shares, metrics)
def test_small_shapes(simd, seed, n_samples, n_markers, missing, metric):
    check_against_twin(random_dosage(seed, n_samples, n_markers, missing), metric, 1)


@settings(max_examples=8)
@given(seeds, around_strips, around_words, missing_shares, metrics, st.integers(1, 3))
def test_many_samples(simd, seed, n_samples, n_markers, missing, metric, threads):
    check_against_twin(random_dosage(seed, n_samples, n_markers, missing), metric, threads)


@settings(max_examples=15)
@given(seeds, around_chunks, missing_shares, metrics, st.integers(1, 3))
def test_many_markers(simd, seed, n_markers, missing, metric, threads):
    check_against_twin(random_dosage(seed, 19, n_markers, missing), metric, threads)


@settings(max_examples=10)
@given(seeds, around_strips, around_strips, missing_shares, missing_shares, metrics)
def test_query_against_reference(simd, seed, n_queries, n_references, first, second, metric):
    x, y = (
        random_dosage(seed, n_queries, 70, first),
        random_dosage(seed + 1, n_references, 70, second),
    )
    found = distance(Genotypes.from_dosage(x), metric, other=Genotypes.from_dosage(y))
    assert_array_equal(found, dosage_distance(x, y, metric))


def test_counts_past_sixteen_bits(simd):
    x = np.zeros((5, 200_000))
    x[:2], x[4, ::3] = 2, np.nan
    check_against_twin(x, "ibs", 1)


@pytest.mark.parametrize("metric", METRICS)
def test_polyploid_mixed_and_multiallelic_calls(simd, metric):
    alleles = random_alleles(3, 9, 40)
    calls = calls_of(alleles)
    expected = [[call_distance(calls, i, j, metric) for j in range(9)] for i in range(9)]
    assert_allclose(distance(genotypes_of(alleles), metric), expected, rtol=1e-14)
    apart = distance(genotypes_of(alleles[:, :4]), metric, other=genotypes_of(alleles[:, 4:]))
    assert_allclose(apart, np.array(expected)[:4, 4:], rtol=1e-14)


def test_markers_with_hundreds_of_genotypes(simd):
    alleles = random_alleles(5, 600, 6, ploidies=(2,), max_alleles=60)
    genotypes, calls = genotypes_of(alleles), calls_of(alleles)
    assert max(coding.n_planes for coding in genotypes.backing.codings) > 8
    expected = [call_distance(calls, 0, j, "ibs") for j in range(600)]
    assert_array_equal(distance(genotypes)[0], expected)


def test_homozygotes_of_two_other_alleles_differ():
    genotypes = genotypes_of(np.array([[[1, 1], [2, 2], [0, 0]]]))
    for metric in ("ibs", "mismatch", "euclidean"):
        assert distance(genotypes, metric)[0, 1] == distance(genotypes, metric)[0, 2] > 0


@pytest.mark.parametrize("metric", METRICS)
def test_no_shared_marker_is_undefined_and_duplicates_are_zero(simd, metric):
    nan = np.nan
    found = distance(Genotypes.from_dosage([[1, nan], [nan, 2], [nan, nan], [1, nan]]), metric)
    assert np.isnan(found[0, 1])
    assert np.isnan(found[2]).all()
    assert found[0, 3] == 0


def test_min_shared_and_dtype():
    genotypes = Genotypes.from_dosage([[0, 1, 2], [0, 2, -1], [1, -1, -1]])
    found = distance(genotypes, min_shared=2, dtype=np.float32)
    assert found.dtype == np.float32
    assert_array_equal(found[0], [0, 0.25, np.nan])


def test_order_of_samples_and_markers_changes_nothing():
    genotypes = genotypes_of(random_alleles(1, 40, 300))
    rng = np.random.default_rng(0)
    order = rng.permutation(40)
    shuffled = genotypes.select(order, rng.permutation(300))
    assert_array_equal(distance(shuffled), distance(genotypes)[np.ix_(order, order)])


def test_a_store_gives_the_same_distances(tmp_path):
    genotypes = Genotypes.from_dosage(random_dosage(0, 2100, 600))
    genotypes.save(tmp_path / "panel.h5")
    assert_array_equal(distance(pgrfast.read(tmp_path / "panel.h5")), distance(genotypes))


def test_other_genotypes_are_aligned_by_marker():
    genotypes = datasets.make_collection(20, 60, 2).genotypes
    shared = genotypes[:, 10:50]
    found = distance(genotypes[:5, :50], other=genotypes[5:, :9:-1])
    assert_array_equal(found, distance(shared)[:5, 5:])


def test_mistakes_are_named():
    genotypes = Genotypes.from_dosage([[0, 1]])
    with pytest.raises(InputError, match="ibs, mismatch"):
        distance(genotypes, "manhattan")
    with pytest.raises(InputError, match="from_dosage"):
        distance(np.zeros((2, 2)))
    with pytest.raises(InputError, match="share no marker"):
        distance(genotypes, other=Genotypes.from_dosage([[0, 1, 2]]))


def test_ibs_equals_plink(tmp_path, outside):
    genotypes = datasets.make_collection(70, 900, missing=0.2).genotypes
    datasets.write_bed(genotypes, tmp_path / "p.bed")
    arguments = ["--distance", "square", "bin", "1-ibs", "flat-missing"]
    outside("plink1.9", "--bfile", tmp_path / "p", *arguments, "--out", tmp_path / "p")
    expected = np.fromfile(tmp_path / "p.mdist.bin").reshape(70, 70)
    assert_allclose(distance(pgrfast.read(tmp_path / "p.bed")), expected, atol=1e-12)


@pytest.mark.parametrize(("metric", "method"), [("count", "pairwise"), ("mismatch", "percentage")])
def test_count_and_mismatch_equal_ape(tmp_path, r_script, metric, method):
    x = random_dosage(2, 25, 300)
    np.savetxt(tmp_path / "x.txt", x)
    printed = r_script(
        "ape",
        f"x <- as.matrix(read.table('{tmp_path}/x.txt', na.strings='nan'));"
        f"d <- dist.gene(x, method='{method}', pairwise.deletion=TRUE);"
        "write.table(as.matrix(d), row.names=FALSE, col.names=FALSE)",
    )
    assert_allclose(distance(Genotypes.from_dosage(x), metric), np.loadtxt(io.StringIO(printed)))


def test_euclidean_and_jaccard_equal_scikit_learn_and_scipy():
    from scipy.spatial.distance import cdist
    from sklearn.metrics.pairwise import nan_euclidean_distances

    x = random_dosage(4, 30, 200)
    expected = nan_euclidean_distances(x)
    assert_allclose(distance(Genotypes.from_dosage(x), "euclidean"), expected, atol=1e-6)
    bands = x > 0
    found = distance(Genotypes.from_dosage(bands, dominant=True), "jaccard")
    assert_allclose(found, cdist(bands, bands, "jaccard"))
