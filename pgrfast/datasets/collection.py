"""A simulated gene-bank collection with planted errors, hybrids and duplicates.

Allele frequencies follow the Balding-Nichols model down a random tree of species, and once more
into each species' populations. Species differ in size and in how much they self. Markers are
unlinked.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.blocks import MarkerBlock, Provenance, Source, markers_per_block
from pgrfast.calls import Calls
from pgrfast.coding import BANDS, Coding
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ordered_map, ranges, resolve_threads
from pgrfast.sites import Sites

_POPULATIONS_PER_SPECIES = 3
_POPULATION_FST = 0.05
_SELFING_RATES = (0.0, 0.5, 0.97)
_MIN_PER_SPECIES = 3
_CHANCE_SCALE = 1 << 16  # chances are drawn as 16-bit integers, which is 4 times as fast


@dataclass(frozen=True)
class Collection:
    """Genotypes, the labels as a gene bank recorded them, and the truth. All keyed by sample."""

    genotypes: Genotypes
    labels: dict[str, str]
    species: dict[str, str]  # the true species; for a hybrid, its first parent
    hybrids: dict[str, tuple[str, str]]  # both parents
    duplicates: dict[str, str]  # the sample that each is a copy of

    @property
    def mislabelled(self) -> list[str]:
        return [sample for sample, label in self.labels.items() if label != self.species[sample]]


@dataclass(frozen=True)
class _Plan:
    parents: NDArray[np.intp]  # 2 x samples: the species of each half of the genome
    population: NDArray[np.intp]
    original: NDArray[np.intp]  # each sample's own index, except in duplicates
    recorded: NDArray[np.intp]
    selfing: NDArray[np.float64]  # per sample
    missing: NDArray[np.float64]  # per sample
    ancestor: NDArray[np.intp]  # species k drifted from the earlier species ancestor[k] ...
    fst: NDArray[np.float64]  # ... by this much


def make_collection(
    n_samples: int = 300,
    n_markers: int = 5000,
    n_species: int = 8,
    *,
    mislabelled: float = 0.03,
    hybrids: float = 0.01,
    duplicates: float = 0.05,
    missing: float = 0.05,
    drift: float = 0.1,
    isolation: float = 0.0,
    skew: float = 1.0,
    allele_frequency: float = 0.2,
    genotyping_error: float = 0.0,
    ploidy: int = 2,
    dominant: bool = False,
    seed: int = 0,
) -> Collection:
    """Simulate a collection. The same arguments always give the same one.

    `mislabelled`, `hybrids` and `duplicates` are shares of the samples, and no sample is two of
    these. `missing` and `genotyping_error` are mean shares of the calls. `drift` is the mean FST
    between a species and its ancestor, and `allele_frequency` the mean in the first species.
    Each species then drifts alone by an FST of `isolation`. Without that, a species is about as
    close to those that descend from it as to itself. Species k is 1 / k**skew as common as the
    first.

    >>> collection = make_collection(100, 500, n_species=4, mislabelled=0.05)
    >>> collection.genotypes.shape, len(collection.mislabelled)
    ((100, 500), 5)
    """
    shares = np.array([mislabelled, hybrids, duplicates])
    counts = np.round(shares * n_samples).astype(int)
    if not 2 <= n_species <= n_samples or counts.min() < 0 or counts.sum() >= n_samples:
        raise InputError(
            "A collection needs two or more species, a sample of each, and shares of "
            "mislabelled samples, hybrids and duplicates that add up to less than 1."
        )
    plan = _draw_plan(n_samples, n_species, counts, missing, drift, skew, seed)
    coding = BANDS if dominant else Coding.biallelic(ploidy)

    def draw_block(markers: slice) -> MarkerBlock:
        rng = np.random.default_rng([seed, 1, markers.start])
        size = markers.stop - markers.start
        frequencies = _draw_frequencies(plan, size, allele_frequency, isolation, rng)
        dosage = _draw_dosage(plan, frequencies, ploidy, genotyping_error, rng)
        codes = (np.minimum(dosage, 1) if dominant else dosage) + np.uint8(1)
        codes *= ~_happens(np.outer(rng.exponential(size=len(codes)), plan.missing), rng)
        return MarkerBlock(Calls.from_codes(codes, [coding]), _sites(markers))

    parts = ranges(n_markers, markers_per_block(n_samples) // 4)
    blocks: Iterator[MarkerBlock] = ordered_map(draw_block, parts, resolve_threads(None))
    samples = [f"ACC{number:0{len(str(n_samples))}}" for number in range(1, n_samples + 1)]
    genotypes = Genotypes.from_source(Source(samples, blocks, Provenance("simulated")))
    return _with_truth(genotypes, plan)


def _draw_plan(
    n_samples: int,
    n_species: int,
    counts: NDArray[np.int_],
    missing: float,
    drift: float,
    skew: float,
    seed: int,
) -> _Plan:
    rng = np.random.default_rng([seed, 0])
    n_wrong, n_hybrids, n_copies = counts
    n_distinct = n_samples - n_copies
    weights = np.arange(1.0, n_species + 1) ** -skew
    species = rng.choice(n_species, n_samples, p=weights / weights.sum())
    # Layout before shuffling: ordinary samples, mislabelled ones, hybrids, copies.
    n_ordinary = n_distinct - n_wrong - n_hybrids
    guaranteed = min(n_ordinary, _MIN_PER_SPECIES * n_species)
    species[:guaranteed] = np.arange(guaranteed) % n_species
    original = np.concatenate([np.arange(n_distinct), rng.integers(n_ordinary, size=n_copies)])
    species = species[original]
    another = (species + rng.integers(1, n_species, n_samples)) % n_species
    role = np.repeat(np.arange(4), [n_ordinary, n_wrong, n_hybrids, n_copies])
    selfing = np.where(role == 2, 0, rng.choice(_SELFING_RATES, n_species)[species])

    order = rng.permutation(n_samples)
    return _Plan(
        parents=np.stack([species, np.where(role == 2, another, species)])[:, order],
        population=rng.integers(_POPULATIONS_PER_SPECIES, size=n_samples),
        original=np.argsort(order)[original[order]],
        recorded=np.where(role == 1, another, species)[order],
        selfing=selfing[order],
        missing=np.minimum(missing * rng.lognormal(-0.5, 1, n_samples), 0.9),
        ancestor=(rng.random(n_species) * np.arange(n_species)).astype(np.intp),
        fst=np.clip(drift * rng.uniform(0.2, 1.8, n_species), 1e-6, 0.99),
    )


def _draw_frequencies(
    plan: _Plan, n_markers: int, mean: float, isolation: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Markers x species x populations."""

    def drifted(ancestral: NDArray[np.float64], fst: float) -> NDArray[np.float64]:
        concentration = 1 / fst - 1
        bounded = np.clip(ancestral, 1e-4, 1 - 1e-4)
        return rng.beta(concentration * bounded, concentration * (1 - bounded))

    frequencies = np.empty((n_markers, len(plan.fst), _POPULATIONS_PER_SPECIES))
    frequencies[:, 0] = rng.beta(2 * mean, 2 - 2 * mean, (n_markers, 1))
    for k in range(1, len(plan.fst)):
        frequencies[:, k] = drifted(frequencies[:, plan.ancestor[k], :1], plan.fst[k])
    if isolation:
        frequencies[:] = drifted(frequencies[:, :, :1], isolation)
    return drifted(frequencies, _POPULATION_FST)


