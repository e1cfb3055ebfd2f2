"""The SQL dialect on an empty trace: scripts, errors, the schema, functions and the sandbox."""

import pytest

from tests.support.shell import failure, query

NUMBERS = "WITH t(x) AS (VALUES (4), (1), (NULL), (10), (2)) "


def rows(sql, *flags):
    return query(b"", sql, *flags).rows


def test_semicolons_inside_quotes_comments_and_triggers_do_not_split():
    script = """\ufeff-- one; two\r
        CREATE TABLE [a;b](x); CREATE TABLE journal(y);;
        CREATE TRIGGER t AFTER INSERT ON "a;b" BEGIN
          INSERT INTO journal VALUES (CASE WHEN 1 THEN 'it''s;' END); /* ; END; */
          INSERT INTO journal VALUES (new.x);
        END;
        INSERT INTO `a;b` VALUES (7); SELECT y FROM journal -- no semicolon"""
    assert rows(script) == [("it's;",), (7,)]


def test_an_error_points_at_its_place_and_ends_with_its_cause():
    assert failure(b"", "SELECT 1;\r\n\tSELECT 'é', nope\r\nFROM slice").endswith(
        '  File "stdin" line 2 col 14\n'
        "    \tSELECT 'é', nope\n"
        "    \t            ^\n"
        "no such column: nope\n"
    )


@pytest.mark.parametrize(
    ("sql", "place", "cause"),
    [
        ("SELECT 1; SELEC 2", "line 1 col 11", "syntax error near 'SELEC'"),
        ("\nSELECT * FROM nope", "line 2 col", "no such table: nope"),
        ("SELECT 1_000, nope", "line 1 col 15", "no such column: nope"),
        ("SELECT 1__0", "line 1 col 8", 'unrecognized token: "1__0"'),
        ("SELECT " + "1, " * 900 + "nope", "line 1 col 2708", "no such column: nope"),
        ("SELECT abs(-1 << 63)", "line 1 col 1", "integer overflow"),
        ("DELETE FROM slice", "line 1 col", "may not be modified"),
        ("SELECT extract_arg('a', 'b')", "line 1 col 1", "must be an arg_set_id"),
        ("SELECT median('a')", "line 1 col 1", "must be finite numbers"),
        ("SELECT percentile(1, 101)", "line 1 col 1", "percentile_disc()"),
        (NUMBERS + "SELECT percentile(1, x) FROM t", "line 1 col 1", "the same for all rows"),
    ],
    ids=lambda text: text[:30],
)
def test_errors(sql, place, cause):
    message = failure(b"", sql)
    assert place in message
    assert message.endswith(cause + "\n")


def test_tables_can_be_discovered():
    wanted = {("slice",), ("slices",), ("raw",), ("sched_slice",), ("args",), ("stats",)}
    assert wanted <= set(rows("SELECT name FROM sqlite_master"))
    assert wanted <= set(rows("SELECT name FROM perfetto_tables"))
    assert rows("SELECT name, type FROM pragma_table_info('counter') WHERE cid IN (1, 3)") == [
        ("ts", "INTEGER"),
        ("value", "DOUBLE"),
    ]
    names = "SELECT name FROM pragma_table_info('{}')"
    assert rows(f"{names.format('sched')} EXCEPT {names.format('sched_slice')}") == [("ts_end",)]


def test_a_built_in_name_is_free_only_once_it_is_dropped():
    assert "already exists" in failure(b"", "CREATE VIEW raw AS SELECT 1")
    assert rows("DROP VIEW IF EXISTS raw; CREATE VIEW raw AS SELECT 1; SELECT * FROM raw") == [(1,)]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('"no column"', "no column"),
        ("1_000_000 + 0xf_f + 1_0.2_5", 1000265.25),
        ("concat('a', NULL, 1, 2.5)", "a12.5"),
        ("concat(NULL)", ""),
        ("concat_ws('-', NULL, 'a', '', 3)", "a--3"),
        ("concat_ws(NULL, 'a')", None),
        ("octet_length('é') || octet_length(123) || octet_length(x'00')", "231"),
        ("if(0, 'a', NULL, 'b', 0.5, 'c', 'd')", "c"),
        ("if(0, 'a', 'b')", "b"),
        ("round(2.675, 2)", 2.67),
        ("round(-0.125, 2)", -0.13),
        ("round(2.5, -1)", 3.0),
        ("round(1, NULL)", None),
        ("iif(0, 'a')", None),
        ("extract_arg(NULL, 'a')", None),
        ("extract_arg(1 << 40, 'a')", None),
        ("trace_start() + trace_end() + trace_dur()", 0),
    ],
)
def test_scalars(expression, expected):
    assert rows(f"SELECT {expression}") == [(expected,)]


def test_aggregates():
    select = (
        "SELECT median(x), percentile(x, 25), percentile_cont(x, 1), percentile_disc(x, 0.5), "
        "string_agg(x, '; ') FROM t"
    )
    assert rows(NUMBERS + select) == [(3.0, 1.75, 10.0, 2.0, "4; 1; 10; 2")]
    assert rows(NUMBERS + select + " WHERE x IS NULL") == [(None,) * 5]


def test_aggregates_over_a_moving_window():
    select = (
        "SELECT median(x) OVER w, string_agg(x, '+') OVER w FROM t WINDOW w AS (ROWS 1 PRECEDING)"
    )
    assert rows(NUMBERS + select) == [(4, "4"), (2.5, "4+1"), (1, "1"), (10, "10"), (6, "10+2")]


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH '{}' AS other; CREATE TABLE other.t(x)",
        "ATTACH '' || '{}' AS other; CREATE TABLE other.t(x)",
        "ATTACH 'file:{}?mode=rwc' AS other; CREATE TABLE other.t(x)",
        "VACUUM INTO '{}'",
    ],
)
def test_files_need_the_flag(sql, tmp_path):
    path = tmp_path / "out.db"
    assert "--allow-sql-file-access" in failure(b"", sql.format(path))
    assert not path.exists()
    rows(sql.format(path), "--allow-sql-file-access")
    assert path.exists()


def test_memory_databases_need_no_flag():
    assert rows("ATTACH ':memory:' AS m; VACUUM; SELECT count(*) FROM slice") == [(0,)]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT load_extension('none')", "not authorized"),
        ("SELECT fts3_tokenizer('a', x'0000000000000000')", "disabled"),
        ("PRAGMA hard_heap_limit = 1", "--allow-sql-file-access"),
        ("PRAGMA writable_schema = ON; DELETE FROM sqlite_master", "may not be modified"),
    ],
)
def test_sql_cannot_reach_outside_its_session(sql, cause):
    assert cause in failure(b"", sql)
