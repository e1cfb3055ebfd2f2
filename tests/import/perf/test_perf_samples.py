"""What samples hold, and the threads and mappings that they are placed in."""

import random

import pytest

from tests.support import perf_data as p
from tests.support.shell import query

EVENT = p.Event()
CHAINED = p.Event(p.USUAL | p.CALLCHAIN)
KERNEL_TEXT = 0xFFFF_8000_0000_0000
WEIGHTS = "SELECT ts, event, weight FROM profile_sample"
COUNTS = "SELECT ts, name, value FROM counter JOIN perf_counter_track t ON t.id = track_id"


def stacks(event, records, features=None):
    return [stack for (stack,) in query(p.as_file([event], records, features), p.STACKS).rows]


@pytest.mark.parametrize("marked_by", [p.ID, p.IDENTIFIER, p.ID | p.ADDR | p.STREAM_ID])
def test_each_sample_has_its_event_and_period(marked_by):
    cycles = p.Event(p.USUAL | marked_by, type=0, id=7)
    raw = p.Event(p.USUAL & ~p.PERIOD | marked_by, type=4, config=0x1A, id=8, period=50)
    stranger = p.Event(cycles.fields, id=9)
    records = [cycles.sample(1, period=9), raw.sample(2), stranger.sample(3), cycles.sample(4)]
    trace = p.as_file([cycles, raw], records)
    assert query(trace, WEIGHTS).rows == [
        (1, "cycles", 9),
        (2, "4/config=0x1a/", 50),
        (4, "cycles", 1000),
    ]
    assert [value for _, _, value in sorted(query(trace, COUNTS).rows)] == [9, 50, 1009]
    assert query(trace, "SELECT group_concat(perf_session_id) FROM perf_sample").value == "0,1,0"


def test_a_pipe_names_events_in_records():
    first, second = (p.Event(p.USUAL | p.ID, type=4, config=n, id=n) for n in (1, 2))
    names = [
        p.record(65, p.words(1) + p.padded("old")),
        p.record(78, p.words(2, 2) + p.padded("new")),
    ]
    trace = p.as_pipe([first, second], [*names, first.sample(1), second.sample(2)])
    assert query(trace, WEIGHTS).rows == [(1, "old", 1000), (2, "new", 1000)]


def test_the_members_of_a_group_are_weighed_by_what_they_counted():
    times_ids_group_lost = 1 | 2 | 4 | 8 | 16
    leader, member = (
        p.Event(p.USUAL | p.ID | p.READ, 0, config, id=config + 1, read_format=times_ids_group_lost)
        for config in (0, 1)
    )
    records = [
        leader.sample(ts, period=100, read=[2, 5, 5, 100 * ts, 1, 0, count, 2, 0])
        for ts, count in [(1, 30), (2, 30), (3, 75)]
    ]
    trace = p.as_file([leader, member], records)
    assert query(trace, "SELECT count(*) FROM perf_sample").value == 3
    assert query(trace, WEIGHTS + " WHERE event != 'cycles'").rows == [
        (1, "instructions", 30),
        (3, "instructions", 45),
    ]
    assert query(trace, COUNTS + " WHERE ts = 3").rows == [
        (3, "cycles", 300),
        (3, "instructions", 75),
    ]


def test_a_reading_without_a_group():
    event = p.Event(p.USUAL | p.READ | p.CALLCHAIN, read_format=1)
    records = [event.sample(1, read=[40, 9], chain=[p.IN_USER, 5])]
    assert query(p.as_file([event], records), COUNTS).rows == [(1, "cpu-clock", 40)]
    assert stacks(event, records) == ["+5"]


def test_samples_with_nothing_but_an_address():
    event = p.Event(p.IP)
    rows = query(p.as_file([event], [event.sample(0, 5)]), "SELECT ts, utid, cpu FROM perf_sample")
    assert rows.rows == [(0, None, None)]


