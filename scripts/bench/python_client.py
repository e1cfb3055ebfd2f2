"""The Python client beside Perfetto's package on the peer: slices into pandas, and row by row."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median
from typing import Any

from scripts.bench import environment
from scripts.bench.markdown import amount, print_table, times
from tests.support.shell import ROOT

REQUIREMENTS = ("pandas==3.1.2", "perfetto==0.59.1", "protobuf==7.37.1", "pyarrow==27.0.0")
WORKER = Path(__file__).with_name("python_worker.py")
LEAST_RATIO = 20
MOST_GROWTH_MB = 20


def compare(
    binary: Path, peer: Path | None, streams: Mapping[str, tuple[Path, str]], runs: int
) -> Iterator[str]:
    """Prints a table, and yields what is wrong. Each run is a new client and a new daemon."""
    python = environment.install("python-client", *REQUIREMENTS)
    subprocess.run(["make", "--silent", "python"], cwd=ROOT, check=True)
    variables = os.environ | {"PYTHONPATH": str(ROOT / "clients/python/src")}
    sides = {"tracespool": binary, **({"perfetto": peer} if peer else {})}

    def measure(package: str, way: str, trace: Path, sql: str) -> dict[str, Any]:
        command: list[str | Path] = [python, WORKER, package, sides[package], way, trace, sql]
        found = [json.loads(subprocess.check_output(command, env=variables)) for _ in range(runs)]
        return {name: median(run[name] for run in found) for name in found[0]}

    lines = []
    for name, (trace, sql) in streams.items():
        frames = [measure(package, "pandas", trace, sql) for package in sides]
        loops = [measure(package, "rows", trace, sql) for package in sides]
        if len({(each["rows"], each["total"]) for each in frames + loops}) > 1:
            yield f"{name}: the Python clients read different rows."
        if peer and frames[1]["ms"] < LEAST_RATIO * frames[0]["ms"]:
            yield f"{name}: to_pandas() is not {LEAST_RATIO} times as fast as Perfetto's package."
        if loops[0]["last_mb"] > loops[0]["first_mb"] + MOST_GROWTH_MB:
            yield f"{name}: the Python client's memory grew while it read rows."
        for title, results, figure, unit in [
            (f"{frames[0]['rows']:,.0f} slices into pandas", frames, "ms", "ms"),
            ("a loop over the rows", loops, "ms", "ms"),
            ("the client's peak at the first row", loops, "first_mb", "MB"),
            ("the client's peak after the last row", loops, "last_mb", "MB"),
        ]:
            values = [each[figure] for each in results]
            ratio = [times(values[1] / values[0])] if peer else []
            lines.append([f"{name}: {title}", *(amount(value, unit) for value in values), *ratio])
    print_table("Python", ["Line", "Tracespool", *(["Perfetto", "Ratio"] if peer else [])], lines)
