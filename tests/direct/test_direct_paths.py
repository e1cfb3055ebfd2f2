"""Which statements take the direct path, and what is easy to get wrong on it."""

import pytest

from tests.direct import query_maker
from tests.support.rpc_client import Stdio


@pytest.fixture(scope="module")
def daemons():
    with Stdio() as direct, Stdio("--no-direct") as plain:
        for daemon in (direct, plain):
            daemon.load([query_maker.trace()])
            script = query_maker.set_up(5000) + "INCLUDE PERFETTO MODULE slices.with_context"
            assert daemon.query(script).error is None
        yield direct, plain


def agreed(daemons, sql):
    """The path's steps, once both paths have given the same rows in the same order."""
    got, expected = (daemon.query(sql) for daemon in daemons)
    assert (got.error, got.columns, got.rows) == (expected.error, expected.columns, expected.rows)
    return daemons[0].query(f"EXPLAIN PATH {sql}").rows


WHOLLY_DIRECT = [
    "SELECT * FROM slice",
    'select ALL S.Ts t, [dur] AS "end", s.* /* all */ FROM `SLICES` AS s -- of them',
    "SELECT id FROM slice WHERE ts BETWEEN trace_start() + 1 AND 1_000 * 20 AND name GLOB 'a*'",
    "SELECT dur AS ts, id FROM slice ORDER BY ts DESC, 2 LIMIT 3, 4",
    "SELECT name, tid, pid FROM thread_slice WHERE tid = 3 ORDER BY id",
    "SELECT category || ':' || name, tid || ' ' || upper(name) FROM thread_slice ORDER BY id",
    "SELECT type, input_id FROM slice LIMIT 2",
    "SELECT s.id FROM thread t JOIN thread_track k USING (utid) JOIN slice s ON track_id = k.id "
    "ORDER BY 1",
    "WITH p AS (SELECT 3 AS most) SELECT id FROM facts, p, trace_bounds WHERE k > most + start_ts",
    "SELECT * FROM ordered WHERE small = 2",
    "SELECT id, str_split(s, 'a', 1), lead(id) OVER (PARTITION BY k ORDER BY id DESC) FROM facts",
    "SELECT id FROM facts WHERE k = (SELECT max(k) FROM few) AND s IN (SELECT name FROM slice)",
    "SELECT ts, count(*) FROM facts GROUP BY id ORDER BY 2, id DESC",
]


@pytest.mark.parametrize("sql", WHOLLY_DIRECT)
def test_wholly_direct(daemons, sql):
    assert {path for path, _ in agreed(daemons, sql)} == {"direct"}


FINISHED_BY_SQLITE = [
    "SELECT count(*), COUNT() n FROM sched_slice WHERE NOT (dur < 2 OR cpu IS NULL)",
    "SELECT DISTINCT s FROM facts",
    "SELECT k, s, max(id) FROM facts GROUP BY k",
    "SELECT s, coalesce(k, 1), count(*) FROM none",
    "SELECT count(*) FROM none GROUP BY NULL || s",
    "SELECT printf('%s: %d', s, sum(k)), sum(sum(k)) OVER () FROM facts GROUP BY s",
    "SELECT printf('%d %d', id, ts) FROM facts ORDER BY k DESC, id LIMIT 5",
    "SELECT k, count(*) FROM facts GROUP BY k HAVING k = '5'",
    "SELECT k + 0 AS j, count(*) FROM facts GROUP BY j HAVING j = '5'",
    "SELECT (SELECT count(*) FROM slice), (SELECT sum(k) FROM facts)",
    "SELECT id FROM grouped UNION SELECT max(ts) FROM slice ORDER BY 1",
    "SELECT group_concat(g.id) FROM grouped g JOIN args a ON a.int_value = g.id WHERE a.id < 0",
    "WITH facts AS (SELECT 1 AS k FROM few) SELECT count(*) FROM grouped, facts WHERE facts.k = id",
    "SELECT sum(big) FROM events WHERE 0 UNION ALL SELECT sum(r) FROM events",
]


@pytest.mark.parametrize("sql", FINISHED_BY_SQLITE)
def test_reduced_and_then_finished_by_sqlite(daemons, sql):
    steps = agreed(daemons, sql)
    assert "direct" in dict(steps) and steps[-1][0] == "sqlite"


LEFT_TO_SQLITE = {
    "SELECT id FROM slice WHERE name = 'A' COLLATE NOCASE": "COLLATE",
    "SELECT id FROM slice WHERE dur IS TRUE": "IS TRUE",
    "SELECT id FROM slice WHERE dur > random() | 1 << 62 AND 0": "random",
    'SELECT "ts_end" FROM slice': "ts_end is not a column",
    "SELECT id FROM slice UNION ALL SELECT 1": "UNION",
    "SELECT count(*) FROM few a JOIN few b USING (small)": "unique",
    "SELECT id, big + 2 FROM facts": "overflows",
    "SELECT count(*) FROM args": "args is not a columnar table",
    "SELECT (SELECT count(*) FROM few WHERE few.k = a.id) FROM few a": "not a column",
    "WITH RECURSIVE n AS (SELECT 1 i UNION SELECT i FROM n) SELECT max(i) FROM n": "UNION",
}


@pytest.mark.parametrize("sql", LEFT_TO_SQLITE)
def test_the_reason_for_declining_is_given(daemons, sql):
    steps = agreed(daemons, sql)
    assert {path for path, _ in steps} == {"sqlite"}
    assert LEFT_TO_SQLITE[sql] in steps[0][1]


def test_a_sum_that_overflows_is_sqlites_error(daemons):
    for daemon in daemons:
        assert "integer overflow" in daemon.query("SELECT sum(big) FROM facts WHERE big > 0").error


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TEMP VIEW slice AS SELECT 1 AS id; SELECT id FROM slice",
        "DROP VIEW slices; CREATE TABLE slices AS SELECT 1 AS id; SELECT id FROM slices",
        "WITH slice AS (SELECT 1 AS id) SELECT id FROM slice",
        "PRAGMA case_sensitive_like = 1; SELECT count(*) + 1 FROM slice WHERE name LIKE 'A'",
    ],
)
def test_what_a_session_has_changed_is_respected(script):
    with Stdio() as daemon:
        daemon.load([query_maker.trace()])
        assert daemon.query(script).rows == [(1,)]


def test_many_distinct_texts_are_sorted_and_grouped(daemons):
    """There are enough of them to be sorted in stretches, and for the groups' table to grow."""
    script = """CREATE PERFETTO TABLE texts AS
      WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 49999)
      SELECT printf('%x', i * 7919 % 40009) AS s, i * 104729 % 30011 << 20 AS k FROM n"""
    for daemon in daemons:
        assert daemon.query(script).error is None
    for sql in ("SELECT * FROM texts ORDER BY s DESC, k", "SELECT k, max(s) FROM texts GROUP BY k"):
        assert agreed(daemons, sql)[0][0] == "direct"
