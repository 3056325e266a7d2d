"""The audit's tables, as plain columns: the command line never pays for importing pandas."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgrfast.classifiers.audit.arrays import Codes, Indices, Matrix
from pgrfast.curation.findings import Findings
from pgrfast.curation.verdicts import STATUSES, Verdicts
from pgrfast.curation.wording import LOW_QUALITY_REASON, Wording
from pgrfast.genotypes import Genotypes
from pgrfast.io.passport import JoinedLabels

Columns = dict[str, list[Any]]


def accessions(
    genotypes: Genotypes,
    joined: JoinedLabels,
    rows: Indices,
    findings: Findings,
    verdicts: Verdicts,
    calls: Mapping[str, Codes],
) -> Columns:
    """A row for every sample, most suspect first. `rows` are the samples that were judged."""
    species, samples = joined.classes, [genotypes.samples[row] for row in rows.tolist()]
    wording = Wording(findings, samples, species)
    status, suggested = verdicts.status.tolist(), verdicts.suggested.tolist()
    twins = ["; ".join(named(species, np.flatnonzero(row))) or None for row in findings.inseparable]
    groups = _group_names(findings.judgement.unit)
    judged = {
        "status": status,
        "suggested": named(species, verdicts.suggested),
        "p_wrong": rounded(verdicts.p_wrong),
        "hybrid_of": [wording.parents(k) for k in range(len(rows))],
        "duplicate_group": [groups.get(unit) for unit in findings.judgement.unit.tolist()],
        "reason": [wording.reason(k, status[k], suggested[k]) or None for k in range(len(rows))],
        **neighbour_columns(findings, samples, species),
        **{name: named(species, called) for name, called in calls.items()},
        "far_from_all": findings.far.tolist(),
        "duplicate_conflict": verdicts.conflict.tolist(),
        "inseparable_from": named(twins, findings.labels),
    }
    unjudged = {
        "status": "low_quality",
        "reason": LOW_QUALITY_REASON,
        "far_from_all": False,
        "duplicate_conflict": False,
    }
    columns: Columns = {
        "sample": list(genotypes.samples),
        "label": joined.names(),
        **for_all(judged, rows, len(genotypes), unjudged),
        "call_rate": rounded(genotypes.called_per_sample / genotypes.shape[1]),
    }
    ranks = [
        (1 if p_wrong is None else -p_wrong, STATUSES.index(status), sample)
        for sample, status, p_wrong in zip(
            columns["sample"], columns["status"], columns["p_wrong"], strict=True
        )
    ]
    return take(columns, sorted(range(len(ranks)), key=ranks.__getitem__))


def duplicates(
    samples: Sequence[str],
    species: Sequence[str],
    findings: Findings,
    verdicts: Verdicts,
    distances: Matrix,
) -> Columns:
    """A row for each member of each group. Groups with conflicting labels come first."""
    unit = findings.judgement.unit
    groups = _group_names(unit)
    rows = np.flatnonzero(np.isin(unit, [*groups]))
    rows = rows[np.lexsort((rows != unit[rows], unit[rows], ~verdicts.conflict[rows]))]
    return {
        "duplicate_group": [groups[leader] for leader in unit[rows].tolist()],
        "sample": named(samples, rows),
        "label": named(species, findings.labels[rows]),
        "status": verdicts.status[rows].tolist(),
        "conflict": verdicts.conflict[rows].tolist(),
        "representative": named(samples, unit[rows]),
        "distance": rounded(distances[rows, unit[rows]]),
    }


def species_pairs(species: Sequence[str], findings: Findings) -> Columns:
    """The pairs that the markers cannot separate, the most confused first."""
    first, second = np.nonzero(np.triu(findings.inseparable))
    shares = findings.inseparable[first, second]
    columns = {
        "species": named(species, first),
        "other": named(species, second),
        "confused": rounded(shares),
    }
    return take(columns, np.argsort(-shares, kind="stable").tolist())


def neighbour_columns(
    findings: Findings, samples: Sequence[str], species: Sequence[str]
) -> Columns:
    nearest = findings.neighbours[:, 0]
    return {
        "nearest": named(samples, nearest),
        "nearest_label": named(species, np.append(findings.labels, -1)[nearest]),
        "nearest_distance": rounded(findings.distances[:, 0]),
    }


def named(names: Sequence[str | None], codes: NDArray[np.integer[Any]]) -> list[Any]:
    """The name of each code, and None for -1."""
    return [names[code] if code >= 0 else None for code in codes.tolist()]


def rounded(values: Matrix) -> list[float | None]:
    """Six digits, which single precision can vouch for; None for NaN."""
    return [float(f"{value:.6g}") if value == value else None for value in values.tolist()]


def for_all(columns: Columns, rows: Indices, total: int, rest: Mapping[str, object]) -> Columns:
    """Spread columns for some `rows` over all. The other rows get `rest`, or else None."""
    source = np.full(total, -1)
    source[rows] = np.arange(len(rows))
    return take(
        {name: [*column, rest.get(name)] for name, column in columns.items()}, source.tolist()
    )


def take(columns: Columns, rows: Sequence[int]) -> Columns:
    return {name: [column[row] for row in rows] for name, column in columns.items()}


def _group_names(unit: Indices) -> dict[int, str]:
    leaders = np.flatnonzero(np.bincount(unit) > 1).tolist()
    digits = len(str(len(leaders)))
    return {leader: f"DUP{number:0{digits}}" for number, leader in enumerate(leaders, 1)}
