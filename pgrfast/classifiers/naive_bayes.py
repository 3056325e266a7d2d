"""Naive Bayes on genotypes, with leave-one-out in closed form.

A sample's score for a class is the log of the class's size plus, over the markers at which the
sample is called, the log of f, the chance of its genotype in that class:

    frequency   (count + the genotype's frequency in all samples) / (called + 1)
    laplace     (count + 1) / (called + the marker's number of genotypes)
    gaussian    the normal density of its dosage, as R's e1071 treats numeric columns

Laplace smoothing favours large classes, and under the Gaussian model a small uniform class
absorbs everything, so `frequency` is the default.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pgrfast import memory, progress
from pgrfast._kernels import bayes
from pgrfast.genotypes import Genotypes
from pgrfast.parallel import ordered_map, ranges, resolve_threads

Model = Literal["frequency", "laplace", "gaussian"]

_SCORES_PER_STEP = 1 << 20  # samples x classes x labellings that are held at a time
_TERMS_PER_CALL = 1 << 30  # about a tenth of a second
_CALLS_PER_READ = 1 << 25


class NaiveBayes:
    """Scores labellings of one set of genotypes. A sample labelled -1 is in no class.

    With `leave_out` each sample is scored as if the model had been fitted without it. The
    Gaussian model takes genotypes from `median_filled`, whose dosage it halves. A labelling costs
    time in proportion to classes x calls that differ from their marker's commonest genotype.

    >>> g = Genotypes.from_dosage([[0, 0], [0, 0], [0, 1], [2, 2], [2, 2], [2, 2]])
    >>> NaiveBayes(g)(np.array([[0, 0, 0, 1, 1, 0]], np.int32)).tolist()
    [[0, 0, 0, 1, 1, 1]]
    """

    def __init__(
        self,
        genotypes: Genotypes,
        model: Model = "frequency",
        *,
        leave_out: bool = True,
        threads: int | None = None,
    ) -> None:
        self._genotypes, self._model, self._leave_out = genotypes, model, leave_out
        self._threads = threads
        codings, coding_ids = genotypes.backing.codings, genotypes.backing.coding_ids
        levels = np.array([len(coding.genotypes) for coding in codings], np.int32)
        self._levels = levels[coding_ids]
        self._halves = np.array([h for c in codings for h in (0, *c.dosages)], np.int32)
        self._first_half = (np.cumsum(levels + 1, dtype=np.int64) - (levels + 1))[coding_ids]

    def __call__(self, labels: NDArray[np.int32]) -> NDArray[np.int32]:
        """The best class of each sample under each row of `labels`; -1 if the best are tied."""
        n_classes = max(1, int(labels.max(initial=0)) + 1)
        calls = np.empty(labels.shape, np.int32)
        for rows in ranges(len(labels), _SCORES_PER_STEP // max(1, labels.shape[1] * n_classes)):
            scores = self._scores(labels[rows], n_classes, labels.shape[1])
            best = scores.max(axis=2, keepdims=True)
            decided = ((scores == best).sum(axis=2) == 1) & np.isfinite(best[..., 0])
            calls[rows] = np.where(decided, scores.argmax(axis=2), -1).T
        return calls

    def scores(
        self, labels: NDArray[np.int32], n_reference: int | None = None
    ) -> NDArray[np.float64]:
        """Samples x classes log scores for one labelling, up to a constant per sample.

        To predict new samples, put them after `n_reference` labelled ones with the label -1, and
        turn `leave_out` off: they then have no effect on each other.
        """
        n_reference = len(labels) if n_reference is None else n_reference
        return self._scores(labels[None], int(labels.max(initial=0)) + 1, n_reference)[:, 0]

    def _scores(
        self, labels: NDArray[np.int32], n_classes: int, n_reference: int
    ) -> NDArray[np.float64]:
        """Samples x labellings x classes. Labellings often share a class, which is scored once."""
        members = (labels[:, None] == np.arange(n_classes)[:, None]).reshape(-1, labels.shape[1])
        packed = np.packbits(members, axis=1)
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, distinct, which = np.unique(keys, return_index=True, return_inverse=True)
        groups = members[distinct].T

        sizes = groups.sum(axis=0) - (groups & self._leave_out)
        # One member has no standard deviation.
        possible = sizes >= (2 if self._model == "gaussian" else 1)
        prior = np.log(sizes, out=np.full(sizes.shape, -np.inf), where=possible)
        scores: NDArray[np.float64] = prior + self._log_likelihoods(groups, n_reference)
        return scores[:, which].reshape(-1, len(labels), n_classes)

    def _log_likelihoods(self, groups: NDArray[np.bool_], n_reference: int) -> NDArray[np.float64]:
        n_samples, n_groups = groups.shape
        members = np.zeros((n_samples, n_groups + -n_groups % bayes.LANES), np.int8)
        members[:, :n_groups][groups] = -1

        def score(markers: slice) -> NDArray[np.int64]:
            planes = np.ascontiguousarray(self._genotypes.calls(markers).planes)
            return bayes.group_scores(
                planes, self._levels[markers], self._halves, self._first_half[markers],
                members, self._model, self._leave_out, n_reference,
            )  # fmt: skip

        step = max(64, min(_TERMS_PER_CALL // members.size, _CALLS_PER_READ // n_samples))
        parts = ranges(self._genotypes.shape[1], step)
        threads = min(resolve_threads(self._threads), len(parts) or 1)
        memory.require(8 * members.size * (2 * threads + 2), "Naive Bayes")
        total = np.zeros(members.shape, np.int64)
        with progress.task("Naive Bayes", len(parts)) as advance:
            for part in ordered_map(score, parts, threads):
                total += part
                advance(1)
        return total[:, :n_groups] / bayes.scale(self._model)
