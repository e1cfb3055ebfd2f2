#!/usr/bin/env python3
"""Measures --cache, --max-memory and --time-range on a trace, beside a plain load of it.

Each figure is of a whole process that loads the trace and answers one query.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

FIRST_QUERY = "SELECT start_ts, end_ts, (SELECT max(id) FROM slice) FROM trace_bounds"
# It reads whole columns and every slice's args, so its answer shows that nothing was lost.
CHECK_QUERY = """SELECT
  (SELECT total(dur + depth + length(name) + ifnull(parent_id, 0)) FROM slice),
  (SELECT total(extract_arg(arg_set_id, 'args.bytes')) FROM slice),
  (SELECT total(dur + utid) FROM thread_state), (SELECT total(callsite_id) FROM perf_sample)"""
REOPENINGS = 9


@dataclass(frozen=True)
class Run:
    answer: str
    wall_s: float
    cpu_s: float
    peak_mb: float


def run(command: list[str], sql: str) -> Run:
    start = time.perf_counter()
    with subprocess.Popen([*command, "-Q", sql], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        answer = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    wall = time.perf_counter() - start
    return Run(
        answer.splitlines()[-1], wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def report(name: str, result: Run) -> None:
    print(f"  {name:40}{result.wall_s:9.3f}{result.cpu_s:9.3f}{result.peak_mb:10.0f}", flush=True)


def check(name: str, result: Run, plain: Run) -> None:
    report(name, result)
    if result.answer != plain.answer:
        sys.exit(f"the answer was {result.answer}, but a plain load gives {plain.answer}")


def measure(binary: str, trace: Path, options: argparse.Namespace) -> None:
    title = f"{trace.name} ({trace.stat().st_size / 1e6:.0f} MB)"
    print(f"{title:42}   wall s    CPU s  peak MiB", flush=True)
    load = [binary, str(trace)]
    plain = run(load, FIRST_QUERY)
    report("load", plain)
    start, end = map(int, plain.answer.split(",")[:2])
    window = f"{(11 * start + 9 * end) // 20}:{(9 * start + 11 * end) // 20}"
    report("load the middle tenth", run([*load, f"--time-range={window}"], FIRST_QUERY))
    checked = run(load, CHECK_QUERY)
    report("load and scan", checked)

    limited = ["prlimit", f"--data={options.data_limit}", *load, "--max-memory", options.max_memory]
    check(f"load and scan within {options.max_memory}", run(limited, CHECK_QUERY), checked)

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        cached = [*load, "--cache", folder]
        check("load and write the cache", run(cached, FIRST_QUERY), plain)
        runs = [run(cached, FIRST_QUERY) for _ in range(REOPENINGS)]
        median = statistics.median_low(result.wall_s for result in runs)
        size = sum(entry.stat().st_size for entry in Path(folder).iterdir())
        check(f"reopen {size / 1e6:.0f} MB", next(r for r in runs if r.wall_s == median), plain)
        check("reopen and scan", run(cached, CHECK_QUERY), checked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("traces", nargs="+", type=Path)
    parser.add_argument("--max-memory", default="512M")
    parser.add_argument("--data-limit", type=int, default=1 << 30, help="for prlimit, in bytes")
    parser.add_argument("--folder", default="/var/tmp", help="where the cache is made")
    options = parser.parse_args()
    for trace in options.traces:
        measure(options.binary, trace, options)


if __name__ == "__main__":
    main()
