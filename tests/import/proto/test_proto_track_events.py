"""Track events give the rows that Perfetto gives, however they are packed."""

from pathlib import Path

import pytest
import zstandard

from tests.support import shell
from tests.support.protobuf import field, packed, trace
from tests.support.track_events import (
    CASES,
    CLEARED,
    INSTANT,
    deflated,
    event,
    interned,
    legacy,
    packet,
    snapshot,
    thread,
    track,
)

HERE = Path(__file__).parent
PROBLEMS = "SELECT name, value FROM stats WHERE value != 0 AND severity != 'info' ORDER BY name"


def zstd(*packets):
    return {133: zstandard.compress(trace(*packets))}


PACKINGS = {
    "plain": lambda packets: trace(*packets),
    "deflate": lambda packets: trace(deflated(*packets[:3]), packets[3], deflated(*packets[4:])),
    "zstd": lambda packets: trace(zstd(*packets[:2]), zstd(*packets[2:])),
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("case", CASES)
def test_rows_are_those_recorded_from_perfetto(case, packing, tmp_path):
    path = tmp_path / "trace"
    path.write_bytes(PACKINGS[packing](CASES[case]))
    done = shell.run("-q", HERE / "dump.sql", path)
    assert done.stdout.decode() == (HERE / "recorded" / f"{case}.csv").read_text()


def test_repeated_numbers_may_be_packed(query):
    data = trace(
        packet(None, {**CLEARED, 12: {1: interned("a", "b")}}),
        track(2, "count", counter={8: {}}),
        event(1, INSTANT, 1, "x", lists={3: packed([1, 2]), 31: packed([2]), 12: packed([7])}),
    )
    assert query(data, "SELECT category, value FROM slice, counter").rows == [("a,b", 7.0)]


def test_more_extra_counters_than_tracks_drop_the_event(query):
    data = trace(track(2, counter={8: {}}), event(1, INSTANT, 1, extra={12: [1, 2], 31: 2}))
    assert query(data, PROBLEMS).rows == [("track_event_extra_counter_track_uuid_mismatch", 1)]


def test_json_annotation_may_be_a_bare_number(query):
    data = trace(event(1, INSTANT, 1, annotation={4: {10: "n", 9: "12"}}))
    assert query(data, "SELECT extract_arg(arg_set_id, 'debug.n') FROM slice").value == 12


def test_step_keeps_the_lane_of_an_older_async_slice(query):
    steps = [("S", 1), ("T", 1), ("S", 2), ("F", 1), ("F", 2)]
    events = [legacy(10 * i, phase, "a", {6: id}) for i, (phase, id) in enumerate(steps, 1)]
    rows = query(trace(*events), "SELECT ts, dur, depth FROM slice WHERE dur").rows
    assert rows == [(10, 30, 0), (30, 20, 0)]


def test_what_is_not_imported_is_counted(query):
    data = trace(
        packet(None, {**CLEARED, 36: b"sync marker"}),
        thread(1, 10, 11),
        packet(1, {900: {1: "unknown"}}),
        event(2, INSTANT, 1, "kept", extension={5000: 1}),
        legacy(3, "N", "object", {}),
    )
    assert query(data, "SELECT name FROM slice").rows == [("kept",)]
    assert query(data, PROBLEMS).rows == [
        ("proto_unknown_packets", 1),
        ("track_event_not_imported", 1),
        ("unknown_extension_fields", 1),
    ]


def test_unknown_packet_moves_an_incremental_clock(query):
    data = trace(
        snapshot({1: 6, 2: 1000}, {1: 64, 2: 0, 3: 1}),
        packet(5, {58: 64, 900: {}}),
        event(2, INSTANT, 1, outer={58: 64}),
    )
    assert query(data, "SELECT ts FROM slice").value == 1007


def test_clock_that_goes_back_is_routed_around(query):
    data = trace(
        snapshot({1: 6, 2: 1000}, {1: 1, 2: 500}),
        snapshot({1: 6, 2: 1000}, {1: 3, 2: 100}),
        snapshot({1: 200, 2: 10}, {1: 1, 2: 500}),
        snapshot({1: 200, 2: 10}, {1: 3, 2: 300}),
        event(11, INSTANT, 1, outer={58: 200}),
        snapshot({1: 6, 2: 2000}, {1: 1, 2: 400}),
        event(12, INSTANT, 1, outer={58: 200}),
    )
    assert query(data, "SELECT ts FROM slice").rows == [(1001,), (1202,)]


def test_annotation_nested_without_end_costs_only_itself(query):
    deep = field(4, 1)
    for _ in range(3000):
        deep = field(12, deep)
    annotations = [field(10, "deep") + deep, {10: "k" * 2000, 12: [{4: 1}]}, {10: "ok", 4: 1}]
    data = trace(event(1, INSTANT, 1, annotations={4: annotations}))
    assert query(data, "SELECT key FROM slice JOIN args USING (arg_set_id)").rows == [("debug.ok",)]
    assert query(data, PROBLEMS).rows == [("track_event_parser_errors", 2)]


def test_track_nested_without_end_costs_only_itself(query):
    tracks = [track(uuid, "t", uuid - 1) for uuid in range(1, 301)]
    data = trace(*tracks, event(1, INSTANT, 50, "shallow"), event(2, INSTANT, 300, "deep"))
    assert query(data, "SELECT name FROM slice").rows == [("shallow",)]
    assert "track_event_track_hierarchy_too_deep" in dict(query(data, PROBLEMS).rows)


def test_async_slice_names_the_thread_that_began_it(query):
    data = trace(
        legacy(1, "b", "handed over", {6: 1, 18: 10, 19: 11}),
        legacy(2, "e", "handed over", {6: 1, 18: 10, 19: 12}),
    )
    sql = """SELECT tid, dur FROM slice
        JOIN thread ON utid = extract_arg(slice.arg_set_id, 'legacy_event.passthrough_utid')"""
    assert query(data, sql).rows == [(11, 1)]
