"""The manual's SQL and command lines run. docs/architecture.md says which."""

import shlex
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.docs import stand_ins
from tests.docs.pages import PAGES, blocks, commands
from tests.support import shell
from tests.support.rpc_client import Daemon, Http, Stdio

PROGRAMS = ("trace_processor", "perf_to_profile")
TRACES = ("trace.json", "report.txt", "perf.data", "trace.pftrace", "lttng-trace", "cut.json")

SQL = [
    pytest.param(text, id=f"{page}-{number}")
    for page in PAGES
    for number, text in enumerate(blocks(page, "sql"))
]
COMMANDS = [
    pytest.param(words, id=f"{page}: {shlex.join(words[1:])[:40]}")
    for page in PAGES
    for block in blocks(page, "sh")
    for words in commands(block)
    if Path(words[0]).name in PROGRAMS
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("manual")
    stand_ins.write(made)
    return made


@pytest.fixture(autouse=True)
def environment(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("TRACESPOOL_TOKEN", raising=False)


def test_the_examples_are_found():
    assert len(SQL) > 10 and len(COMMANDS) > 20


@pytest.mark.parametrize("sql", SQL)
def test_sql_runs_and_gives_rows_for_some_kind_of_trace(sql):
    assert any(shell.query(Path(trace), sql).rows for trace in TRACES)


def check_daemon(arguments):
    with Daemon(*arguments, "--http-ip-address", "127.0.0.1") as daemon:
        tls = ssl.create_default_context(cafile="cert.pem") if "--tls-cert" in arguments else None
        headers = {"Authorization": f"Bearer {stand_ins.TOKEN}"}
        with Http(daemon.host, daemon.port, headers, tls=tls) as client:
            assert client.query("SELECT 1").rows == [(1,)]


@pytest.mark.parametrize("words", COMMANDS)
def test_commands_succeed(words):
    program = Path(shell.BINARY).with_name(Path(words[0]).name)
    arguments = [str(Path(word).expanduser()) if word[0] == "~" else word for word in words[1:]]
    if "--httpd" in arguments:
        check_daemon(arguments)
    elif "--stdiod" in arguments:
        with Stdio(*(word for word in arguments if word != "--stdiod")) as daemon:
            assert daemon.query("SELECT 1").rows == [(1,)]
    else:
        # A command that reads no trace from its input may open the prompt.
        stdin = stand_ins.recording() if arguments[-1] == "-" else b"SELECT 1;\n"
        done = subprocess.run(
            [program, *arguments], input=stdin, capture_output=True, timeout=shell.TIMEOUT_S
        )
        assert done.returncode == 0, done.stderr.decode()
