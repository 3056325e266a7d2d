"""The report of `assign`: each new accession's species, and what that rests on."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pgrfast.report.accessions import LEGEND_HINT, TONES, Accessions, as_rows, counted, status_badge
from pgrfast.report.page import (
    CHANCE,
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

if TYPE_CHECKING:
    from pgrfast.curation.assignment.results import Assignment

_ADVICE = {
    "no_close_match": ("with no close match.", "The reference may lack the species."),
    "hybrid": ("between two species.", "Check for a cross or a mixed sample."),
    "uncertain": ("with an uncertain name.", "Confirm the suggestion by other characters."),
    "low_quality": ("with too few calls.", "Genotype again."),
}
_LIST_BYTES = 7e6
_MOST_EXPLAINED = 2000  # later rows have their reason alone, so that more of them fit


def assignment_page(result: "Assignment") -> str:
    counts, shown = result.run.results, Accessions(result.findings, result.names, result.species)
    statuses = ("assigned", *_ADVICE)
    tiles = Tiles({status.replace("_", " "): counts[status] for status in statuses}, TONES)
    sections = [
        Section("New accessions", [tiles, Steps(dict(_steps(result))), _list(result, shown)]),
        Section("Map", _map(result, shown)),
        Section("Markers and reference", _basis(result, shown)),
    ]
    subtitle = (
        f"Against a reference of {counts['reference_samples']:,} accessions and "
        f"{counts['species']:,} species, at {counts['markers_shared']:,} shared markers."
    )
    return render_page(result.headline, subtitle, sections, result.run)


def _steps(result: "Assignment") -> Iterator[tuple[str, str]]:
    for status, (what, advice) in _ADVICE.items():
        if count := result.run.results[status]:
            yield f"{counted(count, 'accession')} {what}", advice


def _list(result: "Assignment", shown: Accessions) -> Table:
    rows = as_rows(result.columns)
    samples = [result.new_rows.get(row["sample"]) for row in rows]
    columns = {
        "Accession": result.columns["sample"],
        "Status": [status_badge(row["status"]) for row in rows],
        "Species": shown.swatches(rows, "suggested"),
        "Chance": result.columns["probability"],
        "Call rate": result.columns["call_rate"],
        "Neighbours": ["" if k is None else shown.neighbour_dots(k) for k in samples],
        "Why (click for the evidence)": [
            row["reason"]
            if k is None or place >= _MOST_EXPLAINED
            else Details(row["reason"], [shown.neighbour_table(k)], is_open=place == 0)
            for place, (row, k) in enumerate(zip(rows, samples, strict=True))
        ],
    }
    formats = {"Chance": CHANCE, "Call rate": ".0%"}
    return Table(columns, "", formats, "assignments.csv", _LIST_BYTES)


def _map(result: "Assignment", shown: Accessions) -> list[Block]:
    rows = [result.new_rows[name] for name in result.columns["sample"] if name in result.new_rows]
    caption = (
        "Principal coordinates of the genetic distances. The reference is coloured by recorded "
        f"species, and the new accessions are ringed. {LEGEND_HINT}"
    )
    return [Figure(shown.map(result.ordination, 0, shown.marks(rows)), caption, shown.palette)]


def _basis(result: "Assignment", shown: Accessions) -> list[Block]:
    counts = result.run.results
    tiles = {
        f"markers shared, by {counts['markers_matched_by']}": counts["markers_shared"],
        "unused in the reference": counts["markers_unused_in_reference"],
        "unused in the new samples": counts["markers_unused_in_other"],
        "reference accessions weighed": counts["reference_samples_used"],
        "reference labels that look wrong": counts["reference_labels_discounted"],
    }
    weighed = Counter(result.findings.labels.tolist())
    named = Counter(zip(result.columns["suggested"], result.columns["status"], strict=True))
    columns = {
        "Species": [Swatch(name, shown.palette) for name in result.species],
        "Reference accessions weighed": [weighed[code] for code in range(len(result.species))],
        "Assigned": [named[name, "assigned"] for name in result.species],
        "Uncertain": [named[name, "uncertain"] for name in result.species],
    }
    return [Tiles(tiles), Notes(result.run.notes), Table(columns)]
