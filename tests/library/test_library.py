"""libtracespool, in a host that checks its own settings on the way out (see host.c)."""

import json
import os
import re
import signal
import subprocess
import threading

import pytest

from tests.support.compiler import BUILD, compile_program
from tests.support.ctf_files import Trace, switch
from tests.support.rpc_client import Client, Stdio, Stop, query_frame, text
from tests.support.shell import ROOT, TIMEOUT_S

LIBRARY = BUILD / "libtracespool.so"
EXAMPLE = ROOT / "docs/example-trace.json"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


class Host(Client):
    def __init__(self, *command, **environment):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | environment
        )
        self.watchdog = threading.Timer(TIMEOUT_S, self.process.kill)
        self.watchdog.start()

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def read(self, size):
        return self.process.stdout.read(size)

    def close(self):
        _, log = self.process.communicate()
        self.watchdog.cancel()
        assert (self.process.returncode, log.decode()) == (0, "")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    program = tmp_path_factory.mktemp("library") / "host"
    libraries = LIBRARY, f"-Wl,-rpath,{BUILD}", "-lsqlite3"
    return compile_program(program, "-D_GNU_SOURCE", "tests/library/host.c", *libraries)


def test_it_exports_its_header_and_nothing_else():
    declared = re.findall(r"(tracespool_\w+)\(", (ROOT / "library/tracespool.h").read_text())
    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", LIBRARY], text=True).split()
    assert set(symbols) == {"TRACESPOOL_0", *(f"{name}@@TRACESPOOL_0" for name in declared)}
    assert "[libtracespool.so.0]" in subprocess.check_output(["readelf", "-d", LIBRARY], text=True)


def test_it_answers_as_the_daemon_does(host):
    sql = "SELECT id, ts, name, 0.5, NULL, zeroblob(50000) FROM slice ORDER BY id LIMIT 20"
    with Host(host, EXAMPLE) as library, Stdio(EXAMPLE) as daemon:
        answer = library.query(sql)
        assert len(answer.batches) > 1 and answer.rows == daemon.query(sql).rows
        assert library.status() == daemon.status()
        assert library.query("SELECT nope").error == daemon.query("SELECT nope").error


def test_it_takes_a_trace_in_requests(host):
    with Host(host) as library:
        library.load([b'[{"ph":"X","ts":1,"dur":2,', b'"pid":1,"tid":1,"name":"a"}]'])
        assert library.query("SELECT name, dur FROM slice").rows == [("a", 2000)]


def test_a_failed_load_is_told_in_replies(host, tmp_path):
    with Host(host, tmp_path / "absent") as library:
        assert "absent" in library.query("SELECT 1").error


def test_bytes_that_are_no_request_close_only_the_handle(host):
    with Host(host) as library:
        library.send(b"not a frame")
        assert "framing" in text(library.receive(), 5)
        assert library.read(1) == b""


def test_a_cancel_stops_what_was_sent_and_nothing_later(host):
    with Host(host) as library:
        library.send(query_frame("SELECT 1") + 2 * query_frame(ENDLESS.format("count(*)")))
        assert library.receive_answer().rows == [(1,)]
        library.process.send_signal(signal.SIGUSR1)
        assert [library.receive_answer().stop_reason for _ in range(2)] == [Stop.CANCELLED] * 2
        assert library.query("SELECT 2").rows == [(2,)]


def test_it_can_be_destroyed_under_a_query(host):
    with Host(host) as library:
        library.send(query_frame(ENDLESS.format("i")))
        assert library.receive()[203]


def test_a_locale_with_a_decimal_comma_changes_no_number(host, tmp_path):
    characters = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128))
    (tmp_path / "map").write_text(f"<code_set_name> ASCII\nCHARMAP\n{characters}END CHARMAP\n")
    numeric = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    command = ["localedef", "--quiet", "-c", "-f", tmp_path / "map", tmp_path / "comma"]
    subprocess.run(command, input=numeric.encode())  # It complains of the parts that are left out.
    event = {"ph": "C", "ts": 1, "pid": 1, "name": "c", "args": {"v": 1.25e30}}
    (tmp_path / "trace").write_text(json.dumps([event]))
    settings = {"LOCPATH": str(tmp_path), "LC_ALL": "", "LC_NUMERIC": "comma"}
    with Host(host, tmp_path / "trace", **settings) as library:
        assert library.query("SELECT value FROM counter").rows == [(1.25e30,)]


def test_the_process_that_decodes_ctf_leaves_the_host_alone(host, tmp_path):
    Trace().write(tmp_path, [switch(10, 0, 7), switch(20, 7, 8)])
    with Host(host, tmp_path) as library:
        assert library.query("SELECT count(*) FROM sched").rows == [(2,)]
