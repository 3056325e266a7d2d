"""The random forest beside ranger and scikit-learn. Our times include preparing the genotypes."""

import numpy as np
import pytest
from harness import THREADS, Peer
from r_peers import TREES, filled, ranger

from pgrfast._kernels.core import simd_path
from pgrfast.classifiers.forest import Forest
from pgrfast.classifiers.outliers import forest_outliers

MARKERS = 15_285


def genotypes_and_labels(panel, samples, markers=MARKERS, **options):
    collection = panel(samples, markers, **options).collection
    return collection.genotypes, np.unique([*collection.labels.values()], return_inverse=True)[1]


def scikit_learn(dosage, labels, trees):
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(trees, oob_score=True, n_jobs=THREADS)
    return lambda: model.fit(dosage, labels)


@pytest.mark.parametrize(
    ("samples", "species", "ranger_trees", "their_trees"),
    [(48, 8, 10_000, 300), (280, 20, 1000, 200), (2000, 20, 200, 60)],
)
def test_out_of_bag(race, panel, tmp_path, samples, species, ranger_trees, their_trees):
    genotypes, labels = genotypes_and_labels(panel, samples, n_species=species)
    race(
        f"forest, {samples:,} x {MARKERS:,}, {TREES:,} trees",
        ours=lambda: Forest(genotypes).votes(labels, trees=TREES),
        peer=[
            Peer("ranger", ranger(genotypes, labels, ranger_trees, tmp_path)),
            Peer(
                "scikit-learn",
                scikit_learn(filled(genotypes), labels, their_trees),
                scale=TREES / their_trees,
            ),
        ],
        target=20 if simd_path() == "avx512" else 8,
        rounds=3 if samples < 1000 else 1,
    )


def test_many_label_vectors(race, panel, tmp_path):
    genotypes, labels = genotypes_and_labels(panel, 48, n_species=8, skew=0, mislabelled=0)
    rng = np.random.default_rng(0)
    wrong = rng.permuted(np.tile(np.arange(48) < 6, (500, 1)), axis=1)
    rows = (labels + wrong * rng.integers(1, 8, wrong.shape)) % 8
    race(
        f"forest, 500 label vectors, 48 x {MARKERS:,}",
        ours=lambda: Forest(genotypes).calls(rows, trees=TREES),
        peer=Peer("ranger", ranger(genotypes, rows[0], TREES, tmp_path), scale=len(rows)),
        target=30,
        rounds=1,
    )


def test_many_tiny_forests(race, panel):
    from sklearn.ensemble import RandomForestClassifier

    genotypes, labels = genotypes_and_labels(panel, 123, 175, n_species=2, mislabelled=0.2)
    rows = np.where(np.random.default_rng(0).random((1000, 123)) < 0.3, -1, labels)
    dosage, train = filled(genotypes), rows[0] >= 0
    model = RandomForestClassifier(100, max_features=4)
    race(
        "1,000 forests of 100 trees, 123 x 175, one thread",
        ours=lambda: Forest(genotypes, threads=1).staged_votes(
            rows, (1, 5, 10, 50, 100), mtry=4, seeds=range(1000), threads=1
        ),
        peer=Peer(
            "scikit-learn",
            lambda: model.fit(dosage[train], labels[train]).predict(dosage[~train]),
            scale=1000,
            rounds=3,
        ),
        target=20,
    )


def test_outlier_scores(race, panel):
    genotypes, labels = genotypes_and_labels(panel, 280)
    race(
        f"outlier scores, 280 x {MARKERS:,}, 50,000 trees",
        ours=lambda: forest_outliers(Forest(genotypes), labels),
        rounds=1,
    )
