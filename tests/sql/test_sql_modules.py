"""Includes, packages, the prelude, and the reference that is made from the declarations."""

import subprocess
import sys

import pytest

from tests.support.rpc_client import Daemon, Method, Stdio, parse, text
from tests.support.rpc_samples import slices
from tests.support.shell import ROOT, failure, query

EMPTY = "[]"
EVENTS = """[
  {"ph": "M", "name": "process_name", "pid": 1, "tid": 1, "args": {"name": "app"}},
  {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "worker"}},
  {"ph": "X", "name": "draw", "pid": 1, "tid": 2, "ts": 1, "dur": 4},
  {"ph": "I", "name": "mark", "pid": 1, "tid": 2, "ts": 2},
  {"ph": "b", "name": "fetch", "cat": "net", "id2": {"local": 1}, "pid": 1, "tid": 2, "ts": 3},
  {"ph": "e", "name": "fetch", "cat": "net", "id2": {"local": 1}, "pid": 1, "tid": 2, "ts": 6},
  {"ph": "C", "name": "heap", "pid": 1, "ts": 7, "args": {"used": 8}}
]"""


@pytest.fixture
def package(tmp_path):
    """Writes modules into a folder named `mine`, and returns the flags that add it."""

    def write(modules, suffix=""):
        for name, sql in modules.items():
            path = tmp_path / "mine" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(sql.encode())
        return "--add-sql-package", f"{tmp_path}/mine{suffix}"

    return write


def register(client, name, modules, override=False):
    listed = [{1: module, 2: sql} for module, sql in modules.items()]
    reply = client.call(13, {108: {1: name, 2: listed, 3: int(override)}})
    return text(parse(reply[211][0]), 1)


@pytest.mark.parametrize(
    ("suffix", "name"), [("", "mine"), ("/", "mine"), ("/.", "mine"), ("@a.b", "a.b")]
)
def test_a_folder_is_a_package_whose_modules_run_once(package, suffix, name):
    modules = {
        "base.sql": "\ufeff-- Counts runs.\r\nCREATE TABLE runs(n);\r\nSELECT 'not shown';\r\n",
        "x/2d-plot.sql": f"INCLUDE PERFETTO MODULE {name}.base; INSERT INTO runs VALUES (1)",
        "x/y/z.sql": f"INCLUDE PERFETTO MODULE {name}.*; INSERT INTO runs VALUES (10)",
        "x/empty.sql": "",
        "x/notes.txt": "not SQL",
        "x/.#z.sql": "not SQL",
    }
    sql = f"""INCLUDE PERFETTO MODULE {name}.x.2d-plot; SELECT sum(n) FROM runs;
        INCLUDE PERFETTO MODULE {name}.x.*; include perfetto module {name}.*;
        SELECT sum(n) FROM runs"""
    assert query(EMPTY, sql, *package(modules, suffix)).rows == [(1,), (11,)]


def test_a_traceback_leads_through_the_includes(package):
    flags = package({"a.sql": "\nINCLUDE PERFETTO MODULE mine.b;", "b.sql": "SELECT nope;"})
    lines = failure(EMPTY, "INCLUDE PERFETTO MODULE mine.a", *flags).splitlines()
    assert lines[1::3] == [
        '  File "stdin" line 1 col 1',
        '  Module "mine.a" line 2 col 1',
        '  Module "mine.b" line 1 col 8',
        "no such column: nope",
    ]


def test_includes_that_never_end_are_refused(package):
    modules = {f"m{i}.sql": f"INCLUDE PERFETTO MODULE mine.m{i + 1}" for i in range(70)}
    modules["a.sql"] = "INCLUDE PERFETTO MODULE mine.b"
    modules["b.sql"] = "SELECT import('mine.a')"
    flags = package(modules)
    assert "limit of 64" in failure(EMPTY, "INCLUDE PERFETTO MODULE mine.m0", *flags)
    assert "'mine.a' includes itself" in failure(EMPTY, "INCLUDE PERFETTO MODULE mine.a", *flags)


