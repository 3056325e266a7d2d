"""Tell errors between similar species from species that overlap.

Samples that resemble species a may be labelled b for three reasons:

- a slip to any species, at the rate that was fitted;
- a mix-up: each species has one other that it is mistaken for, at a rate common to all species;
- overlap: a share of what looks like a truly is b. Few pairs have any, most of them relatives.

So disagreements all over the collection are errors, and a cluster of them in one pair is not. The
rate of mix-ups, each species' partner and each pair's overlap are summed out exactly, on grids.
"""

import numpy as np

from pgrfast.classifiers.audit.arrays import Doubles, Floats, Indices
from pgrfast.classifiers.audit.model import LabelModel, normalised, softmax

_MIX_UP_RATES = np.array([0, 0.005, 0.015, 0.03, 0.06, 0.1, 0.18])  # the first: not the partner
_MIX_UP_PRIOR = np.array([0.4, 0.25, 0.15, 0.1, 0.07, 0.03])
_OVERLAP_SHARES = np.array([0, 0.05, 0.1, 0.2, 0.35, 0.5])
_OVERLAP_CHANCE = 0.15  # that a species overlaps with any other
_EXCESS = _MIX_UP_RATES[:, None] + _OVERLAP_SHARES
_NEGLIGIBLE = 0.01


def chances_with_overlap(resemblance: Floats, labels: Indices, model: LabelModel) -> Floats:
    """Samples x species: the chance that each is the true species."""
    n_species, everyone = resemblance.shape[1], np.arange(len(labels))
    any_slip = model.rates[1] / (n_species - 1)
    joint = resemblance * any_slip
    joint[everyone, labels] = resemblance[everyone, labels] * (1 - model.rates[1])
    label_chance = joint.sum(axis=1)

    # A case is a sample with a species, other than its label, that it resembles.
    rows, species = np.nonzero(resemblance > _NEGLIGIBLE)
    rows, species = rows[species != labels[rows]], species[species != labels[rows]]
    chance = resemblance[rows, species]
    support = np.log1p((chance / label_chance[rows])[:, None, None] * _EXCESS)
    pairs, pair_of_case = np.unique(species * n_species + labels[rows], return_inverse=True)
    by_pair = np.zeros((len(pairs), *_EXCESS.shape))
    np.add.at(by_pair, pair_of_case, support)
    agreeing = np.bincount(labels, joint[everyone, labels] / label_chance, n_species)

    log_chances = _log_posterior(pairs, by_pair, agreeing.astype(float), model.similar)
    flat = (log_chances[pair_of_case] - support).reshape(-1, _EXCESS.size)  # without its own label
    left_out = softmax(flat).reshape(support.shape)
    joint[rows, species] += chance * (left_out.sum(axis=2) @ _MIX_UP_RATES)
    np.add.at(joint, (rows, labels[rows]), chance * (left_out.sum(axis=1) @ _OVERLAP_SHARES))
    return normalised(joint).astype(np.float32)


def _log_posterior(
    pairs: Indices, support: Doubles, agreeing: Doubles, similar: Doubles
) -> Doubles:
    """Pairs x mix-up rate x overlap, up to a constant for each pair.

    `support` is the log likelihood of the labels that disagree, and `agreeing` counts the rest.
    """
    species, label = np.divmod(pairs, len(similar))
    closeness = np.maximum(similar[species, label], 1e-9)
    # A name that covers two lineages can overlap with a species that is far from its centre.
    overlaps = _OVERLAP_CHANCE * (closeness[:, None] + 1 / (len(similar) - 1)) / 2
    prior = np.where(_OVERLAP_SHARES > 0, overlaps / (len(_OVERLAP_SHARES) - 1), 1 - overlaps)
    table = support + agreeing[species, None, None] * np.log1p(-_EXCESS) + np.log(prior)[:, None]
    by_rate = np.logaddexp.reduce(table, axis=2)

    # Species x rate: the likelihood summed over its partners, first those with no case.
    as_partner = np.log(closeness)[:, None] + by_rate[:, 1:] - by_rate[:, :1]
    unseen = np.maximum(1 - np.bincount(species, closeness, len(similar)), 1e-9)
    by_species = np.log(unseen)[:, None] + np.outer(agreeing, np.log1p(-_MIX_UP_RATES[1:]))
    np.logaddexp.at(by_species, species, as_partner)
    rate = np.log(_MIX_UP_PRIOR) + by_species.sum(axis=0)

    partner = as_partner - by_species[species]
    other = np.log(np.maximum(-np.expm1(partner), 1e-300)) + rate
    weights = np.column_stack([np.logaddexp.reduce(other, axis=1), partner + rate])
    posterior: Doubles = table + (weights - by_rate)[:, :, None]
    return posterior
