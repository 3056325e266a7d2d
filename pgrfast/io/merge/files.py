"""Several genotype files as one: each with its own markers, its own samples, or both.

Files with the same samples are streamed one after another. Batches of different samples are then
set side by side, marker by marker.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pgrfast.blocks import MarkerBlock, Provenance, Source
from pgrfast.errors import file_error, some_of
from pgrfast.io import formats
from pgrfast.io.merge.batches import merge_batches
from pgrfast.io.merge.order import Batch
from pgrfast.io.options import ReadOptions

_SITES_TO_COMPARE = 1000


@dataclass
class _File:
    path: Path
    source: Source
    rows: NDArray[np.intp]  # where its samples are among all


def merge_files(paths: Sequence[Path], options: ReadOptions) -> Source:
    """Open files as one source. Memory does not grow with their length if they are sorted."""
    if twice := [path for path, n in Counter(path.resolve() for path in paths).items() if n > 1]:
        raise file_error(twice[0], "is given twice. Name each file once.")
    row_of: dict[str, int] = {}
    by_samples: dict[frozenset[str], list[_File]] = {}
    sources = [formats.open_file(path, options) for path in paths]
    if options.rename_repeats:
        _rename_shared(paths, sources)
    for path, source in zip(paths, sources, strict=True):
        if frozenset(source.samples) not in by_samples:
            _check_disjoint(path, source, by_samples, row_of)
        rows = np.array([row_of.setdefault(sample, len(row_of)) for sample in source.samples])
        by_samples.setdefault(frozenset(source.samples), []).append(_File(path, source, rows))

    files = [file for batch in by_samples.values() for file in batch]
    kinds = "+".join(dict.fromkeys(file.source.provenance.format for file in files))
    read = [path for file in files for path in file.source.provenance.files]
    merged = Source(list(row_of), iter(()), Provenance(kinds, read), _groups(files, len(row_of)))
    if all(file.source.reads is not None for file in files):
        merged.reads = np.zeros(len(row_of), np.int64)
    batches = [
        Batch(batch[0].path, len(batch[0].rows), _one_after_another(batch, merged))
        for batch in by_samples.values()
    ]
    merged.blocks = (
        batches[0].blocks
        if len(batches) == 1
        else merge_batches(batches, options, merged.provenance)
    )
    return merged


def _rename_shared(paths: Sequence[Path], sources: list[Source]) -> None:
    """Number the controls that batches share. Files that all have one same ID name their sample."""
    batches = {frozenset(source.samples): source.samples for source in sources}
    if [*map(len, batches)] == [1]:
        stems = (path.name.removesuffix(".gz").rpartition(".")[0] or path.name for path in paths)
        for source, name in zip(sources, formats.numbered_repeats([*stems]), strict=True):
            source.samples = [name]
        return
    names = iter(formats.numbered_repeats([name for batch in batches.values() for name in batch]))
    renamed = {key: {name: next(names) for name in batch} for key, batch in batches.items()}
    for source in sources:
        source.samples = list(map(renamed[frozenset(source.samples)].__getitem__, source.samples))


def _check_disjoint(
    path: Path, source: Source, earlier: dict[frozenset[str], list[_File]], seen: dict[str, int]
) -> None:
    if shared := [sample for sample in source.samples if sample in seen]:
        samples, files = next(item for item in earlier.items() if shared[0] in item[0])
        raise file_error(
            path,
            f"shares some samples with {files[0].path} ({some_of(shared, 3)}) but not all "
            f"({some_of(sorted(samples.symmetric_difference(source.samples)), 3)}). Files must "
            "have the same samples or none in common. To keep both under numbered IDs, add "
            "--rename-repeats.",
        )


def _groups(files: list[_File], n_samples: int) -> list[str] | None:
    groups = [""] * n_samples
    for file in files:
        for row, group in zip(file.rows, file.source.groups or (), strict=False):
            if group and groups[row] not in ("", group):
                problem = f"puts a sample in {group!r}, but another file has it in {groups[row]!r}."
                raise file_error(file.path, f"{problem} Make the groups agree.")
            groups[row] = groups[row] or group
    return groups if any(groups) else None


def _one_after_another(files: list[_File], merged: Source) -> Iterator[MarkerBlock]:
    first_sites: dict[bytes, Path] = {}
    for file in files:
        order = np.argsort(file.rows)
        is_in_order = bool((np.diff(file.rows) > 0).all())
        for number, (calls, sites) in enumerate(file.source.blocks):
            if number == 0 and len(files) > 1:
                lines = sites[:_SITES_TO_COMPARE].text.splitlines()
                if len(file.rows) == 1:  # a lone sample's file names only the alleles that it has
                    lines = [line.rsplit(b"\t", 3)[0] for line in lines]
                _check_new(lines, file.path, first_sites)
            yield MarkerBlock(calls if is_in_order else calls.take_samples(order), sites)
        merged.provenance.dropped.update(file.source.provenance.dropped)
        merged.provenance.coding = merged.provenance.coding or file.source.provenance.coding
        if merged.reads is not None and file.source.reads is not None:
            merged.reads[file.rows] += file.source.reads


def _check_new(lines: list[bytes], path: Path, earlier: dict[bytes, Path]) -> None:
    """Catch copies of one file, and single-sample files that all call their sample the same."""
    placed = [line for line in lines if line.split(b"\t")[1] not in (b".", b"0")]
    for line in placed:
        if line in earlier:
            place = ":".join(line.decode(errors="replace").split("\t")[:2])
            raise file_error(
                path,
                f"has the same samples as {earlier[line]}, and the same site {place}. Give files "
                "of one sample set different markers, and different samples different IDs; "
                "--rename-repeats names single samples after their files.",
            )
    earlier |= dict.fromkeys(placed, path)
