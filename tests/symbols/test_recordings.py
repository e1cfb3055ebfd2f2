"""Records a program whose callers are known, and compares what is loaded with `perf report`."""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from tests.support.binaries import STACKS, compile_c
from tests.support.shell import query

SOURCE = r"""
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#define FUNCTION __attribute__((noipa)) void
static volatile long sink;

FUNCTION spin(long rounds) {
  volatile long own = 0; /* So that it has a frame. */
  while (own < rounds) own++;
}
FUNCTION work(int milliseconds) {
  for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;) spin(200000);
}
FUNCTION left(void) { work(40); }
FUNCTION realigned(int size) {
  _Alignas(128) volatile char aligned[128];
  volatile char varying[size];
  aligned[0] = varying[0] = 1;
  work(20);
  sink += aligned[0] + varying[0];
}
FUNCTION right(void) { realigned(24); }
FUNCTION handler(int number) { work(20); }
FUNCTION signals(void) { signal(SIGUSR1, handler), raise(SIGUSR1); }
FUNCTION asks_time(void) {
  struct timespec now;
  for (int i = 0; i < 500000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
}
__attribute__((noreturn)) FUNCTION leave(void) { work(20), exit(0); }
FUNCTION ends_in_a_call(void) { leave(); }
int main(int count, char **arguments) {
  left(), right();
  if (count > 1) signals(), asks_time(), ends_in_a_call();
  return 0;
}
"""
FUNCTIONS = ["main", "left", "right", "realigned", "work", "spin"]
CALLERS = {"main;left;work;spin", "main;right;realigned;work;spin"}
POINTERS = ["-O0", "-fno-omit-frame-pointer"]
NO_POINTERS = ["-fomit-frame-pointer", "-fno-optimize-sibling-calls"]
DWARF = ["--call-graph", "dwarf,8192"]


def perf(*arguments):
    return subprocess.run(["perf", *arguments], capture_output=True, timeout=120)


def record(folder, compiler_flags, perf_flags, *arguments, output=None, event="cpu-clock:u"):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    program = compile_c(SOURCE, folder / "bin/known", *compiler_flags)
    data = folder / "perf.data"
    flags = ["-e", event, "-F", "2000", "--no-buildid-cache", *perf_flags]
    done = perf("record", *flags, "-o", output or data, "--", program, *arguments)
    if done.returncode:
        said = " ".join(done.stderr.decode().split())[:80]
        pytest.skip(f"perf cannot record (run as root, or lower perf_event_paranoid): {said}")
    if output:
        data.write_bytes(done.stdout)
    return data


def stacks(data, *flags):
    return Counter(names for names, _ in query(data, STACKS, *flags).rows)


def reported(data):
    """The same from perf. It has no totals with children for a pipe, but it has whole stacks."""
    flags = [
        "--stdio",
        "--no-inline",
        "--no-children",
        "-g",
        "folded,0,caller,count",
        "-s",
        "symbol",
    ]
    text = perf("report", "-i", data, *flags).stdout.decode()
    found = Counter()
    for count, names in re.findall(r"^(\d+) (.*)", text, re.MULTILINE):
        found[names] += int(count)
    return found


def counted(found):
    """For each of our functions: the samples in it, and those in it or under it.

    Samples in other code are left out, since perf fails to unwind some, such as those in a stub.
    """
    paths = [path for names in found.elements() if (path := names.split(";"))[-1] in FUNCTIONS]
    return {
        name: (sum(path[-1] == name for path in paths), sum(name in path for path in paths))
        for name in FUNCTIONS
    }


def callers_of_spin(found):
    return {re.sub(".*;main;", "main;", names) for names in found if names.endswith(";work;spin")}


