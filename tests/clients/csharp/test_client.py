"""The C# client against real daemons. Most of the checks are in clients/csharp/Tests."""

import os
import select
import shlex
import signal
import subprocess
import zipfile
from contextlib import contextmanager
from urllib.parse import quote

from tests.clients.csharp.programs import TIMEOUT_S, attempt, command, needs_build, run
from tests.clients.servers import CASES, TOKEN
from tests.support.rpc_client import Daemon
from tests.support.shell import BINARY, ROOT

pytestmark = needs_build
THREE_SLICES = [[3]]


def test_shared_cases(target):
    run("Tests", "cases", target.address, CASES, target.pid_file, environment=target.environment)


def test_connection(target):
    run("Tests", "connection", target.address, environment=target.environment)


def test_rows(site):
    run("Tests", "rows", site.trace, environment=site.environment)


@contextmanager
def busy_client(site, transport):
    """Gives a client in a query that never ends, and a check that its daemon exits."""
    with (
        site.serve(transport) as target,
        subprocess.Popen(
            command("Tests", "hold", target.address),
            env=os.environ | target.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as client,
    ):
        try:
            assert client.stdout.readline() == "running\n"
            with open(os.pidfd_open(target.daemon_pid())) as daemon:
                yield client, lambda: select.select([daemon], [], [], TIMEOUT_S)[0]
        finally:
            os.killpg(client.pid, signal.SIGKILL)


def test_ctrl_c_spares_the_child_and_closing_ends_it(site):
    for transport in ("stdio", "ssh"):
        with busy_client(site, transport) as (client, daemon_exits):
            os.killpg(client.pid, signal.SIGINT)
            assert client.stdout.readline() == "closed\n"
            assert daemon_exits()


def test_a_killed_client_leaves_no_daemon(site):
    for transport in ("stdio", "ssh"):
        with busy_client(site, transport) as (client, daemon_exits):
            client.kill()
            assert daemon_exits()


def test_paths_and_ssh_addresses(site):
    absent, at_home, remote_absent, dashed, *invalid = attempt(
        site.folder / "absent.json",
        f"{site.ssh_origin}/~/traces/{site.trace.name}",
        f"{site.ssh_origin}{site.folder}/absent.json",
        "--help",
        "ssh://-V/trace",
        site.ssh_origin,
        "ftp://localhost/trace",
        environment=site.environment,
    )
    assert "absent.json" in absent and "no such file" in absent.lower()
    assert "absent.json" in remote_absent and "no such file" in remote_absent.lower()
    assert "--help" in dashed and "no such file" in dashed.lower()
    assert at_home == THREE_SLICES
    assert all(error.startswith("ArgumentException: An address is") for error in invalid)


def test_the_command_and_its_flags(site):
    named = {"TRACESPOOL_COMMAND": f'env "A=b c" {shlex.quote(BINARY)}'}
    assert attempt(site.trace, environment=named) == [THREE_SLICES]
    [error] = attempt(site.trace, Command=[str(site.folder / "absent")], environment=named)
    assert error.startswith("TraceConnectionException") and "not found" in error
    [error] = attempt(site.trace, Command=[BINARY], Flags=["--no-such-flag"])
    assert "exited with status 1" in error and "--no-such-flag" in error


def test_captures_tokens_and_certificates(site):
    with site.https_daemon("--root", site.traces) as origin:
        capture = f"{origin}/t/{quote(site.trace.name)}"
        good, no_token, wrong_token, absent = attempt(
            f"{capture}/?token={TOKEN}",
            capture,
            f"{capture}?token=wrong",
            f"{origin}/t/absent.json?token={TOKEN}",
            CaFile=str(site.certificate),
        )
        assert good == THREE_SLICES
        assert "token is missing or wrong" in no_token and no_token == wrong_token
        assert "absent.json" in absent
        [untrusted] = attempt(capture, Token=TOKEN)
        assert untrusted.startswith("TraceConnectionException") and "certificate" in untrusted


def test_closing_gives_back_the_session(site):
    with Daemon("--max-sessions", "1", site.trace) as daemon:
        sql = "CREATE PERFETTO TABLE kept AS SELECT 1 AS n; SELECT n FROM kept"
        assert attempt(*[daemon.origin] * 3, sql=sql) == [[[1]]] * 3


def test_the_sample_is_the_manuals_example(site):
    source = (ROOT / "clients/csharp/Sample/Program.cs").read_text()
    assert f"```csharp\n{source}```" in (ROOT / "docs/clients/csharp.md").read_text()
    output = run("Sample", site.trace, environment=site.environment)
    assert output.split() == ["5000", "ns", "outer", "2000", "ns", "naïve", "☃", "3", "names"]


def test_the_package_has_the_version_and_no_dependencies():
    version = (ROOT / "VERSION").read_text().strip()
    path = ROOT / f"build/csharp/package/release/Tracespool.Client.{version}.nupkg"
    with zipfile.ZipFile(path) as package:
        assert "lib/net8.0/Tracespool.Client.dll" in package.namelist()
        assert b"<dependency " not in package.read("Tracespool.Client.nuspec")
