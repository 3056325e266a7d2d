"""Tuned and calibrated models, ready for new samples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import resolve_threads
from pgrfast.sites import Sites
from pgrfast.traits.blend import blend
from pgrfast.traits.calibration import Calibration
from pgrfast.traits.folds import stratified_folds
from pgrfast.traits.geometry import DistanceScorer
from pgrfast.traits.methods import Recipe, method_names, prepare_models
from pgrfast.traits.model import Job, Model, Scorer, Scores, Setting, Signs
from pgrfast.traits.tuning import Choice, choose, cross_validate


@dataclass(frozen=True)
class FittedModel:
    """Picklable. It keeps the training genotypes, since new samples are compared with them."""

    weights: dict[str, float]  # of each method that has a say
    settings: dict[str, Setting]  # of every method
    scorer: Scorer
    calibration: Calibration
    sites: Sites  # of the training genotypes
    base_log_odds: float

    def log_odds(self, new: Genotypes, threads: int | None = None) -> Scores:
        """The log odds of +1. A sample with no call gets those of the training set."""
        if new.sites.text != self.sites.text:
            raise InputError(
                f"The model was fitted on {len(self.sites):,} markers, and the {new.shape[1]:,} of "
                "the new samples are not the same ones with the same order and alleles. Read the "
                "files together, which aligns them, and select the samples from that."
            )
        log_odds = np.full(len(new), self.base_log_odds)
        if len(called := np.flatnonzero(new.called_per_sample)):
            scores = self.scorer(new.select(samples=called), resolve_threads(threads))
            log_odds[called] = self.calibration.log_odds(scores)
        return log_odds


@dataclass(frozen=True)
class _WeightedSum:
    """Of functions that take the same arguments."""

    terms: list[tuple[float, Callable[..., Scores]]]

    def __call__(self, *arguments: Any) -> Scores:
        return np.asarray(sum(weight * score(*arguments) for weight, score in self.terms))


def fit_blend(
    models: Mapping[str, Model],
    choices: Mapping[str, Choice],
    genotypes: Genotypes,
    signs: Signs,
    job: Job,
) -> FittedModel:
    """Fit and blend models that were prepared from `genotypes`, as tuning chose."""
    blended, terms, offset = blend(choices, signs), [], 0.0
    for name, weight in blended.weights.items():
        choice = choices[name]
        terms.append(
            (weight * choice.calibration.slope, models[name].fit(signs, choice.setting, job))
        )
        offset += weight * choice.calibration.offset
    curve = blended.calibration
    return FittedModel(
        blended.weights,
        {name: models[name].settings[choice.setting] for name, choice in choices.items()},
        _sum_of_scorers(terms),
        Calibration(curve.slope, curve.slope * offset + curve.offset),
        genotypes.sites,
        float(np.log(np.sum(signs > 0) / np.sum(signs < 0))),
    )


def _sum_of_scorers(terms: list[tuple[float, Scorer]]) -> Scorer:
    """Those that start from the same distances measure each new sample once."""
    total, by_space = _WeightedSum([]), {}
    for weight, scorer in terms:
        if not isinstance(scorer, DistanceScorer):
            total.terms.append((weight, scorer))
            continue
        if scorer.space not in by_space:
            by_space[scorer.space] = _WeightedSum([])
            total.terms.append((1, replace(scorer, rule=by_space[scorer.space])))
        by_space[scorer.space].terms.append((weight, scorer.rule))
    return total


def fit_model(
    method: str,
    genotypes: Genotypes,
    signs: Signs,
    recipe: Recipe | None = None,
    *,
    folds: int = 5,
    seed: int = 0,
    threads: int | None = None,
) -> FittedModel:
    """Tune one method by cross-validation, and fit it to all samples. Each sign is +1 or -1.

    >>> g = Genotypes.from_dosage([[0, 0, 2]] * 5 + [[2, 1, 0]] * 5)
    >>> model = fit_model("svm-rbf", g, np.repeat(np.int8([1, -1]), 5))
    >>> (model.log_odds(Genotypes.from_dosage([[0, 1, 2], [2, 2, 0]])) > 0).tolist()
    [True, False]
    """
    if len(signs) != len(genotypes) or set(signs.tolist()) != {1, -1}:
        raise InputError("Fitting needs a label for every sample, and both classes.")
    recipe, threads = recipe or Recipe(), resolve_threads(threads)
    by_id = np.argsort(genotypes.samples)
    genotypes, signs = genotypes.select(samples=by_id), signs[by_id].astype(np.int8)
    models = prepare_models(method_names([method]), genotypes, recipe, threads)
    job = Job(seed, threads)
    split = stratified_folds(signs, folds, np.random.default_rng(seed))
    choices = {
        name: choose(cross_validate(model, signs, split, job), signs)
        for name, model in models.items()
    }
    return fit_blend(models, choices, genotypes, signs, job)
