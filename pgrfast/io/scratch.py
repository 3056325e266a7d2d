"""Bytes set aside during a read: in memory while they are few, then in a temporary file."""

import tempfile
import weakref
from typing import Any

from pgrfast.errors import OutputError

_IN_MEMORY_BYTES = 1 << 25


class Scratch:
    """The file goes when this object does, and has no name that could be left behind."""

    def __init__(self, job: str) -> None:
        self._job = job
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)

    def append(self, data: Any) -> int:
        """Add a buffer's bytes, and return where they start."""
        try:
            offset = self._file.seek(0, 2)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise OutputError(
                f"{self._job} needs room in {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space, or set TMPDIR to another folder."
            ) from error
        return offset

    def at(self, offset: int) -> "tempfile.SpooledTemporaryFile[bytes]":
        """The file, ready to be read from an offset."""
        self._file.seek(offset)
        return self._file
