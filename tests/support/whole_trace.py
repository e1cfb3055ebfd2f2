"""A trace that fills many tables, and a way to compare two loads of any trace in full."""

import json
import random
from functools import cache

from tests.support import shell

Tables = dict[str, list[dict[str, shell.Value]]]


def chrome_trace(count: int, seed: int = 1) -> str:
    """Nested slices with args on three threads, with counters, flows, and names that come last."""
    rng = random.Random(seed)
    events: list[dict[str, object]] = [{"ph": "B", "name": "open", "ts": 5, "pid": 1, "tid": 9}]
    for i in range(count):
        at = {"ts": 10 * i + 10, "pid": 1, "tid": i % 3}
        args = {"serial": i % (count * 3 // 4), "text": f"item {i % (count * 3 // 4)}"}
        events.append({**at, "ph": "X", "name": f"outer{i % 7}", "dur": 28, "args": args})
        events.append({**at, "ph": "X", "name": "inner", "dur": rng.randrange(20)})
        if i % 5 == 0:
            events.append({**at, "ph": "C", "name": f"level{i % 4}", "args": {"n": i}})
        if i % 4 < 2:
            events.append(
                {**at, "ph": "sf"[i % 4], "id": i // 4, "cat": "c", "name": "f", "bp": "e"}
            )
    named = {"ph": "M", "name": "thread_name", "pid": 1, "ts": 10 * count}
    events += [{**named, "tid": tid, "args": {"name": f"worker {tid}"}} for tid in range(3)]
    return json.dumps({"traceEvents": events})


def kernel_trace(count: int, seed: int = 1) -> str:
    """ftrace text in which two CPUs switch between six threads that wake one another."""
    rng = random.Random(seed)
    lines, running = ["# tracer: nop"], [100, 101]
    for i in range(count):
        cpu = rng.randrange(2)
        old, new = running[cpu], rng.choice([t for t in range(100, 106) if t not in running])
        running[cpu] = new
        events = [
            f"sched_waking: comm=t{new} pid={new} prio=120 target_cpu=00{cpu}",
            f"cpu_frequency: state={rng.randrange(1, 9)}00000 cpu_id={cpu}",
            f"sched_switch: prev_comm=t{old} prev_pid={old} prev_prio=120 prev_state=S ==> "
            f"next_comm=t{new} next_pid={new} next_prio=120",
        ]
        for step, event in enumerate(events):
            lines.append(f"t{old}-{old} [00{cpu}] .... 0.{10 * i + step + 10:06}: {event}")
    return "\n".join(lines) + "\n"


@cache
def _table_names() -> list[str]:
    declared = "".join(p.read_text() for p in (shell.ROOT / "core/store/tables").glob("*.h"))
    lines = (line.strip() for line in declared.splitlines())
    return [line[2:].split(",")[0] for line in lines if line[:2] == "X(" and line[2:3].islower()]


def all_tables(trace: shell.Trace, *flags: str) -> Tables:
    """Every row of every stored table, and of `args`."""
    script = "".join(f"SELECT '{t}' AS _table, *, input_id FROM {t};" for t in _table_names())
    tables: Tables = {name: [] for name in [*_table_names(), "args"]}
    script += "SELECT 'args' AS _table, * FROM args"
    for record in shell.query(trace, script, *flags).records:
        tables[str(record.pop("_table"))].append(record)
    return tables
