#!/usr/bin/env python3
"""Times the load of each kind of log, at two sizes. No two messages are the same.

Usage: scripts/bench/logs.py BINARY [LINES]. The larger size is LINES, by default two million.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from scripts.bench.cost import Cost, best_of

RUNS = 3
MESSAGES = [
    "usb 1-{0}: new high-speed USB device number {0} using xhci_hcd",
    "Reading from /var/lib/cloud/instances/{0}/obj.pkl (quiet=False)",
    "Start proc {0}:com.example.app/u0a61 for service com.example.app/.SyncService",
    "HTTP connection [GET] [/machine/?comp=goalstate] [None] [{{'x-ms-request-id': '{0}'}}]",
]


def clock(line: int) -> str:
    second = line // 1000 % 86400
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"


HEADINGS: dict[str, Callable[[int], str]] = {
    "dmesg": lambda i: f"[{i / 1000:12.6f}]",
    "cloud-init": lambda i: f"2024-05-09 {clock(i)},{i % 1000:03} - util.py[DEBUG]:",
    "waagent": lambda i: f"2024/05/09 {clock(i)}.{i % 1000:03}000 INFO ExtHandler",
    "logcat": lambda i: (
        f"05-09 {clock(i)}.{i % 1000:03} {900 + i % 50:5} {900 + i % 400:5} I Tag{i % 90}:"
    ),
}


def write_log(path: Path, heading: Callable[[int], str], lines: int) -> None:
    """One entry in a hundred states a duration, and has a second line."""
    with path.open("w") as out:
        for i in range(lines):
            tail = "" if i % 100 else " took 12ms\n\tat com.example.Main.run(Main.java:7)"
            out.write(f"{heading(i)} {MESSAGES[i % len(MESSAGES)].format(i)}{tail}\n")


def load(binary: str, path: Path, lines: int) -> Cost:
    command = [binary, "--timezone", "Europe/Paris", "--year", "2024", str(path)]
    command += ["-Q", "SELECT max(id) + 1 FROM log"]
    said = subprocess.check_output(command, text=True)
    if str(lines) not in said:
        sys.exit(f"{path.name} has {lines} entries, but the answer was {said}")
    return best_of(RUNS, *command)


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    most = int(sys.argv[2]) if len(sys.argv) == 3 else 2_000_000
    print("log             lines      MB  wall s   CPU s  MB/wall s  MB/CPU s")
    for name, heading in HEADINGS.items():
        for lines in (most // 10, most):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, name)
                write_log(path, heading, lines)
                size = path.stat().st_size / 1e6
                cost = load(sys.argv[1], path, lines)
            wall, cpu = cost.wall_s, cost.cpu_s
            figures = f"{size:8.0f}{wall:8.3f}{cpu:8.3f}{size / wall:11.0f}{size / cpu:10.0f}"
            print(f"{name:11}{lines:10}{figures}", flush=True)


if __name__ == "__main__":
    main()
