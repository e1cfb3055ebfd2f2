"""Serves one trace to clients: from a path, by a daemon with TLS and a token, and through sshd."""

import json
import os
import re
import shlex
import shutil
import signal
import socketserver
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from getpass import getuser
from pathlib import Path

from tests.support.rpc_client import Closing
from tests.support.shell import BINARY

CASES = Path(__file__).with_name("cases.json")
TRANSPORTS = ("stdio", "https", "ssh")
TOKEN = "a-token-for-the-client-tests"
TRACE_NAME = 'it\'s a "trace"; $(false) `false` #1 é.json'
"""A shell must never interpret it."""
TRACE = [
    {"ph": "X", "pid": 1, "tid": 1, "ts": ts, "dur": dur, "name": name}
    for ts, dur, name in [(1, 5, "outer"), (2, 1, "inner"), (9, 2, "naïve ☃")]
]


@dataclass(frozen=True)
class Target:
    transport: str
    address: str
    environment: dict[str, str]
    """With these variables added, a client needs nothing but the address."""
    pid_file: Path
    """Holds the id of the daemon that started last."""

    def daemon_pid(self) -> int:
        return int(self.pid_file.read_text())

    def kill_daemon(self) -> None:
        os.kill(self.daemon_pid(), signal.SIGKILL)


class Site(Closing):
    """A folder of keys, traces and commands, and an ssh port on loopback."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.traces = folder / "traces"
        self.traces.mkdir()
        self.trace = self.traces / TRACE_NAME
        self.trace.write_text(json.dumps(TRACE))
        self.certificate, self._key = folder / "certificate.pem", folder / "key.pem"
        self._pid_file = folder / "daemon.pid"
        self._commands = folder / "bin"
        self._commands.mkdir()
        self.daemon = self._write_command(
            "trace_processor", [BINARY], f"echo $$ > {shlex.quote(str(self._pid_file))}"
        )
        self.environment = {
            "PATH": f"{self._commands}{os.pathsep}{os.environ['PATH']}",
            "TRACESPOOL_TOKEN": TOKEN,
            "SSL_CERT_FILE": str(self.certificate),
        }
        self._cleanup = ExitStack()
        self._make_certificate()
        self.ssh_origin = f"ssh://{getuser()}@127.0.0.1:{self._start_sshd()}"

    def close(self) -> None:
        self._cleanup.close()

    @contextmanager
    def serve(self, transport: str) -> Iterator[Target]:
        with ExitStack() as cleanup:
            if transport == "https":
                address = cleanup.enter_context(self.https_daemon("--", self.trace))
            else:
                address = f"{self.ssh_origin if transport == 'ssh' else ''}{self.trace}"
            yield Target(transport, address, self.environment, self._pid_file)

    @contextmanager
    def https_daemon(self, *arguments: str | Path) -> Iterator[str]:
        """Gives its URL. `https_daemon("--root", site.traces)` serves the /t/NAME addresses."""
        tls = ["--tls-cert", str(self.certificate), "--tls-key", str(self._key)]
        with subprocess.Popen(
            [self.daemon, "--httpd", "--http-port", "0", *tls, *arguments],
            env=os.environ | self.environment,
            stderr=subprocess.PIPE,
            text=True,
        ) as daemon:
            try:
                assert daemon.stderr
                line = daemon.stderr.readline()
                found = re.fullmatch(r"Listening on https://.+:(\d+)\n", line)
                assert found, line
                yield f"https://localhost:{found[1]}"
            finally:
                daemon.kill()

    def _write_command(self, name: str, words: list[str], first: str = "") -> Path:
        path = self._commands / name
        path.write_text(f'#!/bin/sh\n{first}\nexec {shlex.join(words)} "$@"\n')
        path.chmod(0o755)
        return path

    def _make_certificate(self) -> None:
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1"
        files = ["-keyout", str(self._key), "-out", str(self.certificate)]
        subprocess.run([*request.split(), *names.split(), *files], check=True, capture_output=True)

    def _start_sshd(self) -> int:
        """sshd cannot choose a free port, so it is handed each connection, as by inetd."""
        sshd = [_find("sshd"), "-i", "-e", "-f", str(self._configure_ssh())]
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # Where it confines its unprivileged half.
        log = self._cleanup.enter_context(open(self.folder / "sshd.log", "wb"))  # noqa: SIM115

        class Listener(socketserver.ThreadingTCPServer):
            daemon_threads = True

            def finish_request(self, request, client_address) -> None:  # type: ignore[no-untyped-def]
                subprocess.run(sshd, stdin=request, stdout=request, stderr=log, check=False)

        listener = Listener(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self._cleanup.enter_context(listener)
        threading.Thread(target=listener.serve_forever, args=[0.05], daemon=True).start()
        self._cleanup.callback(listener.shutdown)
        return listener.server_address[1]

    def _configure_ssh(self) -> Path:
        """Nothing of the user's own ~/.ssh is read or changed. Returns sshd's settings."""
        folder = self.folder
        for key in ("host_key", "user_key"):
            make = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(folder / key)]
            subprocess.run(make, check=True)
        (folder / "known_hosts").write_text("site " + (folder / "host_key.pub").read_text())
        (folder / "ssh_config").write_text(
            f'IdentityFile "{folder}/user_key"\nIdentitiesOnly yes\nIdentityAgent none\n'
            f'UserKnownHostsFile "{folder}/known_hosts"\nHostKeyAlias site\nBatchMode yes\n'
            "KexAlgorithms curve25519-sha256\n"
        )
        self._write_command("ssh", [_find("ssh"), "-F", str(folder / "ssh_config")])
        settings = folder / "sshd_config"
        settings.write_text(
            f'HostKey "{folder}/host_key"\nAuthorizedKeysFile "{folder}/user_key.pub"\n'
            "AuthenticationMethods publickey\nStrictModes no\nPermitUserRC no\n"
            f'SetEnv "PATH={self._commands}:/usr/bin:/bin" "HOME={folder}"\n'
        )
        return settings


def _find(program: str) -> str:
    path = shutil.which(program) or shutil.which(program, path="/usr/sbin")
    assert path, f"{program} is missing: scripts/install-packages --test installs it"
    return path
