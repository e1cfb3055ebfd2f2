"""What ftrace text becomes. phone.expected holds Perfetto v58.2's output."""

import gzip
import json
import zlib
from pathlib import Path

import pytest

from tests.support.recorded import sections_of
from tests.support.shell import failure, query, run

TRACE = Path(__file__).with_name("phone.txt")
TEXT = TRACE.read_text()
RECORDED = sections_of(TRACE.with_suffix(".expected"))
EVERYTHING = ";".join(sql for sql, _ in RECORDED.values())
PROBLEMS = "SELECT name, value FROM stats WHERE value > 0 AND severity != 'info' ORDER BY name"
SECTION = '  <script class="trace-data" type="application/text">\n'


def page(*sections):
    viewer = "<script>\n//  demo-1 [000] 1.0: tracing_mark_write: B|1|an example\n</script>\n"
    data = "".join(f"{SECTION}{section}  </script>\n" for section in sections)
    return f"<!DOCTYPE html>\n<html>\n{viewer}{data}</html>\n"


def older_page(text):
    lines = "".join(f"{line}\\n\\\n" for line in text.splitlines())
    return f'<html>\n<script>\n  var linuxPerfData = "\\\n{lines}\\n";\n</script>\n</html>\n'


def lines_of(*events):
    return "".join(f"app-7 [001] {second}.0: {event}\n" for second, event in enumerate(events, 1))


@pytest.mark.parametrize("title", RECORDED)
def test_tables_match_perfetto(title):
    sql, rows = RECORDED[title]
    assert run("-Q", sql, TRACE).stdout.decode().strip() == rows


