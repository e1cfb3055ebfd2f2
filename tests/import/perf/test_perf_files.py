"""The forms that a perf.data comes in, and what becomes of a damaged one."""

import gzip
import json

import pytest
import zstandard

from tests.support import perf_data as p
from tests.support.shell import failure, query, run

EVENT = p.Event()
RECORDS = [
    EVENT.comm("app"),
    EVENT.mmap("/no/app", 0x1000),
    *(EVENT.sample(ts, 0x1000 + ts, cpu=ts % 2, period=ts) for ts in (3, 1, 2)),
]
FEATURES = {
    4: p.sized("6.1.0-made-up"),
    11: p.u32s(2) + p.sized("perf") + p.sized("record"),
    12: p.event_names({EVENT: "cpu-clock:u"}),
}
SAMPLES = """SELECT ts, cpu, t.name, event, weight, unit, source, rel_pc
             FROM profile_sample JOIN thread t USING (utid)
             JOIN stack_profile_callsite c ON c.id = callsite_id
             JOIN stack_profile_frame f ON f.id = frame_id"""
ROWS = [(ts, ts % 2, "app", "cpu-clock:u", ts, "nanoseconds", "perf", ts) for ts in (1, 2, 3)]
PROBLEMS = """SELECT name, idx, value FROM stats
              WHERE name GLOB 'perf_*' AND value AND severity != 'info'"""
TIMES = "SELECT group_concat(ts) FROM perf_sample"


def compressed(records, kind, piece=37):
    """One unfinished zstd stream, cut into records anywhere, as perf writes it."""
    stream = zstandard.ZstdCompressor().compressobj()
    data = stream.compress(b"".join(records)) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
    pieces = [data[at : at + piece] for at in range(0, len(data), piece)]
    if kind == 83:
        pieces = [p.words(len(each)) + each + bytes(-len(each) % 8) for each in pieces]
    return [p.record(kind, each) for each in pieces]


