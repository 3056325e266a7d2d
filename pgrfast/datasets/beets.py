"""A simulated breeding population like the sugar beets of Biscarini et al. (2016).

The paper gives the counts of plants, lines and markers, and says that root vigour goes with the
line and is predicted without error. The rest is our choice: two gene pools, selected for high and
low vigour, drift from one base population, and each line drifts from its pool (Balding-Nichols).
Markers are unlinked.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ranges

_LINES = {"high": 15, "low": 3}
_LOW_SHARE = 24 / 123
_MARKERS_PER_DRAW = 1024


@dataclass(frozen=True)
class Population:
    """Genotypes, and each plant's trait and line by its ID."""

    genotypes: Genotypes
    labels: dict[str, str]
    lines: dict[str, str]


def make_beets(
    n_plants: int = 123,
    n_markers: int = 175,
    *,
    pool_drift: float = 0.15,
    line_drift: float = 0.15,
    missing: float = 0.0,
    seed: int = 0,
) -> Population:
    """Simulate plants of 15 lines with high root vigour and 3 with low.

    The drifts are F_ST values between 0 and 1, and `missing` is the share of calls left out.

    >>> beets = make_beets()
    >>> beets.genotypes.shape, list(beets.labels.values()).count("low")
    ((123, 175), 24)
    """
    if n_plants < sum(_LINES.values()) + 1 or n_markers < 1:
        raise InputError("The population needs more plants than its 18 lines, and a marker.")
    if not (0 < pool_drift < 1 and 0 < line_drift < 1 and 0 <= missing < 1):
        raise InputError("pool_drift, line_drift and missing must lie between 0 and 1.")
    rng = np.random.default_rng(seed)
    n_low = round(n_plants * _LOW_SHARE)
    pool_of_line = np.repeat([0, 1], list(_LINES.values()))
    high_lines = np.arange(n_plants - n_low) % _LINES["high"]
    line = np.sort(np.concatenate([high_lines, _LINES["high"] + np.arange(n_low) % _LINES["low"]]))

    dosage = np.empty((n_plants, n_markers), np.int8)
    for markers in ranges(n_markers, _MARKERS_PER_DRAW):
        base = rng.uniform(0.1, 0.9, markers.stop - markers.start)
        pools = _drift(np.stack([base, base]), pool_drift, rng)
        frequency = _drift(pools[pool_of_line], line_drift, rng).astype(np.float32)[line]
        first, second, lost = rng.random((3, *frequency.shape), np.float32)
        copies = np.add(first < frequency, second < frequency, dtype=np.int8)
        dosage[:, markers] = np.where(lost < missing, -1, copies)

    plants = [f"beet{number:0{len(str(n_plants))}}" for number in range(1, n_plants + 1)]
    snps = (f"snp{number}" for number in range(1, n_markers + 1))
    vigour = np.array(list(_LINES))[pool_of_line[line]].tolist()
    return Population(
        Genotypes.from_dosage(dosage, plants, snps),
        dict(zip(plants, vigour, strict=True)),
        {plant: f"line{index + 1:02}" for plant, index in zip(plants, line, strict=True)},
    )


def _drift(
    frequency: NDArray[np.float64], fst: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    inside = np.clip(frequency, 1e-6, 1 - 1e-6)
    return rng.beta(inside * (1 - fst) / fst, (1 - inside) * (1 - fst) / fst)
