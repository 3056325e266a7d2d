import numpy as np
from numpy.typing import NDArray

class Joining:
    """The steps of csrc/nj.h, to be taken in this order."""

    parents: NDArray[np.int32]
    lengths: NDArray[np.float64]
    def __init__(self, distances: NDArray[np.floating], ranks: NDArray[np.int32]) -> None: ...
    def inspect(self, rows: slice) -> None: ...
    def arrange(self) -> int | None:
        """Return a row that makes the matrix unusable, if there is one."""
    def load(self, rows: slice) -> None: ...
    def join(self, effort: int) -> int:
        """Return the number of nodes yet to join."""

def subtree_vote(
    ring: NDArray[np.int32],
    first_ballot: NDArray[np.int32],
    ballots: NDArray[np.int32],
    labels: NDArray[np.int32],
    calls: NDArray[np.int32],
) -> None: ...
