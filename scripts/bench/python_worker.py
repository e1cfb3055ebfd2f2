"""One run of python_client.py, in its environment. Imports and the load come before the clock."""

import json
import re
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any


def peak_mb() -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def open_trace(package: str, daemon: str, trace: str) -> Any:
    if package == "tracespool":
        return import_module(package).open(trace, command=daemon, progress=False)
    theirs = import_module("perfetto.trace_processor")
    return theirs.TraceProcessor(trace, config=theirs.TraceProcessorConfig(bin_path=daemon))


def main(package: str, daemon: str, way: str, path: str, sql: str) -> None:
    if way == "pandas":
        import_module("pandas")
        import_module("pyarrow.compute")
    with open_trace(package, daemon, path) as trace:
        rows = total = 0
        first_mb = 0.0
        start = time.perf_counter()
        result = trace.query(sql)
        if way == "pandas":
            frame = result.to_pandas() if package == "tracespool" else result.as_pandas_dataframe()
        else:
            for rows, row in enumerate(result, 1):
                total += row.dur
                if rows == 1:
                    first_mb = peak_mb()
        ms = 1000 * (time.perf_counter() - start)
    if way == "pandas":
        rows, total = len(frame), int(frame.dur.sum())
    figures = {"ms": ms, "rows": rows, "total": total, "first_mb": first_mb, "last_mb": peak_mb()}
    json.dump(figures, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
