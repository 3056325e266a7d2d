import numpy as np
import pytest

import pgrfast
from pgrfast import datasets
from pgrfast.io.matrix import write_matrix


@pytest.fixture(scope="module")
def genotypes():
    return datasets.make_collection(n_samples=40, n_markers=300, n_species=3).genotypes


@pytest.fixture
def tree_of(pgrfast_cli, tmp_path):
    def run(source, *options):
        result = pgrfast_cli("tree", tmp_path / source, "-o", tmp_path / "t.nwk", *options)
        return (tmp_path / "t.nwk").read_text() if result.exit_code == 0 else None, result.output

    return run


def expected(genotypes, metric="ibs", **options):
    d = pgrfast.distance(genotypes, metric)
    return pgrfast.neighbor_joining(d, genotypes.samples).newick(**options) + "\n"


def test_from_genotypes(genotypes, tree_of, tmp_path):
    genotypes.save(tmp_path / "g.h5")
    datasets.write_bed(genotypes, tmp_path / "g.bed")
    assert tree_of("g.bed")[0] == expected(genotypes)
    assert "already exists" in tree_of("g.h5")[1]
    text, _ = tree_of("g.h5", "--force", "--metric", "count", "--keep-negative")
    assert text == expected(genotypes, "count", keep_negative=True)


@pytest.mark.parametrize("form", ["h5", "tsv", "phy"])
def test_from_a_matrix(form, genotypes, tree_of, tmp_path):
    write_matrix(tmp_path / f"d.{form}", pgrfast.distance(genotypes), genotypes.samples)
    assert "leave out --metric" in tree_of(f"d.{form}", "--metric", "count")[1]
    assert tree_of(f"d.{form}")[0] == expected(genotypes)


def test_npy_may_be_dosage_or_distances(genotypes, tree_of, tmp_path):
    square = genotypes.select(markers=np.arange(40))
    np.save(tmp_path / "g.npy", square.to_dosage())
    np.save(tmp_path / "d.npy", pgrfast.distance(square))
    text, messages = tree_of("d.npy")
    assert "holds no names" in messages
    assert tree_of("g.npy", "--force")[0] == text


def test_a_sample_without_calls_is_named(genotypes, tree_of, tmp_path):
    dosage = genotypes.to_dosage()
    dosage[7] = np.nan
    pgrfast.Genotypes.from_dosage(dosage, samples=genotypes.samples).save(tmp_path / "g.h5")
    assert f"Leave out {genotypes.samples[7]!r}," in tree_of("g.h5")[1]
    assert not (tmp_path / "t.nwk").exists()
    text, messages = tree_of("g.h5", "--drop-undefined")
    assert genotypes.samples[7] in messages
    assert text == expected(genotypes.select(samples=np.arange(40) != 7))


def test_a_tree_that_cannot_fit_is_refused_before_its_matrix_is_read(pgrfast_cli, tmp_path):
    (tmp_path / "d.phy").write_text("1000\na 0 and rows that are never reached\n")
    done = pgrfast_cli("tree", tmp_path / "d.phy", "--memory", "10M", "-o", tmp_path / "t.nwk")
    assert "A tree of 1,000 samples needs 12 MB" in done.stderr
