"""The bit kernels, and packing and selecting calls."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from twins import calls_of, genotypes_of, random_alleles, random_dosage, unpacked

from pgrfast import Genotypes, InputError, blocks
from pgrfast._kernels import pack
from pgrfast._kernels.codes import dosage_to_codes
from pgrfast._kernels.core import simd_path
from pgrfast.calls import Calls
from pgrfast.coding import Coding

seeds = st.integers(0, 2**32)
lengths = st.sampled_from([0, 1, 7, 8, 9, 63, 64, 65, 255, 256, 257, 511, 512, 513, 1100])


def packed(flags):
    return np.packbits(flags, axis=1, bitorder="little")


@given(seeds, lengths, lengths)
def test_transpose_and_count_bits(simd, seed, n_rows, n_columns):
    flags = np.random.default_rng(seed).random((n_rows, n_columns)) < 0.4
    assert_array_equal(pack.transpose_bits(packed(flags), n_columns), packed(flags.T))
    assert_array_equal(pack.count_row_bits(packed(flags)), flags.sum(1))


@given(seeds, lengths)
def test_bed_to_planes(simd, seed, n_samples):
    bed = np.random.default_rng(seed).integers(256, size=(5, (n_samples + 3) // 4), dtype=np.uint8)
    pairs = (bed[:, :, None] >> [0, 2, 4, 6] & 3).reshape(5, -1)[:, :n_samples]
    codes = np.array([3, 0, 2, 1])[pairs]
    planes = pack.bed_to_planes(bed, n_samples)
    assert_array_equal(planes[0::2], packed(codes & 1))
    assert_array_equal(planes[1::2], packed(codes & 2))


@given(seeds, lengths, st.sampled_from([3, 8, 11]), st.sampled_from("CF"))
def test_codes_to_planes_and_back(simd, seed, n_samples, most_bits, order):
    rng = np.random.default_rng(seed)
    widths = rng.integers(1, most_bits + 1, size=9, dtype=np.int32)
    codings = [Coding(tuple((k,) for k in range(2**width - 1))) for width in widths]
    codes = rng.integers(2 ** widths[:, None], size=(9, n_samples))
    calls = Calls.from_codes(codes.astype("u2", order), codings, np.arange(9, dtype=np.int32))
    bits = [
        row >> bit & 1 for row, width in zip(codes, widths, strict=True) for bit in range(width)
    ]
    assert_array_equal(calls.planes, packed(np.array(bits)))
    assert_array_equal(calls.to_codes(), codes)


@given(seeds, lengths, st.sampled_from(["i1", "i8", "f4", "f8"]))
def test_dosage_to_codes(simd, seed, length, dtype):
    rng = np.random.default_rng(seed)
    valid = [0, 1, 2, 127, -1, -9, -128]
    invalid = {"i1": [], "i8": [255, 256, 2**40]}.get(dtype, [0.5, 1e-30, 254.5, 256, 2e30, np.inf])
    if "f" in dtype:
        valid += [-0.0, 254, np.nan, -np.nan, -0.5, -np.inf]
    dosage = rng.choice(valid, (3, length)).astype(dtype)
    expected = np.where(dosage >= 0, dosage.astype(float) + 1, 0)
    codes, largest = dosage_to_codes(dosage)
    assert_array_equal(codes, expected)
    assert largest == expected.max(initial=1) - 1
    for value in invalid if length else ():
        spoiled = dosage.copy()
        spoiled[rng.integers(3), rng.integers(length)] = value
        assert dosage_to_codes(spoiled)[1] == 255


def test_the_forced_path_is_used_and_an_unknown_one_refused(simd, monkeypatch):
    assert simd_path() == simd
    monkeypatch.setenv("PGRFAST_SIMD", "mmx")
    with pytest.raises(InputError, match="portable"):
        simd_path()


@given(seeds, st.integers(1, 70), st.integers(1, 20))
def test_every_kind_of_call_survives_packing(seed, n_samples, n_markers):
    alleles = random_alleles(seed, n_samples, n_markers)
    genotypes, calls = genotypes_of(alleles), calls_of(alleles)
    assert unpacked(genotypes) == calls
    dosage = [[np.count_nonzero(c) if c else np.nan for c in marker] for marker in calls]
    assert_array_equal(genotypes.to_dosage().T, dosage)
    assert_array_equal(genotypes.called_per_sample, (~np.isnan(dosage)).sum(0))
    assert_array_equal(genotypes.calls().called_per_marker(), (~np.isnan(dosage)).sum(1))


def test_wide_markers_do_not_widen_the_rest():
    alleles = random_alleles(0, 80, 100, ploidies=(2,), max_alleles=2)
    alleles[50] = np.arange(160).reshape(80, 2) % 40
    assert genotypes_of(alleles).calls().planes.shape == (2 * 99 + 5, 10)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f8", "i1", "i2", "i4", "i8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_dosage_of_any_type_and_order(dtype, order):
    x = random_dosage(0, 70, 130)
    given_x = x if "f" in dtype else np.nan_to_num(x, nan=-9)
    genotypes = Genotypes.from_dosage(np.array(given_x, dtype, order=order))
    assert_array_equal(genotypes.to_dosage(), x)
    assert genotypes.calls().planes.nbytes == 2 * 130 * 9


def test_dosage_from_views_masks_and_frames():
    x = random_dosage(1, 30, 40)
    assert_array_equal(Genotypes.from_dosage(x[::-2, ::3]).to_dosage(), x[::-2, ::3])
    masked = np.ma.array(np.nan_to_num(x).astype(int), mask=np.isnan(x))
    for form in (masked, pd.DataFrame(x), pd.DataFrame(x).astype("Int8"), x.tolist()):
        assert_array_equal(Genotypes.from_dosage(form).to_dosage(), x)
    assert np.isnan(Genotypes.from_dosage([[-0.5, -np.inf]]).to_dosage()).all()


def test_ploidy_follows_the_largest_dosage_unless_given():
    def ploidy(dosage, **options):
        return len(Genotypes.from_dosage([dosage], **options).backing.codings[0].genotypes[0])

    assert [ploidy([0, 1]), ploidy([0, 3]), ploidy([6]), ploidy([0, 3], ploidy=3)] == [2, 4, 6, 3]


@pytest.mark.parametrize(
    ("dosage", "options", "message"),
    [
        ([[0, 0.5]], {}, "whole number"),
        ([[0, np.inf]], {}, "above the largest ploidy"),
        (np.array([[255]], np.uint8), {}, "above the largest ploidy"),
        ([[3]], {"ploidy": 2}, "ploidy is 2"),
        ([[2]], {"dominant": True}, "0 or 1"),
        ([0, 1], {}, "samples x markers"),
        ([["A"]], {}, "numbers"),
        ([[0, 1]], {"samples": ["a", "b"]}, "Samples are rows"),
        ([[0], [1]], {"samples": ["a", "a"]}, "more than once: 'a'"),
    ],
)
def test_bad_dosage_is_named(dosage, options, message):
    with pytest.raises(InputError, match=message):
        Genotypes.from_dosage(dosage, **options)


@given(seeds)
def test_select_across_blocks(monkeypatch, seed):
    monkeypatch.setattr(blocks, "_CALLS_PER_BLOCK", 1)
    rng = np.random.default_rng(seed)
    alleles = random_alleles(seed, 21, 150)
    rows, columns = rng.permutation(21)[: rng.integers(1, 22)], rng.integers(150, size=40)
    chosen = genotypes_of(alleles).select(rows, columns)
    assert unpacked(chosen) == calls_of(alleles[columns][:, rows])
    assert chosen.samples == tuple(f"s{row}" for row in rows)


def test_select_by_id_index_mask_or_slice():
    x = random_dosage(0, 3, 4)
    genotypes = Genotypes.from_dosage(x, samples=["7", "NA", "b"], markers="wxyz")
    for rows in (["7", "b"], [0, -1], np.array([True, False, True]), slice(0, 3, 2)):
        chosen = genotypes.select(samples=rows, markers=pd.Series(["z", "w"]))
        assert (chosen.samples, chosen.markers) == (("7", "b"), ("z", "w"))
        assert_array_equal(chosen.to_dosage(), x[[0, 2]][:, [3, 0]])
    assert genotypes.select(samples=[], markers=[]).shape == (0, 0)
    for rows, message in [(["c"], "'c'"), ([3], "3 samples"), ([True], "3 samples")]:
        with pytest.raises(InputError, match=message):
            genotypes.select(samples=rows)


def test_indexing_and_conversion_as_with_an_array():
    x = random_dosage(0, 5, 4)
    genotypes = Genotypes.from_dosage(x)
    for key in (np.s_[1:3], np.s_[[4, 0]], np.s_[[4, 0], ...], np.s_[:, [3, 1]], np.s_[::2, 1:]):
        assert_array_equal(np.asarray(genotypes[key]), x[key])


def test_a_late_polyploid_call_widens_all_markers(monkeypatch):
    monkeypatch.setattr(blocks, "_CALLS_PER_BLOCK", 1)
    x = random_dosage(0, 9, 300)
    x[3, 200], x[4, 299] = 3, 5
    genotypes = Genotypes.from_dosage(x, threads=2)
    assert genotypes.backing.codings == (Coding.biallelic(6),)
    assert_array_equal(genotypes.to_dosage(), x)


def test_unnamed_markers_keep_their_numbers_when_selected():
    chosen = Genotypes.from_dosage(np.zeros((1, 5))).select(markers=[4, 2])
    assert chosen.markers == ("4", "2")


def test_genotypes_pickle():
    genotypes = genotypes_of(random_alleles(0, 9, 9))
    assert unpacked(pickle.loads(pickle.dumps(genotypes))) == unpacked(genotypes)


@pytest.mark.parametrize("room", [0, 7, 200, 1000])
def test_concatenating_needs_no_right_guess_of_the_size(room):
    whole = Genotypes.from_dosage(random_dosage(0, 19, 100)).calls()
    parts = (whole.window(slice(k, k + 4)) for k in range(0, 100, 4))
    assert np.array_equal(Calls.concatenate(parts, 19, room).planes, whole.planes)
