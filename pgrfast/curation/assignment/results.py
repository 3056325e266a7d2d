"""What `assign` returns, and the folder that it is saved as."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from pgrfast.curation.findings import Findings
from pgrfast.curation.ordination import Ordination
from pgrfast.curation.results import as_frame
from pgrfast.curation.tables import Columns
from pgrfast.io.result_folder import Run, save_folder
from pgrfast.output import PathLike

if TYPE_CHECKING:
    import pandas as pd

STATUSES = ("no_close_match", "hybrid", "uncertain", "low_quality", "assigned")


@dataclass(frozen=True, eq=False, repr=False)
class Assignment:
    """The result of `pgrfast.assign`. Use `accessions`, `headline` and `save`.

    The fields are what the report is drawn from; their arrays follow `names`.
    """

    columns: Columns
    names: Sequence[str]  # the reference samples that were weighed, and then the new ones
    new_rows: Mapping[str, int]  # where each new sample is among them, if it has enough calls
    species: Sequence[str]
    findings: Findings
    ordination: Ordination
    run: Run

    def __repr__(self) -> str:
        return f"<Assignment: {self.headline}>"

    @cached_property
    def accessions(self) -> "pd.DataFrame":
        """A row for every new sample, those that need a look first: assignments.csv."""
        return as_frame(self.columns)

    @property
    def headline(self) -> str:
        counts = self.run.results
        return f"{counts['assigned']:,} of {counts['samples']:,} new accessions named"

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write assignments.csv, report.html and run.json, all or none.

        Earlier results are replaced only with `force`, and an input file never.
        """
        from pgrfast.report.assignment_page import assignment_page

        files: dict[str, Columns | str] = {
            "assignments.csv": self.columns,
            "report.html": assignment_page(self),
        }
        save_folder(path, self.run, files, force)
