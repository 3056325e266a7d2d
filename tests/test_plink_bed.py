"""PLINK's binary files, and NumPy's."""

import numpy as np
import pytest
from bed_reader import open_bed, to_bed
from numpy.testing import assert_array_equal
from twins import random_dosage

import pgrfast
from pgrfast import InputError, datasets
from pgrfast.io import plink_bed
from pgrfast.io.plink_samples import name_samples

IDS = ["02003", "1E3", "NA", "a", "b", "c", "d"]


@pytest.fixture
def bed(tmp_path):
    properties = {"iid": IDS, "chromosome": ["1H"] * 50, "bp_position": range(1, 51)}
    to_bed(tmp_path / "panel.bed", random_dosage(0, 7, 50), properties=properties)
    return tmp_path / "panel.bed"


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


def test_calls_and_sites_equal_bed_reader(bed, monkeypatch):
    monkeypatch.setattr(plink_bed, "_BLOCK_BYTES", 64)
    genotypes, expected = pgrfast.read(bed), open_bed(bed)
    assert_array_equal(genotypes.to_dosage(), expected.read())
    assert list(genotypes.samples) == IDS
    assert list(genotypes.markers) == list(expected.sid)
    assert genotypes.sites.alleles == list(zip(expected.allele_2, expected.allele_1, strict=True))
    assert genotypes.sites.chromosomes == ["1H"] * 50
    assert_array_equal(genotypes.sites.positions, expected.bp_position)


def test_the_writer_agrees_with_bed_reader(tmp_path):
    genotypes = datasets.make_collection(33, 100).genotypes
    datasets.write_bed(genotypes, tmp_path / "made.bed")
    assert_array_equal(open_bed(tmp_path / "made.bed").read(), genotypes.to_dosage())


def test_windows_line_ends_blank_lines_and_naming_a_companion(bed):
    clean = pgrfast.read(bed)
    for suffix in (".bim", ".fam"):
        edit(bed.with_suffix(suffix), lambda t: b"\xef\xbb\xbf" + t.replace(b"\n", b"\r\n\r\n"))
    edited = pgrfast.read(bed.with_suffix(".fam"))
    assert (edited.samples, edited.sites.text) == (clean.samples, clean.sites.text)
    assert_array_equal(edited.to_dosage(), clean.to_dosage())


def test_families_are_groups_unless_all_alike_or_all_different():
    assert name_samples(["x", "x", "y"], "abc").groups == ["x", "x", "y"]
    assert name_samples(["0"] * 3, "abc").groups is name_samples(list("abc"), "abc").groups is None


def test_family_ids_are_used_only_where_needed(bed):
    bed.with_suffix(".fam").write_text("".join(f"F{k} 1 0 0 0 -9\n" for k in range(7)))
    assert pgrfast.read(bed).samples[:2] == ("F0_1", "F1_1")
    bed.with_suffix(".fam").write_text("F 1 0 0 0 -9\n" * 7)
    with pytest.raises(InputError, match="more than once: '1'"):
        pgrfast.read(bed)


def without_last_line(text):
    return b"".join(text.splitlines(keepends=True)[:-1])


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        (".bed", lambda t: t[:-1], "99 bytes of calls"),
        (".bed", lambda t: t[:2] + b"\0" + t[3:], "marker-major"),
        (".bim", without_last_line, "49 markers"),
        (".bim", lambda t: t + t, "100 markers"),
        (".bim", lambda t: t + b"1 x\n", "line 51"),
        (".fam", without_last_line, "more samples than the 6"),
        (".fam", lambda t: t + b"0 x 0 0 0 0\n0 y 0 0 0 0\n", "9 samples"),
        (".fam", lambda t: t + b"x\n", "line 8"),
        (".fam", lambda t: b"", "no samples"),
    ],
)
def test_files_that_disagree_are_named(bed, suffix, change, message):
    edit(bed.with_suffix(suffix), change)
    with pytest.raises(InputError, match=message):
        pgrfast.read(bed)


def test_a_missing_companion_is_named(bed):
    bed.with_suffix(".bim").unlink()
    with pytest.raises(InputError, match=r"panel\.bim"):
        pgrfast.read(bed)


def test_numpy_dosage(tmp_path):
    x = random_dosage(0, 5, 9)
    np.save(tmp_path / "x.npy", x)
    assert_array_equal(pgrfast.read(tmp_path / "x.npy").to_dosage(), x)
    assert_array_equal(pgrfast.read(tmp_path / "x.npy", samples_in="columns").to_dosage(), x.T)
    edit(tmp_path / "x.npy", lambda t: t[:-8])
    with pytest.raises(InputError, match=r"x\.npy"):
        pgrfast.read(tmp_path / "x.npy")
