"""Genotypes joined to species labels and checked, for `classify` and the species study."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.errors import InputError, LimitError, some_of
from pgrfast.genotypes import Genotypes, check_genotypes
from pgrfast.io.passport import JoinedLabels, LabelSource, join_labels
from pgrfast.quality import well_called

MAX_SPECIES = 2000


@dataclass
class Account:
    """What was read, what was left out, and what the user should know."""

    files: list[Path]
    dropped: dict[str, int]
    notes: list[str]
    unmatched: dict[str, list[str]] = field(default_factory=dict)

    def note(self, message: str) -> None:
        progress.note(message)
        self.notes.append(message)


def join_species(genotypes: Genotypes, labels: LabelSource) -> tuple[JoinedLabels, Account]:
    """Join the labels, and refuse what no classifier could work on."""
    check_genotypes(genotypes)
    joined = join_labels(labels, genotypes.samples)
    if len(joined.classes) > MAX_SPECIES:
        raise LimitError(
            f"There are {len(joined.classes):,} different labels, and the limit is "
            f"{MAX_SPECIES:,}. Name the column of species with --label-column."
        )
    called = np.unique(joined.codes[(genotypes.called_per_sample > 0) & (joined.codes >= 0)])
    if len(called) == 0:
        raise InputError("No labelled sample has a call. Check the genotypes and the filters.")
    if len(called) == 1:
        raise InputError(
            f"All samples with a label and calls are {joined.classes[called[0]]!r}, so there is "
            "nothing to tell apart. Name the column of species with --label-column."
        )
    provenance = genotypes.provenance
    return joined, Account(
        [*provenance.files, *joined.files],
        {**provenance.dropped, **joined.counts()},
        [*joined.notes],
        joined.unmatched(),
    )


def poorly_called(
    genotypes: Genotypes, codes: NDArray[np.int32], account: Account, fate: str
) -> NDArray[np.bool_]:
    """A mask of the labelled samples with too few calls. `fate` says what becomes of them."""
    poor: NDArray[np.bool_] = (codes >= 0) & ~well_called(genotypes)
    if poor.any():
        names = sorted(genotypes.samples[sample] for sample in np.flatnonzero(poor))
        account.note(f"Poorly called, {fate} ({len(names):,}): {some_of(names)}.")
    return poor
