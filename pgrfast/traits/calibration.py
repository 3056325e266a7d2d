"""Platt scaling: a logistic curve from held-out scores to probabilities."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.traits.model import Scores, Signs

_MAX_NEWTON_STEPS = 50
_LEAST_SLOPE = 1e-4  # per standard deviation: a useless score is not turned upside down


@dataclass(frozen=True)
class Calibration:
    slope: float = 1.0
    offset: float = 0.0

    def log_odds(self, scores: Scores) -> Scores:
        return self.slope * scores + self.offset


def probability(log_odds: Scores) -> NDArray[np.float64]:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def calibrate(scores: Scores, signs: Signs) -> tuple[list[Calibration], NDArray[np.float64]]:
    """Fit a curve to each row of `scores`, and give its mean log loss.

    The targets are Platt's, a little short of 0 and 1, so a perfect score has a finite slope.
    """
    ayes, noes = np.sum(signs > 0), np.sum(signs < 0)
    target = np.where(signs > 0, (ayes + 1) / (ayes + 2), 1 / (noes + 2))
    centre, spread = scores.mean(1), scores.std(1)
    spread[spread < 1e-9] = np.inf
    x = (scores - centre[:, None]) / spread[:, None]
    slope, offset = _logistic_regression(x, target)
    useless = slope < _LEAST_SLOPE
    slope[useless], offset[useless] = _LEAST_SLOPE, np.log(target.sum() / (1 - target).sum())
    log_odds = slope[:, None] * x + offset[:, None]
    losses = (np.logaddexp(0, log_odds) - target * log_odds).mean(1)
    slope /= spread
    return list(map(Calibration, slope.tolist(), (offset - slope * centre).tolist())), losses


def _logistic_regression(x: Scores, target: NDArray[np.float64]) -> NDArray[np.float64]:
    """Newton's method on all rows at once, from 0, where the curvature is greatest."""
    fit = np.zeros((2, len(x)))
    for _ in range(_MAX_NEWTON_STEPS):
        p = 1 / (1 + np.exp(np.minimum(-fit[0, :, None] * x - fit[1, :, None], 500)))
        weight, error = p * (1 - p) + 1e-9, target - p
        total = weight.sum(1)
        middle = np.einsum("ij,ij->i", weight, x) / total
        centred = x - middle[:, None]
        curvature = np.einsum("ij,ij,ij->i", weight, centred, centred) + 1e-9
        slope_step = np.einsum("ij,ij->i", error, centred) / curvature
        step = np.stack([slope_step, error.sum(1) / total - middle * slope_step])
        reach = np.abs(step).max(0)
        fit += step / np.maximum(1, reach / 2)
        if reach.max() < 1e-4:
            break
    return fit
