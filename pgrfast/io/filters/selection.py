"""Marker and sample selection on a stream of blocks, whatever its format.

The order is PLINK's: SNPs only; then samples; then heterozygous scores, call rate and allele
frequency, all over the samples that remain; thinning last. Readers apply the minimum depth before
any of these. A filter counts only what the earlier ones left.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.arguments import whole_number
from pgrfast.blocks import MarkerBlock, Source
from pgrfast.errors import InputError, some_of
from pgrfast.io.filters import marker_stats, thinning
from pgrfast.io.options import ReadOptions

Rule = Callable[[MarkerBlock], NDArray[np.bool_]]  # which markers stay


@dataclass(frozen=True)
class Filters:
    """The keywords of `pgrfast.read` that select markers and samples. A limit itself passes."""

    snps_only: bool = False
    min_sample_reads: int | None = None
    min_sample_call_rate: float | None = None
    drop_heterozygous: bool = False
    min_call_rate: float | None = None
    min_maf: float | None = None
    thin: int | None = None

    def __post_init__(self) -> None:
        for name, top in {"min_sample_call_rate": 1, "min_call_rate": 1, "min_maf": 0.5}.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= top):
                raise InputError(f"{name} is a share from 0 to {top}, so {value!r} cannot be used.")
        for name, least in {"min_sample_reads": 0, "thin": 1}.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(name, value, least))


def filtered(
    open_source: Callable[[ReadOptions], Source], options: ReadOptions, filters: Filters
) -> Source:
    """Open a source and filter it as it streams, counting in `provenance.dropped` what goes.

    A filter on samples needs all markers first, so with one the source is read twice.
    """
    samples, dropped_samples = None, Counter[str]()
    if filters.min_sample_reads or filters.min_sample_call_rate:
        survey = open_source(replace(options, count_reads=bool(filters.min_sample_reads)))
        samples = _choose_samples(survey, filters, dropped_samples)
    source = open_source(options)
    dropped = source.provenance.dropped
    dropped.update(dropped_samples)
    if filters.snps_only:
        source.blocks = _apply(marker_stats.is_snp, source.blocks, _NO_SNPS, dropped)
    if samples is not None and len(samples) < len(source.samples):
        source = _take_samples(source, samples)
    for reason, rule in _marker_rules(filters).items():
        source.blocks = _apply(rule, source.blocks, reason, dropped)
    if filters.thin:
        source.blocks = _thinned(source.blocks, filters.thin, options.seed, dropped)
    source.blocks = _not_empty(source.blocks, dropped)
    return source


_NO_SNPS = "markers that are no SNPs"


def _marker_rules(filters: Filters) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    if filters.drop_heterozygous:
        rules["markers with heterozygous calls"] = lambda block: (
            ~marker_stats.has_heterozygote(block.calls)
        )
    if call_rate := filters.min_call_rate:
        rules[f"markers with a call rate under {call_rate:g}"] = lambda block: (
            block.calls.called_per_marker() / block.calls.n_samples >= call_rate
        )
    if maf := filters.min_maf:
        rules[f"markers with a minor allele frequency under {maf:g}"] = lambda block: (
            marker_stats.minor_allele_frequency(block.calls) >= maf
        )
    return rules


def _apply(
    rule: Rule, blocks: Iterable[MarkerBlock], reason: str, dropped: Counter[str]
) -> Iterator[MarkerBlock]:
    for block in blocks:
        if not block.calls.n_markers:
            continue
        kept = np.flatnonzero(rule(block))
        dropped[reason] += block.calls.n_markers - len(kept)
        if len(kept):
            yield block if len(kept) == block.calls.n_markers else block.take_markers(kept)


def _thinned(
    blocks: Iterable[MarkerBlock], n_wanted: int, seed: int, dropped: Counter[str]
) -> Iterator[MarkerBlock]:
    n_seen = 0

    def counted() -> Iterator[MarkerBlock]:
        nonlocal n_seen
        for block in blocks:
            n_seen += block.calls.n_markers
            yield block

    yield from thinning.thin(counted(), n_wanted, seed)
    dropped["markers thinned out"] += max(0, n_seen - n_wanted)


def _not_empty(blocks: Iterable[MarkerBlock], dropped: Counter[str]) -> Iterator[MarkerBlock]:
    is_empty = True
    for block in blocks:
        is_empty = False
        yield block
    if is_empty:
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in dropped.items() if count)
        raise InputError(f"The filters leave no marker ({counts}). Loosen them.")


def _choose_samples(survey: Source, filters: Filters, dropped: Counter[str]) -> NDArray[np.intp]:
    blocks = survey.blocks
    if filters.snps_only:
        other = Counter[str]()
        blocks = _not_empty(_apply(marker_stats.is_snp, blocks, _NO_SNPS, other), other)
    called, n_markers = np.zeros(len(survey.samples), np.int64), 0
    for block in blocks:
        called += block.calls.called_per_sample()
        n_markers += block.calls.n_markers

    limits: dict[str, tuple[NDArray[np.number], float]] = {}
    if reads := filters.min_sample_reads:
        if survey.reads is None:
            raise InputError("These genotypes come without reads. Leave out --min-sample-reads.")
        limits[f"samples with under {reads:,} reads"] = survey.reads, reads
    if rate := filters.min_sample_call_rate:
        limits[f"samples with a call rate under {rate:g}"] = called / max(n_markers, 1), rate
    kept = np.arange(len(survey.samples))
    for reason, (values, limit) in limits.items():
        fails = values[kept] < limit
        if fails.all():
            best = f"{values[kept].max():,.10g}"
            raise InputError(f"There are only {reason}; the best has {best}. Lower the limit.")
        dropped[reason] = int(fails.sum())
        if fails.any():
            progress.note(f"Left out {reason}: {some_of(survey.samples[k] for k in kept[fails])}")
        kept = kept[~fails]
    return kept


def _take_samples(source: Source, samples: NDArray[np.intp]) -> Source:
    return Source(
        [source.samples[k] for k in samples],
        (MarkerBlock(block.calls.take_samples(samples), block.sites) for block in source.blocks),
        source.provenance,
        source.groups and [source.groups[k] for k in samples],
    )
