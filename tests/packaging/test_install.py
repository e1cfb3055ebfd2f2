"""`make install` and `make deb`, used from outside the checkout."""

import os
import re
import subprocess

import pytest

from tests.support.compiler import BUILD
from tests.support.rpc_client import Stdio, text
from tests.support.shell import BINARY, ROOT

pytestmark = pytest.mark.skipif(BUILD != ROOT / "build", reason="only the plain build is shipped")
VERSION = (ROOT / "VERSION").read_text().strip()
TRACE = '[{"ph":"X","ts":1,"dur":2,"pid":1,"tid":1,"name":"only"}]'


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def make(*arguments):
    """Other tests are running the build, so it is taken as it is."""
    output("make", "--silent", "--old-file=all", *arguments, cwd=ROOT)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


def test_there_is_one_version(prefix):
    with Stdio() as client:
        assert f"(Tracespool {VERSION})" in text(client.status(), 2)
    assert f"(Tracespool {VERSION})" in output(prefix / "bin/trace_processor", "--version")
    assert output("pkg-config", "--modversion", prefix / "lib/pkgconfig/tracespool.pc").split() == [
        VERSION
    ]


def test_the_examples_of_the_c_page_run(prefix, tmp_path):
    page = (ROOT / "docs/clients/c.md").read_text()
    for source, name in re.findall(r"```c\n(/\* (\S+) \*/.*?)```", page, re.S):
        (tmp_path / name).write_text(source)
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.S))
    environment = os.environ | {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
    }
    printed = output("bash", "-ec", script, cwd=tmp_path, env=environment).split("\n")
    assert printed[1:] == ['"draw",3', '"vsync",3', "draw: 3", "vsync: 3", ""]


def complete(prefix, folder, *words):
    script = """source "$0"; COMP_CWORD=$#; words=(trace_processor "$@")
                _trace_processor trace_processor "${words[-1]}" "${words[-2]}"
                echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/trace_processor"
    return output("bash", "-c", script, completion, *words, cwd=folder).split()


def test_the_man_page_and_the_completions_have_every_flag(prefix, tmp_path):
    flags = set(re.findall(r"(?:^  |, )(--?[a-zA-Z][\w-]*)", output(BINARY, "--help"), re.M))
    assert {"-Q", "--query-string", "--additional-cors-origins"} < flags
    assert set(complete(prefix, tmp_path, "-")) == flags
    zsh = (prefix / "share/zsh/site-functions/_trace_processor").read_text()
    assert set(re.findall(r"^  '\*(-[\w-]+)=?\[", zsh, re.M)) == flags
    man = (prefix / "share/man/man1/trace_processor.1").read_text().replace("\\-", "-")
    terms = " ".join(re.findall(r"^\.TP\n\\fB(-.*)", man, re.M))
    assert set(re.findall(r"(?:^| )(-[\w-]+)", terms)) == flags


def test_bash_completes_commands_and_values(prefix, tmp_path):
    (tmp_path / "second.json").touch()
    assert complete(prefix, tmp_path, "se") == ["server", "second.json"]
    assert complete(prefix, tmp_path, "server", "") == ["http", "stdio"]
    assert complete(prefix, tmp_path, "export", "") == ["sqlite", "pprof", "collapsed"]
    assert complete(prefix, tmp_path, "query", "--format", "j") == ["jsonl"]


def test_the_debian_package_answers_a_query(tmp_path):
    make("deb", f"DEB_FOLDER={tmp_path}")
    (package,) = tmp_path.glob(f"tracespool_{VERSION}_*.deb")
    assert "libsqlite3-0 (>=" in output("dpkg-deb", "--field", package, "Depends")
    output("dpkg-deb", "--extract", package, tmp_path)
    (tmp_path / "trace.json").write_text(TRACE)
    command = "usr/bin/trace_processor", "-Q", "SELECT name FROM slice", "trace.json"
    assert output(*command, cwd=tmp_path, env={}).split() == ['"name"', '"only"']
    assert output("usr/bin/perf_to_profile", "--help", cwd=tmp_path).startswith("Usage")
    assert not list(tmp_path.glob("**/*.wants")), "the unit must be off"
    (pc_file,) = tmp_path.glob("usr/lib/*/pkgconfig/tracespool.pc")
    assert pc_file.read_text().startswith("prefix=/usr\nlibdir=/usr/lib/")
