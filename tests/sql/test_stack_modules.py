"""The library modules over stack samples, against rows that Perfetto gave for the same trace."""

from pathlib import Path

import pytest

from tests.support.protobuf import trace
from tests.support.recorded import sections_of
from tests.support.shell import query, run

RECORDED = sections_of(Path(__file__).with_name("stack_modules.expected"))
NAMES = ["main", "_ZN4demo5parseEi", "malloc", "", "inlined_at"]
STACKS = [[1, 2, 3], [1, 2], [1, 2, 2, 4], [1, 5], [1, 5, 3], [4]]
CLOCK, PAGE_FAULTS = 1, 2


def sequence(number, *packets):
    """Packets that can use STACKS, which count from 1. Each sequence has a file of its own."""
    interned = {
        16: {1: 1, 2: bytes([number])},
        17: [{1: 1, 2: "lib"}, {1: 2, 2: f"demo{number}.so"}],
        19: {1: 1, 2: 1, 4: 0x1000, 5: 0x9000, 7: [1, 2]},
        5: [{1: i, 2: name} for i, name in enumerate(NAMES, 1)],
        6: [{1: i, 2: i, 3: 1, 4: 16 * i} for i in range(1, len(NAMES) + 1)],
        7: [{1: i, 2: stack} for i, stack in enumerate(STACKS, 1)],
    }
    first, *rest = packets
    return [{10: number, 13: 1, 12: interned} | first, *({10: number, 13: 2} | p for p in rest)]


def perf_samples(number, counter, stacks):
    samples = (
        {8: 1000 * number + i, 66: {1: i % 2, 2: 7, 3: 8 + i % 2, 4: stack, 5: 2, 6: 10 * i}}
        for i, stack in enumerate(stacks, 1)
    )
    return sequence(number, {8: 1, 59: {12: {1: {2: 100, 4: counter}}}}, *samples)


def heap_dump(*samples):
    rows = [
        {1: stack, 2: allocated, 3: freed, 5: 2, 6: int(freed > 0)}
        for stack, allocated, freed in samples
    ]
    return {8: 5000, 37: {7: 0, 5: {1: 7, 9: 5000, 11: "libc.malloc", 2: rows}}}


LINES = [{1: "helper", 2: "util.h", 3: 3}, {1: "outer", 2: "outer.cc", 3: 40}]
SYMBOLS = [{61: {1: f"/lib/demo{n}.so", 2: bytes([n]), 3: {1: 80, 2: LINES}}} for n in (1, 3)]
TRACE = trace(
    {6: {1: [{1: clock, 2: 0} for clock in (3, 4, 6)]}},
    {8: 1, 2: {1: {1: 7, 3: "demo"}, 2: {1: 8, 2: "worker", 3: 7}}},
    *perf_samples(1, CLOCK, [1, 1, 2, 3, 4, 5, 4, None]),
    *perf_samples(2, PAGE_FAULTS, [6, 1]),
    *sequence(3, heap_dump((1, 100, 40), (5, 64, 0), (3, 8, 8))),
    *SYMBOLS,
)


@pytest.mark.parametrize("title", RECORDED)
def test_rows_are_perfettos(title, tmp_path):
    sql, rows = RECORDED[title]
    (tmp_path / "trace").write_bytes(TRACE)
    assert run("-Q", sql, tmp_path / "trace").stdout.decode().strip() == rows


def test_an_allocation_in_inlined_code_is_counted_once():
    """Perfetto gives the bytes to each of the functions at the address."""
    sql = """INCLUDE PERFETTO MODULE android.memory.heap_profile.summary_tree;
             SELECT name, self_size, cumulative_size FROM android_heap_profile_summary_tree"""
    rows = query(trace(*sequence(1, heap_dump((4, 64, 0))), *SYMBOLS), sql).rows
    assert rows == [("main", 0, 64), ("helper", 64, 64), ("outer", 0, 64)]
