"""A result folder and its record, run.json."""

import hashlib
import json
import math
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pgrfast import __version__
from pgrfast.io.csv_tables import Columns, write_csv
from pgrfast.output import RUN_RECORD, PathLike, atomic_folder, command_line

_hashing = threading.Lock()


@dataclass(frozen=True)
class Run:
    """What it takes to repeat a run, and what it left out."""

    command: str
    options: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    inputs: Sequence[PathLike] = ()
    dropped: Mapping[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()
    results: Mapping[str, Any] = field(default_factory=dict)

    @property
    def files(self) -> list[Path]:
        """Each input once."""
        return list(dict.fromkeys(map(Path, self.inputs)))


def save_folder(
    path: PathLike, run: Run, files: Mapping[str, Columns | str | bytes], force: bool = False
) -> None:
    """Write named tables, texts and bytes, and run.json. They appear all together or not at all.

    Earlier results are replaced only with `force`, and an input never. Those of their files that
    this run does not write are removed, or they would pass for its own.
    """
    stale = _recorded_files(Path(path)) - {Path(path, name).resolve() for name in files}
    with atomic_folder(path, force, run.inputs) as folder:
        for name, content in {**files, RUN_RECORD: _record(run, [*files])}.items():
            target = folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                target.write_bytes(content.encode(errors="backslashreplace"))
            elif isinstance(content, bytes):
                target.write_bytes(content)
            else:
                write_csv(target, content)
    for file in stale - {source.resolve() for source in run.files}:
        with suppress(OSError):
            file.unlink()


def begin_checksums(paths: Iterable[Path]) -> None:
    """Hash inputs beside a command's work. The thread may outlive the call: for commands only."""

    def hash_all() -> None:
        with suppress(OSError):  # the reader has the words for a file that is not there
            for path in paths:
                _describe_input(path)

    threading.Thread(target=hash_all, daemon=True).start()


def _recorded_files(folder: Path) -> set[Path]:
    """The files that the folder's run.json says were written there."""
    try:
        names = json.loads((folder / RUN_RECORD).read_bytes())["files"]
        files = {(folder / name).resolve() for name in names}
    except (OSError, ValueError, KeyError, TypeError):  # no record of ours
        return set()
    return {file for file in files if file.is_relative_to(folder.resolve())}


def _record(run: Run, files: list[str]) -> str:
    record = {
        "version": __version__,
        "command": run.command,
        "command_line": command_line.get(),
        "options": run.options,
        "seed": run.seed,
        "inputs": [_describe_input(path) for path in run.files],
        "dropped": run.dropped,
        "notes": run.notes,
        "results": run.results,
        "files": files,
    }
    return json.dumps(_plain(record), indent=2, ensure_ascii=False) + "\n"


def _describe_input(path: Path) -> dict[str, object]:
    if not path.is_file():  # a pipe, or removed since it was read
        return {"path": path, "bytes": None, "sha256": None}
    state = path.stat()
    with _hashing:
        digest = _sha256(path.resolve(), state.st_size, state.st_ctime_ns, state.st_mtime_ns)
    return {"path": path, "bytes": state.st_size, "sha256": digest}


@lru_cache
def _sha256(path: Path, *state: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: object) -> object:
    """Keep to strict JSON, which has no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)
