"""A forest that is trained once and asked about new samples later."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pgrfast.classifiers.forest import DEFAULT_TREES, Forest, Votes
from pgrfast.genotypes import Genotypes
from pgrfast.stacking import stack_samples


@dataclass(frozen=True, eq=False)
class FittedForest:
    """The forest that `labels` and a seed define on some reference genotypes. It pickles.

    It keeps the packed references in place of the trees, and regrows only the branches that new
    samples take. Missing calls are filled from the references alone, so a sample's votes do not
    depend on which others are asked about with it.

    >>> references = Genotypes.from_dosage([[0, 0]] * 20 + [[2, 2]] * 20)
    >>> fitted = FittedForest(references, [0] * 20 + [1] * 20, trees=50)
    >>> fitted.votes(Genotypes.from_dosage([[2, 2], [0, np.nan]])).tolist()
    [[0, 50], [50, 0]]
    """

    references: Genotypes
    labels: ArrayLike
    trees: int = DEFAULT_TREES
    mtry: int | None = None
    seed: int = 0
    paper: bool = False

    def votes(self, genotypes: Genotypes, threads: int | None = None) -> Votes:
        """Samples x classes votes. The markers and alleles must be those of the references."""
        joined = stack_samples(self.references, genotypes)
        is_new = np.arange(len(joined)) >= len(self.references)
        forest = Forest(joined, paper=self.paper, donors=~is_new, threads=threads)
        labels = np.concatenate([self.labels, np.full(len(genotypes), -1)])
        votes = forest.votes(
            labels, trees=self.trees, mtry=self.mtry, seed=self.seed, threads=threads, wanted=is_new
        )
        return votes[is_new]
