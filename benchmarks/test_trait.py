"""The trait study and `predict` beside scikit-learn's GridSearchCV, on the same grids and threads.

The peer tunes and scores a few folds, one on each thread, and its time is scaled up to all folds.
Its workers are already running; our times include starting ours.
"""

import time

import joblib
import numpy as np
import pytest
from harness import THREADS, Peer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale, scale
from sklearn.svm import SVC

from pgrfast import predict, simulate_trait
from pgrfast.datasets import make_beets
from pgrfast.studies.noise import corrupt
from pgrfast.studies.trait import NOISE_RATES
from pgrfast.traits.methods import PAPER_METHODS, Recipe

FOLDS = 5
THEIR_NAMES = {"k": "n_neighbors", "mtry": "max_features", "trees": "n_estimators"}
ESTIMATORS = {
    "knn": KNeighborsClassifier(),
    "rf": RandomForestClassifier(),
    "ridge": LogisticRegression(max_iter=1000),
    "svm-linear": SVC(kernel="linear"),
    "svm-rbf": SVC(),
}


def search_one_fold(dosage, labels, paper, inner_folds):
    test, n_markers = np.arange(len(labels)) % FOLDS == 0, dosage.shape[1]
    for method in PAPER_METHODS:
        grid = Recipe(paper).grid(method, n_markers)
        grid = {THEIR_NAMES.get(name, name): values for name, values in grid.items()}
        if method == "knn":
            grid["weights"] = ["uniform", lambda d: 1 - d / np.sqrt(4 * n_markers), "distance"]
        if paper:
            x = scale(dosage) if method == "ridge" else minmax_scale(dosage)
        else:
            x = dosage / np.sqrt(dosage.var(0).sum())
        search = GridSearchCV(ESTIMATORS[method], grid, cv=inner_folds)
        search.fit(x[~test], labels[~test]).predict(x[test])


def warm_up(estimators):
    """Receiving them imports them, and the pause leaves the next job to another worker."""
    time.sleep(1)


def grid_search(population, rates, n_folds, paper=False, inner_folds=FOLDS):
    """The peer of `n_folds` folds. It runs one on each thread, at rates spread over `rates`."""
    dosage = population.genotypes.to_dosage().astype(float)
    truth = np.int32([value == "low" for value in population.labels.values()])
    rng = np.random.default_rng(0)
    sampled = np.quantile(rates, (np.arange(THREADS) + 0.5) / THREADS)

    def job():
        with joblib.Parallel(THREADS) as parallel:
            parallel(joblib.delayed(warm_up)(ESTIMATORS) for _ in sampled)
            start = time.perf_counter()
            parallel(
                joblib.delayed(search_one_fold)(
                    dosage, corrupt(truth, rate, rng), paper, inner_folds
                )
                for rate in sampled
            )
        return time.perf_counter() - start

    return Peer("GridSearchCV", job, scale=n_folds / THREADS)


@pytest.mark.parametrize("replicates", [5, pytest.param(100, marks=pytest.mark.large)])
@pytest.mark.parametrize("paper", [True, False])
def test_study(race, paper, replicates):
    beets, n_folds = make_beets(), len(NOISE_RATES) * replicates * FOLDS
    race(
        f"trait study, 123 x 175, {n_folds:,} folds{', --paper' * paper}",
        ours=lambda: simulate_trait(
            beets.genotypes, beets.labels, replicates=replicates, paper=paper
        ),
        peer=grid_search(beets, NOISE_RATES, n_folds, paper),
        target=20,
        rounds=1,
    )


def test_predict(race):
    beets = make_beets()
    race(
        "predict, 123 x 175",
        ours=lambda: predict(beets.genotypes, beets.labels),
        peer=grid_search(beets, [0], FOLDS + 1, inner_folds=FOLDS - 1),
        target=2,
    )
