"""Installs the Python package as its users do, into clean environments outside the checkout.

It takes minutes, so only `scripts/test wheel` runs it. The git URL gives the last commit.
"""

import os
import re
import shutil
import subprocess
import venv

import pytest

from tests.support.ctf_files import Trace, event
from tests.support.shell import ROOT

VERSION = (ROOT / "VERSION").read_text().strip()
GIT_URL = f"git+{ROOT.as_uri()}#subdirectory=clients/python"
ON_EVERY_SYSTEM = r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|z|gcc_s|stdc\+\+))\.so.*"
QUERY = """
import importlib.metadata, tracespool
with tracespool.open("trace.json") as trace:
    table = trace.query("SELECT name FROM slice LIMIT ?", [5]).to_arrow()
print(importlib.metadata.version("tracespool"), table.num_rows)
"""


class Environment:
    def __init__(self, folder):
        self.folder, self.commands = folder, folder / "venv/bin"
        venv.create(folder / "venv", with_pip=True)
        shutil.copy(ROOT / "docs/example-trace.json", folder / "trace.json")

    def run(self, *command, status=0, **variables):
        inherited = {k: v for k, v in os.environ.items() if not re.match("PYTHON|TRACESPOOL", k)}
        variables |= {"PATH": f"{self.commands}:{os.environ['PATH']}"}
        done = subprocess.run(
            command, cwd=self.folder, env=inherited | variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def check_that_it_works(self):
        assert self.run("python", "-c", QUERY) == f"{VERSION} 5\n"
        assert VERSION in self.run(self.commands / "trace_processor", "--version")
        assert "42" in self.run("trace_processor", "-Q", "SELECT 6 * 7", "trace.json")


@pytest.fixture
def clean(tmp_path):
    return Environment(tmp_path)


def test_the_wheel_needs_nothing_of_the_system(clean):
    (wheel,) = ROOT.glob("build/wheel/*.whl")
    clean.run("pip", "install", wheel)
    clean.check_that_it_works()

    (daemon,) = clean.folder.glob("venv/lib/*/site-packages/tracespool/bin/trace_processor")
    (clean.folder / "ctf").mkdir()
    Trace("ust").write(clean.folder / "ctf", [event(5, "app:tick", {"vtid": 4})])
    log = clean.run(daemon, "-Q", "SELECT name FROM ftrace_event", "ctf", LD_DEBUG="libs")
    loaded = re.findall(r"calling init: (.+)", log)
    assert "app:tick" in log and any(path.endswith("-ctf.so") for path in loaded)
    outside = [os.path.basename(path) for path in loaded if not path.startswith(str(clean.folder))]
    assert [name for name in outside if not re.fullmatch(ON_EVERY_SYSTEM, name)] == []
    assert any(daemon.parent.glob("licenses/libgnutls*"))


def test_a_git_url_builds_the_daemon(clean):
    clean.run("pip", "install", GIT_URL)
    clean.check_that_it_works()


def test_a_missing_system_package_is_named_and_the_client_installs_without_it(clean):
    real = shutil.which("dpkg-query")
    mock = clean.commands / "dpkg-query"
    mock.write_text(f'#!/bin/sh\ncase "$*" in *libuv1-dev) exit 1;; esac\nexec {real} "$@"\n')
    mock.chmod(0o755)
    refusal = clean.run("pip", "install", "--no-deps", GIT_URL, status=1)
    assert "apt-get install libuv1-dev\n" in refusal and "TRACESPOOL_BUNDLE=none" in refusal

    clean.run("pip", "install", "--no-deps", GIT_URL, TRACESPOOL_BUNDLE="none")
    clean.run("python", "-c", "import tracespool")
    assert not (clean.commands / "trace_processor").exists()
