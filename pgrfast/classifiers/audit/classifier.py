"""The audit's rule as a method of `classify` and of the species study."""

import numpy as np

from pgrfast.classifiers.audit.rule import AuditRule
from pgrfast.classifiers.panel import Codes, Panel, Recipe
from pgrfast.parallel import resolve_threads
from pgrfast.quality import well_called


class AuditClassifier:
    """Calls each sample's most probable species. As with 3-NN, its own label has a say.

    The rule has no version in the paper, so the recipe changes nothing.
    """

    def __init__(self, panel: Panel, recipe: Recipe) -> None:
        genotypes, distances = panel.genotypes, panel.distance("ibs")
        judged = np.flatnonzero(panel.voters | well_called(genotypes))
        if np.isnan(distances.max()):  # samples that share no marker are as far apart as any
            distances = np.nan_to_num(distances, nan=np.nanmax(distances, initial=0))
        by_id = np.array(sorted(judged.tolist(), key=genotypes.samples.__getitem__), np.intp)
        self._rule = AuditRule(distances, by_id, genotypes.called_per_sample, genotypes.shape[1])
        self._threads = panel.threads

    def __call__(self, labels: Codes, /) -> Codes:
        calls = np.full_like(labels, -1)
        for row, called in zip(labels, calls, strict=True):
            if row.max() >= 0:
                judgement = self._rule.judge(row, row.max() + 1, resolve_threads(self._threads))
                called[:] = judgement.calls(row)
        return calls
