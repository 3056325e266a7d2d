"""A two-valued trait joined to its genotypes, and checked before any model is fitted."""

from collections import Counter
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory, progress
from pgrfast.arguments import whole_number
from pgrfast.errors import InputError, LimitError, file_error, some_of
from pgrfast.genotypes import Genotypes
from pgrfast.io.passport import JoinedLabels, LabelSource, join_labels, read_labels
from pgrfast.io.spelling import fold
from pgrfast.io.spreadsheets import cell_text
from pgrfast.quality import well_called
from pgrfast.traits.geometry import BYTES_PER_PAIR
from pgrfast.traits.model import Scores, Signs

MIN_FOLDS = 3  # one to judge, one to tune and one to fit
MAX_FOLDS = 20
MAX_PHENOTYPED = 50_000


@dataclass(frozen=True)
class Trait:
    """The phenotyped, well-called samples, sorted by ID so that their order changes nothing."""

    genotypes: Genotypes
    signs: Signs
    values: tuple[str, str]  # as written: that of +1, which is the commoner, and that of -1
    positive: int  # the sign of the class that counts as positive
    rows: NDArray[np.intp]  # where these samples are in the genotypes given
    joined: JoinedLabels
    inputs: list[Path]
    dropped: dict[str, int]
    notes: list[str]

    @property
    def positive_value(self) -> str:
        return self.values[self.positive < 0]

    @property
    def counts(self) -> dict[str, int]:
        return dict(zip(self.values, np.bincount(self.signs < 0).tolist(), strict=True))

    def called(self, scores: Scores | Signs) -> list[str]:
        """The value that each score speaks for."""
        return [self.values[below] for below in (scores < 0).tolist()]


def load_trait(
    genotypes: Genotypes, labels: LabelSource, positive: object | None, folds: int
) -> Trait:
    """Raise InputError unless the trait has two values, each in `folds` samples or more."""
    if not isinstance(genotypes, Genotypes) or not genotypes.shape[1]:
        raise InputError("Give Genotypes with markers, from pgrfast.read or Genotypes.from_dosage.")
    whole_number("folds", folds, MIN_FOLDS, MAX_FOLDS)
    if isinstance(labels, str | PathLike):
        labels = read_labels(labels, samples=genotypes.samples, trait=True)
    joined = join_labels(labels, genotypes.samples)
    _check_two_values(joined)

    by_id = np.argsort(genotypes.samples)
    phenotyped, good = joined.codes[by_id] >= 0, well_called(genotypes)[by_id]
    rows, poor = by_id[phenotyped & good], by_id[phenotyped & ~good]
    if len(rows) > MAX_PHENOTYPED:
        raise LimitError(
            f"{len(rows):,} samples are phenotyped, and the limit is {MAX_PHENOTYPED:,}. "
            "Blank the trait of some, and they are predicted instead."
        )
    # The distances over all markers are kept while a model on the best markers has its own.
    memory.require((4 + BYTES_PER_PAIR) * len(rows) ** 2, f"Fitting to {len(rows):,} plants")
    counts = np.bincount(joined.codes[rows], minlength=2)
    commoner = int(counts.argmax())
    values = joined.classes[commoner], joined.classes[1 - commoner]
    notes = []
    if len(poor):
        names = some_of(genotypes.samples[row] for row in poor)
        notes.append(f"Phenotyped, but with too few calls to train on ({len(poor):,}): {names}.")
        progress.note(notes[-1])
    _check_enough(joined, values[1], int(counts.min()), folds)
    return Trait(
        genotypes.select(samples=rows),
        np.where(joined.codes[rows] == commoner, 1, -1).astype(np.int8),
        values,
        _positive_sign(values, positive),
        rows,
        joined,
        [*genotypes.provenance.files, *joined.files],
        {**genotypes.provenance.dropped, **joined.counts(), "phenotyped_low_quality": len(poor)},
        [*joined.notes, *notes],
    )


def _source(joined: JoinedLabels) -> Path | str:
    return joined.files[0] if joined.files else "labels"


def _check_two_values(joined: JoinedLabels) -> None:
    counts = Counter(name for name in joined.names() if name is not None).most_common()
    if len(counts) == 2:
        return
    listing = ", ".join(f"{value!r} ({count:,})" for value, count in counts[:6])
    if len(counts) == 1:
        problem = (
            f"the trait has only one value among the genotyped samples: {listing}. Two are needed; "
            "a blank cell means not phenotyped, so write the other value out."
        )
    else:
        problem = (
            f"the trait has {len(counts):,} values, and must have two: {listing}"
            f"{' and more' * (len(counts) > 6)}. Merge or blank the others, cut a measurement at "
            "a threshold, or name another column with --label-column."
        )
    raise file_error(_source(joined), problem)


def _check_enough(joined: JoinedLabels, value: str, count: int, folds: int) -> None:
    if count < folds:
        remedy = f", or use --folds {count}" if count >= MIN_FOLDS else ""
        raise file_error(
            _source(joined),
            f"too few samples have the value {value!r}: {count} with enough calls, where {folds} "
            f"folds need at least {folds}. Phenotype more{remedy}.",
        )


def _positive_sign(values: tuple[str, str], positive: object | None) -> int:
    if positive is None:
        return 1
    text = cell_text(positive)
    for same in (str, fold):
        for sign, value in zip((1, -1), values, strict=True):
            if same(text) == same(value):
                return sign
    raise InputError(
        f"The positive value {text!r} is not one of the trait's. Choose {values[0]!r} or "
        f"{values[1]!r}."
    )
