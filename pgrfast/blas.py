"""Keep BLAS to one thread, so that `threads` is honoured and never changes a rounding."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

# The limit is the whole process's: the first caller in sets it and the last one out lifts it.
_lock = threading.Lock()
_limits: list[Any] = []


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    libraries = _libraries()
    with _lock:
        _limits.append(_limits[0] if _limits else libraries.limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
