"""A uniform random choice of markers from a stream of unknown length, in one pass.

The i-th marker gets the i-th number of a seeded generator, and those with the smallest numbers
stay. So the choice depends on nothing but the seed and the number of markers.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory
from pgrfast.blocks import MarkerBlock, markers_per_block
from pgrfast.calls import Calls
from pgrfast.sites import Sites

_SLACK = 1.25  # how far the candidates may outgrow the number wanted before they are pruned


class _Candidates(NamedTuple):
    block: MarkerBlock
    keys: NDArray[np.uint64]

    def up_to(self, largest_key: int) -> "_Candidates":
        markers = np.flatnonzero(self.keys <= largest_key)
        return _Candidates(self.block.take_markers(markers), self.keys[markers])


def thin(blocks: Iterable[MarkerBlock], n_wanted: int, seed: int) -> Iterator[MarkerBlock]:
    """Yield `n_wanted` markers in their order, or all if there are no more than that.

    Holds about 1.25 times `n_wanted` markers, however long the stream.
    """
    generator = np.random.PCG64(seed)  # NumPy keeps its raw stream the same in every release
    held: list[_Candidates] = []
    n_held, largest_key = 0, 2**64 - 1
    for block in blocks:
        keys = np.asarray(generator.random_raw(block.calls.n_markers), np.uint64)
        if not (keys <= largest_key).any():
            continue
        held.append(_Candidates(block, keys).up_to(largest_key))
        n_held += len(held[-1].keys)
        if (size := n_held * block.calls.planes.nbytes // len(keys)) > 1e8:
            memory.require(size, "Thinning", "Thin to fewer markers.")
        if n_held > _SLACK * n_wanted:
            largest_key, n_held = _prune(held, n_wanted), n_wanted
    if n_held > n_wanted:
        _prune(held, n_wanted)
    held.reverse()
    while held:
        yield held.pop().block


def _prune(held: list[_Candidates], n_wanted: int) -> int:
    """Keep the smallest keys, in few blocks, and return the largest of them."""
    keys = np.concatenate([candidates.keys for candidates in held])
    largest_key = int(np.partition(keys, n_wanted - 1)[n_wanted - 1])
    block_size = markers_per_block(held[0].block.calls.n_samples)
    waiting = held[::-1]
    held.clear()
    while waiting:  # one block at a time, so that nothing is held twice
        parts, n_markers = [], 0
        while waiting and n_markers < block_size:
            parts.append(waiting.pop())
            n_markers += len(parts[-1].keys)
        calls = Calls.concatenate([part.block.calls for part in parts])
        block = MarkerBlock(calls, Sites.concatenate(part.block.sites for part in parts))
        kept = _Candidates(block, np.concatenate([part.keys for part in parts])).up_to(largest_key)
        if len(kept.keys):
            held.append(kept)
    return largest_key
