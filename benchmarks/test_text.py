"""Importing text genotypes, beside the time that pandas takes merely to read them."""

import sys

import numpy as np
import pytest
from harness import Peer, pgrfast_command

_HAPMAP_HEADER = "rs# alleles chrom pos strand assembly# center protLSID assayLSID panelLSID QCcode"
_PANDAS = "import pandas, sys; pandas.read_csv(sys.argv[1], sep=sys.argv[2])"


def write_rows(path, header, starts, codes, spellings, separator):
    cells = np.array([(separator + spelling).encode() for spelling in spellings])
    with path.open("wb") as file:
        file.write(separator.join(header).encode() + b"\n")
        for start, row in zip(starts, codes, strict=True):
            file.write(start.encode() + cells[row].tobytes().replace(b"\0", b"") + b"\n")


def write_hapmap(g, path):
    starts = (f"{m}\tA/G\t1\t{k + 1}\t+" + "\tNA" * 6 for k, m in enumerate(g.markers))
    header = [*_HAPMAP_HEADER.split(), *g.samples]
    write_rows(path, header, starts, g.calls().to_codes(), ["NN", "AA", "AG", "GG"], "\t")


def write_markers_in_rows(g, path):
    write_rows(path, ["marker", *g.samples], g.markers, g.calls().to_codes(), ["NA", *"012"], ",")


def write_samples_in_rows(g, path):
    codes = np.ascontiguousarray(g.calls().to_codes().T)
    write_rows(path, ["sample", *g.markers], g.samples, codes, ["NA", *"012"], ",")


FORMS = {
    "HapMap": ("hapmap/panel.hmp.txt", write_hapmap, "\t"),
    "dosage CSV, markers in rows": ("by-marker/panel.csv", write_markers_in_rows, ","),
    "dosage CSV, samples in rows": ("by-sample/panel.csv", write_samples_in_rows, ","),
}


# pandas takes minutes over 100,000 columns.
@pytest.mark.parametrize(
    "form", [pytest.param(f, marks=[pytest.mark.large] * ("samples in" in f)) for f in FORMS]
)
def test_import(race, panel, tmp_path, form):
    name, write, separator = FORMS[form]
    simulated = panel(2000, 100_000)
    path = simulated.file(name, lambda to: write(simulated.collection.genotypes, to))
    race(
        f"import {form}, 2,000 x 100,000",
        ours=pgrfast_command("import", path, "-o", tmp_path / "panel.h5", "--force", "--quiet"),
        peer=Peer("pandas.read_csv", [sys.executable, "-c", _PANDAS, path, separator]),
        target=2,
    )
