"""Which samples have enough calls to be compared with others."""

import numpy as np
from numpy.typing import NDArray

from pgrfast.genotypes import Genotypes

# Relative to the collection, because a call rate that is ordinary for shallow sequencing would
# mean a failed sample on an array.
_LEAST_SHARE_OF_MEDIAN = 0.25


def well_called(genotypes: Genotypes) -> NDArray[np.bool_]:
    """A mask of the samples with at least a quarter as many calls as the median sample.

    The others' distances rest on so few markers that they can be anyone's nearest by chance.

    >>> well_called(Genotypes.from_dosage([[0] * 10, [1] * 10, [0] + [-1] * 9])).tolist()
    [True, True, False]
    """
    called = genotypes.called_per_sample
    typical = np.median(called[called > 0]) if called.any() else 1
    return np.asarray(called >= _LEAST_SHARE_OF_MEDIAN * typical)
