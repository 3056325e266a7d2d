"""Messages and progress bars. Nothing is shown unless the caller is inside `verbose()`."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# A step that ends sooner shows no bar, and does not pay for importing tqdm.
_BAR_DELAY_SECONDS = 0.7
_LOG_DELAY_SECONDS = 3

_verbose = ContextVar("verbose", default=False)


@contextmanager
def verbose(enabled: bool = True) -> Iterator[None]:
    """Show what pgrfast is doing on stderr; `verbose(False)` silences an inner step.

    >>> import pgrfast
    >>> with pgrfast.verbose():
    ...     d = pgrfast.distance(pgrfast.Genotypes.from_dosage([[0, 1], [1, 1]]))
    """
    token = _verbose.set(enabled)
    try:
        yield
    finally:
        _verbose.reset(token)


def note(message: str) -> None:
    """Tell the user something in a line."""
    if not _verbose.get():
        return
    if bars := getattr(sys.modules.get("tqdm"), "tqdm", None):  # keeps the line clear of any bar
        bars.write(message, file=sys.stderr)
    else:
        print(message, file=sys.stderr)


@contextmanager
def task(name: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Give a function that advances this step's bar. Any thread may call it."""
    if not _verbose.get():
        yield lambda _: None
        return
    bar = _Bar(name, total)
    try:
        yield bar.advance
    finally:
        bar.close()


class _Bar:
    """Opens by a timer, so that a step whose first piece is slow is not silent."""

    def __init__(self, name: str, total: float | None) -> None:
        self._name, self._total = name, total
        self._done = 0.0
        self._lock = threading.Lock()
        self._shown: Any = None
        delay = _BAR_DELAY_SECONDS if sys.stderr.isatty() else _LOG_DELAY_SECONDS
        self._timer = threading.Timer(delay, self._show)
        self._timer.daemon = True
        self._timer.start()

    def advance(self, amount: float) -> None:
        with self._lock:
            if self._total:  # fractions can add up to a little more, and tqdm would warn
                amount = min(amount, self._total - self._done)
            self._done += amount
            if self._shown is not None:
                self._shown.update(amount)

    def close(self) -> None:
        self._timer.cancel()
        self._timer.join()
        if self._shown is not None:
            self._shown.close()

    def _show(self) -> None:
        from tqdm import tqdm

        terminal = sys.stderr.isatty()
        tqdm.monitor_interval = 0  # no watcher thread
        layout = "{l_bar}{bar:30}| {remaining} left" if self._total else "{desc}: {elapsed}"
        with self._lock:
            self._shown = tqdm(
                desc=self._name,
                total=self._total,
                initial=self._done,
                leave=not terminal,
                mininterval=0.1 if terminal else 30,  # a log file gets a few lines
                bar_format=layout,
            )
