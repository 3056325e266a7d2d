"""Files as text, whichever encoding and line ends they were saved with."""

import codecs
import io
from pathlib import Path
from typing import Any

from pgrfast.errors import file_error
from pgrfast.io import streams

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes, path: Path) -> str:
    """Return bytes of a file as text, without any byte-order mark."""
    text = str(_decoded(data))
    if "\0" in text:
        raise file_error(
            path, "this is neither text nor a workbook. Save the table as CSV (UTF-8) or xlsx."
        )
    return text


def read_lines(path: Path) -> list[str]:
    """Return the lines of a small file, such as a .fam."""
    with streams.open_stream(path) as stream:
        return io.StringIO(decode(stream.read(), path), newline=None).read().split("\n")


def open_lines(path: Path) -> "io.BufferedReader[Any]":
    """Open a file as bytes that parsers can cut: ASCII is itself, and a line feed ends a line.

    Names are left for `decode`, so that the calls of an ordinary file are never decoded.
    """
    stream = streams.open_stream(path)
    head = stream.peek()
    is_wide = b"\0" in head  # as ASCII is in UTF-16
    encoding = _decoded(head[:4]).encoding if is_wide else "latin-1"
    text = io.TextIOWrapper(stream, encoding, "backslashreplace")
    text.readline(streams.MAX_LINE_BYTES)
    line_ends = text.newlines if isinstance(text.newlines, tuple) else (text.newlines,)
    text.seek(0)
    if is_wide or "\r" in line_ends:
        stream = io.BufferedReader(_Recoded(text, "utf-8" if is_wide else encoding))
    else:
        text.detach()
    if stream.peek(3).startswith(codecs.BOM_UTF8):
        stream.read(3)
    return stream


def _decoded(data: bytes) -> Any:
    from charset_normalizer import from_bytes

    # Tables are mostly codes, on which guessing by language goes wrong. With these settings the
    # first encoding that fits is taken, and Latin-1 always does.
    return from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=100,
        language_threshold=2,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()


class _Recoded(io.RawIOBase):
    """A file's text with plain line feeds, in another encoding."""

    def __init__(self, text: "io.TextIOWrapper[Any]", wanted: str) -> None:
        self.name, self._text, self._wanted = text.name, text, wanted

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._text.read(len(buffer) // 4).encode(self._wanted)  # up to 4 bytes a character
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._text.close()
        super().close()
