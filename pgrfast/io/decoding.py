"""Files as text, whichever encoding and line ends they were saved with."""

import codecs
import io
from itertools import islice
from pathlib import Path
from typing import Any

from pgrfast import progress
from pgrfast.errors import file_error
from pgrfast.io import streams

_LINES_TO_JUDGE = 2000
_FEW_LETTERS = 4  # so few different accents fit several code pages, and Western is the likeliest


class Decoder:
    """Turns the pieces of one file into text. The first that is not ASCII settles the encoding."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._encoding: str | None = None

    def __call__(self, data: bytes) -> str:
        if b"\0" in data:
            problem = "this is neither text nor a workbook. Save the table as CSV (UTF-8) or xlsx."
            raise file_error(self._path, problem)
        if self._encoding is None and not data.isascii():
            self._encoding = _encoding_of(data)
            if self._encoding != "UTF-8":
                progress.note(
                    f"{self._path.name} was read as {self._encoding}. If letters look wrong, save "
                    "it as UTF-8."
                )
        return data.decode(self._encoding or "ascii", "backslashreplace")


def read_lines(path: Path) -> list[str]:
    """Return the lines of a small file, such as a .fam."""
    with open_lines(path) as stream:
        return io.StringIO(Decoder(path)(stream.read()), newline=None).read().split("\n")


def open_lines(path: Path) -> "io.BufferedReader[Any]":
    """Open a file as bytes that parsers can cut: ASCII is itself, and a line feed ends a line.

    Names are left for a `Decoder`, so that the calls of an ordinary file are never decoded.
    """
    stream = streams.open_stream(path)
    is_wide = stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_wide else "latin-1"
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


def _encoding_of(data: bytes) -> str:
    from chardetng_py import detect

    telling = (line for line in io.BytesIO(data) if not line.isascii())
    lines = b"".join(islice(telling, _LINES_TO_JUDGE))
    is_scant = len(set(lines.translate(None, bytes(range(128))))) <= _FEW_LETTERS
    return str(detect(lines, allow_utf8=True, tld=b"fr" if is_scant else None))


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
