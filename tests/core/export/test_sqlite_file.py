"""The SQLite export, read back by Python's own SQLite."""

import math
import sqlite3
from contextlib import closing

import pytest

from tests.support.shell import ROOT, query, run

EXAMPLE = ROOT / "docs/example-trace.json"


def read(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "it's here.db"


def test_every_table_has_the_rows_that_a_query_gives(out):
    done = run("export", "sqlite", "-o", out, EXAMPLE)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    names = [name for (name,) in read(out, "SELECT name FROM sqlite_master")]
    assert {"slice", "args", "counter", "thread", "process", "track", "stats"} <= set(names)
    script = [f'SELECT * FROM "{name}";' for name in names]
    assert [row for sql in script for row in read(out, sql)] == query(EXAMPLE, "".join(script)).rows
    assert read(out, "SELECT DISTINCT type FROM sqlite_master") == [("table",)]
    assert read(out, "SELECT type FROM pragma_table_info('slice') WHERE name = 'ts'") != [("",)]


def test_the_users_tables_and_views_keep_names_and_values(out):
    sql = """CREATE TABLE "a ""b"";'"("x""y", z TEXT);
             INSERT INTO "a ""b"";'" VALUES (1e999, ''), (x'', NULL), ('1', 'a' || char(0) || 'b');
             CREATE VIEW v AS SELECT max(extract_arg(arg_set_id, 'args.cpu_ms')) > 0 FROM slice"""
    assert run("-Q", sql, "-e", out, EXAMPLE).returncode == 0
    rows = read(out, '''SELECT "x""y", z FROM "a ""b"";'"''')
    assert rows == [(math.inf, ""), (b"", None), ("1", "a\0b")]
    assert read(out, "SELECT * FROM v") == [(1,)]


def test_generated_columns_are_kept_and_sqlites_own_tables_are_not(out):
    sql = """CREATE TABLE t(twice AS (2 * id), id INTEGER PRIMARY KEY AUTOINCREMENT);
             INSERT INTO t VALUES (4)"""
    assert run("-Q", sql, "-e", out, EXAMPLE).returncode == 0
    assert read(out, "SELECT twice, id FROM t") == [(8, 4)]


def test_an_earlier_export_is_replaced_only_by_a_whole_one(out):
    run("-Q", "CREATE TABLE first(a)", "-e", out, EXAMPLE)
    done = run("-Q", "CREATE VIEW bad AS SELECT json('{')", "-e", out, EXAMPLE)
    assert done.returncode == 1
    assert b"table bad" in done.stderr
    assert list(out.parent.iterdir()) == [out]
    assert read(out, "SELECT * FROM first") == []

    run(EXAMPLE, stdin=f".dump {out}\n".encode())
    assert read(out, "SELECT * FROM sqlite_master WHERE name = 'first'") == []


def test_other_files_are_never_replaced(out):
    out.write_text("[]")
    done = run("-e", out, out)
    assert done.returncode == 1
    assert b"is not a SQLite database" in done.stderr
    assert out.read_text() == "[]"


def test_a_missing_folder_is_named(tmp_path):
    done = run("-e", tmp_path / "missing/out.db", EXAMPLE)
    assert done.returncode == 1
    assert b"missing/out.db': unable to open" in done.stderr
