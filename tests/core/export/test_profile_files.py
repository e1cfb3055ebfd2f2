"""`export pprof`, `export collapsed` and perf_to_profile."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import binaries
from tests.support.pprof_files import START, fields, pprof, sample_types
from tests.support.shell import BINARY, query, run

CONVERTER = Path(BINARY).with_name("perf_to_profile")
TREE = """SELECT depth, name, source_file, line_number, self_weight, total_weight
          FROM call_tree('profile_sample')"""
MAIN = [("main", "main.c", 7)]
INLINED = pprof(
    [
        ([MAIN, [("work", "work.c", 20), ("helper", "util.h", 3)]], 8),
        ([MAIN, [("work", "work.c", 25)]], 2),
        ([MAIN, [("odd;name\n", "work.c", 30)]], 1),
    ]
)
TWO_EVENTS = "".join(
    f"program 7 [000] 1.{i:06}: {period} {event}:\n"
    f"\t401010 {leaf} (/bin/program)\n\t401020 main (/bin/program)\n\n"
    for i, (event, period, leaf) in enumerate(
        [("cycles", 100, "a"), ("page-faults", 1, "b"), ("cycles", 50, "a"), ("cycles", 7, "b")]
    )
)


@pytest.fixture
def export(tmp_path):
    def export(trace, *arguments):
        path = tmp_path / "trace"
        path.write_bytes(trace.encode() if isinstance(trace, str) else trace)
        return run("export", *arguments, path)

    return export


def test_collapsed_round_trip(export):
    stacks = "main;parse 10\nmain;parse;read 30\nmain;operator new(unsigned long) 4\n[unknown] 5\n"
    assert export(stacks, "collapsed", "-o", "-").stdout.decode() == stacks
    assert query(export(stacks, "pprof", "-o", "-").stdout, TREE).rows == query(stacks, TREE).rows


def test_pprof_round_trip(export, tmp_path):
    out = tmp_path / "out.pb.gz"
    out.write_bytes(bytes(10_000))
    assert export(INLINED, "pprof", "-o", out).returncode == 0
    assert out.read_bytes().startswith(b"\x1f\x8b")
    assert query(out, TREE).rows == query(INLINED, TREE).rows
    assert sample_types(out.read_bytes()) == [("cpu", "nanoseconds")]
    addresses = sorted(fields(location)[3][0] for location in fields(out.read_bytes())[4])
    assert addresses == [START + i for i in (1, 2, 3, 4)]


def test_collapsed_expands_inlined_functions_and_keeps_names_on_their_line(export):
    assert export(INLINED, "collapsed", "-o", "-").stdout.decode().splitlines() == [
        "main;work 2",
        "main;work;helper 8",
        "main;odd:name  1",
    ]


def test_a_sampled_event_has_a_count_and_a_weight(export):
    profile = export(TWO_EVENTS, "pprof", "-o", "-").stdout
    assert query(profile, "SELECT event, sum(weight) FROM profile_sample GROUP BY 1").rows == [
        ("cycles_event", 157),
        ("cycles_sample", 3),
        ("page-faults_event", 1),
        ("page-faults_sample", 1),
    ]
    profile = export(TWO_EVENTS, "pprof", "--event", "cycles", "-o", "-").stdout
    assert sample_types(profile) == [("cycles_sample", "count"), ("cycles_event", "count")]


def test_collapsed_says_which_event_it_took(export):
    done = export(TWO_EVENTS, "collapsed", "-o", "-")
    assert done.stdout == b"main;a 150\nmain;b 7\n"
    assert b"--event among 'cycles', 'page-faults'" in done.stderr
    done = export(TWO_EVENTS, "collapsed", "--event", "page-faults", "-o", "-")
    assert (done.stdout, done.stderr) == (b"main;b 1\n", b"")


@pytest.mark.parametrize(
    ("trace", "arguments", "message"),
    [
        ("[]", ["pprof"], "has no stack samples"),
        (TWO_EVENTS, ["pprof", "--event", "x"], "its events are 'cycles', 'page-faults'"),
        (TWO_EVENTS, ["sqlite", "--event", "cycles"], "--event is for"),
        (TWO_EVENTS, ["svg"], "sqlite, pprof or collapsed"),
    ],
)
def test_a_refusal_leaves_the_file_alone(export, tmp_path, trace, arguments, message):
    out = tmp_path / "out"
    out.write_text("precious")
    done = export(trace, *arguments, "-o", out)
    assert done.returncode == 1 and message in done.stderr.decode()
    assert out.read_text() == "precious"


@pytest.mark.parametrize(
    ("out", "message"),
    [("trace", "it is the trace"), ("no/out", "No such file"), ("/dev/full", "No space left")],
)
def test_outputs_that_cannot_be_written(export, tmp_path, out, message):
    done = export(TWO_EVENTS, "collapsed", "-o", tmp_path / out)
    assert done.returncode == 1 and message in done.stderr.decode()
    assert (tmp_path / "trace").read_text() == TWO_EVENTS


def convert(*arguments):
    return subprocess.run([CONVERTER, *arguments], capture_output=True, text=True, timeout=60)


def test_the_converter_overwrites_in_place_and_only_if_told_to(tmp_path):
    trace, out = tmp_path / "trace", tmp_path / "out"
    trace.write_text(TWO_EVENTS.replace("cycles", "cpu-clock"))
    assert convert(trace, out).returncode == 0
    first = out.read_bytes()
    assert first[0] == 0x0A, "not compressed"
    assert sample_types(first)[:2] == [("cpu-clock_sample", "count"), ("cpu-clock_event", "count")]
    assert "-f overwrites it" in convert(trace, out).stderr
    out.write_bytes(b"")
    with out.open("rb") as held:
        assert convert("-o", out, "-i", trace, "-f", "-j").returncode == 0
        assert held.read() == first
    assert convert(trace).returncode == 1
    assert "-i IN -o OUT" in convert("--help").stdout


PROGRAM = """
__attribute__((noinline)) int hot(int n) { return n * 3; }
__attribute__((noinline)) int cold(int n) { return n * 5; }
int main(int argc, char **argv) { return hot(argc) + cold(argc); }
"""


@pytest.fixture
def perf_data(tmp_path):
    """A recording with three samples in hot() and one in cold(), and where those are."""
    program = binaries.compile_c(PROGRAM, tmp_path / "bin/program")
    at = binaries.addresses(program)
    path = tmp_path / "perf.data"
    path.write_bytes(binaries.recording([binaries.mapped(program)], [at["hot"]] * 3 + [at["cold"]]))
    return path, at


def test_the_converter_writes_names_and_the_addresses_that_ran(perf_data, tmp_path):
    path, at = perf_data
    (tmp_path / "bin").rename(tmp_path / "moved")
    out = tmp_path / "out"
    assert convert("--appPath", tmp_path / "moved", path, out).returncode == 0
    sql = """SELECT name, line_number, self_weight
             FROM call_tree_functions('profile_sample WHERE event = ''cpu-clock_event''')"""
    assert query(out, sql).rows == [("hot", 2, 3000), ("cold", 3, 1000)]
    locations = fields(out.read_bytes())[4]
    assert [fields(location)[3][0] for location in locations] == [at["hot"], at["cold"]]


@pytest.mark.skipif(not shutil.which("go"), reason="needs `go tool pprof`, and Go is not installed")
def test_pprof_runs_the_converter(perf_data, tmp_path):
    path = f"{CONVERTER.parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["go", "tool", "pprof", "-top", perf_data[0]],
        env=os.environ | {"PATH": path, "PPROF_TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert "File: program" in done.stdout and "Type: cpu-clock_event" in done.stdout
    rows = [line.split() for line in done.stdout.splitlines()[-2:]]
    assert [(row[-1], row[0]) for row in rows] == [("hot", "3000"), ("cold", "1000")]


def test_code_with_no_name_is_called_after_its_file(export):
    files = [("/lib/absent.so", 0x1000), ("[kernel.kallsyms]_text", 0xFFFF_0000_0000_0000)]
    mappings = [binaries.Mapped(path, start, 0x1000, build_id="ab" * 20) for path, start in files]
    recording = binaries.recording(mappings, [0x1010, 0x1020, files[1][1] + 8])
    sql = """SELECT name, self_weight
             FROM call_tree_functions('profile_sample WHERE event NOT GLOB ''*_sample''')"""
    exports = [export(recording, name, "-o", "-").stdout for name in ("pprof", "collapsed")]
    for trace in (recording, *exports):
        assert query(trace, sql).rows == [("[absent.so]", 2000), ("[kernel.kallsyms]", 1000)]
