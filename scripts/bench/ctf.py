#!/usr/bin/env python3
"""Times the load of a generated LTTng kernel trace against babeltrace2 printing it.

Usage: scripts/bench/ctf.py BINARY FOLDER. The trace, of three million events on four CPUs, is
written to FOLDER unless that exists.
"""

import random
import sys
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from scripts.bench.cost import best_of
from tests.support.ctf_files import Event, Trace, call, event, switch

CPUS, PACKETS, EVENTS_PER_PACKET, ROUNDS = 4, 75, 10_000, 2


def activity(cpu: int) -> Iterator[Event]:
    """Threads take turns to read a file, and each then waits for the disk."""
    rng = random.Random(cpu)
    tid = 0
    for ts in count(10**9 + cpu, 10_000):
        previous, tid = tid, 1000 * (cpu + 1) + rng.randrange(50)
        yield event(ts, "sched_waking", comm=f"t{tid}", tid=tid, prio=20, target_cpu=cpu)
        yield switch(ts + 100, previous, tid)
        yield from call(ts + 200, "openat", 3, dfd=-100, filename=f"/data/{rng.randrange(5000)}")
        for step in range(rng.randrange(1, 8)):
            size = rng.randrange(1 << 16)
            yield from call(ts + 300 + 100 * step, "read", size, fd=3, count=1 << 16)
            page = rng.getrandbits(24)
            yield event(ts + 350 + 100 * step, "kmem_mm_page_alloc", pfn=page, order=0, gfp_flags=9)
        yield from call(ts + 2000, "close", 0, fd=3)
        sector = rng.getrandbits(30)
        for step, name in enumerate(("block_rq_insert", "block_rq_issue", "block_rq_complete")):
            yield event(ts + 3000 + step, name, dev=8 << 20, sector=sector, nr_sector=8, rwbs=4)
        yield event(ts + 5000, "irq_handler_entry", irq=27, name="nvme0q1")
        yield event(ts + 5100, "irq_handler_exit", irq=27, ret=1)


def write_trace(folder: Path) -> None:
    trace = Trace()
    files = {}
    for cpu in range(CPUS):
        events = activity(cpu)
        files[f"channel0_{cpu}"] = b"".join(
            trace.packet(list(islice(events, EVENTS_PER_PACKET)), cpu, number)
            for number in range(PACKETS)
        )
    trace.write_files(folder, files)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    binary, folder = sys.argv[1], Path(sys.argv[2])
    if not folder.exists():
        write_trace(folder)
    ours = best_of(ROUNDS, binary, "-Q", "SELECT 1", folder)
    theirs = best_of(ROUNDS, "babeltrace2", folder)
    for title, load, printing in (
        ("elapsed", ours.wall_s, theirs.wall_s),
        ("CPU", ours.cpu_s, theirs.cpu_s),
    ):
        print(
            f"{title}: load {load:.2f} s, babeltrace2 {printing:.2f} s,"
            f" {printing / load:.1f} times as fast"
        )


if __name__ == "__main__":
    main()
