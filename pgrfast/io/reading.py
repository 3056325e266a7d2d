"""From paths and options to a stream of blocks, to `Genotypes`, or to a store."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from pgrfast import progress
from pgrfast._kernels.pack import count_row_bits
from pgrfast.arguments import as_path, check_choice
from pgrfast.blocks import MarkerBlock, Source
from pgrfast.errors import InputError, file_error
from pgrfast.genotypes import Genotypes
from pgrfast.io import formats, stored
from pgrfast.io.filters.selection import Filters, filtered
from pgrfast.io.options import ReadOptions
from pgrfast.output import PathLike, check_file
from pgrfast.parallel import resolve_threads
from pgrfast.summary import describe_counts

Paths = PathLike | Iterable[PathLike]

_FORMATS_WITH_DEPTH = ("vcf", "bcf")


def read(paths: Paths, *, threads: int | None = None, **options: Any) -> Genotypes:
    """Read genotypes from any supported file, or from several. An unfiltered store stays on disk.

    The format is recognised by content. The keywords are the command line's reading options, such
    as `format`, `samples_in`, `ploidy` and `absent`; `known_samples`, IDs that tell a plain table's
    orientation; and these filters, which apply in this order while the file streams:

    - `min_depth`: calls with fewer reads become missing (VCF and BCF)
    - `snps_only`: drop indels, symbolic alleles, allele sizes and bands
    - `min_sample_reads`, `min_sample_call_rate`: drop samples; costs a second pass
    - `drop_heterozygous`: drop markers with any heterozygous call, as for dominant data
    - `min_call_rate`, `min_maf`: drop markers by their calls in the samples that remain
    - `thin`: keep this many markers, chosen at random by `seed`

    `provenance.dropped` says how much each one removed.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     Genotypes.from_dosage([[0, 1, 2], [0, 2, -1]]).save(f"{folder}/panel.h5")
    ...     g = read(f"{folder}/panel.h5", min_call_rate=0.8)
    >>> g.shape, dict(g.provenance.dropped)
    ((2, 2), {'markers with a call rate under 0.8': 1})
    """
    files, reading, filters = _understand(paths, threads, options)
    if len(files) == 1 and filters == Filters() and formats.recognize(files[0], reading) == "store":
        return stored.open_genotypes(files[0])
    return Genotypes.from_source(_open(files, reading, filters))


def import_genotypes(
    paths: Paths,
    store: PathLike,
    *,
    force: bool = False,
    threads: int | None = None,
    **options: Any,
) -> tuple[int, int]:
    """Convert genotype files to a store, and return its numbers of samples and markers.

    The keywords are those of `read`. Calls stream through, so the store may be larger than memory.
    It appears whole or not at all, and replaces an existing file only with `force`.

    >>> import tempfile, numpy
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     numpy.save(f"{folder}/dosage.npy", [[0, 1, 2], [0, 2, -1]])
    ...     import_genotypes(f"{folder}/dosage.npy", f"{folder}/panel.h5", thin=2)
    (2, 2)
    """
    from pgrfast.store import write_store

    files = _as_list(paths)
    check_file(store, force, files)
    source = _open(*_understand(files, threads, options))
    n_called = 0

    def counted() -> Iterator[MarkerBlock]:
        nonlocal n_called
        for block in source.blocks:
            n_called += int(count_row_bits(block.calls.called().reshape(1, -1))[0])
            yield block

    shape = write_store(store, replace(source, blocks=counted()), force, source.provenance.files)
    progress.note(f"Wrote {store}: {describe_counts(shape, n_called, source.provenance)}")
    return shape


def _understand(
    paths: Paths, threads: int | None, options: dict[str, Any]
) -> tuple[list[Path], ReadOptions, Filters]:
    files = _as_list(paths)
    if not files:
        raise InputError("No genotype file was named.")
    for keyword in options:
        check_choice("A keyword", keyword, [f.name for f in fields(ReadOptions) + fields(Filters)])
    of_filters = {field.name for field in fields(Filters)}
    filters = Filters(**{k: v for k, v in options.items() if k in of_filters})
    others = {k: v for k, v in options.items() if k not in of_filters}
    reading = ReadOptions(threads=resolve_threads(threads), **others)
    if reading.min_depth or filters.min_sample_reads:
        for file in files:
            if formats.recognize(file, reading) not in _FORMATS_WITH_DEPTH:
                problem = "only VCF and BCF say how many reads a call has."
                raise file_error(file, f"{problem} Leave out --min-depth and --min-sample-reads.")
    return files, reading, filters


def _open(files: list[Path], reading: ReadOptions, filters: Filters) -> Source:
    if filters != Filters():
        return filtered(partial(_open, files, filters=Filters()), reading, filters)
    if len(files) == 1:
        return formats.open_file(files[0], reading)
    from pgrfast.io.merge.files import merge_files

    return merge_files(files, reading)


def _as_list(paths: Paths) -> list[Path]:
    is_one = isinstance(paths, str | bytes) or not isinstance(paths, Iterable)
    return [as_path(path) for path in ([paths] if is_one else paths)]  # type: ignore[union-attr]
