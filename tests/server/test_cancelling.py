"""The three ways to stop a query, on SQLite and on the direct path."""

import pytest

from tests.support import protobuf
from tests.support.rpc_client import Daemon, Method, Stdio, Stop, cancel_frame, query_frame
from tests.support.rpc_samples import (
    COUNTING,
    ENDLESS_ROWS,
    ONE_ROW_THEN_ENDLESS,
    eventually,
    slices,
)

# The direct path takes only work that grows with the rows, so it is repeated to make it endless.
SUMS = ", ".join(f"sum(ts % {i + 7} % 101 % 53 % 29 % 13)" for i in range(60))
DIRECT = f"SELECT {SUMS} FROM slice"
ENDLESS = {"sqlite": COUNTING + "SELECT count(*) FROM n", "direct": f"{DIRECT};" * 300}
on_both_paths = pytest.mark.parametrize("sql", ENDLESS.values(), ids=ENDLESS.keys())


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("cancelling") / "trace.json"
    path.write_bytes(slices(*["same"] * 100000))
    return path


@pytest.fixture
def daemon():
    with Daemon() as started:
        yield started


def await_work(child):
    start = child.cpu_s()
    eventually(lambda: child.cpu_s() - start > 0.03)


def test_the_sums_are_on_the_direct_path(query):
    assert query(slices("a"), "EXPLAIN PATH " + DIRECT).rows[0][0] == "direct"


@on_both_paths
def test_a_cancel_stops_the_query_and_keeps_the_session(trace, sql):
    with Stdio(trace) as client:
        assert client.query("CREATE TABLE kept AS SELECT 7").error is None
        client.send(query_frame(sql))
        await_work(client)
        client.send(cancel_frame())
        answer = client.receive_answer()
        assert answer.stop_reason == Stop.CANCELLED and "cancelled" in answer.error
        assert client.receive()[3] == [Method.CANCEL]
        assert client.query("SELECT * FROM kept").rows == [(7,)]


@on_both_paths
def test_a_disconnect_stops_the_query(trace, sql):
    with Daemon(trace) as daemon:
        with daemon.http("mine") as client:
            assert client.query("CREATE TABLE kept AS SELECT 7").error is None
            client.send(query_frame(sql))
            await_work(daemon)
        with daemon.http("mine") as client:
            assert client.query("SELECT * FROM kept").rows == [(7,)]
        eventually(lambda: daemon.metric('queries_total{outcome="cancelled"}') == 1)


@pytest.mark.parametrize("sql", [ENDLESS["sqlite"], DIRECT, ENDLESS_ROWS], ids=[*ENDLESS, "rows"])
def test_a_timeout_stops_the_query(trace, sql):
    with Stdio(trace, "--query-timeout", "5ms") as client:
        client.send(query_frame(sql))
        answer = client.receive_answer()
        assert answer.stop_reason == Stop.TIMED_OUT and "0.005 s (--query-timeout)" in answer.error
        eventually(lambda: client.query("SELECT 1").error is None)


def test_a_cancel_passes_the_queue_and_reaches_no_later_query(daemon):
    with daemon.websocket() as client:
        client.send(query_frame(ENDLESS["sqlite"]) * 3 + cancel_frame() + query_frame("SELECT 1"))
        assert [client.receive_answer().stop_reason for _ in range(3)] == [Stop.CANCELLED] * 3
        assert client.receive()[3] == [Method.CANCEL]
        assert client.receive_answer().rows == [(1,)]


def test_a_cancel_with_an_id_stops_that_query_alone(daemon):
    with daemon.websocket() as client:
        client.send(query_frame(ENDLESS["sqlite"], 1) + query_frame("SELECT 2", 2))
        client.send(query_frame("SELECT 3", 3))
        for byte in cancel_frame(3) + cancel_frame(1):
            client.send(bytes([byte]))
        assert client.receive_answer().stop_reason == Stop.CANCELLED
        assert client.receive_answer().rows == [(2,)]
        assert client.receive_answer().stop_reason == Stop.CANCELLED


def test_a_cancel_over_http_reaches_only_its_session_and_id(daemon):
    with daemon.http("a") as busy, daemon.http("a") as same, daemon.http("b") as other:
        busy.send(query_frame(COUNTING + "SELECT zeroblob(100000) FROM n", 5))
        other.request("/cancel").read()
        same.request("/cancel", protobuf.field(1, 6)).read()
        busy.receive()
        for _ in range(200):  # More than was already on its way.
            assert b"cancelled" not in busy.receive()[203][0]
        same.request("/cancel", protobuf.field(1, 5)).read()
        assert busy.receive_answer().stop_reason == Stop.CANCELLED
        assert busy.query("SELECT 1").rows == [(1,)]


def test_a_cancel_also_stops_a_query_that_waits_for_its_turn(daemon):
    with daemon.http() as busy, daemon.http() as waiting, daemon.http() as other:
        busy.send(query_frame(ONE_ROW_THEN_ENDLESS))
        busy.receive()
        waiting.send(query_frame("SELECT 1", 9))
        cancelled = 'queries_total{outcome="cancelled"}'
        eventually(lambda: other.send(cancel_frame(9)) or daemon.metric(cancelled) == 1)
        assert waiting.receive_answer().stop_reason == Stop.CANCELLED
        assert daemon.metric(cancelled) == 1


@pytest.mark.parametrize("kind", ["TABLE", "PERFETTO TABLE"])
def test_a_cancelled_statement_leaves_nothing_behind(kind):
    with Stdio() as client:
        client.send(query_frame(f"CREATE {kind} t AS {ONE_ROW_THEN_ENDLESS}"))
        await_work(client)
        client.send(cancel_frame())
        assert client.receive_answer().stop_reason == Stop.CANCELLED
        client.receive()
        assert client.query(f"CREATE {kind} t AS SELECT 1 AS i; SELECT * FROM t").rows == [(1,)]
