"""Perfetto's scalar and table functions. Expected values were recorded from Perfetto."""

import json
import random

import pytest

from tests.support.protobuf import trace
from tests.support.shell import failure, query

EMPTY = "[]"


def event(name, ts, dur, tid=1, **more):
    return {"ph": "X", "name": name, "cat": "c", "ts": ts, "dur": dur, "pid": 1, "tid": tid, **more}


# root [ left [ leaf ] right ] on one thread. Flows: leaf -> worker, and task -> last.
SLICES = json.dumps(
    [
        event("root", 0, 100, args={"n": 1, "word": 'a"b', "yes": True}),
        event("left", 10, 30),
        event("leaf", 20, 10, bind_id="1", flow_out=True),
        event("worker", 35, 20, tid=2, bind_id="1", flow_in=True),
        event("task", 36, 5, tid=2, bind_id="2", flow_out=True),
        event("right", 50, 10),
        event("last", 200, 1, tid=3, bind_id="2", flow_in=True),
    ]
)


@pytest.mark.parametrize(
    "expression, value",
    [
        ("str_split('a::b::', '::', 1)", "b"),
        ("str_split('a::b::', '::', 2)", ""),
        ("str_split('a::b::', '::', 3)", None),
        ("str_split(12, '1', 0)", None),
        ("hash()", -3750763034362895579),
        ("hash('a', -5, 'b')", 8629892768840036486),
        ("'frame 12' REGEXP '\\d+$'", 1),
        ("'Frame' REGEXP '^f'", 0),
        ("NULL REGEXP 'a'", None),
        ("regexp('^f', 'Frame', 'i')", 1),
        ("regexp_extract('frame 12', ' (\\d)')", "1"),
        ("regexp_extract('abc', 'a(x?)')", "a"),
        ("regexp_extract('abc', 'z')", None),
        ("regexp_replace_simple('abcb', '(b)', '[$1$1$1$1]')", "a[bbbb]c[bbbb]"),
        ("regexp_replace_simple('abc', '(b)', '$&|$$|$2|$x')", "ab|$||$xc"),
        ("reverse('abc')", "cba"),
        ("demangle('_ZN3foo3barEv')", "foo::bar()"),
        ("demangle('main')", None),
        ("unhex(' 0XfF ')", 255),
        ("base64_encode(x'fbff')", "+/8="),
        ("base64_encode(x'')", ""),
        ("base64_decode('-_8')", b"\xfb\xff"),
        ("to_timecode(1234567890123)", "00:20:34 567 890 123"),
        ("to_monotonic(5)", None),
        ("cat_stacks('a', NULL, 'b')", bytes.fromhex("0a030a01620a030a0161")),
        ("extract_metadata('trace_type')", "json"),
        ("extract_metadata_for_trace(1, 'trace_type')", None),
        ("slice_is_ancestor(0, 2)", 1),
        ("slice_is_ancestor(1, 5)", 0),
        ("slice_is_ancestor(0, 99)", None),
        ("(SELECT value_at_max_ts(ts, id) FROM (SELECT * FROM slice ORDER BY name))", 6),
    ],
)
def test_value(expression, value):
    assert query(SLICES, f"SELECT {expression}").value == value


def test_reverse_keeps_characters_whole_and_rust_is_demangled():
    rows = query(EMPTY, "SELECT reverse('né'), demangle('_RNvC5crate4main')").rows
    assert rows == [("én", "crate::main")]


@pytest.mark.parametrize(
    "expression, words",
    [
        ("str_split('a', '', 0)", "delimiter must be a non-empty string"),
        ("str_split('a', ',', -1)", "non-negative integer"),
        ("hash(1, NULL)", "hash: argument 2 must be an integer or text, not NULL"),
        ("'a' REGEXP '('", "invalid pattern: missing closing parenthesis"),
        ("regexp('a', 'a', 'x')", "unknown flag"),
        ("printf('%.60cb', 'a') REGEXP '^(a|aa)+$'", "too costly"),
        ("regexp_extract('ab', '(a)(b)')", "more than one group"),
        ("unhex('8000000000000000')", "out of range"),
        ("base64_encode('text')", "base64_encode: argument 1 must be a blob"),
        ("base64_decode('a')", "not base64"),
        ("to_timecode(1.5)", "must be an integer"),
        ("stack_from_stack_profile_callsite(0)", "no row with id 0 in stack_profile_callsite"),
        ("experimental_profile('a')", "must be a stack"),
        ("experimental_profile(cat_stacks('a'), 'size')", "in threes"),
        ("* FROM ancestor_slice(99)", "ancestor_slice: no row with id 99"),
        ("* FROM descendant_slice('a')", "must be an integer"),
        ("* FROM following_flow", "argument 1 is missing"),
        ("* FROM perfetto_table_info('nothing')", "'nothing' not found"),
    ],
)
def test_error(expression, words):
    assert words in failure(SLICES, f"SELECT {expression}")


def test_a_pattern_may_change_from_row_to_row():
    sql = "SELECT sum(name REGEXP '^l'), sum('leaf' REGEXP name) FROM slice"
    assert query(SLICES, sql).rows == [(3, 1)]


def test_last_non_null_forgets_what_leaves_its_window():
    sql = """SELECT last_non_null(column2) OVER (ORDER BY column1 ROWS 1 PRECEDING)
             FROM (VALUES (1, NULL), (2, 'a'), (3, NULL), (4, NULL), (5, 2))"""
    assert query(EMPTY, sql).rows == [(None,), ("a",), ("a",), (None,), (2,)]


