"""The files and the page of `predict`."""

from typing import TYPE_CHECKING

from pgrfast.io.csv_tables import Columns
from pgrfast.io.result_folder import Run, save_folder
from pgrfast.output import PathLike
from pgrfast.report.page import CHANCE, Block, Figure, Notes, Section, Table, Tiles, render_page
from pgrfast.report.palette import Palette
from pgrfast.report.plots import line_plot
from pgrfast.traits.methods import TITLES

if TYPE_CHECKING:
    from pgrfast.studies.prediction import Prediction


def save_prediction(result: "Prediction", folder: PathLike, force: bool) -> None:
    trait = result.trait
    found = {"weights": result.model.weights, "settings": result.model.settings, **result.accuracy}
    found |= {"trained_on": trait.counts, "predicted": len(result.predictions)}
    run = Run(
        "predict", result.options, result.seed, trait.inputs, trait.dropped, result.notes, found
    )
    roc, reliability = _roc_plot(result), _reliability_plot(result)
    sections = [
        Section("Summary", [_headline(result), _verdict(result), Notes(result.notes)]),
        Section("Predictions", _predictions(result)),
        Section("Plants to score again", _rescore(result)),
        Section("The models compared", _models(result, [roc, reliability])),
    ]
    counts = " and ".join(f"{count:,} “{value}”" for value, count in trait.counts.items())
    subtitle = f"Trained on {counts}, with {trait.genotypes.shape[1]:,} markers"
    files: dict[str, Columns | str] = {
        "predictions.csv": result.predictions,
        "rescore.csv": result.rescore,
        "held_out.csv": result.held_out,
        "models.csv": result.models,
        "unmatched_ids.csv": trait.joined.unmatched(),
        "roc.svg": roc,
        "reliability.svg": reliability,
        "report.html": render_page("Trait prediction", subtitle, sections, run),
    }
    save_folder(folder, run, files, force)


def _headline(result: "Prediction") -> Tiles:
    return Tiles(
        {
            "plants predicted": len(result.predictions),
            "records contradicted": len(result.rescore),
            "cross-validated AUC": f"{result.accuracy['auc']:.3f}",
            "wrong calls expected": f"{result.accuracy['ter']:.1%}",
        }
    )


def _verdict(result: "Prediction") -> str:
    trait = result.trait
    guessing = trait.counts[trait.values[1]] / len(trait.signs)
    kin = (
        "Each group was kept within one fold, so this holds for new groups."
        if result.options["grouped"]
        else "Folds were random, so this holds for relatives of the phenotyped plants. To learn "
        "how well new families are predicted, name them with --group-column."
    )
    return (
        f"The models and their weights: {result.model_summary}. "
        f"In {result.options['folds']}-fold cross-validation, "
        f"{result.called_rightly} plants were called as recorded. "
        f"Calling every plant “{trait.values[0]}” would get "
        f"{guessing:.1%} wrong. {kin}"
    )


def _predictions(result: "Prediction") -> list[Block]:
    if result.predictions.empty:
        return ["To predict a plant, genotype it with the others and leave its trait blank."]
    rows, chance = result.predictions, f"Chance of “{result.trait.positive_value}”"
    columns = {
        "Plant": rows["sample"],
        "Predicted": rows["predicted"],
        chance: rows["probability"],
        "Markers called": rows["call_rate"],
    }
    formats = {chance: CHANCE, "Markers called": ".0%"}
    return [Table(columns, formats=formats, file="predictions.csv")]


def _rescore(result: "Prediction") -> list[Block]:
    rows = result.rescore
    if rows.empty:
        return ["Every record agrees with what the other plants predict for it."]
    columns = {
        "Plant": rows["sample"],
        "Recorded": rows["label"],
        "Predicted": rows["predicted"],
        "Chance of the record": rows["probability_of_label"],
    }
    return [
        "Each was predicted without its own record, and the two disagree. Start at the top. The "
        "fault may lie with the score or a mixed-up sample; the weaker the model, and the nearer "
        "the chance to 50%, the likelier it lies with the model.",
        Table(columns, formats={"Chance of the record": CHANCE}, file="rescore.csv"),
    ]


def _models(result: "Prediction", plots: list[str]) -> list[Block]:
    rows = result.models
    columns = {
        "Model": [TITLES.get(name, "Their blend") for name in rows["method"]],
        "AUC": rows["auc"],
        "± s.e.": rows["auc_se"],
        "Error": rows["ter"],
        "False positive": rows["fpr"],
        "False negative": rows["fnr"],
        "Log loss": rows["log_loss"],
        "Tuned to": rows["setting"],
        "Weight": rows["weight"],
    }
    formats = dict.fromkeys(["AUC", "± s.e.", "Log loss"], ".3f")
    formats |= dict.fromkeys(["Error", "False positive", "False negative", "Weight"], ".1%")
    return [
        "The less a model's log loss, the more weight it has in the predictions. The best of "
        "several looks better than it is, so the last row sets the weights without each fold and "
        "is judged on that fold: that is the accuracy to expect. "
        f"“{result.trait.positive_value}” counts as positive.",
        Table(columns, formats=formats),
        Figure(
            plots,
            "From held-out plants. On the right, points near the diagonal mean that the "
            "probabilities can be taken at face value.",
            Palette(result.options["method"]),
        ),
    ]


def _roc_plot(result: "Prediction") -> str:
    curves = result.roc_curves()
    return line_plot(
        curves.index,
        {name: curves[name] for name in curves.columns},
        Palette(curves.columns),
        x_label="False positive rate",
        y_label="True positive rate",
        title="ROC curves",
        y_range=(0, 1),
        marked=False,
    )


def _reliability_plot(result: "Prediction") -> str:
    fifths = result.reliability()
    return line_plot(
        fifths["expected"],
        {"ideal": fifths["expected"], "blend": fifths["observed"]},
        Palette([*result.options["method"], "blend"]),
        x_label="Predicted probability",
        y_label="Share recorded as positive",
        title="Reliability",
        y_range=(0, 1),
    )
