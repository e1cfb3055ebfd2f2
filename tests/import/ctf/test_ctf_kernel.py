"""What LTTng's events become: scheduling, threads, system calls, files, disks and interrupts."""

import pytest

from tests.support.ctf_files import Declared, Trace, call, event, switch

CLOSE_ON_EXEC = 0o2000000
SLICES = """SELECT tid, s.name, ts, dur, extract_arg(s.arg_set_id, 'fd'),
    extract_arg(s.arg_set_id, 'ret') FROM slice s JOIN thread_track k ON k.id = track_id
    JOIN thread USING (utid) ORDER BY ts"""
READS = "SELECT path FROM file_operation WHERE operation = 'read'"
REQUESTS = """SELECT ts, dur, queue_dur, device, operation, sector, size, tid, error
    FROM block_request JOIN thread USING (utid)"""
DISK = 8 << 20 | 16


def dumped(ts, tid, pid, name, ppid=0, **more):
    fields = {"tid": tid, "pid": pid, "ppid": ppid, "name": name, **more}
    return event(ts, "lttng_statedump_process_state", **fields)


def fork(ts, parent, tid, pid, inner=None):
    before = {"parent_comm": "sh", "parent_tid": parent, "parent_pid": parent}
    after = {"child_comm": "sh", "child_tid": tid, "vtids": [tid, inner or tid], "child_pid": pid}
    return event(ts, "sched_process_fork", **before, **after)


def block(ts, step, sector, count=8, rwbs=1, **more):
    return event(ts, f"block_{step}", dev=DISK, sector=sector, nr_sector=count, rwbs=rwbs, **more)


@pytest.mark.parametrize("wake", ["sched_waking", "sched_wakeup"])
def test_switches_and_wakeups(query, tmp_path, wake):
    woken = event(30, wake, comm="t7", tid=7, prio=20, target_cpu=0)
    Trace().write(tmp_path, [switch(10, 0, 7), switch(20, 7, 8, 2), woken, switch(45, 8, 7)])
    runs = "SELECT tid, ts, dur, end_state, priority FROM sched JOIN thread USING (utid)"
    assert query(tmp_path, runs).rows == [
        (7, 10, 10, "D", 120),
        (8, 20, 25, "S", 120),
        (7, 45, -1, None, 120),
    ]
    states = """SELECT state, dur, (SELECT tid FROM thread WHERE utid = waker_utid)
        FROM thread_state JOIN thread USING (utid) WHERE tid = 7"""
    assert query(tmp_path, states).rows == [
        ("Running", 10, None),
        ("D", 10, None),
        ("R", 15, 8),
        ("Running", -1, None),
    ]


@pytest.mark.parametrize(
    ("version", "release", "states"),
    [
        ((2, 4, 0), "3.2.0", {512: "R+", 64: "x"}),
        ((2, 9, 0), "4.1.10-rt10+", {1024: "R+", 130: "DK"}),
        ((2, 10, 5), "4.4.0-116-generic", {2048: "R+", 64: "x"}),
        ((2, 10, 8), "4.15.0", {4096: "R+", 1026: "I", 128: "x", 258: "DK"}),
        ((2, 13, 9), "6.8.0", {256: "R+", 128: "I", 32: "Z"}),
    ],
)
def test_states_follow_the_versions(query, tmp_path, version, release, states):
    switches = [switch(1 + i, i, i + 1, state) for i, state in enumerate([0, *states])]
    Trace(version=version, release=release).write(tmp_path, switches)
    rows = query(tmp_path, "SELECT end_state FROM sched WHERE dur > 0").rows
    assert [state for (state,) in rows] == list(states.values())


def test_processes_from_the_dump_and_from_forks(query, tmp_path):
    events = [dumped(1, 1, 1, "init"), dumped(2, 7, 7, "sh", 1), dumped(3, 8, 7, "helper", 1)]
    events += [fork(10, 7, 9, 7), fork(20, 7, 30, 30)]
    events += [event(25, "sched_process_exec", filename="/bin/ls", tid=30, old_tid=30)]
    events += [event(40, "sched_process_free", comm="ls", tid=30), fork(50, 7, 30, 30)]
    Trace().write(tmp_path, events)
    sql = """SELECT tid, t.name, p.pid, p.name, parent.pid, t.start_ts, p.end_ts
        FROM thread t JOIN process p USING (upid) LEFT JOIN process parent
        ON parent.upid = p.parent_upid WHERE tid > 0 ORDER BY utid"""
    assert query(tmp_path, sql).rows == [
        (1, "init", 1, "init", None, None, None),
        (7, "sh", 7, "sh", 1, None, None),
        (8, "helper", 7, "sh", 1, None, None),
        (9, "sh", 7, "sh", 1, 10, None),
        (30, "ls", 30, "ls", 7, 20, 40),
        (30, "sh", 30, "sh", 7, 50, None),
    ]


