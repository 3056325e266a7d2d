"""From the findings to each new sample's status and species, and the reason in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np

from pgrfast.classifiers.audit.arrays import Indices
from pgrfast.curation.assignment.crosses import are_crosses
from pgrfast.curation.assignment.panel import Gathering
from pgrfast.curation.assignment.species_range import excess
from pgrfast.curation.findings import Findings
from pgrfast.curation.tables import Columns, named, neighbour_columns, rounded, take
from pgrfast.curation.verdicts import Wording

_SURE = 0.9  # the least probability of an assigned species
_AT_THE_EDGE, _OUTSIDE = 2.5, 4  # standard deviations beyond the usual member of a species


class Answers:
    """Arrays by new sample, for those that have enough calls."""

    def __init__(self, panel: Gathering, findings: Findings, species: Sequence[str]) -> None:
        self._names, self._findings, self._species = panel.names, findings, species
        self._wording = Wording(findings, panel.names, species)
        everyone, unit = np.arange(len(panel.names)), findings.judgement.unit
        self._new = new = everyone[panel.n_references :]
        self._twin = _twins(unit)[new]
        # A column of zeros is the runner-up where there is one species.
        self._chances = np.pad(findings.judgement.chances[new], ((0, 0), (0, 1)))
        self._best, self._second = np.argsort(-self._chances, axis=1, kind="stable").T[:2]
        self._is_unsure = self._chances.max(axis=1) < _SURE

        is_between = findings.hybrids.found
        stands = (unit == everyone) & (findings.best == panel.codes) & ~is_between
        members, called = np.where(stands, panel.codes, -1), panel.genotypes.called_per_sample
        beyond = excess(panel.distances, members, called, new, self._best)
        near = findings.neighbours[new]
        self._agreeing = (near >= 0) & (findings.labels[near] == self._best[:, None])
        is_alone = ~self._agreeing[:, 0] & (self._agreeing.sum(axis=1) < 2)
        is_stranger = panel.codes[unit[new]] < 0  # a copy of a labelled sample has its match
        self._is_atypical = is_stranger & (is_alone | (beyond > _AT_THE_EDGE))
        is_far = is_stranger & (findings.far[new] | (beyond > _OUTSIDE))
        cases = {
            "hybrid": are_crosses(panel.genotypes, members, findings.hybrids, new),
            "no_close_match": is_far | is_between[new],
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
        sample, best = self._new[k], self._species[self._best[k]]
        hybrids = self._findings.hybrids
        if hybrids.found[sample]:
            first, second = (self._species[code] for code in hybrids.parents[sample])
            share = hybrids.share[sample]
            between = f"It lies between {first} ({share:.0%}) and {second} ({1 - share:.0%}),"
            if self._status[k] == "hybrid":
                yield f"{between} as a hybrid or a mixed sample would."
            else:
                yield f"{between} but lacks the heterozygosity of a cross."
                yield "It may be a species that the reference lacks, or descend from a cross."
        elif self._status[k] == "no_close_match":
            yield f"It is most like {best}, but too far from the accessions of that."
            yield "It may be a species or a form that the reference lacks, or a faulty sample."
        else:
            around = np.count_nonzero(self._findings.neighbours[sample] >= 0)
            tally = f"{self._agreeing[k].sum() or 'none'} of its {around} nearest neighbours"
            yield f"It is most like {best}, the label of {tally}."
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
