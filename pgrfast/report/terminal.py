"""The few lines with which a command ends."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pgrfast.report.accessions import Row, as_rows

if TYPE_CHECKING:
    from pgrfast.curation.assignment.results import Assignment
    from pgrfast.curation.results import Audit

_SHOWN = 10
_ALSO_IN_AUDIT = {
    "hybrids": "likely hybrids",
    "far_from_all": "far from all others",
    "duplicate_groups": "groups of duplicates",
    "duplicate_conflicts": "groups with conflicting labels",
    "inseparable_pairs": "inseparable pairs of species",
    "unverifiable": "unverifiable",
    "low_quality": "low quality",
    "no_label": "without a label",
}
_ALSO_IN_ASSIGNMENT = {
    "uncertain": "uncertain",
    "hybrid": "likely hybrids",
    "no_close_match": "no close match",
    "low_quality": "low quality",
}


def audit_summary(audit: "Audit", folder: Path) -> str:
    rows = [
        (row["sample"], row["status"], _finding(row))
        for row in as_rows(audit.accession_columns)
        if row["status"] in ("misclassified", "doubtful")
    ]
    also = _counts(_ALSO_IN_AUDIT, audit.run.results)
    return _summary(audit.headline, rows, also, folder, "accessions.csv")


def assignment_summary(result: "Assignment", folder: Path) -> str:
    rows = [
        (row["sample"], row["status"].replace("_", " "), row["suggested"] or row["hybrid_of"] or "")
        for row in as_rows(result.columns)
    ]
    also = _counts(_ALSO_IN_ASSIGNMENT, result.run.results)
    return _summary(result.headline, rows, also, folder, "assignments.csv")


def _finding(row: Row) -> str:
    """An arrow is for a change that is advised."""
    label, suggested = row["label"], row["suggested"]
    if row["status"] == "misclassified":
        return f"{label} -> {suggested}"
    if row["hybrid_of"]:
        return f"{label}, perhaps {row['hybrid_of']}"
    return f"{label}, perhaps {suggested}" if suggested else f"{label}, far from all others"


def _counts(wording: Mapping[str, str], counts: Mapping[str, int]) -> list[str]:
    found = [f"{words}: {counts[key]:,}" for key, words in wording.items() if counts[key]]
    return ["; ".join(found).capitalize() + "."] if found else []


def _summary(
    headline: str, rows: Sequence[tuple[str, str, str]], also: list[str], folder: Path, file: str
) -> str:
    shown = [[_printable(cell) for cell in row] for row in rows[:_SHOWN]]
    first, second = (max((len(row[k]) for row in shown), default=0) for k in (0, 1))
    lines = [f"  {a:{first}}  {b:{second}}  {c}".rstrip() for a, b, c in shown]
    if len(rows) > _SHOWN:
        lines.append(f"  and {len(rows) - _SHOWN:,} more")
    ending = f"Open {folder / 'report.html'}. The full list is {file}, beside it."
    return "\n".join(["", f"{headline}.", *lines, *also, ending])


def _printable(text: str) -> str:
    """A name must not move the cursor."""
    return text if text.isprintable() else repr(text)
