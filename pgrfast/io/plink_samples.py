"""What PLINK's formats share: companion files, and samples known by family and individual."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pgrfast.errors import file_error
from pgrfast.io.decoding import read_lines

_FAM_COLUMNS = ["FID", "IID", "PAT", "MAT", "SEX"]  # the phenotype may be absent


class Samples(NamedTuple):
    ids: list[str]
    groups: Sequence[str] | None


def name_samples(families: Sequence[str], individuals: Sequence[str]) -> Samples:
    """The individual IDs, or FID_IID where they are unique only within families.

    Family IDs count as groups unless they are all alike or all different.
    """
    pairs = [f"{family}_{name}" for family, name in zip(families, individuals, strict=True)]
    needs_family = len(set(individuals)) < len(set(pairs)) == len(pairs)
    groups = families if 1 < len(set(families)) < len(families) else None
    return Samples(pairs if needs_family else list(individuals), groups)


def read_samples(path: Path) -> Samples:
    """Read a .fam, a .tfam or a .psam, which is a .fam with a header."""
    columns, families, individuals = _FAM_COLUMNS, [], []
    for number, line in enumerate(read_lines(path), 1):
        fields = line.split()
        if line.startswith(("#FID", "#IID")):
            columns = line[1:].split()
        elif fields and not (line.startswith("#") and path.suffix == ".psam"):
            if line.count("\t") >= max(1, len(columns) - 1):  # tabs let an ID hold spaces
                fields = [field.strip() for field in line.split("\t")]
            if len(fields) < len(columns) or "IID" not in columns:
                problem = f"has {len(fields)} columns where {' '.join(columns)} should be."
                raise file_error(path, f"{problem} Export the files again.", number)
            row = dict(zip(columns, fields, strict=False))
            families.append(row.get("FID", "0"))
            individuals.append(row["IID"])
    if not individuals:
        raise file_error(path, "lists no samples. Export the files again.")
    return name_samples(families, individuals)


def find_companion(path: Path, *suffixes: str) -> Path | None:
    """The file beside `path` that has its name and the first of these suffixes that any has."""
    unpacked = path.with_suffix("") if path.suffix in (".gz", ".bz2", ".xz") else path
    names = (unpacked.stem + form for suffix in suffixes for form in (suffix, suffix.upper()))
    return next(filter(Path.is_file, map(path.with_name, names)), None)


def companion(path: Path, *suffixes: str) -> Path:
    """`find_companion`, for a file that must be there."""
    if (found := find_companion(path, *suffixes)) is None:
        wanted = path.stem + suffixes[0]
        raise file_error(path, f"its {suffixes[0]} file is missing. Put {wanted} beside it.")
    return found
