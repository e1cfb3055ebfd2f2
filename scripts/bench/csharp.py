"""Runs clients/csharp/Benchmark, which reads every cell of a trace's slices over stdio."""

import json
import math
import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from scripts.bench.markdown import amount, print_table
from tests.support.shell import ROOT

DOTNET = ROOT / "scripts/dotnet"
PROGRAM = ROOT / "build/csharp/bin/Benchmark/release/Benchmark.dll"
ALL_ROWS = -1
LEAST_ROWS_PER_S = 10e6
MOST_GROWTH_MB = 20

Pass = dict[str, float]


def read_twice(binary: Path, trace: Path, reader: str, rows: int) -> list[Pass]:
    output = subprocess.check_output(
        [DOTNET, PROGRAM, trace, reader, str(rows)],
        env=os.environ | {"TRACESPOOL_COMMAND": shlex.quote(str(binary))},
    )
    return [json.loads(line) for line in output.splitlines()]


def rate(passes: list[Pass], clock: str) -> float:
    return median(one["rows"] / (one[clock] or math.nan) for one in passes)


def compare(binary: Path, peer: Path | None, name: str, trace: Path, runs: int) -> Iterator[str]:
    """Prints a table, and yields what is wrong. Each run is a new client and a new daemon."""
    project = ROOT / "clients/csharp/Benchmark"
    subprocess.run([DOTNET, "build", project, "-c", "Release", "-v", "quiet"], stdout=2, check=True)
    lines = [(reader, binary, reader) for reader in ("spans", "strings", "DbDataReader")]
    lines += [("spans, from Perfetto", peer, "spans")] if peer else []
    table, counts, sums = [], set(), set()
    for title, daemon, reader in lines:
        both = [read_twice(daemon, trace, reader, ALL_ROWS) for _ in range(runs)]
        cold, warm = [run[0] for run in both], [run[1] for run in both]
        rows = int(cold[0]["rows"])
        counts.add(rows)
        if daemon == binary:  # The peer has other ids.
            sums |= {one["sum"] for one in cold + warm}
        tenth = read_twice(daemon, trace, reader, rows // 10)[-1]["peak"] / 1e6
        peak = median(one["peak"] for one in warm) / 1e6
        rates = [rate(cold, "seconds"), rate(warm, "seconds"), rate(warm, "cpuSeconds")]
        table.append(
            [
                title,
                *(amount(value / 1e6, "M") for value in rates),
                amount(warm[0]["allocated"] / rows, "B"),
                amount(tenth, "MB"),
                amount(peak, "MB"),
            ]
        )
        if title == "spans" and rates[1] < LEAST_ROWS_PER_S:
            yield f"{name}: C# read {rates[1] / 1e6:.1f} million rows a second."
        if title == "spans" and peak - tenth > MOST_GROWTH_MB:
            yield f"{name}: C# took {peak - tenth:.0f} MB more for ten times the rows."
    if len(counts) > 1 or len(sums) > 1:
        yield f"{name}: the C# readers saw different rows."
    header = ["Reader", "Rows/s, first query", "Second", "Per second of client CPU"]
    header += ["Allocated per row", "Peak, a tenth of the rows", "Peak"]
    print_table(f"C#, {name}: {max(counts):,} slices of 8 columns", header, table)