def test_call_chains_cross_modules_the_kernel_and_the_process():
    module = KERNEL_TEXT + 0x8000
    records = [
        CHAINED.mmap("/no/disk.ko", module, mode=p.KERNEL),
        CHAINED.mmap("[kernel.kallsyms]_no", KERNEL_TEXT, 0x10000, KERNEL_TEXT, mode=p.KERNEL),
        CHAINED.stamped(17, p.words(module + 0x4000) + p.u32s(16, 1) + p.padded("bpf_prog_x"), 0),
        CHAINED.mmap("/no/app", 0x1000, offset=0x200),
        CHAINED.sample(
            1, chain=[p.IN_KERNEL, module + 8, KERNEL_TEXT + 9, p.IN_USER, 0x1000, 0x2000]
        ),
        CHAINED.sample(2, module + 0x4001, mode=p.KERNEL),
        CHAINED.sample(3, chain=[0x1004, 0x9001]),
    ]
    other_kernel = {2: p.build_id_entry("[kernel.kallsyms]", b"\1" * 20, p.KERNEL)}
    assert stacks(CHAINED, records, other_kernel) == [
        "/no/app+11ff /no/app+200 [kernel.kallsyms]_no+8 /no/disk.ko+8",
        "bpf_prog_x",
        "+9000 /no/app+204",
    ]


def test_a_deferred_user_chain_joins_its_sample():
    records = [
        CHAINED.sample(1, chain=[p.IN_KERNEL, 0x50, 2**64 - 640, 1234]),
        CHAINED.stamped(22, p.words(1234, 2, 0x10, 0x21), ts=2),
    ]
    assert stacks(CHAINED, records) == ["+20 +10 +50"]


def test_branches_have_their_own_table():
    event = p.Event(p.USUAL | p.BRANCHES, branch_type=1 << 17)
    branches = p.words(2, 99, 0x1010, 0x1020, 1 | 7 << 4, 0x1030, 0x1040, 0)
    trace = p.as_file([event], [event.mmap("/no/app", 0x1000), event.sample(1, rest=branches)])
    sql = """SELECT perf_sample_id, age, a.rel_pc, b.rel_pc, mispredicted, cycles FROM perf_branch
             JOIN stack_profile_frame a ON a.id = from_frame_id
             JOIN stack_profile_frame b ON b.id = to_frame_id ORDER BY age"""
    assert query(trace, sql).rows == [(0, 0, 0x10, 0x20, 1, 7), (0, 1, 0x30, 0x40, None, None)]


def test_branches_that_are_calls_make_the_stack():
    event = p.Event(p.USUAL | p.CALLCHAIN | p.BRANCHES, branch_type=1 << 11)
    calls = p.words(2, 0x20, 0x11, 0, 0x30, 0x1F, 0)
    records = [
        event.sample(1, chain=[p.IN_USER, 0x12, 0xBAD], rest=calls),
        event.sample(2, chain=[p.IN_KERNEL, 0x90], rest=calls),
    ]
    assert stacks(event, records) == ["+30 +20 +12", "+30 +20 +11 +90"]


def test_a_stack_that_cannot_be_unwound_keeps_its_start_and_says_why():
    stack_pointer_and_ip = 3 << 7
    event = p.Event(p.USUAL | p.CALLCHAIN | p.REGS | p.STACK, registers=stack_pointer_and_ip)
    state = p.words(2, 0x7000, 0x1008, 16, 0, 0, 16)
    records = [
        event.sample(2, 0x1008, rest=state),
        event.sample(3, chain=[p.IN_KERNEL, 0x90], mode=p.KERNEL, rest=state),
        event.sample(4, chain=[p.IN_KERNEL, 0x90], mode=p.KERNEL, rest=p.words(0, 0)),
        event.mmap("/no/app", 0x1000, ts=1),
    ]
    trace = p.as_file([event], records, {6: p.sized("x86_64")})
    assert query(trace, p.STACKS).rows == [("/no/app+8",), ("/no/app+8 +90",), ("+90",)]
    errors = query(trace, "SELECT unwind_error IS NOT NULL FROM perf_sample").rows
    assert errors == [(1,), (1,), (0,)]


