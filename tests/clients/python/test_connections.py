"""Addresses, failures to open, and the end of the processes that the client starts."""

import os
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import tracespool
from tests.clients.python.helpers import (
    ENDLESS,
    await_work,
    counting,
    has_ended,
    is_idle,
    wait_until,
)
from tests.clients.servers import TOKEN, TRACE_NAME
from tests.support.shell import BINARY
from tracespool import _http

SILENT = f"{ENDLESS} SELECT count(*) FROM c"
started_by_the_client = pytest.mark.parametrize("target", ["stdio", "ssh"], indirect=True)


def slice_count(address, **options):
    with tracespool.open(address, **options) as trace:
        return next(iter(trace.query("SELECT count(*) FROM slice")))[0]


@contextmanager
def program(source, *arguments):
    """In a process group of its own, as at a terminal."""
    prelude = "import signal, sys, tracespool\n"
    prelude += "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-u", "-c", prelude + source, *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, text=True, start_new_session=True) as child:
        try:
            yield child
        finally:
            child.kill()


def test_a_capture_by_name_with_the_token_given_each_way(site, monkeypatch):
    (site.traces / "by name é.json").write_bytes(site.trace.read_bytes())
    with site.https_daemon("--root", site.traces) as url:
        for name in ("TRACESPOOL_TOKEN", "SSL_CERT_FILE"):
            monkeypatch.delenv(name)
        trust = {"ca_file": site.certificate}
        assert slice_count(f"{url}/t/by name é.json", token=TOKEN, **trust) == 3
        assert slice_count(f"{url}/t/by%20name%20%C3%A9.json/?token={TOKEN}", **trust) == 3
        with pytest.raises(tracespool.TransportError, match="CERTIFICATE_VERIFY_FAILED"):
            tracespool.open(url, token=TOKEN)
        with pytest.raises(tracespool.TransportError, match=r"401.*token") as refusal:
            tracespool.open(f"{url}/?token=mistaken", **trust)
        assert "mistaken" not in str(refusal.value)
        with pytest.raises(tracespool.Error, match="absent"):
            tracespool.open(f"{url}/t/absent", token=TOKEN, **trust)


def test_http_compresses_reuses_its_socket_and_ends_its_session(site, monkeypatch):
    responses = []
    make_body = _http._Body
    monkeypatch.setattr(
        _http, "_Body", lambda r: responses.append((r.headers, r.connection.sock)) or make_body(r)
    )
    with site.https_daemon("--max-sessions", "1", "--", site.trace) as url:
        with tracespool.open(url) as trace:
            trace.query("CREATE PERFETTO TABLE mine AS SELECT 1 AS n")
            assert list(trace.query("SELECT n FROM mine")) == [(1,)]
        assert {headers["Content-Encoding"] for headers, _ in responses} == {"zstd"}
        assert len({socket for _, socket in responses}) == 1
        with tracespool.open(url) as trace, pytest.raises(tracespool.QueryError, match="mine"):
            trace.query("SELECT n FROM mine")


def test_ssh_from_the_home_folder_with_a_command_and_flags(site):
    address = f"{site.ssh_origin}/~/traces/{TRACE_NAME}"
    assert slice_count(address, command=["env", BINARY], flags=["--time-range", "8us:"]) == 1
    with pytest.raises(tracespool.TransportError, match=r"(?s)status 127.*not found"):
        tracespool.open(address, command="absent-program")


@pytest.mark.parametrize(
    "address",
    ["ssh://-oProxyCommand=false/t", "ssh://-l@localhost/t", "ssh://localhost", "ftp://t"],
)
def test_a_bad_address_starts_nothing(address):
    with pytest.raises(ValueError, match="ssh://"):
        tracespool.open(address, ssh="false")


def test_the_command_comes_from_the_argument_or_the_environment(site, monkeypatch):
    monkeypatch.setenv("TRACESPOOL_COMMAND", shlex.join([BINARY, "--time-range", "8us:"]))
    assert slice_count(site.trace) == 1
    assert slice_count(site.trace, command=BINARY) == 3
    with pytest.raises(tracespool.TransportError, match="cannot start absent-program"):
        tracespool.open(site.trace, command="absent-program")
    with pytest.raises(tracespool.TransportError, match="print something"):
        tracespool.open(site.trace, command=["sh", "-c", 'echo Welcome; exec "$@"', "sh", BINARY])
    with pytest.raises(TypeError, match="tokn"):
        tracespool.open(site.trace, tokn="")


