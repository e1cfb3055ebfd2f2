"""`ftrace_event` keeps every row and its args when they cross threads in many batches."""

import pytest

from tests.support.protobuf import trace
from tests.support.shell import query

COUNT = 30_000
PRINT = 3
EVENTS = "SELECT ts, cpu, input_id, extract_arg(arg_set_id, 'buf') FROM ftrace_event ORDER BY id"


def marker(ts):
    """Texts that repeat, texts that do not, and markers whose slices have args of their own."""
    return [f"B|7|name {ts % 11_000}", "E|7", f"S|7|async|{ts}", f"F|7|async|{ts - 1}"][ts % 4]


def capture(times):
    events = [{1: ts, 2: 7, PRINT: {2: marker(ts)}} for ts in times]
    return trace({1: {1: times.start % 2, 2: events}})


@pytest.mark.parametrize("threads", ["1", "3"])
def test_rows_and_args_arrive_in_order(threads):
    content = capture(range(0, COUNT, 2)) + capture(range(1, COUNT, 2))
    rows = query(content, EVENTS, "--threads", threads).rows
    assert rows == [(ts, ts % 2, 0, marker(ts)) for ts in range(COUNT)]


def test_other_tables_keep_their_args():
    sql = "SELECT ts, extract_arg(arg_set_id, 'cookie') FROM slice WHERE name = 'async' ORDER BY ts"
    assert query(capture(range(3000)), sql).rows == [(ts, ts) for ts in range(2, 3000, 4)]


def test_rows_of_interleaved_captures_know_their_own(tmp_path):
    even = tmp_path / "even.pb"
    even.write_bytes(capture(range(0, COUNT, 2)))
    rows = query(capture(range(1, COUNT, 2)), EVENTS, str(even)).rows
    assert rows == [(ts, ts % 2, ts % 2, marker(ts)) for ts in range(COUNT)]