def test_an_id_in_a_namespace_finds_its_thread(query, tmp_path):
    Trace().write(tmp_path / "kernel", [fork(1, 7, 30, 30, inner=2), switch(2, 7, 30)])
    Trace("ust").write(tmp_path / "ust", [event(5, "app:hi", {"vpid": 2, "vtid": 2})])
    sql = "SELECT tid FROM ftrace_event JOIN thread USING (utid) WHERE ts = 5"
    assert query(tmp_path, sql).value == 30


def test_a_trace_of_one_process_names_it(query, tmp_path):
    trace = Trace("ust", env={"vpid": 7, "procname": "app"})
    trace.write(tmp_path, [event(5, "app:hi", {"vtid": 8})])
    sql = """SELECT tid, pid, p.name FROM ftrace_event JOIN thread USING (utid)
        JOIN process p USING (upid)"""
    assert query(tmp_path, sql).rows == [(8, 7, "app")]


@pytest.mark.parametrize(
    ("entry", "done"),
    [
        ("syscall_entry_read", "syscall_exit_read"),
        ("compat_syscall_entry_read", "compat_syscall_exit_read"),
        ("sys_read", "exit_syscall"),
        ("compat_sys_read", "exit_syscall"),
    ],
)
def test_a_call_may_start_before_any_switch_and_end_on_another_cpu(query, tmp_path, entry, done):
    first = [event(5, entry, fd=3), switch(10, 7, 0)]
    Trace().write(tmp_path, first, [switch(20, 0, 7), event(25, done, ret=-11)])
    assert query(tmp_path, SLICES).rows == [(7, "sys_read", 5, 20, 3, -11)]


def test_calls_need_a_thread(query, tmp_path):
    events = call(5, "read", 1, fd=3)
    result = query(Trace().write(tmp_path / "a", events), SLICES)
    assert result.rows == [] and "ctf_syscall_without_thread" in result.stderr
    named = [event(e.ts, e.name, {"tid": 8, "pid": 7}, **e.fields) for e in events]
    assert query(Trace().write(tmp_path / "b", named), SLICES).rows == [(8, "sys_read", 5, 5, 3, 1)]


def test_calls_with_a_lost_end_do_not_nest(query, tmp_path):
    events = [switch(1, 0, 7), call(0, "poll", 1)[1], call(10, "read", 1, fd=3)[0]]
    events += [call(20, "rt_sigreturn", 0)[0], *call(30, "exit", 0), *call(40, "write", 2, fd=4)]
    assert query(Trace().write(tmp_path, events), SLICES).rows == [
        (7, "sys_read", 10, 10, 3, None),
        (7, "sys_rt_sigreturn", 20, 0, None, None),
        (7, "sys_exit", 30, 5, None, 0),
        (7, "sys_write", 40, 5, 4, 2),
    ]


@pytest.mark.parametrize("by_table", [False, True], ids=["2.11", "2.12"])
def test_paths_from_the_dump(query, tmp_path, by_table):
    table = {"file_table_address": -4096} if by_table else {}
    opened = {**(table or {"pid": 7}), "fd": 3, "flags": 0, "filename": "/etc"}
    events = [dumped(1, 7, 7, "app", **table), dumped(2, 8, 7, "worker", **table)]
    events += [event(3, "lttng_statedump_file_descriptor", **opened), switch(4, 0, 8)]
    events += call(10, "openat", 4, dfd=3, filename="hosts") + call(20, "pread64", 12, fd=4)
    events += call(30, "openat", -2, dfd=-100, filename="lost")
    Trace().write(tmp_path, events)
    sql = """SELECT f.ts, f.dur, operation, syscall, fd, path, size, ret, s.name
        FROM file_operation f JOIN slice s ON s.id = f.slice_id"""
    assert query(tmp_path, sql).rows == [
        (10, 5, "open", "openat", 4, "/etc/hosts", None, 4, "sys_openat"),
        (20, 5, "read", "pread64", 4, "/etc/hosts", 12, 12, "sys_pread64"),
        (30, 5, "open", "openat", None, "lost", None, -2, "sys_openat"),
    ]
    descriptors = "SELECT pid, fd, path FROM filedescriptor JOIN process USING (upid)"
    assert query(tmp_path, descriptors).rows == [(7, 3, "/etc"), (7, 4, "/etc/hosts")]


