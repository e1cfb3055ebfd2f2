"""The slice and counter mipmaps, against models that look at every row."""

import itertools
import json
import random

import pytest

from tests.support.shell import failure, query

EMPTY = "[]"
SLICES = "CREATE VIRTUAL TABLE m USING __intrinsic_slice_mipmap"
COUNTERS = "CREATE VIRTUAL TABLE m USING __intrinsic_counter_mipmap"
MOST = 2**63 - 1


def table(columns, rows):
    values = ", ".join(str(row).replace("None", "NULL") for row in rows)
    return f"CREATE TABLE t({columns}); INSERT INTO t VALUES {values};"


def random_windows(rng, first, last):
    windows = [(first, last + 1, last + 1 - first)]
    for _ in range(25):
        start = rng.randint(first - 20, last + 20)
        step = rng.choice([1, 7, 60, 1000, 20_000])
        windows.append((start, start + rng.randint(0, 40 * step), step))
    return windows


def ask(windows, condition=""):
    return "".join(f"SELECT * FROM m{window} {condition};" for window in windows)


def by_step(rows, window):
    """The rows, whose first value is a time, of each step that has any."""
    start, end, step = window
    steps = itertools.groupby(rows, lambda row: (row[0] - start) // step)
    return {n: list(group) for n, group in steps if n >= 0 and start + n * step < end}


def lanes_of(rows, key):
    ordered = sorted(rows, key=lambda row: (key(row), row[0]))
    return [list(lane) for _, lane in itertools.groupby(ordered, key)]


def model_slices(rows, window):
    """Rows are (ts, id, dur, depth, partition)."""
    start, end, _ = window
    result = []

    def length(row):
        return MOST if row[2] < 0 else row[2]

    def reach(row):
        return MOST if row[2] < 0 else row[0] + row[2]

    for lane in lanes_of(rows, lambda row: (row[4], row[3])) if start < end else []:
        reaching = [row for row in lane if row[0] < start < reach(row)]
        groups = [[max(reaching, key=reach)]] if reaching else []
        for group in [*groups, *by_step(lane, window).values()]:
            ts, row_id, dur, depth, partition = max(group, key=length)
            total = sum(max(row[2], 0) for row in group)
            result.append((ts, row_id, len(group), dur, depth, total, partition))
    return result


def model_counters(rows, window):
    """Rows are (ts, value, partition)."""
    start, end, _ = window
    result = []
    for lane in lanes_of(rows, lambda row: row[2]) if start < end else []:
        steps = by_step(lane, window)
        earlier = [row for row in lane if row[0] < start]
        if earlier and all(row[0] != start for row in lane):
            steps[0] = [earlier[-1], *steps.get(0, [])]
        for _, group in sorted(steps.items()):
            values = [row[1] for row in group]
            result.append((min(values), max(values), *group[-1]))
    return result


@pytest.mark.parametrize("seed", range(4))
def test_slices_match_the_model(seed):
    rng = random.Random(seed)
    rows = []
    for partition, depth in itertools.product((-3, 0, 2**40), (0, 1, 5)):
        for _ in range(rng.choice([0, 1, 16, 17, 256, 900, 4500])):
            dur = -1 if rng.random() < 0.0005 else rng.choice([0, 1, 1, 9, rng.randrange(900)])
            rows.append((rng.randint(-9000, 30_000), len(rows) * 3, dur, depth, partition))
    if seed % 2:
        rows.sort()
    windows = random_windows(rng, -9000, 30_000)
    sql = table("ts, id, dur, depth, p", rows) + f"{SLICES}(t PARTITIONED p);"
    expected = [row for window in windows for row in model_slices(rows, window)]
    assert query(EMPTY, sql + ask(windows)).rows == expected
    chosen = [row for row in expected if row[6] in (-3, 2**40)]
    assert query(EMPTY, sql + ask(windows, f"WHERE p IN (-3, 7, {2**40})")).rows == chosen


@pytest.mark.parametrize("seed", range(4))
def test_counters_match_the_model(seed):
    rng = random.Random(seed)
    rows = [
        (rng.randint(0, 20_000), rng.choice([rng.randint(-9, 9), rng.uniform(-1e9, 1e9)]), p)
        for p in range(5)
        for _ in range(rng.choice([1, 15, 300, 4200]))
    ]
    windows = random_windows(rng, 0, 20_000)
    sql = table("ts, value, p", rows) + f"{COUNTERS}(t PARTITIONED p);" + ask(windows)
    expected = [row for window in windows for row in model_counters(rows, window)]
    assert query(EMPTY, sql).rows == [pytest.approx(row, rel=1e-14) for row in expected]


def test_a_table_of_the_trace_is_read_in_place():
    rng = random.Random(1)
    events = []
    for ts in range(0, 30_000, 10):
        events.append({"ph": "X", "ts": ts, "dur": rng.randrange(9), "tid": rng.randrange(3)})
        events.append({"ph": "C", "ts": ts, "name": "c", "args": {"ab"[ts % 4 // 2]: ts % 97}})
    trace = json.dumps([{"pid": 1, "name": "x", **event} for event in events])
    windows = [tuple(1000 * n for n in window) for window in random_windows(rng, 0, 30_000)]

    rows = query(trace, "SELECT ts, id, dur, depth, track_id FROM slice WHERE id % 5").rows
    picked = "(SELECT id, depth, track_id FROM slice WHERE id % 5)"
    found = query(trace, f"{SLICES}({picked} PARTITIONED track_id, slice);" + ask(windows)).rows
    assert found == [row for window in windows for row in model_slices(rows, window)]

    rows = query(trace, "SELECT ts, value, track_id FROM counter").rows
    found = query(trace, f"{COUNTERS}(counter PARTITIONED track_id, counter);" + ask(windows)).rows
    assert found == [row for window in windows for row in model_counters(rows, window)]


def test_the_plain_forms_have_perfettos_columns():
    slices = f"{SLICES}((SELECT 7, 10, 5, 2)); SELECT * FROM m(0, 20, 20)"
    assert query(EMPTY, slices).records == [{"ts": 10, "id": 7, "count": 1, "dur": 5, "depth": 2}]
    counters = f"""{COUNTERS}((SELECT 3 AS ts, 4 AS value)); SELECT * FROM m
        WHERE in_window_start = 0 AND in_window_end = 9 AND in_window_step = 9"""
    assert query(EMPTY, counters).records == [
        {"min_value": 4.0, "max_value": 4.0, "last_ts": 3, "last_value": 4.0}
    ]


def test_nulls_and_the_ends_of_time():
    rows = [(0, None, 1, 0), (1, -MOST, MOST, 0), (2, MOST, MOST, 0), (3, 5, None, 0)]
    sql = table("id, ts, dur, p", [*rows, (4, 6, 9, None)]) + f"{SLICES}(t PARTITIONED p);"
    sql += f"SELECT id, count, total_dur FROM m({-MOST}, {MOST}, {MOST});"
    sql += "SELECT * FROM m(NULL, 9, 1); SELECT * FROM m(0, 9, 1) WHERE p = 'a' OR p = 0.5;"
    sql += f"SELECT id, count, dur FROM m({MOST - 1}, {MOST}, {MOST})"
    assert query(EMPTY, sql).rows == [(1, 1, MOST), (3, 1, 0), (2, 1, -1)]


def test_an_empty_input_gives_no_rows():
    for definition in (f"{SLICES}(slice)", f"{COUNTERS}(counter PARTITIONED track_id, counter)"):
        assert query(EMPTY, f"{definition}; SELECT * FROM m(0, 9, 1)").rows == []


def test_a_mipmap_outlasts_a_rollback():
    sql = table("id, ts", [(1, 2)]) + f"{SLICES}(t); BEGIN; CREATE TABLE u(x); ROLLBACK;"
    assert query(EMPTY, sql + "SELECT id FROM m(0, 9, 1)").value == 1


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (SLICES, "expected (input [PARTITIONED column] [, table])"),
        (f"{SLICES}(missing)", "no such table: missing"),
        (f"{SLICES}((SELECT 1 AS id))", "the input has no column ts"),
        (f"{SLICES}(slice PARTITIONED lane)", "the input has no column lane"),
        (f"{SLICES}((SELECT 1 AS id, 'x' AS ts))", "ts must be an integer"),
        (f"{SLICES}((SELECT 1 AS id), slice)", "an id that is not in slice"),
        (f"{SLICES}(slice, thread)", "thread is not a table of the trace's timed rows"),
        (f"{COUNTERS}(slice, slice)", "slice is not a table of the trace's counter samples"),
        (f"{SLICES}(slice); SELECT * FROM m(0, 9)", "expected the arguments (start, end, step)"),
        (f"{SLICES}(slice); SELECT * FROM m(0, 9, 0)", "the step must be positive"),
    ],
)
def test_mistakes_are_explained(sql, message):
    assert message in failure(EMPTY, sql)
