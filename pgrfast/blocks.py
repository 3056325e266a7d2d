"""The stream of marker blocks that every reader yields and every builder takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast.calls import Calls
from pgrfast.errors import InputError, some_of
from pgrfast.sites import Sites

_CALLS_PER_BLOCK = 1 << 22


class MarkerBlock(NamedTuple):
    """Consecutive markers of all samples."""

    calls: Calls
    sites: Sites

    def take_markers(self, markers: NDArray[np.integer]) -> "MarkerBlock":
        return MarkerBlock(self.calls.take_markers(markers), self.sites[markers])


@dataclass
class Provenance:
    """Where genotypes came from, and what was set aside on the way."""

    format: str = "array"
    files: list[Path] = field(default_factory=list)  # all that were read, companions included
    coding: str = ""  # how the calls were written, where the format leaves a choice
    dropped: Counter[str] = field(default_factory=Counter)  # such as {"half calls": 3}


@dataclass
class Source:
    """An opened input. `provenance` is complete once `blocks` is exhausted."""

    samples: Sequence[str]
    blocks: Iterator[MarkerBlock]
    provenance: Provenance
    groups: Sequence[str] | None = None  # a label per sample, if the file has its own; "" for none
    reads: NDArray[np.int64] | None = None  # per sample, if asked for; grows as blocks are read
    n_planes: int = 0  # of all blocks, if that is known beforehand


def markers_per_block(n_samples: int) -> int:
    """Enough markers to hide the cost of a Python call, and few enough to unpack."""
    return max(64, _CALLS_PER_BLOCK // max(1, n_samples))


def check_unique(samples: Sequence[str], origin: object = "The genotypes") -> None:
    """Raise InputError, naming them, if sample IDs repeat."""
    if len(set(samples)) < len(samples):
        repeated = [sample for sample, count in Counter(samples).items() if count > 1]
        raise InputError(
            f"{origin}: these sample IDs occur more than once: {some_of(repeated)}. "
            "Give each sample its own ID."
        )
