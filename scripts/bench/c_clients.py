"""Builds and runs consumer.c and recorder.c."""

import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from scripts.bench.markdown import amount, print_table, times
from tests.support.compiler import compile_program

MOST_NS_PER_EVENT = 100


def compare_library_with_pipe(binary: Path, traces: dict[str, Path], runs: int) -> Iterator[str]:
    """Prints a table and yields what is wrong."""
    build = binary.resolve().parent
    table = []
    with tempfile.TemporaryDirectory() as folder:
        linked = build / "libtracespool.so", f"-Wl,-rpath,{build}"
        consumer = compile_program(
            Path(folder, "consumer"), "-O2", "-D_GNU_SOURCE", "scripts/bench/consumer.c", *linked
        )
        for name, trace in traces.items():
            rates: dict[tuple[str, bool], list[float]] = defaultdict(list)
            answers: dict[str, set[tuple[str, str]]] = defaultdict(set)
            for is_pipe in (True, False) * runs:
                command = [consumer, trace, *([binary] if is_pipe else [])]
                for line in subprocess.check_output(command, text=True).splitlines():
                    work, rows, checksum, seconds = line.split(",")
                    answers[work].add((rows, checksum))
                    rates[work, is_pipe].append(int(rows) / float(seconds) / 1e6)
            for work, distinct in answers.items():
                if len(distinct) > 1:
                    yield f"{name}: the pipe and the library gave different rows."
                pipe, library = median(rates[work, True]), median(rates[work, False])
                if pipe:
                    figures = [amount(rate, "M rows/s") for rate in (pipe, library)]
                    table.append([f"{name}: {work}", *figures, times(library / pipe)])
    print_table("The pipe and the library", ["Work on each row", "Pipe", "Library", "Ratio"], table)


def measure_recorder(runs: int) -> Iterator[str]:
    """Prints a table and yields what is wrong."""
    thread_counts = (1, 4)
    costs: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        sources = "scripts/bench/recorder.c", "clients/c/tracespool_recorder.c"
        recorder = compile_program(Path(folder, "recorder"), "-O2", *sources)
        for threads in thread_counts * runs:
            command = [str(recorder), f"{folder}/trace", str(threads)]
            for line in subprocess.check_output(command, text=True).splitlines():
                kind, ns = line.split()
                costs[kind][threads].append(float(ns))
    medians = {kind: [median(each) for each in cost.values()] for kind, cost in costs.items()}
    print_table(
        "The recorder: CPU time for an event, with its write",
        ["Event", *(f"Threads: {count}" for count in thread_counts)],
        [[kind, *(amount(ns, "ns") for ns in row)] for kind, row in medians.items()],
    )
    if max(map(max, medians.values())) >= MOST_NS_PER_EVENT:
        yield f"An event of the recorder takes {MOST_NS_PER_EVENT} ns or more."
