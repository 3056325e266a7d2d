"""The files and the page of `simulate trait`."""

from typing import TYPE_CHECKING

from pgrfast.io.csv_tables import Columns
from pgrfast.io.result_folder import Run, save_folder
from pgrfast.output import PathLike
from pgrfast.report.page import Block, Details, Figure, Notes, Section, Table, render_page
from pgrfast.report.palette import Palette
from pgrfast.report.plots import box_plot, line_plot
from pgrfast.traits.methods import TITLES

if TYPE_CHECKING:
    from pgrfast.studies.trait import TraitStudy

_NOISE_AXIS = "Labels flipped (%)"
_RATES = Palette(["TPR", "TNR"])
_ERROR_RATES = {
    "ter": "Total error rate",
    "fnr": "False negative rate: positives called negative",
    "fpr": "False positive rate: negatives called positive",
}


def save_trait_study(study: "TraitStudy", folder: PathLike, force: bool) -> None:
    trait, methods, test = study.trait, study.options["method"], study.comparison
    found: dict[str, object] = {"samples": trait.counts}
    if test:
        found |= {"best": test.control, "friedman": test.statistic, "p_value": test.p_value}
    run = Run(
        "simulate trait", study.options, study.seed, trait.inputs, trait.dropped, trait.notes, found
    )
    curves = _auc_plot(study, methods, Palette(methods), "", (900, 420))
    boxes = {f"rates_{method}.svg": _box_plot(study, method) for method in methods}
    subsets = _subset_plots(study)
    sections = [
        Section("Accuracy as errors grow", _accuracy(study, curves)),
        Section("Do the methods differ?", _differences(study)),
        Section("Spread between folds", [_spread(study, list(boxes.values()))]),
        Section("With fewer markers", _fewer_markers(study, list(subsets.values()))),
        Section("What tuning chose", _tuning(study)),
    ]
    shown = [section for section in sections if section.blocks]
    files: dict[str, Columns | str] = {
        "summary.csv": study.summary,
        "replicates.csv": study.replicates,
        "hyperparameters.csv": study.hyperparameters,
        **({"comparison.csv": test.table} if test else {}),
        "unmatched_ids.csv": trait.joined.unmatched(),
        "auc.svg": curves,
        **boxes,
        **subsets,
        "report.html": render_page(
            "Prediction from noisy phenotypes", _subtitle(study), shown, run
        ),
    }
    save_folder(folder, run, files, force)


def _subtitle(study: "TraitStudy") -> str:
    options, (n_samples, n_markers) = study.options, study.trait.genotypes.shape
    return (
        f"{n_samples:,} plants, {n_markers:,} markers; {options['folds']}-fold cross-validation "
        f"× {options['replicates']:,}{', by the recipe of the paper' * options['paper']}"
    )


def _percent(rates: list[float]) -> list[str]:
    return [f"{100 * rate:g}" for rate in rates]


def _accuracy(study: "TraitStudy", curves: str) -> list[Block]:
    trait = study.trait
    counts = " and ".join(f"{count:,} “{value}”" for value, count in trait.counts.items())
    notes = list(trait.notes)
    if lacking := study.by_noise("folds_without_auc").iloc[:, 0].sum():
        notes.append(f"Folds that hold one value only have no AUC: {lacking:,} left out.")
    return [
        f"Of {counts}, a share was given the other value. Models were tuned and fitted on those "
        f"labels, and judged by the original ones. “{trait.positive_value}” counts as positive.",
        Notes(notes),
        Figure(curves, "An AUC of 0.5 is chance.", Palette(study.options["method"])),
        _by_noise(study, "auc", "Mean AUC. The minority frequency is that after flipping."),
        *(Details(title, [_by_noise(study, name, "")]) for name, title in _ERROR_RATES.items()),
    ]


def _by_noise(study: "TraitStudy", measure: str, caption: str) -> Table:
    means = {"Minority": study.by_noise("minority_frequency").iloc[:, 0]}
    means |= {str(method): column for method, column in study.by_noise(measure).items()}
    columns = {"Flipped": study.options["rates"], **means}
    return Table(columns, caption, {"Flipped": ".1%", **dict.fromkeys(means, ".3f")})


def _differences(study: "TraitStudy") -> list[Block]:
    if not (test := study.comparison):
        return []
    columns = {
        "Method": [TITLES[method] for method in test.table["method"]],
        "Mean AUC": test.table["mean"],
        "Mean rank": test.table["mean_rank"],
        "p against the best": test.table["p"],
        "With Finner's correction": test.table["p_finner"],
    }
    return [
        f"Friedman's aligned-ranks test of the AUCs, with noise rates as blocks: T = "
        f"{test.statistic:.1f}, p = {test.p_value:.2g}. Best on average: {TITLES[test.control]}. "
        "All blocks use the same plants, so this speaks of these plants alone.",
        Table(columns, formats={"Mean AUC": ".3f", "Mean rank": ".1f"}),
    ]


def _spread(study: "TraitStudy", boxes: list[str]) -> Figure:
    caption = (
        f"The shares called rightly of the “{study.trait.positive_value}” plants (TPR) and of the "
        "others (TNR), over all folds. Boxes span the quartiles, and whiskers the extremes."
    )
    return Figure(boxes, caption, _RATES)


def _subset_palette(study: "TraitStudy") -> Palette:
    return Palette(["all markers", *(f"top {count}" for count in study.options["top_markers"])])


def _subset_plots(study: "TraitStudy") -> dict[str, str]:
    return {
        f"markers_{method}.svg": _auc_plot(
            study, [method, *names], _subset_palette(study), TITLES[method], (480, 340)
        )
        for method, names in study.subsets.items()
    }


def _fewer_markers(study: "TraitStudy", plots: list[str]) -> list[Block]:
    caption = "Markers were chosen within each training set, by the variance that they explain."
    return [Figure(plots, caption, _subset_palette(study))] if plots else []


def _tuning(study: "TraitStudy") -> list[Block]:
    chosen = study.hyperparameters.sort_values("share", ascending=False, kind="stable")
    commonest = chosen.drop_duplicates(["noise", "method", "parameter"]).sort_index()
    columns = {"Flipped": study.options["rates"]}
    for (method, parameter), rows in commonest.groupby(["method", "parameter"], sort=False):
        if method in TITLES:
            values = [value if isinstance(value, str) else f"{value:g}" for value in rows["value"]]
            shares = [f" ({share:.0%})" for share in rows["share"]]
            columns[f"{method} {parameter}"] = list(map(str.__add__, values, shares))
    caption = "The commonest value, and its share of the folds. All are in hyperparameters.csv."
    return [Table(columns, caption, {"Flipped": ".1%"})]


def _auc_plot(
    study: "TraitStudy", methods: list[str], palette: Palette, title: str, size: tuple[int, int]
) -> str:
    areas = study.by_noise("auc")
    return line_plot(
        100 * areas.index,
        {name: areas[method] for name, method in zip(palette.classes, methods, strict=True)},
        palette,
        x_label=_NOISE_AXIS,
        y_label="Mean AUC",
        title=title,
        y_range=(min(0.5, areas.min().min()), 1),
        size=size,
    )


def _box_plot(study: "TraitStudy", method: str) -> str:
    return box_plot(
        _percent(study.options["rates"]),
        study.quartiles(method),
        _RATES,
        x_label=_NOISE_AXIS,
        y_label="Called rightly",
        title=TITLES[method],
        y_range=(0, 1),
        size=(900, 240),
    )
