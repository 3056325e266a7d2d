"""The result folder of `pgrfast simulate species`."""

from typing import Any

import pandas as pd

from pgrfast.classifiers.methods import METHODS
from pgrfast.io.csv_tables import Columns
from pgrfast.io.result_folder import Run, save_folder
from pgrfast.output import PathLike
from pgrfast.report.page import Details, Figure, Notes, Section, Table, Tiles, render_page
from pgrfast.report.palette import Palette
from pgrfast.report.plots import box_plot, line_plot
from pgrfast.studies.species import SpeciesStudy
from pgrfast.studies.species_curation import KEPT

Files = dict[str, Columns | str | bytes]

_SIGNIFICANCE = 0.05
_BOX = ["low", "q1", "accuracy", "q3", "high"]
_X_LABEL = "Accessions per species"
_HEADINGS = {"per_species": "Per species", "noise": "Wrong labels"}


def save_species_study(study: SpeciesStudy, folder: PathLike, force: bool) -> None:
    design, account, comparison = study.design, study.account, study.comparison
    files: Files = {
        "summary.csv": study.summary,
        "medians.csv": study.medians.reset_index(),
        "replicates.csv": study.replicates,
        "curation.csv": study.curation,
    }
    results: dict[str, object] = {"species": study.species}
    if account.unmatched["id"]:
        files["unmatched_ids.csv"] = account.unmatched
    if comparison:
        files["comparison.csv"] = comparison.table
        results |= {
            "best": comparison.control,
            "friedman_statistic": comparison.statistic,
            "friedman_p": comparison.p_value,
        }
    sections = [_overview(study), _medians(study), _plots(study, files), _curation(study)]
    run = Run(
        "simulate species",
        design.options,
        design.recipe.seed,
        account.files,
        account.dropped,
        account.notes,
        results,
    )
    files["report.html"] = render_page(
        "Species classifiers under wrong labels", _subtitle(study), sections, run
    )
    save_folder(folder, run, files, force)


def _subtitle(study: SpeciesStudy) -> str:
    design = study.design
    target = "a random other species" if design.noise == "random" else "the most similar species"
    drawn = "anew in each replicate" if design.redraw else "once for each size"
    recipes = "the published recipes" if design.recipe.paper else "pgrfast's default recipes"
    return f"Labels changed to {target}; accessions drawn {drawn}; {recipes}"


def _overview(study: SpeciesStudy) -> Section:
    design, comparison = study.design, study.comparison
    tiles = Tiles({
        "species": len(study.species),
        "accessions to draw from": int((study.curation["fate"] == KEPT).sum()),
        "data sets": len(design.cells) * design.replicates,
    })  # fmt: skip
    if comparison is None:
        return Section(
            "Result", [tiles, "A test between methods needs two methods and two settings."]
        )
    rows = comparison.table.sort_values("mean", ascending=False, kind="stable")
    worse = rows["method"][rows["p_finner"] < _SIGNIFICANCE].tolist()
    test = f"Friedman aligned ranks: T = {comparison.statistic:.2f}, p = {comparison.p_value:.2g}"
    verdict = f"{comparison.control} has the highest mean of the medians"
    if comparison.p_value >= _SIGNIFICANCE:
        verdict += f", but the methods do not differ significantly ({test})."
    elif worse:
        verdict += (
            f". The methods differ ({test}), and it is significantly ahead of {', '.join(worse)}."
        )
    else:
        verdict += f". The methods differ ({test}), but it is significantly ahead of no single one."
    table = {
        "Method": [f"{METHODS[name].title} ({name})" for name in rows["method"]],
        "Mean of the medians": rows["mean"],
        "Mean aligned rank": rows["mean_rank"],
        "p against the best": rows["p"],
        "With Finner's correction": rows["p_finner"],
    }
    formats = dict.fromkeys(table, ".2g") | {
        "Mean of the medians": ".3f",
        "Mean aligned rank": ".1f",
    }
    return Section("Result", [tiles, verdict, Table(table, formats=formats)])


def _medians(study: SpeciesStudy) -> Section:
    methods = study.design.methods
    formats = dict.fromkeys(methods, ".3f") | {"Wrong labels": ".2%", "Left alone": ".3f"}

    def table(column: str, caption: str = "", **more: Any) -> Table:
        wide = study.by_cell(column).reset_index().rename(columns=_HEADINGS)
        return Table(wide.assign(**more), caption, formats)

    cells = study.summary.drop_duplicates(["per_species", "noise"])
    untouched = {"Left alone": (1 - cells["errors"] / cells["accessions"]).to_numpy()}
    caption = (
        "An ambiguous call counts as wrong. A method improves a collection only where it is above "
        "the last column, the share of the labels that were right to begin with."
    )
    return Section("Median accuracy", [
        table("accuracy", caption, **untouched),
        Details("Median accuracy of the decided calls alone", [table("accuracy_decided")]),
        Details("Mean share of ambiguous calls", [table("ambiguous")]),
    ])  # fmt: skip


def _plots(study: SpeciesStudy, files: Files) -> Section:
    palette = Palette(study.design.methods)
    sizes = study.design.per_species
    lines, boxes = [], []
    for rate in study.design.rates:
        at_rate = study.summary[study.summary["noise"] == rate]
        rows = {name: at_rate[at_rate["method"] == name] for name in palette.classes}
        title, stem = f"{100 * rate:g}% wrong labels", f"{100 * rate:g}_percent.svg"
        lines.append(line_plot(
            sizes, {name: part["accuracy"] for name, part in rows.items()}, palette,
            x_label=_X_LABEL, y_label="Median accuracy", title=title,
            y_range=(study.summary["accuracy"].min(), 1), size=(340, 320),
        ))  # fmt: skip
        boxes.append(box_plot(
            [str(size) for size in sizes],
            {name: part[_BOX].to_numpy() for name, part in rows.items()},
            palette, x_label=_X_LABEL, y_label="Accuracy", title=title,
            y_range=(study.summary["low"].min(), 1),
        ))  # fmt: skip
        files |= {f"medians_{stem}": lines[-1], f"spread_{stem}": boxes[-1]}
    spread = "Boxes hold the middle half of the replicates, and whiskers the middle 95%."
    return Section("Plots", [Figure(lines, legend=palette), Figure(boxes, spread, palette)])


def _curation(study: SpeciesStudy) -> Section:
    counts = pd.crosstab(study.curation["label"], study.curation["fate"])
    counts = counts.sort_values(KEPT, ascending=False, kind="stable")
    fates = sorted(counts.columns, key=lambda fate: fate != KEPT)
    table = {
        "Species": counts.index.tolist(),
        **{fate.replace("_", " ").capitalize(): counts[fate] for fate in fates},
    }
    caption = "What became of each species' accessions. curation.csv names them."
    return Section("The collection", [Notes(study.account.notes), Table(table, caption)])