CRLF = TEXT.replace("\n", "\r\n")
FORMS = {
    "crlf": CRLF,
    "cr": TEXT.replace("\n", "\r"),
    "crlf twice": CRLF.replace("\r", "\r\r"),
    "byte-order mark": "\ufeff" + TEXT,
    "blank lines": "\n" + TEXT.replace("\n", "\n \n"),
    "no final newline": TEXT.rstrip(),
    "no header": TEXT.split("|\n")[-1],
    "prompt": "[root@box tracing]# cat trace\n" + TEXT,
    "utf-16le": ("\ufeff" + CRLF).encode("utf-16-le"),
    "utf-16be": ("\ufeff" + CRLF).encode("utf-16-be"),
    "utf-16, gzip": gzip.compress(TEXT.encode("utf-16")),
    "atrace": "capturing trace... done\nTRACE:\n" + TEXT,
    "atrace -z": b"capturing trace... done\nTRACE:\n" + zlib.compress(TEXT.encode()),
    "page": page('{"traceEvents": []}\n', "CGROUP DUMP\n/top-app\n", TEXT),
    "page, crlf": page(TEXT).replace("\n", "\r\n"),
    "page, two sections": page(
        TEXT[: TEXT.index("     kworker")], TEXT[TEXT.index("     kworker") :]
    ),
    "older page": older_page(TEXT),
    "json": json.dumps({"traceEvents": [], "systemTraceEvents": TEXT}),
    "json, text first": json.dumps({"systemTraceEvents": CRLF.rstrip(), "traceEvents": []}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(form):
    result = query(FORMS[form], EVERYTHING)
    assert result.rows == query(TRACE, EVERYTHING).rows
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("columns", "task", "pid", "ts"),
    [
        ("  app-7   [001]     2.500000", "app", None, 2_500_000_000),
        ("app-7 (    5) [001] d.h1. 2.500000", "app", 5, 2_500_000_000),
        ("app-7 (-------) [001] dN.h2.. 2.5", "app", None, 2_500_000_000),
        ("app-7 [001] ....12.5", "app", None, 2_500_000_000),
        ("app-7 [001] ....2.5", "app", None, 2_500_000_000),
        ("app-7 [001] 1700000000.123456789", "app", None, 1_700_000_000_123_456_789),
        ("app-7 [001] .... 123456", "app", None, 123_456),
        ("app-7       1d..2     2.500000", "app", None, 2_500_000_000),
        ("app-7       1d..2   25us+", "app", None, 25_000),
        ("app-7       1....    3us ", "app", None, 3_000),
        (" a-1 [2] (x): b-7 [001] 2.5", "a-1 [2] (x): b", None, 2_500_000_000),
        ("<...>-7 [001] 2.5", None, None, 2_500_000_000),
    ],
)
def test_column_layouts(columns, task, pid, ts):
    sql = """SELECT thread.name, pid, ts FROM thread LEFT JOIN process USING (upid), counter
        WHERE tid = 7"""
    assert query(f"{columns}: cpu_idle: state=1 cpu_id=1\n", sql).rows == [(task, pid, ts)]


@pytest.mark.parametrize(
    "switch",
    [
        "a:1 b:7 [120] D ==> kworker/0:1:9 [-1]",
        "prev_comm=a:1 b prev_pid=7 prev_prio=120 prev_state=2 next_comm=kworker/0:1 next_pid=9 "
        "next_prio=-1",
        "prev_comm=a:1 b prev_pid=7 prev_prio=120 prev_state=D boost=1 ==> next_comm=kworker/0:1 "
        "next_pid=9 next_prio=-1",
        "prev_comm=a:1 b prev_pid=7 load=3 prev_prio=120 prev_state=D ==> next_comm=kworker/0:1 "
        "next_pid=9 load=4 next_prio=-1",
    ],
)
def test_forms_of_sched_switch(switch):
    trace = lines_of("sched_switch: x:3 [120] S ==> a:1 b:7 [120]", f"sched_switch:    {switch}")
    sql = "SELECT name, tid, priority, end_state FROM sched JOIN thread USING (utid) ORDER BY ts"
    assert query(trace, sql).rows == [("a:1 b", 7, 120, "D"), ("kworker/0:1", 9, -1, None)]


def test_trace_cmd_report():
    trace = "version = 6\nCPU 0 is empty\ncpus=2\n" + lines_of(
        "sched_switch:   pump:1:9 [120] S ==> app:7 [120]",
        "sched_waking:   pump:1:9 [120] success=1 CPU:001",
        "print:          tracing_mark_write: B|7|named",
        "print:          0xffff0000081000a4s: E|7",
    )
    woken = "SELECT name, ts FROM thread_state JOIN thread USING (utid) WHERE state = 'R'"
    result = query(trace, f"{woken}; SELECT name, dur FROM slice")
    assert result.rows == [("pump:1", 2 * 10**9), ("named", 10**9)]
    assert result.stderr == ""


def test_interrupts_which_perfetto_reads_only_in_binary():
    trace = lines_of(
        "irq_handler_entry: irq=5 name=arch timer",
        "irq_handler_exit: irq=5 ret=handled",
        "softirq_entry: vec=1 [action=TIMER]",
        "softirq_exit: vec=1 [action=TIMER]",
    )
    assert query(trace, "SELECT name, dur, extract_arg(arg_set_id, 'ret') FROM slice").rows == [
        ("IRQ (arch timer)", 10**9, "handled"),
        ("TIMER", 10**9, None),
    ]


def test_process_dump():
    dump = """PROCESS DUMP
USER  PID PPID  VSZ  RSS WCHAN      PC S NAME        COMM
root    1    0 1000  200 SyS_epoll   0 S init        init
u0_a1 300    1 9000  800 SyS_epoll   0 S org.kettle  app_process64
USER  PID  TID CMD
u0_a1 300  300 org.kettle
u0_a1 300  302 Idle Pool 1
u0_a1 oops
"""
    processes = """SELECT child.pid, child.name, parent.pid AS parent FROM process child
        JOIN process parent ON child.parent_upid = parent.upid"""
    threads = "SELECT tid, thread.name FROM thread JOIN process USING (upid) WHERE pid = 300"
    assert query(page(dump, TEXT), f"{processes}; {threads} ORDER BY tid; {PROBLEMS}").rows == [
        (1, "init", 0),
        (300, "org.kettle", 1),
        (300, "kettle"),
        (301, "PourThread-2"),
        (302, "Idle Pool 1"),
        ("systrace_parse_failure", 1),
    ]


def test_losses_and_unreadable_lines_are_counted():
    trace = (
        "# entries-in-buffer/entries-written: 3/10   #P:2\n"
        + lines_of("cpu_idle: state=1 cpu_id=0")
        + "CPU:1 [LOST 40 EVENTS]\nCPU:0 [2 EVENTS DROPPED]\nCPU:0 [LOST EVENTS]\nnoise\n"
        + "app-7 [001] 99999999999.0: cpu_idle: state=1 cpu_id=0\n"
        + lines_of("cpu_idle: state=2 cpu_id=0", "sched_switch: prev_comm=app prev_pid=7 prev_")
    )
    assert query(trace, f"{PROBLEMS}; SELECT count(*) FROM counter").rows == [
        ("systrace_lost_events", 43),
        ("systrace_overwritten_events", 7),
        ("systrace_parse_failure", 3),
        (2,),
    ]


def test_no_ftrace_raw():
    counts = "SELECT count(*) FROM ftrace_event; SELECT count(*) FROM sched"
    assert query(TRACE, counts, "--no-ftrace-raw").rows == [(0,), (6,)]


def test_a_page_without_a_trace_is_refused():
    assert "holds no ftrace text" in failure(page('{"traceEvents": []}\n'))


def test_json_events_follow_a_tid_that_the_kernel_reuses():
    trace = {
        "traceEvents": [{"ph": "i", "pid": 5, "tid": 9, "ts": ts} for ts in (0, 3_000_000)],
        "systemTraceEvents": lines_of("sched_process_free: comm=old pid=9 prio=120"),
    }
    assert query(json.dumps(trace), "SELECT count(DISTINCT track_id) FROM slice").value == 2


def test_utf16_keeps_characters_that_writes_cut_and_replaces_half_pairs():
    name = "\U0001f680" * 50_000
    trace = "\ufeff" + lines_of("print: B|7|a\ud800b", f"print: B|7|{name}", f"print: B|7|x{name}")
    rows = query(trace.encode("utf-16-le", "surrogatepass"), "SELECT name FROM slice").rows
    assert rows == [("a\ufffdb",), (name,), ("x" + name,)]


@pytest.mark.parametrize(
    ("mark", "other"),
    [
        ("realtime_ts=1700000000250", {"baseTimeNanoseconds": 1_700_000_000 * 10**9}),
        ("parent_ts=0.250000", {"metadata": {"clock-domain": "LINUX_CLOCK_MONOTONIC"}}),
    ],
)
def test_clock_sync_marks_align_another_capture(mark, other, tmp_path):
    text = lines_of(f"tracing_mark_write: trace_event_clock_sync: {mark}", "print: I|7|kernel")
    event = {"ph": "i", "name": "app", "pid": 8, "tid": 8, "ts": 750_000}
    (tmp_path / "kernel.txt").write_text(text)
    (tmp_path / "app.json").write_text(json.dumps({**other, "traceEvents": [event]}))
    assert query(tmp_path, "SELECT max(ts) - min(ts) FROM slice").value == 500_000_000
