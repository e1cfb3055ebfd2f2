"""The prompt and the progress line, on a real pseudo-terminal and on pipes."""

import pytest

from tests.support.shell import run
from tests.support.terminal import Terminal

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
UP, CONTROL_C, CONTROL_D = "\x1b[A", "\x03", "\x04"


@pytest.fixture
def prompt(empty, tmp_path):
    with Terminal(empty, home=tmp_path) as terminal:
        terminal.expect_prompt()
        yield terminal
        terminal.type(CONTROL_D)
        assert terminal.finish() == 0, terminal.unread


def test_a_statement_runs_at_its_semicolon(prompt):
    prompt.enter("SELECT 'é;", "... ")
    prompt.enter("", "... ")
    assert "a\n------\né;\\n\\n\n(1 row, " in prompt.enter("' AS a;")


def test_an_error_does_not_end_the_prompt(prompt):
    assert "no such table: nope" in prompt.enter("SELECT * FROM nope;")
    assert "42" in prompt.enter("SELECT 6 * 7;")


def test_control_c_stops_a_query_and_keeps_the_session(prompt):
    prompt.enter("CREATE TABLE mine AS SELECT 6 * 7 AS a;")
    prompt.type(ENDLESS + "SELECT 111 * i AS found FROM n WHERE i * i = 4;\r")
    prompt.expect("222")  # A row is shown while the search goes on.
    prompt.type(CONTROL_C)
    assert "Interrupted" in prompt.expect_prompt()
    assert "42" in prompt.enter("SELECT a FROM mine;")


def test_control_c_abandons_a_statement(prompt):
    prompt.enter("SELECT nonsense", "... ")
    prompt.type("FROM" + CONTROL_C)
    prompt.expect_prompt()
    assert "42" in prompt.enter("SELECT 6 * 7;")


def test_tab_completes_table_names(prompt):
    prompt.enter("CREATE VIEW zebra_one AS SELECT 6 * 7; CREATE TABLE zebra_two(a);")
    prompt.type("SELECT * FROM ZE\t\t")
    assert "zebra_one" in prompt.expect("zebra_two")
    prompt.expect_prompt()
    assert "42" in prompt.enter("o\t;")


def test_history_lasts_between_runs_and_is_private(empty, tmp_path):
    for lines in (["SELECT 6", "* 7;"], [UP]):
        with Terminal(empty, home=tmp_path) as terminal:
            terminal.expect_prompt()
            terminal.type("\r".join(lines) + "\r")
            terminal.expect("42")
    assert (tmp_path / ".tracespool_history").stat().st_mode & 0o077 == 0


def test_the_prompt_sees_what_a_script_made(empty):
    done = run("-i", "-Q", "CREATE TABLE t AS SELECT 5 a", empty, stdin=b"SELECT a FROM t")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"a\n-\n5\n", b"")


def test_dot_commands(empty, tmp_path):
    (tmp_path / "my script.sql").write_text("CREATE TABLE mine AS SELECT 'abcdef' a, 1 b")
    lines = f""".read {tmp_path}/my script.sql
.width 3\r
SELECT * FROM mine;
-- A comment does not begin a statement.
.format csv
SELECT * FROM mine;
.reset
SELECT * FROM mine;
.bogus
.width
.quit
SELECT 'too late';
"""
    done = run("interactive", empty, stdin=lines.encode())
    assert done.stdout.decode() == 'a    b\n---  -\nab…  1\n"a","b"\n"abcdef",1\n'
    for message in (b"no such table: mine", b"unknown command .bogus", b"usage: .width N"):
        assert message in done.stderr


def test_tables_and_help(empty):
    lines = run(empty, stdin=b".tables\n.help\n").stdout.decode().splitlines()
    assert {"slice", "thread", "args"} <= set(lines)
    assert any(line.split()[:2] == [".dump", "FILE"] for line in lines)


def test_a_load_shows_progress_on_a_terminal(trace, tmp_path):
    with Terminal("-Q", "SELECT count(*) AS n FROM slice", trace, home=tmp_path) as terminal:
        assert "\rLoading: " in terminal.expect("\rLoaded 0.00 MB in ")
        terminal.expect('"n"\n2\n')
        assert terminal.finish() == 0
