import numpy as np
import pytest

from pgrfast.studies.noise import closest_classes, corrupt

TRUTH = np.repeat(np.arange(4, dtype=np.int32), 4)


@pytest.mark.parametrize(("rate", "errors"), [(0, 0), (0.0625, 1), (0.1875, 3), (1, 16)])
def test_the_number_of_errors_is_exact(rate, errors):
    for seed in range(20):
        assert (corrupt(TRUTH, rate, np.random.default_rng(seed)) != TRUTH).sum() == errors


def test_errors_reach_every_sample_and_every_other_class_alike():
    rng = np.random.default_rng(0)
    labels = np.array([corrupt(TRUTH, 0.25, rng) for _ in range(4000)])
    shares = (labels[..., None] == np.arange(4)).mean(axis=0)
    expected = np.where(TRUTH[:, None] == np.arange(4), 0.75, 0.25 / 3)
    np.testing.assert_allclose(shares, expected, atol=0.025)


def test_similar_errors_go_to_the_closest_class():
    places = np.array([0.0, 1, 10, 3])[TRUTH]
    distances = np.abs(places[:, None] - places)
    distances[0, 5] = distances[5, 0] = np.nan
    targets = closest_classes(distances, TRUTH)
    assert list(targets) == [1, 0, 3, 1]
    assert list(corrupt(TRUTH, 1, np.random.default_rng(0), targets)) == list(targets[TRUTH])
