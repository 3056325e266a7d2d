"""What the caller can say about a genotype file."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from pgrfast.arguments import check_choice, whole_number
from pgrfast.coding import MAX_PLOIDY

CODINGS = ("dosage", "centered", "fractions", "dart", "bands", "alleles", "imputed")
_CHOICES = {
    "samples_in": ("rows", "columns"),
    "coding": CODINGS,
    "absent": ("missing", "reference"),
}


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `pgrfast.read` that concern reading; the others are filters."""

    format: str | None = None
    known_samples: Collection[str] | None = None  # IDs that settle a table's orientation
    samples_in: Literal["rows", "columns"] | None = None
    ploidy: int | None = None  # of dosages, or the columns or rows that a call's alleles take
    coding: str | None = None  # one of CODINGS: what the numbers in a table mean
    missing_codes: Collection[str] = ()  # cells that mean no call, beside the usual ones
    first_call_column: str | int | None = None  # a heading, or a number from 1
    other_columns: Collection[str] = ()  # headings of a plain table's columns that hold no calls
    genotype_sheet: str | None = None
    rename_repeats: bool = False  # number repeated sample IDs and do not refuse them
    absent: Literal["missing", "reference"] | None = None  # a site that one of several files lacks
    min_depth: int | None = None  # calls with fewer reads become missing
    count_reads: bool = False  # fill `Source.reads`
    threads: int = 1
    seed: int = 0  # for thinning

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, choices)
        for name, span in {"ploidy": (1, MAX_PLOIDY), "min_depth": (0,), "seed": (0,)}.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(name, value, *span))
        if isinstance(self.missing_codes, str | int):
            object.__setattr__(self, "missing_codes", (self.missing_codes,))
