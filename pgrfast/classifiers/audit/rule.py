"""The chance of each species for each sample, given its genotype and everyone's labels.

1. A group of duplicates becomes one unit, which carries all its labels and votes once.
2. The model is fitted to the evidence of the labels as recorded.
3. The labels are cleaned by that model, and the evidence is taken again. A label must not come
   back to its own sample through the neighbours it helped to clean, so the cleaning is redone for
   each of 16 folds with that fold's labels hidden.
4. The model is fitted again, and Bayes' rule joins the genotype's evidence with the label,
   allowing that close species may overlap.
"""

from dataclasses import dataclass

import numpy as np

from pgrfast import progress
from pgrfast.blas import single_threaded_blas
from pgrfast.classifiers.audit.arrays import Codes, Doubles, Floats, Indices, Mask, Matrix
from pgrfast.classifiers.audit.duplicates import Linkage, find_duplicates
from pgrfast.classifiers.audit.evidence import Evidence
from pgrfast.classifiers.audit.model import fit, normalised, similar_species
from pgrfast.classifiers.audit.overlap import chances_with_overlap
from pgrfast.errors import LimitError
from pgrfast.parallel import ordered_map, ranges

# Only this many units vote, which bounds the one cubic step. All are judged.
MAX_REFERENCES = 3000
MAX_SPECIES = 1000
_FOLDS = 16
_ROWS_AT_ONCE = 1000
_NO_TRUE_MEMBER = 0.02  # prior odds that every sample with a given label is mislabelled


@dataclass(frozen=True)
class Judgement:
    """Arrays by sample. Those that were not judged have chances of zero."""

    resemblance: Floats  # x species, from the genotype alone
    chances: Floats  # x species, from the genotype and the label
    verifiable: Mask  # some other unit has its label, and some another
    unit: Indices  # the sample that stands for it: itself, unless it has a better-called duplicate

    def calls(self, labels: Codes) -> Codes:
        """The most probable species; the label where that cannot be checked; else -1."""
        best = np.where(self.chances.any(axis=1), self.chances.argmax(axis=1), -1)
        return np.where(self.verifiable | (labels < 0), best, labels).astype(np.int32)


@dataclass(frozen=True)
class Weighing:
    """The evidence under one set of labels, which is the costly part of a judgement."""

    n_species: int
    unit: Indices
    verifiable: Mask
    units: Indices  # the samples and ...
    species: Indices  # ... the codes that the rest is indexed by
    recorded: Floats
    views: Floats
    similar: Doubles

    def judge(self, hybrids: Mask | None = None) -> Judgement:
        """Any `hybrids` are left out of the fit: to it they would look like weak evidence."""
        resemblance, chances = np.zeros((2, len(self.unit), self.n_species), np.float32)
        cells, rows = np.ix_(self.units, self.species), _informative(self.recorded)
        if hybrids is not None:
            rows &= ~hybrids[self.units]
        with single_threaded_blas():
            resemblance[cells], chances[cells] = self._infer(rows)
        return Judgement(resemblance[self.unit], chances[self.unit], self.verifiable, self.unit)

    def _infer(self, rows: Mask) -> tuple[Floats, Floats]:
        """The units' resemblance and chances, by a model that is fitted to `rows`."""
        recorded = self.recorded
        if _nothing_to_compare(recorded):
            even = normalised(np.ones_like(recorded))
            return even, even
        labels = recorded[rows].argmax(axis=1)
        model = fit(self.views[:, rows], labels, self.similar)
        resemblance = model.resemblance(self.views)
        chances = normalised(resemblance * model.likelihood(recorded))
        chances[rows] = chances_with_overlap(resemblance[rows], labels, model)
        return resemblance, _keep_species(chances, recorded)


