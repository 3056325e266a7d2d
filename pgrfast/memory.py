"""Refuse a job that cannot fit before it starts."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from pgrfast import cgroups
from pgrfast.errors import InputError, LimitError

BASELINE = 80_000_000  # Python with NumPy and h5py

_UNITS = "kmgt"
_limit: ContextVar[int | None] = ContextVar("memory limit", default=None)


@contextmanager
def limit(size: int | str | None) -> Iterator[None]:
    """Plan the work inside to fit in `size`: bytes, or text such as "4G". None changes nothing."""
    token = _limit.set(_limit.get() if size is None else parse_size(size))
    try:
        yield
    finally:
        _limit.reset(token)


def available() -> int:
    """The bytes that a job may plan with: the caller's limit, or what this process can have."""
    return _limit.get() or _machine_limit()


def require(size: float, job: str, remedy: str = "Use fewer samples or a larger machine.") -> None:
    """Raise LimitError unless `size` bytes are available."""
    if size > available():
        raise LimitError(
            f"{job} needs {format_size(size)} of memory, but the limit is "
            f"{format_size(available())}. {remedy}"
        )


def parse_size(size: int | str) -> int:
    """Bytes from a number or from text, in powers of 1,000.

    >>> parse_size("1.5 GB")
    1500000000
    """
    match = re.fullmatch(rf"(\d+\.?\d*) *([{_UNITS}]?)i?b?", str(size).strip().lower())
    if match is None or not float(match[1]):
        raise InputError(f"{size!r} is not an amount of memory. Write it like 500M or 4G.")
    return int(float(match[1]) * 1000 ** (_UNITS.index(match[2]) + 1 if match[2] else 0))


def format_size(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


@cache
def _machine_limit() -> int:
    if sys.platform == "win32":  # Windows does not overcommit, so the allocation itself fails
        return sys.maxsize
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    limits += [size for (size,) in cgroups.limits("memory.max")]
    return min(size for size in limits if size > 0)