def test_build_ids_come_from_mappings_and_from_the_list():
    records = [EVENT.mmap2("/no/a", 0x1000, build_id=b"\xab\xcd"), EVENT.mmap2("/no/b", 0x2000)]
    listed = p.build_id_entry("/no/b", b"\x12" * 16)
    sql = "SELECT name, build_id FROM stack_profile_mapping"
    expected = [("/no/a", "abcd"), ("/no/b", "12" * 16)]
    assert query(p.as_file([EVENT], records, {2: listed}), sql).rows == expected
    assert query(p.as_pipe([EVENT], [*records, listed]), sql).rows == expected


def test_anonymous_code_is_named_for_the_map_of_a_jit():
    records = [EVENT.mmap2("//anon", 0x1000), EVENT.mmap2("//anon", 0x2000, protection=3)]
    names = query(p.as_file([EVENT], records), "SELECT name FROM stack_profile_mapping").rows
    assert names == [("/tmp/perf-10.map",), ("//anon",)]


def test_a_child_has_its_parents_mappings_until_it_maps_its_own():
    records = [
        *(EVENT.sample(ts, 0x1008, pid=pid) for ts, pid in [(4, 11), (6, 11), (7, 10), (9, 11)]),
        EVENT.mmap("/no/shell", 0x1000, ts=1),
        EVENT.fork(2, 11, 11),
        EVENT.mmap("/no/later", 0x1000, ts=3),
        EVENT.comm("tool", ts=5, pid=11),
        EVENT.mmap("/no/tool", 0x1000, ts=5, pid=11),
        EVENT.fork(8, 11, 11),
    ]
    assert stacks(EVENT, records) == ["/no/shell+8", "/no/tool+8", "/no/later+8", "/no/later+8"]


def test_each_address_is_in_the_newest_mapping_over_it():
    rng = random.Random(1)
    records, expected, mapped = [], [], []
    for ts in range(1, 600):
        start, size = rng.randrange(1, 2000), rng.choice([0, 1, 5, 30, 200])
        mapped.append((start, size, f"/no/{ts}"))
        address = rng.choice([rng.randrange(2200), start - 1, start + size])
        records += [EVENT.mmap(f"/no/{ts}", start, size, ts=ts), EVENT.sample(ts, address)]
        over = [f"{name}+{address - at:x}" for at, n, name in mapped if at <= address < at + n]
        expected.append(over[-1] if over else f"+{address:x}")
    rng.shuffle(records)
    assert stacks(EVENT, records) == expected


def test_threads_and_processes_start_end_and_give_up_their_ids():
    records = [
        EVENT.comm("shell"),
        EVENT.fork(1, 10, 12),
        EVENT.fork(2, 11, 11),
        EVENT.comm("tool", ts=3, pid=11),
        EVENT.exit(4, 11, 11),
        EVENT.sample(5, pid=11),
        EVENT.fork(6, 11, 11),
        EVENT.sample(7, pid=11),
        EVENT.sample(8, pid=10, tid=12),
        EVENT.sample(9, pid=0),
    ]
    sql = """SELECT tid, t.name, t.start_ts, t.end_ts, a.name AS process, b.pid AS parent
             FROM perf_sample JOIN thread t USING (utid) JOIN process a USING (upid)
             LEFT JOIN process b ON b.upid = a.parent_upid ORDER BY ts"""
    assert query(p.as_file([EVENT], records), sql).rows == [
        (11, "tool", 2, 4, "tool", 10),
        (11, "shell", 6, None, "shell", 10),
        (12, "shell", 1, None, "shell", None),
        (0, "swapper", None, None, None, None),
    ]
