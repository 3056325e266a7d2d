"""A forest that is trained once and asked about new samples later."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.calls import Calls, Codes
from pgrfast.classifiers.forest import DEFAULT_TREES, Forest, Votes
from pgrfast.coding import Coding
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes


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
        if genotypes.shape[1] != self.references.shape[1]:
            raise InputError(
                f"The forest was fitted on {self.references.shape[1]:,} markers, but the new "
                f"samples have {genotypes.shape[1]:,}. Give both the same markers."
            )
        joined = _join(self.references, genotypes)
        is_new = np.arange(len(joined)) >= len(self.references)
        forest = Forest(joined, paper=self.paper, donors=~is_new, threads=threads)
        labels = np.concatenate([self.labels, np.full(len(genotypes), -1)])
        votes = forest.votes(
            labels, trees=self.trees, mtry=self.mtry, seed=self.seed, threads=threads, wanted=is_new
        )
        return votes[is_new]


def _join(references: Genotypes, new: Genotypes) -> Genotypes:
    # A prefix keeps the IDs distinct, and the references' in their order.
    samples = [f"r{name}" for name in references.samples] + [f"n{name}" for name in new.samples]
    parts = max(references, new, key=len).block_ranges()
    blocks = (
        MarkerBlock(_join_calls(references.calls(part), new.calls(part)), references.sites[part])
        for part in parts
    )
    return Genotypes.from_source(Source(samples, blocks, Provenance()))


def _join_calls(first: Calls, second: Calls) -> Calls:
    pairs, coding_ids = np.unique(
        first.coding_ids.astype(np.int64) * len(second.codings) + second.coding_ids,
        return_inverse=True,
    )
    codings = [
        _union(first.codings[a], second.codings[b])
        for a, b in zip(*np.divmod(pairs, len(second.codings)), strict=True)
    ]
    codes = np.hstack([_recoded(calls, codings, coding_ids) for calls in (first, second)])
    return Calls.from_codes(codes, codings, coding_ids.astype(np.int32))


def _union(a: Coding, b: Coding) -> Coding:
    if a.dominant != b.dominant:
        raise InputError("A marker is dominant in one set of samples but not in the other.")
    return a if a == b else Coding(tuple(sorted({*a.genotypes, *b.genotypes})))


def _recoded(calls: Calls, codings: list[Coding], coding_ids: NDArray[np.intp]) -> Codes:
    codes = calls.to_codes()
    for number, wider in enumerate(codings):
        markers = np.flatnonzero(coding_ids == number)
        own = calls.codings[calls.coding_ids[markers[0]]]
        if own != wider:
            table = np.array([0, *(wider.genotypes.index(call) + 1 for call in own.genotypes)])
            codes = codes.astype(np.uint16, copy=False)
            codes[markers] = table[codes[markers]]
    return codes
