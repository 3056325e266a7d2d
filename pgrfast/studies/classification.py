"""The species paper's analysis of a complete collection: each method's call for each sample."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgrfast.classifiers.forest import DEFAULT_TREES
from pgrfast.classifiers.methods import PAPER_METHODS, method_names, prepare
from pgrfast.classifiers.panel import Codes, Panel, Recipe
from pgrfast.genotypes import Genotypes
from pgrfast.io.passport import LabelSource
from pgrfast.output import PathLike
from pgrfast.studies.species_curation import outlier_forest
from pgrfast.studies.species_input import Account, join_species, poorly_called
from pgrfast.studies.statistics import confusion, rk


def classify(
    genotypes: Genotypes,
    labels: LabelSource,
    method: str | Iterable[str] = "3nn",
    paper: bool = False,
    *,
    trees: int = DEFAULT_TREES,
    seed: int = 0,
    threads: int | None = None,
) -> pd.DataFrame:
    """Name each sample's species from the other samples' labels, some of which may be wrong.

    Returns a row per genotyped sample with `sample`, `label` and `predicted`, which is missing
    for an ambiguous call. Several methods share their work, and give a column each in the place
    of `predicted`. Only 3-NN lets a sample's own label vote. Calls do not depend on `threads` or
    on the order of samples. Time grows with the square of the samples, except for naive Bayes.

    Args:
        genotypes: All samples; those without a label are classified too.
        labels: A mapping of sample ID to species, or the path of a table.
        method: "3nn", "1nn", "nj", "rf", "nb", "nb-laplace" or "audit".
        paper: Follow van Bemmelen van der Plaat et al. (2021) to the letter, flaws included.
        trees: The size of the random forest.

    >>> g = Genotypes.from_dosage([[0, 0], [0, 0], [0, 1], [2, 2], [2, 2]], samples="abcde")
    >>> labels = dict(zip("abcde", ["oat", "rye", "oat", "rye", "rye"]))
    >>> classify(g, labels)["predicted"].tolist()
    ['oat', 'oat', 'oat', 'rye', 'rye']
    """
    methods = method_names(method)
    table = classify_collection(
        genotypes, labels, methods, Recipe(paper, trees, seed), threads, outliers=False
    ).predictions
    return table.rename(columns={methods[0]: "predicted"}) if len(methods) == 1 else table


@dataclass(frozen=True)
class Classification:
    """The calls of several methods, and how they compare with the recorded labels."""

    panel: Panel
    recipe: Recipe
    species: tuple[str, ...]
    codes: Codes  # the recorded species; -1 for none
    calls: dict[str, Codes]  # by method; -1 for ambiguous
    outlier_scores: NDArray[np.float64] | None  # the forest's
    account: Account

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """`sample`, `label` and a column per method."""
        names = np.array([*self.species, None], object)
        columns = {"label": self.codes, **self.calls}
        named = {heading: names[codes] for heading, codes in columns.items()}
        return pd.DataFrame({"sample": self.panel.genotypes.samples, **named})

    @cached_property
    def confusions(self) -> dict[str, NDArray[np.int64]]:
        """By method: recorded x called species, with a last column for ambiguous calls."""
        known = self.codes >= 0
        return {
            method: confusion(self.codes[known], calls[known], len(self.species))
            for method, calls in self.calls.items()
        }

    @property
    def accuracy(self) -> pd.DataFrame:
        """Agreement with the labels. Only `accuracy_decided` leaves the ambiguous calls out."""
        rows = []
        for method, counts in self.confusions.items():
            correct, total, ambiguous = np.trace(counts), counts.sum(), counts[:, -1].sum()
            rows.append({
                "method": method,
                "accuracy": correct / total,
                "accuracy_decided": correct / (total - ambiguous) if ambiguous < total else np.nan,
                "ambiguous": ambiguous / total,
                "species_mean": np.mean(counts.diagonal() / counts.sum(axis=1)),
                "rk": rk(counts),
            })  # fmt: skip
        return pd.DataFrame(rows)

    @property
    def species_accuracy(self) -> pd.DataFrame:
        """The share of each species' accessions that each method confirms."""
        sizes = np.bincount(self.codes[self.codes >= 0])
        shares = {method: counts.diagonal() / sizes for method, counts in self.confusions.items()}
        return pd.DataFrame({"species": self.species, "accessions": sizes, **shares})

    @property
    def confusion(self) -> pd.DataFrame:
        """The confusion matrices' filled cells. An ambiguous call is a missing `called`."""
        names = [*self.species, None]
        rows = [
            (
                method,
                names[row],
                names[column],
                counts[row, column],
                counts[row, column] / counts[row].sum(),
            )
            for method, counts in self.confusions.items()
            for row, column in np.argwhere(counts)
        ]
        return pd.DataFrame(rows, columns=["method", "label", "called", "accessions", "share"])

    @cached_property
    def dissent(self) -> NDArray[np.intp]:
        """For each labelled sample, how many methods name another species."""
        calls = np.array([*self.calls.values()])
        against: NDArray[np.intp] = ((calls != self.codes) & (calls >= 0)).sum(axis=0)
        return np.where(self.codes >= 0, against, 0)

    @property
    def suspects(self) -> NDArray[np.bool_]:
        """A mask of the samples for which most methods name another species.

        The only voter of a species is none, since nothing could have confirmed it.
        """
        voters = np.bincount(self.codes[self.panel.voters], minlength=len(self.species))
        checkable: NDArray[np.bool_] = voters[self.codes] > self.panel.voters
        return checkable & (2 * self.dissent > len(self.calls))

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Write the tables, figures, report.html and run.json, whole or not at all."""
        from pgrfast.report.classification import save_classification

        save_classification(self, folder, force)


def classify_collection(
    genotypes: Genotypes,
    labels: LabelSource,
    methods: str | Iterable[str] = PAPER_METHODS,
    recipe: Recipe | None = None,
    threads: int | None = None,
    outliers: bool = True,
) -> Classification:
    """Run several methods on one collection, and keep all that its report needs.

    With `outliers`, the forest also gives outlier scores, if it is among the methods.
    """
    methods, recipe = method_names(methods), recipe or Recipe()
    joined, account = join_species(genotypes, labels)
    voters = joined.codes >= 0
    if recipe.paper:
        poorly_called(genotypes, joined.codes, account, "and by the paper's recipe still voting")
    else:
        voters &= ~poorly_called(genotypes, joined.codes, account, "so not voting on others")
    panel = Panel(genotypes, voters, threads=threads)
    if "nj" in methods:  # first, since the other methods then reuse its distance matrix
        panel.tree(recipe.metric)
    votes = np.where(voters, joined.codes, -1)[None]
    found = outlier_forest(panel, votes[0], recipe) if outliers and "rf" in methods else None
    known = {"rf": found.calls} if found and not recipe.paper else {}  # the very same trees
    calls = {
        method: known[method] if method in known else prepare(method, panel, recipe)(votes)[0]
        for method in methods
    }
    if not recipe.paper:  # naive Bayes would go by the sizes of the species alone
        for column in calls.values():
            column[genotypes.called_per_sample == 0] = -1
    scores = found.scores if found else None
    return Classification(panel, recipe, joined.classes, joined.codes, calls, scores, account)
