"""Span joins and interval intersection, against rows recorded from Perfetto and plain models."""

import itertools
import random

import pytest

from tests.support.shell import failure, query

EMPTY = "[]"
JOINS = ["SPAN_JOIN", "SPAN_LEFT_JOIN", "SPAN_OUTER_JOIN"]


def table(name, columns, rows):
    values = ", ".join(str(row).replace("None", "NULL") for row in rows)
    insert = f"INSERT INTO {name} VALUES {values};" if rows else ""
    return f"CREATE TABLE {name}({columns}); {insert}"


def join(kind, left, right, sides="a, b"):
    """Makes `j` of a(ts, dur, x) and b(ts, dur, y)."""
    return (
        table("a", "ts, dur, x", left)
        + table("b", "ts, dur, y", right)
        + f"CREATE VIRTUAL TABLE j USING {kind}({sides});"
    )


def random_spans(rng, partitions):
    rows = []
    for partition in partitions:
        ts = rng.randint(-5, 5)
        for _ in range(rng.choice([0, 1, 4, 25])):
            dur = rng.choice([1, 2, 3, 9])
            rows.append((ts, dur, partition, len(rows)))
            ts += dur + rng.choice([0, 0, 1, 30])
    rng.shuffle(rows)
    return rows


def model_join(kind, left, right):
    """Asks of each nanosecond which rows cover it."""

    def cover(rows, partition):
        ours = (row for row in rows if row[2] in (None, partition))
        return {t: name for ts, dur, _, name in ours for t in range(ts, ts + dur)}

    rows = []
    for partition in sorted({row[2] for row in left + right} - {None}):
        a, b = cover(left, partition), cover(right, partition)
        moments = dict(zip(JOINS, [a.keys() & b, a.keys(), a.keys() | b], strict=True))[kind]
        runs = itertools.groupby(
            enumerate(sorted(moments)), lambda e, a=a, b=b: (e[1] - e[0], a.get(e[1]), b.get(e[1]))
        )
        for (_, x, y), group in runs:
            run = list(group)
            rows.append((run[0][1], len(run), partition, x, y))
    return rows


@pytest.mark.parametrize("kind", JOINS)
@pytest.mark.parametrize("partitioned", ["ab", "a", "b"])
def test_random_joins_match_a_model(kind, partitioned):
    rng = random.Random(kind + partitioned)
    script, expected = "", []
    for case in range(25):
        sides, arguments = [], []
        for side in "ab":
            has_partitions = side in partitioned
            sides.append(random_spans(rng, [7, -1, 2] if has_partitions else [None]))
            key = "p" if has_partitions else "unused"
            script += table(f"{side}{case}", f"ts, dur, {key}, {side}", sides[-1])
            arguments.append(f"{side}{case}" + " PARTITIONED p" * has_partitions)
        script += f"CREATE VIRTUAL TABLE j{case} USING {kind}({', '.join(arguments)});"
        script += f"SELECT {case}, ts, dur, p, a, b FROM j{case};"
        expected += [(case, *row) for row in model_join(kind, *sides)]
    assert query(EMPTY, script).rows == expected


POINTS = [(5, 0, 1), (10, 0, 2), (12, -1, 3), (20, 0, 4), (30, 0, 5)]
SPANS = [(10, 10, "p"), (20, 10, "q")]


@pytest.mark.parametrize(
    "kind, left, right, rows",
    [
        ("SPAN_JOIN", POINTS, SPANS, [(10, 0, 2, "p"), (12, -1, 3, "p"), (20, 0, 4, "q")]),
        ("SPAN_JOIN", SPANS, POINTS, [(10, 0, "p", 2), (12, -1, "p", 3)]),
        (
            "SPAN_LEFT_JOIN",
            POINTS,
            SPANS,
            [(5, 0, 1, None), (10, 0, 2, "p"), (12, -1, 3, "p"), (20, 0, 4, "q"), (30, 0, 5, None)],
        ),
        (
            "SPAN_OUTER_JOIN",
            SPANS,
            POINTS,
            [
                (5, 0, None, 1),
                (10, 0, "p", 2),
                (10, 2, "p", None),
                (12, -1, "p", 3),
                (12, 8, "p", None),
                (20, 10, "q", None),
            ],
        ),
    ],
)
def test_instants_and_unfinished_spans_give_perfettos_rows(kind, left, right, rows):
    assert query(EMPTY, join(kind, left, right) + "SELECT * FROM j").rows == rows


def test_values_of_every_type_pass_through_and_null_partitions_are_left_out():
    script = """
        CREATE VIEW a AS SELECT 1 AS cpu, 'é' AS t, 0 AS ts, 9 AS dur, x'00ff' AS b
          UNION ALL SELECT NULL, 'no', 0, 9, NULL;
        CREATE VIEW b AS SELECT 4 AS ts, 1.5 AS r, 1 AS cpu;
        CREATE VIRTUAL TABLE j USING span_join(a partitioned cpu, "b" PARTITIONED cpu);
        SELECT * FROM j"""
    assert query(EMPTY, script).records == [
        {"ts": 4, "dur": 0, "cpu": 1, "t": "é", "b": b"\0\xff", "r": 1.5}
    ]


