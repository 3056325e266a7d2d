"""A simulated collection, audited and saved beside its inputs and its truth."""

from collections import Counter

from pgrfast import progress
from pgrfast.curation.auditing import audit
from pgrfast.curation.results import Audit
from pgrfast.curation.tables import Columns
from pgrfast.datasets import Collection, make_collection, write_vcf
from pgrfast.io.csv_tables import write_csv
from pgrfast.output import PathLike, atomic_folder, check_folder

_SAMPLES, _MARKERS, _SPECIES = 240, 3000, 8
_SPARE_SAMPLES = 50  # from which the new accessions come
_NEW, _NEW_OF_ABSENT_SPECIES = 6, 2


def run_demo(
    path: PathLike, *, force: bool = False, seed: int = 0, threads: int | None = None
) -> tuple[Audit, str]:
    """The audit, and a sentence on how much of what was planted it found."""
    check_folder(path, force)
    world = make_collection(
        _SAMPLES + _SPARE_SAMPLES,
        _MARKERS,
        _SPECIES + 1,
        hybrids=0.015,
        isolation=0.35,
        skew=0.6,
        genotyping_error=0.002,
        seed=seed,
    )
    held, new = _divide(world)
    labels = {sample: world.labels[sample] for sample in held}
    progress.note(
        f"Simulated {len(held)} accessions of {_SPECIES} made-up species at {_MARKERS:,} markers."
    )
    genotypes = world.genotypes.select(held)
    result = audit(genotypes, labels, seed=seed, threads=threads)
    planted = _planted(world, held)
    with atomic_folder(path, force) as folder:
        write_vcf(genotypes, folder / "genotypes.vcf")
        write_vcf(world.genotypes.select(new), folder / "new.vcf")
        write_csv(folder / "passport.csv", {"accession": held, "species": [*labels.values()]})
        rows = [*planted, *((sample, "new", world.species[sample]) for sample in new)]
        columns = zip(("sample", "planted", "truth"), zip(*rows, strict=True), strict=True)
        write_csv(folder / "truth.csv", dict(columns))
        result.save(folder)
    return result, _score(planted, result.accession_columns)


def _divide(world: Collection) -> tuple[list[str], list[str]]:
    """The gene bank's accessions, which lack one species, and some new ones."""
    absent = Counter(world.species.values()).most_common()[-1][0]
    special = {*world.mislabelled, *world.hybrids, *world.duplicates, *world.duplicates.values()}
    strangers = [sample for sample, name in world.species.items() if name == absent]
    known = [
        sample
        for sample, name in world.species.items()
        if absent not in (name, world.labels[sample], *world.hybrids.get(sample, ()))
    ]
    spare = [sample for sample in known if sample not in special][
        : max(len(known) - _SAMPLES, _NEW)
    ]
    new = spare[:_NEW] + [s for s in strangers if s not in special][:_NEW_OF_ABSENT_SPECIES]
    return [sample for sample in known if sample not in spare], sorted(new)


def _planted(world: Collection, held: list[str]) -> list[tuple[str, str, str]]:
    rows = [
        *((sample, "wrong label", world.species[sample]) for sample in world.mislabelled),
        *((sample, "hybrid", " x ".join(sorted(pair))) for sample, pair in world.hybrids.items()),
        *((sample, "duplicate", original) for sample, original in world.duplicates.items()),
    ]
    return [row for row in rows if row[0] in held]


def _score(planted: list[tuple[str, str, str]], columns: Columns) -> str:
    status, hybrid, group = (
        dict(zip(columns["sample"], columns[name], strict=True))
        for name in ("status", "hybrid_of", "duplicate_group")
    )
    found = {
        "wrong labels": [
            status[a] == "misclassified" for a, kind, _ in planted if kind == "wrong label"
        ],
        "hybrids": [hybrid[a] == parents for a, kind, parents in planted if kind == "hybrid"],
        "duplicates": [
            group[a] == group[b] is not None for a, kind, b in planted if kind == "duplicate"
        ],
    }
    parts = [f"{sum(hits)} of {len(hits)} {what}" for what, hits in found.items()]
    return f"Of what was planted, the audit found {parts[0]}, {parts[1]} and {parts[2]}."
