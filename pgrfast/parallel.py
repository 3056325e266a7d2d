"""Python threads over GIL-free calls.

No pool outlives its call, so a fork never inherits one. The calling thread only waits, so
Ctrl-C takes effect as soon as the calls in flight end: keep each well under a second.
"""

import contextvars
import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from pgrfast import cgroups
from pgrfast.arguments import whole_number

Item = TypeVar("Item")
Result = TypeVar("Result")

_enclosing_maps = contextvars.ContextVar[tuple[threading.Event, ...]]("maps", default=())


def resolve_threads(threads: int | None) -> int:
    """The number asked for, or else the cores that this process may use."""
    if threads is None:
        return _share_of_joblib_worker() or _usable_cores()
    return whole_number("threads", threads, least=1)


def has_cluster() -> bool:
    """Whether the caller has given joblib a Dask cluster, and this is not one of its workers."""
    backend = _joblib_backend()
    return hasattr(backend, "client") and not backend.nesting_level


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Like `map`, on threads. At most two items per thread are in flight, which bounds memory.

    >>> list(ordered_map(abs, [-1, -2, -3], threads=2))
    [1, 2, 3]
    """
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="pgrfast")
    ended = threading.Event()

    def run(item: Item) -> Result:
        _enclosing_maps.set((*_enclosing_maps.get(), ended))
        return function(item)

    try:
        for item in items:
            pending.append(pool.submit(contextvars.copy_context().run, run, item))
            if len(pending) >= 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        ended.set()
        pool.shutdown(cancel_futures=True)


def abandonable(call: Callable[[], Result]) -> Result:
    """Wait for a library's long GIL-free call. On Ctrl-C it is left to end on its own thread.

    >>> abandonable(lambda: 6 * 7)
    42
    """
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()


def check_cancelled() -> None:
    """Call this often in a long item of `ordered_map`: it stops the item if nobody waits for it."""
    if any(ended.is_set() for ended in _enclosing_maps.get()):
        raise CancelledError


def ranges(total: int, step: int) -> list[slice]:
    """Cut range(total) into slices of `step`.

    >>> ranges(5, 3)
    [slice(0, 3, None), slice(3, 5, None)]
    """
    step = max(1, step)
    return [slice(start, min(start + step, total)) for start in range(0, total, step)]


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min([cores, *_core_quotas()])


@cache
def _core_quotas() -> list[int]:
    return [math.ceil(quota / period) for quota, period in cgroups.limits("cpu.max")]


def _joblib_backend() -> Any:
    """Nobody has configured joblib without importing it, so there is no need to."""
    find = getattr(sys.modules.get("joblib.parallel"), "get_active_backend", None)
    return find and find()[0]


def _share_of_joblib_worker() -> int | None:
    """Inside a joblib worker the caller has already divided the cores."""
    if not getattr(_joblib_backend(), "nesting_level", 0):
        return None
    share = os.environ.get("OMP_NUM_THREADS", "")  # how joblib tells a worker process its share
    return int(share) if share.isdecimal() and int(share) else 1