OVERLAPPING = [(10, 10, 1), (15, 2, 2), (30, 5, 1)]


def test_overlap_is_an_error_that_names_the_rows():
    said = failure(EMPTY, join("SPAN_JOIN", OVERLAPPING, SPANS) + "SELECT * FROM j")
    assert "rows of a overlap: (ts 10, dur 10) and (ts 15, dur 2)" in said
    script = join("SPAN_JOIN", SPANS, [(1, 5, 8), (2, 5, 8)], "a, b PARTITIONED y")
    assert "(ts 2, dur 5) where y = 8" in failure(EMPTY, script + "SELECT * FROM j")


def test_a_filter_on_the_join_is_applied_to_its_input():
    script = join("SPAN_JOIN", OVERLAPPING, SPANS) + "SELECT * FROM j WHERE x = 2"
    assert query(EMPTY, script).rows == [(15, 2, 2, "p")]


def test_a_filter_makes_no_gaps():
    script = join("SPAN_LEFT_JOIN", [(0, 40, 1)], SPANS)
    script += (
        "SELECT ts, dur FROM j WHERE y != 'p' OR y IS NULL; SELECT ts, dur FROM j WHERE ts < 5"
    )
    assert query(EMPTY, script).rows == [(0, 10), (20, 10), (30, 10), (0, 10)]


def test_joins_and_correlated_subqueries_read_the_inputs_once():
    script = """
        CREATE TABLE n AS WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r LIMIT 50)
          SELECT i FROM r;
        CREATE VIEW a AS SELECT i * 10 AS ts, 10 AS dur, i % 5 AS x, random() AS roll FROM n;
        CREATE VIEW b AS SELECT 0 AS ts, 1000 AS dur;
        CREATE VIRTUAL TABLE j USING SPAN_JOIN(a, b);
        SELECT count(*), count(DISTINCT roll) FROM n CROSS JOIN j ON x = i % 5;
        SELECT count(*), count(DISTINCT (SELECT max(roll) FROM j WHERE ts < 10 + 0 * i)) FROM n;
        SELECT count(*), sum(dur) FROM n CROSS JOIN j ON x = i * 0.5"""
    assert query(EMPTY, script).rows == [(500, 50), (50, 1), (50, 500)]


@pytest.mark.parametrize("flags", [(), ("--no-direct",)])
def test_inputs_may_be_views_of_the_trace_perfetto_tables_and_other_joins(flags):
    trace = """[{"ph": "X", "name": "draw", "ts": 1, "dur": 4, "pid": 1, "tid": 1},
                {"ph": "X", "name": "skip", "ts": 2, "dur": 1, "pid": 1, "tid": 1}]"""
    script = """
        CREATE VIEW a AS SELECT name, dur, ts FROM slice WHERE depth = 0;
        CREATE PERFETTO TABLE b AS SELECT 'own' AS word, 2000 AS ts, 9000 AS dur;
        CREATE VIEW c AS SELECT 0 AS ts, 4000 AS dur;
        CREATE VIRTUAL TABLE ab USING SPAN_JOIN(a, b);
        CREATE VIRTUAL TABLE abc USING SPAN_JOIN(ab, c);
        SELECT * FROM abc"""
    assert query(trace, script, *flags).rows == [(2000, 2000, "draw", "own")]


@pytest.mark.parametrize(
    "sides, words",
    [
        ("a", "exactly two arguments"),
        ("a, missing", "no such table: missing"),
        ("a, a", "column x present in both tables a and a"),
        ("a PARTITIONED x, b PARTITIONED y", "mismatching partitions"),
        ("a PARTITIONED z, b", "Missing partition column 'z'"),
        ("a PARTITIONED ts, b", "cannot be partitioned by ts"),
        ("a BY x, b", "expected 'table' or 'table PARTITIONED column'"),
        ("a, b PARTITIONED y", "partition is not an INT column"),
        ("a, thread", "Missing ts column in table thread"),
    ],
)
def test_a_faulty_definition_is_explained(sides, words):
    assert words in failure(EMPTY, join("SPAN_JOIN", POINTS, SPANS, sides) + "SELECT * FROM j")


def test_a_join_that_reads_itself_is_refused():
    script = join("SPAN_JOIN", POINTS, SPANS)
    script += "DROP TABLE a; CREATE VIEW a AS SELECT ts, dur, x FROM j; SELECT * FROM j"
    assert "in a circle" in failure(EMPTY, script)


def intersection(*sets):
    listed = ", ".join(f"(SELECT __intervals(id, ts, dur, k) FROM {name})" for name in sets)
    return f"__intersection_rows((SELECT __intersect({listed})))"


