"""A simulated collection, audited and saved beside its inputs and its truth."""

from pgrfast import progress
from pgrfast.curation.auditing import audit
from pgrfast.curation.results import Audit
from pgrfast.curation.tables import Columns
from pgrfast.datasets import Collection, make_collection, write_vcf
from pgrfast.output import PathLike, atomic_folder, check_folder
from pgrfast.report.tables import write_csv


def run_demo(
    path: PathLike, *, force: bool = False, seed: int = 0, threads: int | None = None
) -> tuple[Audit, str]:
    """The audit, and a sentence on how much of what was planted it found."""
    check_folder(path, force)
    collection = make_collection(240, 3000, 8, drift=0.15, genotyping_error=0.002, seed=seed)
    progress.note("Simulated 240 accessions of 8 made-up species, with 3,000 markers.")
    result = audit(collection.genotypes, collection.labels, seed=seed, threads=threads)
    with atomic_folder(path, force) as folder:
        write_vcf(collection.genotypes, folder / "genotypes.vcf")
        passport = {"accession": [*collection.labels], "species": [*collection.labels.values()]}
        write_csv(folder / "passport.csv", passport)
        write_csv(folder / "truth.csv", _truth(collection))
        result.save(folder)
    return result, _score(collection, result.accession_columns)


def _truth(collection: Collection) -> Columns:
    rows = [
        *((sample, "wrong label", collection.species[sample]) for sample in collection.mislabelled),
        *(
            (sample, "hybrid", " × ".join(sorted(pair)))
            for sample, pair in collection.hybrids.items()
        ),
        *((sample, "duplicate", original) for sample, original in collection.duplicates.items()),
    ]
    return {name: [row[k] for row in rows] for k, name in enumerate(("sample", "planted", "truth"))}


def _score(collection: Collection, columns: Columns) -> str:
    status, hybrid, group = (
        dict(zip(columns["sample"], columns[name], strict=True))
        for name in ("status", "hybrid_of", "duplicate_group")
    )
    found = {
        "wrong labels": [status[sample] == "misclassified" for sample in collection.mislabelled],
        "hybrids": [hybrid[sample] is not None for sample in collection.hybrids],
        "duplicates": [group[a] == group[b] is not None for a, b in collection.duplicates.items()],
    }
    parts = [f"{sum(hits)} of {len(hits)} {what}" for what, hits in found.items()]
    return f"Of what was planted, the audit found {parts[0]}, {parts[1]} and {parts[2]}."
