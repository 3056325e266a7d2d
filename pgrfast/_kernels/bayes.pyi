import numpy as np
from numpy.typing import NDArray

LANES: int

def scale(model: str) -> int:
    """The score units in one natural-log unit."""

def group_scores(
    planes: NDArray[np.uint8],
    levels: NDArray[np.int32],
    halves: NDArray[np.int32],
    first_half: NDArray[np.int64],
    members: NDArray[np.int8],
    model: str,
    leave_out: bool,
    n_reference: int,
) -> NDArray[np.int64]:
    """Samples x groups log-likelihoods. `members` has that shape too: -1 for a member, else 0."""
