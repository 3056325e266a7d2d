"""pgrfast distance, neighbors and info."""

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import pgrfast
from pgrfast import Genotypes, datasets


@pytest.fixture
def small(tmp_path):
    dosage = [[0, 0, -1], [0, 1, -1], [0, 2, 2], [-1, -1, 2]]
    Genotypes.from_dosage(dosage, samples="abcd").save(tmp_path / "small.h5")
    return tmp_path / "small.h5"


def test_a_matrix_of_many_tiles_in_hdf5_and_npy(pgrfast_cli, tmp_path):
    genotypes = datasets.make_collection(1300, 50).genotypes
    datasets.write_bed(genotypes, tmp_path / "p.bed")
    expected = pgrfast.distance(genotypes, "mismatch")
    arguments = ["distance", tmp_path / "p.bed", "--metric", "mismatch", "-o"]
    assert pgrfast_cli(*arguments, tmp_path / "d.h5").exit_code == 0
    with h5py.File(tmp_path / "d.h5") as file:
        assert_array_equal(file["distances"], expected)
    assert pgrfast_cli(*arguments, tmp_path / "d.npy", "--float32", "--quiet").output == ""
    assert_array_equal(np.load(tmp_path / "d.npy"), expected.astype(np.float32))


def test_undefined_pairs_are_named(pgrfast_cli, small, tmp_path):
    done = pgrfast_cli("distance", small, "-o", tmp_path / "d.tsv")
    assert "2 pairs share too few" in done.stderr
    assert "'a' with 'd', 'b' with 'd'" in done.stderr


def test_against_a_reference(pgrfast_cli, small, tmp_path):
    genotypes = pgrfast.read(small)
    genotypes.select(samples=["c", "a"]).save(tmp_path / "ref.h5")
    pgrfast_cli("distance", small, "--reference", tmp_path / "ref.h5", "-o", tmp_path / "d.npy")
    assert_array_equal(np.load(tmp_path / "d.npy"), pgrfast.distance(genotypes)[:, [2, 0]])


def test_output_is_not_replaced_without_force_and_input_never(pgrfast_cli, small, tmp_path):
    (tmp_path / "d.npy").write_text("mine")
    assert "--force" in pgrfast_cli("distance", small, "-o", tmp_path / "d.npy").stderr
    assert (tmp_path / "d.npy").read_text() == "mine"
    assert "inputs" in pgrfast_cli("distance", small, "-o", small, "--force").stderr
    assert pgrfast.read(small).shape == (4, 3)


def test_neighbors_lists_ties_under_one_rank(pgrfast_cli, small, tmp_path):
    assert pgrfast_cli("neighbors", small, "-k", 2, "-o", tmp_path / "near.csv").exit_code == 0
    table = pd.read_csv(tmp_path / "near.csv")
    assert table[table["sample"] < "c"].to_numpy().tolist() == [
        ["a", 1, "b", 0.25],
        ["a", 2, "c", 0.5],
        ["b", 1, "a", 0.25],
        ["b", 1, "c", 0.25],
    ]


def test_info(pgrfast_cli, small):
    assert pgrfast.__version__ in pgrfast_cli("info").stdout
    printed = pgrfast_cli("info", small).stdout
    assert "3 diploid biallelic" in printed
    assert "33.3%" in printed


def test_a_mistake_is_one_line(pgrfast_cli, tmp_path):
    done = pgrfast_cli("info", tmp_path / "absent.vcf")
    assert done.exit_code == 1
    assert done.stderr.count("\n") == 1
    assert "absent.vcf" in done.stderr


def test_neighbors_writes_the_same_table_in_parts(pgrfast_cli, small, tmp_path, monkeypatch):
    pgrfast_cli("neighbors", small, "-o", tmp_path / "whole.csv")
    monkeypatch.setattr("pgrfast.cli.neighbors._ROWS_PER_PART", 3)
    pgrfast_cli("neighbors", small, "-o", tmp_path / "parts.csv")
    assert (tmp_path / "parts.csv").read_text() == (tmp_path / "whole.csv").read_text()