class AuditRule:
    """Prepared from `ibs` distances, which must be defined among `samples`, the ones to judge.

    Ties fall to the earlier of `samples`, so list them in an order that the input's does not
    change. `called` counts each sample's calls among the `markers`.
    """

    def __init__(self, distances: Matrix, samples: Indices, called: Indices, markers: int) -> None:
        self._distances, self._called, self._markers = distances, called, markers
        self._linkage = Linkage(distances, samples)

    def weigh(self, labels: Codes, n_species: int, threads: int = 1) -> "Weighing":
        """`labels` has a code or -1 for every sample of the matrix; one at least is a code."""
        check_species(n_species)
        order, unit = self._linkage.order, np.arange(len(labels))
        for group in find_duplicates(
            self._distances, self._linkage, labels, self._called, self._markers
        ):
            unit[group] = group[0]
        labelled = order[labels[order] >= 0]
        recorded = np.zeros((len(labels), n_species), np.float32)
        np.add.at(recorded, (unit[labelled], labels[labelled]), 1)
        # Copies of a label are no further evidence: they are often copies of one record.
        recorded /= np.maximum(recorded.max(axis=1, keepdims=True), 1)

        units, carriers = order[unit[order] == order], np.count_nonzero(recorded, axis=0)
        used = np.flatnonzero(carriers)  # so that an unused code changes nothing
        verifiable = np.zeros(len(labels), bool)
        verifiable[labelled] = (carriers[labels[labelled]] > 1) & (len(used) > 1)
        recorded = recorded[np.ix_(units, used)]
        with single_threaded_blas():
            threads = threads if len(units) > _ROWS_AT_ONCE // 2 else 1
            views, similar = self._views(units, recorded, threads)
        return Weighing(n_species, unit, verifiable, units, used, recorded, views, similar)

    def _views(self, units: Indices, recorded: Floats, threads: int) -> tuple[Floats, Doubles]:
        """The units' evidence, and where slips to a similar species lead."""
        views = np.zeros((3, *recorded.shape), np.float32)
        if _nothing_to_compare(recorded):
            return views, np.eye(recorded.shape[1])
        voting = self._references(units, recorded)
        others = np.setdiff1d(np.arange(len(units)), voting)
        evidence = Evidence(self._block(units[voting], units[voting]))
        views[:, voting], cleaned = _cleaned_evidence(evidence, recorded[voting], threads)

        def judge_others(part: slice) -> None:
            distances = self._block(units[others[part]], units[voting])
            views[:, others[part]] = evidence.of_others(cleaned, distances)
            advance(part.stop - part.start)

        with progress.task("Judging the rest", len(others)) as advance:
            list(ordered_map(judge_others, ranges(len(others), _ROWS_AT_ONCE), threads))
        return views, similar_species(evidence.distances, cleaned)

    def _references(self, units: Indices, recorded: Floats) -> Indices:
        """The labelled units, thinned evenly in the largest species if there are too many."""
        labelled = np.flatnonzero(recorded.any(axis=1))
        if len(labelled) <= MAX_REFERENCES:
            return labelled
        # Species go by the label of the next unit in linkage order, a close relative. By their
        # own, every wrong label with the name of a small species would escape the thinning.
        own = recorded[labelled].argmax(axis=1)
        turn = np.minimum(_turns(np.roll(own, -1)), _FOLDS * _turns(own))
        return labelled[np.sort(np.argsort(turn, kind="stable")[:MAX_REFERENCES])]

    def _block(self, rows: Indices, columns: Indices) -> Floats:
        block = np.empty((len(rows), len(columns)), np.float32)
        for part in ranges(len(rows), 2**18 // len(self._distances)):
            block[part] = self._distances[rows[part]].take(columns, axis=1)
        return block


def check_species(n_species: int) -> None:
    if n_species > MAX_SPECIES:
        raise LimitError(
            f"There are {n_species:,} different labels, and the audit takes {MAX_SPECIES:,} at "
            "most. Check that --label-column names the species, or audit one genus at a time."
        )


def _cleaned_evidence(evidence: Evidence, recorded: Floats, threads: int) -> tuple[Floats, Floats]:
    """The references' evidence from cleaned labels, and their cleaned memberships."""
    everyone, memberships = slice(None), normalised(recorded)
    views = evidence.of_references(memberships, everyone)
    clear, similar = _informative(recorded), similar_species(evidence.distances, memberships)
    model = fit(views[:, clear], recorded[clear].argmax(axis=1), similar)
    likelihood = model.likelihood(recorded)

    def cleaned(views: Floats, shown: Floats) -> Floats:
        chances = _keep_species(normalised(model.resemblance(views) * likelihood), shown)
        # A label that nobody else shows cannot be checked, and a hidden sample may need its vote.
        alone = shown[:, np.count_nonzero(shown, axis=0) == 1].any(axis=1, keepdims=True)
        return np.where(alone, shown, chances)

    def judge_fold(fold: int) -> Floats:
        rows = np.arange(fold, len(recorded), _FOLDS)  # in linkage order, so relatives part
        shown = memberships.copy()
        shown[rows] = 0
        views = evidence.of_references(shown, everyone)
        return evidence.of_references(cleaned(views, shown), rows)

    again = np.empty_like(views)
    with progress.task("Weighing labels", _FOLDS) as advance:
        for fold, found in enumerate(ordered_map(judge_fold, range(_FOLDS), threads)):
            again[:, fold::_FOLDS] = found
            advance(1)
    return again, cleaned(views, memberships)


def _nothing_to_compare(recorded: Floats) -> bool:
    return bool(recorded.shape[1] == 1 or np.count_nonzero(recorded.any(axis=1)) == 1)


def _informative(recorded: Floats) -> Mask:
    """The units with one label, which some other unit shares."""
    shared = np.count_nonzero(recorded, axis=0) > 1
    rows: Mask = (np.count_nonzero(recorded, axis=1) == 1) & shared[recorded.argmax(1)]
    return rows


def _keep_species(chances: Floats, recorded: Floats) -> Floats:
    """Allow for this: a name is in the table because some accession really is that species.

    Otherwise the one true member of a species, having nobody to vouch for it, would be renamed.
    """
    rows, labels = np.nonzero(recorded)
    log_wrong = np.log1p(-np.minimum(chances[rows, labels], 1 - 1e-6))
    others_wrong = np.exp(np.bincount(labels, log_wrong)[labels] - log_wrong)
    kept = chances.copy()
    kept[rows, labels] /= 1 - (1 - _NO_TRUE_MEMBER) * np.minimum(others_wrong, 1)
    return normalised(kept)


def scattered(count: int) -> Doubles:
    """Sort keys whose lowest few are evenly spread: golden-ratio steps fit no regular pattern."""
    return np.arange(count, dtype=np.float64) * (5**0.5 - 1) / 2 % 1


def _turns(groups: Indices) -> Indices:
    """Number each group's members from 0, so that any first few are spread over the group."""
    order = np.lexsort((scattered(len(groups)), groups))
    turns = np.empty_like(order)
    turns[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return turns