def test_paths_follow_dup_close_and_pipes(query, tmp_path):
    events = [switch(1, 0, 7), *call(10, "open", 3, filename="/a"), *call(20, "dup", 4, fildes=3)]
    events += call(30, "dup2", 5, oldfd=3, newfd=5) + call(40, "fcntl", 6, fd=3, cmd=0, arg=6)
    events += call(50, "dup2", 7, oldfd=3, newfd=7) + call(60, "close", 0, fd=3)
    events += call(70, "close_range", 0, fd=7, max_fd=2**32 - 1, flags=0)
    ends = Declared("uint32_t NAME[2];", bytes([8, 0, 0, 0, 9, 0, 0, 0]))
    events += [event(80, "syscall_entry_pipe"), event(85, "syscall_exit_pipe", ret=0, fildes=ends)]
    for fd in range(3, 10):
        events += call(100 * fd, "read", 1, fd=fd)
    paths = [path for (path,) in query(Trace().write(tmp_path, events), READS).rows]
    assert paths == [None, "/a", "/a", "/a", None, "[pipe]", "[pipe]"]


def test_a_child_has_copies_which_exec_may_close(query, tmp_path):
    events = [switch(1, 0, 7), *call(10, "open", 3, filename="/kept", flags=0)]
    events += call(20, "open", 4, filename="/closed", flags=CLOSE_ON_EXEC)
    events += [fork(30, 7, 9, 9), *call(40, "close", 0, fd=3), switch(50, 7, 9)]
    events += [*call(60, "read", 1, fd=4), event(70, "sched_process_exec", filename="/x", tid=9)]
    events += call(80, "read", 1, fd=3) + call(90, "read", -9, fd=4)
    assert query(Trace().write(tmp_path, events), READS).rows == [("/closed",), ("/kept",), (None,)]


@pytest.mark.parametrize("error", ["errors", "error"])
def test_block_requests(query, tmp_path, error):
    def done(ts, sector, count=8, code=0):
        return block(ts, "rq_complete", sector, count, **{error: code})

    events = [done(1, 900), block(10, "rq_insert", 108, tid=7), block(12, "bio_frontmerge", 100)]
    events += [block(20, "rq_issue", 100, 16, tid=9), block(21, "rq_issue", 500, rwbs=4, tid=9)]
    events += [block(22, "rq_requeue", 500), done(30, 100), done(35, 108)]
    events += [block(40, "rq_issue", 500, rwbs=4, tid=9), done(50, 500, code=-5)]
    events += [block(60, "rq_issue", 0, 0, rwbs=257, tid=9), done(62, -1, 0)]
    events += [block(70, "rq_issue", 7, rwbs=2, tid=9)]
    assert query(Trace().write(tmp_path / "a", events), REQUESTS).rows == [
        (20, 15, 10, "8:16", "write", 100, 8192, 7, 0),
        (21, 29, None, "8:16", "read", 500, 4096, 9, -5),
        (60, 2, None, "8:16", "flush", None, 0, 9, 0),
        (70, -1, None, "8:16", "discard", 7, 4096, 9, None),
    ]
    events.append(event(80, "lttng_statedump_block_device", dev=DISK, diskname="sdb"))
    named = Trace().write(tmp_path / "b", events)
    assert query(named, "SELECT DISTINCT device FROM block_request").value == "sdb"


@pytest.mark.parametrize("prefix", ["", "irq_"])
def test_interrupts(query, tmp_path, prefix):
    events = [event(1, "irq_handler_entry", irq=27, name="eth0")]
    events += [event(4, "irq_handler_exit", irq=27, ret=1)]
    events += [event(5, f"{prefix}softirq_entry", vec=3), event(9, f"{prefix}softirq_exit", vec=3)]
    sql = "SELECT s.name, dur, t.name FROM slice s JOIN track t ON t.id = track_id"
    assert query(Trace().write(tmp_path, events), sql).rows == [
        ("IRQ (eth0)", 3, "Irq Cpu 0"),
        ("NET_RX", 4, "SoftIrq Cpu 0"),
    ]
