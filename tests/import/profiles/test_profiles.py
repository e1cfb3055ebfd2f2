"""Each format that has stacks gives Perfetto's rows, and fills profile_sample."""

import random
from pathlib import Path

import pytest

from tests.support import shell
from tests.support.profiles import (
    CASES,
    CLOCKS,
    heap_dump,
    perf_sample,
    pprof,
    start,
    v8_node,
    v8_profile,
)
from tests.support.protobuf import trace
from tests.support.shell import failure, query

HERE = Path(__file__).parent
PROBLEMS = "SELECT name, value FROM stats WHERE value != 0 AND severity != 'info' ORDER BY name"
LEAVES = """profile_sample s LEFT JOIN stack_profile_callsite c ON c.id = s.callsite_id
LEFT JOIN stack_profile_frame f ON f.id = c.frame_id"""
WEIGHTS = f"SELECT f.name, event, weight, unit FROM {LEAVES} ORDER BY s.id"


@pytest.mark.parametrize("case", CASES)
def test_rows_are_those_recorded_from_perfetto(case, tmp_path):
    path = tmp_path / "trace"
    path.write_bytes(CASES[case])
    done = shell.run("-q", HERE / "dump.sql", path)
    assert done.stdout.decode() == (HERE / "recorded" / f"{case}.csv").read_text()


def test_file_for_the_cut_test_holds_every_perfetto_case():
    cases = (CASES[name] for name in ("perf_samples", "chrome_samples", "heap", "names"))
    assert (HERE / "all_cases.pftrace").read_bytes() == b"".join(cases)


@pytest.mark.parametrize("case", CASES)
def test_source_is_the_trace_type(case):
    sql = """SELECT DISTINCT source = str_value FROM profile_sample, metadata
    WHERE name = 'trace_type'"""
    assert query(CASES[case], sql).value == 1


@pytest.mark.parametrize("case", CASES)
def test_damage_never_crashes(case, tmp_path):
    chance = random.Random(case)
    for _ in range(12):
        data = bytearray(CASES[case])
        for _ in range(3):
            data[chance.randrange(8, len(data))] = chance.randrange(256)
        (tmp_path / "trace").write_bytes(data[: chance.randrange(len(data) // 2, 2 * len(data))])
        done = shell.run("-q", HERE / "dump.sql", tmp_path / "trace")
        assert done.returncode == 0 or b"error: " in done.stderr


def test_pprof_has_a_sample_for_each_value_that_is_not_zero():
    assert query(CASES["pprof"], WEIGHTS).rows == [
        ("leaf", "cpu", 500, "nanoseconds"),
        ("leaf", "calls", 2, "count"),
        ("[unknown]", "cpu", -7, "nanoseconds"),
        ("main", "cpu", 1, "nanoseconds"),
        ("main", "calls", 1, "count"),
    ]


def test_damaged_pprof_records_cost_only_themselves():
    data = pprof(b"\x0a\x7f", {1: [55, 1], 2: [3, 0]}, {2: [4, 0]}) + b"\x12\x40cut"
    assert [row[::2] for row in query(data, WEIGHTS).rows] == [("main", 3), (None, 4)]
    assert query(data, PROBLEMS).rows == [("pprof_missing_location", 1), ("pprof_parse_failure", 2)]


def test_pprof_cut_before_its_strings_is_refused():
    assert "no table of strings" in failure(CASES["pprof"][:60])


def test_large_pprof_sample_is_whole():
    data = pprof({1: [1, 900] * 20000, 2: [1, 1]})
    assert query(data, "SELECT max(depth) FROM stack_profile_callsite").value == 39999


def test_perf_samples_weigh_what_their_counter_has_run():
    assert query(CASES["perf_samples"], WEIGHTS).rows == [
        ("work", "cpu-cycles", 100, "count"),
        (None, "cpu-cycles", 40, "count"),
        ("work", "cpu-clock", 1, "count"),
        ("script", "cpu-cycles", 250, "count"),
    ]


@pytest.mark.parametrize(
    ("timebase", "expected"),
    [
        ({4: 1, 2: 100}, ("cpu-clock", 10**7, "nanoseconds")),
        ({4: 2, 1: 64, 10: "faults"}, ("faults", 64, "count")),
    ],
)
def test_perf_samples_weigh_their_fixed_period(timebase, expected):
    data = trace(start(1, {59: {12: {1: timebase}}}), perf_sample(2000, {6: 5}))
    assert query(data, WEIGHTS).rows == [("work", *expected)]


def test_perf_sample_with_a_missing_stack_is_kept():
    data = trace(start(1), perf_sample(2000, {4: 99}))
    assert query(data, "SELECT ts, callsite_id FROM perf_sample").rows == [(2000, None)]
    assert query(data, PROBLEMS).rows == [("stackprofile_invalid_callstack_id", 1)]


def test_heap_profile_has_the_measures_of_go():
    sql = "SELECT event, unit, sum(weight) FROM profile_sample GROUP BY 1, 2 ORDER BY 1"
    assert query(CASES["heap"], sql).rows == [
        ("alloc_objects", "count", 7),
        ("alloc_space", "bytes", 138),
        ("inuse_objects", "count", 1),
        ("inuse_space", "bytes", 8),
    ]


def test_lost_and_shrinking_heap_dumps_are_counted():
    dumps = [heap_dump(index, 10 + index, [{1: 1, 2: size}]) for index, size in [(0, 9), (2, 5)]]
    data = trace(CLOCKS, start(1), *dumps, heap_dump(3, 30, [{1: 1, 2: 50}], {6: 1}))
    assert query(data, "SELECT size FROM heap_profile_allocation").value == 9
    assert query(data, PROBLEMS).rows == [
        ("heapprofd_malformed_packet", 1),
        ("heapprofd_missing_packet", 1),
        ("heapprofd_non_finalized_profile", 1),
    ]


def test_v8_node_may_come_before_its_parent():
    data = v8_profile(([v8_node(2, "leaf", parent=1)], [2], [1]), ([v8_node(1, "root")], [], []))
    assert query(data, f"SELECT ts, f.name, depth FROM {LEAVES}").rows == [(101000, "leaf", 1)]


def test_v8_cycles_and_missing_nodes_cost_only_their_samples():
    nodes = [v8_node(1, "good"), v8_node(2, "a", parent=3), v8_node(3, "b", parent=2)]
    data = v8_profile((nodes, [2, 1, 9], [1, 1, 1]))
    assert query(data, WEIGHTS).rows == [("good", "samples", 1, "count")]
    assert query(data, PROBLEMS).rows == [
        ("legacy_v8_cpu_profile_invalid_callsite", 2),
        ("legacy_v8_cpu_profile_invalid_sample", 2),
    ]
