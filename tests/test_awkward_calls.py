"""What real callers pass to the engine gives the right result, or an error that names the cause."""

import io
import os
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import pgrfast
from pgrfast import Genotypes, InputError, datasets, distance, nearest_neighbors, neighbor_joining
from pgrfast.errors import OutputError
from pgrfast.sites import Sites

X = np.random.default_rng(0).integers(3, size=(12, 40))
G = Genotypes.from_dosage(X)
FRAME = pd.DataFrame(X, [f"é{k}" for k in range(12)], [f"m{k}" for k in range(40)])


def test_a_frame_names_its_samples_and_markers():
    genotypes = Genotypes.from_dosage(FRAME)
    assert (genotypes.samples, genotypes.markers) == (tuple(FRAME.index), tuple(FRAME.columns))
    backwards = Genotypes.from_dosage(FRAME.iloc[:, ::-1])
    assert_array_equal(distance(genotypes, other=backwards), distance(G))
    assert Genotypes.from_dosage(pd.DataFrame(X)).sites.has_anonymous
    for axis in ("index", "columns"):
        matrix = pd.DataFrame(distance(G), **{axis: FRAME.index})
        assert neighbor_joining(matrix).names == genotypes.samples


def test_ids_as_bytes_are_text():
    ids = np.array([name.encode() for name in FRAME.index])
    genotypes = Genotypes.from_dosage(X[:, :12], ids, ids)
    assert genotypes.samples == genotypes.markers == tuple(FRAME.index)
    assert genotypes[ids[3:5]].samples == ("é3", "é4")
    assert neighbor_joining(distance(G), ids).names == genotypes.samples


@pytest.mark.parametrize("count", range(4))
def test_a_slice_of_the_ids_selects_samples_whatever_its_length(count):
    assert_array_equal(G[G.samples[:count]].to_dosage(), X[:count])


def test_markers_named_after_their_positions_match_those_positions():
    placed = G.in_memory(Sites.from_columns(["."] * 40, ["1H"] * 40, range(1, 41)))
    named = Genotypes.from_dosage(X[:, ::-1], markers=placed.markers[::-1])
    assert_array_equal(distance(named, other=placed), distance(G))


def test_narrow_numpy_integers_do_not_overflow():
    found = nearest_neighbors(G, np.uint8(3), threads=np.uint8(2), min_shared=np.int8(1))
    assert_array_equal(found.indices, nearest_neighbors(G, 3).indices)
    assert_array_equal(Genotypes.from_dosage(X, ploidy=np.int8(127)).to_dosage(), X)


MISTAKES = {
    "threads is a whole": lambda: distance(G, threads="2"),
    "metric must be": lambda: distance(G, ["ibs"]),
    "not 'real'": lambda: distance(G, dtype="real"),
    "float32 or float64": lambda: distance(G, "count", dtype=np.float16),
    "min_shared is a whole": lambda: distance(G, min_shared=0.5),
    "could match by either": lambda: distance(G, other=G[:, ::-1]),
    "dominant in one": lambda: distance(
        Genotypes.from_dosage(X > 0), other=Genotypes.from_dosage(X > 0, dominant=True)
    ),
    "k is a whole": lambda: nearest_neighbors(G, 2.5),
    "class codes": lambda: nearest_neighbors(G).vote(list("aabbccddeeff")),
    "whole-number": lambda: nearest_neighbors(G).vote(np.arange(12) / 5),
    "-1 for none": lambda: nearest_neighbors(G).vote([np.nan] + [1] * 11),
    "12 candidates": lambda: nearest_neighbors(G).vote(range(20)),
    "rule must be": lambda: nearest_neighbors(G).vote(range(12), "most"),
    "names must be": lambda: neighbor_joining(distance(G), 5),
    "valid text": lambda: Genotypes.from_dosage(X[:1], ["\udce9"]),
    "ploidy is a whole": lambda: Genotypes.from_dosage(X, ploidy=4.0),
    "9 is the only one above 2": lambda: Genotypes.from_dosage(np.where(X == 1, 9, X)),
    "2 axes": lambda: G[0, 1, 2],
    "Cannot select": lambda: G["1":"3"],
    "looped over": lambda: list(G),
    "min_maf.*not 'min_mav'": lambda: pgrfast.read("any.vcf", min_mav=0.1),
    "not NoneType": lambda: pgrfast.read(None),
    "not BytesIO": lambda: G.save(io.BytesIO()),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_names_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        MISTAKES[cause]()


def test_an_odd_dosage_among_others_is_a_dosage():
    dosage = [[0, 1, 2, 5, 3]]
    assert_array_equal(Genotypes.from_dosage(dosage).to_dosage(), dosage)


def test_an_array_file_obeys_the_reading_options(tmp_path):
    np.save(path := tmp_path / "x.npy", np.where(X == 2, 9, X))
    genotypes = pgrfast.read(path, missing_codes=["9"], coding="bands")
    assert_array_equal(genotypes.to_dosage(), np.where(X == 2, np.nan, X))
    assert genotypes.backing.codings[0].dominant
    with pytest.raises(InputError, match="not centered"):
        pgrfast.read(path, coding="centered")
    found = tmp_path.glob("*.npy")
    assert pgrfast.import_genotypes(found, tmp_path / "x.h5", missing_codes=9) == X.shape


@pytest.mark.parametrize("name", ["p.bed", "p.fam"])
def test_no_file_that_was_read_is_replaced(pgrfast_cli, tmp_path, name):
    datasets.write_bed(datasets.make_collection(30, 50, 2).genotypes, bed := tmp_path / "p.bed")
    before = (tmp_path / name).read_bytes()
    for command in ("tree", "neighbors", "import"):
        assert "inputs" in pgrfast_cli(command, bed, "-o", tmp_path / name, "--force").stderr
    with pytest.raises(OutputError, match="inputs"):
        pgrfast.read(bed).save(tmp_path / name, force=True)
    assert (tmp_path / name).read_bytes() == before


def test_a_dash_is_no_output_file(pgrfast_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    G.save("g.h5")
    assert "standard output" in pgrfast_cli("tree", "g.h5", "-o", "-").stderr
    assert not (tmp_path / "-").exists()


def test_the_distances_of_no_samples_can_be_written(pgrfast_cli, tmp_path):
    G[[]].save(tmp_path / "none.h5")
    assert pgrfast_cli("distance", tmp_path / "none.h5", "-o", tmp_path / "d.h5").exit_code == 0
    with h5py.File(tmp_path / "d.h5") as file:
        assert file["distances"].shape == (0, 0)


@pytest.mark.outside
def test_info_prints_ids_that_its_pipe_cannot_encode(tmp_path):
    Genotypes.from_dosage(X[:1], ["米"]).save(tmp_path / "g.h5")
    command = [sys.executable, "-m", "pgrfast", "info", tmp_path / "g.h5"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u7c73" in printed
