"""Both forms of the command line, and what it says when it cannot be obeyed."""

import re
import subprocess

import pytest

from tests.support.shell import BINARY, ROOT, run

SQL = "SELECT name FROM slice ORDER BY ts"
NAMES = b'"name"\n"load"\n"draw"\n'


@pytest.mark.parametrize(
    "form",
    [
        "-Q SQL TRACE",
        "TRACE -Q SQL",
        "--query-string SQL -- TRACE",
        "-q FILE TRACE",
        "TRACE --query-file FILE",
        "query TRACE SQL",
        "query -f FILE TRACE",
        "--threads=1 query TRACE --no-direct SQL",
        "--no-ftrace-raw --dev --full-sort --extra-checks --allow-sql-file-access -Q SQL TRACE",
        "--add-sql-package DIR --add-sql-package DIR@my.name -W --format=perfetto -Q SQL TRACE",
    ],
)
def test_forms_of_a_query(form, trace, tmp_path):
    script = tmp_path / "query.sql"
    script.write_text(SQL)
    words = {"SQL": SQL, "TRACE": trace, "FILE": script}
    done = run(*(words.get(word, word.replace("DIR", str(tmp_path))) for word in form.split()))
    assert (done.returncode, done.stdout, done.stderr) == (0, NAMES, b"")


def test_standard_input_carries_the_sql_or_the_trace(trace):
    assert run("-q", "-", trace, stdin=SQL.encode()).stdout == NAMES
    assert run("query", trace, stdin=SQL.encode()).stdout == NAMES
    assert run("-Q", SQL, "-", stdin=trace.read_bytes()).stdout == NAMES


@pytest.mark.parametrize("comment", ["-- a = b\n", "--note\n"])
def test_sql_may_open_with_a_comment(comment, trace):
    assert run("-Q", comment + SQL, trace).stdout == NAMES
    assert run("query", trace, comment + SQL).stdout == NAMES


def test_sql_as_windows_saves_it(trace):
    text = f"\ufeff-- Names.\r\n\r\n{SQL};\r\n"
    assert run("-q", "-", trace, stdin=text.encode()).stdout == NAMES
    assert b"UTF-16" in run("-q", "-", trace, stdin=text.encode("utf-16-le")).stderr


def test_a_comment_ends_with_its_line_in_a_file_that_has_only_cr(trace, tmp_path):
    (tmp_path / "m.sql").write_bytes(f"-- Names.\rCREATE VIEW names AS\r{SQL};\r".encode())
    script = b"INCLUDE PERFETTO MODULE p.m; -- Then:\rSELECT * FROM names;\r"
    assert run("--add-sql-package", f"{tmp_path}@p", "-q", "-", trace, stdin=script).stdout == NAMES
    assert b"0D" in run("-q", "-", trace, stdin=b"SELECT hex('\r') AS x;\n").stdout


@pytest.mark.parametrize("sql", ["SELECT\xa01", "SELECT name\xa0FROM\xa0slice"])
def test_an_error_names_the_no_break_space_of_pasted_sql(trace, sql):
    assert b"no-break space" in run("-q", "-", trace, stdin=sql.encode()).stderr
    assert b"no-break" not in run("-q", "-", trace, stdin="SELECT '\xa0', x".encode()).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no trace was given"),
        ("query", "no trace was given"),
        ("--bogus=1 TRACE", "unknown flag --bogus"),
        ("-Z TRACE", "unknown flag -Z"),
        ("TRACE -Q", "-Q needs a value"),
        ("--wide=1 TRACE", "--wide takes no value"),
        ("--run-metrics cpu TRACE", "--run-metrics is not supported"),
        ("convert json TRACE", "`convert` is not supported"),
        ("server unix TRACE", "`server unix` is not supported"),
        ("server TRACE", "http or stdio"),
        ("export sqlite TRACE", "-o FILE"),
        ("export arrow_tar -o x TRACE", "`export arrow_tar` is not supported"),
        ("--format xml TRACE", "unknown format 'xml'"),
        ("--threads -1 TRACE", "--threads must be a number"),
        ("-D --http-port 65536", "from 0 to 65535, not '65536'"),
        ("server http --port 80x", "not '80x'"),
        ("-D --stdiod", "one of --httpd and --stdiod"),
        ("-D -Q VALUES(1)", "from its clients"),
        ("-Q VALUES(1) -Q VALUES(2) TRACE", "give SQL once"),
        ("help query other", "unexpected argument 'other'"),
        ("-q - -", "both the trace and SQL"),
        ("-", "both the trace and SQL"),
        ("--stdiod -", "both the trace and requests"),
        ("--add-sql-package missing@x TRACE", "'missing' as a SQL package"),
        ("--add-sql-package TRACE TRACE", "not a directory"),
        ("-q missing.sql TRACE", "'missing.sql': No such file"),
        ("-Q ;/**/; TRACE", "no statement"),
        ("-Q VALUES(1) missing.json", "missing.json"),
        ("help bogus", "no command 'bogus'"),
    ],
)
def test_refusals_name_the_cause(line, message, empty):
    done = run(*(empty if word == "TRACE" else word for word in line.split()))
    assert (done.returncode, done.stdout) == (1, b"")
    assert message in done.stderr.decode()


def test_a_sql_error_keeps_earlier_results_and_stops_the_script(empty):
    done = run("-Q", "SELECT 1 AS a;\nSELECT nope; SELECT 2", empty)
    assert (done.returncode, done.stdout) == (1, b'"a"\n1\n')
    assert b"line 2" in done.stderr
    assert b"no such column: nope" in done.stderr


def test_messages_cannot_command_the_terminal(empty):
    stderr = run("-Q", 'SELECT * FROM "\x1b[2J' + "é" * 1000 + '"', empty).stderr.decode()
    assert "\x1b" not in stderr
    assert "\\x1b[2Jééé" in stderr


def test_a_cut_trace_loads_and_says_so(trace):
    done = run("-Q", SQL, "-", stdin=trace.read_bytes()[:-20])
    assert (done.returncode, done.stdout) == (0, b'"name"\n"load"\n')
    assert len(done.stderr.splitlines()) == 1


def test_output_that_cannot_be_written_is_an_error(empty):
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [BINARY, "-Q", "SELECT 1", empty], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 1
    assert b"No space left" in done.stderr


def test_perf_file(empty, tmp_path):
    run("-Q", "SELECT 1", "-p", tmp_path / "times", empty)
    assert re.fullmatch(r"[1-9]\d*,[1-9]\d*", (tmp_path / "times").read_text())


def test_version():
    pattern = rb"Perfetto v\S+ .*\(.+\)\nTrace Processor RPC API version: 14\n"
    assert re.fullmatch(pattern, run("--version").stdout)


def test_help_for_a_command_has_only_its_flags():
    text = run("help", "server").stdout
    assert text == run("server", "-h").stdout
    assert b"--port" in text
    assert b"--query-file" not in text


def test_the_manual_and_the_help_list_the_same_flags():
    manual = (ROOT / "docs/command-line.md").read_text()
    flag = r"--[a-z][a-z-]+"
    assert set(re.findall(flag, manual)) == set(re.findall(flag, run("-h").stdout.decode()))


def test_a_name_after_two_dashes_is_a_trace_and_not_a_command(tmp_path, monkeypatch):
    (tmp_path / "query").write_text('[{"ph": "X", "name": "found", "ts": 1, "dur": 1}]')
    monkeypatch.chdir(tmp_path)
    assert b'"found"' in run("-Q", "SELECT name FROM slice", "--", "query").stdout
    assert b'"found"' in run("query", "--", "query", "SELECT name FROM slice").stdout
