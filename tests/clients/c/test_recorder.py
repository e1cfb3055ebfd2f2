"""The recorder's traces, as the real binary reads them."""

import subprocess

import pytest

from tests.support.compiler import compile_program
from tests.support.shell import TIMEOUT_S, query

LIMIT = 16384
PROBLEMS = "SELECT name FROM stats WHERE value AND severity != 'info'"


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    sources = "tests/clients/c/recording.c", "clients/c/tracespool_recorder.c"
    program = compile_program(tmp_path_factory.mktemp("recorder") / "recording", *sources)
    return lambda *arguments: subprocess.check_output([program, *arguments], timeout=TIMEOUT_S)


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "trace.pftrace"


def test_threads_keep_their_own_slices_while_others_flush(recording, trace):
    recording("threads", trace)
    slices = query(
        trace,
        """SELECT p.name AS process, t.name AS thread, s.name, depth,
                  extract_arg(s.arg_set_id, 'debug.by'), count(*), min(dur) >= 0
           FROM slice s JOIN thread_track k ON k.id = track_id JOIN thread t USING (utid)
           JOIN process p USING (upid) GROUP BY 1, 2, 3, 4, 5 ORDER BY 2, 4""",
    )
    assert slices.rows == [
        ("recording", thread, name, depth, thread if name == "inner" else None, 5000, 1)
        for thread in "abcd"
        for depth, name in enumerate(["outer", "inner", "mark"])
    ]
    counters = """SELECT t.id, name, count(*), sum(value)
                  FROM counter JOIN process_counter_track t ON t.id = track_id GROUP BY 1"""
    assert [row[1:] for row in query(trace, counters).rows] == [("round", 20000, 2 * 5000**2)]
    assert query(trace, PROBLEMS).rows == []


def test_a_thread_inherits_nothing_from_an_ended_one(recording, trace):
    recording("brief", trace)
    sql = "SELECT count(*), count(DISTINCT track_id), max(depth), max(dur) FROM slice"
    assert query(trace, sql).rows == [(300, 300, 0, -1)]


def test_texts_of_any_size_and_a_cut_between_characters(recording, trace):
    recording("texts", trace)
    sizes = [min(size, LIMIT) for size in (*range(1, 141), *range(16340, LIMIT + 2))]
    sql = """SELECT length(name), substr(name, -1), extract_arg(arg_set_id, 'debug.' || name) = name
             FROM slice ORDER BY id"""
    expected = [(size, "x", has_arg) for size in sizes for has_arg in (1, None)]
    assert query(trace, sql).rows == [*expected, (LIMIT - 1, "x", None)]


def test_each_name_is_one_counter(recording, trace):
    recording("counters", trace)
    sql = """SELECT name, min(value), max(value)
             FROM counter JOIN counter_track t ON t.id = track_id GROUP BY t.id ORDER BY 3 DESC"""
    assert query(trace, sql).rows == [(f"c{i}", -i - 200, -i) for i in range(200)]


def test_a_failed_sink_is_reported_and_harms_no_other_recorder(recording, trace):
    assert recording("failures", trace) == b"whole 0 after 2 calls\n"
    assert query(trace, "SELECT name, count(*) FROM slice GROUP BY 1").rows == [("kept", 5000)]


def test_what_was_flushed_outlives_the_process(recording, trace):
    recording("crash", trace)
    assert query(trace, "SELECT name FROM slice").rows == [("flushed",)]
    assert query(trace, PROBLEMS).rows == []


def test_a_file_that_cannot_be_written_turns_recording_off(recording, tmp_path):
    assert recording("threads", tmp_path / "absent/trace") == b"No such file or directory\n"


def test_traces_of_two_processes_share_a_timeline(recording, tmp_path):
    for name in "ab":
        recording("counters", tmp_path / name)
    sql = "SELECT count(DISTINCT upid), count(*) FROM process_counter_track"
    assert query(tmp_path, sql).rows == [(2, 400)]
