"""A cut or damaged Perfetto trace loads what is whole, and says what was lost."""

import random

import pytest

from tests.support import shell
from tests.support.protobuf import trace
from tests.support.track_events import CASES, INSTANT, deflated, event, thread

SUMMARY = """SELECT (SELECT group_concat(ts, ' ') FROM slice),
  (SELECT group_concat(name || '=' || value) FROM stats WHERE value AND name GLOB 'proto_*')"""
HEAD = trace(thread(1, 10, 11))


def instants(*times):
    return [event(ts, INSTANT, 1, "name") for ts in times]


def frames(*times):
    return trace(*instants(*times))


def test_trace_cut_anywhere_in_a_packet(query):
    for size in range(1, len(frames(3))):
        result = query(HEAD + frames(1, 2) + frames(3)[:size], SUMMARY)
        assert result.rows == [("1 2", "proto_truncated_packet=1")]
        assert f"byte {len(HEAD + frames(1, 2))} " in result.stderr


@pytest.mark.parametrize(
    "damaged",
    [
        b"\xff" + frames(2)[1:],
        b"\x0a\x03" + frames(2)[2:],
        b"\x0a\x20" + frames(2)[2:],
        b"\x0a\xff\xff\xff\x01" + frames(2)[2:],
        b"\x0a" + b"\xff" * 12,
        frames(2)[:2] + b"\x07" + frames(2)[3:],
        bytes(3 << 20),
        b"\x0a" * 99_999 + b"\x07",
    ],
    ids=["tag", "short", "long", "past end", "no size", "content", "zeros", "tags"],
)
def test_damaged_packet_costs_only_itself(query, damaged):
    result = query(HEAD + frames(1) + damaged + frames(3, 4, 5), SUMMARY)
    ((times, problems),) = result.rows
    assert times == "1 3 4 5"
    assert "proto_damaged_data=" in problems


def test_damaged_compressed_packet_costs_only_its_own(query):
    whole = deflated(*instants(2))[50]
    damaged = [{50: whole[:-3]}, {50: whole[:-1] + b"?"}, {133: b"junk"}, deflated({50: whole})]
    data = HEAD + trace(deflated(*instants(1)), *damaged, deflated(*instants(3)))
    assert query(data, SUMMARY).rows == [("1 3", "proto_damaged_compressed_packets=4")]


def test_damage_in_a_large_trace_does_not_depend_on_threads(query):
    block = frames(*range(1000, 3000))
    data = HEAD + b"\xff".join([block] * 100)
    sql = "SELECT count(*), (SELECT value FROM stats WHERE name = 'proto_damaged_data') FROM slice"
    for threads in "13":
        assert query(data, sql, "--threads", threads).rows == [(200_000, 99)]


def test_text_after_a_blank_line_is_not_taken_for_packets():
    assert "Unknown trace type" in shell.failure("\n\nnotes that are no trace at all\n")


@pytest.mark.parametrize("case", CASES)
def test_mutations_neither_crash_nor_lose_what_follows(query, case):
    """Each copy is changed at random. A packet after them all must still be read."""
    rng = random.Random(case)
    original = trace(*CASES[case])
    copies = []
    for _ in range(150):
        copy = bytearray(original)
        for _ in range(rng.randrange(1, 6)):
            copy[rng.randrange(len(copy))] = rng.choice([rng.randrange(256), rng.randrange(8)])
        copies.append(bytes(copy))
    ending = trace(*[{10: 1, 89: {1: 1, 2: 1}}] * 2000)
    sql = "SELECT str_value FROM metadata WHERE name = 'trace_uuid'"
    uuid = query(HEAD + b"".join(copies) + ending, sql).value
    assert uuid == "00000000-0000-0001-0000-000000000001"
