"""The audit: which species labels are wrong, with no verified training set."""

from collections import Counter
from dataclasses import replace

import numpy as np

from pgrfast import progress
from pgrfast.classifiers.audit.arrays import Codes, Indices, Matrix
from pgrfast.classifiers.audit.rule import check_species
from pgrfast.classifiers.audit.screening import comparable, well_called_by_id
from pgrfast.classifiers.methods import PAPER_METHODS, prepare
from pgrfast.classifiers.panel import Panel, Recipe
from pgrfast.curation import tables
from pgrfast.curation.findings import examine
from pgrfast.curation.ordination import ordinate
from pgrfast.curation.results import Audit
from pgrfast.curation.verdicts import STATUSES, decide
from pgrfast.distances import distance
from pgrfast.errors import InputError
from pgrfast.genotypes import Genotypes, check_genotypes
from pgrfast.io.passport import JoinedLabels, LabelSource, join_labels
from pgrfast.io.result_folder import Run
from pgrfast.parallel import resolve_threads
from pgrfast.trees import require_memory

_FEWEST_SAMPLES = 3
# The forest is evidence and decides nothing, so it gets the trees that take a moment.
_FOREST_WORK = 1e8  # trees x samples x markers tried at a node
_FEWEST_TREES, _MOST_TREES = 100, 1000


def audit(
    genotypes: Genotypes,
    labels: LabelSource,
    *,
    trees: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Audit:
    """Rank the accessions by the chance that their species label is wrong.

    `labels` maps sample IDs to species, or is the path of a passport table. The audit also finds
    duplicates, hybrids, samples unlike any other and species that the markers cannot separate.
    Nothing depends on the threads or on the order of the samples. `trees` and `seed` affect only
    the random forest's column; it has 100 to 1,000 trees by default, fewer in a large collection.

    Time grows with samples x samples x markers. Memory is 8 bytes x samples x samples, beside two
    copies of the packed genotypes.

    >>> from pgrfast.datasets import make_collection
    >>> collection = make_collection(100, 2000, n_species=4, mislabelled=0.02, hybrids=0)
    >>> rows = audit(collection.genotypes, collection.labels).accessions
    >>> sorted(rows[rows["status"] == "misclassified"]["sample"]) == collection.mislabelled
    True
    """
    check_genotypes(genotypes)
    threads, joined = resolve_threads(threads), join_labels(labels, genotypes.samples)
    recipe = Recipe(trees=_affordable_trees(genotypes) if trees is None else trees, seed=seed)
    check_species(len(joined.classes))
    require_memory(len(genotypes), itemsize=4)

    rows, judged, distances = _screened(genotypes, joined.codes, threads)
    codes = joined.codes[rows]
    panel = Panel(judged, codes >= 0, threads=threads, distances={"ibs": distances})
    tree = panel.tree()
    findings = examine(judged, distances, codes, len(joined.classes), threads)
    calls = {name: prepare(name, panel, recipe)(codes[None])[0] for name in PAPER_METHODS}
    verdicts = decide(findings)
    ordination = ordinate(distances, tree.leaf_order.astype(np.intp))

    accessions = tables.accessions(genotypes, joined, rows, findings, verdicts, calls)
    duplicates = tables.duplicates(judged.samples, joined.classes, findings, verdicts, distances)
    pairs = tables.species_pairs(joined.classes, findings)
    run = _run(genotypes, joined, recipe, threads)
    statuses = Counter(accessions["status"])
    results = {
        "samples": len(genotypes),
        "markers": genotypes.shape[1],
        "species": len(joined.classes),
        **{status: statuses[status] for status in STATUSES},
        "hybrids": int(findings.hybrids.found.sum()),
        "far_from_all": int(findings.far.sum()),
        "duplicate_groups": len(set(duplicates["duplicate_group"])),
        "duplicate_conflicts": len(set(findings.judgement.unit[verdicts.conflict].tolist())),
        "inseparable_pairs": len(pairs["species"]),
    }
    dropped = {**run.dropped, "low_quality_samples": statuses["low_quality"]}
    run = replace(run, results=results, dropped=dropped)
    return Audit(accessions, duplicates, pairs, tree, joined, findings, ordination, run)


def _screened(
    genotypes: Genotypes, codes: Codes, threads: int
) -> tuple[Indices, Genotypes, Matrix]:
    """The samples that can be judged, their genotypes and their distances."""
    rows = well_called_by_id(genotypes)
    _check_enough(codes[rows])
    judged = genotypes.select(rows)
    distances = distance(judged, threads=threads, dtype=np.float32)
    kept = comparable(distances, genotypes.called_per_sample[rows], codes[rows])
    if not kept.all():
        rows, judged, distances = rows[kept], judged.select(kept), distances[np.ix_(kept, kept)]
        _check_enough(codes[rows])
    if len(rows) < len(genotypes):
        progress.note(f"Set aside for having too few calls: {len(genotypes) - len(rows):,}.")
    return rows, judged, distances


def _check_enough(codes: Codes) -> None:
    if len(codes) < _FEWEST_SAMPLES or codes.max() < 0:
        raise InputError(
            f"An audit needs {_FEWEST_SAMPLES} or more samples with enough calls to compare, some "
            f"of them labelled. There are {len(codes):,}, and {np.count_nonzero(codes >= 0):,} "
            "labelled. Check the call rates with pgrfast info."
        )


def _affordable_trees(genotypes: Genotypes) -> int:
    samples, markers = genotypes.shape
    affordable = _FOREST_WORK / max(1, samples * markers**0.5)
    return int(np.clip(affordable, _FEWEST_TREES, _MOST_TREES))


def _run(genotypes: Genotypes, joined: JoinedLabels, recipe: Recipe, threads: int) -> Run:
    return Run(
        "audit",
        options={"trees": recipe.trees, "threads": threads},
        seed=recipe.seed,
        inputs=[*genotypes.provenance.files, *joined.files],
        dropped={**genotypes.provenance.dropped, **joined.counts()},
        notes=joined.notes,
    )
