"""The audit's report: what to do first, then the evidence."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from pgrfast.report.accessions import (
    LEGEND_HINT,
    MOST_MARKED,
    TONES,
    Accessions,
    Row,
    as_rows,
    counted,
    status_badge,
)
from pgrfast.report.page import (
    CHANCE,
    Badge,
    Block,
    Details,
    Figure,
    Notes,
    Section,
    Steps,
    Swatch,
    Table,
    Tiles,
    render_page,
)
from pgrfast.report.plots import heat_map, scatter_plot
from pgrfast.report.tree_plot import tree_plot

if TYPE_CHECKING:
    from pgrfast.curation.results import Audit

_METHODS = {"3nn": "3-NN", "1nn": "1-NN", "nj": "tree", "rf": "forest", "nb": "naive Bayes"}
_MOST_CONFUSED_SPECIES = 45
_PAGE_BYTES, _REVIEW_BYTES = 9.5e6, 3e6  # the table of all accessions gets what is left


def audit_files(audit: "Audit") -> dict[str, str]:
    """By file name: the page, and its figures for use elsewhere."""
    page, counts = _Page(audit), audit.run.results
    sections = [
        Section("What to do", page.what_to_do()),
        Section("Map", page.ordination()),
        Section("Tree", page.tree()),
        Section("Confusion between species", page.confusion()),
        Section("Duplicates", page.duplicates()),
        Section("Data quality", page.quality()),
    ]
    room = _PAGE_BYTES - sum(len(section.html.encode(errors="replace")) for section in sections)
    sections.append(Section("Look up an accession", page.everyone(room)))
    subtitle = (
        f"Species audit of {counts['samples']:,} accessions, {counts['species']:,} species and "
        f"{counts['markers']:,} markers. Your passport file has not been changed."
    )
    to_review = counts["misclassified"] + counts["doubtful"]
    title = f"{counted(to_review, 'accession') if to_review else 'No accession'} to review"
    if not to_review + counts["confirmed"]:
        title = "No accession could be checked"
    return {"report.html": render_page(title, subtitle, sections, audit.run), **page.figures}


class _Page:
    def __init__(self, audit: "Audit") -> None:
        self._audit, self._counts = audit, audit.run.results
        self._shown = Accessions(audit.findings, audit.tree.names, audit.labels.classes)
        self._palette = self._shown.palette
        self._rows = as_rows(audit.accession_columns)
        self._suspects = self._with_status("misclassified", "doubtful")
        self._wrong = {row["sample"] for row in self._with_status("misclassified")}
        self._unchecked = self._with_status("unverifiable", "low_quality", "no_label")
        copies = groupby(as_rows(audit.duplicate_columns), lambda row: row["duplicate_group"])
        self._groups = [list(members) for _, members in copies]
        self._leaf = {name: leaf for leaf, name in enumerate(audit.tree.names)}
        self._marked = self._shown.marks([self._leaf[row["sample"]] for row in self._suspects])
        first = f"first {MOST_MARKED:,} " if len(self._suspects) > MOST_MARKED else ""
        grey = ", and grey is no label" if self._counts["no_label"] else ""
        self._key = (
            f"Colours are the recorded species{grey}. "
            f"Rings mark the {first}accessions to review. {LEGEND_HINT}"
        )
        self.figures: dict[str, str] = {}

    def what_to_do(self) -> list[Block]:
        counts = self._counts
        tiles = {
            **{status: counts[status] for status in ("misclassified", "doubtful", "confirmed")},
            "could not be checked": len(self._unchecked),
            "groups of duplicates": len(self._groups),
        }
        steps = Steps(dict(self._steps()) or {"Nothing.": "Every label agrees with its genotype."})
        return [Tiles(tiles, TONES), steps, *self._ranked_list()]

    def ordination(self) -> list[Block]:
        ordination = self._audit.ordination
        drawing = self.figures["map.svg"] = self._shown.map(ordination, 0, self._marked)
        caption = f"Principal coordinates of the genetic distances. {self._key}"
        blocks: list[Block] = [Figure(drawing, caption, self._palette)]
        if len(ordination.explained) >= 4 and self._counts["species"] > 3:
            further = Figure(self._shown.map(ordination, 2, self._marked), legend=self._palette)
            blocks.append(Details("Axes 3 and 4, where overlapping species may part", [further]))
        return blocks

    def tree(self) -> list[Block]:
        audit = self._audit
        drawing = tree_plot(audit.tree, audit.findings.labels, self._palette, marked=self._marked)
        self.figures["tree.svg"] = drawing
        caption = f"Neighbour-joining tree. {self._key} To zoom in, load tree.nwk in iTOL."
        return [Figure(drawing, caption, self._palette)]

    def confusion(self) -> list[Block]:
        findings, n_species = self._audit.findings, len(self._palette.classes)
        checked = findings.judgement.verifiable
        if not checked.any():
            return ["No species has two accessions to check against another species."]
        counts = np.zeros((n_species, n_species), np.int64)
        resembled = findings.judgement.resemblance.argmax(axis=1)
        np.add.at(counts, (findings.labels[checked], resembled[checked]), 1)
        involved = counts.sum(axis=0) + counts.sum(axis=1)
        present = np.flatnonzero(involved)
        confused = (involved - 2 * counts.diagonal())[present]
        kept = present[np.argsort(-confused, kind="stable")[:_MOST_CONFUSED_SPECIES]].tolist()
        along_tree = findings.labels[self._audit.tree.leaf_order]
        kept.sort(key=lambda code: np.median(np.flatnonzero(along_tree == code)))
        names = [self._palette.brief(code) for code in kept]
        drawing = heat_map(counts[np.ix_(kept, kept)], names, names, column_label="Most like")
        caption = (
            "The species that each accession is most like, judged without its own label. "
            "Orange cells disagree with the record. Species are in the order of the tree."
        )
        if len(kept) < len(present):
            caption += f" These are the {len(kept)} most confused."
        by_species = Details("Counts by species", [self._by_species()])
        return [Figure(drawing, caption), *self._pairs(), by_species]

    def duplicates(self) -> list[Block]:
        if not (groups := self._groups):
            return ["No two accessions are clearly the same genotype."]
        labels = [sorted({row["label"] for row in group} - {None}) for group in groups]
        columns = {
            "Group": [group[0]["duplicate_group"] for group in groups],
            "Labels": [
                Badge("conflict", "bad") if len(some) > 1 else "agree" if some else "none"
                for some in labels
            ],
            "Recorded": [
                Swatch(some[0], self._palette) if len(some) == 1 else " / ".join(some)
                for some in labels
            ],
            "Size": [len(group) for group in groups],
            "Distance": [max(row["distance"] for row in group) for group in groups],
            "Accessions": [
                ", ".join(
                    f"{row['sample']} ({row['label'] or 'no label'})"
                    if len(some) > 1
                    else row["sample"]
                    for row in group
                )
                for group, some in zip(groups, labels, strict=True)
            ],
        }
        summary = (
            f"{sum(map(len, groups)):,} accessions form {counted(len(groups), 'group')} whose "
            "members are far more alike than is usual in their species: copies with a few wrong "
            "calls, or near-isogenic lines. Each group had one vote. The distance is the greatest "
            "from its first member."
        )
        return [summary, Table(columns, formats={"Distance": ".4f"}, file="duplicates.csv")]

    def quality(self) -> list[Block]:
        rates = np.array([row["call_rate"] for row in self._rows])
        tiles = {
            "markers": self._counts["markers"],
            "median call rate": f"{np.median(rates):.1%}",
            "lowest call rate": f"{rates.min():.1%}",
            "set aside for too few calls": self._counts["low_quality"],
            "far from all others": self._counts["far_from_all"],
        }
        rate_of = {row["sample"]: 100 * row["call_rate"] for row in self._rows}
        findings, names = self._audit.findings, self._audit.tree.names
        drawing = scatter_plot(
            [rate_of[name] for name in names],
            findings.distances[:, 0],
            findings.labels,
            self._palette,
            names=names,
            marked=self._marked,
            x_label="Markers called (%)",
            y_label="Distance to the nearest neighbour",
            name_classes=False,
            size=(1100, 340),
        )
        caption = (
            "A suspect to the left has few calls, and one at the top is unlike any other. "
            "Either may be a faulty sample: consider genotyping it again."
        )
        run = self._audit.run
        dropped = [f"{what.replace('_', ' ')}: {n:,}" for what, n in run.dropped.items() if n]
        notes = Notes(
            [f"Counts of what was left out: {'; '.join(dropped)}."] * bool(dropped) + [*run.notes]
        )
        return [Tiles(tiles), Figure(drawing, caption), notes, *self._not_checked()]

    def everyone(self, most_bytes: float) -> list[Block]:
        rows = self._rows
        columns = {
            "Accession": [row["sample"] for row in rows],
            "Status": [status_badge(row["status"]) for row in rows],
            "Recorded": self._shown.swatches(rows, "label"),
            "Chance wrong": [row["p_wrong"] for row in rows],
            "Call rate": [row["call_rate"] for row in rows],
            "Group": [row["duplicate_group"] or "" for row in rows],
        }
        formats = {"Chance wrong": CHANCE, "Call rate": ".0%"}
        return [Table(columns, "", formats, "accessions.csv", most_bytes)]

    def _steps(self) -> Iterator[tuple[str, str]]:
        counts = self._counts
        hybrids = sum(bool(row["hybrid_of"]) for row in self._suspects)
        if wrong := counts["misclassified"]:
            yield (
                f"Check {counted(wrong, 'misclassified accession')} first.",
                "The suggested species is a better bet than the recorded one.",
            )
        if doubtful := counts["doubtful"]:
            crosses = f" Likely hybrids or mixed samples: {hybrids:,}." if hybrids else ""
            yield (
                f"Look at {counted(doubtful, 'doubtful accession')}.",
                f"The genotype does not justify a new name.{crosses}",
            )
        if conflicts := counts["duplicate_conflicts"]:
            yield (
                f"Settle {counted(conflicts, 'group')} of duplicates",
                "where one genotype has several labels. See Duplicates.",
            )
        if pairs := as_rows(self._audit.pair_columns):
            named = "; ".join(f"{pair['species']} and {pair['other']}" for pair in pairs[:3])
            yield (
                f"These markers cannot separate {counted(len(pairs), 'pair')} of species",
                f"({named}{'; and more' * (len(pairs) > 3)}). A mix-up within a pair goes "
                "unnoticed: check whether the names are synonyms, or use other characters.",
            )
        if unlisted := len(self._audit.labels.only_genotyped):
            yield (
                f"Trace {counted(unlisted, 'genotyped ID')}",
                "that the passport table lacks. See unmatched_ids.csv.",
            )
        if alone := counts["unverifiable"]:
            yield (
                f"Verify {counted(alone, 'accession')} by other means:",
                "there was nothing to check the label against. See Data quality.",
            )
        if unlabelled := counts["no_label"]:
            yield (
                f"Name {counted(unlabelled, 'unlabelled accession')}.",
                "Data quality gives the best match, if any is close.",
            )
        if poor := counts["low_quality"]:
            yield (
                f"Genotype {counted(poor, 'accession')} again:",
                "there were too few calls to judge. See Data quality.",
            )

    def _ranked_list(self) -> list[Block]:
        if not (rows := self._suspects):
            return []
        columns = {
            "#": list(range(1, len(rows) + 1)),
            "Accession": [row["sample"] for row in rows],
            "Status": [
                Badge("hybrid?", "warn") if row["hybrid_of"] else status_badge(row["status"])
                for row in rows
            ],
            "Recorded": self._shown.swatches(rows, "label"),
            "Suggested": self._shown.swatches(rows, "suggested"),
            "Chance wrong": [row["p_wrong"] for row in rows],
            "Neighbours": [self._shown.neighbour_dots(self._leaf[row["sample"]]) for row in rows],
            "Why (click for the evidence)": [self._why(row, row is rows[0]) for row in rows],
        }
        return [Table(columns, "", {"Chance wrong": CHANCE}, "accessions.csv", _REVIEW_BYTES)]

    def _why(self, row: Row, is_open: bool) -> Details:
        calls = {
            "Method": [*_METHODS.values()],
            "Call": [Swatch(row[m], self._palette) if row[m] else "undecided" for m in _METHODS],
        }
        near = self._shown.neighbour_table(self._leaf[row["sample"]], self._wrong)
        return Details(row["reason"], [near, Table(calls)], is_open)

    def _pairs(self) -> list[Block]:
        if not (pairs := as_rows(self._audit.pair_columns)):
            return []
        columns = {
            "Species": self._shown.swatches(pairs, "species"),
            "Not told from": self._shown.swatches(pairs, "other"),
            "Pass for the other": [pair["confused"] for pair in pairs],
        }
        caption = "The markers cannot separate these pairs."
        return [Table(columns, caption, {"Pass for the other": ".0%"}, "inseparable.csv")]

    def _not_checked(self) -> list[Block]:
        if not (rows := self._unchecked):
            return []
        columns = {
            "Accession": [row["sample"] for row in rows],
            "Status": [status_badge(row["status"]) for row in rows],
            "Recorded": self._shown.swatches(rows, "label"),
            "Best match": self._shown.swatches(rows, "suggested"),
            "Call rate": [row["call_rate"] for row in rows],
            "Why": [row["reason"] for row in rows],
        }
        caption = "These accessions could not be checked."
        return [Table(columns, caption, {"Call rate": ".0%"}, "accessions.csv")]

    def _by_species(self) -> Table:
        names = self._palette.classes
        counts = Counter((row["label"], row["status"]) for row in self._rows)
        sizes = Counter(row["label"] for row in self._rows)
        columns: dict[str, list[Any]] = {
            "Species": [Swatch(name, self._palette) for name in names],
            "Accessions": [sizes[name] for name in names],
        }
        for status in ("confirmed", "misclassified", "doubtful"):
            columns[status.capitalize()] = [counts[name, status] for name in names]
        return Table(columns)

    def _with_status(self, *statuses: str) -> list[Row]:
        return [row for row in self._rows if row["status"] in statuses]