def _draw_dosage(
    plan: _Plan,
    frequencies: NDArray[np.float64],
    ploidy: int,
    error: float,
    rng: np.random.Generator,
) -> NDArray[np.uint8]:
    thresholds = _as_thresholds(frequencies).reshape(len(frequencies), -1)
    columns = plan.parents * _POPULATIONS_PER_SPECIES + plan.population
    copies = [_below(thresholds.take(columns[k % 2], axis=1), rng) for k in range(ploidy)]
    shape = copies[0].shape
    inbred = _below(np.broadcast_to(_as_thresholds(plan.selfing), shape), rng)
    dosage = np.zeros(shape, np.uint8)
    for copy in copies:
        dosage += (copies[0] & inbred) | (copy & ~inbred)
    dosage = dosage.take(plan.original, axis=1)
    wrong = rng.integers(dosage.size, size=rng.binomial(dosage.size, error))
    dosage.flat[wrong] = np.where(dosage.flat[wrong] == 0, 1, dosage.flat[wrong] - 1)
    return dosage


def _as_thresholds(chances: NDArray[np.float64]) -> NDArray[np.uint16]:
    return np.minimum(chances * _CHANCE_SCALE, _CHANCE_SCALE - 1).astype(np.uint16)


def _below(thresholds: NDArray[np.uint16], rng: np.random.Generator) -> NDArray[np.bool_]:
    draws = rng.bit_generator.random_raw(thresholds.size // 4 + 1).view(np.uint16)
    return draws[: thresholds.size].reshape(thresholds.shape) < thresholds


def _happens(chances: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.bool_]:
    return _below(_as_thresholds(chances), rng)


def _sites(markers: slice) -> Sites:
    numbers = range(markers.start + 1, markers.stop + 1)
    return Sites("".join(f"1\t{100 * k}\tm{k}\tA\tG\n" for k in numbers).encode())


def _with_truth(genotypes: Genotypes, plan: _Plan) -> Collection:
    samples = genotypes.samples
    names = [f"Exemplum {_epithet(k)}" for k in range(len(plan.fst))]
    first, second = plan.parents.tolist()
    return Collection(
        genotypes,
        labels={sample: names[k] for sample, k in zip(samples, plan.recorded, strict=True)},
        species={sample: names[k] for sample, k in zip(samples, first, strict=True)},
        hybrids={
            sample: (names[a], names[b])
            for sample, a, b in zip(samples, first, second, strict=True)
            if a != b
        },
        duplicates={samples[i]: samples[k] for i, k in enumerate(plan.original) if i != k},
    )


def _epithet(species: int) -> str:
    """A made-up name; the genus Exemplum does not exist either."""
    stems = ("alb", "rubr", "long", "parv", "grand", "tenu", "dens", "glabr", "acut", "mult")
    endings = ("iflorum", "ifolium", "icaule", "ispinum", "iradix", "icarpum", "inerve")
    series = species // (len(stems) * len(endings))
    return (
        stems[species % len(stems)] + endings[species % len(endings)] + f" {series}" * (series > 0)
    )
