"""The result folder of `pgrfast classify`."""

import numpy as np
import pandas as pd

from pgrfast.classifiers.methods import METHODS
from pgrfast.errors import some_of
from pgrfast.io.csv_tables import Columns
from pgrfast.io.result_folder import Run, save_folder
from pgrfast.output import PathLike
from pgrfast.report.page import (
    Block,
    Details,
    Figure,
    Notes,
    Section,
    Swatch,
    Table,
    Tiles,
    render_page,
)
from pgrfast.report.palette import Palette
from pgrfast.report.plots import heat_map, scatter_plot
from pgrfast.report.tree_plot import tree_plot
from pgrfast.studies.classification import Classification
from pgrfast.studies.species_curation import OUTLIER_CUTOFF

Files = dict[str, Columns | str | bytes]

_MOST_SPECIES_DRAWN = 60  # a larger confusion matrix is unreadable, and is listed instead


def save_classification(result: Classification, folder: PathLike, force: bool) -> None:
    recipe, account, accuracy = result.recipe, result.account, result.accuracy
    palette = Palette(result.species)
    files: Files = {
        "predictions.csv": result.predictions,
        "accuracy.csv": accuracy,
        "species_accuracy.csv": result.species_accuracy,
        "confusion.csv": result.confusion,
    }
    if account.unmatched["id"]:
        files["unmatched_ids.csv"] = account.unmatched
    sections = [
        _overview(result),
        _suspects(result, palette),
        _by_species(result, palette),
        _confusion(result, files),
    ]
    if result.outlier_scores is not None:
        sections.append(_outliers(result, palette, files))
    if "nj" in result.calls:
        sections.append(_tree(result, palette, files))
    sections.append(_all_calls(result, palette))

    run = Run(
        "classify",
        {"method": [*result.calls], "paper": recipe.paper, "trees": recipe.trees},
        recipe.seed, account.files, account.dropped, account.notes,
        {"accuracy": dict(zip(accuracy["method"], accuracy["accuracy"], strict=True))},
    )  # fmt: skip
    n_samples, n_markers = result.panel.genotypes.shape
    recipes = "the published recipes" if recipe.paper else "pgrfast's default recipes"
    subtitle = f"{n_samples:,} accessions and {n_markers:,} markers, by {recipes}"
    files["report.html"] = render_page("Species classification", subtitle, sections, run)
    save_folder(folder, run, files, force)


def _overview(result: Classification) -> Section:
    accuracy = result.accuracy
    table = {
        "Method": [f"{METHODS[name].title} ({name})" for name in accuracy["method"]],
        "Accuracy": accuracy["accuracy"],
        "Of decided calls": accuracy["accuracy_decided"],
        "Ambiguous": accuracy["ambiguous"],
        "Mean over species": accuracy["species_mean"],
        "R_K": accuracy["rk"],
    }
    tiles = {
        "labelled accessions": int((result.codes >= 0).sum()),
        "species": len(result.species),
        "suspects": int(result.suspects.sum()),
    }
    meaning = (
        "Accuracy is agreement with the recorded labels, with an ambiguous call counted as wrong. "
        "R_K, the multiclass Matthews correlation, is 1 for full agreement and 0 for chance."
    )
    if own := [name for name in result.calls if name in ("3nn", "audit")]:
        meaning += f" An accession's own label has a say in {' and '.join(own)}, which flatters it."
    formats = dict.fromkeys(table, ".3f") | {"Ambiguous": ".1%"}
    return Section(
        "Accuracy",
        [Tiles(tiles), Table(table, formats=formats), meaning, Notes(result.account.notes)],
    )


def _suspects(result: Classification, palette: Palette) -> Section:
    rows = result.predictions.assign(against=result.dissent)[result.suspects]
    if rows.empty:
        return Section("Suspects", ["No label is contradicted by most of the methods."])
    rows = rows.sort_values(["against", "sample"], ascending=[False, True])
    table = _calls_table(rows, result, palette) | {"Methods against": rows["against"].tolist()}
    caption = "Most methods name another species, and the recorded one has other accessions."
    return Section("Suspects", [Table(table, caption, file="predictions.csv")])


