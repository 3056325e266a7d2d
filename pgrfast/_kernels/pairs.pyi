from typing import Protocol

import numpy as np
from numpy.typing import NDArray

class _Rules(Protocol):
    @property
    def rules(self) -> NDArray[np.int32]: ...
    @property
    def starts(self) -> NDArray[np.int64]: ...

class PairCounter:
    def __init__(self, max_rows: int, max_columns: int) -> None: ...
    def start(self, n_rows: int, n_columns: int, symmetric: bool, both_inside: bool) -> None: ...
    def add(
        self,
        row_planes: NDArray[np.uint8],
        row_rules: _Rules,
        column_planes: NDArray[np.uint8],
        column_rules: _Rules,
        kinds: NDArray[np.int32],
    ) -> None: ...
    def finish(self, weight: float, sums: NDArray[np.float64]) -> None: ...
