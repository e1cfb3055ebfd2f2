"""What it costs to run a command."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float  # Includes the children that the command waits for.
    peak_mb: float


def measure(*command: str | Path) -> Cost:
    """Discards the command's output, and exits if it fails."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3)


def best_of(runs: int, *command: str | Path) -> Cost:
    return min((measure(*command) for _ in range(runs)), key=lambda cost: cost.wall_s)
