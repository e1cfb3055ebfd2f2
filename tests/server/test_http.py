"""The HTTP daemon: listening, plain routes, origins, limits and WebSocket control frames."""

import http.client
import os
import select
import socket

import pytest

from tests.support.rpc_client import (
    Daemon,
    Http,
    Method,
    WebSocket,
    frame,
    parse,
    query_frame,
    text,
)
from tests.support.rpc_samples import ONE_ROW_THEN_ENDLESS, SLICE_NAMES, slices
from tests.support.shell import run


@pytest.fixture
def daemon():
    with Daemon("--http-additional-cors-origins", "https://ui.example") as started:
        yield started


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6(), reason="the machine has no IPv6 loopback")
def test_both_loopback_addresses_share_a_port(daemon):
    with Http("127.0.0.1", daemon.port, {}) as four, Http("::1", daemon.port, {}) as six:
        assert four.query("CREATE TABLE t AS SELECT 4").error is None
        assert six.query("SELECT * FROM t").rows == [(4,)]


def test_a_port_in_use_is_named(daemon):
    done = run("--httpd", "--http-port", str(daemon.port))
    assert done.returncode == 1
    assert f"port {daemon.port}" in done.stderr.decode() and b"already in use" in done.stderr


def test_an_address_must_be_an_ip_address():
    done = run("--httpd", "--http-port", "0", "--http-ip-address", "x")
    assert done.returncode == 1 and b"not an IP" in done.stderr


def test_replies_are_held_until_the_trace_is_ready(tmp_path):
    os.mkfifo(path := tmp_path / "slow")
    with Daemon(path) as daemon, daemon.websocket() as early, daemon.http() as other:
        early.send(query_frame(SLICE_NAMES))
        assert b"Tracespool" in other.request("/", method="GET").read()
        assert not select.select([early.socket], [], [], 0.1)[0]
        path.write_bytes(slices("late"))
        assert early.receive_answer().rows == [("late",)]


def test_a_trace_that_cannot_be_loaded_ends_the_daemon(tmp_path):
    os.mkfifo(path := tmp_path / "slow")
    with Daemon(path) as daemon, daemon.websocket() as early, daemon.http() as other:
        early.send(query_frame(SLICE_NAMES))
        other.send(query_frame(SLICE_NAMES))
        path.write_bytes(b"\xff\xfe\xfd not a trace")
        assert daemon.process.wait() == 1


def test_plain_routes(daemon):
    trace = slices("a", "b")
    with daemon.http() as client:
        assert client.request("/parse", trace[:9]).read() == b""
        assert client.request("/parse", iter([trace[9:20], trace[20:]])).read() == b""  # Chunked.
        assert client.request("/notify_eof", method="GET").read() == b""
        assert client.plain_query("CREATE TABLE t(x); " + SLICE_NAMES).rows == [("a",), ("b",)]
        assert client.request("/restore_initial_tables").read() == b""
        assert "no such table" in client.plain_query("SELECT * FROM t").error
        assert "not valid protobuf" in text(parse(client.request("/query", b"SELECT 1").read()), 2)
        status = client.request("/status")
        assert status.headers["Content-Type"] == "application/x-protobuf"
        assert text(parse(status.read()), 1) == "Unnamed trace (0 MB)"
        assert client.request("/absent").status == 404


def test_a_failure_of_notify_eof_is_not_lost(daemon):
    with daemon.http() as client:
        assert client.request("/parse", b"\xff").read() == b""
        assert "(ERR:fmt)" in text(parse(client.request("/notify_eof").read()), 1)
        assert "the trace did not load" in client.plain_query(SLICE_NAMES).error


def test_replies_that_head_leaves_unread_reach_no_later_request(daemon):
    with daemon.http() as client:
        assert client.request("/query", method="HEAD").status == 200
        with pytest.raises((http.client.HTTPException, OSError)):
            client.request("/status")


def test_a_large_body_is_refused(daemon):
    with daemon.http() as client:
        assert client.request("/parse", iter([bytes(1 << 20)] * 65)).status == 413
        assert client.plain_query("SELECT 1").rows == [(1,)]
        client.headers = {"Content-Length": str(64 * 2**20 + 1)}
        assert client.request("/parse").status == 413


def test_origins(daemon):
    for origin in (daemon.origin, f"http://127.0.0.1:{daemon.port}", "https://ui.example"):
        with daemon.http(origin=origin) as client:
            assert client.request("/status").headers["Access-Control-Allow-Origin"] == origin
            preflight = client.request("/query", method="OPTIONS")
            assert preflight.status == 204
            assert preflight.headers["Access-Control-Allow-Headers"] == "*"
    for origin in ("https://ui.perfetto.dev", "https://ui.exam", daemon.origin + "0", "null"):
        with daemon.http(origin=origin) as client:
            refusal = client.request("/status")
            assert refusal.status == 403 and "Access-Control-Allow-Origin" not in refusal.headers
    for origin in ("https://other.example", None):
        with WebSocket(daemon.host, daemon.port, origin) as client:
            assert client.http_status == 403


def test_a_bad_or_cut_frame_harms_no_other_client(daemon):
    with daemon.http() as cut, daemon.http() as bad, daemon.http() as good:
        cut.send(frame(Method.STATUS)[:3])
        bad.send(b"hello")
        assert bad.receive()[5]
        with pytest.raises((http.client.HTTPException, OSError)):
            bad.status()
        assert good.query("SELECT 1").rows == [(1,)]
        cut.send(frame(Method.STATUS)[3:])
        assert cut.receive()[210]


def test_websocket_control_frames_pass_a_running_query(daemon):
    with daemon.websocket() as client:
        assert client.http_headers["Sec-WebSocket-Accept"] == "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="
        request = query_frame(ONE_ROW_THEN_ENDLESS)
        client.send(b"")
        client.send_frame(client.BINARY, request[:5], final=False)
        client.send_frame(client.PING, b"between")
        client.send_frame(0, request[5:])
        assert client.receive_frame() == (client.PONG, b"between")
        assert client.receive()[203]
        client.send_frame(client.PING, b"during")
        assert client.receive_frame() == (client.PONG, b"during")
        client.send_frame(client.CLOSE, b"\x03\xe8")
        assert client.receive_frame() == (client.CLOSE, b"\x03\xe8")
