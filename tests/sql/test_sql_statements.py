"""CREATE PERFETTO TABLE, VIEW, INDEX and FUNCTION, and the older forms."""

import pytest

from tests.support.rpc_client import Stdio
from tests.support.rpc_samples import slices
from tests.support.shell import ROOT, failure, query

EMPTY = "[]"
EXAMPLE = ROOT / "docs/example-trace.json"
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 4999)"
FACTORIAL = (
    "CREATE PERFETTO FUNCTION f(n LONG) RETURNS LONG AS SELECT iif($n < 2, 1, $n * f($n - 1));"
)


def rows(sql, *flags):
    return query(EMPTY, sql, *flags).rows


@pytest.mark.parametrize("flags", [(), ("--no-direct",)])
def test_a_table_is_a_copy_of_its_query(flags):
    copied = query(
        EXAMPLE, "CREATE PERFETTO TABLE t AS SELECT * FROM slice; SELECT * FROM t", *flags
    )
    assert copied.records == query(EXAMPLE, "SELECT * FROM slice").records


@pytest.mark.parametrize("flags", [(), ("--no-direct",)])
@pytest.mark.parametrize(
    "value",
    [
        "i",
        "nullif(i % 7, 0) - 3",
        "'s' || (i % 300)",
        "iif(i = 4000, 0.5, i)",
        "iif(i < 3000, NULL, 'late')",
        "iif(i = 4000, -9223372036854775808, nullif(i - 9, 5))",
        "CASE i WHEN 2500 THEN -9223372036854775808 WHEN 4900 THEN 0.25 ELSE i END",
        "CAST(substr('ab' || char(0) || i, 1, i % 3) AS BLOB)",
        "NULL",
    ],
)
def test_a_table_answers_as_a_plain_one_does(value, flags):
    questions = """
        SELECT v FROM t;
        SELECT count(*) FROM t WHERE v IS NULL;
        SELECT k FROM t WHERE v = 17 OR v = 's17' OR v = x'61';
        SELECT count(*) FROM t WHERE v < 100;
        SELECT k FROM t WHERE v = -9223372036854775808;
        SELECT k FROM t ORDER BY v DESC, k LIMIT 20;
        SELECT count(*) FROM t a JOIN t b ON a.k = b.v WHERE a.k < 50"""
    body = f"t AS {NUMBERS} SELECT i AS k, {value} AS v FROM n;"
    ours = rows(
        f"CREATE PERFETTO TABLE {body} CREATE PERFETTO INDEX x ON t(v); {questions}", *flags
    )
    assert ours == rows(f"CREATE TABLE {body} {questions}")


def test_a_schema_sets_types_and_the_query_sets_the_order():
    result = query(
        EMPTY,
        "CREATE PERFETTO TABLE t(a double, b JOINID(slice.id)) AS SELECT 2 AS b, 1 AS a;"
        "SELECT *, typeof(a) AS kind, _auto_id FROM t",
    )
    assert list(result.records[0].items()) == [
        ("b", 2),
        ("a", 1),
        ("kind", "real"),
        ("_auto_id", 0),
    ]


def test_replacing_dropping_renaming_and_rolling_back():
    assert rows(
        """CREATE PERFETTO TABLE t AS SELECT 1 AS a;
        CREATE OR REPLACE PERFETTO TABLE t AS SELECT a + 1 AS b FROM t; SELECT b FROM t;
        BEGIN; DROP TABLE t; CREATE PERFETTO TABLE t AS SELECT 9 AS b; ROLLBACK; SELECT b FROM t;
        ALTER TABLE t RENAME TO u; SELECT b FROM u;
        CREATE PERFETTO INDEX i ON u(b); DROP PERFETTO INDEX i ON u;
        CREATE PERFETTO INDEX i ON u(b);
        DROP TABLE u; CREATE TABLE u AS SELECT 3 AS b; SELECT b FROM u;
        CREATE PERFETTO VIEW v(b LONG) AS SELECT b FROM u;
        CREATE OR REPLACE PERFETTO VIEW v AS SELECT 4; SELECT * FROM v;
        CREATE OR REPLACE PERFETTO TABLE slice AS SELECT 5 AS a; SELECT * FROM slice"""
    ) == [(2,), (2,), (2,), (3,), (4,), (5,)]


def test_scalar_functions():
    assert rows(
        FACTORIAL
        + """CREATE PERFETTO FUNCTION f() RETURNS STRING AS SELECT 'none' WHERE 0;
        CREATE PERFETTO FUNCTION loud(s STRING) RETURNS STRING DELEGATES TO upper;
        CREATE PERFETTO FUNCTION g(b BYTES, r DOUBLE) RETURNS LONG AS SELECT length($b) + f(3);
        SELECT f(20), f(), loud('a'), loud(NULL), g(x'0000', 1.0);
        CREATE OR REPLACE PERFETTO FUNCTION F(n LONG) RETURNS LONG AS SELECT 1_000;
        SELECT g(x'', NULL)"""
    ) == [(2432902008176640000, None, "A", None, 8), (1000,)]


def test_table_functions_join_recurse_and_stream():
    assert rows(
        """CREATE PERFETTO FUNCTION down(n LONG) RETURNS TABLE(i LONG) AS
          SELECT $n AS i UNION ALL SELECT i FROM down($n - 1) WHERE $n > 1;
        SELECT a.i, b.i AS j FROM down(2) a, down(a.i) b;
        SELECT sum(i) FROM down(9) WHERE i = 1 OR i = 8;
        CREATE OR REPLACE PERFETTO FUNCTION down() RETURNS TABLE(i LONG) AS
          WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i - 1 FROM n) SELECT i FROM n;
        SELECT i FROM down() LIMIT 2"""
    ) == [(2, 2), (2, 1), (1, 1), (9,), (0,), (-1,)]


