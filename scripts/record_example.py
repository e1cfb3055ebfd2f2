#!/usr/bin/env python3
"""Records docs/example-trace.json: a clean build of this project, as a Chrome JSON trace.

The script runs make with itself in front of the compiler, and has GCC put it in front of each of
its own programs. Every such run appends one line to a log, from which the trace is made.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SCRIPT = Path(__file__).resolve()
ROOT = SCRIPT.parent.parent
JOBS = 2
STAGES = {"cc1": "compile", "as": "assemble", "collect2": "link"}

Event = dict[str, Any]


def run_and_log(command: list[str]) -> int:
    """Runs the compiler, or one of its programs, and logs that as a complete event."""
    stage = STAGES.get(Path(command[0]).name)
    job = os.environ.setdefault("RECORDED_JOB", str(os.getpid()))
    start = time.monotonic_ns()
    status = subprocess.call(command if stage else [*command, "-wrapper", str(SCRIPT)])
    duration = time.monotonic_ns() - start
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = Path(command[command.index("-o") + 1])
    event = {
        "name": stage or str(output.relative_to(os.environ["RECORDED_BUILD"])),
        "cat": "stage" if stage else "target",
        "ph": "X",
        "ts": start // 1000,
        "dur": duration // 1000,
        "args": {
            "cpu_ms": round(1000 * (usage.ru_utime + usage.ru_stime)),
            "peak_memory_kb": usage.ru_maxrss,
            "output_bytes": output.stat().st_size,
        },
        "job": job,
    }
    with open(Path(os.environ["RECORDED_BUILD"], "log"), "a") as log:
        log.write(json.dumps(event) + "\n")
    return status


def arrange(events: list[Event]) -> list[Event]:
    """Starts the clock at 0, puts each job on a free thread, and adds names and a counter."""
    events.sort(key=lambda event: event["ts"])
    origin = events[0]["ts"]
    busy_until = [0] * JOBS
    thread_of_job = {}
    for event in events:
        job = event.pop("job")
        event["ts"] -= origin
        if event["cat"] == "target":
            thread_of_job[job] = busy_until.index(min(busy_until))
            busy_until[thread_of_job[job]] = event["ts"] + event["dur"]
        event.update(pid=1, tid=2 + thread_of_job[job])

    ends = sorted(e["ts"] + e["dur"] for e in events if e["cat"] == "target")
    counts = [
        {"name": "targets", "ph": "C", "ts": ts, "pid": 1, "args": {"built": count}}
        for count, ts in enumerate(ends, start=1)
    ]
    names = [{"name": "process_name", "ph": "M", "pid": 1, "args": {"name": "make"}}] + [
        {"name": "thread_name", "ph": "M", "pid": 1, "tid": 2 + i, "args": {"name": f"job {i + 1}"}}
        for i in range(JOBS)
    ]
    return [*names, *events, *counts]


def record() -> None:
    with tempfile.TemporaryDirectory() as build:
        subprocess.run(
            ["make", f"-j{JOBS}", "-C", ROOT, f"BUILD={build}", f"CC={SCRIPT} gcc"],
            env={**os.environ, "RECORDED_BUILD": build},
            check=True,
        )
        events = [json.loads(line) for line in Path(build, "log").read_text().splitlines()]
    lines = ",\n".join(json.dumps(event, separators=(",", ":")) for event in arrange(events))
    (ROOT / "docs/example-trace.json").write_text(f'{{"traceEvents":[\n{lines}\n]}}\n')


if __name__ == "__main__":
    if len(sys.argv) > 1:
        sys.exit(run_and_log(sys.argv[1:]))
    record()
