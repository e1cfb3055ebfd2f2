#!/usr/bin/env python3
"""Times call_tree() on a generated profile of three million samples.

Usage: scripts/bench/call_tree.py BINARY FILE. The profile is written to FILE unless that exists.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from tests.support.protobuf import field, packed

SAMPLES, STACKS, FUNCTIONS, SITES = 3_000_000, 200_000, 5_000, 20_000
PIXEL = "min_share = 0.0005"
QUERIES = {
    "top-down, to a pixel": f"call_tree('profile_sample') WHERE {PIXEL}",
    "bottom-up, to a pixel": f"call_tree('profile_sample', 'bottom_up') WHERE {PIXEL}",
    "callers": f"call_tree('profile_sample', 'callers', 'function_1') WHERE {PIXEL}",
    "difference and search": f"""call_tree('profile_sample WHERE id < {SAMPLES // 2}')
        WHERE baseline = 'profile_sample WHERE id >= {SAMPLES // 2}' AND search = '_12'
        AND {PIXEL}""",
    "top-down, whole": "call_tree('profile_sample')",
    "functions": "call_tree_functions('profile_sample')",
}


def write_profile(path: Path) -> None:
    """Each stack branches off an earlier one, and a few call sites are very common."""
    rng = random.Random(1)
    stacks = [list(range(1, 9))]
    while len(stacks) < STACKS:
        trunk = rng.choice(stacks)
        branch = [int(SITES ** rng.random()) for _ in range(rng.randint(1, 6))]
        stacks.append(trunk[: len(trunk) - rng.randint(0, 2)] + branch)
    samples = [field(2, {1: packed(reversed(stack)), 2: 1000}) for stack in stacks]
    with path.open("wb") as out:
        out.write(field(1, {1: 1, 2: 2}))
        out.writelines(rng.choices(samples, k=SAMPLES))
        for site in range(1, SITES + 1):
            out.write(field(4, {1: site, 4: {1: site % FUNCTIONS + 1, 2: site}}))
        out.writelines(field(5, {1: i + 1, 2: i + 3}) for i in range(FUNCTIONS))
        out.write(field(6, ["", "cpu", "ns", *(f"function_{i}" for i in range(FUNCTIONS))]))


def main(binary: str, profile: Path) -> None:
    if not profile.exists():
        write_profile(profile)
    with tempfile.NamedTemporaryFile("r") as timings:
        for title, source in QUERIES.items():
            sql = f"SELECT count(*), max(name), max(total_weight) FROM {source}"
            command = [binary, "--format", "csv", "-p", timings.name, "-Q", sql, str(profile)]
            rows = subprocess.check_output(command, text=True).splitlines()[1].split(",")[0]
            query_ns = int(Path(timings.name).read_text().split(",")[1])
            print(f"{title:24} {query_ns / 1e6:6.0f} ms {rows:>8} rows")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
