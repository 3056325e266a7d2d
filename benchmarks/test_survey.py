"""Every command and function on inputs of many shapes and kinds, to show gaps and growth."""

import csv

import numpy as np
import pytest
from harness import pgrfast_command

import pgrfast
from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.encoding import encode_alleles

pytestmark = pytest.mark.survey

USUAL = 2000, 100_000
INPUTS = {
    "300 x 200": ((300, 200), {}),
    "80 x 100,000": ((80, 100_000), {}),
    "200 x 500,000": ((200, 500_000), {}),
    "200 x 5,000,000": ((200, 5_000_000), {}),
    "2,000 x 10,000": ((2000, 10_000), {}),
    "2,000 x 100,000": (USUAL, {}),
    "no missing calls": (USUAL, {"missing": 0}),
    "40% missing": (USUAL, {"missing": 0.45}),
    "rare variants": (USUAL, {"allele_frequency": 0.01}),
    "half duplicates": (USUAL, {"duplicates": 0.5}),
    "200 species": (USUAL, {"n_species": 200}),
    "tetraploid": (USUAL, {"ploidy": 4}),
    "dominant": (USUAL, {"dominant": True}),
    "four alleles": (USUAL, {}),
    "20,000 x 100,000": ((20_000, 100_000), {}),
}
COMMANDS = {
    "info": "{store}",
    "import": "{store} --min-maf 0.01 -o {out}.h5",
    "distance": "{store} -o {out}.npy",
    "neighbors": "{store} -o {out}.csv",
    "tree": "{store} -o {out}.nwk",
    "audit": "{store} --labels {labels} -o {out}",
    "assign": "{new} --reference {store} --labels {labels} -o {out}",
    "classify": "{store} --labels {labels} -o {out}",
    "predict": "{store} --labels {trait} -o {out}",
}


@pytest.fixture(params=INPUTS, ids=lambda name: name.replace(",", "").replace(" ", "-"))
def files(request, panel):
    """One input as a store, with its labels, a trait, and 20 of its samples as newcomers."""
    name = request.param
    made = panel(*INPUTS[name][0], **INPUTS[name][1])
    store = made.store
    if name == "four alleles":
        store = made.file("four/panel.h5", lambda to: with_four_alleles(made.store).save(to))
    return {
        "name": name,
        "store": store,
        "labels": made.labels,
        "new": made.file(f"{store.parent.name}-new/new.h5", lambda to: first_20(store).save(to)),
        "trait": made.file("trait/trait.csv", lambda to: write_trait(made.store, to)),
    }


def first_20(store):
    return pgrfast.read(store)[:20]


def with_four_alleles(store):
    """Each marker's alleles, told apart further by those of the next."""
    genotypes = pgrfast.read(store)

    def block(markers):
        dosage = genotypes.calls(markers).to_dosage()
        copies = (dosage[..., None] > [0, 1]).astype(np.int8)
        alleles = copies + 2 * np.roll(copies, 1, axis=0)
        alleles[np.isnan(dosage)] = -1
        sites = genotypes.sites[markers]
        return MarkerBlock(encode_alleles(alleles), sites.from_columns(sites.ids))

    blocks = map(block, genotypes.block_ranges())
    return pgrfast.Genotypes.from_source(Source(genotypes.samples, blocks, Provenance()))


def write_trait(store, path):
    """Ten markers and noise decide it. A tenth of the plants are left to predict."""
    genotypes = pgrfast.read(store)
    liability = np.nansum(genotypes.calls(slice(10)).to_dosage(), axis=0)
    liability += np.random.default_rng(0).normal(size=len(genotypes))
    rows = [*zip(genotypes.samples, liability > np.median(liability), strict=True)]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("sample", "trait"), *rows[len(rows) // 10 :]])


@pytest.mark.parametrize("command", COMMANDS)
def test_command(survey, files, tmp_path, command):
    arguments = [word.format(out=tmp_path / "out", **files) for word in COMMANDS[command].split()]
    survey("Commands", files["name"], command, pgrfast_command(command, *arguments))
    for output in tmp_path.glob("out.*"):  # matrices take gigabytes
        output.unlink()


def test_functions(survey, files, tmp_path):
    """The engine's functions, in memory. The other public functions are what the commands call."""

    def timed(column, function, *arguments):
        return survey("Functions", files["name"], column, lambda: function(*arguments))

    genotypes = pgrfast.Genotypes.from_source(pgrfast.read(files["store"]).to_source())
    timed("read_labels", pgrfast.read_labels, files["labels"])
    timed("select", genotypes.select, slice(0, None, 2), slice(0, None, 2))
    timed("save", genotypes.save, tmp_path / "panel.h5")
    timed("from_dosage", genotypes.from_dosage, timed("to_dosage", genotypes.to_dosage))
    timed("nearest_neighbors", pgrfast.nearest_neighbors, genotypes, 5)
    distances = timed("distance", pgrfast.distance, genotypes)
    timed("newick", timed("neighbor_joining", pgrfast.neighbor_joining, distances).newick)
