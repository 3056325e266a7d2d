"""Plants that were genotyped more than once. Held out apart, one gives away the other's record."""

import numpy as np
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.classifiers.audit.duplicates import Linkage, find_duplicates
from pgrfast.distances import distance
from pgrfast.genotypes import Genotypes

_MARKERS = 4096  # enough to tell copies from kin
_TIGHT = 0.1  # of the median distance; below the audit's, since all plants count as one species


def duplicate_groups(genotypes: Genotypes, threads: int) -> NDArray[np.intp]:
    """For each sample, the first of its duplicates by the audit's rule, or else itself."""
    n_samples, n_markers = genotypes.shape
    if n_markers > _MARKERS:
        genotypes = genotypes.select(markers=np.arange(_MARKERS) * n_markers // _MARKERS)
    with progress.verbose(False):
        distances = distance(genotypes, threads=threads, dtype="f4")
    np.fmin(distances, 1, out=distances)  # for those that share no marker
    first = np.arange(n_samples)
    linkage, one_species = Linkage(distances, first), np.zeros(n_samples, np.int32)
    called = genotypes.called_per_sample
    for members in find_duplicates(
        distances, linkage, one_species, called, genotypes.shape[1], _TIGHT
    ):
        first[members] = members.min()
    return first
