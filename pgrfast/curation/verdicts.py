"""From the findings to each accession's status, and the reason in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.audit.arrays import Codes, Indices, Mask, Matrix
from pgrfast.curation.findings import Findings

STATUSES = ("misclassified", "doubtful", "unverifiable", "low_quality", "no_label", "confirmed")
TO_REVIEW = STATUSES[:2]

_DOUBT = 0.2  # the chance of a wrong label that is worth a look
_CLEAR = 0.9  # or this much resemblance to one other species, whatever else explains it
_UNDECIDED = 0.5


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

    # The rule assumes that a sample is of one of the species, which these two kinds are not.
    odd = hybrid | findings.far
    own_cross = (findings.hybrids.parents == labels[:, None]).any(axis=1)
    least = np.select([hybrid, findings.far], [_UNDECIDED, _DOUBT])
    p_wrong = np.where(own_cross, _UNDECIDED, np.maximum(p_wrong, least))

    # Confusion with an inseparable species is reported for the pair, not for its members.
    distinct = findings.inseparable[labels] == 0
    distinct[everyone, labels] = False
    in_doubt = (others * distinct).sum(axis=1) >= _DOUBT
    like_another = (judgement.resemblance * distinct).max(axis=1) >= _CLEAR
    cases = {
        "no_label": unlabelled,
        "unverifiable": ~judgement.verifiable,
        "misclassified": (findings.best != labels) & ~odd,
        "doubtful": odd | in_doubt | like_another,
    }
    status = np.select([*cases.values()], [*cases], "confirmed")
    suggests = np.isin(status, [*TO_REVIEW, "no_label"]) & ~odd
    return Verdicts(
        status,
        suggested=np.where(suggests, alternative, -1),
        p_wrong=np.where(judgement.verifiable, p_wrong, np.nan),
        conflict=_conflicts(judgement.unit, labels),
    )


def _conflicts(unit: Indices, labels: Codes) -> Mask:
    """A group's leader is labelled if any member is."""
    return np.isin(unit, unit[(labels >= 0) & (labels != labels[unit])])


class Wording:
    """Sentences about the samples of `findings`, which are named by `samples`."""

    def __init__(self, findings: Findings, samples: Sequence[str], species: Sequence[str]) -> None:
        self._found, self._samples, self._species = findings, samples, species
        unit, resemblance = findings.judgement.unit, findings.judgement.resemblance
        clear = resemblance.max(axis=1) >= _CLEAR
        self._crossing = Counter(
            zip(findings.labels[clear].tolist(), resemblance[clear].argmax(1).tolist(), strict=True)
        )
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
        count = np.count_nonzero(around == like) or "none"
        verb = "is that of" if status == "misclassified" else "is most like"
        if resemblance[like] < resemblance.max():
            verb = "could be that of"
        claim = (
            f"Its genotype {verb} {self._species[like]}, the label of {count} of its "
            f"{len(around)} nearest neighbours"
        )
        if status not in TO_REVIEW:
            yield f"{claim}."
            return
        agreeing = np.count_nonzero(around == label)
        yield f"{claim}; {agreeing or 'none'} {'share' if agreeing > 1 else 'shares'} its own."
        if status == "doubtful" and resemblance[like] >= _CLEAR:
            yield self._why_label_stands(label, like)

    def _why_label_stands(self, label: int, like: int) -> str:
        if fellows := self._crossing[label, like] - 1:
            return (
                f"The same goes for {fellows:,} more with this label: the two species may "
                "overlap, or the labels may be wrong together."
            )
        return "That is not enough to overturn the label: it may be an unusual member."

    def _as_duplicate(self, sample: int) -> Iterator[str]:
        labels = self._found.labels
        group = self._groups.get(int(self._found.judgement.unit[sample]), [])
        other = next((k for k in group if labels[k] not in (-1, labels[sample])), None)
        if other is not None:
            yield f"It is a duplicate of {self._labelled(other)}."

    def _labelled(self, sample: int) -> str:
        return f"{self._samples[sample]} ({self._species[self._found.labels[sample]]})"