def _all_calls(result: Classification, palette: Palette) -> Section:
    table = _calls_table(result.predictions, result, palette)
    caption = "An empty cell is an ambiguous call."
    return Section("All calls", [Table(table, caption, file="predictions.csv")])


def _calls_table(
    rows: pd.DataFrame, result: Classification, palette: Palette
) -> dict[str, list[object]]:
    headings = {"label": "Label"} | {name: name for name in result.calls}
    return {"Accession": rows["sample"].tolist()} | {
        heading: [Swatch(name, palette) for name in rows[column]]
        for column, heading in headings.items()
    }


def _by_species(result: Classification, palette: Palette) -> Section:
    rows = result.species_accuracy.sort_values("accessions", ascending=False, kind="stable")
    table = {
        "Species": [Swatch(name, palette) for name in rows["species"]],
        "Accessions": rows["accessions"],
        **{name: rows[name] for name in result.calls},
    }
    caption = "The share of each species' accessions that a method confirms."
    return Section("By species", [Table(table, caption, dict.fromkeys(result.calls, ".2f"))])


def _confusion(result: Classification, files: Files) -> Section:
    if len(result.species) > _MOST_SPECIES_DRAWN:
        cells = result.confusion.fillna({"called": "ambiguous"}).query("label != called")
        cells = cells.sort_values("accessions", ascending=False, kind="stable")
        listed = Table(
            cells, "The commonest disagreements first.", {"share": ".2f"}, "confusion.csv"
        )
        return Section("Confusion", [listed])
    blocks: list[Block] = ["Accessions by recorded species (rows) and by call (columns)."]
    for name, counts in result.confusions.items():
        svg = files[f"confusion_{name}.svg"] = heat_map(
            counts, result.species, [*result.species, "ambiguous"]
        )
        title = METHODS[name].title
        blocks.append(Figure(svg, title) if len(blocks) == 1 else Details(title, [Figure(svg)]))
    return Section("Confusion", blocks)


def _outliers(result: Classification, palette: Palette, files: Files) -> Section:
    rows = result.predictions[["sample", "label"]].assign(
        code=result.codes, score=result.outlier_scores
    )
    rows = rows.assign(outlier=rows["score"] > OUTLIER_CUTOFF)
    ranked = rows.sort_values(["score", "sample"], ascending=[False, True])
    files["outliers.csv"] = ranked.drop(columns="code")
    rows = rows.dropna(subset="score").sort_values(["code", "sample"])
    if rows.empty:
        return Section("Outliers", ["No species has three accessions whose scores differ."])
    svg = files["outliers.svg"] = scatter_plot(
        np.arange(1, len(rows) + 1), rows["score"], rows["code"], palette,
        names=rows["sample"].tolist(), marked=rows["outlier"], y_line=OUTLIER_CUTOFF,
        x_label="Accessions, by species", y_label="Outlier score",
        name_classes=False, size=(900, 400),
    )  # fmt: skip
    caption = (
        "How seldom the forest puts an accession in a leaf with its own species, in robust "
        f"standard deviations of that species. Above the line: {rows['outlier'].sum():,}. "
        "A species of one or two accessions has no scores."
    )
    return Section("Outliers", [Figure(svg, caption, palette)])


def _tree(result: Classification, palette: Palette, files: Files) -> Section:
    tree = result.panel.tree(result.recipe.metric)
    leaves = result.panel.leaves(tree)
    files["tree.nwk"] = tree.newick() + "\n"
    svg = files["tree.svg"] = tree_plot(
        tree, result.codes[leaves], palette, marked=result.suspects[leaves]
    )
    caption = f"Neighbour joining on the {result.recipe.metric} distance, with the suspects marked."
    absent = sorted(set(result.panel.genotypes.samples) - set(tree.names))
    left_out = (
        [f"Too few calls to be placed ({len(absent):,}): {some_of(absent)}."] if absent else []
    )
    return Section("Tree", [caption, Notes(left_out), Figure(svg, legend=palette)])
