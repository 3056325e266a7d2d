"""Joining labels to genotyped samples, by ID alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.errors import InputError, file_error, some_of
from pgrfast.io.passport.labels import Labels, read_labels
from pgrfast.io.passport.taxa import similar_names
from pgrfast.io.spelling import match_ids, near_matches, some_pairs
from pgrfast.io.spreadsheets import cell_text

# Below this share of the shorter list, what matches is likelier chance or the wrong table.
_LEAST_OVERLAP = 0.2


class _Pairs(Protocol):
    def items(self) -> Iterable[tuple[Any, Any]]: ...


LabelSource = _Pairs | str | PathLike[str]


@dataclass(frozen=True)
class JoinedLabels:
    """Labels in the order of the samples, and an account of what did not match."""

    classes: tuple[str, ...]  # sorted, and only those that some sample has
    codes: NDArray[np.int32]  # indices into ``classes``; -1 for unlabelled
    only_genotyped: tuple[str, ...]
    only_listed: tuple[str, ...]
    near: dict[str, str]  # for a sample that is not listed, a listed ID that is close to it
    notes: tuple[str, ...]
    files: tuple[Path, ...]  # those that the labels were read from

    def names(self) -> list[str | None]:
        """Return each sample's label, or None."""
        names = [*self.classes, None]
        return [names[code] for code in self.codes.tolist()]

    def counts(self) -> dict[str, int]:
        """Count what the join left out."""
        unlabelled = int((self.codes < 0).sum())
        return {
            "samples_not_in_label_table": len(self.only_genotyped),
            "samples_with_blank_label": unlabelled - len(self.only_genotyped),
            "label_rows_without_genotypes": len(self.only_listed),
        }

    def unmatched(self) -> dict[str, list[str]]:
        """Return the columns of a table of the IDs found on one side only."""
        near_listed = {name: sample for sample, name in self.near.items()}
        return {
            "id": [*self.only_genotyped, *self.only_listed],
            "only_in": ["genotypes"] * len(self.only_genotyped)
            + ["labels"] * len(self.only_listed),
            "near_match": [self.near.get(sample, "") for sample in self.only_genotyped]
            + [near_listed.get(name, "") for name in self.only_listed],
        }


def join_labels(labels: LabelSource, samples: Sequence[str]) -> JoinedLabels:
    """Give each sample its label, from a mapping, a pandas Series or the path of a table.

    An ID matches if it is the same text or, where that is unambiguous, differs only in letter case
    and spaces. Closer guesses are reported and never used. A join that matches almost nothing is an
    error. Nothing depends on the order of the labels, and time is linear in their number.

    >>> joined = join_labels({"b73": "dent", "P39": "sweet", "CI.7": "dent"}, ["P39", "B73", "CI7"])
    >>> joined.classes, joined.codes.tolist(), joined.near
    (('dent', 'sweet'), [1, 0, -1], {'CI7': 'CI.7'})
    """
    if isinstance(labels, str | PathLike):
        labels = read_labels(labels, samples=samples)
    files = labels.files if isinstance(labels, Labels) else ()
    source = files[0] if files else "labels"
    by_id = _as_text(labels)
    matches = match_ids(samples, by_id)
    only_genotyped = sorted(sample for sample in samples if sample not in matches)
    only_listed = sorted(by_id.keys() - matches.values())
    near = near_matches(only_genotyped, only_listed)
    if not matches or len(matches) < _LEAST_OVERLAP * min(len(samples), len(by_id)):
        raise file_error(
            source,
            f"only {len(matches):,} of its {len(by_id):,} IDs are among the {len(samples):,} "
            f"genotyped samples. It has {_quoted(only_listed)}; the genotypes have "
            f"{_quoted(only_genotyped)}{_near_text(near)}. "
            "Check that the files belong together, and name the column of IDs with --id-column "
            "(id_column= or samples= in read_labels).",
        )

    names = [by_id[matches[sample]] if sample in matches else "" for sample in samples]
    classes = tuple(sorted(set(names) - {""}))
    if not classes:
        raise file_error(
            source, "no genotyped sample has a label. Name the right column with --label-column."
        )
    code_of = {name: code for code, name in enumerate(classes)} | {"": -1}
    codes = np.array([code_of[name] for name in names], dtype=np.int32)
    notes = (
        *(labels.notes if isinstance(labels, Labels) else ()),
        *_match_notes(matches, only_genotyped, only_listed, near),
        *_label_notes([sample for sample, name in matches.items() if not by_id[name]], classes),
    )
    for note in notes:
        progress.note(note)
    return JoinedLabels(
        classes, codes, tuple(only_genotyped), tuple(only_listed), near, notes, files
    )


def _as_text(labels: _Pairs) -> dict[str, str]:
    """Return every listed ID with its label, or with "" if it has none."""
    if isinstance(labels, Labels):
        return labels.listed()
    if not hasattr(labels, "items") or hasattr(labels, "columns"):
        raise InputError(
            f"Labels cannot be a {type(labels).__name__}, since they are joined by ID. "
            "Pass a mapping such as dict(zip(ids, labels)), or a Series indexed by ID.",
        )
    by_id: dict[str, str] = {}
    for key, value in labels.items():
        name, label = cell_text(key), "" if _is_missing(value) else cell_text(value)
        earlier = by_id.get(name)
        if earlier and label and earlier != label:
            raise file_error(
                "labels", f"{name!r} is both {earlier!r} and {label!r}. Keep one of them."
            )
        by_id[name] = earlier or label
    return by_id


def _is_missing(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    # Their text tells None, NaN and pandas's NA and NaT apart from labels, without pandas.
    return str(value) in ("None", "nan", "<NA>", "NaT")


def _quoted(names: Sequence[str]) -> str:
    return some_of(names, 5) if names else "none besides"


def _near_text(near: dict[str, str]) -> str:
    return (
        f". Near matches, not used without --near-ids: {some_pairs([*near.items()], '~')}"
        if near
        else ""
    )


def _match_notes(
    matches: dict[str, str], only_genotyped: list[str], only_listed: list[str], near: dict[str, str]
) -> Iterable[str]:
    if loose := sorted((sample, name) for sample, name in matches.items() if sample != name):
        yield f"Matched apart from case and spaces ({len(loose):,}): {some_pairs(loose, '=')}."
    if only_genotyped:
        yield (
            f"Genotyped but not in the label table ({len(only_genotyped):,}): "
            f"{_quoted(only_genotyped)}{_near_text(near)}."
        )
    if only_listed:
        listed = _quoted(only_listed)
        yield f"Labelled but not genotyped, or filtered out ({len(only_listed):,}): {listed}."


def _label_notes(blank: list[str], classes: Sequence[str]) -> Iterable[str]:
    if blank:
        yield f"In the label table with no label ({len(blank):,}): {_quoted(sorted(blank))}."
    if similar := similar_names(classes):
        yield (
            f"Near-identical labels were kept apart: {some_pairs(similar, '~', 20)}. "
            "If they are the same, correct them or give --synonyms."
        )
