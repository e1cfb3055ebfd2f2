"""Each module gives the rows in recorded/MODULE.txt, which are Perfetto's.

A section's title starts with the name of its trace.
"""

import json
from pathlib import Path

import pytest

from tests.sql.library.phone_traces import APP, OTHER, TRACES
from tests.support.pprof_files import fields
from tests.support.recorded import sections_of
from tests.support.shell import query, run

RECORDED = [
    pytest.param(path.stem, title.split(":")[0], sql, rows, id=f"{path.stem}, {title}")
    for path in sorted(Path(__file__).with_name("recorded").glob("*.txt"))
    for title, (sql, rows) in sections_of(path).items()
]


@pytest.mark.parametrize(("module", "trace", "sql", "rows"), RECORDED)
def test_rows_are_those_recorded_from_perfetto(module, trace, sql, rows, tmp_path):
    (tmp_path / "trace").write_bytes(TRACES[trace])
    done = run("-Q", f"INCLUDE PERFETTO MODULE {module}; {sql}", tmp_path / "trace")
    assert done.stdout.decode().strip() == rows, done.stderr.decode()


def test_a_frame_with_no_actual_timeline_keeps_to_its_own_process():
    """Perfetto has no upid for these, and mixes in the times of other processes' frames."""
    sql = """INCLUDE PERFETTO MODULE android.frames.timeline;
        SELECT frame_id, ts, dur, pid FROM android_frames JOIN process USING (upid)
        WHERE actual_frame_timeline_count = 0 ORDER BY ts"""
    assert query(TRACES["frames"], sql).rows == [(11, 12, 4, OTHER), (13, 40, 18, APP)]


def test_an_ancestor_that_two_matches_share_is_given_once():
    spans = [("outer", 0, 9), ("inner", 1, 2), ("inner", 4, 2)]
    events = [{"ph": "X", "name": name, "ts": ts, "dur": dur} for name, ts, dur in spans]
    sql = """INCLUDE PERFETTO MODULE slices.stack; SELECT name
        FROM ancestor_slice_by_stack((SELECT stack_id FROM slice_with_stack_id WHERE depth = 1))"""
    assert query(json.dumps(events).encode(), sql).rows == [("outer",), ("inner",), ("inner",)]


def weights_of(profile):
    """From each stack, root first, to its value. The profile's numbers each fit in one byte."""
    top = fields(profile)
    names = {f[1][0]: top[6][f[2][0]].decode() for f in map(fields, top[5])}
    frames = {at[1][0]: names[fields(at[4][0])[1][0]] for at in map(fields, top[4])}
    return {
        " > ".join(frames[i] for i in reversed(sample[1][0])): sample[2][0][0]
        for sample in map(fields, top[2])
    }


@pytest.mark.parametrize(
    ("graph", "recorded"),
    [
        ("outgoing_graph(2)", {"binder:1 > app.two.plus > ILight > set": 6}),
        (
            "incoming_graph(2)",
            {
                "app.one": 0,
                "app.one > IPower > boost": 26,
                "app.one > IWindow > hide": 0,
                "app.one > IWindow > one": 6,
                "app.one > IWindow > resize": 6,
                "app.two.plus > IAudio > mute": 0,
            },
        ),
        ("graph(0, 0, -900, -900)", {"app.one > system_server": 32}),
    ],
)
def test_binder_graphs_are_those_recorded_from_perfetto(graph, recorded):
    sql = f"INCLUDE PERFETTO MODULE android.binder; SELECT pprof FROM android_binder_{graph}"
    assert weights_of(query(TRACES["calls"], sql).value) == recorded
