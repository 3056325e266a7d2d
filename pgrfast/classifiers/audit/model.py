"""How a genotype becomes a recorded label, fitted to the recorded labels themselves.

    evidence --softmax--> species --slips--> label

A slip is a clerical error. It leads to any species alike or to a similar one, at two rates that
hold for the whole collection.
"""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.audit.arrays import Doubles, Floats, Indices

T = TypeVar("T", bound=np.floating[Any])

# The weights of the views are log-normal about these, each by itself and all together.
_USUAL_WEIGHTS = np.array([4.0, 0.5, 5.0])
_WEIGHT_PRECISION = np.linalg.inv(0.7**2 * np.eye(3) + 0.5**2)
# Made-up labels for each kind of slip, and right ones to set against them. Slips to a similar
# species are held down firmly, or they would also explain species that the markers cannot separate.
_PRIOR_SLIPS, _PRIOR_RIGHT = np.array([0.5, 1.5]), np.array([10, 60])
_NEXT_SIMILAR = 0.3  # each species draws this share of the slips of the one closer
# Sharp evidence and many slips. From blunt evidence the fit can end by blaming it for the slips.
_START = np.array([1.0, 1, 1, -2, -2])
_MAX_STEPS = 100
_CONVERGED = 1e-3  # a gain in log likelihood
_NEAREST_TO_BOUNDARY = 0.05  # the share of samples whose lead over the runner-up is the gap
_USUAL_GAP, _SHARPEST = 1.5, 4
_TINY = 1e-30


@dataclass(frozen=True)
class LabelModel:
    weights: Doubles  # of the views
    rates: Doubles  # of right labels, slips to any species and slips to a similar one
    similar: Doubles  # species x species: where a slip to a similar species leads

    def resemblance(self, evidence: Floats) -> Floats:
        """Samples x species chances from the genotype alone."""
        return softmax(np.tensordot(self.weights.astype(np.float32), evidence, 1))

    def likelihood(self, recorded: Floats) -> Floats:
        """Samples x species: the chance of the recorded labels, were that the true species.

        `recorded` weighs each sample's labels: one 1, none, or several for a group of duplicates.
        """
        slips = np.tensordot(self.rates, _slip_kinds(self.similar), 1)
        return softmax(recorded @ np.log(slips.T).astype(np.float32))


def fit(evidence: Floats, labels: Indices, similar: Doubles) -> LabelModel:
    """The most probable weights and rates, by Newton steps on the samples' score vectors."""
    kinds = _slip_kinds(similar).transpose(0, 2, 1).astype(np.float32)[:, labels]
    usual = _USUAL_WEIGHTS * _sharpness(np.tensordot(_USUAL_WEIGHTS, evidence, 1))

    def model_at(point: Doubles) -> LabelModel:
        rates = softmax(np.array([0, *point[3:]]))
        return LabelModel(usual * np.exp(point[:3]), rates, similar)

    def value_and_step(point: Doubles) -> tuple[float, Doubles]:
        model = model_at(point)
        resemblance = model.resemblance(evidence)
        joint = kinds * resemblance * model.rates.astype(np.float32)[:, None, None]
        by_kind = joint.sum(axis=2, dtype=np.float64)
        chance = by_kind.sum(axis=0)
        shift = joint.sum(axis=0) / chance[:, None].astype(np.float32) - resemblance
        scores = np.concatenate([
            np.einsum("vik,ik->vi", evidence, shift) * model.weights[:, None],
            (by_kind / chance - model.rates[:, None])[1:],
        ])  # fmt: skip
        prior, slope, curvature = _log_prior(point[:3], model.rates)
        step = np.linalg.solve(scores @ scores.T + curvature, scores.sum(axis=1) + slope)
        return np.log(chance).sum() + prior, step / max(1, np.abs(step).max())

    point = _START
    value, step = value_and_step(point)
    for _ in range(_MAX_STEPS):
        new_value, new_step = value_and_step(point + step)
        if abs(new_value - value) < _CONVERGED:
            break
        if new_value > value:
            point, value, step = point + step, new_value, new_step
        else:
            step = step / 2
    return model_at(point)


def similar_species(distances: Floats, memberships: Floats) -> Doubles:
    """Species x species shares that fall with the rank of the distance between the two.

    That is halfway from the mean distance between members to the distance between centres.
    """
    size = memberships.sum(axis=0)
    shares = memberships / np.maximum(size, _TINY)
    between = shares.T @ (distances @ shares)
    within = between.diagonal() / np.maximum(1 - (shares**2).sum(axis=0), 0.3)  # without self-pairs
    between = np.where(size > 0, between - within / 4, 2)
    np.fill_diagonal(between, np.inf)
    rank = between.argsort(axis=1, kind="stable").argsort(axis=1)
    return normalised(np.where(np.isinf(between), 0, _NEXT_SIMILAR**rank))


def softmax(scores: NDArray[T]) -> NDArray[T]:
    # The floor keeps products of two chances clear of denormal numbers, which are slow.
    return normalised(np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), -30)))


def normalised(weights: NDArray[T]) -> NDArray[T]:
    shares: NDArray[T] = weights / weights.sum(axis=-1, keepdims=True)
    return shares


def _sharpness(scores: Doubles) -> float:
    """How much sharper than usual to expect the evidence, from the gap between the species.

    Where no sample comes near a boundary, the labels cannot tell slips from a blunt softmax. The
    empty boundary can: if members strayed all the way across it, others would be found halfway.
    """
    if not len(scores):
        return 1
    runner_up, best = np.partition(scores, -2, axis=1)[:, -2:].T
    gap = np.quantile(best - runner_up, _NEAREST_TO_BOUNDARY)
    return float(np.clip(gap / _USUAL_GAP, 1, _SHARPEST))


def _slip_kinds(similar: Doubles) -> Doubles:
    """Kinds x true species x label."""
    right = np.eye(len(similar))
    return np.stack([right, normalised(1 - right), similar])


def _log_prior(log_weights: Doubles, rates: Doubles) -> tuple[float, Doubles, Doubles]:
    """Its value, slope and curvature, by log weight and by log odds of each kind of slip."""
    pull, total = _WEIGHT_PRECISION @ log_weights, _PRIOR_SLIPS + _PRIOR_RIGHT
    slips = rates[1:] / (rates[0] + rates[1:])
    curvature = np.diag([0, 0, 0, *_PRIOR_SLIPS + total * slips * (1 - slips)])
    curvature[:3, :3] = _WEIGHT_PRECISION
    value = _PRIOR_SLIPS @ np.log(slips) + _PRIOR_RIGHT @ np.log1p(-slips) - log_weights @ pull / 2
    return value, np.concatenate([-pull, _PRIOR_SLIPS - total * slips]), curvature
