"""The accuracy and calibration of the audit, as the Markdown tables of docs/audit.md.

    python benchmarks/audit_accuracy.py                           simulated collections
    python benchmarks/audit_accuracy.py GENOTYPES LABELS ...      real panels

A real panel's labels count as true, and some are then changed at random or to the nearest species.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import pgrfast
from pgrfast.datasets import make_collection

# Errors: their share of the labels, and whether they lead to the nearest species.
SCENARIOS = {
    "as published": (0, False),
    "6.25% at random": (0.0625, False),
    "18.75% at random": (0.1875, False),
    "6.25% to the nearest species": (0.0625, True),
}
SIMULATED = {
    "500 x 5,000, 20 species": {},
    "close species (FST 0.03)": {"drift": 0.03},
    "1,000 markers": {"n_markers": 1000},
    "40% missing": {"missing": 0.45},
    "half duplicates": {"duplicates": 0.5},
    "tetraploid": {"ploidy": 4},
    "dominant": {"dominant": True},
}
NOT_SPECIES = ("ADMIX", "mixed")  # how the rice and maize panels mark admixed lines
BINS = [0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1]


def audited(genotypes, labels):
    rows = pgrfast.audit(genotypes, labels, trees=1, threads=1).accessions
    return rows.set_index("sample").loc[list(labels)]


def trials(genotypes_path, labels_path, replicates):
    """Yield a table for each corrupted copy of a panel's labels, with a row for each sample."""
    published = pd.Series(dict(pgrfast.read_labels(labels_path)))
    published = published[~published.isin(NOT_SPECIES)]
    samples = list(published.index)
    genotypes = pgrfast.read(genotypes_path, known_samples=samples).select(samples)
    species, truth = np.unique(published, return_inverse=True)
    nearest, rng = nearest_species(genotypes, truth), np.random.default_rng(0)
    for scenario, (rate, to_nearest) in SCENARIOS.items():
        for replicate in range(replicates if rate else 1):
            codes = truth.copy()
            changed = rng.choice(len(codes), round(rate * len(codes)), replace=False)
            other = (codes[changed] + rng.integers(1, len(species), len(changed))) % len(species)
            codes[changed] = nearest[codes[changed]] if to_nearest else other
            rows = audited(genotypes, dict(zip(samples, species[codes], strict=True)))
            renamed = rows["suggested"].where(rows["status"] == "misclassified", rows["label"])
            yield pd.DataFrame({
                "panel": Path(genotypes_path).parent.name,
                "scenario": scenario,
                "replicate": replicate,
                "wrong": codes != truth,
                "p_wrong": rows["p_wrong"],
                "by_convention": rows["hybrid_of"].notna() | rows["far_from_all"],
                "audit": renamed != published,
                "3-NN": rows["3nn"].fillna(rows["label"]) != published,
            })  # fmt: skip


def nearest_species(genotypes, truth):
    """For each species, the other with the least mean Euclidean distance to its members."""
    members = np.eye(truth.max() + 1)[truth] / np.bincount(truth)
    between = members.T @ np.nan_to_num(pgrfast.distance(genotypes, "euclidean")) ** 2 @ members
    np.fill_diagonal(between, np.inf)
    return between.argmin(axis=1)


def accuracy(samples):
    """The share of labels left wrong by each method, and the audit's average precision."""

    def score(trial):
        wrong, chance = trial["wrong"], trial["p_wrong"].fillna(0)
        precision = average_precision_score(wrong, chance) if wrong.any() else np.nan
        return pd.Series({**trial[["audit", "3-NN"]].mean(), "precision": precision})

    def cell(row):
        left = f"{row['audit']:.1%} ({row['3-NN']:.1%})"
        return left if np.isnan(row["precision"]) else f"{left}, {row['precision']:.2f}"

    scores = samples.groupby(["panel", "scenario", "replicate"]).apply(score)
    by_panel = scores.groupby(["panel", "scenario"]).mean()
    table = by_panel.apply(cell, axis=1).unstack()
    table.loc["mean"] = by_panel.groupby("scenario").mean().apply(cell, axis=1)
    return table[list(SCENARIOS)]


def calibration(samples):
    samples = samples[~samples["by_convention"]]
    bins = samples.groupby(pd.cut(samples["p_wrong"], BINS, include_lowest=True), observed=True)
    table = pd.DataFrame({
        "labels": bins.size().map("{:,}".format),
        "mean p_wrong": bins["p_wrong"].mean().map("{:.3f}".format),
        "share wrong": bins["wrong"].mean().map("{:.3f}".format),
    })  # fmt: skip
    return table.rename(lambda span: f"{max(span.left, 0):g} to {span.right:g}")


def planted_f1(options, replicates):
    """F1 of the three findings, over all replicates together."""
    counts = {kind: np.zeros(2) for kind in ("wrong labels", "hybrids", "duplicates")}
    for seed in range(replicates):
        defaults = {"n_samples": 500, "n_species": 20, "genotyping_error": 0.002, "seed": seed}
        planted = make_collection(**defaults | options)
        rows = audited(planted.genotypes, planted.labels)
        copies = [*planted.duplicates, *planted.duplicates.values()]
        for kind, found, truth in (
            ("wrong labels", rows["status"] == "misclassified", planted.mislabelled),
            ("hybrids", rows["hybrid_of"].notna(), planted.hybrids),
            ("duplicates", rows["duplicate_group"].notna(), copies),
        ):
            is_planted = rows.index.isin(truth)
            counts[kind] += 2 * (found & is_planted).sum(), found.sum() + is_planted.sum()
    return {kind: f"{hits / total:.2f}" for kind, (hits, total) in counts.items()}


def show(table, corner):
    lines = [[corner, *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    print(*(f"| {' | '.join(line)} |" for line in lines), sep="\n", end="\n\n")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("files", nargs="*", help="pairs of a genotype file and its labels")
    parser.add_argument("--replicates", type=int, default=10)
    arguments = parser.parse_args()
    files, replicates = arguments.files, arguments.replicates
    if not files:
        rows = {name: planted_f1(options, replicates) for name, options in SIMULATED.items()}
        show(pd.DataFrame(rows).T, "collection")
        return
    panels = zip(files[::2], files[1::2], strict=True)
    samples = pd.concat([table for pair in panels for table in trials(*pair, replicates)])
    show(accuracy(samples), "panel")
    show(calibration(samples), "p_wrong")


if __name__ == "__main__":
    main()
