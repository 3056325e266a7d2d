"""The species paper's experiment: how well does each classifier undo wrong labels?"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pgrfast import memory
from pgrfast.arguments import distinct
from pgrfast.classifiers.forest import DEFAULT_TREES
from pgrfast.classifiers.methods import PAPER_METHODS, method_names
from pgrfast.classifiers.panel import Codes, Panel, Recipe
from pgrfast.errors import some_of
from pgrfast.genotypes import Genotypes
from pgrfast.io.passport import LabelSource
from pgrfast.output import PathLike, check_space
from pgrfast.studies import species_curation as curation
from pgrfast.studies.checkpoint import Checkpoint, Results, digest
from pgrfast.studies.noise import error_count
from pgrfast.studies.replicates import run_replicates
from pgrfast.studies.species_experiment import Design, Experiment
from pgrfast.studies.species_input import Account, join_species, poorly_called
from pgrfast.studies.statistics import Comparison, compare_methods

PER_SPECIES = (2, 4, 6, 8, 10)
RATES = (0.0625, 0.125, 0.1875)

_QUANTILES = {"low": 0.025, "q1": 0.25, "q3": 0.75, "high": 0.975}
_BYTES_PER_ROW = 400  # of the table of replicates, while it is being written
_LEAST_CSV_BYTES_PER_ROW = 25


@dataclass(frozen=True)
class SpeciesStudy:
    """The results of `simulate_species`. Only `accuracy_decided` forgives an ambiguous call."""

    design: Design
    species: tuple[str, ...]  # those in the study
    curation: pd.DataFrame  # `sample`, `label` and `fate` of every genotyped sample
    counts: list[Results]  # per cell of the design
    account: Account

    @cached_property
    def replicates(self) -> pd.DataFrame:
        """A row for each replicate and method."""
        design = self.design
        index = pd.MultiIndex.from_product(
            [design.per_species, design.rates, range(1, design.replicates + 1), design.methods],
            names=["per_species", "noise", "replicate", "method"],
        )
        table = index.to_frame(index=False)
        correct, ambiguous = (
            np.ravel([cell[name] for cell in self.counts]) for name in ("correct", "ambiguous")
        )
        samples = table["per_species"] * len(self.species)
        return table.assign(
            accuracy=correct / samples,
            accuracy_decided=correct / (samples - ambiguous),
            ambiguous=ambiguous / samples,
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each cell and method: medians, the mean ambiguous share, and the spread.

        `low` to `high` holds the middle 95% of the replicates. `errors` is the number of wrong
        labels, the rate times the `accessions`, rounded.
        """
        groups = self.replicates.groupby(["per_species", "noise", "method"], sort=False)
        accuracy = groups["accuracy"]
        columns = {
            "accuracy": accuracy.median(),
            "accuracy_decided": groups["accuracy_decided"].median(),
            "ambiguous": groups["ambiguous"].mean(),
            "mean": accuracy.mean(),
            "sd": accuracy.std(),
            **{name: accuracy.quantile(share) for name, share in _QUANTILES.items()},
        }
        table = pd.DataFrame(columns, index=columns["accuracy"].index).reset_index()
        table["accessions"] = table["per_species"] * len(self.species)
        table["errors"] = list(map(error_count, table["noise"], table["accessions"]))
        return table

    @property
    def medians(self) -> pd.DataFrame:
        """The paper's Table 1: the median accuracy by cell (rows) and method (columns)."""
        return self.by_cell("accuracy")

    def by_cell(self, column: str) -> pd.DataFrame:
        """A column of the summary, laid out like `medians`."""
        table = self.summary.pivot(index=["per_species", "noise"], columns="method", values=column)
        return table[list(self.design.methods)].rename_axis(columns=None)

    @cached_property
    def comparison(self) -> Comparison | None:
        """The test of whether the methods' medians differ; None for one method or one cell."""
        medians = self.medians
        return compare_methods(medians, self.design.methods) if min(medians.shape) > 1 else None

    def save(self, folder: PathLike, *, force: bool = False) -> None:
        """Write the tables, figures, report.html and run.json, whole or not at all."""
        from pgrfast.report.species_study import save_species_study

        save_species_study(self, folder, force)


