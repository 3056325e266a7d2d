"""A weighted mean of the models' log odds, in place of the single best.

With a few dozen plants in a class, a narrow win in cross-validation is mostly luck. So models that
do about as well share the vote, and one that is clearly better has it alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pgrfast.traits.calibration import Calibration, calibrate
from pgrfast.traits.model import Scores, Signs
from pgrfast.traits.tuning import Choice

# A weight is the held-out likelihood to the power 1/10, because that likelihood is itself a noisy
# estimate. Accuracy is about the same from 1/3 to 1/10.
_TEMPERATURE = 10
_LEAST_WEIGHT = 0.1  # relative to the best; a model with less is not worth fitting


@dataclass(frozen=True)
class Blend:
    weights: dict[str, float]  # by method; they are above 0 and add up to 1
    calibration: Calibration

    def log_odds(self, by_method: Mapping[str, Scores]) -> Scores:
        return self.calibration.log_odds(_weighted_mean(self.weights, by_method))


def blend(choices: Mapping[str, Choice], signs: Signs) -> Blend:
    """Weigh the tuned models by how well they predicted the held-out `signs`."""
    least = min(choice.loss for choice in choices.values())
    merits = {name: np.exp((least - one.loss) / _TEMPERATURE) for name, one in choices.items()}
    kept = {name: float(merit) for name, merit in merits.items() if merit >= _LEAST_WEIGHT}
    weights = {name: merit / sum(kept.values()) for name, merit in kept.items()}
    if len(weights) == 1:
        return Blend(weights, Calibration())
    # A mean of calibrated models is less sure than it may be.
    mean = _weighted_mean(weights, {name: choices[name].log_odds for name in weights})
    (calibration,), _ = calibrate(mean[None], signs)
    return Blend(weights, calibration)


def _weighted_mean(weights: Mapping[str, float], by_method: Mapping[str, Scores]) -> Scores:
    return np.asarray(sum(weight * by_method[name] for name, weight in weights.items()))
