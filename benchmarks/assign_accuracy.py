"""What `assign` answers for held-out accessions and species, as the table of docs/curators.md.

    python benchmarks/assign_accuracy.py GENOTYPES LABELS ...

A panel's labels count as true. A simulated collection with 3% wrong labels is always added.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import pgrfast
from pgrfast.datasets import make_collection

FOLDS = 5
NOT_SPECIES = ("ADMIX", "mixed")  # how the rice and maize panels mark admixed lines


def answers(genotypes, labels, truth, batches):
    """The share of each answer, when each mask of `batches` in turn is new."""
    counts = Counter()
    for new, reference in batches:
        known = {s: labels[s] for s, kept in zip(genotypes.samples, reference, strict=True) if kept}
        rows = pgrfast.assign(genotypes.select(new), genotypes.select(reference), known).accessions
        right = rows["suggested"] == rows["sample"].map(truth)
        counts.update(rows["status"].mask((rows["status"] == "assigned") & ~right, "wrong"))
    return Counter({answer: count / counts.total() for answer, count in counts.items()})


def table_row(name, genotypes, labels, truth):
    species, recorded = (np.array([by[s] for s in genotypes.samples]) for by in (truth, labels))
    fold = np.random.default_rng(0).permutation(len(species)) % FOLDS
    some = answers(genotypes, labels, truth, [(fold == k, fold != k) for k in range(FOLDS)])
    absences = [(species == s, (species != s) & (recorded != s)) for s in np.unique(species)]
    whole = answers(genotypes, labels, truth, absences)
    shares = [some[answer] for answer in ("assigned", "wrong", "uncertain", "no_close_match")]
    shares += [whole[answer] for answer in ("no_close_match", "uncertain", "hybrid", "wrong")]
    return f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, metavar="GENOTYPES LABELS")
    files = parser.parse_args().files
    print(
        "| Panel | Right | Wrong | Uncertain | No match "
        "| Absent: no match | Absent: uncertain | Absent: hybrid | Absent: named |"
    )
    print("|---" * 9 + "|")
    for path, table in zip(files[::2], files[1::2], strict=True):
        labels = {
            s: name for s, name in pgrfast.read_labels(table).items() if name not in NOT_SPECIES
        }
        genotypes = pgrfast.read(path, known_samples=labels).select(list(labels))
        print(table_row(path.resolve().parent.name, genotypes, labels, labels))
    bank = make_collection(500, 5000, 12, hybrids=0)
    print(table_row("simulated", bank.genotypes, bank.labels, bank.species))


if __name__ == "__main__":
    main()
