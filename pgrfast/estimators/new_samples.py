"""Give new samples the markers and the codings of those that a model was fitted on."""

import numpy as np
from numpy.typing import ArrayLike

from pgrfast.alignment import align
from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.coding import BANDS, Coding
from pgrfast.encoding import recode_dosage
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes


def on_markers_of(trained: Genotypes, new: Genotypes) -> Genotypes:
    """`new` at all the trained markers, in their order and with their alleles."""
    aligned = align(trained, new)
    if aligned.shared < trained.shape[1]:
        raise InputError(
            f"The new samples have only {aligned.shared:,} of the {trained.shape[1]:,} markers "
            "that were fitted. Fit on the markers that both have."
        )
    return aligned.other.in_memory(trained.sites)


def coded_like(trained: Genotypes, dosage: ArrayLike, threads: int | None) -> Genotypes:
    """Dosage as the genotypes that it stands for in the training set; see `recode_dosage`."""
    codings, ploidy = _codings_of(trained), max(ploidies_of(trained), default=2)
    rows = range(np.shape(dosage)[0])  # a DataFrame's index may repeat
    new = Genotypes.from_dosage(
        dosage, rows, ploidy=ploidy, dominant=codings == {BANDS}, threads=threads
    )
    same_number = new.shape[1] == trained.shape[1]
    if same_number and (new.sites.has_anonymous or new.markers == trained.markers):
        new = new.in_memory(trained.sites)
    new = on_markers_of(trained, new)
    if _codings_of(new) == codings:
        return new
    backing = trained.backing
    blocks = (
        MarkerBlock(
            recode_dosage(new.calls(part), backing.codings, backing.coding_ids[part]),
            new.sites[part],
        )
        for part in new.block_ranges()
    )
    return Genotypes.from_source(Source(new.samples, blocks, Provenance()))


def dosage_may_hide(trained: Genotypes, new: Genotypes) -> bool:
    """Whether the training dosage may have come from calls like the new ones, coded otherwise.

    Bands, haploids and third alleles all pass for ordinary diploid dosage.
    """
    if _codings_of(new) == _codings_of(trained):
        return False
    largest = max(int(trained.calls(part).to_codes().max()) for part in trained.block_ranges()) - 1
    return largest <= max(ploidies_of(new)) <= max(ploidies_of(trained))


def _codings_of(genotypes: Genotypes) -> set[Coding]:
    """Those that some marker has; a selection also keeps those of the markers that it left."""
    backing = genotypes.backing
    return {backing.codings[k] for k in np.flatnonzero(np.bincount(backing.coding_ids))}


def ploidies_of(genotypes: Genotypes) -> set[int]:
    return {len(genotype) for coding in _codings_of(genotypes) for genotype in coding.genotypes}
