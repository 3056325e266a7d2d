"""The decompressed content of any file: as a stream, or as chunks of lines parsed on threads.

In `map_lines` the thread that inflates a chunk also parses it, while it is still in cache. Each
chunk passes its unfinished last line to the next, which is the only point at which threads meet.
"""

import importlib
import io
import mmap
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Generic, NamedTuple, TypeVar

# The reader behind isal.igzip. Used directly, it fills our buffer from many gzip members, CRCs
# checked, without once taking the GIL.
from isal.isal_zlib import _GzipReader

from pgrfast import progress
from pgrfast.errors import InputError, file_error
from pgrfast.io import bgzf
from pgrfast.parallel import ordered_map

Result = TypeVar("Result")

MAX_LINE_BYTES = 1 << 27
CHUNK_BYTES = 1 << 22

_HEADROOM = 1 << 19  # before a chunk, for the start of its first line
_MAX_THREADS = 16  # more would only wait for the consumer
_MAX_HELD_BYTES = 1 << 26  # the chunks of all threads
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_STANDARD_CODECS = {
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
    b"\xfd7zXZ\x00": "lzma",
}
_COPY_AGAIN = "Copy or download it again."

_per_thread = threading.local()


def open_stream(path: Path) -> "io.BufferedReader[Any]":
    """Open a plain, gzip, BGZF, bzip2 or xz file. A cut or damaged one raises InputError."""
    return io.BufferedReader(_Content(path), 1 << 16)


def read_head(path: Path, size: int) -> bytes:
    """The first bytes of a file's decompressed content."""
    with open_stream(path) as stream:
        return stream.read(size)


def read_line(stream: BinaryIO) -> bytes:
    """`stream.readline()`, within the limit on a line's length."""
    line = stream.readline(MAX_LINE_BYTES + 1)
    if len(line) > MAX_LINE_BYTES:
        raise _line_too_long(stream)
    return line


