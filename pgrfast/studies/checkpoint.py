"""Finished batches of a study on disk, so that a killed study resumes where it stopped.

The folder holds `study.json`, which says what the study was run on, and an `.npz` file per
batch, named `STUDY-CELL-START-STOP` by a checksum of that text, the cell's number and the
replicates in it. Every file is written aside and renamed, so it is whole or absent.
"""

import hashlib
import io
import json
import re
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgrfast import __version__
from pgrfast.errors import InputError, OutputError
from pgrfast.genotypes import Genotypes
from pgrfast.memory import format_size
from pgrfast.output import STAGING_PREFIX, PathLike, atomic_file

Results = dict[str, NDArray[Any]]

_MANIFEST = "study.json"
_BATCH_NAME = re.compile(r"[0-9a-f]{8}-(\d+)-(\d+)-(\d+)\.npz")


class Batch(NamedTuple):
    """Replicates `start` up to `stop` of one cell of a study."""

    cell: int
    start: int
    stop: int


class Checkpoint:
    """The saved batches of one study.

    `identity` names everything that the results depend on, as JSON values; see `digest`
    for bulky inputs. A folder that was started under another identity is refused.
    """

    def __init__(self, folder: PathLike, identity: Mapping[str, object]) -> None:
        self.folder = Path(folder)
        manifest = json.dumps({"pgrfast version": __version__, **identity}, indent=1)
        # Two studies started at once can share a folder, and must not take each other's batches.
        self._key = digest([manifest])[:8]
        if is_started(self.folder):
            self._check_same_study(json.loads(manifest))
        # Written on resuming too, to learn at once whether the folder takes files.
        self._write(_MANIFEST, manifest.encode())

    def load(self) -> Iterator[tuple[Batch, Results]]:
        """Yield the saved batches. One damaged by a power cut is left out, and so run again."""
        for batch, path in _batch_files(self.folder, self._key):
            try:
                with path.open("rb") as file, np.load(file) as arrays:
                    results = dict(arrays)
            except (zipfile.BadZipFile, EOFError, ValueError):
                continue
            yield batch, results

    def save(self, batch: Batch, results: Results, replicates_left: int) -> None:
        """Save a batch, and stop the study now if the disk cannot take the rest of it."""
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **results)
        self._write("{}-{}-{}-{}.npz".format(self._key, *batch), content.getvalue())
        size = sum(array.nbytes for array in results.values())
        needed = size * replicates_left // (batch.stop - batch.start)
        if needed > shutil.disk_usage(self.folder).free:
            raise OutputError(
                f"{self.folder}: the rest of the study needs {format_size(needed)}, more than "
                "the disk has free. Make room and run the same command again to resume."
            )

    def _check_same_study(self, identity: dict[str, object]) -> None:
        try:
            earlier = dict(json.loads((self.folder / _MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"{self.folder / _MANIFEST}: cannot be read ({error}). "
                "Delete its folder to start the study again."
            ) from error
        changed = [name for name in identity | earlier if identity.get(name) != earlier.get(name)]
        if changed:
            raise InputError(
                f"{self.folder}: holds an unfinished study that differs in: {', '.join(changed)}. "
                f"Repeat the earlier command ({_MANIFEST} there has its options) to finish it, "
                "delete that folder to give it up, or choose another output folder."
            )

    def _write(self, name: str, content: bytes) -> None:
        with atomic_file(self.folder / name, force=True) as path:
            path.write_bytes(content)


def digest(*inputs: Genotypes | NDArray[Any] | Sequence[str]) -> str:
    """A checksum of genotypes, arrays of numbers and lists of text, for a study's identity."""
    checksum = hashlib.sha256()
    for item in inputs:
        if isinstance(item, Genotypes):
            codings = [str(coding) for coding in item.backing.codings]
            checksum.update(digest(item.samples, codings, item.backing.coding_ids).encode())
            for markers in item.block_ranges():
                checksum.update(item.calls(markers).planes.tobytes())
        else:
            checksum.update(
                item.tobytes() if isinstance(item, np.ndarray) else repr([*item]).encode()
            )
    return checksum.hexdigest()


def is_started(folder: PathLike) -> bool:
    """Whether `folder` holds a finished batch."""
    return any(_batch_files(Path(folder)))


def discard(folder: PathLike) -> None:
    """Delete a checkpoint. Other files in its folder stay, and then so does the folder."""
    folder = Path(folder)
    with suppress(OSError):  # the results are safe by now, so a leftover is no failure
        for _, path in _batch_files(folder):
            path.unlink()
        for aside in folder.glob(f"{STAGING_PREFIX}*"):  # left by a kill in the middle of a write
            shutil.rmtree(aside)
        (folder / _MANIFEST).unlink(missing_ok=True)
        folder.rmdir()


def _batch_files(folder: Path, key: str = "") -> Iterator[tuple[Batch, Path]]:
    for path in sorted(folder.glob(f"{key}*.npz")):
        if name := _BATCH_NAME.fullmatch(path.name):
            yield Batch(*map(int, name.groups())), path
