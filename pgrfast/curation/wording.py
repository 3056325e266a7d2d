"""The reasons for a status, in plain words. They go into CSV files, so they are ASCII."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from pgrfast.curation.findings import Findings
from pgrfast.curation.species_range import TYPICAL
from pgrfast.curation.verdicts import CLEAR, TO_REVIEW

LOW_QUALITY_REASON = "It has too few calls to be compared with the others."


class Wording:
    """Sentences about the samples of `findings`, which are named by `samples`."""

    def __init__(self, findings: Findings, samples: Sequence[str], species: Sequence[str]) -> None:
        self._found, self._samples, self._species = findings, samples, species
        self._unmatched, self._atypical = findings.unmatched, findings.atypical
        unit, resemblance = findings.judgement.unit, findings.judgement.resemblance
        leads = unit == np.arange(len(unit))
        clear = leads & (resemblance.max(axis=1) >= CLEAR) & ~findings.hybrids.found & ~findings.far
        self._crossing = Counter(
            zip(findings.labels[clear].tolist(), resemblance[clear].argmax(1).tolist(), strict=True)
        )
        self._groups: dict[int, list[int]] = {}
        for copy in np.flatnonzero(~leads).tolist():
            self._groups.setdefault(int(unit[copy]), [int(unit[copy])]).append(copy)

    def reason(self, sample: int, status: str, suggested: int) -> str:
        """Why the audit gave this status. A plainly confirmed sample needs no reason."""
        found, sentences = self._found, []
        if status == "unverifiable":
            sentences.append(self._why_unverifiable(sample))
        if found.hybrids.parents[sample, 0] >= 0:
            sentences.append(self.as_hybrid(sample))
        elif status == "unverifiable":
            sentences += self._as_alone(sample)
        elif found.far[sample]:
            sentences.append(self._as_far(sample))
        elif self._unmatched[sample]:
            sentences.append(self.as_unmatched(sample))
        elif status == "no_label":
            sentences.append(self.as_match(sample, suggested))
        elif status in TO_REVIEW:
            sentences += self._as_suspect(sample, status, suggested)
        return " ".join([*sentences, *self._as_duplicate(sample)])

    def parents(self, sample: int) -> str | None:
        first, second = sorted(self._found.hybrids.parents[sample].tolist())
        return f"{self._species[first]} x {self._species[second]}" if first >= 0 else None

    def as_hybrid(self, sample: int) -> str:
        first, second = (self._species[k] for k in self._found.hybrids.parents[sample])
        share = self._found.hybrids.share[sample]
        between = f"It lies between {first} ({share:.0%}) and {second} ({1 - share:.0%}),"
        if self._found.homozygous[sample]:
            return (
                f"{between} but lacks the heterozygosity of a cross. "
                "It may descend from one, or be a species that no label names."
            )
        return f"{between} as a hybrid or a mixed sample would."

    def as_match(self, sample: int, like: int) -> str:
        return f"Its genotype is most like {self._with_tally(sample, like)}."

    def as_unmatched(self, sample: int) -> str:
        return (
            f"It is most like {self._species[self._found.best[sample]]}, but outside the range of "
            "that species. It may be a species or a form that no label names, or a faulty sample."
        )

    def _why_unverifiable(self, sample: int) -> str:
        if len(self._species) == 1:
            return "There is no second species to compare with."
        name = self._species[self._found.labels[sample]]
        return f"No other distinct, well-called accession is recorded as {name}."

    def _as_alone(self, sample: int) -> Iterator[str]:
        """Whether the only accession with its label looks like a species of its own."""
        found = self._found
        like = found.judgement.resemblance[sample].argmax()
        if len(self._species) == 1:
            if found.far[sample]:
                yield self._as_far(sample)
        elif self._atypical[sample]:
            yield "It stands apart from the other species, as one of its own would."
        elif like != found.labels[sample] and like in self._around(sample):
            yield self.as_match(sample, like)
            if found.excess[sample] < TYPICAL and self._around(sample).count(like) > 1:
                yield "It would pass for that, so check for a misspelt name or a synonym."

    def _as_far(self, sample: int) -> str:
        return (
            f"It is far from every accession; the nearest is "
            f"{self._labelled(self._found.neighbours[sample, 0])} at "
            f"{self._found.distances[sample, 0]:.3f}. It may be a species that the collection "
            "lacks, or a faulty sample."
        )

    def _as_suspect(self, sample: int, status: str, like: int) -> Iterator[str]:
        label, resemblance = self._found.labels[sample], self._found.judgement.resemblance[sample]
        verb = "is that of" if status == "misclassified" else "is most like"
        if resemblance[like] < resemblance.max():
            verb = "could be that of"
        agreeing = self._around(sample).count(label)
        own = f"{agreeing or 'none'} {'are' if agreeing > 1 else 'is'} {self._species[label]}"
        yield f"Its genotype {verb} {self._with_tally(sample, like)}; {own}."
        if self._found.inseparable[label, like]:
            yield "These markers hardly separate the two species."
        elif status == "doubtful" and resemblance[like] >= CLEAR:
            yield self._why_label_stands(label, like)

    def _why_label_stands(self, label: int, like: int) -> str:
        if (fellows := self._crossing[label, like] - 1) > 0:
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

    def _with_tally(self, sample: int, species: int) -> str:
        around = self._around(sample)
        if not around:
            return self._species[species]
        tally = f"{around.count(species) or 'none'} of its {len(around)} nearest neighbours"
        return f"{self._species[species]}, the label of {tally}"

    def _around(self, sample: int) -> list[int]:
        """The labels of its nearest neighbours."""
        near = self._found.neighbours[sample]
        labels: list[int] = self._found.labels[near[near >= 0]].tolist()
        return labels

    def _labelled(self, sample: int) -> str:
        return f"{self._samples[sample]} ({self._species[self._found.labels[sample]]})"
