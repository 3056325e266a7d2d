"""From the findings to each accession's status, and the reason in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.audit.duplicates import Indices, Matrix
from pgrfast.curation.findings import Findings, Mask

STATUSES = ("misclassified", "doubtful", "unverifiable", "low_quality", "no_label", "confirmed")
TO_REVIEW = STATUSES[:2]

_DOUBT = 0.2  # the chance of a wrong label that is worth a look
_UNLIKE = 0.1  # or so little resemblance to the recorded species, whatever explains it
_UNDECIDED = 0.5  # p_wrong of a hybrid and the least of a sample unlike any: neither fits the model


@dataclass(frozen=True)
class Verdicts:
    """Arrays by sample."""

    status: NDArray[np.str_]
    suggested: Indices  # -1 for none
    p_wrong: Matrix  # NaN without a label that can be checked
    conflict: Mask  # its duplicates have more than one label


def decide(findings: Findings) -> Verdicts:
    labels, judgement, hybrid = findings.labels, findings.judgement, findings.hybrids.found
    everyone, unlabelled = np.arange(len(labels)), labels < 0
    others = judgement.chances.copy()
    others[everyone[~unlabelled], labels[~unlabelled]] = 0
    alternative, p_wrong = others.argmax(axis=1), others.sum(axis=1, dtype=np.float64).clip(0, 1)

    odd = hybrid | findings.far
    own_cross = (findings.hybrids.parents == labels[:, None]).any(axis=1)
    p_wrong = np.where(own_cross, _UNDECIDED, np.maximum(p_wrong, odd * _UNDECIDED))
    twins = findings.inseparable[labels] > 0
    beyond_twins = np.where(twins, 0, others).sum(axis=1)
    like = judgement.resemblance[everyone, labels] + (judgement.resemblance * twins).sum(axis=1)
    cases = {
        "no_label": unlabelled,
        "unverifiable": ~judgement.verifiable,
        "misclassified": (findings.best != labels) & ~odd,
        "doubtful": (p_wrong >= _UNDECIDED) | (beyond_twins >= _DOUBT) | (like < _UNLIKE),
    }
    status = np.select([*cases.values()], [*cases], "confirmed")
    suggests = np.isin(status, [*TO_REVIEW, "no_label"]) & ~odd
    return Verdicts(
        status,
        suggested=np.where(suggests, alternative, -1),
        p_wrong=np.where(judgement.verifiable, p_wrong, np.nan),
        conflict=_conflicts(judgement.unit, labels),
    )


def _conflicts(unit: Indices, labels: NDArray[np.int32]) -> Mask:
    """A group's leader is labelled if any member is."""
    return np.isin(unit, unit[(labels >= 0) & (labels != labels[unit])])


class Wording:
    """Sentences about the samples of `findings`, which are named by `samples`."""

    def __init__(self, findings: Findings, samples: Sequence[str], species: Sequence[str]) -> None:
        self._found, self._samples, self._species = findings, samples, species
        unit = findings.judgement.unit
        self._groups: dict[int, list[int]] = {}
        for copy in np.flatnonzero(unit != np.arange(len(unit))).tolist():
            self._groups.setdefault(int(unit[copy]), [int(unit[copy])]).append(copy)

    def reason(self, sample: int, status: str, suggested: int) -> str:
        """Why the sample has this status. A plainly confirmed one needs no reason."""
        found, sentences = self._found, []
        if status == "unverifiable":
            sentences.append(self._why_unverifiable(sample))
        if found.hybrids.parents[sample, 0] >= 0:
            sentences.append(self._as_hybrid(sample))
        elif found.far[sample]:
            sentences.append(self._as_far(sample))
        elif status != "confirmed":
            sentences += self._as_resembling(sample, status, suggested)
        return " ".join([*sentences, *self._as_duplicate(sample)])

    def parents(self, sample: int) -> str | None:
        first, second = sorted(self._found.hybrids.parents[sample].tolist())
        return f"{self._species[first]} × {self._species[second]}" if first >= 0 else None

    def _why_unverifiable(self, sample: int) -> str:
        if len(self._species) == 1:
            return "There is no second species to compare with."
        name = self._species[self._found.labels[sample]]
        return f"No other distinct, well-called accession is recorded as {name}."

    def _as_hybrid(self, sample: int) -> str:
        first, second = (self._species[k] for k in self._found.hybrids.parents[sample])
        share = self._found.hybrids.share[sample]
        return (
            f"It lies between {first} ({share:.0%}) and {second} ({1 - share:.0%}), "
            "as a hybrid or a mixed sample would."
        )

    def _as_far(self, sample: int) -> str:
        return (
            f"It is far from every accession; the nearest is "
            f"{self._labelled(self._found.neighbours[sample, 0])} at "
            f"{self._found.distances[sample, 0]:.3f}. It may be a species that the collection "
            "lacks, or a faulty sample."
        )

    def _as_resembling(self, sample: int, status: str, suggested: int) -> Iterator[str]:
        found = self._found
        label, near = found.labels[sample], found.neighbours[sample]
        around = found.labels[near[near >= 0]]
        if not len(around) or len(self._species) == 1:
            return
        resemblance = found.judgement.resemblance[sample]
        like = suggested if suggested >= 0 else resemblance.argmax()
        name, count = self._species[like], np.count_nonzero(around == like)
        tally = f"{count} of its {len(around)} nearest neighbours {'is' if count == 1 else 'are'}"
        if status not in TO_REVIEW:
            yield f"It is most like {name}; {tally} recorded as that."
            return
        own = self._species[label]
        verb = "is that of" if resemblance[like] > 4 * resemblance[label] else "could be that of"
        agreeing = np.count_nonzero(around == label) or "none"
        yield f"Its genotype {verb} {name}: {tally} {name}, and {agreeing} {own}."
        if status == "doubtful" and resemblance[label] < _UNLIKE:
            yield "The two species may overlap, or several labels may be wrong together."

    def _as_duplicate(self, sample: int) -> Iterator[str]:
        labels = self._found.labels
        group = self._groups.get(int(self._found.judgement.unit[sample]), [])
        other = next((k for k in group if labels[k] not in (-1, labels[sample])), None)
        if other is not None:
            yield f"It is a duplicate of {self._labelled(other)}."

    def _labelled(self, sample: int) -> str:
        return f"{self._samples[sample]} ({self._species[self._found.labels[sample]]})"
