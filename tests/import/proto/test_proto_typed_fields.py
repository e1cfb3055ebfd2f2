"""Typed fields of track events become args, by descriptors from anywhere."""

import gzip
import random
from pathlib import Path

import pytest

from tests.support import shell
from tests.support.protobuf import field, message, trace
from tests.support.rpc_client import Method, Stdio
from tests.support.track_events import packet
from tests.support.typed_events import (
    APP,
    CASES,
    declared,
    described,
    descriptor_set,
    extension,
    typed,
)

HERE = Path(__file__).parent
ARGS = "SELECT key, display_value FROM slice JOIN args USING (arg_set_id) ORDER BY ts, key"
PROBLEMS = "SELECT name, value FROM stats WHERE value != 0 AND severity != 'info' ORDER BY name"
NODE = typed(1, {9000: {1: 7}})


@pytest.mark.parametrize("case", CASES)
def test_rows_are_those_recorded_from_perfetto(case, tmp_path):
    path = tmp_path / "trace"
    path.write_bytes(trace(*CASES[case]))
    done = shell.run("-q", HERE / "dump.sql", path)
    recorded = HERE / "recorded" / f"{case.removeprefix('late_')}.csv"
    assert done.stdout.decode() == recorded.read_text()


def test_reset_supplies_descriptors_until_the_next_reset():
    with Stdio() as client:
        client.call(Method.RESET, {107: {7: [b"\x0a\x7f", b"", APP]}})
        for _ in range(2):
            client.load([trace(NODE)])
            assert client.query(ARGS).rows == [("node.id", "7")]
            assert client.query(PROBLEMS).rows == [("extra_parsing_descriptors_error", 1)]
        client.call(Method.RESET)
        client.load([trace(NODE)])
        assert client.query(ARGS).rows == []
        assert client.query(PROBLEMS).rows == [("unknown_extension_fields", 1)]


def test_type_may_be_described_after_the_field_that_has_it(query):
    outer = descriptor_set("outer", {7: extension(9100, "far", "message", ".app.Node")})
    data = trace(described(outer), typed(1, {9100: {4: [1, 2]}}), described(APP))
    assert query(data, ARGS).rows == [("far.size[0]", "1"), ("far.size[1]", "2")]


def test_trace_adds_to_a_built_in_type_but_does_not_change_it(query):
    fields = [declared(1, "renamed", "string"), declared(9, "added", "bool")]
    newer = descriptor_set("perfetto.protos", {4: {1: "ChromeUserEvent", 2: fields}})
    assert query(trace(described(newer), typed(1, {25: {1: "a", 9: 1}})), ARGS).rows == [
        ("chrome_user_event.action", "a"),
        ("chrome_user_event.added", "true"),
    ]


def test_every_kind_of_number_may_be_packed(query):
    kinds = descriptor_set(
        "p", {7: [extension(9100, "s[]", "sint32"), extension(9101, "b[]", "bool")]}
    )
    rows = query(trace(described(kinds), typed(1, {9100: b"\1\2", 9101: b"\1"})), ARGS).rows
    assert rows == [("b[0]", "true"), ("s[0]", "-1"), ("s[1]", "1")]


def test_bad_field_costs_only_itself(query):
    bad = {9000: {1: "no number", 2: [5, b"\x08"], 4: b"\x80", 3: 1}, 9002: "kept"}
    data = trace(described(APP), typed(1, bad))
    assert query(data, ARGS).rows == [("label[0]", "kept"), ("node.color[0]", "GREEN")]
    assert query(data, PROBLEMS).rows == [("track_event_parser_errors", 4)]


@pytest.mark.parametrize("late", [False, True])
def test_message_nested_without_end_costs_only_itself(query, late):
    deep = field(1, 1)
    for _ in range(3000):
        deep = field(2, deep)
    packets = [described(APP), typed(1, {9000: deep, 9002: "kept"})]
    data = trace(*(packets[::-1] if late else packets))
    assert query(data, ARGS).rows == [("label[0]", "kept")]
    assert query(data, PROBLEMS).rows == [("track_event_parser_errors", 1)]


def nested_types(depth):
    declaration = b""
    for _ in range(depth):
        declaration = message({1: "T", 3: declaration or None})
    return descriptor_set("deep", {4: declaration})


@pytest.mark.parametrize(
    "descriptor",
    [
        lambda: {1: APP[:-3]},
        lambda: {1: nested_types(2000)},
        lambda: {1: descriptor_set("p", {7: extension(9100, "x", "message", "Missing")})},
        lambda: {2: gzip.compress(APP)[:-9]},
        lambda: {2: gzip.compress(bytes(65 << 20), 1)},
    ],
    ids=["cut", "deep", "unresolved", "cut gzip", "huge gzip"],
)
def test_bad_descriptor_costs_only_itself(query, descriptor):
    data = trace(packet(None, {72: descriptor()}), described(APP), NODE)
    assert query(data, ARGS).rows == [("node.id", "7")]
    assert query(data, PROBLEMS).rows == [("extension_descriptor_errors", 1)]


def test_damaged_descriptors_lose_no_event(query):
    seeded = random.Random(3)
    start, _, *events = CASES["extensions"]
    for _ in range(30):
        damaged = bytearray(APP)
        for _ in range(3):
            damaged[seeded.randrange(len(damaged))] = seeded.randrange(20)
        data = trace(start, described(bytes(damaged)), *events)
        assert query(data, "SELECT count(*) FROM slice").value == len(events) - 1
