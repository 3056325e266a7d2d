"""From the findings to each accession's status."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.audit.arrays import Codes, Indices, Mask, Matrix
from pgrfast.curation.findings import Findings

STATUSES = ("misclassified", "doubtful", "unverifiable", "low_quality", "no_label", "confirmed")
TO_REVIEW = STATUSES[:2]

CLEAR = 0.9  # a resemblance to one other species that is worth a look, whatever else explains it

_DOUBT = 0.2  # the chance of a wrong label that is worth a look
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
    # A lone name in the midst of another species may be misspelt, so it taints no relatives.
    grounds = distinct.copy()
    grounds[:, labels[~unlabelled & ~judgement.verifiable & ~findings.atypical]] = False
    in_doubt = (others * grounds).sum(axis=1) >= _DOUBT
    like_another = (judgement.resemblance * grounds).max(axis=1) >= CLEAR
    # Duplicates with the names of an inseparable pair show a conflict, but not which is right.
    conflict, overturned = _conflicts(judgement.unit, labels), findings.best != labels
    toss_up = conflict & ~distinct[everyone, findings.best]
    cases = {
        "no_label": unlabelled,
        "unverifiable": ~judgement.verifiable,
        "misclassified": overturned & ~odd & ~toss_up,
        "doubtful": odd | overturned | in_doubt | like_another,
    }
    status = np.select([*cases.values()], [*cases], "confirmed")
    suggests = np.isin(status, [*TO_REVIEW, "no_label"]) & ~odd & ~findings.unmatched
    return Verdicts(
        status,
        suggested=np.where(suggests, alternative, -1),
        p_wrong=np.where(judgement.verifiable, p_wrong, np.nan),
        conflict=conflict,
    )


def _conflicts(unit: Indices, labels: Codes) -> Mask:
    """A group's leader is labelled if any member is."""
    return np.isin(unit, unit[(labels >= 0) & (labels != labels[unit])])
