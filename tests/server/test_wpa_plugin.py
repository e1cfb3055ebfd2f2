"""The requests of Microsoft's C# plugin for Windows Performance Analyzer."""

import pytest

from tests.support import protobuf
from tests.support.rpc_client import Answer, Daemon, Method, parse, text
from tests.support.shell import ROOT, query

EXAMPLE = ROOT / "docs/example-trace.json"
SLICE = "id, ts, dur, arg_set_id, track_id, name, type, category, parent_id"
FRAME = f"{SLICE}, display_frame_token, surface_frame_token, layer_name, upid"
TRACK = "id, type, name, source_arg_set_id"
COLUMNS = {
    "trace_bounds": "start_ts, end_ts",
    "clock_snapshot": "ts, clock_id, clock_name, clock_value, snapshot_id",
    "metadata": "name, key_type, int_value, str_value",
    "slice": SLICE,
    "args": "arg_set_id, flat_key, key, int_value, string_value, real_value, value_type",
    "thread": "utid, id, type, tid, name, start_ts, end_ts, upid, is_main_thread",
    "process": "upid, id, type, pid, name, start_ts, end_ts, parent_upid, uid, android_appid, "
    "cmdline, arg_set_id",
    "thread_track": f"{TRACK}, utid",
    "process_track": f"{TRACK}, upid",
    "track": TRACK,
    "sched_slice": "utid, ts, dur, cpu, end_state, priority",
    "raw": "ts, name, cpu, utid, arg_set_id",
    "android_logs": "ts, prio, tag, msg, utid",
    "counter": "ts, track_id, value",
    "counter_track": "id, name",
    "gpu_counter_track": "id, name",
    "cpu_counter_track": "id, name, cpu",
    "process_counter_track": "id, name, upid",
    "perf_sample": "id, type, ts, utid, cpu, cpu_mode, callsite_id, unwind_error, perf_session_id",
    "stack_profile_callsite": "id, type, depth, parent_id, frame_id",
    "stack_profile_frame": "id, type, name, mapping, rel_pc, symbol_set_id, deobfuscated_name",
    "stack_profile_mapping": "id, type, build_id, start, end, name, exact_offset, start_offset, "
    "load_bias",
    "stack_profile_symbol": "id, type, name, source_file, line_number, symbol_set_id",
    "expected_frame_timeline_slice": FRAME,
    "actual_frame_timeline_slice": f"{FRAME}, present_type, on_time_finish, gpu_composition, "
    "jank_type, prediction_type, jank_tag",
    "package_list": "id, type, package_name, uid, debuggable, profileable_from_shell, version_code",
}


def post(daemon, request):
    """One message with no `seq`, on a new connection. Returns the messages of the reply."""
    with daemon.http() as client:
        body = client.request("/rpc", protobuf.field(1, request)).read()
    return [parse(message) for message in parse(body)[1]]


def test_a_whole_load_by_the_plugin():
    with Daemon("-D", "-i", EXAMPLE) as daemon:
        answers = {}
        for table, columns in COLUMNS.items():
            (reply,) = post(daemon, {2: Method.STATUS})
            status = parse(reply[210][0])
            assert EXAMPLE.name in text(status, 1) and "Perfetto" in text(status, 2)
            sql = f"select {columns} from {table}"
            replies = post(daemon, {2: Method.QUERY, 103: {1: sql}})
            answer = Answer([result for reply in replies for result in reply[203]])
            assert (answer.error, answer.columns) == (None, columns.split(", "))
            answers[table] = answer.rows
    assert len(answers["trace_bounds"]) == 1
    assert answers["slice"] == query(EXAMPLE, f"SELECT {SLICE} FROM slice", "--no-direct").rows
    assert {row[6] for row in answers["slice"]} == {"slice"}


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT DISTINCT type FROM slice JOIN track t ON t.id = track_id", "thread_execution"),
        ("SELECT max(depth) < 0 AS type FROM slice WHERE 1 ORDER BY type", 0),
        ("SELECT type FROM (SELECT s.TYPE FROM slice s) WHERE type > 'a' GROUP BY type", "slice"),
        ("CREATE PERFETTO TABLE t AS SELECT type FROM thread LIMIT 1; SELECT * FROM t", "thread"),
    ],
)
def test_type_is_the_hidden_column_only_where_it_means_nothing_else(sql, value):
    assert query(EXAMPLE, sql).records == [{"type": value}]


def test_type_stays_out_of_sight():
    assert "type" not in query(EXAMPLE, "SELECT * FROM slice LIMIT 1").records[0]
    by_alias = query(EXAMPLE, "SELECT depth AS type FROM slice GROUP BY type").rows
    assert by_alias == query(EXAMPLE, "SELECT depth FROM slice GROUP BY depth").rows
