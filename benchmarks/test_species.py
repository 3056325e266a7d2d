"""The species study beside the R packages of its paper. Ours are whole commands.

R would need weeks, so it is timed on one data set of each of the five sizes, with 12.5% of the
labels wrong, and scaled up to all. e1071 also gets only every 32nd marker, and is scaled for that.
"""

import numpy as np
import pytest
from harness import THREADS, Peer, pgrfast_command
from r_peers import e1071, ranger

from pgrfast.studies.noise import corrupt
from pgrfast.studies.species import PER_SPECIES, RATES

MARKERS, SPECIES = 15_285, 8
RANGER_TREES, E1071_MARKER_STEP = 2000, 32


@pytest.fixture
def sunflower_like(panel):
    """The size of the paper's curated collection."""
    return panel(200, MARKERS, n_species=SPECIES, skew=0, mislabelled=0, hybrids=0, duplicates=0)


def one_data_set_of_each_size(collection):
    species = np.unique([*collection.species.values()], return_inverse=True)[1].astype(np.int32)
    rng = np.random.default_rng(0)
    for size in PER_SPECIES:
        drawn = np.concatenate([np.flatnonzero(species == k)[:size] for k in range(SPECIES)])
        yield collection.genotypes.select(drawn), corrupt(species[drawn], 0.125, rng)


def study(panel, folder, *options):
    inputs = panel.store, "--labels", panel.labels
    return pgrfast_command("simulate", "species", *inputs, "-o", folder, "--force", *options)


@pytest.mark.parametrize("replicates", [100, pytest.param(5000, marks=pytest.mark.large)])
def test_the_study(race, sunflower_like, tmp_path, replicates):
    data_sets = one_data_set_of_each_size(sunflower_like.collection)
    jobs = [ranger(*data, RANGER_TREES, tmp_path) for data in data_sets]
    each_size = replicates * len(RATES)
    race(
        f"species study, {each_size * len(jobs):,} data sets, 5 classifiers",
        ours=study(sunflower_like, tmp_path / "out", "--paper", "--replicates", replicates),
        peer=Peer("ranger alone, from 5 data sets", lambda: sum(job() for job in jobs), each_size),
        target=30,
        rounds=1,
    )


@pytest.mark.parametrize("recipe", [["--paper"], []], ids=["paper", "default"])
def test_the_study_without_the_forest(race, sunflower_like, tmp_path, recipe):
    """The target is a minute."""
    jobs = [
        e1071(genotypes.select(markers=slice(None, None, E1071_MARKER_STEP)), labels, tmp_path)
        for genotypes, labels in one_data_set_of_each_size(sunflower_like.collection)
    ]
    scale = 5000 * len(RATES) * E1071_MARKER_STEP / THREADS  # as if R ran on every core
    race(
        " ".join(["species study, 75,000 data sets, no forest", *recipe]),
        ours=study(sunflower_like, tmp_path / "out", "--method", "3nn,1nn,nj,nb", *recipe),
        peer=Peer("e1071 alone, from 5 data sets", lambda: sum(job() for job in jobs), scale),
        rounds=1,
    )
