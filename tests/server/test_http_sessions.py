"""Several clients of one daemon: what they share, and that none holds up another."""

import http.client

import pytest

from tests.support.rpc_client import Daemon, Method, parse, query_frame
from tests.support.rpc_samples import (
    COUNTING,
    ENDLESS_ROWS,
    ONE_ROW_THEN_ENDLESS,
    SLICE_NAMES,
    eventually,
    slices,
)


@pytest.fixture
def daemon():
    # One listener: a second might start its thread after a test has counted them.
    with Daemon("--http-ip-address", "127.0.0.1", "--max-sessions", "8") as started:
        yield started


def sees_table(client):
    with client:
        return client.query("SELECT * FROM t").error is None


def test_who_shares_a_session(daemon):
    with daemon.http() as default, daemon.websocket() as own:
        assert default.plain_query("CREATE TABLE t(x)").error is None
        assert own.query("CREATE TABLE t(x)").error is None
        assert sees_table(daemon.http())
        assert not sees_table(daemon.http("named"))
        assert not sees_table(daemon.websocket())
        with daemon.http("named") as named:
            assert named.query("CREATE TABLE t(x)").error is None
        default.call(Method.RESTORE)
        assert sees_table(daemon.http("named")) and sees_table(own)
        assert not sees_table(daemon.http())


def test_named_sessions_have_a_limit(daemon):
    def ask(name):
        with daemon.http(name) as client:
            return client.query("SELECT 1").error

    assert [ask(f"s{i}") for i in range(8)] == [None] * 8
    assert "limit of 8 named sessions" in ask("another")
    assert ask("s3") is None and ask(None) is None
    with daemon.http("s3") as client:
        client.call(Method.RESTORE)
    assert ask("another") is None
    with daemon.http("x" * 129) as client:
        assert client.request("/query").status == 400


def test_a_running_query_holds_up_only_its_session(daemon):
    with daemon.http() as busy, daemon.http() as same, daemon.http("other") as other:
        busy.send(query_frame(ONE_ROW_THEN_ENDLESS))
        busy.receive()
        assert same.status()[3] == [14]
        assert other.query("SELECT 1").rows == [(1,)]
        busy.close()
        assert same.query("SELECT 2").rows == [(2,)]


@pytest.mark.parametrize("transport", ["http", "websocket"])
@pytest.mark.parametrize("sql", [ENDLESS_ROWS, ONE_ROW_THEN_ENDLESS], ids=["rows", "silent"])
def test_a_disconnect_stops_its_query(daemon, transport, sql):
    with daemon.http() as steady:
        steady.status()
        threads = daemon.thread_count()
        with getattr(daemon, transport)() as client:
            client.send(query_frame(sql))
            client.receive()
            assert daemon.thread_count() > threads
        eventually(lambda: daemon.thread_count() <= threads)


def test_a_stalled_reader_is_dropped_when_its_session_is_wanted(daemon):
    with daemon.http() as stalled, daemon.http() as waiting:
        stalled.send(query_frame(ENDLESS_ROWS))
        stalled.receive()
        assert waiting.query("SELECT 1").rows == [(1,)]
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            stalled.response.read()


def test_replacing_the_trace_breaks_no_running_query(daemon):
    name = "old" * 300
    with daemon.websocket() as reader, daemon.http() as writer:
        writer.load([slices(name)])
        reader.send(query_frame(COUNTING + "SELECT name FROM n CROSS JOIN slice LIMIT 20000"))
        first = reader.receive()[203]
        writer.load([slices("new")])
        answer = reader.receive_answer()
        answer.results[:0] = first
        assert answer.rows == [(name,)] * 20000
        assert reader.query(SLICE_NAMES).rows == [("new",)]


def test_an_upload_that_a_websocket_abandons_spoils_no_other(daemon):
    with daemon.websocket() as leaver:
        assert leaver.append(slices("half", "way")[:-30]) is None
    with daemon.http() as client:
        eventually(lambda: parse(client.call(Method.PROGRESS)[1202][0])[1] == [0])
        client.load([slices("whole")])
        assert client.query(SLICE_NAMES).rows == [("whole",)]
