"""The parts of the audit's rule equal slow, obvious versions and outside software."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.kernel_ridge import KernelRidge

from pgrfast.classifiers.audit import model
from pgrfast.classifiers.audit.duplicates import Linkage
from pgrfast.classifiers.audit.evidence import Evidence, _rank_weights
from pgrfast.classifiers.audit.overlap import chances_with_overlap
from pgrfast.classifiers.audit.ridge import Ridge
from pgrfast.curation.ordination import ordinate


def random_distances(n, dimensions=30):
    points = np.random.default_rng(n).random((n, dimensions))
    return (squareform(pdist(points, "sqeuclidean")) / dimensions).astype(np.float32)


def random_memberships(n):
    return np.eye(3, dtype=np.float32)[np.random.default_rng(0).integers(3, size=n)]


@pytest.mark.parametrize("n", [2, 96, 97, 450])
def test_ridge_equals_refitting_scikit_learn_without_the_sample(n):
    kernel, targets = np.exp(-5 * random_distances(n)), random_memberships(n)
    ridge = Ridge(kernel, 0.1)
    for sample in (0, n - 1):
        rest = np.delete(np.arange(n), sample)
        refit = KernelRidge(0.1, kernel="precomputed").fit(kernel[rest][:, rest], targets[rest])
        expected = refit.predict(kernel[[sample]][:, rest])[0]
        assert ridge.left_out(targets)[sample] == pytest.approx(expected, abs=2e-3)


def test_ridge_raises_its_penalty_until_it_outweighs_negative_eigenvalues():
    kernel = np.diag(np.linspace(1, -0.2, 300, dtype=np.float32))
    coefficients = Ridge(kernel, 0.1).coefficients(np.ones((300, 1), np.float32))
    assert 1 / coefficients[:, 0] == pytest.approx(kernel.diagonal() + 0.8, rel=1e-4)


def test_no_view_of_a_sample_sees_its_own_label():
    evidence, memberships = Evidence(random_distances(40)), random_memberships(40)
    before = evidence.of_references(memberships, slice(None))
    memberships[7] = np.roll(memberships[7], 1)
    change = np.abs(evidence.of_references(memberships, slice(None)) - before).max(axis=2)
    assert change[:, 7].max() < 1e-4 < 0.01 < change.max(axis=1).min()


def test_tied_voters_share_the_weight_of_their_ranks():
    distances = np.random.default_rng(0).integers(12, size=(5, 100)).astype(np.float32) / 12
    by_rank = np.where(np.arange(1, 101) <= 64, np.arange(1.0, 101) ** -2, 0)
    for row, found in zip(distances, _rank_weights(distances), strict=True):
        alone = by_rank[rankdata(row, "ordinal").astype(int) - 1] / by_rank.sum()
        assert found == pytest.approx([alone[row == value].mean() for value in row], abs=1e-6)


def test_linkage_equals_scipys_single_linkage():
    distances = random_distances(80)
    links = Linkage(distances, np.arange(80)).links[1:-1]
    assert np.sort(links) == pytest.approx(linkage(squareform(distances), "single")[:, 2])


def test_the_fit_recovers_the_model_that_made_the_labels():
    rng = np.random.default_rng(0)
    evidence = rng.normal(size=(3, 8000, 6)).astype(np.float32)
    similar = np.roll(np.eye(6), 1, axis=1)
    truth = model.LabelModel(np.array([3, 1, 2.0]), np.array([0.8, 0.05, 0.15]), similar)
    slips = 0.8 * np.eye(6) + 0.01 * (1 - np.eye(6)) + 0.15 * similar
    cumulative = (truth.resemblance(evidence) @ slips).cumsum(axis=1)
    fitted = model.fit(evidence, (cumulative[:, :-1] < rng.random((8000, 1))).sum(axis=1), similar)
    assert fitted.weights == pytest.approx(truth.weights, rel=0.15)
    assert fitted.rates == pytest.approx(truth.rates, abs=0.02)


def test_scattered_disagreements_are_errors_and_a_cluster_of_them_is_overlap():
    species = np.repeat(np.arange(10), 20)
    resemblance = np.eye(10, dtype=np.float32)[species] * 0.999 + 0.0001
    similar = model.normalised(np.eye(10)[np.arange(10) ^ 1] + 0.01 * (1 - np.eye(10)))
    fitted = model.LabelModel(np.ones(3), np.array([0.95, 0.001, 0.049]), similar)

    def chance_that_labels_are_wrong(changed):
        labels = species.copy()
        labels[changed] ^= 1
        return 1 - chances_with_overlap(resemblance, labels, fitted)[changed, labels[changed]]

    assert chance_that_labels_are_wrong(np.arange(8) * 20).min() > 0.8
    assert chance_that_labels_are_wrong(np.arange(8)).max() < 0.2


def test_the_ordination_keeps_the_distances_of_points_in_few_dimensions():
    distances = random_distances(700, dimensions=3)
    coordinates, explained = ordinate(distances, np.arange(700))
    assert np.abs(squareform(pdist(coordinates.T, "sqeuclidean")) - distances).max() < 1e-4
    assert explained[:3].sum() == pytest.approx(1, abs=1e-4)
