import numpy as np
from numpy.typing import NDArray

class CostPath:
    coef: NDArray[np.float64]  # costs x samples
    fitted: NDArray[np.float64]  # costs x samples, without the intercept
    intercepts: NDArray[np.float64]

    def __init__(
        self,
        kernel: NDArray[np.float32],
        signs: NDArray[np.int8],
        costs: NDArray[np.float64],
        logistic: bool,
        tolerance: float,
    ) -> None: ...
    def advance(self, budget: int) -> bool:
        """Read about `budget` kernel entries, and say whether every cost is solved."""
