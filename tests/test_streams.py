import bz2
import gzip
import lzma
import random
import threading

import pytest
from bgzf_writer import bgzf, bgzf_blocks

from pgrfast.errors import InputError
from pgrfast.io import streams

CODECS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "gzip members": lambda data: gzip.compress(data[:1000]) + gzip.compress(data[1000:]),
    "bgzf": bgzf,
    "small blocks": lambda data: bgzf(data, 777),
    "joined bgzf": lambda data: bgzf(data[:70_001]) + bgzf(data[70_001:]),
    "bgzf then gzip": lambda data: bgzf(data[:200_000]) + gzip.compress(data[200_000:]),
    "gzip inside bgzf": lambda data: bgzf(data[:9]) + gzip.compress(data[9:99]) + bgzf(data[99:]),
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 20_000)
    monkeypatch.setattr(streams, "_HEADROOM", 500)


@pytest.fixture(scope="module")
def lines():
    rng = random.Random(1)
    lengths = [70_000, *rng.choices([0, 1, 30, 400, 3000], k=300), 150_000, 5]
    return [rng.randbytes(length // 2 + 1).hex().encode()[:length] + b"\n" for length in lengths]


def read_chunks(path, threads=2, n_header_lines=0, **options):
    with streams.open_stream(path) as stream:
        header = [streams.read_line(stream) for _ in range(n_header_lines)]
        return header + list(streams.map_lines(bytes, stream, threads, **options))


@pytest.mark.parametrize("codec", CODECS)
def test_chunks_are_whole_lines_and_add_up_to_the_content(tmp_path, lines, codec):
    path, content = tmp_path / "any name", b"".join(lines)
    path.write_bytes(CODECS[codec](content))
    assert streams.read_head(path, 99) == content[:99]
    for threads, n_header_lines in [(1, 0), (3, 1), (8, 200), (2, len(lines))]:
        chunks = read_chunks(path, threads, n_header_lines)
        assert b"".join(chunks) == content
        assert all(chunk.endswith(b"\n") for chunk in chunks)


def test_files_from_bgzip_are_read(tmp_path, lines, outside):
    (tmp_path / "text").write_bytes(b"".join(lines))
    outside("bgzip", tmp_path / "text")
    assert b"".join(read_chunks(tmp_path / "text.gz")) == b"".join(lines)


def test_a_last_line_without_newline_is_shown_and_completed(tmp_path):
    (path := tmp_path / "text").write_bytes(bgzf(b"one\ntwo"))
    seen = []
    assert read_chunks(path, check_unfinished=seen.append) == [b"one\n", b"two\n"]
    assert seen == [b"two"]


@pytest.mark.parametrize("codec", ["gzip", "bgzf", "bgzf then gzip", "bzip2", "xz"])
def test_a_cut_file_is_an_error(tmp_path, lines, codec):
    whole = CODECS[codec](b"".join(lines))
    for size in (25, len(whole) // 2, len(whole) - 28, len(whole) - 5, len(whole) - 1):
        (path := tmp_path / "cut").write_bytes(whole[:size])
        with pytest.raises(InputError, match="cut: is cut short"):
            read_chunks(path)


def test_a_cut_between_bgzf_blocks_is_found_on_opening(tmp_path, lines):
    (path := tmp_path / "cut").write_bytes(b"".join(bgzf_blocks(b"".join(lines))[:3]))
    with pytest.raises(InputError, match="cut short"):
        streams.open_stream(path)


@pytest.mark.parametrize("block", [0, 3, -2])
@pytest.mark.parametrize(
    "byte", [1000, 40, -6, -3, -1], ids=["data", "table", "crc", "size", "huge"]
)
def test_a_damaged_bgzf_block_is_an_error(tmp_path, lines, block, byte):
    blocks = [*map(bytearray, bgzf_blocks(b"".join(lines)))]
    blocks[block][byte] ^= 0x10
    (path := tmp_path / "bad").write_bytes(b"".join(blocks))
    with pytest.raises(InputError, match=r"bad: is (damaged|cut short)"):
        read_chunks(path, threads=4)


@pytest.mark.parametrize("n_header_lines", [0, 1])
def test_an_endless_line_is_refused(tmp_path, monkeypatch, n_header_lines):
    monkeypatch.setattr(streams, "MAX_LINE_BYTES", 100_000)
    (path := tmp_path / "long").write_bytes(bgzf(b"x" * 300_000 + b"\n"))
    with pytest.raises(InputError, match="long: has a line longer than the limit"):
        read_chunks(path, n_header_lines=n_header_lines)


def test_what_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: cannot be read: No such file"):
        streams.open_stream(tmp_path / "absent")
    (tmp_path / "packed").write_bytes(b"\x28\xb5\x2f\xfd....")
    with pytest.raises(InputError, match="zstd -d"):
        streams.open_stream(tmp_path / "packed")


@pytest.mark.parametrize("codec", ["gzip", "bgzf"])
def test_a_failing_parser_leaves_no_thread(tmp_path, lines, codec):
    (path := tmp_path / "text").write_bytes(CODECS[codec](b"".join(lines)))
    before = threading.active_count()
    with streams.open_stream(path) as stream, pytest.raises(ZeroDivisionError):
        list(streams.map_lines(lambda chunk: 1 / 0, stream, 4))
    assert threading.active_count() == before
