"""Ftrace bundles give the rows in recorded/, which are Perfetto's, and damage is counted."""

import random
from pathlib import Path

import pytest

from tests.support.protobuf import packed, trace
from tests.support.shell import query

DUMP = """SELECT * FROM (
  SELECT printf('run %d %d %d %d %s %d', ts, dur, cpu, tid, end_state, priority) AS line
  FROM sched JOIN thread USING (utid)
  UNION ALL SELECT printf('state %d %d %d %s %s %s %s %s %s', s.ts, s.dur, tid, s.state, s.io_wait,
    s.blocked_function, s.waker_utid, w.ts, s.irq_context)
  FROM thread_state s JOIN thread USING (utid) LEFT JOIN thread_state w ON w.id = s.waker_id
  UNION ALL SELECT printf('thread %d %d %s %s %s %s', utid, tid, name, start_ts, end_ts, upid)
  FROM thread
  UNION ALL SELECT printf('process %d %d %s %s', upid, pid, name, parent_upid) FROM process
  UNION ALL SELECT printf('event %d %s %d %s %s', ts, name, utid, key, display_value)
  FROM ftrace_event JOIN args USING (arg_set_id)) ORDER BY 1"""


def bundle(cpu, *events, extra=None):
    """Each event is its time, its tid, its number and its fields."""
    listed = [{1: ts, 2: tid, number: fields} for ts, tid, number, fields in events]
    return {1: {1: cpu, 2: listed, **(extra or {})}}


def switch(ts, prev, state, following):
    return ts, prev, 4, {1: f"t{prev}", 2: prev, 4: state, 5: f"t{following}", 6: following, 7: 120}


COMPACT = {
    5: ["a", "b"],
    **{1: packed([10, 10, 10, 10]), 2: packed([0, 1, 128, 256]), 3: packed([1, 2, 3, 2])},
    **{4: packed([120] * 4), 6: packed([0, 1, 1, 1]), 7: packed([5, 30]), 8: packed([1, 2])},
    **{9: packed([0, 0]), 10: packed([99, 99]), 11: packed([0, 1]), 12: packed([0, 8])},
}
SYMBOLS = {10: 1, 13: 1, 12: {26: {1: 7, 2: "io_schedule"}}}
DESCRIPTOR = {1: 65536, 2: {1: "described", 2: {1: "size", 3: 1, 5: 3}}}
TRACES = {
    "wakings": trace(
        bundle(0, switch(10, 0, 0, 1), switch(20, 1, 2, 2), (30, 2, 20, {1: "t1", 2: 1})),
        bundle(1, (35, 0, 24, {1: 1, 2: 7, 3: 1}), switch(40, 0, 0, 1), switch(50, 9, 1, 0))
        | SYMBOLS,
    ),
    "compact": trace({45: {1: {1: "Linux", 3: "5.10.1"}}}, bundle(0, extra={4: COMPACT})),
    "lifetimes": trace(
        bundle(
            0,
            (10, 5, 235, {1: 6, 2: "worker", 3: 0x10000}),
            (20, 6, 235, {1: 7, 2: "child", 3: 0}),
            (30, 7, 236, {1: 7, 3: "renamed"}),
            (40, 5, 240, {2: 7}),
            (50, 5, 235, {1: 7, 2: "again", 3: 0}),
        ),
        {8: 60, 2: {2: {1: 5, 3: 4}}},
    ),
    "windows": trace(
        {8: 15, 69: {2: 1}},
        bundle(0, *[(ts, 2, 20, {1: "t", 2: ts}) for ts in (10, 20, 30)], extra={10: 25}),
    ),
    "ties": trace(
        bundle(0, switch(10, 0, 0, 1), switch(30, 1, 1, 0), switch(40, 0, 0, 3)),
        bundle(1, switch(20, 0, 0, 2), (30, 2, 20, {1: "t1", 2: 1}), (40, 2, 20, {1: "t3", 2: 3})),
    ),
    "clock": trace(bundle(0, switch(10, 0, 0, 1), extra={5: 3, 6: 100, 7: 1100})),
    "generic": trace(
        bundle(0, (1, 1, 327, {1: "named", 2: {1: "n", 4: -1}}), (2, 1, 65536, {1: 9})),
        bundle(1, extra={11: DESCRIPTOR}),
    ),
}


@pytest.mark.parametrize("name", TRACES)
def test_rows_are_perfettos(name):
    recorded = (Path(__file__).parent / "recorded" / f"{name}.txt").read_text().splitlines()
    assert [line.rstrip() for (line,) in query(TRACES[name], DUMP).rows] == recorded


def test_no_raw_keeps_scheduling():
    sql = "SELECT (SELECT count(*) FROM ftrace_event) AS a, (SELECT count(*) FROM sched) AS b"
    assert query(TRACES["compact"], sql, "--no-ftrace-raw").rows == [(0, 3)]


@pytest.mark.parametrize(
    ("packet", "stat"),
    [
        (bundle(0, (1, 1, 1000, {1: 1})), "ftrace_unknown_events"),
        (bundle(0, (1, 1, 65536, {1: 1})), "ftrace_generic_descriptor_errors"),
        (bundle(1 << 30), "ftrace_bundle_tokenizer_errors"),
        (bundle(0, extra={3: 1}), "ftrace_cpu_has_data_loss"),
        (bundle(0, extra={5: 1}), "ftrace_unknown_clock"),
        (bundle(0, extra={4: COMPACT | {5: "a"}}), "compact_sched_has_parse_errors"),
        ({34: {1: 2, 9: 4}}, "ftrace_parse_errors"),
    ],
)
def test_problems_are_counted(packet, stat):
    assert query(trace(packet), f"SELECT value FROM stats WHERE name = '{stat}'").value == 1


def test_damage_spares_the_packets_before_it():
    rng = random.Random(1)
    for _ in range(60):
        damaged = bytearray(b"".join(TRACES.values()))
        for _ in range(6):
            damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        first = trace(bundle(3, (1 << 40, 1, 327, {1: "intact"})))
        sql = "SELECT count(*) FROM ftrace_event WHERE name = 'intact'"
        assert query(first + damaged, sql).value == 1
