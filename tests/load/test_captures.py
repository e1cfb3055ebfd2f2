"""Several captures share one timeline, and those of one boot share their processes."""

import json

import pytest

from tests.support import shell
from tests.support.protobuf import trace

S = 1_000_000_000
WALL = 1_700_000_000 * S
REALTIME, MONOTONIC, BOOTTIME = 1, 3, 6
SLICES = "SELECT name, ts, input_id FROM slice ORDER BY id"
INPUTS = "SELECT offset_ns, alignment, machine_id FROM trace_input"


def chrome(name, *times_ns, pid=7, **top):
    events = [
        {"ph": "X", "name": name, "ts": ts // 1000, "dur": 5, "pid": pid, "tid": pid}
        for ts in times_ns
    ]
    return json.dumps({"traceEvents": events, **top}).encode()


def perfetto(name, ts, clocks, pid=7):
    """An instant on the boot clock, after a snapshot of these clocks."""
    snapshot = {6: {1: [{1: clock, 2: value} for clock, value in clocks.items()]}}
    thread = {60: {1: 1, 4: {1: pid, 2: pid}}, 10: 1}
    return trace(snapshot, thread, {8: ts, 10: 1, 11: {9: 3, 11: 1, 23: name}})


@pytest.fixture
def load(tmp_path):
    def query(files, sql, *flags):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        *others, last = (tmp_path / name for name in files)
        result = shell.query(last, sql, *flags, *map(str, others))
        rows = [
            tuple(v.replace(f"{tmp_path}/", "") if isinstance(v, str) else v for v in row)
            for row in result.rows
        ]
        return rows, result.stderr.replace(f"{tmp_path}/", "")

    return query


def test_wall_stamps_meet_a_clock_snapshot(load):
    files = {
        "a.json": chrome("json", WALL + 1 * S, WALL + 3 * S),
        "b.pb": perfetto("proto", 102 * S, {BOOTTIME: 100 * S, REALTIME: WALL}),
    }
    rows, stderr = load(files, SLICES)
    assert rows == [("json", 101 * S, 0), ("proto", 102 * S, 1), ("json", 103 * S, 0)]
    assert stderr == ""
    how = "wall clock, from timestamps the size of Unix times, against b.pb"
    assert load(files, INPUTS)[0] == [(100 * S - WALL, how, 0), (0, "reference", 0)]
    assert load(files, "SELECT start_ts FROM trace_bounds")[0] == [(101 * S,)]


@pytest.mark.parametrize(
    ("second_wall", "processes", "second_ts"),
    [(WALL + 900 * S + 1000, 1, 1001 * S), (WALL + 5000 * S, 2, 5101 * S)],
)
def test_the_time_of_boot_tells_boots_apart(load, second_wall, processes, second_ts):
    files = {
        "a.pb": perfetto("a", 101 * S, {BOOTTIME: 100 * S, REALTIME: WALL}),
        "b.pb": perfetto("b", 1001 * S, {BOOTTIME: 1000 * S, REALTIME: second_wall}),
    }
    assert load(files, SLICES) == ([("a", 101 * S, 0), ("b", second_ts, 1)], "")
    count = "SELECT count(*), count(DISTINCT machine_id) FROM process WHERE pid = 7"
    assert load(files, count)[0] == [(processes, processes)]


def test_a_capture_without_a_clock_loads_with_a_warning(load):
    files = {"a.json": chrome("a", 5000), "b.json": chrome("b", 6000)}
    rows, stderr = load(files, SLICES)
    assert rows == [("a", 5000, 0), ("b", 6000, 1)]
    assert "b.json: cannot be aligned" in stderr and "--clock-offset" in stderr
    assert load(files, "SELECT count(*) FROM process WHERE pid = 7")[0] == [(2,)]
    assert load(files, "SELECT count(*) FROM process WHERE pid = 7", "--boots=same")[0] == [(1,)]


@pytest.mark.parametrize(
    ("duration", "ns"),
    [("0", 0), ("-2us", -2000), ("1.000000001s", S + 1), ("+1h30m", 5400 * S), ("-1s", -S)],
)
def test_an_offset_is_added(load, duration, ns):
    files = {"a.json": chrome("a", 5000), "b.json": chrome("b", 6000)}
    flag = f"--clock-offset=a.json={duration}"
    assert load(files, "SELECT ts FROM slice WHERE name = 'a'", flag) == ([(5000 + ns,)], "")
    assert load(files, INPUTS, flag)[0] == [(ns, "--clock-offset", 0), (0, "reference", 1)]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--clock-offset=trace=5", "with a unit"),
        ("--clock-offset=trace=99999999999h", "with a unit"),
        ("--clock-offset=5s", "FILE=DURATION"),
        ("--clock-offset=other=5s", "not among the inputs"),
        ("--boots=some", "same or separate"),
        ("--year=99", "from 1970"),
        ("--max-expanded=big", "needs a size"),
    ],
)
def test_bad_flags_are_named(flag, message):
    assert message in shell.failure(chrome("a", 5000), "SELECT 1", flag)


def test_captures_of_one_thread_do_not_disturb_each_other(load):
    def spans(name, start):
        pair = [("B", start), ("E", start + 10)]
        events = [{"ph": ph, "name": name, "ts": ts, "pid": 1, "tid": 1} for ph, ts in pair]
        return json.dumps(events).encode()

    sql = "SELECT s.name, dur, depth, utid, t.input_id FROM slice s JOIN thread_track t "
    rows, _ = load(
        {"a": spans("a", 1), "b": spans("b", 5)}, sql + "ON t.id = track_id", "--boots=same"
    )
    assert rows == [("a", 10000, 0, 1, 0), ("b", 10000, 0, 1, 1)]


def test_many_rows_keep_their_input_and_order(load):
    files = {
        "even": chrome("even", *range(20_000, 100_020_000, 20_000)),
        "odd": chrome("odd", *range(20_000, 100_020_000, 20_000)),
    }
    sql = """SELECT name, input_id, count(*), sum(ts != 20000 + id * 10000), sum(dur)
             FROM slice GROUP BY 1, 2"""
    rows, _ = load(files, sql, "--clock-offset=odd=10us")
    assert rows == [("even", 0, 5000, 0, 25_000_000), ("odd", 1, 5000, 0, 25_000_000)]


def test_problems_name_their_input(load):
    files = {"good": chrome("a", 5000), "bad": b'[{"ph":"E","ts":1,"pid":1,"tid":1}]'}
    sql = "SELECT trace_id FROM stats WHERE name = 'slice_end_without_begin' AND value = 1"
    rows, stderr = load(files, sql, "--clock-offset=bad=0")
    assert rows == [(1,)]
    assert "bad: Slice ends that match no open slice: 1" in stderr


def test_the_input_column_is_hidden():
    assert "input_id" not in shell.query(chrome("a", 5000), "SELECT * FROM slice").records[0]
