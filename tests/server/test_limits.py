"""The limits of docs/remote.md. Frames, bodies and sessions are tested with the protocol."""

import contextlib
import gzip
import select

import pytest

from tests.support.rpc_client import Daemon, Http, Method, Stdio, Stop, frame, query_frame
from tests.support.rpc_samples import COUNTING, ENDLESS_ROWS, eventually, slices

ROWS = COUNTING + "SELECT i, printf('%01000d', i) AS s FROM n"
HEAD = b"POST /parse HTTP/1.1\r\nHost: localhost\r\n"


def is_closed(connection):
    """Waits a little. The daemon must have sent nothing."""
    with contextlib.suppress(ConnectionError):
        return bool(select.select([connection], [], [], 0.02)[0]) and not connection.recv(1)
    return True


def test_connections():
    def status():
        with daemon.http() as client:
            response = client.request("/status")
            return response.status, response.read()

    with Daemon("--max-connections", "2") as daemon, daemon.http() as first:
        first.status()
        with daemon.websocket():
            assert status() == (503, b"the limit of 2 connections is reached (--max-connections)\n")
            assert first.query("SELECT 1").rows == [(1,)]
        eventually(lambda: status()[0] == 200)


def test_silent_sockets_crowd_no_one_out():
    with Daemon("--max-connections", "1") as daemon, contextlib.ExitStack() as stack:
        silent = [stack.enter_context(daemon.connect()) for _ in range(260)]
        with daemon.http() as client:
            assert client.query("SELECT 1").rows == [(1,)]
        eventually(lambda: is_closed(silent[0]))


def test_idle_sessions_expire_and_free_their_place():
    with Daemon("--session-timeout", "100ms", "--max-sessions", "1") as daemon:
        with daemon.http("a") as named, daemon.http() as default, daemon.websocket() as own:
            for client in (default, own, named):
                assert client.query("CREATE TABLE t(x)").error is None
            eventually(lambda: daemon.metric("named_sessions") == 0)
            assert default.query("SELECT * FROM t").rows == own.query("SELECT * FROM t").rows == []
            assert "no such table" in named.query("SELECT * FROM t").error
        with daemon.http("b") as other:
            eventually(lambda: other.query("SELECT 1").error is None)


@pytest.mark.parametrize(
    "sql",
    [
        ROWS + " ORDER BY s",
        f"SELECT group_concat(s) FROM ({ROWS})",
        f"CREATE TABLE t AS {ROWS}",
        f"CREATE PERFETTO TABLE t AS {ROWS}",
        "SELECT randomblob(100000000)",
    ],
    ids=["sort", "aggregate", "table", "perfetto table", "value"],
)
def test_memory_of_a_query(sql):
    with Stdio("--max-query-memory", "8M") as client:
        for _ in range(2):
            answer = client.query(sql)
            assert answer.stop_reason == Stop.OUT_OF_MEMORY
            assert "8 MiB (--max-query-memory)" in answer.error
            assert client.query("SELECT length(randomblob(6000000))").rows == [(6000000,)]


def test_tables_count_as_memory_and_streamed_rows_do_not():
    with Stdio("--max-query-memory", "8M") as client:
        assert len(client.query(ROWS + " LIMIT 12000").rows) == 12000
        assert client.query(f"CREATE PERFETTO TABLE a AS {ROWS} LIMIT 3000").error is None
        assert client.query("SELECT randomblob(6000000)").stop_reason == Stop.OUT_OF_MEMORY
        assert client.query("DROP TABLE a; SELECT length(randomblob(6000000))").error is None


def test_decompressed_size():
    upload = gzip.compress(slices("a")[:-1] + b" " * (8 << 20) + b"}")
    with Daemon("--max-expanded", "1M") as daemon, daemon.http() as client:
        assert "--max-expanded" in (client.append(upload) or client.finalize())
        client.call(Method.RESET)
        client.load([gzip.compress(slices("a"))])


def test_slow_senders_and_stalled_readers_are_dropped_but_not_those_who_wait():
    with Daemon("--client-timeout", "2s") as daemon, contextlib.ExitStack() as stack:

        def both_kinds(session):
            return [stack.enter_context(c) for c in (daemon.http(session), daemon.websocket())]

        idle = both_kinds("idle")
        for client in idle:
            client.status()
        for client in both_kinds("waiting"):
            client.send(query_frame(COUNTING + "SELECT i FROM n WHERE i = 0"))
        for client in both_kinds("stalled"):
            client.send(query_frame(ENDLESS_ROWS))
        silent, headers, body = (stack.enter_context(daemon.connect()) for _ in range(3))
        headers.sendall(HEAD + b"X-Long: ")
        body.sendall(HEAD + b"Content-Length: 99999\r\n\r\n")
        stream = stack.enter_context(daemon.websocket())
        stream.send(frame(Method.APPEND, {101: bytes(99999)})[:20])

        def drip():
            for send in (headers.sendall, body.sendall, stream.send):
                with contextlib.suppress(ConnectionError):
                    send(b"x")
            return all(map(is_closed, (silent, headers, body, stream.socket)))

        eventually(drip)
        eventually(lambda: daemon.metric("dropped_connections_total") == 6)
        eventually(lambda: daemon.metric("running_requests") == 2)
        assert [client.query("SELECT 1").rows for client in idle] == [[(1,)]] * 2


def test_headers():
    with Daemon() as daemon:
        client = Http(daemon.host, daemon.port, {"X-Long": "x" * (400 << 10)})
        with client, contextlib.suppress(ConnectionError):
            assert client.request("/status").status == 431
        assert daemon.metric("requests_total") == 0
