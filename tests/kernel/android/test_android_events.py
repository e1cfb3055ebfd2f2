"""Atrace, binder and memory events give the rows that Perfetto gives, in binary and as text."""

import random
from pathlib import Path

import pytest

from tests.support.android_events import CASES, bundle, event, marks, receive, resident, send
from tests.support.protobuf import trace
from tests.support.shell import query, run

HERE = Path(__file__).parent
ROWS = """SELECT s.name, dur, t.name AS track, key, display_value FROM slice s
  JOIN track t ON t.id = track_id LEFT JOIN args a ON a.arg_set_id = s.arg_set_id
  ORDER BY s.id, key;
  SELECT ts, name, value FROM counter c JOIN track t ON t.id = track_id ORDER BY c.id"""


@pytest.mark.parametrize("case", CASES)
def test_rows_are_those_recorded_from_perfetto(case, tmp_path):
    path = tmp_path / "trace"
    path.write_bytes(CASES[case])
    done = run("-q", HERE / "dump.sql", path)
    assert done.stdout.decode() == (HERE / "recorded" / f"{case}.csv").read_text()


TEXTS = {
    "rss_stat: mm_id=7 curr=1 member=1 size=8192B": resident(5, 1, 8192, 7),
    "rss_stat: mm_id=7 curr=1 type=MM_SWAPENTS size=4096B": resident(5, 2, 4096, 7),
    "rss_stat_throttled: mm_id=7 curr=1 member=0 size=512": event(5, 359, 1, 0, 7, 512),
    "mm_event_record: maj_flt count=6 avg_lat=5 max_lat=7": event(5, 328, 5, 6, 7, 1),
    "oom_score_adj_update: pid=9 comm=an app oom_score_adj=-17": event(5, 326, "", -17, 9),
    "mark_victim: pid=9": event(5, 334, 9),
    "ion_heap_grow: heap_name=system, len=64, total_allocated=8": event(5, 315, "system", 64, 8),
    "ion_stat: buffer_id=3 len=4096B total_allocated=8192B": event(5, 335, 3, 4096, 8192),
    "dma_heap_stat: inode=3 len=-4096B total_allocated=0B": event(5, 351, 3, -4096, 0),
    "gpu_mem_total: gpu_id=0 pid=5 size=640": event(5, 340, 0, 5, 640),
    "mm_vmscan_direct_reclaim_begin: order=2 may_writepage=1 gfp_flags=0x8": event(5, 46, 2, 1, 8),
    "mm_shrink_slab_start: 0xabc 0x1: nid: 0 objects to shrink 0 gfp_flags GFP_KERNEL "
    "cache items 9 delta 0 total_scan 128 priority 12": event(5, 443, *[0] * 7, 0xABC, 128, 0, 12),
    "mm_shrink_slab_end: 0xabc 0x1: nid: 0 unused scan count 0 new scan count 0 total_scan 0 "
    "last shrinker return val 31": event(5, 444, 0, 31),
    "mm_vmscan_direct_reclaim_end: nr_reclaimed=40": event(5, 47, 40),
    "binder_transaction: transaction=1 dest_node=77 dest_proc=20 dest_thread=0 reply=0 flags=0x11 "
    "code=0x03": send(5, 1, flags=0x11),
    "binder_transaction_received: transaction=1": receive(5, 1),
    "tracing_mark_write: S|5|load|1": event(5, 3, None, "S|5|load|1\n"),
}


def test_text_gives_the_rows_of_binary_events():
    lines = "".join(f"app-5 [000] {10 * i}: {text}\n" for i, text in enumerate(TEXTS, 1))
    result = query(lines, ROWS)
    assert result.rows == query(trace(bundle(*TEXTS.values())), ROWS).rows
    assert len(result.rows) > len(TEXTS)


@pytest.mark.parametrize("case", CASES)
def test_rows_need_no_raw_events(case):
    sql = """SELECT ts, dur, name FROM slice WHERE category IS NULL;
        SELECT ts, value FROM counter; SELECT count(*) FROM flow"""
    assert query(CASES[case], sql, "--no-ftrace-raw").rows == query(CASES[case], sql).rows


def test_values_reach_a_process_that_is_named_long_after_them():
    early = [resident(11 + i % 3, i % 2, i) for i in range(9000)]
    data = trace(bundle(*early), {8: 10**6, 2: {2: [{1: 11, 3: 10}, {1: 12, 3: 10}]}})
    sql = "SELECT type, name, count(*) FROM counter JOIN track t ON t.id = track_id GROUP BY 1, 2"
    assert query(data, sql).rows == [
        ("process_memory", "mem.rss.anon", 3000),
        ("process_memory", "mem.rss.file", 3000),
        ("process_memory_thread_fallback", "mem.rss.anon", 1500),
        ("process_memory_thread_fallback", "mem.rss.file", 1500),
    ]


def test_transactions_may_be_received_in_any_order():
    serials = random.Random(1).sample(range(1, 501), 500)
    sent = [send(10, serial, flags=1) for serial in sorted(serials)]
    sql = """SELECT extract_arg(a.arg_set_id, 'transaction id') AS sent,
        extract_arg(b.arg_set_id, 'transaction id') AS received
        FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in ORDER BY b.ts"""
    data = trace(bundle(*sent, *[receive(21, serial) for serial in serials]))
    assert query(data, sql).rows == [(serial, serial) for serial in serials]


def test_odd_markers_cost_only_themselves():
    rng = random.Random(2)
    parts = [b"", b"1", b"-1", b"9" * 30, b"lmk,1,,", b"\0", b"\xf0\x9f", b" ", b"\n", b"name"]
    texts = [
        b"|".join([rng.choice(b"BESFGHINC?").to_bytes(), *rng.choices(parts, k=rng.randrange(6))])
        for _ in range(5000)
    ]
    data = trace(bundle(*marks(5, *texts), *marks(6, "B|6|last", "E|6")))
    assert query(data, "SELECT dur FROM slice WHERE name = 'last'").value == 10
