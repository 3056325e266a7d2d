import numpy as np
from numpy.typing import NDArray

class NearestCollector:
    def __init__(
        self,
        n_queries: int,
        allowed: NDArray[np.bool_],
        k: int,
        tolerance: float,
        skip_self: bool,
        max_bytes: int,
    ) -> None: ...
    def offer(
        self, distances: NDArray[np.float64], row: int, column: int, mirror: bool
    ) -> None: ...
    def finish(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float64]]: ...

def vote(
    offsets: NDArray[np.int64], voters: NDArray[np.int32], labels: NDArray[np.int32], rule: str
) -> NDArray[np.int32]: ...
