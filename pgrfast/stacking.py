"""The samples of several sets of calls with the same markers, as one set."""

import numpy as np
from numpy.typing import NDArray

from pgrfast._kernels.pack import transpose_bits
from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.calls import Calls, CodingTable
from pgrfast.coding import Genotype
from pgrfast.encoding import encode_states
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes, check_same_dominance


def stack_samples(references: Genotypes, new: Genotypes) -> Genotypes:
    """The references and then the new samples, which must have the same markers and alleles.

    A prefix keeps the IDs distinct, and the references' in their order.

    >>> both = stack_samples(Genotypes.from_dosage([[0, 2]]), Genotypes.from_dosage([[4, 1]]))
    >>> both.samples, both.to_dosage().tolist()
    (('r0', 'n0'), [[0.0, 2.0], [4.0, 1.0]])
    """
    if new.shape[1] != references.shape[1]:
        raise InputError(
            f"The references have {references.shape[1]:,} markers, but the new samples have "
            f"{new.shape[1]:,}. Give both the same markers."
        )
    check_same_dominance(references, new)
    samples = [f"r{name}" for name in references.samples] + [f"n{name}" for name in new.samples]
    blocks = (
        MarkerBlock(side_by_side([references.calls(part), new.calls(part)]), references.sites[part])
        for part in max(references, new, key=len).block_ranges()
    )
    return Genotypes.from_source(Source(samples, blocks, Provenance()))


def side_by_side(parts: list[Calls]) -> Calls:
    """The same markers for the samples of all parts. Those coded alike in all stay packed."""
    table = CodingTable()
    coding_ids = table.ids_of(parts[0])
    is_alike = np.ones(len(coding_ids), bool)
    for part in parts[1:]:
        is_alike &= table.ids_of(part) == coding_ids
    if is_alike.all():
        by_sample = np.concatenate([transpose_bits(part.planes, part.n_samples) for part in parts])
        planes = transpose_bits(by_sample, len(parts[0].planes))
        return Calls(len(by_sample), planes, coding_ids, table.codings)

    alike, others = np.flatnonzero(is_alike), np.flatnonzero(~is_alike)
    state_of: dict[Genotype, int] = {}
    states = np.hstack([number_genotypes(part.take_markers(others), state_of) for part in parts])
    merged = [encode_states(states, list(state_of))]
    if len(alike):
        merged.append(side_by_side([part.take_markers(alike) for part in parts]))
    return Calls.concatenate(merged).take_markers(np.argsort(np.concatenate([others, alike])))


def number_genotypes(calls: Calls, state_of: dict[Genotype, int]) -> NDArray[np.intp]:
    """Markers x samples numbers of genotypes, counted from 1 across all parts."""
    lookup: list[int] = []
    starts = np.zeros(calls.n_markers, np.intp)
    for coding, markers in calls.by_coding():
        starts[markers] = len(lookup)
        lookup += [0, *(state_of.setdefault(call, len(state_of) + 1) for call in coding.genotypes)]
    return np.array(lookup, np.intp).take(starts[:, None] + calls.to_codes())
