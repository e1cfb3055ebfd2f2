#!/usr/bin/env python3
"""Measures loads, queries and streams, and prints the tables of docs/performance.md.

  peer        ../shared/bench/compare, which generates the traces and has the queries
  transports  each stream over HTTP and WebSocket, beside stdio
  duckdb      the other queries in DuckDB, on the same rows
  latency     a small query's 99th percentile, beside a heavy query of another session
  link        a million slices over a slow link, beside the peer. It needs the zstandard package
  library     a C program that works on each row, over a pipe and through libtracespool
  recorder    the cost of an event in the recorder of clients/c
  python      the Python client beside Perfetto's package: slices into pandas, and a loop's memory
  csharp      the C# client: rows a second, and memory

Without ../shared, give --trace: the other parts then run a few queries on its slices. The exit
status is 1 if answers differ, if a transport has less than 70% of the rate of stdio, if the latency
reaches 20 ms, if the link is not twice as fast as the peer's, if an event takes the recorder
100 ns, if a client's memory grows with its rows, if Python's frame is not 20 times as fast as
Perfetto's package's, or if C#'s second query gives under 10 million rows a second.

The executable scripts in scripts/bench measure one feature each, and are run by themselves.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scripts.bench import c_clients, csharp, duck, python_client, sharing
from scripts.bench.markdown import amount, print_table, times
from scripts.bench.transports import over_network, over_stdio
from tests.support.shell import ROOT

LEAST_SHARE_OF_STDIO = 0.7
STREAMS_PER_RUN = 3  # They are short, and vary more than the rest.
SLICE_QUERIES = {
    "stream slices": "SELECT id, ts, dur, track_id, category, name, depth, parent_id FROM slice",
    "by name": "SELECT name, sum(dur) FROM slice WHERE name != '' GROUP BY name ORDER BY name",
    "longest": "SELECT dur, ts FROM slice ORDER BY dur DESC, ts LIMIT 100",
}


@dataclass(frozen=True)
class Workload:
    name: str
    trace: Path
    queries: dict[str, str]

    @property
    def streams(self) -> dict[str, str]:
        return {name: sql for name, sql in self.queries.items() if name.startswith("stream")}

    @property
    def aggregates(self) -> dict[str, str]:
        """Those that are a plain SELECT, which DuckDB can run as it is."""
        others = self.queries.keys() - self.streams - {"load"}
        return {n: sql for n, sql in self.queries.items() if n in others and ";" not in sql}


def peer_row(figure: str, medians: list[float]) -> list[str]:
    line, unit = figure.rsplit(" ", 1)
    names = {
        "load peak": "peak memory after loading",
        "final peak": "peak memory after the queries",
    }
    row = [names.get(line, line), *(amount(value, unit) for value in medians)]
    if len(medians) == 2:
        ours, peer = medians
        row.append(f"{ours / peer:.0%}" if unit == "MB" else times(peer / ours))
    return row


def compare_with_peer(options: argparse.Namespace, workloads: list[Workload]) -> Iterator[str]:
    """Prints its tables and yields what is wrong, as the other parts do."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, options.suite / "compare", options.binary, "--json", report]
        for flag in ("peer", "runs", "seed", "scale", "cache"):
            command += [f"--{flag}", str(vars(options)[flag])] if vars(options)[flag] else []
        command += ["--only", *(workload.name for workload in workloads)]
        if subprocess.run(command, stdout=sys.stderr).returncode:
            yield "The comparison with the peer failed, or found different answers."
        figures = json.loads(report.read_text()) if report.exists() else {}
    for workload in (workload for workload in workloads if workload.name in figures):
        print_table(
            f"{workload.name}: {workload.trace.stat().st_size / 1e6:,.0f} MB",
            ["Line", "Tracespool", *(["Perfetto", "Ratio"] if options.peer else [])],
            [peer_row(*figure) for figure in figures[workload.name].items()],
        )


def compare_transports(options: argparse.Namespace, workloads: list[Workload]) -> Iterator[str]:
    rows = []
    for workload in workloads:
        with (
            over_stdio(options.binary, workload.trace) as stdio,
            over_network(options.binary, workload.trace) as network,
        ):
            for name, sql in workload.streams.items():
                title = f"{workload.name}: {name}"
                rounds = [
                    [client.query(sql) for client in (stdio, *network)]
                    for _ in range(STREAMS_PER_RUN * options.runs)
                ]
                if len({timing.cell_count for timings in rounds for timing in timings}) > 1:
                    yield f"{title}: the transports gave different numbers of cells."
                sides = list(zip(*rounds, strict=True))
                rates = [median(t.size / t.seconds for t in side) / 1e6 for side in sides]
                busiest = max(median(t.client_cpu_s / t.seconds for t in side) for side in sides)
                if min(rates) < LEAST_SHARE_OF_STDIO * rates[0]:
                    yield f"{title}: a transport has {min(rates) / rates[0]:.0%} of stdio's rate."
                shares = [f"{amount(rate, 'MB/s')} ({rate / rates[0]:.0%})" for rate in rates[1:]]
                rows.append([title, amount(rates[0], "MB/s"), *shares, f"{busiest:.0%}"])
    print_table(
        "Transports", ["Stream", "stdio", "HTTP", "WebSocket", "Client busy, at most"], rows
    )


