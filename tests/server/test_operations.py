"""Running a daemon: its log, its figures, and how it stops."""

import os
import re
import signal

import pytest

from tests.support.rpc_client import Daemon, Stdio, Stop, query_frame
from tests.support.rpc_samples import ENDLESS_ROWS, ONE_ROW_THEN_ENDLESS, eventually, slices

STAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"


def logged(log):
    """Each line without its time and duration."""
    return sorted(re.fullmatch(rf"{STAMP} (.*) \d+\.\d ms", line)[1] for line in log.splitlines())


def test_the_log_has_a_line_for_each_request():
    with Daemon("--log-requests") as daemon:
        with daemon.http() as client, daemon.websocket() as stream:
            size = len(client.plain_query("SELECT 1").results[0])
            refusal = len(client.request("/a%0Ab%1B", method="GET").read())
            stream.query("SELECT 1")
        assert logged(daemon.stop()) == [
            f"127.0.0.1 GET /a?b? 404 {refusal} B",
            "127.0.0.1 GET /websocket 101 0 B",
            f"127.0.0.1 POST /query 200 {size} B",
            "127.0.0.1 QUERY",
        ]
    with Stdio("--log-requests") as client:
        client.status()
        assert logged(client.stop()) == ["stdio STATUS"]


def test_nothing_is_logged_unless_asked():
    with Daemon() as daemon, daemon.http() as client:
        client.status()
        assert daemon.stop() == ""


def test_metrics():
    with Daemon() as daemon, daemon.http("named") as client:
        client.load([slices("a", "b", "c")])
        client.query("SELECT * FROM slice")
        client.query("SELECT * FROM absent")
        response = client.request("/metrics", method="GET")
        assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
        lines = response.read().decode().splitlines()
    types = dict(line.split()[2:] for line in lines if line.startswith("# TYPE "))
    figures = dict(line.split(" ") for line in lines if not line.startswith("#"))
    for name in figures:
        assert re.fullmatch(r'(\w+?)(_bucket|_sum|_count)?(\{\w+="[^"]+"\})?', name)[1] in types
    wanted = {
        'queries_total{outcome="ok"}': 1,
        'queries_total{outcome="error"}': 1,
        'query_duration_seconds_bucket{le="+Inf"}': 2,
        "query_duration_seconds_count": 2,
        "query_rows_total": 3,
        "requests_total": 4,
        'http_responses_total{code="200"}': 4,
        "named_sessions": 1,
        "connections": 1,
    }
    assert {name: float(figures[f"tracespool_{name}"]) for name in wanted} == wanted
    assert int(figures["tracespool_trace_bytes"]) and int(figures["process_resident_memory_bytes"])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_tells_each_client_and_stops_cleanly(number):
    with (
        Daemon(launcher=["env", "--default-signal=INT"]) as daemon,
        daemon.http() as plain,
        daemon.websocket() as stream,
        daemon.http("stalled") as stalled,
        daemon.connect(),
    ):
        stalled.send(query_frame(ENDLESS_ROWS))
        for client in (plain, stream):
            client.send(query_frame(ONE_ROW_THEN_ENDLESS))
            client.receive()
        daemon.process.send_signal(number)
        for client in (plain, stream):
            assert client.receive_answer().stop_reason == Stop.DAEMON_STOPPING
        assert stream.receive_frame() == (stream.CLOSE, (1001).to_bytes(2, "big"))
        assert daemon.process.wait() == 0


def test_a_signal_stops_stdio_too():
    with Stdio() as client:
        client.send(query_frame(ONE_ROW_THEN_ENDLESS))
        client.receive()
        client.stop()
        assert client.receive_answer().stop_reason == Stop.DAEMON_STOPPING


def test_a_signal_stops_a_daemon_whose_load_is_stuck(tmp_path):
    os.mkfifo(path := tmp_path / "slow")
    with Daemon(path) as daemon, path.open("wb"):
        assert daemon.stop() == ""


def test_an_idle_daemon_exits():
    for child in (Daemon, Stdio):
        with child("--idle-timeout", "100ms") as daemon:
            assert daemon.process.wait() == 0
            assert daemon.stderr.read() == b"Stopping: no request for 0.1 s\n"


def test_work_keeps_a_daemon_from_being_idle_but_metrics_do_not(tmp_path):
    os.mkfifo(path := tmp_path / "slow")
    with Daemon(path, "--idle-timeout", "100ms", "--query-timeout", "500ms") as daemon:
        with daemon.http() as client:
            client.send(query_frame(ONE_ROW_THEN_ENDLESS))
            eventually(lambda: daemon.metric("running_requests") == 2)
            path.write_bytes(slices("a"))
            assert client.receive_answer().stop_reason == Stop.TIMED_OUT
        with pytest.raises((OSError, KeyError)):
            eventually(lambda: daemon.metric("connections") < 0)
        assert daemon.process.wait() == 0
