"""What is particular to the Windows build. `scripts/test windows` runs this under Wine."""

import gzip
import os
import re
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

import tracespool
from tests.support import ctf_files, perf_data, protobuf, track_events
from tests.support.rpc_client import Child, Client, Daemon, Stdio, query_frame
from tests.support.rpc_samples import (
    COUNTING,
    ONE_ROW_THEN_ENDLESS,
    SLICE_NAMES,
    eventually,
    slices,
)
from tests.support.shell import BINARY, ROOT, failure, query, run

BUILD = ROOT / "build/windows"
LINUX = str(ROOT / "build/trace_processor")
NAME = "trâce 追跡 🧵"
SEE_REMOTE = "docs/remote.md"


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


class Host(Child, Client):
    """See host.c."""

    send, read = Stdio.send, Stdio.read

    def __init__(self, program, *arguments):
        super().__init__(*arguments, launcher=["env", f"WINDOWS_PROGRAM={program}"])


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """It has no manifest, so the DLL cannot count on the code page being UTF-8."""
    folder = tmp_path_factory.mktemp("host")
    library = shutil.copy(BUILD / "tracespool.dll", folder)
    program = folder / "host.exe"
    compiler = ["x86_64-w64-mingw32-gcc", "-municode", "-Wall", "-Werror", "-I."]
    subprocess.run(
        [*compiler, "tests/windows/host.c", library, "-o", program], check=True, cwd=ROOT
    )
    return program


@pytest.mark.parametrize("file", ["trace_processor.exe", "tracespool.dll"])
def test_it_needs_only_what_windows_has(file):
    headers = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", BUILD / file], text=True)
    needed = set(re.findall(r"dll name: (\w+)", headers.lower()))
    system = {"advapi32", "bcrypt", "iphlpapi", "msvcrt", "ntdll", "user32", "userenv", "ws2_32"}
    assert needed - system == {"kernel32"}


def test_the_dll_exports_its_header_and_nothing_else():
    declared = re.findall(r"(tracespool_\w+)\(", (ROOT / "library/tracespool.h").read_text())
    command = ["x86_64-w64-mingw32-objdump", "-p", BUILD / "tracespool.dll"]
    exported = re.findall(r"^\t\[ *\d+\] (\w+)$", subprocess.check_output(command, text=True), re.M)
    assert sorted(exported) == sorted(declared)


def test_a_million_rows_are_those_of_linux(tmp_path):
    path = tmp_path / "trace.json"
    event = '{{"ph":"X","name":"é\\n{}","ts":{},"dur":{},"pid":1,"tid":{},"args":{{"r":{!r}}}}},'
    events = (event.format(i % 999, i * 9.125, i % 7, i % 13, i / 7) for i in range(1_000_000))
    path.write_text("[" + "".join(events)[:-1] + "]", encoding="utf-8")
    sql = (
        "SELECT id, ts, dur, name, track_id, category, extract_arg(arg_set_id, 'args.r') FROM slice"
    )
    with (
        tracespool.open(path, command=BINARY) as ours,
        tracespool.open(path, command=LINUX) as linux,
    ):
        count = 0
        for row, expected in zip(ours.query(sql), linux.query(sql), strict=True):
            assert row == expected
            count += 1
    path.unlink()
    assert count == 1_000_000


def test_numbers_are_spelt_as_on_linux():
    real = "(i / 7.0) * CAST('1e' || (i % 600 - 300) AS REAL)"
    sql = COUNTING + f"SELECT CAST({real} AS TEXT), i / 7.0, i << 50 FROM n LIMIT 1000"
    with tracespool.open(ROOT / "docs/example-trace.json", command=LINUX) as linux:
        expected = [tuple(row) for row in linux.query(sql)]
    with Stdio() as client:
        assert client.query(sql).rows == expected
    assert query(slices("a"), sql).rows == expected
    assert query(slices("a"), "SELECT pow(10, -299) / 1e-299").value == pytest.approx(
        1, rel=1e-15, abs=0
    )


def test_standard_streams_pass_every_byte():
    every = bytes(range(256)) + b"\r\n\x1a\n"
    with Stdio() as client:
        client.load([slices("a").replace(b" ", b"\r\n")])
        answer = client.query(f"SELECT x'{every.hex()}', hex('\r\n\x1a')")
        assert answer.rows == [(every, "0D0A1A")]
    done = run(
        "-Q", "SELECT * FROM (SELECT name FROM slice)", "-", stdin=gzip.compress(slices("a"))
    )
    assert done.stdout == b'"name"\n"a"\n'


def test_paths_are_unicode(tmp_path):
    (folder := tmp_path / NAME).mkdir()
    (trace := folder / f"{NAME}.json").write_bytes(slices(NAME))
    (script := folder / f"{NAME}.sql").write_text(SLICE_NAMES)
    database = folder / f"{NAME}.db"
    done = run("-q", on_drive(script), "-e", on_drive(database), on_drive(trace))
    assert done.stdout.decode() == f'"name"\n"{NAME}"\n' and database.stat().st_size
    assert run("-Q", f"SELECT '{NAME}' AS a", trace).stdout.decode() == f'"a"\n"{NAME}"\n'
    assert NAME in failure(folder / "absent")