def test_an_unknown_module_lists_the_nearest():
    said = failure(EMPTY, "INCLUDE PERFETTO MODULE slice.with_contxt")
    assert "unknown module 'slice.with_contxt'. The nearest are: slices.with_context, " in said
    assert "unknown module" in failure(EMPTY, "INCLUDE PERFETTO MODULE nothing.*")


def test_a_module_that_failed_goes_on_from_there():
    with Stdio() as client:
        module = "CREATE TABLE a(x); CREATE PERFETTO TABLE b AS SELECT * FROM needed"
        assert register(client, "p", {"p.m": module}) is None
        assert "no such table: needed" in client.query("INCLUDE PERFETTO MODULE p.m").error
        again = "CREATE VIEW needed AS SELECT 1 x; INCLUDE PERFETTO MODULE p.m; SELECT x FROM b"
        assert client.query(again).rows == [(1,)]


def test_the_lifetime_of_a_registered_package(package):
    use = "INCLUDE PERFETTO MODULE p.m; SELECT * FROM v"
    flags = package({"m.sql": "CREATE VIEW w AS SELECT 0"})
    with Daemon(*flags) as daemon, daemon.http() as client, daemon.websocket() as other:
        assert register(client, "p", {"p.m": "CREATE VIEW v AS SELECT 1"}) is None
        client.load([slices(1)])
        assert client.query(use).rows == [(1,)]
        assert "unknown module" in other.query(use).error
        for taken in ("p", "mine", "slices"):
            assert "already registered" in register(client, taken, {})
        assert "must start with" in register(client, "q", {"qq.m": ""})
        assert register(client, "p", {"p.m": "CREATE VIEW v AS SELECT 2"}, override=True) is None
        client.call(Method.RESTORE)
        assert client.query(use).rows == [(2,)]
        client.load([slices(1)])
        assert "unknown module" in client.query(use).error
        assert register(client, "p", {"p.m": ""}) is None
        client.call(Method.RESET)
        assert "unknown module" in client.query(use).error
        assert client.query("INCLUDE PERFETTO MODULE mine.m; SELECT * FROM w").rows == [(0,)]


def test_the_prelude():
    sql = "SELECT ts, name FROM instant; SELECT ts, name, value FROM counters"
    assert query(EVENTS, sql).rows == [
        (2000, "mark"),
        (7000, "heap used", 8.0),
    ]


def test_everything_public_is_described():
    sql = """SELECT name FROM reference_modules WHERE description IS NULL;
        SELECT name FROM reference_objects WHERE description IS NULL;
        SELECT object, name FROM reference_columns WHERE description IS NULL AND role != 'result';
        SELECT name FROM reference_objects
          WHERE name NOT IN (SELECT object FROM reference_columns)"""
    assert query(EMPTY, sql).rows == []


def test_the_reference_has_the_real_columns():
    tables = "FROM reference_objects o WHERE kind IN ('table', 'view', 'table function')"
    sql = f"""INCLUDE PERFETTO MODULE *;
        SELECT name,
          (SELECT group_concat(name) FROM pragma_table_info(o.name)) AS actual,
          (SELECT group_concat(name) FROM reference_columns
            WHERE object = o.name AND role = 'column') AS described {tables}"""
    found = query(EVENTS, sql).rows
    assert {"slice", "args", "counters", "thread_slice"} <= {name for name, _, _ in found}
    assert [row for row in found if set(row[1].split(",")) != set(row[2].split(","))] == []


def test_the_reference_page_is_current():
    script = ROOT / "scripts/write_sql_reference.py"
    page = subprocess.run([sys.executable, script, "--print"], capture_output=True, check=True)
    is_current = page.stdout == (ROOT / "docs/sql/reference.md").read_bytes()
    assert is_current, "run scripts/write_sql_reference.py"