def map_lines(
    parse: Callable[[memoryview], Result],
    stream: BinaryIO,
    threads: int,
    check_unfinished: Callable[[bytes], object] | None = None,
    chunk_scale: int = 1,
) -> Iterator[Result]:
    """Parse the rest of a stream in chunks of whole lines, on threads; yield results in order.

    A chunk ends with a newline and is valid only during the call. If the file's last line has
    none, `check_unfinished` sees that line, and then it is given one. Each chunk costs some Python,
    so a parser whose results are far smaller than their text can ask for `chunk_scale` times more.

    >>> list(map_lines(bytes, io.BytesIO(b"a\\nb\\nc"), threads=2))
    [b'a\\nb\\n', b'c\\n']
    """
    content = getattr(stream, "raw", None)
    content = content if isinstance(content, _Content) else None
    # Even compressed, such a file is about one chunk, and is read before threads have started.
    is_small = content is not None and content.file_size < CHUNK_BYTES // 16
    threads = 1 if is_small else min(threads, _MAX_THREADS)
    relay = _Relay(parse, stream, min(CHUNK_BYTES * chunk_scale, _MAX_HELD_BYTES // threads))
    name, size = (content.path.name, content.file_size) if content else ("text", None)
    with progress.task(f"Reading {name}", size) as advance:
        pieces = relay.pieces(content, advance)
        for results in ordered_map(relay.run, pieces, threads):
            yield from results
    if last_line := relay.unfinished.result():
        if check_unfinished:
            check_unfinished(bytes(last_line))
        yield parse(memoryview(last_line + b"\n"))


class _Content(io.RawIOBase):
    """A file's decompressed bytes, with every failure worded for the user."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._opened = ExitStack()
        with _read_errors(path), ExitStack() as opened:
            self.file = opened.enter_context(path.open("rb"))
            self.file_size = os.fstat(self.file.fileno()).st_size
            head = self.file.read(32)
            self.is_bgzf = bgzf.is_bgzf(head)
            if self.is_bgzf and bgzf.is_cut(self.file):
                raise EOFError
            self.file.seek(0)
            self._decoded = self._decoder(head)
            self._opened = opened.pop_all()

    def _decoder(self, head: bytes) -> Any:
        if head.startswith(_GZIP_MAGIC):
            return _GzipReader(self.file, 1 << 18)
        if head.startswith(_ZSTD_MAGIC):
            raise file_error(self.path, "is compressed with Zstandard. Unpack it with zstd -d.")
        for magic, module in _STANDARD_CODECS.items():
            if head.startswith(magic):
                return importlib.import_module(module).open(self.file)
        return self.file

    @property
    def name(self) -> str:
        return str(self.path)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _read_errors(self.path):
            return int(self._decoded.readinto(buffer))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with _read_errors(self.path):
            return int(self._decoded.seek(offset, whence))

    def tell(self) -> int:
        return int(self._decoded.tell())

    def close(self) -> None:
        self._opened.close()
        super().close()


class _Piece(NamedTuple):
    """Up to a chunk's worth of content, cut anywhere. `fill` writes it and returns its size."""

    fill: Callable[[memoryview], int]
    in_turn: bool  # `fill` has to wait for the piece before
    n_skipped: int
    before: "Future[bytearray]"  # the unfinished line that earlier pieces leave
    after: "Future[bytearray]"


class _Relay(Generic[Result]):
    """Turns pieces into chunks of lines. Pieces must be started in order."""

    def __init__(self, parse: Callable[[memoryview], Result], stream: BinaryIO, size: int) -> None:
        self._parse, self._stream, self._size = parse, stream, size
        self._ended = False
        self.unfinished: Future[bytearray] = Future()
        self.unfinished.set_result(bytearray())

    def pieces(
        self, content: _Content | None, advance: Callable[[float], None]
    ) -> Iterator[_Piece]:
        n_read = 0
        if content and content.is_bgzf:
            start, offset = self._stream.tell(), 0
            with _read_errors(content.path), content.path.open("rb") as file:
                for batch in bgzf.batches(file, max(self._size, bgzf.MAX_BLOCK_BYTES)):
                    if offset + batch.inflated_size >= start:
                        fill = _inflater(content.path, batch)
                        yield self._piece(fill, in_turn=False, n_skipped=max(0, start - offset))
                    offset += batch.inflated_size
                    n_read += len(batch.compressed)
                    advance(len(batch.compressed))
            if n_read == content.file_size:
                return
            self._stream.seek(max(start, offset))  # what is left is plain gzip, or damaged
        while not self._ended:
            yield self._piece(self._read_next, in_turn=True, n_skipped=0)
            if content:
                n_before, n_read = n_read, content.file.raw.tell()
                advance(n_read - n_before)

    def run(self, piece: _Piece) -> list[Result]:
        try:
            chunk = self._whole_lines(piece)
        except BaseException as error:
            piece.after.set_exception(error)
            raise
        return [self._parse(chunk)] if chunk else []

    def _piece(self, fill: Callable[[memoryview], int], in_turn: bool, n_skipped: int) -> _Piece:
        before, self.unfinished = self.unfinished, Future()
        return _Piece(fill, in_turn, n_skipped, before, self.unfinished)

    def _read_next(self, buffer: memoryview) -> int:
        size: int = self._stream.readinto(buffer[: self._size])  # type: ignore[attr-defined]
        self._ended = not size
        return size

    def _whole_lines(self, piece: _Piece) -> memoryview | None:
        buffer = _thread_buffer(_HEADROOM + self._size + bgzf.MAX_BLOCK_BYTES + 1)
        view = memoryview(buffer)
        if piece.in_turn:
            piece.before.result()
        start = _HEADROOM + piece.n_skipped
        end = _HEADROOM + piece.fill(view[_HEADROOM:])
        cut = buffer.rfind(b"\n", start, end) + 1
        line_start = piece.before.result()
        if not cut:
            line_start += view[start:end]
            if len(line_start) > MAX_LINE_BYTES:
                raise _line_too_long(self._stream)
            piece.after.set_result(line_start)
            return None
        piece.after.set_result(bytearray(view[cut:end]))
        if len(line_start) > start:
            line_start += view[start:cut]
            return memoryview(line_start)
        view[start - len(line_start) : start] = line_start
        return view[start - len(line_start) : cut]


def _thread_buffer(size: int) -> mmap.mmap:
    """One for all files, since a merge reads hundreds by turns. Unused pages cost nothing."""
    if len(getattr(_per_thread, "buffer", b"")) < size:
        _per_thread.buffer = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)  # not shared with a fork
    buffer: mmap.mmap = _per_thread.buffer
    return buffer


def _inflater(path: Path, batch: bgzf.Batch) -> Callable[[memoryview], int]:
    def inflate(buffer: memoryview) -> int:
        # With room to spare, the reader goes on to check the last CRC.
        with _read_errors(path):
            if _GzipReader(batch.compressed).readinto(buffer) != batch.inflated_size:  # type: ignore[arg-type]
                raise ValueError("a BGZF block misstates its size")
        return batch.inflated_size

    return inflate


def _line_too_long(stream: BinaryIO) -> InputError:
    return file_error(
        getattr(stream, "name", "The input"),
        f"has a line longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Check that it is the "
        "right file, and that its lines end with a line feed.",
    )


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except EOFError as error:
        raise file_error(
            path, f"is cut short: its compressed data has no end. {_COPY_AGAIN}"
        ) from error
    except io.UnsupportedOperation as error:
        raise file_error(
            path, "is a pipe, which can be read only once. Save it to a file."
        ) from error
    except Exception as error:  # each decompressor has its own
        if isinstance(error, OSError) and error.errno:
            raise file_error(path, f"cannot be read: {os.strerror(error.errno)}.") from error
        raise file_error(path, f"is damaged ({error}). {_COPY_AGAIN}") from error
