"""How phenotyping errors degrade genomic prediction: the study of Biscarini et al. (2016)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pgrfast.arguments import distinct
from pgrfast.errors import InputError, LimitError
from pgrfast.genotypes import Genotypes
from pgrfast.io.passport import LabelSource
from pgrfast.output import PathLike
from pgrfast.parallel import resolve_threads
from pgrfast.studies.checkpoint import Checkpoint, Results, digest
from pgrfast.studies.replicates import check_replicates, run_replicates
from pgrfast.studies.statistics import Comparison, compare_methods
from pgrfast.studies.trait_data import Trait, load_trait
from pgrfast.studies.trait_groups import fold_groups
from pgrfast.studies.trait_replicates import Experiment, run_batch
from pgrfast.traits.grids import WHOLE_NUMBERS, Grids
from pgrfast.traits.methods import (
    PAPER_METHODS,
    Recipe,
    check_choices,
    method_names,
    prepare_models,
)
from pgrfast.traits.metrics import MEASURES
from pgrfast.traits.model import Model
from pgrfast.workers import Preference

NOISE_RATES = (0, 0.01, 0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3, 0.4, 0.5)
MAX_ROWS = 50_000_000  # of the table of replicates; the paper's study has 35,000

_FIVE_NUMBERS = np.linspace(0, 1, 5)
_SUBSET_METHODS = ("knn", "rf")
_PAIRS_PER_BATCH = 100_000  # of samples, summed over replicates: about a second
# Worker processes take a second to start, which a study with fewer pairs does not earn back.
_PAIRS_WORTH_PROCESSES = 150_000
# With more in a replicate, it is nearly all C, and threads can share one matrix.
_PAIRS_FOR_THREADS = 1_000_000


@dataclass(frozen=True, repr=False)
class TraitStudy:
    """What `simulate_trait` found. Each table is the CSV file of the same name.

    Attributes:
        summary: Means over all folds, for each noise rate and method (the paper's Table 1).
        replicates: Every fold's measures and chosen hyperparameters.
        hyperparameters: How often each value was chosen.
        comparison: Friedman's test of the AUCs, with noise rates as blocks, if there are enough.
    """

    summary: pd.DataFrame
    replicates: pd.DataFrame
    hyperparameters: pd.DataFrame
    comparison: Comparison | None
    trait: Trait
    options: dict[str, Any]
    seed: int

    def __repr__(self) -> str:
        counts = self.summary[["method", "noise"]].nunique()
        return "<TraitStudy: {} methods at {} noise rates>".format(*counts)

    @property
    def subsets(self) -> dict[str, list[str]]:
        """For each method that was also run on fewer markers, the names of those runs."""
        counts, ran = self.options["top_markers"], set(self.summary["method"])
        names = {m: [_subset_name(m, count) for count in counts] for m in self.options["method"]}
        return {method: runs for method, runs in names.items() if ran.intersection(runs)}

    def by_noise(self, measure: str) -> pd.DataFrame:
        """One column of the summary, as noise rates x methods."""
        wide = self.summary.pivot(index="noise", columns="method", values=measure)
        return wide.reindex(columns=self.summary["method"].unique())

    def quartiles(self, method: str) -> dict[str, pd.DataFrame]:
        """The folds' true positive and true negative rates: noise rates x (min, quartiles, max)."""
        folds = self.replicates[self.replicates["method"] == method]
        return {
            name: (1 - folds[error]).groupby(folds["noise"]).quantile(_FIVE_NUMBERS).unstack()
            for name, error in (("TPR", "fnr"), ("TNR", "fpr"))
        }

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Write the tables, figures, report.html and run.json, whole or not at all."""
        from pgrfast.report.trait_study import save_trait_study

        save_trait_study(self, folder, force)


def simulate_trait(
    genotypes: Genotypes,
    labels: LabelSource,
    *,
    replicates: int = 100,
    method: str | Iterable[str] | None = None,
    paper: bool = False,
    rates: float | Iterable[float] = NOISE_RATES,
    top_markers: int | Iterable[int] = (),
    positive: object | None = None,
    folds: int = 5,
    grids: Grids | None = None,
    seed: int = 0,
    threads: int | None = None,
    checkpoint: PathLike | None = None,
) -> TraitStudy:
    """Flip a share of the labels, cross-validate each model, and judge it by the true labels.

    Each model is tuned by a nested cross-validation on the noisy training labels. All methods see
    the same flips and folds. Results do not depend on threads or on the joblib backend. Time grows
    with rates x replicates x the square of the samples; the forest's also with the markers.

    Args:
        genotypes: Samples without a label are left out.
        labels: A mapping from ID to the trait's value, or the path of a table.
        replicates: How often the cross-validation is repeated at each rate.
        method: Some of knn, rf, ridge, svm-linear and svm-rbf, by default all; or ridge-top.
        paper: Follow the paper: unstratified folds, Weka's scaling, grids for a few hundred
            markers, and tuning by error rate. By default models are tuned as in `predict`.
        rates: The shares of labels to flip, from 0 to 0.5.
        top_markers: Also fit on so many of the most informative markers, such as (50, 30).
            This is done for the methods named, or else for knn and rf.
        positive: The value that counts as positive; by default the commoner.
        folds: Of the outer cross-validation.
        grids: Values to tune over, such as ``{"knn": {"k": [3, 5]}}``.
        checkpoint: A folder for finished batches, from which the same call resumes.

    >>> from pgrfast.datasets import make_beets
    >>> beets = make_beets()
    >>> study = simulate_trait(beets.genotypes, beets.labels, replicates=2, rates=[0, 0.5])
    >>> study.summary.query("noise == 0")["auc"].round(2).tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0]
    """
    methods, noise = (
        method_names(PAPER_METHODS if method is None else method),
        _checked_rates(rates),
    )
    counts = list(reversed(distinct("top_markers", top_markers, int)))
    check_replicates(replicates)
    check_choices(methods, grids or {})
    trait = load_trait(genotypes, labels, positive, folds)
    recipe = Recipe(paper, grids or {})
    on_subsets = _SUBSET_METHODS if method is None else methods
    _check_size(len(noise) * replicates * folds * (len(methods) + len(counts) * len(on_subsets)))
    options = {
        "replicates": int(replicates),
        "method": methods,
        "paper": bool(paper),
        "rates": noise,
        "top_markers": counts,
        "positive": trait.positive_value,
        "folds": int(folds),
        "grids": {name: recipe.grid(name, genotypes.shape[1]) for name in methods},
    }
    groups, notes = (
        (None, []) if paper else fold_groups(trait, None, folds, resolve_threads(threads))
    )
    trait = replace(trait, notes=[*trait.notes, *notes])
    models = prepare_models(methods, trait.genotypes, recipe, resolve_threads(threads))
    for count in counts:
        reduced = prepare_models(on_subsets, trait.genotypes, replace(recipe, top_markers=count), 1)
        models |= {_subset_name(name, count): model for name, model in reduced.items()}

    identity = {"genotypes": digest(trait.genotypes), "labels": digest(trait.signs), "seed": seed}
    identity |= options | {"method": list(models)}
    pairs = len(trait.signs) ** 2
    cells = run_replicates(
        run_batch,
        Experiment(models, trait.signs, trait.positive, folds, paper, groups),
        [(rate,) for rate in noise],
        replicates,
        seed=seed,
        batch_size=max(1, _PAIRS_PER_BATCH // max(pairs, 10_000) // (1 + len(counts))),
        threads=threads,
        prefer=_workers(pairs, len(noise) * replicates),
        checkpoint=None if checkpoint is None else Checkpoint(checkpoint, identity),
        title="Cross-validating",
    )
    table = _replicate_table(noise, cells, models)
    summary = _summarise(table)
    chosen = _chosen_values(table, models)
    return TraitStudy(summary, table, chosen, _compare(summary, methods), trait, options, seed)


def _workers(pairs: int, replicates: int) -> Preference:
    is_long = pairs * replicates > _PAIRS_WORTH_PROCESSES
    return "processes" if is_long and pairs < _PAIRS_FOR_THREADS else "threads"


def _subset_name(method: str, count: int) -> str:
    return f"{method}-top{count}"


def _checked_rates(rates: float | Iterable[float]) -> list[float]:
    values = list(distinct("rates", rates, float))
    if not values or not all(0 <= rate <= 0.5 for rate in values):
        raise InputError(f"Noise rates must be fractions from 0 to 0.5, not {values}. 5% is 0.05.")
    return values


def _check_size(rows: int) -> None:
    if rows > MAX_ROWS:
        raise LimitError(
            f"This study would judge {rows:,} folds, and the limit is {MAX_ROWS:,}. "
            "Use fewer replicates, rates or methods."
        )


def _replicate_table(
    rates: Sequence[float], cells: Sequence[Results], models: Mapping[str, Model]
) -> pd.DataFrame:
    measures, settings, minority = (
        np.stack([cell[name] for cell in cells]) for name in ("measures", "settings", "minority")
    )
    rate, replicate, model, fold = np.indices(settings.shape).reshape(4, -1)
    table = pd.DataFrame(
        {
            "noise": np.array(rates)[rate],
            "method": np.array(list(models), object)[model],
            "replicate": replicate + 1,
            "fold": fold + 1,
            **dict(zip(MEASURES, measures.reshape(-1, len(MEASURES)).T, strict=True)),
            "minority_frequency": minority[rate, replicate],
        }
    )
    known = pd.DataFrame([setting for one in models.values() for setting in one.settings])
    known = known.astype({name: "Int64" for name in WHOLE_NUMBERS if name in known})
    first = np.cumsum([0, *(len(one.settings) for one in models.values())])
    return table.join(known.iloc[first[model] + settings.ravel()].reset_index(drop=True))


def _summarise(table: pd.DataFrame) -> pd.DataFrame:
    cells = table.groupby(["noise", "method"], sort=False)
    summary = cells[[*MEASURES, "minority_frequency"]].mean()
    summary["auc_sd"] = cells["auc"].std()
    summary["folds"] = cells.size()
    summary["folds_without_auc"] = cells.size() - cells["auc"].count()
    return summary.reset_index()


def _chosen_values(table: pd.DataFrame, models: Mapping[str, Model]) -> pd.DataFrame:
    rows = []
    for (rate, method), folds in table.groupby(["noise", "method"], sort=False):
        for name in models[str(method)].settings[0]:
            shares = folds[name].value_counts(normalize=True).sort_index()
            rows += [(rate, method, name, value, share) for value, share in shares.items()]
    return pd.DataFrame(rows, columns=["noise", "method", "parameter", "value", "share"])


def _compare(summary: pd.DataFrame, methods: list[str]) -> Comparison | None:
    areas = summary.pivot(index="noise", columns="method", values="auc")[methods].dropna()
    return compare_methods(areas, methods) if min(areas.shape) >= 2 else None
