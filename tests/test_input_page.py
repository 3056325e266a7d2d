"""The example files in docs/input.md hold what the page says they do."""

import re
from pathlib import Path

import numpy as np
import pytest

import pgrfast
from pgrfast.io.formats import FORMATS
from pgrfast.io.passport import join_labels

PAGE = (Path(__file__).parents[1] / "docs" / "input.md").read_text("utf-8")
EXAMPLES = dict(re.findall(r"^```text (\S+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
GENOTYPES = [name for name in EXAMPLES if name not in ("passport.csv", "synonyms.csv")]
SAMPLES = ("P1", "P2", "P3")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name, text in EXAMPLES.items():
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("name", GENOTYPES)
def test_each_example_holds_the_same_calls(folder, name):
    g = pgrfast.read(folder / name)
    assert g.samples == SAMPLES
    np.testing.assert_array_equal(g.to_dosage(), [[0, 0], [1, np.nan], [2, 2]])


def test_every_format_is_listed_and_shown(folder):
    assert [name for name in FORMATS if f"`{name}`" not in PAGE] == []
    shown = {pgrfast.read(folder / name).provenance.format for name in GENOTYPES}
    assert FORMATS.keys() - shown == {"store", "bed", "pgen", "npy", "bcf", "tped"}


@pytest.mark.parametrize(("synonyms", "name"), [(None, "Poa"), ("synonyms.csv", "Ochlopoa")])
def test_the_passport(folder, synonyms, name):
    labels = pgrfast.read_labels(folder / "passport.csv", synonyms=synonyms and folder / synonyms)
    assert join_labels(labels, SAMPLES).names() == [f"{name} annua", f"{name} annua", None]