def simulate_species(
    genotypes: Genotypes,
    labels: LabelSource,
    *,
    replicates: int = 5000,
    method: str | Iterable[str] = PAPER_METHODS,
    paper: bool = False,
    per_species: int | Iterable[int] = PER_SPECIES,
    rates: float | Iterable[float] = RATES,
    noise: str = "random",
    redraw: bool = False,
    curate: bool = True,
    trees: int = DEFAULT_TREES,
    seed: int = 0,
    threads: int | None = None,
    checkpoint: PathLike | None = None,
) -> SpeciesStudy:
    """Make a share of the labels wrong, and see how many each classifier then gets right.

    The experiment of van Bemmelen van der Plaat et al. (2021). All methods see the same wrong
    labels. A cell's results do not depend on the other methods and rates, the order of the
    samples, `threads` or the joblib backend. Time grows with replicates x drawn accessions.

    Args:
        genotypes: The collection. Unlabelled and poorly called samples are left out.
        labels: A mapping of sample ID to species, or the path of a table.
        replicates: How often the labels are spoiled for each size and rate.
        method: Names that `classify` accepts.
        paper: Use the paper's recipes for the classifiers, flaws included.
        per_species: The accessions to draw from each species. Smaller species are left out.
        rates: The shares of the labels to make wrong.
        noise: A wrong label is a "random" other species, or the genetically most "similar".
        redraw: Draw the accessions anew in each replicate, which takes far longer.
        curate: First drop the outliers of the tree and of the forest.
        trees: The size of each random forest.
        checkpoint: A folder for finished batches, from which the same call resumes.

    >>> from pgrfast.datasets import make_collection
    >>> made = make_collection(60, 500, n_species=4, skew=0, drift=0.3)
    >>> study = simulate_species(
    ...     made.genotypes, made.species, replicates=50, method="3nn,1nn", per_species=[4, 8]
    ... )
    >>> study.medians.shape, study.comparison.control
    ((6, 2), '3nn')
    """
    design = Design(
        method_names(method),
        distinct("per_species", per_species, int),
        distinct("rates", rates, float),
        replicates, noise, redraw, curate,
        Recipe(paper, trees, seed, in_study=True),
    )  # fmt: skip
    rows = len(design.cells) * replicates * len(design.methods)
    memory.require(_BYTES_PER_ROW * rows, "The table of results", "Use fewer replicates.")
    if checkpoint is not None:  # the tables will be saved beside it
        check_space(checkpoint, _LEAST_CSV_BYTES_PER_ROW * rows)
    joined, account = join_species(genotypes, labels)
    fates = np.where(joined.codes < 0, curation.NO_LABEL, curation.KEPT).astype(object)
    fates[poorly_called(genotypes, joined.codes, account, "so left out")] = curation.POORLY_CALLED
    curation.drop_small_species(fates, joined.codes, max(design.per_species), "with enough calls")

    # In order of ID, so that the draws ignore the order of the file.
    by_id = np.array(
        sorted(np.flatnonzero(fates == curation.KEPT), key=genotypes.samples.__getitem__)
    )
    panel = Panel(genotypes.select(by_id), threads=threads)
    saved = None if checkpoint is None else _open(checkpoint, panel, joined.codes[by_id], design)
    if curate:
        fates[by_id] = curation.find_outliers(panel, joined.codes[by_id], design.recipe)
        curation.drop_small_species(
            fates,
            joined.codes,
            max(design.per_species),
            "once outliers are dropped (--no-curation keeps them)",
        )
    kept = np.flatnonzero(fates[by_id] == curation.KEPT)
    present, truth = np.unique(joined.codes[by_id[kept]], return_inverse=True)
    species = tuple(joined.classes[code] for code in present)
    table = pd.DataFrame({"sample": genotypes.samples, "label": joined.names(), "fate": fates})
    _account_for(table, species, design, account)

    experiment = Experiment(panel.select(kept, threads), truth.astype(np.int32), design)
    counts = run_replicates(
        Experiment.run, experiment, design.cells, replicates,
        seed=seed, batch_size=experiment.batch_size, threads=threads, checkpoint=saved,
        prefer=experiment.preference,
    )  # fmt: skip
    return SpeciesStudy(design, species, table, counts, account)


def _open(folder: PathLike, panel: Panel, codes: Codes, design: Design) -> Checkpoint:
    inputs = {"genotypes": digest(panel.genotypes), "labels": digest(codes)}
    return Checkpoint(folder, {"study": "species", **inputs, **design.options})


def _account_for(
    table: pd.DataFrame, species: tuple[str, ...], design: Design, account: Account
) -> None:
    fates = Counter(table["fate"])
    account.dropped |= {
        fate: n for fate, n in fates.items() if fate not in (curation.KEPT, curation.NO_LABEL)
    }
    outliers = table["sample"][table["fate"].isin([curation.TREE_OUTLIER, curation.FOREST_OUTLIER])]
    if len(outliers):
        account.note(f"Outliers, left out ({len(outliers):,}): {some_of(sorted(outliers))}.")
    account.note(
        f"Drawing from {fates[curation.KEPT]:,} accessions of the {len(species):,} species that "
        f"have {max(design.per_species)} or more."
    )
    for size, rate in design.cells:
        if rate and not error_count(rate, int(size) * len(species)):
            account.note(f"At {size} per species, {rate:.2%} rounds to no wrong label.")
