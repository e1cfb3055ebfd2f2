"""--time-range keeps the rows of the whole trace that overlap the window, with their values."""

import pytest

from tests.support import android_packets, protobuf, shell
from tests.support.whole_trace import all_tables, chrome_trace, kernel_trace

REFERENCES = {
    "slice": {"id": "slice", "slice_id": "slice", "parent_id": "slice"},
    "flow": {"slice_out": "slice", "slice_in": "slice"},
    "thread_state": {"id": "thread_state", "waker_id": "thread_state"},
}


def overlaps(row, start, end):
    ts, dur = row["ts"], row.get("dur") or 0
    return ts < end and (ts >= start or dur == -1 or ts + dur > start)


def with_args(tables):
    """Puts the args themselves in place of the ids of their sets."""
    sets = {}
    for arg in tables.pop("args"):
        sets.setdefault(arg["arg_set_id"], []).append((arg["key"], arg["display_value"]))
    for rows in tables.values():
        for row in rows:
            row.update({key: sets.get(row[key]) for key in row if key.endswith("arg_set_id")})
    return tables


def cropped(whole, start, end):
    """The documented rule, applied to the whole trace's rows."""
    kept = dict(whole)
    for name in ("slice", "sched", "thread_state", "ftrace_event"):
        kept[name] = [row for row in whole[name] if overlaps(row, start, end)]
    in_force = {r["track_id"]: r["id"] for r in whole["counter"] if r["ts"] <= start}.values()
    kept["counter"] = [
        r for r in whole["counter"] if r["id"] in in_force or overlaps(r, start, end)
    ]
    ids = {name: {row["id"]: i for i, row in enumerate(kept[name])} for name in REFERENCES}
    kept["flow"] = [
        r for r in whole["flow"] if {r["slice_in"], r["slice_out"]} <= ids["slice"].keys()
    ]
    for name in ("slice", "sched", "thread_state", "ftrace_event", "counter", "flow"):
        links = REFERENCES.get(name, {}).items()
        kept[name] = [
            {**row, "id": i, **{column: ids[to].get(row[column]) for column, to in links}}
            for i, row in enumerate(kept[name])
        ]
    (bounds,) = whole["trace_bounds"]
    clamped = {"start_ts": max(start, bounds["start_ts"]), "end_ts": min(end, bounds["end_ts"])}
    kept["trace_bounds"] = [{**bounds, **clamped}]
    return kept


@pytest.fixture(scope="module", params=["0", "1ms"])
def captures(tmp_path_factory, request):
    """Two captures, shifted alike or not: the folder, its flags and all its rows."""
    folder = tmp_path_factory.mktemp("captures")
    (folder / "a.json").write_text(chrome_trace(2500))
    (folder / "b.txt").write_text(kernel_trace(3500))
    flags = (
        "--boots",
        "same",
        "--clock-offset=a.json=1ms",
        f"--clock-offset=b.txt={request.param}",
    )
    return folder, flags, with_args(all_tables(folder, *flags))


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("6ms:12.5ms", 6_000_000, 12_500_000),
        ("11028000:11028001", 11_028_000, 11_028_001),
        ("23001us:", 23_001_000, 2**63),
        (":2000000", -(2**63), 2_000_000),
        ("-1s:1m", -(10**9), 60 * 10**9),
    ],
)
def test_the_rows_are_those_of_the_whole_trace(captures, text, start, end):
    folder, flags, whole = captures
    found = with_args(all_tables(folder, *flags, f"--time-range={text}"))
    assert found["slice"] and found["sched"] and found["counter"]
    for name, rows in cropped(whole, start, end).items():
        assert found[name] == rows, name


def test_the_args_of_rows_that_are_cut_are_not_stored():
    sql = "SELECT int_value FROM args WHERE key = 'args.serial' ORDER BY 1"
    rows = shell.query(chrome_trace(1000), sql, "--time-range", "5ms:5.02ms").rows
    assert rows == [(497,), (498,), (499,), (500,)]


def test_frames_keep_the_ids_of_their_slices():
    trace = protobuf.trace(*android_packets.janky_frames())
    sql = """SELECT f.ts, f.dur, f.name, f.jank_type FROM actual_frame_timeline_slice f
             JOIN slice s USING (id, ts, dur, track_id) ORDER BY id"""
    whole = shell.query(trace, sql).rows
    start = whole[len(whole) // 2][0]
    kept = [row for row in whole if overlaps({"ts": row[0], "dur": row[1]}, start, 2**63)]
    assert 0 < len(kept) < len(whole)
    assert shell.query(trace, sql, "--time-range", f"{start}:").rows == kept


def test_a_window_outside_the_trace_says_where_the_trace_is():
    sql = "SELECT (SELECT count(*) FROM slice), start_ts, end_ts FROM trace_bounds"
    result = shell.query(chrome_trace(10), sql, "--time-range", "0:1us")
    assert result.rows == [(0, 0, 0)]
    assert "outside the trace, whose times go from 5000 to 128000" in result.stderr


@pytest.mark.parametrize("text", ["", "5", "1:2:3", "2s:1s", "1s:1s", "1.5:2", "a:", ":1e9"])
def test_a_bad_range_is_refused(text):
    assert "--time-range" in shell.failure("[]", "SELECT 1", f"--time-range={text}")
