"""scripts/run, followed as a new user would follow it."""

import os
import socket
import subprocess
import sys
import textwrap
import time

from tests.support.shell import ROOT, TIMEOUT_S

END = "Ctrl-C stops the server.\n"


def wait_until_listening(port, server):
    deadline = time.monotonic() + TIMEOUT_S
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        assert server.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)


def test_the_printed_instructions_work(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    (tmp_path / "my trace.json").write_text('[{"name":"draw","ph":"X","ts":1,"dur":5,"pid":1}]')
    server = subprocess.Popen(
        [ROOT / "scripts/run", "my trace.json"],
        cwd=tmp_path,
        env={**os.environ, "PORT": str(port)},
        stdout=subprocess.PIPE,
        text=True,
    )
    with server:
        try:
            text = "".join(iter(lambda: server.stdout.readline() or END, END))
            python, commands = (part for part in text.split("\n\n") if part.startswith("  "))
            wait_until_listening(port, server)
            snippet = [sys.executable, "-c", textwrap.dedent(python)]
            assert subprocess.check_output(snippet, text=True) == "draw 5000\n"
        finally:
            server.terminate()
    table = subprocess.check_output(["bash", "-c", commands.splitlines()[0]], cwd=tmp_path)
    assert table.splitlines()[-1] == b"draw  5000"


def test_a_missing_trace_is_refused_before_the_build():
    done = subprocess.run([ROOT / "scripts/run", "missing.json"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "missing.json" in done.stderr
