"""Joining labels to samples, from Python and through the command line's options."""

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from pgrfast import InputError, read, read_labels
from pgrfast.cli import options
from pgrfast.cli.genotype_input import GenotypeCommand
from pgrfast.cli.label_options import label_options, load_labelled
from pgrfast.datasets import make_collection
from pgrfast.datasets.writers import write_bed
from pgrfast.io.passport import join_labels, labels_from_groups
from pgrfast.io.spelling import match_ids, near_matches


def test_codes_and_account():
    labels = {"c": "y", "B ": "x", "a": None, "CI.7": "x", "z": "w"}
    joined = join_labels(labels, ["a", "b", "c", "CI7"])
    assert (joined.classes, joined.codes.tolist()) == (("x", "y"), [-1, 0, 1, -1])
    assert joined.codes.dtype == np.int32
    assert joined.names() == [None, "x", "y", None]
    assert list(joined.counts().values()) == [1, 1, 2]
    assert joined.unmatched() == {
        "id": ["CI7", "CI.7", "z"],
        "only_in": ["genotypes", "labels", "labels"],
        "near_match": ["CI.7", "CI7", ""],
    }
    assert join_labels(dict(reversed(labels.items())), ["a", "b", "c", "CI7"]).notes == joined.notes


def test_a_mapping_keeps_its_labels():
    labels = {"a": "POA annua", "b": "Poa annua", "c": "sp.", "d": "NA"}
    joined = join_labels(labels, list(labels))
    assert joined.names() == list(labels.values())
    assert "'POA annua' ~ 'Poa annua'" in joined.notes[-1]


@pytest.mark.parametrize("dtype", [float, "Int64", object])
def test_a_series_with_gaps(dtype):
    series = pd.Series([1, None, 0], index=[7, 8, 9], dtype=dtype)
    assert join_labels(series, ["9", "8", "7"]).names() == ["0", None, "1"]


def test_loose_matches_only_where_unambiguous():
    assert match_ids(["pi 12", "PI13"], {"PI 12", "PI 13"}) == {"pi 12": "PI 12", "PI13": "PI 13"}
    assert match_ids(["ab", "AB"], {"ab"}) == {"ab": "ab"}
    assert match_ids(["ab"], {"Ab", "AB"}) == {}
    assert match_ids(["Plot 1 11", "02003"], {"Plot 11 1", "2003"}) == {}


def test_near_matches():
    near = {
        "1E3": "1000",
        "PI_007": "PI7",
        "12": "12.0",
        "Katahdin": "Katahdn",
        "T_abc_r2": "T_abc",
    }
    assert near_matches([*near, "CGN123"], [*near.values(), "CGN124"]) == near


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({f"s-{k}": "x" for k in range(20)} | {"s1": "y"}, r"only 1 of its 21.*'s0' ~ 's-0'"),
        ({f"s{k}": None for k in range(20)}, "no genotyped sample has a label"),
        (["x"] * 20, "joined by ID"),
        (pd.DataFrame({"sample": ["s1"], "label": ["x"]}), "joined by ID"),
        (pd.Series(["x", "y"], ["s1", "s1"]), "'s1' is both"),
    ],
)
def test_refusals(labels, message):
    with pytest.raises(InputError, match=message):
        join_labels(labels, [f"s{k}" for k in range(20)])


def test_a_small_table_or_a_vast_one_is_no_error():
    many = [f"s{k}" for k in range(1000)]
    assert join_labels({"s1": "x", "s2": "y"}, many).classes == ("x", "y")
    assert join_labels(dict.fromkeys(many, "x"), ["s1", "s2"]).classes == ("x",)


@click.command(cls=GenotypeCommand)
@label_options
@options.common
def show(genotypes, labels, threads, seed):
    data = load_labelled(genotypes, labels)
    click.echo(join_labels(data.labels, data.genotypes.samples).names())


def test_options(tmp_path):
    genotypes = make_collection(20, 30, 2).genotypes
    write_bed(genotypes, tmp_path / "g.bed")
    rows = [f"k{k};{sample};Poa;annua\n" for k, sample in enumerate(genotypes.samples)]
    (tmp_path / "p.csv").write_text("ACCENUMB;DNA;GENUS;SPECIES\n" + "".join(rows))
    arguments = [f"{tmp_path}/g.bed", "--labels", f"{tmp_path}/p.csv", "--rank", "genus"]
    done = CliRunner().invoke(show, arguments, catch_exceptions=False)
    assert done.stdout.strip() == str(["Poa"] * 20)
    assert "IDs in column 'DNA'" in done.stderr
    assert "--labels" in str(CliRunner().invoke(show, arguments[:1]).exception)

    grouped = read(tmp_path / "g.bed")
    grouped.groups = ("a", "") * 10
    assert labels_from_groups(grouped, None, {"a": "b"}) == dict.fromkeys(grouped.samples[::2], "b")


def test_real_id_mismatches(real_data):
    samples = list(read_labels(real_data / "maize-282/labels.csv"))
    joined = join_labels(real_data / "maize-282/mdp_taxa_metadata.csv", samples)
    assert len(joined.only_genotyped) < 10
    assert joined.near

    rice = read_labels(real_data / "rice-44k/labels.csv")
    joined = join_labels(real_data / "rice-44k/RiceDiversity.44K.germplasm.csv", list(rice))
    assert joined.names() == list(rice.values())
