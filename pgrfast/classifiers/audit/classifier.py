"""The audit's rule as a method of `classify` and of the species study."""

import numpy as np

from pgrfast.classifiers.audit.arrays import Codes, Indices
from pgrfast.classifiers.audit.rule import AuditRule
from pgrfast.classifiers.audit.screening import comparable, well_called_by_id
from pgrfast.classifiers.panel import Panel, Recipe
from pgrfast.parallel import resolve_threads


class AuditClassifier:
    """Calls each sample's most probable species. As with 3-NN, its own label has a say.

    A sample that the audit would set aside as low quality gets no call. The rule has no version
    in the paper, so the recipe changes nothing.
    """

    def __init__(self, panel: Panel, recipe: Recipe) -> None:
        genotypes = panel.genotypes
        self._rows = rows = well_called_by_id(genotypes)
        self._distances = panel.distance("ibs")
        if not np.array_equal(rows, np.arange(len(genotypes))):
            self._distances = self._distances[np.ix_(rows, rows)]
        self._called, self._markers = genotypes.called_per_sample[rows], genotypes.shape[1]
        self._threads = panel.threads
        self._rules: dict[bytes, AuditRule] = {}  # by the samples kept, which seldom change

    def __call__(self, labels: Codes, /) -> Codes:
        calls = np.full_like(labels, -1)
        for codes, called in zip(labels[:, self._rows], calls, strict=True):
            kept = np.flatnonzero(comparable(self._distances, self._called, codes))
            if codes[kept].max(initial=-1) >= 0:
                rule, threads = self._rule(kept), resolve_threads(self._threads)
                judgement = rule.weigh(codes, codes.max() + 1, threads).judge()
                called[self._rows[kept]] = judgement.calls(codes)[kept]
        return calls

    def _rule(self, kept: Indices) -> AuditRule:
        if (key := kept.tobytes()) not in self._rules:
            self._rules[key] = AuditRule(self._distances, kept, self._called, self._markers)
        return self._rules[key]
