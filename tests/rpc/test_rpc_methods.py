"""The methods, and the shape of their replies, over every transport of the framed stream."""

import gzip

import pytest

from tests.support.rpc_client import (
    Answer,
    Daemon,
    Method,
    Stdio,
    batch_cells,
    frame,
    parse,
    query_frame,
    text,
)
from tests.support.rpc_samples import COUNTING, ONE_ROW_THEN_ENDLESS, SLICE_NAMES, slices


@pytest.fixture(params=["stdio", "http", "websocket"])
def client(request):
    if request.param == "stdio":
        with Stdio() as stdio:
            yield stdio
    else:
        with Daemon() as daemon, getattr(daemon, request.param)() as connected:
            yield connected


def test_every_type_of_cell(client):
    answer = client.query(
        "SELECT NULL AS a, -9223372036854775808 AS a, 1.5 AS r, 'é' AS t, '' AS e,"
        " x'00ff' AS b, x'' AS z, 'cut' || char(0) || 'here' AS n"
    )
    assert answer.columns == ["a", "a", "r", "t", "e", "b", "z", "n"]
    assert answer.rows == [(None, -(2**63), 1.5, "é", "", b"\0\xff", b"", "cut")]


def test_batches_are_full_and_only_the_first_reply_has_the_header(client):
    answer = client.query(COUNTING + "SELECT i, -i, 'row ' || i FROM n LIMIT 20000")
    assert answer.rows == [(i, -i, f"row {i}") for i in range(1, 20001)]
    assert 131_000 < max(map(len, answer.batches)) <= 131_072
    first, *later = (set(parse(result)) for result in answer.results)
    assert first == {1, 3, 4, 5, 6, 7}
    assert later and all(fields == {3, 7} for fields in later)


def test_a_script_returns_its_last_result(client):
    answer = client.query("SELECT 1; CREATE TABLE t AS SELECT 7 AS x; SELECT x FROM t; -- end")
    assert (answer.columns, answer.rows) == (["x"], [(7,)])
    assert (answer.merged[4], answer.merged[5]) == ([3], [2])
    assert "SELECT x FROM t" in text(answer.merged, 6)
    assert client.query("SELECT 1; DROP TABLE t").columns == []
    nothing = client.query("SELECT 1 AS x WHERE 0")
    assert (nothing.columns, nothing.rows) == (["x"], [])


def test_errors_end_with_a_last_batch(client):
    assert client.query(" -- nothing").error == "No valid SQL to run"
    assert "no such table: absent" in client.query("CREATE TABLE t(x); SELECT * FROM absent").error
    assert client.query("SELECT count(*) FROM t").rows == [(0,)]
    for method, field in ((Method.QUERY, 203), (Method.STATEMENT, 219)):
        (result,) = client.call(method)[field]
        answer = Answer([result] if field == 203 else parse(result)[1])
        assert answer.is_complete and "argument is missing" in answer.error


def test_rows_before_a_late_error_are_sent(client):
    answer = client.query(COUNTING + "SELECT iif(i < 3, i, abs(-9223372036854775805 - i)) FROM n")
    assert [cell for batch in answer.batches for cell in batch_cells(batch)] == [1, 2]
    assert "integer overflow" in answer.error


def test_a_row_that_waits_is_sent_without_filling_its_batch(client):
    client.send(query_frame(ONE_ROW_THEN_ENDLESS))
    first = Answer(client.receive()[203])
    assert batch_cells(first.batches[0]) == [1] and not first.is_complete


def run_statement(client, sql, offset):
    result = parse(client.call(Method.STATEMENT, {115: {1: sql, 2: offset}})[219][0])
    return Answer(result[1]), result[2][0], bool(result[3][0])


def test_statements_run_one_at_a_time(client):
    sql, offset, seen = "SELECT 'a;b'; /* ; */ CREATE TABLE t(x); SELECT 2; -- end", 0, []
    while True:
        answer, offset, executed = run_statement(client, sql, offset)
        seen.append(answer.rows)
        if not executed:
            break
    assert seen == [[("a;b",)], [], [(2,)], []]
    answer, _, executed = run_statement(client, "SELECT nope", 0)
    assert "nope" in answer.error and not executed
    assert "out of range" in run_statement(client, "SELECT 1", 9)[0].error


