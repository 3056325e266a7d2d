"""Colour strips that iTOL draws beside the tree, one to a file."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pgrfast.report.palette import UNLABELLED, Palette

if TYPE_CHECKING:
    from pgrfast.curation.results import Audit

_STATUS_COLORS = {
    "misclassified": "#cf3b3b",
    "doubtful": "#e8850c",
    "confirmed": "#cfe8d9",
    "unverifiable": "#86a5f0",
    "no_label": UNLABELLED,
}
# iTOL would read these IDs as a comment, as a clade or as several fields.
_UNSAFE_ID = re.compile(r"^#|[|\t\r\n]")


def audit_strips(audit: "Audit") -> dict[str, str]:
    """By file name: the recorded species, the species after the corrections, and the status."""
    palette, columns = Palette(audit.labels.classes), audit.accession_columns
    colors = {name: palette.color(name) for name in palette.classes}
    recorded, proposed, statuses = {}, {}, {}
    rows = zip(*(columns[name] for name in ("sample", "label", "status", "suggested")), strict=True)
    for sample, label, status, suggested in rows:
        if status in _STATUS_COLORS:  # the others are not in the tree
            recorded[sample], statuses[sample] = label, status
            proposed[sample] = suggested if status in ("misclassified", "no_label") else label
    return {
        "itol_label.txt": color_strip("Recorded species", recorded, colors),
        "itol_suggested.txt": color_strip("Proposed species", proposed, colors),
        "itol_status.txt": color_strip("Audit status", statuses, _STATUS_COLORS),
    }


def color_strip(title: str, values: Mapping[str, str | None], colors: Mapping[str, str]) -> str:
    """A DATASET_COLORSTRIP. IDs that the format cannot hold are left out and named in comments."""
    legend = [" ".join(name.split()) for name in colors]
    shown = dict(zip(colors, legend, strict=True))
    lines = [
        "DATASET_COLORSTRIP",
        "SEPARATOR TAB",
        f"DATASET_LABEL\t{title}",
        "COLOR\t#444444",
        f"LEGEND_TITLE\t{title}",
        "\t".join(["LEGEND_SHAPES", *"1" * len(colors)]),
        "\t".join(["LEGEND_COLORS", *colors.values()]),
        "\t".join(["LEGEND_LABELS", *legend]),
        *(
            f"# Left out, as iTOL cannot take this ID: {s!r}"
            for s in values
            if _UNSAFE_ID.search(s)
        ),
        "DATA",
    ]
    for sample, value in sorted(values.items()):
        if value is not None and not _UNSAFE_ID.search(sample):
            lines.append(f"{sample}\t{colors[value]}\t{shown[value]}")
    return "\n".join([*lines, ""])
