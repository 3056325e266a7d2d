"""What Python callers pass, as plain values or else as an error that names the argument."""

import os
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from pgrfast.errors import InputError, some_of

_LARGEST = 2**63 - 1


def whole_number(name: str, value: object, least: int, most: int = _LARGEST) -> int:
    """A Python int, because NumPy's narrow ones overflow in arithmetic.

    >>> whole_number("k", 3, least=1)
    3
    """
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        span = f"from {least} up" if most == _LARGEST else f"from {least} to {most:,}"
        raise InputError(f"{name} is a whole number {span}, so {value!r} cannot be used.")
    return int(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def as_path(value: object) -> Path:
    if not isinstance(value, str | bytes | os.PathLike):
        raise InputError(f"Expected the path of a file, not {type(value).__name__}.")
    return Path(os.fsdecode(value))


def as_names(name: str, values: Iterable[object]) -> list[str]:
    """IDs as text. Those from HDF5 and Zarr arrive as UTF-8 bytes.

    >>> as_names("samples", ["a", b"b", 3])
    ['a', 'b', '3']
    """
    try:
        names = [value.decode() if isinstance(value, bytes) else str(value) for value in values]
        "".join(names).encode()  # or they could not be written later
    except (TypeError, UnicodeError) as error:
        raise InputError(f"{name} must be a list of IDs in valid text: {error}.") from error
    return names


def frame_labels(table: Any, axis: str) -> list[object] | None:
    """The "index" or "columns" of a DataFrame, unless they only count from 0."""
    labels = list(getattr(table, axis, ())) if hasattr(table, "columns") else []
    return None if labels == list(range(len(labels))) else labels


def distinct(name: str, given: object, kind: type[Any]) -> tuple[Any, ...]:
    """One number or several, in rising order.

    >>> distinct("sizes", [8, 4, 8], int), distinct("rates", 0.1, float)
    ((4, 8), (0.1,))
    """
    values = [*given] if isinstance(given, Iterable) else [given]
    if not all(isinstance(value, Integral if kind is int else Real) for value in values):
        raise InputError(f"{name} must be a list of {kind.__name__}, not {given!r}.")
    return tuple(sorted(set(map(kind, values))))


def chosen_methods(given: str | Iterable[str], known: Collection[str]) -> tuple[str, ...]:
    """The methods in a list or in one text with commas, once each. Case and dashes do not count.

    >>> chosen_methods("SVM_RBF, 3-nn,3nn", ["3nn", "svm-rbf"])
    ('svm-rbf', '3nn')
    """
    text = given if isinstance(given, str) else ",".join(map(str, given))
    by_letters = {_letters(name): name for name in known}
    words = text.replace(",", " ").split()
    unknown = [word for word in words if _letters(word) not in by_letters]
    if unknown or not words:
        problem = f"There is no method {some_of(unknown)}" if words else "No method was named"
        raise InputError(f"{problem}. Choose among {', '.join(known)}.")
    return tuple(dict.fromkeys(by_letters[_letters(word)] for word in words))


def _letters(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")
