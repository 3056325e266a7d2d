"""Name new accessions against a labelled reference, by the audit's rule.

The new samples join the reference without a label. So they have no vote, and the rule allows for
wrong labels and duplicates in the reference as it does in an audit.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from pgrfast import progress
from pgrfast.classifiers.audit.rule import check_species
from pgrfast.curation.assignment_crosses import are_crosses
from pgrfast.curation.assignment_panel import Gathering, gather, overlapping
from pgrfast.curation.assignment_range import excess
from pgrfast.curation.assignment_results import STATUSES, Assignment
from pgrfast.curation.findings import Findings, examine
from pgrfast.curation.ordination import ordinate
from pgrfast.curation.tables import (
    LOW_QUALITY_REASON,
    Columns,
    for_all,
    named,
    neighbour_columns,
    rounded,
    take,
)
from pgrfast.curation.verdicts import Wording, decide
from pgrfast.errors import some_of
from pgrfast.genotypes import Genotypes
from pgrfast.io.passport import LabelSource, join_labels
from pgrfast.io.result_folder import Run
from pgrfast.parallel import resolve_threads

_SURE = 0.9  # the least probability of an assigned species
_AT_THE_EDGE, _OUTSIDE = 2.5, 4  # standard deviations beyond the usual member of a species


def assign(
    new: Genotypes,
    reference: Genotypes,
    labels: LabelSource,
    *,
    min_markers: int | None = None,
    threads: int | None = None,
) -> Assignment:
    """Name the species of each `new` sample, or say that the reference has no close match.

    `labels` maps the reference's IDs to species, or is the path of a passport table; some may be
    wrong. Markers are matched by position or ID, and by allele. Fewer than `min_markers` in common
    is an error: by default 100, or half of the reference's if that is less.

    Time grows with new samples x all samples x markers: a large reference is searched for their
    neighbours, and never compared with itself.

    >>> from pgrfast.datasets import make_collection
    >>> bank = make_collection(100, 2000, n_species=4, drift=0.2, hybrids=0)
    >>> new, reference = bank.genotypes.select(slice(3)), bank.genotypes.select(slice(3, None))
    >>> rows = assign(new, reference, bank.labels).accessions
    >>> list(rows["suggested"]) == [bank.species[sample] for sample in rows["sample"]]
    True
    """
    threads = resolve_threads(threads)
    aligned = overlapping(new, reference, min_markers)
    joined = join_labels(labels, reference.samples)
    check_species(len(joined.classes))
    panel = gather(aligned, joined.codes, min_markers, threads)
    findings = examine(panel.genotypes, panel.distances, panel.codes, len(joined.classes), threads)
    verdicts = decide(findings)

    judged = _judged(panel, findings, joined.classes)
    unjudged = {"status": "low_quality", "reason": LOW_QUALITY_REASON}
    columns = {
        "sample": list(new.samples),
        **for_all(judged, panel.new_rows, len(new), unjudged),
        "call_rate": rounded(aligned.other.called_per_sample / aligned.shared),
    }
    ranks = list(zip(map(STATUSES.index, columns["status"]), new.samples, strict=True))
    columns = take(columns, sorted(range(len(ranks)), key=ranks.__getitem__))

    discounted = verdicts.status == "misclassified"
    remarks = _remarks(panel, [panel.names[k] for k in np.flatnonzero(discounted)])
    for remark in remarks:
        progress.note(remark)
    statuses = Counter(columns["status"])
    run = Run(
        "assign",
        options={"min_markers": min_markers, "threads": threads},
        inputs=[*new.provenance.files, *reference.provenance.files, *joined.files],
        dropped={
            **{f"new: {what}": count for what, count in new.provenance.dropped.items()},
            **{f"reference: {what}": n for what, n in reference.provenance.dropped.items()},
            **joined.counts(),
            "low_quality_samples": statuses["low_quality"],
        },
        notes=[*aligned.notes, *joined.notes, *remarks],
        results={
            "samples": len(new),
            **{status: statuses[status] for status in STATUSES},
            "species": len(joined.classes),
            "reference_samples": len(reference),
            "reference_samples_used": panel.n_references,
            "reference_labels_discounted": int(discounted.sum()),
            "markers_matched_by": aligned.matched_by,
            **aligned.counts(),
        },
    )
    ordination = ordinate(panel.distances, np.arange(len(panel.names)))
    rows = {panel.names[k]: k for k in range(panel.n_references, len(panel.names))}
    return Assignment(columns, panel.names, rows, joined.classes, findings, ordination, run)


def _judged(panel: Gathering, findings: Findings, species: tuple[str, ...]) -> Columns:
    """The columns of the new samples that have enough calls."""
    everyone, unit = np.arange(len(panel.names)), findings.judgement.unit
    new = everyone[panel.n_references :]
    chances = np.pad(findings.judgement.chances[new], ((0, 0), (0, 1)))  # one species has no second
    best, second = np.argsort(-chances, axis=1, kind="stable").T[:2]
    probability = chances.max(axis=1)

    stands = (unit == everyone) & (findings.best == panel.codes) & ~findings.hybrids.found
    called = panel.genotypes.called_per_sample
    members = np.where(stands, panel.codes, -1)
    beyond = excess(panel.distances, members, called, new, best)
    is_stranger = unit[new] >= panel.n_references  # and so no copy of a reference sample
    beyond, is_far = beyond * is_stranger, findings.far[new] & is_stranger
    near = findings.neighbours[new]
    agreeing = (near >= 0) & (findings.labels[near] == best[:, None])
    support = agreeing.sum(axis=1)
    is_atypical = (beyond > _AT_THE_EDGE) | (is_stranger & ~agreeing[:, 0] & (support < 2))
    cases = {
        "hybrid": are_crosses(panel.genotypes, members, findings.hybrids, new),
        "no_close_match": is_far | findings.hybrids.found[new] | (beyond > _OUTSIDE),
        "uncertain": (probability < _SURE) | is_atypical,
    }
    status = np.select([*cases.values()], [*cases], "assigned")
    is_named = np.isin(status, ["assigned", "uncertain"])
    alternative = np.where(is_named & (probability < _SURE), second, -1)
    twin = np.where(unit[new] == new, -1, unit[new])
    wording = Wording(findings, panel.names, species)

    def reason(k: int) -> Iterator[str]:
        if status[k] == "no_close_match" and findings.hybrids.found[new[k]]:
            first, other = (species[code] for code in findings.hybrids.parents[new[k]])
            yield (
                f"It lies between {first} and {other}, but lacks the heterozygosity of a cross. "
                "It may be a species that the reference lacks, or a later descendant of a cross."
            )
        elif status[k] == "no_close_match":
            yield (
                f"It is most like {species[best[k]]}, but too far from the accessions of that. "
                "It may be a species or a form that the reference lacks, or a faulty sample."
            )
        elif is_named[k]:
            tally = f"{support[k] or 'none'} of its {np.count_nonzero(near[k] >= 0)} nearest"
            yield f"It is most like {species[best[k]]}, the label of {tally} neighbours."
        else:
            yield wording.reason(new[k], "no_label", -1)
            return
        if alternative[k] >= 0:
            yield f"It could also be {species[second[k]]} ({chances[k, second[k]]:.0%})."
        if is_named[k] and is_atypical[k]:
            yield "It is not typical of that species, so it may be a relative that is absent."
        if twin[k] >= 0:
            yield f"It is a duplicate of {panel.names[twin[k]]}."

    return {
        "status": status.tolist(),
        "suggested": named(species, np.where(is_named, best, -1)),
        "probability": rounded(np.where(is_named, probability, np.nan)),
        "alternative": named(species, alternative),
        "hybrid_of": [
            wording.parents(k) if cross else None
            for k, cross in zip(new, cases["hybrid"], strict=True)
        ],
        "duplicate_of": named(panel.names, twin),
        "reason": [" ".join(reason(k)) for k in range(len(new))],
        **take(neighbour_columns(findings, panel.names, species), new.tolist()),
    }


def _remarks(panel: Gathering, discounted: list[str]) -> list[str]:
    remarks = list(panel.notes)
    if discounted:
        remarks.append(
            f"Reference labels that look wrong, and were discounted ({len(discounted):,}): "
            f"{some_of(discounted, 5)}. pgrfast audit gives the reasons."
        )
    return remarks
