"""BGZF written the slow, obvious way, with blocks of any size."""

import struct
import zlib


def bgzf_block(data):
    deflated = zlib.compress(data, wbits=-15)
    header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(deflated) + 25)
    return header + deflated + struct.pack("<II", zlib.crc32(data), len(data))


def bgzf_blocks(data, size=60_000):
    """The blocks of a whole file; the last is its end marker."""
    parts = [data[at : at + size] for at in range(0, len(data), size)]
    return [*map(bgzf_block, [*parts, b""])]


def bgzf(data, size=60_000):
    return b"".join(bgzf_blocks(data, size))