def test_clocks_follow_their_snapshots_and_stand_still_in_a_suspend():
    def snapshot(boot, monotonic):
        clocks = {6: boot, 3: monotonic, 1: 1_629_744_747_696_537_427 + boot}
        return {6: {1: [{1: clock, 2: value} for clock, value in clocks.items()]}}

    snapshots = trace(snapshot(1000, 100), snapshot(2000, 300))
    sql = "SELECT to_monotonic(column1) FROM (VALUES (0), (1100), (1900), (2050))"
    assert query(snapshots, sql).rows == [(100,), (200,), (300,), (350,)]
    assert query(snapshots, "SELECT to_realtime(1001), abs_time_str(1001)").rows == [
        (1_629_744_747_696_538_428, "2021-08-23T18:52:27.696538428")
    ]


def test_export_json_needs_file_access_and_writes_a_trace_that_loads(tmp_path):
    path = tmp_path / "out.json"
    export = f"SELECT export_json('{path}')"
    assert "--allow-sql-file-access" in failure(SLICES, export)
    assert not path.exists()

    others = [
        {"ph": "b", "name": "async", "cat": "c", "ts": 1.001, "pid": 1, "id2": {"local": "0x1"}},
        {"ph": "e", "name": "async", "cat": "c", "ts": 7, "pid": 1, "id2": {"local": "0x1"}},
        {"ph": "B", "name": "open", "cat": "c", "ts": 300, "pid": 1, "tid": 1},
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": 1, "args": {"name": "main"}},
        {"ph": "C", "name": "memory", "ts": 3, "pid": 1, "args": {"used": 2.5}},
    ]
    original = json.dumps(json.loads(SLICES) + others)
    query(original, export, "--allow-sql-file-access")
    sql = """SELECT ts, dur, name, category, depth FROM slice ORDER BY ts;
             SELECT key, display_value FROM slice JOIN args USING (arg_set_id) ORDER BY key;
             SELECT tid, name FROM thread WHERE name = 'main'; SELECT ts, value FROM counter"""
    assert query(path, sql).rows == query(original, sql).rows


@pytest.mark.parametrize(
    "sql, rows",
    [
        ("SELECT name FROM ancestor_slice(2)", [("root",), ("left",)]),
        ("SELECT name, depth FROM descendant_slice(0)", [("left", 1), ("leaf", 2), ("right", 1)]),
        ("SELECT id FROM descendant_slice(NULL)", []),
        ("SELECT id, slice_out, slice_in FROM following_flow(0)", [(0, 2, 3), (1, 4, 6)]),
        ("SELECT id, slice_out, slice_in FROM preceding_flow(6)", [(0, 4, 6), (1, 2, 3)]),
        ("SELECT slice_out, slice_in FROM directly_connected_flow(3)", [(2, 3)]),
        (
            "SELECT ts / 1000, dur / 1000, name FROM experimental_flat_slice(0, 150000) "
            "WHERE track_id = (SELECT track_id FROM slice WHERE id = 0) ORDER BY ts, dur",
            [
                (0, 0, None),
                (0, 10, "root"),
                (10, 10, "left"),
                (20, 10, "leaf"),
                (30, 10, "left"),
                (40, 10, "root"),
                (50, 10, "right"),
                (60, 40, "root"),
                (100, 50, None),
            ],
        ),
        (
            "SELECT name, layout_depth FROM slice "
            "JOIN experimental_slice_layout((SELECT group_concat(id) FROM track)) "
            "USING (id) ORDER BY id",
            [
                ("root", 0),
                ("left", 1),
                ("leaf", 2),
                ("worker", 3),
                ("task", 4),
                ("right", 1),
                ("last", 0),
            ],
        ),
        (
            "CREATE PERFETTO TABLE t AS SELECT id, -id AS m, parent_id, name FROM slice;"
            "SELECT name, col_type, nullable, sorted FROM perfetto_table_info('t')",
            [
                ("id", "id", 0, 0),
                ("m", "int32", 0, 3),
                ("parent_id", "uint32", 1, 3),
                ("name", "string", 0, 3),
                ("_auto_id", "id", 0, 0),
            ],
        ),
    ],
)
def test_table_function(sql, rows):
    assert query(SLICES, sql).rows == rows


def test_ancestors_and_descendants_agree_with_parent_id():
    """Enough slices that the first calls scan and the later ones use an index."""
    rng = random.Random(3)
    events, depths = [], [0] * 40
    for ts in range(6000):
        tid = rng.randrange(len(depths))
        begins = depths[tid] == 0 or rng.random() < 0.45
        depths[tid] += 1 if begins else -1
        events.append({"ph": "B" if begins else "E", "name": "s", "ts": ts, "pid": 1, "tid": tid})
    slices = json.dumps(events)
    parents = dict(query(slices, "SELECT id, parent_id FROM slice").rows)
    pairs = []
    for inner, outer in parents.items():
        while outer is not None:
            pairs.append((outer, inner))
            outer = parents[outer]
    assert len(pairs) > 3000
    down = "SELECT s.id AS a, d.id FROM slice s, descendant_slice(s.id) d"
    up = "SELECT a.id AS a, s.id FROM ancestor_slice(s.id) a, slice s"
    assert sorted(query(slices, down).rows) == sorted(query(slices, up).rows) == sorted(pairs)


def test_a_table_function_may_be_filtered_with_or():
    trace = json.dumps([{"ph": "B", "name": "s", "ts": ts, "pid": 1, "tid": 1} for ts in range(4)])
    sql = "SELECT id FROM ancestor_slice(3) WHERE id = 0 OR id = 2 ORDER BY id"
    assert query(trace, sql).rows == [(0,), (2,)]