@pytest.mark.parametrize(
    "compiler_flags, perf_flags, output",
    [
        pytest.param(POINTERS, ["-g"], None, id="frame pointers"),
        pytest.param(NO_POINTERS, DWARF, None, id="dwarf"),
        pytest.param(NO_POINTERS, [*DWARF, "-z"], None, id="zstd"),
        pytest.param(NO_POINTERS, DWARF, "-", id="pipe"),
        pytest.param([*NO_POINTERS, "-no-pie"], DWARF, None, id="fixed addresses"),
    ],
)
def test_counts_agree_with_perf_report(tmp_path, compiler_flags, perf_flags, output):
    data = record(tmp_path, compiler_flags, perf_flags, output=output)
    found = stacks(data)
    assert callers_of_spin(found) == CALLERS
    assert counted(found) == counted(reported(data))


@pytest.mark.parametrize(
    "flags",
    [
        pytest.param([*NO_POINTERS, "-fno-asynchronous-unwind-tables"], id="only .debug_frame"),
        pytest.param([*POINTERS, "-g0", "-fno-asynchronous-unwind-tables"], id="only pointers"),
    ],
)
def test_code_without_eh_frame(tmp_path, flags):
    assert callers_of_spin(stacks(record(tmp_path, flags, DWARF))) == CALLERS


def test_stacks_reach_the_root_through_signals_and_the_vdso(tmp_path):
    data = record(tmp_path, NO_POINTERS, ["--call-graph", "dwarf,32768"], "all")
    rows = query(data, STACKS).rows
    handled = [row for row in rows if ";handler;" in row[0]]
    timed = [row for row in rows if "clock_gettime" in row[0] and ";work;" not in row[0]]
    assert handled and timed
    assert any(names.endswith(";main;ends_in_a_call;leave;work;spin") for names, _ in rows)
    assert all(re.match("_start;.*;main;signals;", names) and not error for names, error in handled)
    assert all(re.match("_start;.*;main;asks_time;", names) and not error for names, error in timed)


def test_a_short_copy_of_the_stack_gives_the_innermost_frames(tmp_path):
    rows = query(record(tmp_path, NO_POINTERS, ["--call-graph", "dwarf,64"]), STACKS).rows
    in_spin = [row for row in rows if row[0].endswith("spin")]
    assert in_spin and {error for _, error in in_spin} == {"memory_invalid"}
    assert all(names.endswith("work;spin") for names, _ in in_spin)


@pytest.mark.parametrize("perf_flags", [DWARF, [*DWARF, "-z"]])
def test_sysroot_gives_the_same_names_once_the_binaries_have_moved(tmp_path, perf_flags):
    data = record(tmp_path, NO_POINTERS, perf_flags)
    before = stacks(data)
    root = tmp_path / "root"
    for (path,) in query(data, "SELECT DISTINCT name FROM stack_profile_mapping").rows:
        if os.path.isfile(path):
            Path(f"{root}{path}").parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, f"{root}{path}")
    shutil.rmtree(tmp_path / "bin")

    def outside_vdso(found):
        return {names: count for names, count in found.items() if "clock" not in names}

    assert callers_of_spin(stacks(data)) == set()
    for threads in "1", "4":
        after = stacks(data, "--sysroot", str(root), "--threads", threads)
        assert callers_of_spin(after) == CALLERS
        assert outside_vdso(after) == outside_vdso(before)


@pytest.mark.parametrize("flags", [[], ["--no-buildid"]])
def test_the_running_kernel_names_its_own_recording(tmp_path, flags):
    data = record(tmp_path, POINTERS, ["-g", "-F", "10000", *flags], event="cpu-clock:k")
    lines = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    if not any(int(line[0], 16) for line in lines):
        pytest.skip("the kernel hides its addresses")
    sql = """SELECT f.name FROM stack_profile_frame f
             JOIN stack_profile_mapping m ON m.id = f.mapping WHERE m.name LIKE '[kernel%'"""
    found = {name for (name,) in query(data, sql).rows} - {""}
    assert found and found <= {line[2] for line in lines}
