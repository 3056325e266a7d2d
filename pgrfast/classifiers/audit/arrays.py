"""The kinds of array that the rule and its findings pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.int32]  # a species for each sample; -1 for none
Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Matrix = NDArray[np.floating[Any]]
