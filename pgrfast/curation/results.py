"""What an audit returns, and the folder that it is saved as."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from pgrfast.curation.findings import Findings
from pgrfast.curation.ordination import Ordination
from pgrfast.curation.tables import Columns
from pgrfast.io.passport import JoinedLabels
from pgrfast.io.result_folder import Run, save_folder
from pgrfast.output import PathLike, check_folder
from pgrfast.trees import Tree

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = {"p_wrong", "probability", "nearest_distance", "call_rate", "distance", "confused"}


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """The result of `pgrfast.audit`. Use `accessions`, `duplicates`, `inseparable` and `tree`.

    The fields are what the report is drawn from; their arrays follow `tree.names`.
    """

    accession_columns: Columns
    duplicate_columns: Columns
    pair_columns: Columns
    tree: Tree
    labels: JoinedLabels
    findings: Findings
    ordination: Ordination
    run: Run

    def __repr__(self) -> str:
        return f"<Audit: {self.headline}>"

    @cached_property
    def accessions(self) -> "pd.DataFrame":
        """A row for every genotyped sample, most suspect first: accessions.csv."""
        return as_frame(self.accession_columns)

    @cached_property
    def duplicates(self) -> "pd.DataFrame":
        """A row for each member of a group of duplicates: duplicates.csv."""
        return as_frame(self.duplicate_columns)

    @cached_property
    def inseparable(self) -> "pd.DataFrame":
        """The pairs of species that the markers cannot tell apart: inseparable.csv."""
        return as_frame(self.pair_columns)

    @property
    def headline(self) -> str:
        counts = self.run.results
        wrong, doubtful = counts["misclassified"], counts["doubtful"]
        if not wrong + doubtful + counts["confirmed"]:
            return f"None of the {counts['samples']:,} accessions could be checked"
        if not wrong + doubtful:
            return f"None of the {counts['confirmed']:,} checked accessions needs review"
        return (
            f"{wrong + doubtful:,} of {counts['samples']:,} accessions to review: "
            f"{wrong:,} misclassified and {doubtful:,} doubtful"
        )

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the tables, the tree, its iTOL strips, the report and run.json, all or none.

        Earlier results are replaced only with `force`, and an input file never.
        """
        from pgrfast.report.audit_page import audit_files
        from pgrfast.report.itol import audit_strips

        check_folder(path, force)
        files: dict[str, Columns | str] = {
            "accessions.csv": self.accession_columns,
            "duplicates.csv": self.duplicate_columns,
            "inseparable.csv": self.pair_columns,
            "unmatched_ids.csv": self.labels.unmatched(),
            "tree.nwk": self.tree.newick() + "\n",
            **audit_strips(self),
            **audit_files(self),
        }
        save_folder(path, self.run, files, force)


def as_frame(columns: Columns) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(columns)
    return frame.astype(dict.fromkeys(_NUMBERS.intersection(columns), float))