def compare_with_duckdb(options: argparse.Namespace, workloads: list[Workload]) -> Iterator[str]:
    """Each of our runs is a new process. DuckDB's share one, so its later runs are warm."""
    rows = []
    for workload in workloads:
        queries = workload.aggregates
        runs = []
        for _ in range(options.runs):
            with over_stdio(options.binary, workload.trace) as client:
                runs.append({name: client.query(sql, decode=True) for name, sql in queries.items()})
        for name, answer in duck.run(options.binary, workload.trace, queries, options.runs).items():
            title = f"{workload.name}: {name}"
            if answer.cells != runs[0][name].cells:
                yield f"{title}: DuckDB gave a different answer."
            ours, theirs = median(run[name].seconds for run in runs), median(answer.seconds)
            figures = [amount(1000 * seconds, "ms") for seconds in (ours, theirs)]
            rows.append([title, *figures, times(theirs / ours)])
    print_table(f"DuckDB {duck.VERSION}", ["Query", "Tracespool", "DuckDB", "Ratio"], rows)


def measure_latency(options: argparse.Namespace, workloads: list[Workload]) -> Iterator[str]:
    for workload in [w for w in workloads if "stream slices" in w.queries][:1]:
        yield from sharing.measure_latency(
            options.binary, workload.name, workload.trace, options.runs
        )


def compare_over_link(options: argparse.Namespace, workloads: list[Workload]) -> Iterator[str]:
    for workload in [w for w in workloads if "stream slices" in w.queries][:1]:
        yield from sharing.compare_over_link(
            options.binary, options.peer, workload.name, workload.trace, options.runs
        )


def compare_library(options: argparse.Namespace, workloads: list[Workload]) -> Iterator[str]:
    traces = {workload.name: workload.trace for workload in workloads}
    return c_clients.compare_library_with_pipe(options.binary, traces, options.runs)


def measure_recorder(options: argparse.Namespace, _: list[Workload]) -> Iterator[str]:
    return c_clients.measure_recorder(options.runs)


def compare_python(options: argparse.Namespace, workloads: list[Workload]) -> Iterator[str]:
    name = "stream slices"
    streams = {w.name: (w.trace, w.queries[name]) for w in workloads if name in w.queries}
    return python_client.compare(options.binary, options.peer, streams, options.runs)


def measure_csharp(options: argparse.Namespace, workloads: list[Workload]) -> Iterator[str]:
    traces = {w.name: w.trace for w in workloads if "stream slices" in w.queries}
    for name, trace in traces.items():
        yield from csharp.compare(options.binary, options.peer, name, trace, options.runs)


PARTS = {
    "peer": compare_with_peer,
    "transports": compare_transports,
    "duckdb": compare_with_duckdb,
    "latency": measure_latency,
    "link": compare_over_link,
    "library": compare_library,
    "recorder": measure_recorder,
    "python": compare_python,
    "csharp": measure_csharp,
}


def parse_options() -> tuple[argparse.Namespace, list[Workload]]:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--binary", type=Path, default=ROOT / "build/trace_processor")
    parser.add_argument("--peer", type=Path, help="Perfetto's trace_processor_shell")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--only", nargs="+", metavar="WORKLOAD")
    parser.add_argument("--trace", type=Path, help="a trace of your own, instead of the workloads")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--suite", type=Path, default=ROOT.parent / "shared/bench")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "trace-bench"))
    options = parser.parse_args()
    if options.trace:
        options.parts = [part for part in options.parts if part != "peer"]
        return options, [Workload(options.trace.name, options.trace, SLICE_QUERIES)]
    if not (options.suite / "compare").exists():
        parser.error(f"there is no {options.suite / 'compare'}: give --suite or --trace")
    plans = json.loads((options.suite / "plans.json").read_text())
    workloads = []
    for name in options.only or plans:
        if name not in plans:
            parser.error(f"the workloads are {', '.join(plans)}")
        trace = options.cache / f"{name}-seed{options.seed}-x{options.scale:g}.trace"
        if not trace.exists() and "peer" not in options.parts:
            parser.error(f"there is no {trace}: the part 'peer' generates it")
        workloads.append(Workload(name, trace, plans[name]))
    return options, workloads


def main() -> None:
    options, workloads = parse_options()
    parts = [part for name, part in PARTS.items() if name in options.parts]
    faults = [fault for part in parts for fault in part(options, workloads)]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
