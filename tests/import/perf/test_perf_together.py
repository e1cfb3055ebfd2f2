"""Two recordings on one timeline."""

import pytest

from tests.support import perf_data as p
from tests.support.shell import query

SECOND = 10**9
EVENT = p.Event(clock=1)


def recording(name, host, start, boot, filler=0):
    """Process 10 is sampled at `start`, on a machine that booted at the wall time `boot`."""
    records = [
        EVENT.comm(name),
        EVENT.mmap(f"/no/{name}", 0x1000),
        EVENT.sample(start, 0x1008),
        *[p.record(68, bytes(65520))] * filler,
        EVENT.exit(start + 5, 10, 10),
    ]
    features = {
        3: p.sized(host),
        4: p.sized("6.1"),
        11: p.u32s(1) + p.sized(name),
        29: p.u32s(1, 1) + p.words(boot + start, start),
    }
    return p.as_file([EVENT], records, features)


def together(tmp_path, first, second, sql):
    (tmp_path / "a").write_bytes(first)
    (tmp_path / "b").write_bytes(second)
    return query(tmp_path, sql).rows


@pytest.mark.parametrize("filler", [0, 300], ids=["small", "longer than a probe"])
def test_two_machines_are_aligned_by_their_clock_data(tmp_path, filler):
    """They booted a second apart, so only their names tell that there are two."""
    boot = 10**18
    first = recording("a", "one", 100 * SECOND, boot)
    second = recording("b", "two", 100 * SECOND, boot + SECOND, filler)
    sql = """SELECT s.ts, end_ts - s.ts, t.name, cmdline, c.value
             FROM perf_sample s JOIN thread t USING (utid) JOIN perf_session USING (perf_session_id)
             JOIN perf_counter_track k USING (perf_session_id) JOIN counter c ON track_id = k.id
             ORDER BY s.ts"""
    assert together(tmp_path, first, second, sql) == [
        (100 * SECOND, 5, "a", "a", 1000),
        (101 * SECOND, 5, "b", "b", 1000),
    ]
    assert together(tmp_path, first, second, p.STACKS) == [("/no/a+8",), ("/no/b+8",)]


@pytest.mark.parametrize(("apart", "threads"), [(10, 1), (100_000, 2)])
def test_a_recording_starts_at_its_first_timed_record(tmp_path, apart, threads):
    event = p.Event()
    first, second = (
        p.as_file([event], [event.comm("a"), event.sample(ts * SECOND)]) for ts in (5, 5 + apart)
    )
    sql = "SELECT count(DISTINCT utid) FROM perf_sample"
    assert together(tmp_path, first, second, sql) == [(threads,)]


def test_a_fork_that_both_saw_starts_one_process(tmp_path):
    event = p.Event()
    first, second = (
        p.as_file([event], [event.fork(SECOND + ns, 11, 11), event.sample(2 * SECOND, pid=11)])
        for ns in (0, 900)
    )
    assert together(tmp_path, first, second, "SELECT count(*) FROM process WHERE pid = 11") == [
        (1,)
    ]
