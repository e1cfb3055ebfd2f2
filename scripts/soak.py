#!/usr/bin/env python3
"""Soaks the daemon: clients mix queries, cancels, dropped connections, stalls and bad frames.

The binary is $TRACE_PROCESSOR, or else build/trace_processor. The exit status is 1 after a wrong
answer, a crash, or if memory in the last quarter of the run is over 10% above that in the second.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.shell import TIMEOUT_S
from tests.support.soak import soak, start_daemon

SAMPLES_PER_QUARTER = 50
MOST_GROWTH = 1.1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--think", type=float, default=1, help="mean seconds between two acts")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        start_daemon(Path(folder), options.seconds + 2 * TIMEOUT_S) as daemon,
        ThreadPoolExecutor() as pool,
    ):
        run = pool.submit(
            soak, daemon, options.clients, options.seconds, options.think, options.seed
        )
        quarters: list[float] = []
        while len(quarters) < 4 and not run.done():
            samples = []
            for _ in range(SAMPLES_PER_QUARTER):
                wait([run], options.seconds / 4 / SAMPLES_PER_QUARTER)
                samples.append(daemon.resident_kb() / 1024 if daemon.process.poll() is None else 0)
            quarters.append(median(samples))
            print(f"Quarter {len(quarters)}: median memory {quarters[-1]:.0f} MiB", flush=True)
        outcome = run.result()
        print(f"{len(outcome.acts):,} acts: {outcome}", *outcome.faults, sep="\n")
        daemon.stop()
    if outcome.faults:
        sys.exit("A client met a fault.")
    if quarters[3] > MOST_GROWTH * quarters[1]:
        sys.exit("Memory grew.")


if __name__ == "__main__":
    main()
