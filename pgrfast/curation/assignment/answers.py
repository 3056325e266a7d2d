"""From the findings to each new sample's status and species, and the reason in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np

from pgrfast.classifiers.audit.arrays import Indices
from pgrfast.curation.assignment.panel import Gathering
from pgrfast.curation.findings import Findings
from pgrfast.curation.tables import Columns, named, neighbour_columns, rounded, take
from pgrfast.curation.wording import Wording

_SURE = 0.9  # the least probability of an assigned species


class Answers:
    """Arrays by new sample, for those that have enough calls."""

    def __init__(self, panel: Gathering, findings: Findings, species: Sequence[str]) -> None:
        self._names, self._findings, self._species = panel.names, findings, species
        self._wording = Wording(findings, panel.names, species)
        unit = findings.judgement.unit
        self._new = new = np.arange(panel.n_references, len(panel.names))
        self._twin = _twins(unit)[new]
        # A column of zeros is the runner-up where there is one species.
        self._chances = np.pad(findings.judgement.chances[new], ((0, 0), (0, 1)))
        self._best, self._second = np.argsort(-self._chances, axis=1, kind="stable").T[:2]
        self._is_unsure = self._chances.max(axis=1) < _SURE

        near = findings.neighbours[new]
        agreeing = (near >= 0) & (findings.labels[near] == self._best[:, None])
        is_alone = ~agreeing[:, 0] & (agreeing.sum(axis=1) < 2)
        is_stranger = panel.codes[unit[new]] < 0  # a copy of a labelled sample has its match
        self._is_atypical = is_stranger & (is_alone | findings.atypical[new])
        cases = {
            "hybrid": (findings.hybrids.found & ~findings.homozygous)[new],
            "no_close_match": (findings.unmatched | findings.homozygous)[new],
            "uncertain": self._is_unsure | self._is_atypical,
        }
        self._status = np.select([*cases.values()], [*cases], "assigned")

    def columns(self) -> Columns:
        species, new, status = self._species, self._new.tolist(), self._status.tolist()
        is_named = np.isin(self._status, ["assigned", "uncertain"])
        return {
            "status": status,
            "suggested": named(species, np.where(is_named, self._best, -1)),
            "probability": rounded(np.where(is_named, self._chances.max(axis=1), np.nan)),
            "alternative": named(species, np.where(is_named & self._is_unsure, self._second, -1)),
            "hybrid_of": [
                self._wording.parents(sample) if state == "hybrid" else None
                for sample, state in zip(new, status, strict=True)
            ],
            "duplicate_of": named(self._names, self._twin),
            "reason": [" ".join(self._reason(k)) for k in range(len(new))],
            **take(neighbour_columns(self._findings, self._names, species), new),
        }

    def _reason(self, k: int) -> Iterator[str]:
        sample = self._new[k]
        if self._findings.hybrids.parents[sample, 0] >= 0:
            yield self._wording.as_hybrid(sample)
        elif self._status[k] == "no_close_match":
            yield self._wording.as_unmatched(sample)
        else:
            yield self._wording.as_match(sample, self._best[k])
            if self._is_unsure[k]:
                other = self._second[k]
                yield f"It could also be {self._species[other]} ({self._chances[k, other]:.0%})."
            if self._is_atypical[k]:
                yield "It is not typical of that species, so it may be a relative that is absent."
        if self._twin[k] >= 0:
            side = "the new" if self._twin[k] >= self._new[0] else "the reference's"
            yield f"It is a duplicate of {side} {self._names[self._twin[k]]}."


def _twins(unit: Indices) -> Indices:
    """For each sample the leader of its duplicates; for a leader the first other one; else -1."""
    copies = np.flatnonzero(unit != np.arange(len(unit)))
    twins = np.full(len(unit), -1)
    leaders, first = np.unique(unit[copies], return_index=True)
    twins[copies], twins[leaders] = unit[copies], copies[first]
    return twins
