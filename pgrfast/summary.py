"""What a set of genotypes holds, in words."""

from collections import Counter

import numpy as np

from pgrfast.blocks import Provenance
from pgrfast.coding import Coding
from pgrfast.errors import some_of
from pgrfast.genotypes import Genotypes

_PLOIDY_NAMES = {1: "haploid", 2: "diploid", 3: "triploid", 4: "tetraploid", 6: "hexaploid"}


def describe(genotypes: Genotypes) -> str:
    """One line: shape, format, coding, missing share and what was dropped."""
    n_called = int(genotypes.called_per_sample.sum())
    return describe_counts(genotypes.shape, n_called, genotypes.provenance)


def describe_counts(shape: tuple[int, int], n_called: int, provenance: Provenance) -> str:
    """`describe`, for calls that have only streamed past."""
    return "; ".join(
        [
            f"{shape[0]:,} samples x {shape[1]:,} markers ({_origin(provenance)})",
            f"{_missing_share(shape, n_called):.1%} missing",
            *(f"{reason}: {count:,}" for reason, count in provenance.dropped.items() if count),
        ]
    )


def summarize(genotypes: Genotypes) -> dict[str, str]:
    """The facts that `pgrfast info` prints. Reads, and so verifies, the whole of a store."""
    n_samples, n_markers = genotypes.shape
    facts = {
        "format": _origin(genotypes.provenance),
        "samples": f"{n_samples:,} ({some_of(genotypes.samples, 3)})",
        "markers": f"{n_markers:,} ({some_of(genotypes.sites[:3].ids)}{', ...' * (n_markers > 3)})",
        "kinds": ", ".join(f"{n:,} {kind}" for kind, n in _kinds(genotypes).most_common()),
        "missing": f"{_missing_share(genotypes.shape, int(genotypes.called_per_sample.sum())):.1%}",
    }
    if n_samples and n_markers:
        worst = int(np.argmin(genotypes.called_per_sample))
        share = 1 - genotypes.called_per_sample[worst] / n_markers
        facts["worst sample"] = f"{genotypes.samples[worst]!r}, {share:.1%} missing"
    if genotypes.groups:
        groups = sorted(set(genotypes.groups) - {""})
        facts["groups"] = f"{len(groups):,} ({some_of(groups, 3)})"
    dropped = genotypes.provenance.dropped
    return facts | {reason: f"{count:,}" for reason, count in dropped.items() if count}


def _origin(provenance: Provenance) -> str:
    return ", ".join(filter(None, [provenance.format, provenance.coding]))


def _missing_share(shape: tuple[int, int], n_called: int) -> float:
    return 1 - n_called / (shape[0] * shape[1]) if all(shape) else 0.0


def _kinds(genotypes: Genotypes) -> Counter[str]:
    kinds: Counter[str] = Counter()
    counts = np.bincount(genotypes.backing.coding_ids)
    for used in np.flatnonzero(counts):
        kinds[_kind(genotypes.backing.codings[used])] += int(counts[used])
    return kinds


def _kind(coding: Coding) -> str:
    if coding.dominant:
        return "dominant"
    lowest, *others = sorted({len(genotype) for genotype in coding.genotypes})
    ploidy = "mixed-ploidy" if others else _PLOIDY_NAMES.get(lowest, f"{lowest}-ploid")
    return f"{ploidy} {'multi-allelic' if coding.alleles[-1] > 1 else 'biallelic'}"
