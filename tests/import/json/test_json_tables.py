"""What each kind of JSON event becomes. every_phase.expected holds Perfetto v58.2's output."""

import json
from pathlib import Path

import pytest

from tests.support.recorded import sections_of
from tests.support.shell import query, run

TRACE = Path(__file__).with_name("every_phase.json")
RECORDED = sections_of(TRACE.with_suffix(".expected"))
THREAD_OF_SLICE = """slice JOIN thread_track ON track_id = thread_track.id
    JOIN thread USING (utid) JOIN process USING (upid)"""


def trace_of(*events):
    return json.dumps([{"pid": 1, "tid": 1, **event} for event in events])


@pytest.mark.parametrize("title", RECORDED)
def test_tables_match_perfetto(title):
    sql, rows = RECORDED[title]
    assert run("-Q", sql, TRACE).stdout.decode().strip() == rows


def test_without_complete_events_ties_keep_the_order_of_the_file():
    trace = trace_of(
        {"ph": "B", "name": "outer", "ts": 1},
        {"ph": "B", "name": "empty", "ts": 2},
        {"ph": "E", "ts": 2},
        {"ph": "E", "ts": 3},
    )
    assert query(trace, "SELECT name, dur, depth FROM slice").rows == [
        ("outer", 2000, 0),
        ("empty", 0, 1),
    ]


def test_an_end_precedes_a_complete_event_that_comes_later_in_the_file():
    trace = trace_of(
        {"ph": "B", "name": "before", "ts": 1},
        {"ph": "E", "ts": 2},
        {"ph": "X", "name": "after", "ts": 2, "dur": 1},
    )
    assert query(trace, "SELECT name, dur, depth FROM slice").rows == [
        ("before", 1000, 0),
        ("after", 1000, 0),
    ]


def test_ids_keep_their_values_and_names_get_numbers():
    owners = [(1, 2**47), (1, 2**47 + 2**32), (-1, -7), ("GPU", "stream"), ("CPU", "stream")]
    trace = trace_of(*({"ph": "i", "ts": 1, "pid": pid, "tid": tid} for pid, tid in owners))
    sql = (
        f"SELECT pid, process.name AS p, tid, thread.name FROM {THREAD_OF_SLICE} ORDER BY slice.id"
    )
    assert query(trace, sql).rows == [
        (1, None, 2**47, None),
        (1, None, 2**47 + 2**32, None),
        (-1, None, -7, None),
        (2**32, "GPU", 2**32 + 1, "stream"),
        (2**32 + 2, "CPU", 2**32 + 1, "stream"),
    ]


@pytest.mark.parametrize(
    ("first", "second"), [("job-a", "job-b"), (2**64 - 1, 2**64 - 2), ("0xffffffffffffffff", "0xf")]
)
def test_flows_are_told_apart_by_any_id(first, second):
    trace = trace_of(
        *(
            {"ph": "X", "ts": ts, "dur": 0.5, "bind_id": flow, direction: True}
            for ts, (flow, direction) in enumerate(
                [(first, "flow_out"), (second, "flow_out"), (second, "flow_in"), (first, "flow_in")]
            )
        )
    )
    assert query(trace, "SELECT slice_out, slice_in FROM flow").rows == [(1, 2), (0, 3)]


def test_ids_may_be_written_as_reals():
    trace = trace_of(
        {"ph": "b", "ts": 1, "pid": 3.0, "id2": {"local": 7.0}},
        {"ph": "e", "ts": 2, "pid": 3, "id2": {"local": 7}},
    )
    assert query(trace, "SELECT dur FROM slice").value == 1000


def test_many_overlapping_slices_each_get_a_track_and_free_it():
    wave = [{"ph": "X", "ts": start + i, "dur": 100} for start in (0, 1000) for i in range(70)]
    sql = "SELECT count(*), count(DISTINCT track_id), max(depth) FROM slice"
    assert query(trace_of(*wave), sql).rows == [(140, 70, 0)]


def test_what_is_not_imported_is_counted():
    events = trace_of(
        {"ph": "P", "ts": 1},
        {"ph": "O", "ts": 1},
        {"ph": "S", "ts": 1},
        {"ph": "T", "name": "Running", "ts": 1, "dur": 1, "args": {"cpu": 10**6}},
    )
    trace = f'{{"systemTraceEvents": {{"name": "ETW"}}, "traceEvents": {events}}}'
    assert query(trace, "SELECT name, value FROM stats WHERE value > 0 ORDER BY name").rows == [
        ("json_parser_failure", 1),
        ("json_system_trace_skipped", 1),
        ("json_unsupported_phase", 3),
    ]
