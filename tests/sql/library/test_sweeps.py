"""The macros over intervals agree with a count of each nanosecond, on seeded random tables."""

import random

import pytest

from tests.support.shell import failure, query

EMPTY = "[]"
INCLUDE = "INCLUDE PERFETTO MODULE intervals.*; INCLUDE PERFETTO MODULE counters.intervals;"


@pytest.fixture(params=range(5))
def intervals(request):
    rng = random.Random(request.param)
    return [(i, rng.randrange(-50, 150), rng.randrange(1, 12), rng.choice("ab")) for i in range(40)]


def rows_of(intervals, source):
    values = ", ".join(map(str, intervals))
    sql = f"{INCLUDE} WITH t(id, ts, dur, k) AS (VALUES {values}) SELECT * FROM {source}"
    return query(EMPTY, sql).rows


def open_at(intervals, ts):
    return [i for i, start, dur, _ in intervals if start <= ts < start + dur]


def test_count(intervals):
    moments = sorted({ts + end * dur for _, ts, dur, _ in intervals for end in (0, 1)})
    expected = [(ts, len(open_at(intervals, ts))) for ts in moments]
    assert rows_of(intervals, "intervals_overlap_count!(t, ts, dur)") == expected


def test_merge(intervals):
    merged = rows_of(intervals, "interval_merge_overlapping_partitioned!(t, (k))")
    covered = {(k, ts + i) for _, ts, dur, k in intervals for i in range(dur)}
    assert sorted((k, ts + i) for ts, dur, k in merged for i in range(dur)) == sorted(covered)
    assert not any((k, ts + dur) in covered for ts, dur, k in merged)


def test_self_intersect(intervals):
    pieces = rows_of(intervals, "interval_self_intersect!(t) WHERE NOT interval_ends_at_ts")
    found = sorted((i, ts + step) for ts, dur, _, i, _ in pieces for step in range(dur))
    assert found == [(i, ts + step) for i, ts, dur, _ in intervals for step in range(dur)]


def test_flatten_gives_each_moment_to_the_latest_start(intervals):
    trees = "(SELECT -1 AS root_id, -60 AS root_ts, 300 AS root_dur, * FROM t)"
    pieces = rows_of(intervals, f"_intervals_flatten!({trees})")

    def innermost(ts):
        ranked = [(intervals[i][1], -intervals[i][2], i) for i in open_at(intervals, ts)]
        return max(ranked)[2] if ranked else -1

    found = [(ts + step, i) for _, i, ts, dur in pieces for step in range(dur)]
    assert found == [(ts, innermost(ts)) for ts in range(-60, 240)]


@pytest.mark.parametrize(
    "source",
    [
        "_interval_intersect!((slice, slice), (track_id))",
        "interval_self_intersect!(slice)",
        "intervals_overlap_count!(slice, ts, dur)",
        "interval_merge_overlapping!(slice, 0)",
        "counter_leading_intervals!(counter)",
    ],
)
def test_an_empty_table_gives_no_rows(source):
    assert query(EMPTY, f"{INCLUDE} SELECT count(*) FROM {source}").value == 0


def test_the_ends_of_time_do_not_overflow():
    longest = 2**63 - 1
    extremes = [(0, -longest, longest, "a"), (1, 0, longest, "a"), (2, longest - 1, 9, "a")]
    assert rows_of(extremes, f"interval_merge_overlapping!(t, {longest})") == [(-longest, longest)]


def test_private_modules_are_not_offered():
    assert "._" not in failure(EMPTY, "INCLUDE PERFETTO MODULE android.packages")
    assert query(EMPTY, "SELECT name FROM reference_modules WHERE name GLOB '*._*'").rows == []