FORMS = {
    "file": p.as_file([EVENT], RECORDS, FEATURES),
    "attrs after the data": p.as_file([EVENT], RECORDS, FEATURES, attrs_last=True),
    "pipe": p.as_pipe([EVENT], RECORDS, FEATURES),
    "gzip": gzip.compress(p.as_file([EVENT], RECORDS, FEATURES)),
    "zstd records": p.as_file([EVENT], compressed(RECORDS, 81), FEATURES),
    "newer zstd records": p.as_pipe([EVENT], compressed(RECORDS, 83), FEATURES),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tables(form):
    assert query(FORMS[form], SAMPLES).rows == ROWS
    assert query(FORMS[form], PROBLEMS).rows == []
    assert query(FORMS[form], "SELECT cmdline FROM perf_session").value == "perf record"
    release = "SELECT str_value FROM metadata WHERE name = 'system_release'"
    assert query(FORMS[form], release).value == "6.1.0-made-up"


@pytest.mark.parametrize("form", ["file", "pipe"])
def test_standard_input(form, tmp_path):
    (tmp_path / "query.sql").write_text(SAMPLES)
    done = run("--format", "jsonl", "-q", tmp_path / "query.sql", "-", stdin=FORMS[form])
    assert [tuple(json.loads(line).values()) for line in done.stdout.splitlines()] == ROWS


def test_records_that_inflate_far_past_their_chunk():
    records = [EVENT.sample(ts, 1, rest=bytes(8000)) for ts in range(3000)]
    trace = p.as_file([EVENT], compressed(records, 81, piece=60_000))
    assert query(trace, "SELECT count(*), sum(ts) FROM perf_sample").rows == [(3000, 4498500)]


def test_the_first_attr_that_the_kernel_had():
    old = p.Event(attr_size=64, type=0, config=1)
    trace = p.as_file([old], [old.sample(5)])
    assert query(trace, "SELECT event, unit FROM profile_sample").rows == [
        ("instructions", "count")
    ]


def test_an_unfinished_file_gives_its_samples():
    trace = p.as_file([EVENT], RECORDS, FEATURES, finished=False)
    assert query(trace, TIMES).value == "1,2,3"
    assert query(trace, PROBLEMS).rows == [("perf_file_truncated", None, 1)]


@pytest.mark.parametrize("write", [p.as_file, p.as_pipe])
@pytest.mark.parametrize("lost", [1, len(RECORDS[-1]) - 3])
def test_a_cut_file_gives_its_whole_samples(write, lost):
    trace = write([EVENT], RECORDS)[:-lost]
    assert query(trace, TIMES).value == "1,3"
    assert query(trace, PROBLEMS).rows == [("perf_file_truncated", None, 1)]


def test_a_file_cut_in_its_features_keeps_the_earlier_ones():
    trace = FORMS["file"][:-10]
    assert query(trace, "SELECT cmdline FROM perf_session").value == "perf record"
    assert query(trace, "SELECT DISTINCT event FROM profile_sample").value == "cpu-clock"
    assert query(trace, PROBLEMS).rows == [("perf_file_truncated", None, 1)]


def test_unknown_records_are_skipped_and_reported_in_one_line():
    unknown = [p.record(kind, bytes(size)) for kind, size in [(50, 8), (50, 3), (9999, 0)]] * 20
    trace = p.as_file([EVENT], [EVENT.sample(1), *unknown, EVENT.sample(2)])
    result = query(trace, TIMES)
    assert result.value == "1,2"
    assert [line for line in result.stderr.splitlines() if "unknown" in line] == [
        "Skipped records of unknown types: 60 (perf_unknown_record_type)"
    ]
    assert query(trace, PROBLEMS).rows == [
        ("perf_unknown_record_type", 50, 40),
        ("perf_unknown_record_type", 9999, 20),
    ]


CHAINED = p.Event(p.USUAL | p.CALLCHAIN)


@pytest.mark.parametrize(
    "damaged",
    [
        p.record(9, p.words(1, 2)),
        CHAINED.sample(7)[:-8] + p.words(2**61 + 1),
        CHAINED.sample(7)[:6] + bytes(2) + CHAINED.sample(7)[8:],
        bytes(4096),
        p.record(1, p.words(1, 2, 3, 4) + b"no end!!"),
    ],
    ids=["short", "endless chain", "size 0", "zeros", "path without end"],
)
def test_a_damaged_record_costs_only_itself(damaged):
    before = p.as_pipe([CHAINED], [CHAINED.sample(1)])
    result = query(before + damaged + CHAINED.sample(2), TIMES)
    assert result.value == "1,2"
    assert f"Damaged records: 1, first at byte {len(before)} " in result.stderr


def test_damaged_compression_costs_only_what_is_compressed():
    trace = p.as_file([EVENT], [EVENT.sample(1), p.record(81, b"not zstd"), EVENT.sample(2)])
    assert query(trace, TIMES).value == "1,2"
    assert query(trace, PROBLEMS).rows == [("perf_decompression_failed", None, 1)]


def test_a_damaged_feature_costs_only_itself():
    trace = p.as_file([EVENT], RECORDS, FEATURES | {2: b"\1" * 13})
    assert query(trace, SAMPLES).rows == ROWS
    assert query(trace, PROBLEMS).rows == [("perf_feature_damaged", None, 1)]


def test_what_the_kernel_lost_and_what_is_not_decoded_are_counted():
    records = [
        EVENT.stamped(2, p.words(1, 40), ts=1, cpu=3),
        EVENT.stamped(2, p.words(1, 2), ts=2, cpu=3),
        EVENT.stamped(13, p.words(5), ts=3),
        EVENT.stamped(5, p.words(4, 1, 1), ts=4),
        EVENT.stamped(6, p.words(5, 1, 1), ts=5),
        p.record(71, p.words(48, 0, 0, 0, 0)) + EVENT.sample(6),
        EVENT.sample(7),
    ]
    trace = p.as_file([EVENT], records)
    assert query(trace, TIMES).value == "7"
    assert query(trace, PROBLEMS).rows == [
        ("perf_aux_ignored", None, 48),
        ("perf_cpu_lost_records", 3, 42),
        ("perf_lost_samples", None, 5),
        ("perf_throttled", None, 1),
    ]


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        (FORMS["file"][:150], "ends at byte 150, inside its header"),
        (b"2ELIFREP" + bytes(200), "big-endian"),
        (b"PERFILE2" + p.words(40) + bytes(200), "size as 40"),
        (b"PERFILE2" + p.words(104) + bytes(200), "no events"),
    ],
)
def test_an_unusable_header_is_refused(trace, message):
    assert message in failure(trace)


@pytest.mark.parametrize("write", [p.as_file, p.as_pipe])
def test_the_clock_is_tied_to_the_time_of_day(write):
    event = p.Event(clock=4)
    trace = write([event], [event.sample(600)], {29: p.u32s(1, 4) + p.words(10**18, 500)})
    assert query(trace, "SELECT ts, to_realtime(ts) FROM perf_sample").rows == [(600, 10**18 + 100)]
    clock = "SELECT int_value FROM metadata WHERE name = 'trace_time_clock_id'"
    assert query(trace, clock).value == 5
    assert query(FORMS["file"], clock).value == 10