@pytest.mark.parametrize("name", ["-", "--help", "query"])
def test_a_path_is_never_a_flag_or_a_command(site, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(site.trace.read_bytes())
    assert slice_count(name) == 3


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_failed_load_has_the_daemons_message(site, tmp_path, is_remote):
    with pytest.raises(tracespool.LoadError, match=r"(?i)absent.*no such file"):
        tracespool.open(f"{site.ssh_origin if is_remote else ''}{tmp_path}/absent")


def test_damaged_records_are_logged(site, tmp_path, caplog):
    (tmp_path / "cut").write_bytes(site.trace.read_bytes()[:-20])
    assert slice_count(tmp_path / "cut") == 2
    wait_until(lambda: "json_truncated" in caplog.text)


def test_a_load_reports_progress_until_it_ends(site, tmp_path):
    """The trace is a named pipe, whose bytes come only after the second report."""
    os.mkfifo(tmp_path / "slow")
    shares = []

    def note(share):
        shares.append(share)
        if len(shares) == 2:
            (tmp_path / "slow").write_bytes(site.trace.read_bytes())

    assert slice_count(tmp_path / "slow", progress=note) == 3
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)


def test_a_terminal_gets_a_bar(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "never")

    class Terminal:
        def isatty(self):
            return True

        def write(self, text):
            if "Loading:   0%" in text:
                raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt):
        tracespool.open(tmp_path / "never")


def test_ctrl_c_cancels_the_query_and_keeps_the_trace(target):
    source = f"""
trace = tracespool.open(sys.argv[1])
try:
    print("ready")
    trace.query({SILENT!r})
except KeyboardInterrupt:
    print(list(trace.query("SELECT count(*) AS n FROM slice")))
"""
    with program(source, target.address) as child:
        assert child.stdout.readline() == "ready\n"
        await_work(target.daemon_pid())
        os.killpg(child.pid, signal.SIGINT)
        assert child.stdout.read() == "[Row(n=3)]\n"
        assert child.wait() == 0


@started_by_the_client
def test_a_killed_client_takes_its_daemon_along(target):
    source = f"trace = tracespool.open(sys.argv[1]); print('ready'); trace.query({SILENT!r})"
    with program(source, target.address) as child:
        assert child.stdout.readline() == "ready\n"
        await_work(daemon := target.daemon_pid())
    wait_until(lambda: has_ended(daemon))


def test_closing_cuts_a_result_short_with_an_error(target):
    with tracespool.open(target.address) as trace:
        rows = iter(trace.query(f"{ENDLESS} SELECT n FROM c"))
    with pytest.raises(tracespool.CancelledError, match="closed"):
        sum(1 for _ in rows)
    with pytest.raises(tracespool.Error, match="closed"):
        trace.query("SELECT 1")
    if target.transport != "https":
        wait_until(lambda: has_ended(target.daemon_pid()))


@pytest.mark.parametrize("target", ["stdio"], indirect=True)
def test_a_trace_lasts_as_long_as_its_result(target):
    result = tracespool.open(target.address).query(counting(200_000))
    assert result.to_arrow().num_rows == 200_000
    del result
    wait_until(lambda: has_ended(target.daemon_pid()))


def test_opening_and_closing_leaks_no_descriptor(target):
    slice_count(target.address)
    before = len(os.listdir("/proc/self/fd"))
    for _ in range(2):
        slice_count(target.address)
    wait_until(lambda: len(os.listdir("/proc/self/fd")) <= before)


def test_closing_from_another_thread_stops_a_query_that_has_sent_nothing(target):
    trace = tracespool.open(target.address)
    daemon = target.daemon_pid()
    threading.Thread(target=lambda: (await_work(daemon), trace.close())).start()
    with pytest.raises(tracespool.CancelledError):
        trace.query(SILENT)
    wait_until(lambda: is_idle(daemon))
