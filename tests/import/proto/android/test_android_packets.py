"""Polled system data and Android's packets give the rows that Perfetto gives."""

import random
from pathlib import Path

import pytest

from tests.support import shell
from tests.support.android_packets import CASES, END, at, clocks, frame, log, numbered, pairs
from tests.support.protobuf import field, packed, trace
from tests.support.track_events import deflated

HERE = Path(__file__).parent
PROBLEMS = "SELECT name, value FROM stats WHERE value != 0 AND severity != 'info' ORDER BY name"
COUNTERS = "SELECT name, value FROM counter c JOIN track t ON t.id = track_id ORDER BY c.id"


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_rows_are_those_recorded_from_perfetto(case, compressed, tmp_path):
    path = tmp_path / "trace"
    path.write_bytes(trace(deflated(*CASES[case])) if compressed else trace(*CASES[case]))
    done = shell.run("-q", HERE / "dump.sql", path)
    assert done.stdout.decode() == (HERE / "recorded" / f"{case}.csv").read_text()


def test_file_for_the_cut_test_holds_every_case():
    cases = b"".join(trace(*packets) for packets in CASES.values())
    assert (HERE / "all_cases.pftrace").read_bytes() == cases


def test_log_with_no_wall_clock_is_counted(query):
    data = trace(at(1, 6, {1: pairs((6, 1), (3, 1))}), at(5, 39, {1: log(1, {8: "lost"})}))
    assert query(data, PROBLEMS).rows == [("clock_sync_failure_unknown_source_clock", 1)]


def test_long_binary_log_event_is_kept_whole(query):
    data = trace(clocks(1), at(5, 39, {1: log(2, {9: {1: "k", 4: "x" * 9000}})}))
    assert query(data, "SELECT msg FROM android_logs").value == f' k="{"x" * 9000}"'


def test_unknown_pressure_resource_costs_only_itself(query):
    data = trace(at(1, 7, {14: pairs((99, 1), (1, 2)), 15: {2: 40, 3: "skin"}}))
    assert query(data, COUNTERS).rows == [("psi.cpu.some", 2.0), ("skin", 40.0)]


def test_frequencies_may_be_packed(query):
    data = trace(at(1, 7, {11: packed([300, 600])}))
    assert query(data, COUNTERS).rows == [("cpufreq", 300.0), ("cpufreq", 600.0)]


def test_battery_arithmetic_does_not_overflow(query):
    data = trace(at(1, 38, {3: 10**12, 7: 10**12}))
    assert query(data, COUNTERS).rows[-1] == ("batt.power_mw", 1e15)


def test_end_of_a_repeated_expectation_ends_no_other_frame(query):
    data = trace(
        frame(10, 3, 1, 800, 900, 10, "one"),
        frame(10, 3, 2, 800, 900, 10, "two"),
        frame(15, END, 2),
        frame(20, END, 1),
    )
    sql = "SELECT layer_name, dur FROM expected_frame_timeline_slice"
    assert query(data, sql).rows == [("one", 10)]
    assert query(data, PROBLEMS).rows == []


def test_long_frame_gets_its_duration_after_many_others(query):
    short = [
        packet
        for i in range(2, 10_000)
        for packet in (frame(i * 10, 1, i, i, 20), frame(i * 10 + 5, END, i))
    ]
    data = trace(frame(1, 1, 1, 1, 20), *short, frame(200_001, END, 1))
    sql = "SELECT dur, count(*) FROM expected_frame_timeline_slice GROUP BY 1"
    assert query(data, sql).rows == [(5, 9998), (200_000, 1)]


@pytest.mark.parametrize("case", CASES)
def test_mutated_packets_neither_crash_nor_lose_what_follows(query, case):
    rng = random.Random(case)
    copies = []
    for _ in range(300):
        for packet in CASES[case]:
            copy = bytearray(field(1, packet))
            for _ in range(rng.randrange(3)):
                at_byte = rng.randrange(len(copy) // 4 + 1, len(copy))
                copy[at_byte] = rng.choice([rng.randrange(256), rng.randrange(16)])
            copies.append(bytes(copy))
    ending = trace(*[at(1, 47, {1: numbered("last", 7)})] * 2000)
    data = trace(*CASES[case]) + b"".join(copies) + ending
    assert query(data, "SELECT uid FROM package_list WHERE package_name = 'last'").value == 7


@pytest.mark.parametrize(("release", "state"), [("4.4.1", "K"), ("6.1.25-test", "I")])
def test_kernel_release_decides_what_a_task_state_means(query, release, state):
    switches = [
        {1: 10, 2: 0, 4: numbered("idle", 0, 120, 0, "task", 5, 120)},
        {1: 20, 2: 5, 4: numbered("task", 5, 120, 128, "idle", 0, 120)},
    ]
    data = trace(at(1, 45, {1: {1: "Linux", 3: release}}), {1: {1: 0, 2: switches}})
    assert query(data, "SELECT end_state FROM sched WHERE ts = 10").value == state
