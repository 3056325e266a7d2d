"""Slow, obvious versions of the packed types, and random calls of every kind to try them on."""

from collections import Counter
from fractions import Fraction

import numpy as np

from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.encoding import MISSING_ALLELE, NO_ALLELE, encode_alleles
from pgrfast.genotypes import Genotypes
from pgrfast.sites import Sites


def random_dosage(seed, n_samples, n_markers, missing=0.1):
    """Diploid, with rare and common alleles on both sides, and uneven call rates."""
    rng = np.random.default_rng(seed)
    dosage = rng.binomial(2, rng.beta(0.5, 0.5, n_markers), (n_samples, n_markers)).astype(float)
    dosage[rng.random(dosage.shape) < missing * rng.uniform(0, 2, (n_samples, 1))] = np.nan
    return dosage


def random_alleles(seed, n_samples, n_markers, ploidies=(1, 2, 4, 6), max_alleles=5, missing=0.1):
    """Markers x samples x copies; ploidy is mixed at some markers and uniform at others."""
    rng = np.random.default_rng(seed)
    shape = (n_markers, n_samples, max(ploidies))
    alleles = rng.integers(rng.integers(1, max_alleles + 1, (n_markers, 1, 1)), size=shape)
    ploidy = rng.choice(ploidies, (n_markers, n_samples, 1))
    uniform = rng.random(n_markers) < 0.5
    ploidy[uniform] = ploidy[uniform, :1]
    alleles[np.arange(shape[2]) >= ploidy] = NO_ALLELE
    alleles[rng.random(shape[:2]) < missing, 0] = MISSING_ALLELE
    return alleles


def genotypes_of(alleles):
    block = MarkerBlock(encode_alleles(alleles), Sites.unnamed(len(alleles)))
    samples = [f"s{k}" for k in range(alleles.shape[1])]
    return Genotypes.from_source(Source(samples, iter([block]), Provenance()))


def calls_of(alleles):
    """Markers x samples sorted tuples, or None where missing."""
    return [
        [
            None if MISSING_ALLELE in call else tuple(sorted(a for a in call if a != NO_ALLELE))
            for call in marker
        ]
        for marker in alleles.tolist()
    ]


def unpacked(genotypes):
    """The same form as `calls_of`, read bit by bit from the planes."""
    calls = genotypes.calls()
    rows, plane = [], 0
    for coding in (calls.codings[k] for k in calls.coding_ids):
        bits = calls.planes[plane : plane + coding.n_planes].tolist()
        plane += coding.n_planes
        codes = [
            sum((row[s // 8] >> s % 8 & 1) << bit for bit, row in enumerate(bits))
            for s in range(len(genotypes))
        ]
        rows.append([coding.genotypes[code - 1] if code else None for code in codes])
    return rows


def dosage_distance(x, y, metric):
    """Between the rows of two diploid dosage matrices."""
    is_x, is_y = ([(z == value).astype(float) for value in range(3)] for z in (x, y))
    pairs = {(a, b): is_x[a] @ is_y[b].T for a in range(3) for b in range(3)}

    def total(cost):
        return sum(cost(a, b) * count for (a, b), count in pairs.items())

    shared = total(lambda a, b: 1)
    shared[shared == 0] = np.nan
    if metric == "ibs":
        return total(lambda a, b: abs(a - b)) / (2 * shared)
    if metric == "mismatch":
        return total(lambda a, b: a != b) / shared
    if metric == "count":
        return total(lambda a, b: a != b) + 0 * shared
    if metric == "euclidean":
        return np.sqrt(total(lambda a, b: (a - b) ** 2) * x.shape[1] / shared)
    either = np.maximum(total(lambda a, b: a + b > 0), 1)
    return total(lambda a, b: (a > 0) != (b > 0)) / either + 0 * shared


def call_distance(calls, i, j, metric):
    """Between two samples of `calls_of`, in exact fractions."""
    shared = [marker for marker in calls if marker[i] and marker[j]]
    if not shared:
        return np.nan
    gaps = []
    for marker in shared:
        a, b = Counter(marker[i]), Counter(marker[j])
        gaps.append([Fraction(a[k], a.total()) - Fraction(b[k], b.total()) for k in a | b])
    if metric == "ibs":
        return float(sum(abs(gap) for marker in gaps for gap in marker) / 2 / len(shared))
    if metric in ("mismatch", "count"):
        return sum(map(any, gaps)) / (len(shared) if metric == "mismatch" else 1)
    if metric == "euclidean":
        ploidies = [max(len(call) for call in marker if call) for marker in shared]
        squares = sum(
            (gap * p) ** 2 for marker, p in zip(gaps, ploidies, strict=True) for gap in marker
        )
        return float(squares / 2 * len(calls) / len(shared)) ** 0.5
    present = [(any(marker[i]), any(marker[j])) for marker in shared]
    return sum(a != b for a, b in present) / max(1, sum(a or b for a, b in present))
