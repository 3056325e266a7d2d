"""Predict a two-valued trait for the plants that have no phenotype."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.arguments import whole_number
from pgrfast.errors import some_of
from pgrfast.genotypes import Genotypes
from pgrfast.io.passport import LabelSource
from pgrfast.output import PathLike
from pgrfast.parallel import resolve_threads
from pgrfast.quality import well_called
from pgrfast.studies.trait_data import Trait, load_trait
from pgrfast.studies.trait_groups import fold_groups
from pgrfast.traits.blend import blend
from pgrfast.traits.calibration import probability
from pgrfast.traits.fitted import FittedModel, fit_blend
from pgrfast.traits.folds import Folds, grouped_folds, remaining_folds
from pgrfast.traits.grids import Grids
from pgrfast.traits.methods import TITLES, Recipe, check_choices, method_names, prepare_models
from pgrfast.traits.metrics import MEASURES, measure_folds, roc_curve
from pgrfast.traits.model import Job, Scores, Signs, describe_setting
from pgrfast.traits.tuning import Nesting, Validation, choose

BLEND = "blend"  # the last row of `models`


@dataclass(frozen=True, repr=False)
class Prediction:
    """What `predict` found. Each table is the CSV file of the same name.

    Attributes:
        predictions: A probability for each plant that was not trained on.
        rescore: The plants whose held-out prediction contradicts their record, the worst first.
        held_out: Every training plant's fold and held-out probabilities.
        models: Each method's cross-validated accuracy and weight, and last the blend's accuracy.
        model: The blend that made the predictions, fitted to all training plants.
    """

    predictions: pd.DataFrame
    rescore: pd.DataFrame
    held_out: pd.DataFrame
    models: pd.DataFrame
    model: FittedModel
    trait: Trait
    options: dict[str, Any]
    seed: int
    notes: list[str]

    def __repr__(self) -> str:
        count, auc = len(self.predictions), self.accuracy["auc"]
        return f"<Prediction: {count:,} plants, cross-validated AUC {auc:.3f}>"

    @property
    def accuracy(self) -> dict[str, float]:
        """What to expect of the predictions; it allows for the weights' having been chosen."""
        return {name: float(self.models[name].iloc[-1]) for name in MEASURES}

    @property
    def model_summary(self) -> str:
        """The methods that made the predictions, such as "rf 70%, ridge 30%"."""
        weights = sorted(self.model.weights.items(), key=lambda item: -item[1])
        return ", ".join(f"{name} {weight:.0%}" for name, weight in weights)

    @property
    def called_rightly(self) -> str:
        """For each value, how many of its plants were predicted as recorded while held out."""
        wrong = self.rescore["label"].tolist()
        return " and ".join(
            f"{count - wrong.count(value):,} of {count:,} {value!r}"
            for value, count in self.trait.counts.items()
        )

    def roc_curves(self) -> pd.DataFrame:
        """Each method's true positive rate by false positive rate, over all held-out plants."""
        rates, signs = np.linspace(0, 1, 101), self.trait.positive * self.trait.signs
        curves = {
            name: roc_curve(np.asarray(self.held_out[name]), signs, rates)
            for name in self.options["method"]
        }
        return pd.DataFrame(curves, index=rates)

    def reliability(self) -> pd.DataFrame:
        """Held-out plants in fifths of probability: how many were expected and seen positive."""
        plants = self.held_out.assign(positive=self.held_out["label"] == self.trait.positive_value)
        fifths = plants.groupby((plants["probability"] // 0.2).clip(upper=4).to_numpy())
        return fifths.agg(
            plants=("positive", "size"),
            expected=("probability", "mean"),
            observed=("positive", "mean"),
        )

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Write the tables, figures, report.html and run.json, whole or not at all."""
        from pgrfast.report.prediction import save_prediction

        save_prediction(self, folder, force)


def predict(
    genotypes: Genotypes,
    labels: LabelSource,
    *,
    method: str | Iterable[str] | None = None,
    groups: LabelSource | None = None,
    positive: object | None = None,
    folds: int = 5,
    top_markers: int | None = None,
    grids: Grids | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Prediction:
    """Compare models of a two-valued trait, and predict the unphenotyped plants with the best.

    Models that do about as well are blended, and one that is clearly better is used alone.
    Markers, settings, probabilities and weights are all chosen anew inside each training set,
    so the accuracy reported is that of the whole procedure on plants it has not seen. Time and
    memory grow with the square of the phenotyped plants.

    Args:
        genotypes: All plants, phenotyped or not.
        labels: A mapping from ID to the trait's value, or the path of a table.
        method: Some of knn, rf, ridge, ridge-top, svm-linear and svm-rbf; by default all.
        groups: A mapping from ID to family or line. Each is kept within one fold, as
            duplicate genotypes always are.
        positive: The value whose probability is given; by default the commoner.
        folds: Of the cross-validation. Tuning within a fold uses the other folds.
        top_markers: Fit on only this many markers, those that best explain the trait.
        grids: Values to tune over, such as ``{"knn": {"k": [3, 5]}}``.

    >>> from pgrfast.datasets import make_beets
    >>> beets = make_beets()
    >>> known = {plant: value for plant, value in beets.labels.items() if plant != "beet123"}
    >>> result = predict(beets.genotypes, known, groups=beets.lines)
    >>> result.predictions[["sample", "predicted"]].values.tolist()
    [['beet123', 'low']]
    """
    threads, methods = resolve_threads(threads), method_names(method)
    seed = whole_number("seed", seed, least=0)
    if top_markers is not None:
        top_markers = whole_number("top_markers", top_markers, least=1)
    check_choices(methods, grids or {})
    trait = load_trait(genotypes, labels, positive, folds)
    kept_whole, notes = fold_groups(trait, groups, folds, threads)
    notes = [*trait.notes, *notes]
    split = grouped_folds(trait.signs, kept_whole, folds, np.random.default_rng(seed))

    recipe = Recipe(grids=grids or {}, top_markers=top_markers)
    models = prepare_models(methods, trait.genotypes, recipe, threads)
    nesting = Nesting(trait.signs, split, remaining_folds(split))
    validations = {}
    for name, model in models.items():
        with progress.task(TITLES[name], nesting.n_fits) as advance:
            validations[name] = nesting.validate(model, Job(seed, threads, advance))
    choices = {name: choose(done.all_scores, trait.signs) for name, done in validations.items()}
    with progress.task("Fitting to all plants", None) as advance:
        job = Job(seed, threads, advance)
        fitted = fit_blend(models, choices, trait.genotypes, trait.signs, job)

    scores = {name: done.scores for name, done in validations.items()}
    scores[BLEND] = _blended_scores(validations, trait.signs, split)
    comparison = _comparison(trait, scores, split, fitted)
    held_out = _held_out_table(trait, scores, split)
    predictions = _predictions(genotypes, trait, fitted, threads)
    for note in _cautions(trait, comparison, predictions):
        notes.append(note)
        progress.note(note)
    options = {
        "method": methods,
        "grouped": groups is not None,
        "positive": trait.positive_value,
        "folds": int(folds),
        "top_markers": top_markers,
        "grids": {name: recipe.grid(name, top_markers or genotypes.shape[1]) for name in methods},
    }
    rescore = _contradicted(trait, scores[BLEND])
    return Prediction(
        predictions, rescore, held_out, comparison, fitted, trait, options, seed, notes
    )


def _blended_scores(validations: Mapping[str, Validation], signs: Signs, split: Folds) -> Scores:
    """Each plant's score by the blend that was chosen without the plant's fold."""
    scores = np.empty(len(split))
    for fold in range(split.max() + 1):
        held_out = split == fold
        choices = {name: done.choices[fold] for name, done in validations.items()}
        by_method = {name: done.scores[held_out] for name, done in validations.items()}
        scores[held_out] = blend(choices, signs[~held_out]).log_odds(by_method)
    return scores


def _comparison(
    trait: Trait, scores: Mapping[str, Scores], split: Folds, fitted: FittedModel
) -> pd.DataFrame:
    rows = []
    for name, log_odds in scores.items():
        by_fold = measure_folds(log_odds, trait.signs, split, trait.positive)
        # Grouped folds differ in size, so error rates are over all plants together.
        ter, fpr, fnr, _ = measure_folds(log_odds, trait.signs, 0 * split, trait.positive)[0]
        areas = pd.Series(by_fold[:, MEASURES.index("auc")])
        rows.append(
            {
                "method": name,
                "auc": areas.mean(),
                "auc_se": areas.sem(),
                "ter": ter,
                "fpr": fpr,
                "fnr": fnr,
                "log_loss": np.logaddexp(0, -trait.signs * log_odds).mean(),
                "folds_without_auc": areas.isna().sum(),
                "weight": np.nan if name == BLEND else fitted.weights.get(name, 0.0),
                "setting": describe_setting(fitted.settings.get(name, {})),
            }
        )
    return pd.DataFrame(rows)


def _held_out_table(trait: Trait, scores: Mapping[str, Scores], split: Folds) -> pd.DataFrame:
    chances = {name: probability(trait.positive * odds) for name, odds in scores.items()}
    return pd.DataFrame(
        {
            "sample": trait.genotypes.samples,
            "label": trait.called(trait.signs),
            "predicted": trait.called(scores[BLEND]),
            "probability": chances.pop(BLEND),
            "probability_of": trait.positive_value,
            "fold": split + 1,
            **chances,
        }
    )


def _contradicted(trait: Trait, log_odds: Scores) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "sample": trait.genotypes.samples,
            "label": trait.called(trait.signs),
            "predicted": trait.called(log_odds),
            "probability_of_label": probability(trait.signs * log_odds),
        }
    )
    contradicted = table[table["label"] != table["predicted"]]
    return contradicted.sort_values("probability_of_label", kind="stable", ignore_index=True)


def _predictions(
    genotypes: Genotypes, trait: Trait, model: FittedModel, threads: int
) -> pd.DataFrame:
    by_id = np.argsort(genotypes.samples)
    rows: NDArray[np.intp] = by_id[~np.isin(by_id, trait.rows)]
    log_odds = model.log_odds(genotypes.select(samples=rows), threads)
    return pd.DataFrame(
        {
            "sample": [genotypes.samples[row] for row in rows],
            "predicted": trait.called(log_odds),
            "probability": probability(trait.positive * log_odds),
            "probability_of": trait.positive_value,
            "call_rate": genotypes.called_per_sample[rows] / genotypes.shape[1],
            "low_quality": ~well_called(genotypes)[rows],
        }
    )


def _cautions(trait: Trait, comparison: pd.DataFrame, predictions: pd.DataFrame) -> Iterable[str]:
    best = comparison.iloc[-1]
    # A few folds can agree by luck, so the margin is never less than that of random scores.
    ayes, noes = trait.counts.values()
    by_chance = np.sqrt((ayes + noes + 1) / (12 * ayes * noes))
    if best["auc"] - 2 * np.fmax(best["auc_se"], by_chance) <= 0.5:
        yield "The markers predict this trait no better than chance, within the margin of error."
    if best["folds_without_auc"]:
        yield f"Folds that hold one value only have no AUC: {best['folds_without_auc']} left out."
    if predictions.empty:
        yield "Every plant is phenotyped, so there is none to predict."
    if len(poor := predictions["sample"][predictions["low_quality"]]):
        yield f"Predicted from very few calls ({len(poor):,}): {some_of(poor)}."
