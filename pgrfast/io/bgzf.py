"""BGZF framing: gzip members of at most 64 KiB that state their own size (SAM specification, 4.1).

The sizes let threads inflate different parts of one file, and an empty last member proves that
the file is whole.
"""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

MAX_BLOCK_BYTES = 1 << 16

# The gzip magic with the extra-field flag; then, past the time and system, the BC field.
_HEADER = struct.Struct("<4s6x6sH")
_MAGIC, _FIELD = b"\x1f\x8b\x08\x04", b"\x06\x00BC\x02\x00"
_INFLATED_SIZE = struct.Struct("<I")
_END_MARKER = _HEADER.pack(_MAGIC, _FIELD, 27)[10:] + b"\x03\x00" + bytes(8)
_SMALLEST_BLOCK = 28


class Batch(NamedTuple):
    """Consecutive whole blocks."""

    compressed: memoryview
    inflated_size: int


def is_bgzf(head: bytes) -> bool:
    return head.startswith(_MAGIC) and head.startswith(_FIELD, 10)


def is_cut(file: BinaryIO) -> bool:
    """Whether a BGZF file lacks its end marker. Plain gzip appended to one has none, and may."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - len(_END_MARKER)))
    if file.read() == _END_MARKER:
        return False
    file.seek(0)
    file.seek(sum(len(batch.compressed) for batch in batches(file, 64 * MAX_BLOCK_BYTES)))
    rest = file.read(_HEADER.size)
    return len(rest) < _HEADER.size or is_bgzf(rest)


def batches(file: BinaryIO, inflated_limit: int) -> Iterator[Batch]:
    """Group blocks up to a size of MAX_BLOCK_BYTES or more. Stops at what is no whole block."""
    n_wanted = inflated_limit // 16
    while True:
        data = file.read(min(n_wanted, inflated_limit) + MAX_BLOCK_BYTES)
        end, inflated = _measure(data, inflated_limit)
        if not end:
            return
        file.seek(end - len(data), os.SEEK_CUR)
        yield Batch(memoryview(data)[:end], inflated)
        n_wanted = end * inflated_limit // max(inflated, 1)  # if the next compresses as this did


def _measure(data: bytes, inflated_limit: int) -> tuple[int, int]:
    """The compressed and the inflated size of the whole blocks that fit the limit."""
    at = inflated = 0
    last_start = len(data) - _HEADER.size
    while at <= last_start:
        magic, field, last_byte = _HEADER.unpack_from(data, at)
        end = at + last_byte + 1
        if magic != _MAGIC or field != _FIELD or end - at < _SMALLEST_BLOCK or end > len(data):
            break
        (size,) = _INFLATED_SIZE.unpack_from(data, end - _INFLATED_SIZE.size)
        if inflated + size > inflated_limit:
            break
        at, inflated = end, inflated + size
    return at, inflated
