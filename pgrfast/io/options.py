"""What the caller can say about a genotype file."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `pgrfast.read` that concern reading; the others are filters."""

    format: str | None = None
    known_samples: Collection[str] | None = None  # IDs that settle a table's orientation
    samples_in: Literal["rows", "columns"] | None = None
    ploidy: int | None = None  # of dosages
    absent: Literal["missing", "reference"] | None = None  # a site that one of several files lacks
    min_depth: int | None = None  # calls with fewer reads become missing
    count_reads: bool = False  # fill `Source.reads`
    threads: int = 1
    seed: int = 0  # for thinning
