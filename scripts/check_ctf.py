#!/usr/bin/env python3
"""Compares the system calls and block requests of LTTng kernel traces with babeltrace2's output.

Usage: scripts/check_ctf.py BINARY TRACE..., where a trace is a folder or a zip file.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter

LINE = re.compile(r"\[(\d+)\] \S+ (?:compat_)?(\S+): \{ cpu_id = (\d+) \}(.*)")
NUMBER = re.compile(r"(\w+) = (?:\( [^:]* : container = )?(-?\d+)\b")
QUERY = """
    SELECT name AS key, count(*) AS value FROM slice WHERE name GLOB 'sys_*' GROUP BY name
    UNION ALL SELECT 'time in ' || name, sum(dur) FROM slice
        WHERE name GLOB 'sys_*' AND extract_arg(arg_set_id, 'ret') IS NOT NULL GROUP BY name
    UNION ALL SELECT 'bytes read', sum(size) FROM file_operation WHERE syscall = 'read'
    UNION ALL SELECT 'requests', count(*) FROM block_request
    UNION ALL SELECT 'sectors', sum(size / 512) FROM block_request WHERE sector IS NOT NULL
    UNION ALL SELECT 'service time', sum(dur) FROM block_request WHERE dur >= 0 AND sector NOT NULL
    UNION ALL SELECT 'queue time', sum(queue_dur) FROM block_request WHERE sector IS NOT NULL"""

Event = tuple[int, str, int, dict[str, int]]


def printed_events(folder: str) -> list[Event]:
    command = ["babeltrace2", "--clock-cycles", "--no-delta", folder]
    text = subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")
    return [
        (int(ts), name, int(cpu), {key: int(value) for key, value in NUMBER.findall(rest)})
        for ts, name, cpu, rest in LINE.findall(text)
    ]


def call_totals(events: list[Event]) -> Counter[str]:
    totals: Counter[str] = Counter()
    switches = [(cpu, f["prev_tid"]) for _, name, cpu, f in events if name == "sched_switch"]
    running = dict(reversed(switches))
    entered: dict[int, tuple[str, int]] = {}
    for ts, name, cpu, fields in events:
        call = re.sub("^syscall_(entry|exit)", "sys", name)
        if name == "sched_switch":
            running[cpu] = fields["next_tid"]
        elif name.startswith("syscall_entry"):
            totals[call] += 1
            entered[running[cpu]] = (call, ts)
        elif name.startswith("syscall_exit"):
            started, start = entered.pop(running[cpu], ("", 0))
            if started == call:
                totals[f"time in {call}"] += ts - start
                totals["bytes read"] += max(fields["ret"], 0) if call == "sys_read" else 0
    return totals


def block_totals(events: list[Event]) -> Counter[str]:
    totals: Counter[str] = Counter()
    queued: dict[tuple[int, int], int] = {}
    issued: dict[tuple[int, int], int] = {}
    for ts, name, _, fields in events:
        totals["requests"] += name == "block_rq_issue"
        if not name.startswith("block_rq_") or not fields["nr_sector"]:
            continue
        place = (fields["dev"], fields["sector"])
        if name == "block_rq_insert":
            queued[place] = ts
        elif name == "block_rq_issue":
            issued[place] = ts
            totals["sectors"] += fields["nr_sector"]
            totals["queue time"] += ts - queued.pop(place, ts)
        elif name == "block_rq_complete":
            totals["service time"] += ts - issued.pop(place, ts)
    return totals


def agrees(binary: str, trace: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        if trace.endswith(".zip"):
            shutil.unpack_archive(trace, folder)
        events = printed_events(folder if trace.endswith(".zip") else trace)
    expected = call_totals(events) + block_totals(events)
    output = subprocess.check_output([binary, "--format", "jsonl", "-Q", QUERY, trace])
    found = Counter({row["key"]: row["value"] or 0 for row in map(json.loads, output.splitlines())})
    wrong = [key for key in found | expected if found[key] != expected[key]]
    for key in wrong:
        print(f"{key}: {found[key]}, where babeltrace2 gives {expected[key]}")
    print(f"{trace}: {len(expected)} totals, {len(wrong)} wrong")
    return bool(expected) and not wrong


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    sys.exit(sum(not agrees(sys.argv[1], trace) for trace in sys.argv[2:]))
