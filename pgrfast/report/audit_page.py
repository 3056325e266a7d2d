"""The audit's report: what to do first, then the evidence."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pgrfast.report.page import (
    Badge,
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

if TYPE_CHECKING:
    from pgrfast.curation.findings import Findings
    from pgrfast.curation.results import Audit

_Tone = Literal["bad", "warn", "good", "muted"]
_TONES: dict[str, _Tone] = {
    "misclassified": "bad",
    "doubtful": "warn",
    "uncertain": "warn",
    "hybrid": "warn",
    "confirmed": "good",
    "assigned": "good",
}
_METHODS = {"3nn": "3-NN", "1nn": "1-NN", "nj": "tree", "rf": "forest", "nb": "naive Bayes"}
# These keep the page under 10 MB and its figures legible. The CSV files have everything.
MOST_EXPLAINED = 2000
_MOST_LISTED = 2000
_MOST_CONFUSED_SPECIES = 50


def audit_page(audit: "Audit") -> str:
    page, counts = _Page(audit), audit.run.results
    sections = [
        Section("What to do", page.what_to_do()),
        Section("Map of the collection", page.ordination()),
        Section("Tree", page.tree()),
        Section("Confusion between species", page.confusion()),
        Section("Duplicates", page.duplicates()),
        Section("Not checked", page.not_checked()),
        Section("Data quality", page.quality()),
    ]
    subtitle = (
        f"{counts['samples']:,} accessions, {counts['species']:,} species, "
        f"{counts['markers']:,} markers"
    )
    return render_page("Species audit", subtitle, sections, audit.run)


def status_badge(status: str) -> Badge:
    return Badge(status.replace("_", " "), _TONES.get(status, "muted"))


def neighbour_table(
    findings: "Findings", sample: int, names: Sequence[str], palette: Palette
) -> Table:
    near = [k for k in findings.neighbours[sample].tolist() if k >= 0]
    columns = {
        "Neighbour": [names[k] for k in near],
        "Recorded as": [Swatch(palette.name(findings.labels[k]), palette) for k in near],
        "Distance": findings.distances[sample, : len(near)],
    }
    return Table(columns, formats={"Distance": ".4f"})


def cut_short(shown: int, total: int, file: str) -> str:
    return f"The first {shown:,} of {total:,}; {file} has them all." if total > shown else ""


class _Page:
    def __init__(self, audit: "Audit") -> None:
        self._audit, self._counts = audit, audit.run.results
        self._palette = Palette(audit.labels.classes)
        columns = audit.accession_columns
        self._rows = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
        self._suspects = self._with_status("misclassified", "doubtful")
        self._leaf = {name: leaf for leaf, name in enumerate(audit.tree.names)}
        self._marked = np.zeros(len(self._leaf), bool)
        self._marked[[self._leaf[row["sample"]] for row in self._suspects]] = True

    def what_to_do(self) -> list[Block]:
        counts, shown = self._counts, self._suspects[:MOST_EXPLAINED]
        tiles = {
            "to review": len(self._suspects),
            "misclassified": counts["misclassified"],
            "doubtful": counts["doubtful"],
            "confirmed": counts["confirmed"],
            "not checked": counts["unverifiable"] + counts["low_quality"] + counts["no_label"],
            "duplicate groups": counts["duplicate_groups"],
        }
        if not shown:
            return [Tiles(tiles), "No label disagrees with its genotype.", *self._pairs()]
        columns = {
            "Accession": [row["sample"] for row in shown],
            "Status": [
                Badge("hybrid?", "warn") if r["hybrid_of"] else status_badge(r["status"])
                for r in shown
            ],
            "Recorded": self._swatches(shown, "label"),
            "Suggested": self._swatches(shown, "suggested"),
            "Chance wrong": [row["p_wrong"] for row in shown],
            "Why": [self._why(row) for row in shown],
        }
        advice = (
            "Check these accessions, from the top. For a misclassified one, the suggested species "
            "is the better bet. A doubtful one, or a likely hybrid, is worth a look, but the "
            "genotype does not justify a new name. Click a reason for the evidence. Your passport "
            "file has not been changed."
        )
        caption = cut_short(len(shown), len(self._suspects), "accessions.csv")
        table = Table(columns, caption, {"Chance wrong": ".0%"})
        return [Tiles(tiles), advice, table, *self._pairs()]

    def ordination(self) -> list[Block]:
        coordinates, explained = self._audit.ordination

        def plot(first: int) -> str:
            x_label, y_label = (f"Axis {k + 1} ({explained[k]:.0%})" for k in (first, first + 1))
            return scatter_plot(
                coordinates[first],
                coordinates[first + 1],
                self._audit.findings.labels,
                self._palette,
                names=self._audit.tree.names,
                marked=self._marked,
                x_label=x_label,
                y_label=y_label,
            )

        caption = (
            "Principal coordinates of the genetic distances, coloured by recorded species, with "
            "rings around the accessions to review. Species that overlap here may differ on "
            "other axes."
        )
        blocks: list[Block] = [Figure(plot(0), caption, self._palette)]
        if len(explained) >= 4 and self._counts["species"] > 3:
            blocks.append(Details("Axes 3 and 4", [Figure(plot(2), legend=self._palette)]))
        return blocks

    def tree(self) -> list[Block]:
        audit = self._audit
        drawing = tree_plot(audit.tree, audit.findings.labels, self._palette, marked=self._marked)
        caption = (
            "Neighbour-joining tree, coloured by recorded species, with the accessions to review "
            "marked. To explore it, load tree.nwk and the itol files in iTOL."
        )
        return [Figure(drawing, caption, self._palette)]

    def confusion(self) -> list[Block]:
        findings, names = self._audit.findings, self._palette.classes
        checked = findings.judgement.verifiable
        if not checked.any():
            return ["No species has two accessions to check against another species."]
        counts = np.zeros((len(names), len(names)), np.int64)
        resembled = findings.judgement.resemblance.argmax(axis=1)
        np.add.at(counts, (findings.labels[checked], resembled[checked]), 1)
        confused = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
        kept = np.sort(np.argsort(-confused, kind="stable")[:_MOST_CONFUSED_SPECIES])
        shown = [names[k] for k in kept]
        drawing = heat_map(counts[np.ix_(kept, kept)], shown, shown, column_label="Most like")
        caption = "The species that each accession is most like, judged without its own label."
        if len(kept) < len(names):
            caption += f" These are the {len(kept)} most confused species."
        return [Figure(drawing, caption), Details("Counts by species", [self._by_species()])]

    def duplicates(self) -> list[Block]:
        columns = self._audit.duplicate_columns
        total, conflicts = len(columns["sample"]), columns["conflict"]
        if not total:
            return ["No two accessions are clearly the same genotype."]
        groups = zip(columns["duplicate_group"], conflicts, strict=True)
        conflicting = {group for group, conflict in groups if conflict}
        table = {
            "Group": columns["duplicate_group"],
            "Accession": columns["sample"],
            "Recorded": [Swatch(label, self._palette) for label in columns["label"]],
            "Labels": [Badge("conflict", "bad") if bad else "agree" for bad in conflicts],
            "Distance to the first": columns["distance"],
        }
        summary = (
            "The accessions of a group differ by no more than errors in the calls would explain, "
            f"so each group had one vote. Groups: {self._counts['duplicate_groups']:,}, of "
            f"{total:,} accessions in all. Groups with conflicting labels: {len(conflicting):,}."
        )
        shown = {name: column[:_MOST_LISTED] for name, column in table.items()}
        caption = cut_short(_MOST_LISTED, total, "duplicates.csv")
        return [summary, Table(shown, caption, {"Distance to the first": ".4f"})]

    def not_checked(self) -> list[Block]:
        rows = self._with_status("unverifiable", "low_quality", "no_label")
        if not rows:
            return ["Every accession was checked."]
        shown = rows[:_MOST_LISTED]
        columns = {
            "Accession": [row["sample"] for row in shown],
            "Status": [status_badge(row["status"]) for row in shown],
            "Recorded": self._swatches(shown, "label"),
            "Best match": self._swatches(shown, "suggested"),
            "Why": [row["reason"] for row in shown],
        }
        return [Table(columns, cut_short(len(shown), len(rows), "accessions.csv"))]

    def quality(self) -> list[Block]:
        worst = sorted(self._rows, key=lambda row: row["call_rate"])
        tiles = {
            "markers": self._counts["markers"],
            "median call rate": f"{worst[len(worst) // 2]['call_rate']:.1%}",
            "set aside as low quality": self._counts["low_quality"],
        }
        columns = {
            "Accession": [row["sample"] for row in worst[:10]],
            "Recorded": self._swatches(worst[:10], "label"),
            "Status": [status_badge(row["status"]) for row in worst[:10]],
            "Call rate": [row["call_rate"] for row in worst[:10]],
        }
        table = Table(columns, "The lowest call rates.", {"Call rate": ".1%"})
        return [Tiles(tiles), table, Notes(self._audit.run.notes)]

    def _why(self, row: dict[str, Any]) -> Details:
        audit = self._audit
        near = neighbour_table(
            audit.findings, self._leaf[row["sample"]], audit.tree.names, self._palette
        )
        by_call: dict[str, list[str]] = {}
        for method, title in _METHODS.items():
            by_call.setdefault(row[method] or "undecided", []).append(title)
        calls = " ".join(f"By {', '.join(titles)}: {call}." for call, titles in by_call.items())
        return Details(row["reason"], [near, f"{calls} Call rate {row['call_rate']:.0%}."])

    def _pairs(self) -> list[Block]:
        pairs = self._audit.pair_columns
        if not pairs["species"]:
            return []
        columns = {
            "Species": [Swatch(name, self._palette) for name in pairs["species"][:_MOST_LISTED]],
            "Not told from": [
                Swatch(name, self._palette) for name in pairs["other"][:_MOST_LISTED]
            ],
            "Pass for the other": pairs["confused"][:_MOST_LISTED],
        }
        advice = (
            "These markers cannot separate the following species, so a mix-up within a pair would "
            "go unnoticed. Check whether they are synonyms, or use other characters."
        )
        caption = cut_short(_MOST_LISTED, len(pairs["species"]), "inseparable.csv")
        return [advice, Table(columns, caption, {"Pass for the other": ".0%"})]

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

    def _with_status(self, *statuses: str) -> list[dict[str, Any]]:
        return [row for row in self._rows if row["status"] in statuses]

    def _swatches(self, rows: Sequence[dict[str, Any]], column: str) -> list[Swatch]:
        return [Swatch(row[column], self._palette) for row in rows]
