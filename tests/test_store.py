import multiprocessing
import pickle
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from twins import calls_of, genotypes_of, random_alleles, random_dosage, unpacked

import pgrfast
from pgrfast import Genotypes, hdf5, store
from pgrfast.blocks import Provenance, Source
from pgrfast.errors import (
    DamagedStoreError,
    ForeignStoreError,
    OutputError,
    StoreError,
    StoreTooNewError,
)

FROZEN = Path(__file__).parent / "data" / "store-v1.h5"


@pytest.fixture
def saved(tmp_path):
    shutil.copy(FROZEN, tmp_path / "panel.h5")
    return tmp_path / "panel.h5"


def read_all(path):
    genotypes = pgrfast.read(path)
    return genotypes.samples, genotypes.groups, genotypes.sites.text, unpacked(genotypes)


def test_the_frozen_version_1_store_opens_whole():
    genotypes = pgrfast.read(FROZEN)
    assert genotypes.samples == ("007", "NA", "PI 12_3", "Ærø ×2", "e", "f", "g", "h", "i")
    assert genotypes.groups == ("wild", "", *["crop"] * 7)
    assert genotypes.markers == ("snp", "4x", "2H:30", "ssr", "band")
    assert genotypes.sites.alleles[3] == ("120", "124", "128")
    assert genotypes.sites.positions.tolist() == [10, 20, 30, -1, -1]
    assert genotypes.provenance.dropped == {"half calls": 2}
    assert [marker[:3] + marker[8:] for marker in unpacked(genotypes)] == [
        [(0, 0), (0, 1), None, (1, 1)],
        [(0, 0, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1), None],
        [(1,), (0, 1), (0, 0, 1), (0, 0, 0, 0, 1, 1)],
        [(1, 1), (2, 2), (0, 2), (1, 2)],
        [(0,), (1,), None, (1,)],
    ]
    assert [coding.dominant for coding, _ in genotypes.calls().by_coding()].count(True) == 1


@pytest.mark.parametrize(("n_samples", "n_markers"), [(1, 1), (9, 0), (70, 300), (2100, 12)])
def test_round_trip_over_many_tiles(tmp_path, monkeypatch, n_samples, n_markers):
    monkeypatch.setattr(hdf5, "_TILE_BYTES", 700)
    alleles = random_alleles(0, n_samples, n_markers)
    genotypes_of(alleles).save(tmp_path / "panel.h5")
    genotypes = pgrfast.read(tmp_path / "panel.h5")
    assert genotypes.shape == (n_samples, n_markers)
    assert unpacked(genotypes) == calls_of(alleles)


def test_a_window_equals_the_one_in_memory(tmp_path):
    genotypes = Genotypes.from_dosage(random_dosage(0, 4500, 900))
    genotypes.save(tmp_path / "panel.h5")
    window = slice(333, 801), slice(1024, 3080)
    stored = pgrfast.read(tmp_path / "panel.h5").calls(*window)
    assert_array_equal(stored.planes, genotypes.calls(*window).planes)


def test_a_diploid_call_takes_two_bits(tmp_path):
    Genotypes.from_dosage(np.ones((2100, 20_000), np.int8)).save(tmp_path / "panel.h5")
    assert (tmp_path / "panel.h5").stat().st_size * 8 / (2100 * 20_000) < 2.15


def test_plain_h5py_reads_it_as_documented():
    with h5py.File(FROZEN) as file:
        assert (file.attrs["format"], file.attrs["version"]) == (b"pgrfast-genotypes", 1)
        assert file["samples"].asstr()[3] == "Ærø ×2"
        codings = file["codings"][:].tobytes().decode().splitlines()
        assert codings[file["marker_coding"][0]] == "0/0 0/1 1/1"
        low, high = np.unpackbits(file["planes"][:2], axis=1, count=3, bitorder="little")
        assert (low + 2 * high).tolist() == [1, 2, 0]
        assert file["checksums/planes"][0, 0] == zlib.crc32(file["planes"][:])


def test_plain_h5py_may_have_it_open_at_the_same_time(saved):
    genotypes = pgrfast.read(saved)
    with h5py.File(saved) as file:
        assert pgrfast.read(saved).shape == genotypes.shape == (len(file["samples"]), 5)


def test_foreign_and_too_new_files_have_their_own_errors(saved):
    with h5py.File(saved, "r+") as file:
        file.attrs["version"] = 2
    with pytest.raises(StoreTooNewError, match="Upgrade"):
        pgrfast.read(saved)
    with h5py.File(saved, "w") as file:
        file["calls"] = [1]
    with pytest.raises(ForeignStoreError, match="not a pgrfast"):
        pgrfast.read(saved)


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.999])
def test_a_cut_store_is_damaged(saved, kept):
    whole = saved.read_bytes()
    saved.write_bytes(whole[: int(len(whole) * kept)])
    with pytest.raises(DamagedStoreError, match=r"panel\.h5"):
        read_all(saved)


def test_no_changed_byte_changes_the_content_unnoticed(tmp_path):
    whole, expected, noticed = FROZEN.read_bytes(), read_all(FROZEN), 0
    for at in [at for at in range(8, len(whole)) if whole[at]][::7]:
        path = tmp_path / f"{at}.h5"
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x24]) + whole[at + 1 :])
        try:
            assert read_all(path) == expected
        except DamagedStoreError:
            noticed += 1
    assert noticed > 100


def test_a_failed_write_leaves_the_old_store(saved):
    def blocks():
        yield from pgrfast.read(FROZEN).to_source().blocks
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.write_store(saved, Source("abcdefghi", blocks(), Provenance()), force=True)
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == FROZEN.read_bytes()


@pytest.mark.outside
def test_a_full_disk_is_one_clear_error(saved):
    code = (
        "import resource, numpy, pgrfast\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))\n"
        "genotypes = pgrfast.Genotypes.from_dosage(numpy.ones((999, 9999)))\n"
        f"try: genotypes.save('{saved}', force=True)\n"
        "except pgrfast.errors.OutputError as error: print(error)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "cannot be written" in done.stdout
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.read_bytes() == FROZEN.read_bytes()


def test_saving_over_its_own_store_needs_force_and_loses_nothing(saved):
    genotypes, expected = pgrfast.read(saved), read_all(saved)
    with pytest.raises(OutputError, match="force"):
        genotypes.save(saved)
    genotypes.save(saved, force=True)
    assert read_all(saved) == expected


def test_it_pickles_by_path_and_notices_replacement(tmp_path):
    path, x = tmp_path / "panel.h5", random_dosage(0, 10, 20_000)
    Genotypes.from_dosage(x).save(path)
    pickled = pickle.dumps(pgrfast.read(path))
    assert len(pickled) < 2000
    assert_array_equal(pickle.loads(pickled).to_dosage(), x)
    Genotypes.from_dosage(x[::-1]).save(path, force=True)
    with pytest.raises(StoreError, match="replaced"):
        pickle.loads(pickled)


@pytest.mark.outside
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_read_a_store_that_the_parent_has_open(saved, method):
    genotypes = pgrfast.read(saved)
    expected = pgrfast.distance(genotypes, threads=2)
    with multiprocessing.get_context(method).Pool(2) as pool:
        for found in pool.map_async(pgrfast.distance, [genotypes] * 3).get(60):
            assert_array_equal(found, expected)
