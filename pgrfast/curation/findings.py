"""All that the distances say about each sample: what the audit and `assign` both start from."""

from dataclasses import dataclass

import numpy as np

from pgrfast.blas import single_threaded_blas
from pgrfast.classifiers.audit.arrays import Codes, Floats, Indices, Mask, Matrix
from pgrfast.classifiers.audit.duplicates import spread_by_label
from pgrfast.classifiers.audit.rule import AuditRule, Judgement
from pgrfast.curation.crosses import are_crosses
from pgrfast.curation.hybrids import Hybrids, find_hybrids
from pgrfast.curation.species_range import AT_THE_EDGE, OUTSIDE, excess
from pgrfast.genotypes import Genotypes
from pgrfast.neighbors import nearest_in_matrix

NEIGHBOURS = 5
_TRUSTED = 0.8  # the chance of its label that makes a sample stand for its species
_CONFUSION_ODDS = 1 / 9  # as when a quarter of each of two species passes for the other
_REACH_INTO_GAP = 1 / 3  # of the way from a species' own distances to those to the next species
_MOST_REACH = 0.5  # of the usual distance within species
_SAMPLED = 32


@dataclass(frozen=True)
class Findings:
    """Arrays by sample, except for the last."""

    labels: Codes
    judgement: Judgement
    hybrids: Hybrids
    homozygous: Mask  # unlabelled hybrids that lack the heterozygosity of a cross
    excess: Matrix  # beyond the range of the species it is most like, if no label vouches for it
    neighbours: Indices  # x NEIGHBOURS, labelled and no duplicates of it; -1 if there are too few
    distances: Matrix  # to those
    far: Mask  # from every labelled sample, by the measure of that sample's species
    inseparable: Matrix  # species x species: the share that passes for the other; else 0

    @property
    def best(self) -> Indices:
        """The most probable species."""
        return np.asarray(self.judgement.chances.argmax(axis=1))

    @property
    def atypical(self) -> Mask:
        """Of those that no label vouches for: unlike the members of any other species."""
        return np.asarray(self.far | (self.excess > AT_THE_EDGE))

    @property
    def unmatched(self) -> Mask:
        """Unlabelled, as are its duplicates, and close to no species."""
        unlabelled = self.labels[self.judgement.unit] < 0
        return np.asarray(unlabelled & (self.far | (self.excess > OUTSIDE)))


def examine(
    genotypes: Genotypes, distances: Matrix, labels: Codes, n_species: int, threads: int
) -> Findings:
    """`distances` are the samples' `ibs` distances, all defined. A label of -1 has no vote."""
    called, markers = genotypes.called_per_sample, genotypes.shape[1]
    everyone = np.arange(len(labels))
    weighing = AuditRule(distances, everyone, called, markers).weigh(labels, n_species, threads)
    judgement = weighing.judge()
    unit = judgement.unit
    votes = (unit == everyone) & (labels >= 0)
    neighbours = _nearest(distances, votes)[unit]

    def far_from_all(calls: Codes, hybrids: Mask) -> Mask:
        reach = _reach(distances, np.where(votes & ~hybrids, calls, -1), n_species)
        return _beyond(distances, np.where(votes, reach[calls], -np.inf), neighbours[:, 0], unit)

    # One faulty sample among those that stand for a species would hide all its hybrids.
    far = far_from_all(judgement.calls(labels), np.zeros_like(votes))
    is_trusted = votes & ~far & (judgement.chances[everyone, labels] >= _TRUSTED)
    with single_threaded_blas():
        hybrids = find_hybrids(genotypes, labels, np.where(is_trusted, labels, -1), threads)
    hybrids = Hybrids(hybrids.parents[unit], hybrids.share[unit])
    if hybrids.found[votes].any():
        judgement = weighing.judge(hybrids.found)
        far = far_from_all(judgement.calls(labels), hybrids.found)

    # The rule takes every sample for one of the species. Those with no label to check may be none.
    pure = np.where(votes & ~hybrids.found, judgement.calls(labels), -1)
    members = np.where((pure == labels) & ~(far & judgement.verifiable), pure, -1)
    unchecked = np.flatnonzero(~judgement.verifiable & ~judgement.verifiable[unit])
    beyond, homozygous = np.zeros(len(labels)), np.zeros(len(labels), bool)
    like = judgement.resemblance[unchecked].argmax(axis=1)
    beyond[unchecked] = excess(distances, members, called, unchecked, like)
    homozygous[unchecked] = ~are_crosses(genotypes, members, hybrids, unchecked)
    # A species of its own is the simpler reason for lying between two others.
    hybrids = hybrids.only(~homozygous | (labels[unit] < 0))
    return Findings(
        labels,
        judgement,
        hybrids,
        homozygous=homozygous & hybrids.found,
        excess=beyond,
        neighbours=neighbours,
        distances=np.where(neighbours >= 0, distances[everyone[:, None], neighbours], np.nan),
        far=far & ~hybrids.found,
        inseparable=_inseparable(judgement.resemblance, pure),
    )


def _nearest(distances: Matrix, among: Mask) -> Indices:
    found = nearest_in_matrix(distances, NEIGHBOURS, among=among)
    places = found.offsets[:-1, None] + np.arange(NEIGHBOURS)
    places[places >= found.offsets[1:, None]] = -1
    return np.append(found.indices, -1).take(places)


def _beyond(distances: Matrix, reach: Matrix, nearest: Indices, unit: Indices) -> Mask:
    """The samples whose unit is out of the `reach` of every other."""
    far = (nearest >= 0) & (distances[unit, nearest] > reach[nearest])
    for sample in np.flatnonzero(far):
        far[sample] = np.delete(distances[unit[sample]] > reach, unit[sample]).all()
    return far


def _reach(distances: Matrix, species: Codes, n_species: int) -> Matrix:
    """How far from its nearest neighbour a member of each species can be."""
    members = np.flatnonzero(species >= 0)
    if not len(members):
        return np.full(n_species, np.inf)
    *spread, usual = spread_by_label(distances, members, species)
    reach = np.full(n_species, usual or np.inf)
    for code in np.unique(species[members]) if usual else ():
        own = np.flatnonzero(species == code)
        rows = distances[own[:: len(own) // _SAMPLED + 1]].mean(axis=0)[members]
        size = np.bincount(species[members])
        between = np.bincount(species[members], rows)[size > 0] / size[size > 0]
        gap = np.delete(between, np.count_nonzero(size[:code])).min(initial=np.inf) - spread[code]
        margin = _MOST_REACH * max(usual, spread[code])
        reach[code] = spread[code] + np.clip(_REACH_INTO_GAP * gap, margin / 10, margin)
    return reach


def _inseparable(resemblance: Floats, species: Codes) -> Matrix:
    """Pairs by the odds ratio of their confusion, which the sizes of the two do not affect."""
    n_species = resemblance.shape[1]
    confusion = np.zeros((n_species, n_species))
    np.add.at(confusion, species[species >= 0], resemblance[species >= 0])
    several = np.bincount(species + 1, minlength=n_species + 1)[1:] > 1
    own = np.maximum(confusion.diagonal(), confusion.sum(axis=1) / n_species) + 1e-9
    odds = confusion * confusion.T / np.outer(own, own)
    np.fill_diagonal(odds, 0)
    share = np.minimum(np.sqrt(odds) / (1 + np.sqrt(odds)), 0.5)
    return np.where((odds >= _CONFUSION_ODDS) & several & several[:, None], share, 0)