def test_status_follows_the_trace(client):
    status = client.status()
    assert (status[1], status[3]) == ([b""], [14]) and text(status, 2).startswith("Perfetto v")
    client.load([slices("a")])
    assert text(client.status(), 1) == "Unnamed trace (0 MB)"
    assert client.call(Method.RESET)[3] == [Method.RESET]
    assert text(client.status(), 1) == ""
    assert client.query(SLICE_NAMES).rows == []


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_trace_can_be_appended_in_any_pieces(client, pack):
    trace = pack(slices("a", "b"))
    client.load(trace[i : i + 7] for i in range(0, len(trace), 7))
    assert client.query(SLICE_NAMES).rows == [("a",), ("b",)]
    assert "already finalized" in client.finalize()


def test_restore_keeps_the_trace_and_append_replaces_it(client):
    client.load([slices("old")])
    assert client.query("CREATE TABLE t(x)").error is None
    assert client.call(Method.RESTORE)[3] == [Method.RESTORE]
    assert client.query("CREATE TABLE t(x); " + SLICE_NAMES).rows == [("old",)]
    client.load([slices("new")])
    assert client.query("CREATE TABLE t(x); " + SLICE_NAMES).rows == [("new",)]


def test_a_failed_load_leaves_the_daemon_usable(client):
    client.append(b"\xff\xfe\xfd not a trace" * 1000)
    assert "(ERR:fmt)" in client.finalize()
    assert client.call(Method.RESTORE)[3] == [Method.RESTORE]
    assert client.query("SELECT 1").rows == [(1,)]
    client.load([slices("good")])
    assert client.query(SLICE_NAMES).rows == [("good",)]


def test_other_methods_never_look_successful(client):
    error_fields = {5: (205, 2), 15: (214, 3), 16: (215, 2)}
    error_fields |= {17: (216, 2), 18: (217, 6), 19: (218, 1), 21: (220, 2)}
    for method, (result, error) in error_fields.items():
        reply = client.call(method)
        assert reply[3] == [method]
        assert "does not support" in text(parse(reply[result][0]), error)
    reply = client.call(6)
    assert reply[4] == [6] and "does not support" in text(reply, 1000)
    for method in (0, 4, 12, 14, 999):
        reply = client.call(method)
        assert reply[3] == reply[4] == [method]


def test_requests_may_be_joined_or_cut_anywhere(client):
    client.send(b"".join(frame(Method.STATUS, seq=seq) for seq in (5, 6, 0, 9)))
    assert [client.receive()[1] for _ in range(4)] == [[0], [1], [2], [3]]
    for byte in query_frame("SELECT '" + "x" * 130 + "'"):
        client.send(bytes([byte]))
    assert client.receive_answer().rows == [("x" * 130,)]


def test_a_request_out_of_order_is_fatal(client):
    client.send(frame(Method.STATUS, seq=1) + frame(Method.STATUS, seq=3))
    client.receive()
    assert text(client.receive(), 5) == "RPC request out of order. Expected 2, got 3 (ERR:rpc_seq)"
    if isinstance(client, Stdio):
        assert client.query("SELECT 1").rows == [(1,)]
    else:
        with pytest.raises(EOFError):
            client.receive()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"hello", "starts with 0x0A, not 0x68"),
        (b"\x0a\x81\x80\x80\x20", "over the limit of 64 MiB"),
        (b"\x0a" + b"\xff" * 11, "length is not a varint"),
        (b"\x0a\x02\x0a\x7f", "not valid protobuf"),
    ],
)
def test_a_bad_frame_is_named_and_ends_the_stream(client, data, cause):
    client.send(frame(Method.STATUS) + data)
    assert client.receive()[210]
    message = text(client.receive(), 5)
    assert message.startswith("RPC framing error") and cause in message
    with pytest.raises(EOFError):
        client.receive()
