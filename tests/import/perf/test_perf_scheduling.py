"""Tracepoints, and the two ways in which a recording tells who ran."""

import struct

import pytest

from tests.support import perf_data as p
from tests.support.shell import query

TRACEPOINT = p.Event(p.USUAL | p.RAW, type=2, config=300)
COMMON = struct.pack("<HBBi", 300, 9, 0, 10)
RUNS = "SELECT ts, dur, cpu, tid, end_state FROM sched JOIN thread USING (utid) ORDER BY ts"
ARGS = "SELECT key, display_value FROM ftrace_event JOIN args USING (arg_set_id)"
SWITCH_FORMAT = p.tracing_data(
    "sched",
    "sched_switch",
    300,
    [
        "char prev_comm[16];8;16;0",
        "pid_t prev_pid;24;4;1",
        "long prev_state;28;8;1",
        "char next_comm[16];36;16;0",
        "pid_t next_pid;52;4;1",
        "int next_prio;56;4;1",
    ],
)


def switch(ts, prev, state, following):
    raw = COMMON + struct.pack("<16siq16sii", b"a", prev, state, b"b", following, 120)
    return TRACEPOINT.sample(ts, pid=prev, cpu=1, period=1, raw=raw)


@pytest.mark.parametrize("write", [p.as_file, p.as_pipe])
def test_the_fields_of_a_tracepoint_become_args(write):
    fields = [
        "short small;8;2;1",
        "u8 address[2];10;2;0",
        "__data_loc char[] path;12;4;0",
        "__rel_loc char[] near;16;4;0",
        "u64 large;20;8;0",
        "char name[4];28;4;0",
    ]
    raw = COMMON + struct.pack("<h2B4HQ4s", -2, 127, 0, 32, 3, 15, 2, 2**63, b"full") + b"/x\0y\0"
    features = {1: p.tracing_data("made", "up", 300, fields)}
    trace = write([TRACEPOINT], [TRACEPOINT.sample(5, cpu=2, period=1, raw=raw)], features)
    assert dict(query(trace, ARGS).rows) == {
        "small": "-2",
        "address[0]": "127",
        "address[1]": "0",
        "path": "/x",
        "near": "y",
        "large": str(2**63),
        "name": "full",
    }
    sql = "SELECT ts, e.name, cpu, tid, common_flags FROM ftrace_event e JOIN thread USING (utid)"
    assert query(trace, sql).rows == [(5, "up", 2, 10, 9)]
    assert query(trace, "SELECT event, weight FROM profile_sample").rows == [("made:up", 1)]


@pytest.mark.parametrize(
    ("declared", "key"),
    [
        ("const char * n", "n"),
        ("const char *const * n", "n"),
        ("struct page *n", "n"),
        ("unsigned long long n", "n"),
        ("__u8 n[sizeof(struct in6_addr)]", "n[0]"),
        ("u32 n[((1 | 2) > 4 ? 1 : 2)]", "n[0]"),
    ],
)
def test_the_ways_in_which_kernels_declare_fields(declared, key):
    features = {1: p.tracing_data("made", "9p_up", 300, [declared + ";8;8;0"])}
    trace = p.as_file([TRACEPOINT], [TRACEPOINT.sample(5, raw=COMMON + p.words(7))], features)
    assert dict(query(trace, ARGS).rows)[key] == "7"


@pytest.mark.parametrize("features", [{}, {1: SWITCH_FORMAT}, {1: SWITCH_FORMAT[:-40]}])
def test_a_tracepoint_that_cannot_be_decoded_is_still_a_sample(features):
    trace = p.as_file([TRACEPOINT], [TRACEPOINT.sample(5, raw=COMMON)], features)
    result = query(trace, "SELECT count(*), (SELECT count(*) FROM ftrace_event) FROM perf_sample")
    assert result.rows == [(1, 0)]
    assert ": 1, first at ts 5 (perf_tracepoint_unknown_format)" in result.stderr


def test_sched_switch_fills_sched_by_the_states_of_its_kernel():
    records = [switch(10, 1, 1, 2), switch(30, 2, 0x100, 1), switch(70, 1, 2, 2)]
    records += [TRACEPOINT.switch(11, 2, "in", 1, wide=True)]
    trace = p.as_file([TRACEPOINT], records, {1: SWITCH_FORMAT, 4: p.sized("5.10.0")})
    assert query(trace, RUNS).rows == [
        (10, 20, 1, 2, "R+"),
        (30, 40, 1, 1, "D"),
        (70, -1, 1, 2, None),
    ]


@pytest.mark.parametrize("wide", [False, True])
def test_switch_records_fill_sched_and_thread_state(wide):
    event = p.Event()
    ways = [(10, "in", 0), (15, "preempted", 0), (17, "in", 1), (20, "out", 1), (40, "in", 0)]
    records = [event.switch(ts, 10, way, cpu, wide) for ts, way, cpu in ways]
    trace = p.as_file([event], [*records, event.exit(45, 10, 10)])
    assert query(trace, RUNS).rows == [
        (10, 5, 0, 10, "R+"),
        (17, 3, 1, 10, "S"),
        (40, 5, 0, 10, "X"),
    ]
    assert query(trace, "SELECT state, dur, cpu FROM thread_state").rows == [
        ("Running", 5, 0),
        ("R+", 2, None),
        ("Running", 3, 1),
        ("S", 20, None),
        ("Running", 5, 0),
        ("X", -1, None),
    ]


def test_a_threads_own_switch_records_are_preferred_to_the_tracepoint():
    records = [
        TRACEPOINT.switch(5, 10, "in", 1),
        switch(9, 10, 1, 2),
        TRACEPOINT.switch(10, 10, "out", 1),
    ]
    trace = p.as_file([TRACEPOINT], records, {1: SWITCH_FORMAT})
    assert query(trace, RUNS).rows == [(5, 5, 1, 10, "S")]
    assert query(trace, "SELECT name FROM ftrace_event").value == "sched_switch"


def test_no_ftrace_raw_keeps_only_what_the_tracepoints_mean():
    trace = p.as_file([TRACEPOINT], [switch(10, 1, 1, 2)], {1: SWITCH_FORMAT})
    sql = "SELECT count(*), (SELECT count(*) FROM ftrace_event) FROM sched"
    assert query(trace, sql, "--no-ftrace-raw").rows == [(1, 0)]