def model_intersection(sets):
    for rows in itertools.product(*sets):
        start = max(ts for _, ts, _, _ in rows)
        covered = all(start < ts + dur or start == ts for _, ts, dur, _ in rows)
        if covered and len({row[3] for row in rows}) == 1:
            end = min(ts + dur for _, ts, dur, _ in rows)
            yield (start, end - start, rows[0][3], *(row[0] for row in rows))


@pytest.mark.parametrize("count", [1, 2, 3])
def test_random_intersections_match_a_model(count):
    rng = random.Random(count)
    keys = [1, "one", None]
    sets = [
        [(i, rng.randint(0, 30), rng.choice([0, 1, 4, 20]), rng.choice(keys)) for i in range(40)]
        for _ in range(count)
    ]
    script = "".join(table(f"s{i}", "id, ts, dur, k", rows) for i, rows in enumerate(sets))
    ids = ", ".join(f"id_{i}" for i in range(count))
    script += f"SELECT ts, dur, key_0, {ids} FROM {intersection(*(f's{i}' for i in range(count)))}"
    expected = sorted(model_intersection(sets), key=repr)
    assert expected
    assert sorted(query(EMPTY, script).rows, key=repr) == expected


def test_an_empty_set_meets_nothing_and_a_negative_duration_is_an_error():
    script = table("a", "id, ts, dur, k", [(0, 1, 5, 0)]) + table("b", "id, ts, dur, k", [])
    select = f"SELECT count(*) FROM {intersection('a', 'b')}"
    assert query(EMPTY, script + select).value == 0
    script += "INSERT INTO b VALUES (0, 3, -1, 0);"
    assert "at ts 3 has the negative dur -1" in failure(EMPTY, script + select)


def test_grouping_and_ordering_a_join_agree_with_a_plain_table():
    values = [3, None, "b", 2.5, "B", -1, 3, "b", None, 1e300, "", 2**62]
    script = join("SPAN_JOIN", [(i, 1, x) for i, x in enumerate(values)], [(0, 99, 0)])
    script += "INSERT INTO a VALUES (50, 1, x'01'), (51, 1, 3.0);"
    sql = """SELECT x + 0, count(*), sum(ts) FROM {0} GROUP BY x ORDER BY x;
             SELECT quote(x) FROM {0} WHERE ts < 51 ORDER BY x;
             SELECT count(*) FROM {0} GROUP BY x COLLATE NOCASE;
             SELECT x FROM {0} WHERE ts < 0 ORDER BY x"""
    assert (
        query(EMPTY, script + sql.format("j")).rows == query(EMPTY, script + sql.format("a")).rows
    )


MANY_BLOCKS = """
    INCLUDE PERFETTO MODULE intervals.intersect;
    CREATE PERFETTO TABLE a AS
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 2100)
    SELECT i AS id, i * 37 % 2100 * 10 AS ts, 1 + i % 10 AS dur, i % 3 AS p, 'n' || (i % 5) AS name
    FROM n;
    CREATE VIEW b AS
    SELECT id AS b_id, id * 700 + 5 AS ts, 600 AS dur, id % 3 AS p, iif(id = 28, 'x', id) AS mixed
    FROM a WHERE id < 30;
    CREATE VIRTUAL TABLE j USING SPAN_JOIN(a PARTITIONED p, b PARTITIONED p);
    CREATE VIEW i AS
    SELECT * FROM _interval_intersect!((a, (SELECT b_id AS id, ts, dur, p FROM b)), (p));
    CREATE VIEW pairs AS
    SELECT max(a.ts, b.ts) AS ts, min(a.ts + a.dur, b.ts + b.dur) - max(a.ts, b.ts) AS dur,
      p, id, name, b_id, mixed, id AS id_0, b_id AS id_1
    FROM a JOIN b USING (p) WHERE a.ts < b.ts + b.dur AND b.ts < a.ts + a.dur;"""


@pytest.mark.parametrize("flags", [[], ["--no-direct"]])
@pytest.mark.parametrize(
    "source, select",
    [
        ("j", "SELECT ts, dur, p, id, name, b_id FROM {} ORDER BY p, ts"),
        ("j", "SELECT name, count(*), sum(dur) FROM {} WHERE p = 1 GROUP BY name ORDER BY name"),
        ("j", "SELECT mixed, sum(dur) FROM {} WHERE ts < 20000 GROUP BY mixed ORDER BY mixed"),
        ("i", "SELECT ts, dur, p, id_0, id_1 FROM {} ORDER BY p, ts"),
        ("i", "SELECT a.name, sum(x.dur) FROM {} x JOIN a ON a.id = id_0 GROUP BY 1 ORDER BY 1"),
    ],
)
def test_unsorted_inputs_of_many_blocks_agree_with_a_plain_join(source, select, flags):
    ours, plain = (
        query(EMPTY, MANY_BLOCKS + select.format(name), *flags).rows for name in (source, "pairs")
    )
    assert ours == plain and len(plain) >= 5
