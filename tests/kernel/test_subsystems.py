"""The kernel's subsystem events give the rows in subsystem_rows/, which are Perfetto's."""

import random
from pathlib import Path

import pytest

from tests.kernel.subsystem_traces import CATALOG, TRACES, event, recording
from tests.support.shell import query

HERE = Path(__file__).parent


@pytest.mark.parametrize("flags", [(), ("--no-ftrace-raw",)])
@pytest.mark.parametrize("name", TRACES)
def test_rows(name, flags):
    rows = query(TRACES[name], (HERE / "subsystems.sql").read_text(), *flags).rows
    lines = [line.rstrip() for (line,) in rows]
    expected = (HERE / "subsystem_rows" / f"{name}.txt").read_text().splitlines()
    if flags:  # Some threads are known only from their rows of ftrace_event.
        lines, expected = ([x for x in side if x[:6] != "thread"] for side in (lines, expected))
    assert lines == expected


@pytest.mark.parametrize(
    ("machine", "names"),
    [
        ("x86_64", "read open sys_403 clone3"),
        ("aarch64", "io_setup io_submit sys_403 clone3"),
        ("armv7l", "restart_syscall fork clock_gettime64 clone3"),
        ("i686", "restart_syscall fork clock_gettime64 clone3"),
        ("vax", "sys_0 sys_2 sys_403 sys_435"),
    ],
)
def test_syscalls_are_named_by_architecture(machine, names):
    calls = recording(*[event("sys_enter", id=n) for n in (0, 2, 403, 435)], machine=machine)
    expected = [("sys_" + name.removeprefix("sys_"),) for name in names.split()]
    assert query(calls, "SELECT name FROM slice ORDER BY ts").rows == expected


def test_text_takes_the_same_way():
    lines = [
        "irq_handler_entry: irq=5 name=arch_timer",
        "irq_handler_exit: irq=5 ret=handled",
        "softirq_entry: vec=1 [action=TIMER]",
        "softirq_exit: vec=1 [action=TIMER]",
        "suspend_resume: syscore_suspend[0] begin",
        "suspend_resume: syscore_suspend[0] end",
        "sys_enter: NR 63 (3, 0, 10, 0, 0, 0)",
        "sys_exit: NR 63 = 16",
    ]
    text = "# tracer: nop\n" + "".join(
        f" app-7 [000] .... {i + 1}.000000: {line}\n" for i, line in enumerate(lines)
    )
    names = ["IRQ (arch_timer)", "TIMER", "syscore_suspend(0)", "sys_63"]
    assert query(text, "SELECT name, dur FROM slice").rows == [(name, 10**9) for name in names]


def test_any_values_in_any_event_are_survived():
    rng = random.Random(1)
    values = [None, 0, 1, 2, 6, -1, 2**31, 2**63, "", "x" * 300]
    events = [
        (rng.randrange(2), rng.randrange(3), number, fields)
        for number, names in list(CATALOG.values()) * 10
        for fields in [{i + 1: rng.choice(values) for i in range(len(names))}]
    ]
    rng.shuffle(events)
    whole = recording(*events, event("cpu_idle", cpu_id=77, state=3), machine="x86_64")
    sql = "SELECT value FROM counter JOIN cpu_counter_track t ON t.id = track_id WHERE cpu = 77"
    assert query(whole, sql).value == 3
