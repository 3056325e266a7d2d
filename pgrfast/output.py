"""Output that appears whole or not at all: write aside, then rename."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from pgrfast.arguments import as_path
from pgrfast.errors import OutputError, PgrfastError
from pgrfast.memory import format_size

PathLike = str | os.PathLike[str]

RUN_RECORD = "run.json"  # every result folder has one
command_line = ContextVar[tuple[str, ...] | None]("command_line", default=None)  # for that record
STAGING_PREFIX = ".pgrfast-"  # of the hidden folders in which output is written aside


def check_file(path: PathLike, force: bool, inputs: Iterable[PathLike] = ()) -> None:
    """Raise now if the file could not be written later."""
    target = as_path(path)
    if str(target) == "-":
        raise OutputError("Results cannot go to standard output. Give the name of a file to write.")
    with _explained(target):
        _check_replaceable(target, force, inputs)
        _check_writable(target.resolve().parent)


def check_folder(path: PathLike, force: bool) -> None:
    """Raise now if a result folder could not be written later."""
    target = as_path(path)
    with _explained(target):
        if target.exists() and not target.is_dir():
            raise OutputError(f"{target} is a file, and the results need a folder. Name another.")
        if (target / RUN_RECORD).exists() and not force:
            raise OutputError(f"{target} already holds results. {_FORCE_REMEDY}")
        _check_writable(target.resolve())


def check_space(path: PathLike, size: int) -> None:
    """Raise now if the disk has no room for `size` bytes."""
    free = shutil.disk_usage(_nearest_existing(Path(path).resolve().parent)).free
    if size > free:
        raise OutputError(
            f"{os.fspath(path)} needs {format_size(size)}, but its disk has {format_size(free)} "
            "free. Free some space or choose another place."
        )


@contextmanager
def atomic_file(path: PathLike, force: bool, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Give a temporary path, which becomes `path` if the block ends without an error.

    An existing file is replaced only with `force`, and one of the `inputs` never.
    """
    check_file(path, force, inputs)
    target = as_path(path).resolve()
    with _explained(as_path(path)), _staging(target.parent) as folder:
        yield folder / target.name
        target.parent.mkdir(parents=True, exist_ok=True)
        (folder / target.name).replace(target)


@contextmanager
def atomic_folder(path: PathLike, force: bool, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Give a temporary folder, whose files move to `path` if the block ends without an error.

    Files of the same names are replaced only with `force`. Other files there are left alone.
    """
    check_folder(path, force)
    target, inputs = Path(path).resolve(), list(inputs)
    with _explained(Path(path)), _staging(target) as parent:
        folder = parent / "results"
        folder.mkdir()
        yield folder
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            folder.rename(target)
            return
        names = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
        for name in names:
            _check_replaceable(Path(path) / name, force, inputs)
        for name in sorted(names, key=lambda name: name.name == RUN_RECORD):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).replace(target / name)


_FORCE_REMEDY = "Choose another name, or replace it with --force (force=True in Python)."


def _check_replaceable(target: Path, force: bool, inputs: Iterable[PathLike]) -> None:
    if not target.exists():
        return
    if not target.is_file():
        raise OutputError(f"{target} is not an ordinary file. Give the name of a file to write.")
    if any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise OutputError(f"{target} is one of the inputs. Write the output somewhere else.")
    if not force:
        raise OutputError(f"{target} already exists. {_FORCE_REMEDY}")


def _check_writable(folder: Path) -> None:
    with _staging(folder):
        pass


def _nearest_existing(folder: Path) -> Path:
    return next(place for place in (folder, *folder.parents) if place.exists())


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A hidden folder on the file system where `folder` is or will be, so renames are atomic."""
    staging = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=_nearest_existing(folder)))
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except PgrfastError:
        raise
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise OutputError(
            f"{target} cannot be written: {cause}. Free some space or choose another place."
        ) from error
