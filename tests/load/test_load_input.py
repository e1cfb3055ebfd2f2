"""Compression, cut-off input and running out of memory, whatever the format."""

import gzip
import json
import resource
import subprocess
import zlib

import pytest
import zstandard

from tests.support.shell import BINARY, failure, query, run

COUNT = 20_000
TOTALS = "SELECT count(*), sum(dur) FROM slice"
WHOLE = [(COUNT, 1000 * sum(i % 7 for i in range(COUNT)))]
TRACE = json.dumps(
    [
        {"ph": "X", "name": f"step {i}", "pid": 1, "tid": i % 5, "ts": 10 * i, "dur": i % 7}
        for i in range(COUNT)
    ]
).encode()
HALF = len(TRACE) // 2


def zstd(data):
    return zstandard.ZstdCompressor(write_checksum=True).compress(data)


PACKERS = {
    "gzip": gzip.compress,
    "zlib": zlib.compress,
    "zstd": zstd,
    "gzip members": lambda data: gzip.compress(data[:HALF]) + gzip.compress(data[HALF:]),
    "gzip with padding": lambda data: gzip.compress(data) + bytes(700),
    "zstd frames": lambda data: zstd(data[:HALF]) + zstd(data[HALF:]),
    "zstd in gzip": lambda data: gzip.compress(zstd(data)),
}


@pytest.mark.parametrize("packer", PACKERS)
def test_compressed_input_gives_the_same_rows(packer):
    result = query(PACKERS[packer](TRACE), TOTALS)
    assert result.rows == WHOLE
    assert "input_truncated" not in result.stderr


def test_standard_input_may_be_compressed():
    done = run("-Q", "SELECT count(*) AS n FROM slice", "-", stdin=zstd(TRACE))
    assert done.stdout == b'"n"\n%d\n' % COUNT


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_cut_archive_gives_its_whole_events_and_says_so(pack):
    packed = pack(TRACE)
    result = query(packed[: len(packed) // 2], "SELECT count(*), max(ts) FROM slice")
    ((count, last),) = result.rows
    assert COUNT // 3 < count < COUNT
    assert last == 10_000 * (count - 1)
    assert "cut off or damaged: 1, first at byte" in result.stderr


def test_a_wrong_checksum_is_reported():
    packed = bytearray(gzip.compress(TRACE))
    packed[-6] ^= 1
    result = query(bytes(packed), TOTALS)
    assert result.rows == WHOLE
    assert "input_truncated" in result.stderr


def test_an_archive_that_yields_nothing_is_an_error():
    assert "cannot decompress the input: it is cut off" in failure(gzip.compress(TRACE)[:12])


def test_endless_layers_of_compression_are_refused():
    packed = TRACE
    for _ in range(5):
        packed = gzip.compress(packed)
    assert "compressed more than 4 times over" in failure(packed)


def test_an_unknown_format_shows_how_it_starts():
    message = failure(b"\x7fELF\x02\x01" + bytes(100))
    assert 'starts with "\\x7fELF\\x02\\x01' in message


def test_empty_input_is_an_empty_trace():
    assert query(b"", "SELECT * FROM trace_bounds").rows == [(0, 0)]


@pytest.mark.skipif("address" in BINARY or "thread" in BINARY, reason="sanitizers need the memory")
def test_a_trace_too_large_for_memory_fails_with_a_message():
    events = (
        b'{"ph":"i","pid":1,"tid":1,"ts":1,"name":"%d%s"},' % (i, b"x" * 100_000)
        for i in range(3000)
    )
    done = subprocess.run(
        [BINARY, "--threads", "2", "-Q", "SELECT 1", "-"],
        input=zstd(b"[" + b"".join(events)),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (150 << 20, 150 << 20)),
    )
    assert done.returncode == 1
    assert b"out of memory" in done.stderr


def test_metadata_has_the_unpacked_size_and_a_uuid_made_from_the_content():
    sql = """SELECT coalesce(int_value, str_value) FROM metadata
             WHERE name IN ('trace_size_bytes', 'trace_uuid') ORDER BY name"""
    assert query('[{"ph":"i","ts":1}]', sql).rows == [
        (19,),
        ("00000000-0000-0000-bdc3-890c571c3b20",),
    ]
    assert query(gzip.compress(TRACE), sql).rows[0] == (len(TRACE),)
