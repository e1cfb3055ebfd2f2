#!/usr/bin/env python3
"""Times loading a DWARF recording of Python, unwound and named, against `perf script`.

Records the Python that runs this script, unless the recording exists. Use an interpreter that has
its debug information, or there will be no lines and inlined calls for either side to find.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from scripts.bench.cost import Cost, measure
from tests.support.shell import ROOT

STACK_BYTES, SAMPLES_A_SECOND = 16384, 4000
WORKLOAD = """
import ast, difflib, inspect, json, re, sys, time
text = inspect.getsource(difflib)
while time.process_time() < float(sys.argv[1]):
    compile(ast.parse(text), "difflib", "exec")
    words = sorted(json.loads(json.dumps(re.findall(r"\\w+", text))))
    difflib.SequenceMatcher(None, words[:1500], words[700:2200]).ratio()
"""
SUMMARY = """
    SELECT count(*) AS samples, sum(unwind_error IS NULL) AS unwound_to_the_root,
      (SELECT count(*) FROM stack_profile_frame) AS frames,
      (SELECT sum(name != '') FROM stack_profile_frame) AS named,
      (SELECT count(symbol_set_id) FROM stack_profile_frame) AS with_lines
    FROM perf_sample"""


def record(path: Path, megabytes: int) -> None:
    seconds = 1.1 * megabytes * 1e6 / STACK_BYTES / SAMPLES_A_SECOND
    flags = f"-e cpu-clock -F {SAMPLES_A_SECOND} -m 64M --call-graph dwarf,{STACK_BYTES}".split()
    workload = [sys.executable, "-c", WORKLOAD, str(seconds)]
    subprocess.run(["perf", "record", *flags, "-o", str(path), "--", *workload], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/trace_processor")
    parser.add_argument(
        "--data", type=Path, default=Path(tempfile.gettempdir(), "python.perf.data")
    )
    parser.add_argument("--megabytes", type=int, default=500)
    options = parser.parse_args()
    os.environ.pop("DEBUGINFOD_URLS", None)  # perf would time the network.
    if not options.data.exists():
        record(options.data, options.megabytes)

    load = [options.binary, "--format", "jsonl", "-Q", SUMMARY, options.data]
    summary = json.loads(subprocess.run(load, check=True, stdout=subprocess.PIPE).stdout)
    print(f"{options.data.stat().st_size / 1e6:.0f} MB:", summary)
    ours = measure(*load)
    print(f"{'':24}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'wall x':>8}{'CPU x':>8}")

    def show(name: str, cost: Cost) -> float:
        ratio = cost.wall_s / ours.wall_s
        figures = f"{cost.wall_s:8.2f}{cost.cpu_s:8.2f}{cost.peak_mb:9.0f}"
        print(f"{name:24}{figures}{ratio:8.1f}{cost.cpu_s / ours.cpu_s:8.1f}", flush=True)
        return ratio

    show("trace_processor", ours)
    missed = [
        f"Less than {target} times as fast as {name}."
        for name, target in [("perf script --no-inline", 2), ("perf script", 5)]
        if show(name, measure(*name.split(), "-i", options.data)) < target
    ]
    sys.exit("\n".join(missed) or 0)


if __name__ == "__main__":
    main()
