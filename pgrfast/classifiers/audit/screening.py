"""Set aside the samples whose distances cannot be trusted."""

import numpy as np

from pgrfast.classifiers.audit.arrays import Codes, Indices, Mask, Matrix
from pgrfast.genotypes import Genotypes
from pgrfast.neighbors import nearest_in_matrix
from pgrfast.quality import well_called
from pgrfast.trees import joinable

_SPARSE = 0.75  # of the median number of calls
_MOST_STRANGERS = 0.05  # of the samples of other species, that may be nearest to a sparse one
_FEW_STRANGERS = 4


def by_id(genotypes: Genotypes, chosen: Mask) -> Indices:
    """The chosen samples in order of ID, so that the input's order settles no tie."""
    rows = np.flatnonzero(chosen).tolist()
    return np.array(sorted(rows, key=genotypes.samples.__getitem__), np.intp)


def well_called_by_id(genotypes: Genotypes) -> Indices:
    return by_id(genotypes, well_called(genotypes))


def comparable(distances: Matrix, called: Indices, labels: Codes) -> Mask:
    """Leave out samples with undefined distances, and sparse ones that are everyone's neighbour.

    A failed sample is often called only where all species agree, which puts it close to them all.
    """
    kept = joinable(distances)
    if not kept.any():
        return kept
    sparse = kept & (called < _SPARSE * np.median(called))
    voters = kept & ~sparse & (labels >= 0)
    if not sparse.any() or np.count_nonzero(voters) < 2:
        return kept
    found = nearest_in_matrix(distances, 1, among=voters)
    first = found.offsets[:-1][voters]
    # Each voter counts with its neighbour's label, which a wrong label of its own does not change.
    nearest, species = found.distances[first], labels[found.indices[first]]
    for sample in np.flatnonzero(sparse):
        drawn = np.bincount(species[distances[sample, voters] < nearest], minlength=1)
        elsewhere = np.count_nonzero(species != drawn.argmax())
        strangers = drawn.sum() - drawn.max()
        kept[sample] = strangers <= max(_FEW_STRANGERS, _MOST_STRANGERS * elsewhere)
    return kept