def test_older_forms_print_nothing_and_take_effect():
    assert rows(
        """SELECT IMPORT('time.conversion');
        SELECT CREATE_FUNCTION('twice(x INT)', 'INT', 'SELECT $x * 2 -- doubled');
        SELECT CREATE_VIEW_FUNCTION('one(x INT)', 'a INT', 'SELECT twice($x) AS a;');
        SELECT time_from_us(a) FROM one(3)"""
    ) == [(6000,)]


TABLE = "CREATE PERFETTO TABLE t"
FUNCTION = "CREATE PERFETTO FUNCTION f(x LONG) RETURNS"


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (f"{TABLE} AS ^SELECT count(*) FROM slice", "cannot be named 'count(*)'"),
        (f"{TABLE} AS ^SELECT 1 a, 2 A", "multiple columns are named: A"),
        (f"{TABLE} AS ^SELECT 1 a UNION ALL SELECT 'x'", "type LONG, but is given a STRING"),
        (f"{TABLE}(a STRING) AS ^SELECT 1 a", "type STRING, but is given a LONG"),
        (f"{TABLE} AS ^SELECT 9007199254740993 a UNION ALL SELECT 0.5", "no real is exactly"),
        (f"{TABLE}(a LONG, ^b LONG) AS SELECT 1 a", "declared in the schema, but not selected"),
        (f"{TABLE}(a LONG) AS ^SELECT 1 a, 2 b", "selected, but not declared"),
        (f"{TABLE}(a ^VARCHAR) AS SELECT 1 a", "expected a type"),
        (f"{TABLE}(a LONG, ^a LONG) AS SELECT 1 a", "twice"),
        (f"{TABLE} AS ^DELETE FROM slice", "expected SELECT"),
        (f"{TABLE} AS SELECT ^nope FROM slice", "no such column: nope"),
        (f"{TABLE}^", "incomplete input"),
        ("CREATE PERFETTO TABLE ^slice AS SELECT 1 a", "already exists"),
        (f"{TABLE} AS SELECT 1 a; ^INSERT INTO t VALUES (2)", "may not be modified"),
        (f"{TABLE} AS SELECT 1 a; CREATE PERFETTO INDEX i ON t(a, ^b)", "no such column: b"),
        (f"{TABLE} AS SELECT 1 a; DROP PERFETTO INDEX ^i ON t", "no such index"),
        ("CREATE PERFETTO INDEX i ON ^instant(ts)", "no such Perfetto table"),
        ("^CREATE VIRTUAL TABLE t USING tracespool(3)", "only CREATE PERFETTO"),
        ("CREATE PERFETTO VIEW v(^a LONG) AS SELECT 1 b", "not selected"),
        ("CREATE PERFETTO VIEW v AS SELECT 1 + ^FROM slice", "syntax error near 'FROM'"),
        ("CREATE PERFETTO ^TRIGGER t", "expected TABLE, VIEW"),
        (f"{FUNCTION} LONG AS SELECT $x; ^SELECT f(1.5)", "expected LONG, actual DOUBLE"),
        (f"{FUNCTION} LONG AS VALUES (1), (2); ^SELECT f(1)", "multiple values"),
        (f"{FUNCTION} LONG AS SELECT f($x); ^SELECT f(1)", "limit of 1000"),
        (f"{FUNCTION} LONG AS ^SELECT 1, 2", "one column, not 2"),
        (f"{FUNCTION} LONG AS SELECT ^x", "no such column: x"),
        (f"{FUNCTION} LONG DELEGATES TO ^g", "no such function: g"),
        (FACTORIAL + FACTORIAL.replace(" f(n", " ^f(n"), "already exists"),
        (f"{FUNCTION} TABLE(^a LONG, b LONG) AS SELECT 1 b, 2 a", "body selects 'b'"),
        (f"{FUNCTION} TABLE(a LONG) AS SELECT a FROM f($x); ^SELECT * FROM f(1)", "limit of 1000"),
        (f"{FUNCTION} TABLE(a LONG) AS SELECT $x a; ^SELECT * FROM f", "arguments"),
        ("^SELECT import(1)", "must be text"),
    ],
)
def test_an_error_has_a_place_and_a_cause(sql, cause):
    lines = failure(EMPTY, sql.replace("^", "")).splitlines()
    assert f'  File "stdin" line 1 col {sql.index("^") + 1}' in lines
    assert cause in lines[-1]


def test_a_failed_definition_changes_nothing():
    with Stdio() as client:
        client.load([slices(1)])
        client.query(
            f"{TABLE} AS SELECT 1 a; {FACTORIAL}"
            "CREATE PERFETTO FUNCTION g() RETURNS TABLE(a LONG) AS SELECT 2 a;"
            "CREATE PERFETTO VIEW v AS SELECT 3 a"
        )
        for broken in [
            "TABLE t AS SELECT 1 a UNION ALL SELECT 'x'",
            "VIEW v AS SELECT FROM",
            "FUNCTION f(n LONG) RETURNS LONG AS SELECT nope",
            "FUNCTION abs(n LONG) RETURNS LONG AS SELECT nope",
            "FUNCTION h(n LONG) RETURNS LONG AS SELECT nope",
            "FUNCTION g() RETURNS TABLE(a LONG) AS SELECT nope",
        ]:
            assert client.query("CREATE OR REPLACE PERFETTO " + broken).error
        kept = client.query("SELECT t.a, g.a, v.a, f(3), abs(-1) FROM t, g(), v")
        assert kept.rows == [(1, 2, 3, 6, 1)]
        assert "no such function" in client.query("SELECT h(1)").error
