"""The one family of exceptions, and the wording that their messages share.

A message gives the file, the place, the cause and the remedy.
"""

import importlib
import os
from collections.abc import Iterable
from itertools import islice
from types import ModuleType


class PgrfastError(Exception):
    """The base of everything that pgrfast raises."""


class InputError(PgrfastError, ValueError):
    """A file, a value or an option cannot be used as given."""


class StoreError(InputError):
    """An HDF5 file cannot be opened as a genotype store."""


class ForeignStoreError(StoreError):
    """The file is HDF5, but pgrfast did not write it as a store."""


class DamagedStoreError(StoreError):
    """The store is cut short or fails a checksum."""


class StoreTooNewError(StoreError):
    """A later release wrote the store."""


class OutputError(PgrfastError, OSError):
    """Results cannot be written where they were asked for."""


class LimitError(PgrfastError):
    """The job needs more memory than there is, or is past a stated limit."""


class ClusterError(PgrfastError):
    """The Dask scheduler or its workers cannot do the work."""


class MissingExtraError(PgrfastError, ImportError):
    """An optional dependency is not installed."""


def file_error(path: str | os.PathLike[str], problem: str, line: int | None = None) -> InputError:
    """An error at a place in a file. `line` counts from 1."""
    place = os.fspath(path) if line is None else f"{os.fspath(path)}, line {line}"
    return InputError(f"{place}: {problem}")


def some_of(names: Iterable[object], limit: int = 8) -> str:
    """The first few names, for a message.

    >>> some_of(["a", "b", "c"], limit=2)
    "'a', 'b' and 1 more"
    """
    remaining = iter(names)
    shown = ", ".join(repr(str(name)) for name in islice(remaining, limit))
    hidden = sum(1 for _ in remaining)
    return f"{shown} and {hidden:,} more" if hidden else shown


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{purpose} needs the package {module}. Install the extra pgrfast[{extra}]: "
            f'run pip install ".[{extra}]" in the pgrfast folder.'
        ) from error
