"""Nested cross-validation: a model's setting is chosen without the samples it is judged on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory
from pgrfast.traits.calibration import Calibration, calibrate
from pgrfast.traits.folds import Folds
from pgrfast.traits.model import Job, Model, Scores, Signs

_NEGLIGIBLE_LOSS = 1e-4  # the first setting within this of the best is taken


@dataclass(frozen=True)
class Choice:
    setting: int
    loss: float  # added up over the samples; comparable between models
    calibration: Calibration
    log_odds: Scores  # of the samples that it was chosen on


@dataclass(frozen=True)
class Validation:
    """One model's nested cross-validation."""

    choices: list[Choice]  # for each outer fold
    scores: Scores  # of each sample while it was held out, calibrated
    all_scores: Scores  # the same for every setting, uncalibrated: settings x samples


def choose(scores: Scores, signs: Signs, by_errors: bool = False) -> Choice:
    """The best setting, given settings x samples held-out scores.

    The measure is the log loss after calibration, or, as in the paper, the plain error rate.
    """
    if by_errors:
        losses = np.mean((scores >= 0) != (signs > 0), axis=1)
        calibrations = [Calibration()] * len(scores)
    else:
        calibrations, losses = calibrate(scores, signs)
    best = int(np.argmax(losses <= losses.min() + _NEGLIGIBLE_LOSS))
    curve = calibrations[best]
    return Choice(best, float(losses[best]) * len(signs), curve, curve.log_odds(scores[best]))


def cross_validate(model: Model, signs: Signs, folds: Folds, job: Job) -> Scores:
    """Settings x samples: each sample's scores while its fold was held out."""
    training = folds != np.arange(folds.max() + 1)[:, None]
    scores = model.held_out_scores(signs * training, job)
    return scores[folds, :, np.arange(len(signs))].T


class Nesting:
    """The training sets of a nested cross-validation; those that coincide are fitted once.

    Row f of `inner` holds the inner folds of outer fold f, with -1 for that fold's own samples.
    """

    def __init__(self, signs: Signs, outer: Folds, inner: Folds) -> None:
        self._signs, self._outer = signs, outer
        fits: dict[bytes, int] = {}

        def fit_on(training: NDArray[np.bool_]) -> int:
            return fits.setdefault(training.tobytes(), len(fits))

        # The fit that scores each sample, in the outer loop and in each fold's inner loop.
        self._outer_fit = np.array([fit_on(outer != fold) for fold in range(len(inner))])[outer]
        self._inner_fit = np.full(inner.shape, -1)
        for fit_of_sample, folds in zip(self._inner_fit, inner, strict=True):
            for fold in np.unique(folds[folds >= 0]):
                fit_of_sample[folds == fold] = fit_on((folds >= 0) & (folds != fold))
        self._training = signs * np.frombuffer(b"".join(fits), bool).reshape(len(fits), -1)

    @property
    def n_fits(self) -> int:
        return len(self._training)

    def validate(self, model: Model, job: Job, by_errors: bool = False) -> Validation:
        size = 16 * self._training.size * len(model.settings)
        memory.require(size, "Tuning", "Use fewer folds or a smaller grid.")
        scores = model.held_out_scores(self._training, job)
        all_scores = scores[self._outer_fit, :, np.arange(len(self._signs))].T
        choices, chosen_scores = [], np.empty(len(self._signs))
        for fold, fit_of_sample in enumerate(self._inner_fit):
            held_out, known = self._outer == fold, np.flatnonzero(self._outer != fold)
            inner_scores = scores[fit_of_sample[known], :, known].T
            choice = choose(np.ascontiguousarray(inner_scores), self._signs[known], by_errors)
            raw = all_scores[choice.setting, held_out]
            chosen_scores[held_out] = choice.calibration.log_odds(raw)
            choices.append(choice)
        return Validation(choices, chosen_scores, all_scores)
