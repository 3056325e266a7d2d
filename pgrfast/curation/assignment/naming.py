"""Name new accessions by the audit's rule.

The new samples join the reference without a label. So they have no vote, and the rule allows for
wrong labels and duplicates in the reference as it does in an audit.
"""

from collections import Counter

import numpy as np

from pgrfast import progress
from pgrfast.classifiers.audit.rule import check_species
from pgrfast.curation.assignment.answers import Answers
from pgrfast.curation.assignment.panel import gather, overlapping
from pgrfast.curation.assignment.results import STATUSES, Assignment
from pgrfast.curation.findings import examine
from pgrfast.curation.ordination import ordinate
from pgrfast.curation.tables import for_all, rounded, take
from pgrfast.curation.verdicts import decide
from pgrfast.curation.wording import LOW_QUALITY_REASON
from pgrfast.errors import some_of
from pgrfast.genotypes import Genotypes
from pgrfast.io.passport import LabelSource, join_labels
from pgrfast.io.result_folder import Run
from pgrfast.parallel import resolve_threads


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

    judged = Answers(panel, findings, joined.classes).columns()
    unjudged = {"status": "low_quality", "reason": LOW_QUALITY_REASON}
    columns = {
        "sample": list(new.samples),
        **for_all(judged, panel.new_rows, len(new), unjudged),
        "call_rate": rounded(aligned.other.called_per_sample / aligned.shared),
    }
    ranks = list(zip(map(STATUSES.index, columns["status"]), new.samples, strict=True))
    columns = take(columns, sorted(range(len(ranks)), key=ranks.__getitem__))

    discounted = decide(findings).status == "misclassified"
    remarks = list(panel.notes)
    if suspects := [panel.names[k] for k in np.flatnonzero(discounted)]:
        remarks.append(
            f"Reference labels that look wrong, and were discounted ({len(suspects):,}): "
            f"{some_of(suspects, 5)}. pgrfast audit gives the reasons."
        )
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
