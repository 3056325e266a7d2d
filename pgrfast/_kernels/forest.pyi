from typing import Protocol

import numpy as np
from numpy.typing import NDArray

SHARED_TRAINING: int

class _Columns(Protocol):
    @property
    def n_samples(self) -> int: ...
    @property
    def bits(self) -> NDArray[np.uint32]: ...
    @property
    def cuts(self) -> NDArray[np.int32]: ...
    @property
    def first(self) -> NDArray[np.int32]: ...

class Grower:
    def __init__(self, columns: _Columns, order: NDArray[np.int32]) -> None: ...
    def vote(
        self,
        labels: NDArray[np.int32],
        wanted: NDArray[np.uint32],
        n_classes: int,
        mtry: int,
        seed: int,
        trees: slice,
        leaves: NDArray[np.uint32] | None = None,
    ) -> NDArray[np.int32]: ...
    def vote_in_stages(
        self,
        labels: NDArray[np.int32],
        wanted: NDArray[np.uint32],
        n_classes: int,
        mtry: NDArray[np.int64],
        seeds: NDArray[np.uint64],
        stages: NDArray[np.int64],
    ) -> NDArray[np.int32]: ...

def count_pairs(leaves: NDArray[np.uint32], rows: slice, counts: NDArray[np.int32]) -> None: ...
def borrow_calls(
    planes: NDArray[np.uint8], first_plane: NDArray[np.int64], donors: NDArray[np.int32]
) -> NDArray[np.uint8]: ...
