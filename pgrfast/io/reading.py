"""From paths and options to a stream of blocks, or to `Genotypes`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pgrfast.blocks import Source
from pgrfast.genotypes import Genotypes
from pgrfast.io import formats, stored
from pgrfast.io.options import ReadOptions
from pgrfast.output import PathLike
from pgrfast.parallel import resolve_threads

Paths = PathLike | Sequence[PathLike]


def read(paths: Paths, *, threads: int | None = None, **options: Any) -> Genotypes:
    """Read genotypes from any supported file, or from several. A store stays on disk."""
    files = _as_list(paths)
    reading = ReadOptions(threads=resolve_threads(threads), **options)
    if len(files) == 1 and formats.recognize(files[0], reading) == "store":
        return stored.open_genotypes(files[0])
    return Genotypes.from_source(open_source(files, threads=threads, **options))


def open_source(paths: Paths, *, threads: int | None = None, **options: Any) -> Source:
    """Open genotypes as a stream of blocks. The arguments are those of `read`."""
    files = _as_list(paths)
    reading = ReadOptions(threads=resolve_threads(threads), **options)
    if len(files) == 1:
        return formats.open_file(files[0], reading)
    from pgrfast.io.merge import merge_files

    return merge_files(files, reading)


def _as_list(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [*map(Path, paths)]