@pytest.mark.parametrize("kind", ["zip", "tar.xz", "tar.bz2"])
def test_members_of_archives_may_have_any_name(tmp_path, kind):
    names = [f"{NAME}/{NAME}.json", "nul.json", "COM1/what?.json"]
    path = tmp_path / f"{NAME}.{kind}"
    (member := tmp_path / "member").write_bytes(slices("a"))
    with (
        zipfile.ZipFile(path, "w") if kind == "zip" else tarfile.open(path, "w:" + kind[4:]) as out
    ):
        for name in names:
            (out.write if kind == "zip" else out.add)(member, name)
    assert query(path, SLICE_NAMES).rows == [("a",)] * 3
    listed = query(path, "SELECT name FROM trace_input").rows
    assert any(name.endswith(names[0]) for (name,) in listed)


def test_a_file_over_4_gib(tmp_path):
    """Most of it is packets of a field that nothing reads, and a hole in the file."""
    padding = protobuf.trace({900_000: bytes(1 << 20)})
    head = padding.rstrip(b"\0")
    first, last = (track_events.event(ts, track_events.INSTANT, None, str(ts)) for ts in (1, 2))
    path = tmp_path / "large"
    try:
        with path.open("wb") as file:
            file.write(protobuf.trace(first))
            while file.tell() < 1 << 32:
                file.write(head)
                file.seek(len(padding) - len(head), os.SEEK_CUR)
            file.write(protobuf.trace(last))
        sql = f"{SLICE_NAMES}; SELECT size FROM trace_input"
        assert query(path, sql).rows == [("1",), ("2",), (path.stat().st_size,)]
    finally:
        path.unlink()


def test_the_cache_is_used_until_the_trace_changes(tmp_path):
    path, cache = tmp_path / "trace", tmp_path / NAME / "cache"

    def load():
        names = query(path, SLICE_NAMES, "--cache", on_drive(cache)).rows
        (entry,) = cache.iterdir()
        return names, entry.stat().st_ino

    path.write_bytes(slices("a"))
    first = load()
    assert first == load() and first[0] == [("a",)]
    path.write_bytes(slices("b"))
    assert load()[0] == [("b",)]


def test_what_does_not_fit_in_memory_goes_to_files_that_are_then_removed(tmp_path):
    with Stdio("--max-memory", "64K", "--cache", on_drive(tmp_path)) as client:
        client.load([slices(*map(str, range(50_000)))])
        assert client.query("SELECT count(DISTINCT name) FROM slice").rows == [(50_000,)]
        assert f"{tmp_path}/.spill-" in Path(f"/proc/{client.process.pid}/maps").read_text()
    eventually(lambda: not list(tmp_path.iterdir()))


def test_the_prompt_reads_a_pipe(tmp_path):
    (tmp_path / "trace").write_bytes(slices(NAME))
    assert NAME in run(tmp_path / "trace", stdin=f"{SLICE_NAMES};\r\n".encode()).stdout.decode()


def test_the_page_is_served():
    with Daemon() as daemon, daemon.http() as client:
        client.headers = {"Accept": "text/html"}
        page = client.request("/", method="GET")
        assert page.status == 200 and b"<script" in page.read()


def test_what_is_missing_says_so(tmp_path):
    ctf_files.Trace().write(tmp_path, [ctf_files.switch(10, 0, 7)])
    assert re.search(f"libbabeltrace2 is missing.*{SEE_REMOTE}", failure(tmp_path))
    done = run("--httpd", "--http-port", "0", "--tls-cert", "a", "--tls-key", "b")
    assert re.search(f"HTTPS is missing.*{SEE_REMOTE}", done.stderr.decode())
    event = perf_data.Event(perf_data.USUAL | perf_data.RAW, type=2, config=300)
    records = [event.mmap("/bin/a", 0x1000), event.sample(5, 0x1010, raw=bytes(12))]
    features = {1: perf_data.tracing_data("made", "up", 300, ["int n;8;4;1"])}
    result = query(perf_data.as_file([event], records, features), "SELECT ts FROM perf_sample")
    assert result.rows == [(5,)]
    for library in ("elfutils", "libtraceevent"):
        assert re.search(f"lacks {library}.*{SEE_REMOTE}", result.stderr)


def test_a_root_hides_its_dot_files_under_their_short_names_too(tmp_path):
    for name in ("a.json", "SECRET~1", "a.json:stream"):
        (tmp_path / name).write_bytes(slices("a"))
    with Daemon("--root", on_drive(tmp_path)) as daemon:
        for name, opens in (("a.json", True), ("SECRET~1", False), ("a.json:stream", False)):
            with daemon.http(prefix=f"/t/{name}") as client:
                assert (client.request("/status").status == 200) == opens


def test_the_dll_opens_a_unicode_path_and_has_room_for_deep_queries(host, tmp_path):
    with zipfile.ZipFile(path := tmp_path / f"{NAME}.zip", "w") as archive:
        archive.writestr(NAME, slices("a", "b"))
    with Host(host, "library", on_drive(path)) as library:
        assert library.query(SLICE_NAMES).rows == [("a",), ("b",)]
        assert library.query("SELECT " + "+".join("1" * 990)).rows == [(990,)]
        library.stdin.close()
        assert library.process.wait() == 0


def test_a_windows_parent_gets_its_rows_and_stops_a_silent_query_by_leaving(host):
    with Host(host, "parent", f'"{on_drive(BUILD / "trace_processor.exe")}" --stdiod') as parent:
        parent.load([slices(*map(str, range(30_000)))])
        assert parent.query(SLICE_NAMES).rows == [(str(i),) for i in range(30_000)]
        parent.send(query_frame(ONE_ROW_THEN_ENDLESS))
        parent.receive()
        parent.stdin.close()
        assert parent.process.wait() == 0
