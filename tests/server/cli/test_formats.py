"""The four output formats. Expected text in Perfetto's format was recorded from Perfetto v58.2."""

import csv
import io
import json
import math
import random
import subprocess

import pytest

from tests.support.shell import BINARY, query, run

COUNT = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture
def printed(empty):
    def printed(name, sql, *flags):
        done = run("--format", name, *flags, "-q", "-", empty, stdin=sql.encode())
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    return printed


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            """SELECT 1 a, 'x"y' "q""r", x'00' c, NULL d, 'a' || char(0) || 'b' e, '' f""",
            '"a","q"r","c","d","e","f"\n1,"x"y","<raw bytes>","[NULL]","a",""\n',
        ),
        (
            "SELECT 1.5 a, 1e-9 b, -1e-9 c, 1e999 d, -1e999 e, 0.9999999 f",
            '"a","b","c","d","e","f"\n1.500000,0.000000,-0.000000,inf,-inf,1.000000\n',
        ),
        ("SELECT 1e300 a", f'"a"\n{f"{1e300:f}"[:255]}\n'),
        ("SELECT 1 a WHERE 0; CREATE TABLE t(x); SELECT 2 b", '"a"\n\n"b"\n2\n'),
        ("SELECT 1 AS suppress_query_output; SELECT 2 b", '"b"\n2\n'),
        ("SELECT 1 a, 2 suppress_query_output", '"a","suppress_query_output"\n1,2\n'),
    ],
)
def test_perfetto(printed, sql, expected):
    assert printed("perfetto", sql) == expected


def test_a_statement_that_fails_after_a_row_prints_nothing(empty):
    sql = "SELECT 1 a; SELECT abs(-9223372036854775807 - column1) FROM (VALUES (0), (1))"
    done = run("-Q", sql, empty)
    assert (done.returncode, done.stdout) == (1, b'"a"\n1\n')


def test_integers_of_every_length(printed):
    numbers = [
        sign * (10**power + step) for power in range(19) for step in (-1, 0) for sign in (1, -1)
    ]
    numbers += [2**63 - 1, -(2**63)]
    lines = printed("perfetto", "VALUES " + ",".join(f"({n})" for n in numbers)).splitlines()
    assert lines[1:] == [str(n) for n in numbers]


def test_random_reals_print_as_printf_does_and_read_back_exactly(printed):
    rng = random.Random(1)
    # Quotients of integers, since SQLite's own reading of decimals is not always exact.
    divisors = [1, 3, 128, 1000, 10**6, 2 * 10**6, 10**7, 2**30, 10**18]
    pairs = [
        (rng.choice((1, -1)) * rng.getrandbits(rng.randint(1, 63)), rng.choice(divisors))
        for _ in range(10000)
    ]
    values = ",".join(f"({a},{b})" for a, b in pairs)
    sql = f"SELECT CAST(column1 AS REAL) / column2 AS x FROM (VALUES {values})"
    reals = [float(a) / float(b) for a, b in pairs]
    assert printed("perfetto", sql).splitlines()[1:] == [f"{x:f}" for x in reals]
    read = [json.loads(line)["x"] for line in printed("jsonl", sql).splitlines()]
    assert list(map(repr, read)) == list(map(repr, reals))


def read_csv(text):
    return list(csv.reader(io.StringIO(text, newline=""), strict=True))


def test_csv_values(printed):
    sql = """SELECT 'a,"b"' || char(13, 10) || 'é😀' "x,""y", NULL, -7, -0.1, -1e999, x'00ff',
             CAST(x'61ff0062' AS TEXT)"""
    names, row = read_csv(printed("csv", sql))
    assert names[0] == 'x,"y'
    assert row == ['a,"b"\r\né😀', "", "-7", "-0.1", "-9e999", "x'00ff'", "a\ufffd\ufffdb"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1"])
def test_csv_keeps_formulas_as_text(printed, text):
    assert read_csv(printed("csv", f"SELECT '{text}' AS \"{text}\"")) == [["'" + text]] * 2


def test_csv_keeps_a_row_of_one_null(printed):
    assert read_csv(printed("csv", "SELECT NULL AS a")) == [["a"], [""]]


def test_jsonl_is_strict_json_and_keeps_types(printed):
    sql = """SELECT 9223372036854775807 a, 2.0 b, 1e999 c, -1e999 d, NULL e, x'00ff' f, x'' g,
             CAST(x'61ff' AS TEXT) h, 'é"\\' || char(10, 0, 27) i, CAST(x'eda080' AS TEXT) j"""
    record = json.loads(printed("jsonl", sql), parse_constant=pytest.fail)
    assert record == {
        "a": 2**63 - 1,
        "b": 2.0,
        "c": math.inf,
        "d": -math.inf,
        "e": None,
        "f": {"blob": "00ff"},
        "g": {"blob": ""},
        "h": {"text": "61ff"},
        "i": 'é"\\\n\0\x1b',
        "j": {"text": "eda080"},
    }
    assert isinstance(record["b"], float)


def test_jsonl_keeps_columns_of_the_same_name():
    (record,) = query(b"", 'SELECT 1 a, 2 a, 3 "a:1", 4 b, 5 b, 6 b').records
    assert record == {"a": 1, "a:2": 2, "a:1": 3, "b": 4, "b:1": 5, "b:2": 6}


def test_table_aligns_by_the_width_on_screen(printed):
    sql = """SELECT column1 name, column2 dur, column3 note FROM
             (VALUES ('日本', 5, x'00ff'), ('e' || char(769), 12345.5, 'ok'),
                     ('abcde', NULL, 1e999))"""
    assert printed("table", sql).splitlines() == [
        "name       dur  note",
        "-----  -------  -------------",
        "日本         5  [2-byte blob]",
        "e\u0301      12345.5  ok",
        "abcde   [NULL]  inf",
    ]


def test_table_shows_control_characters_as_escapes(printed):
    sql = "SELECT char(27, 10, 13, 127, 155, 8238) || CAST(x'ff' AS TEXT) AS \"\x1b\""
    name, _, row = printed("table", sql).splitlines()
    assert (name, row) == (r"\x1b", r"\x1b\n\x0d\x7f\u009b\u202e\xff")


def test_table_shortens_text_but_for_the_last_column(printed):
    long = "x" * 100
    sql = f"SELECT '{long}' a, '{long[:60]}' b, '{long}' c"
    assert printed("table", sql).splitlines()[2].split() == [long[:59] + "…", long[:60], long]
    assert printed("table", sql, "-W").splitlines()[2].split() == [long, long[:60], long]


def test_table_repeats_the_header_only_when_columns_grow(printed):
    lines = printed("table", COUNT + "SELECT i FROM n LIMIT 10500").splitlines()
    assert [line for line in lines if line.endswith("i")] == ["   i", "    i"]
    assert [int(line) for line in lines if line[-1].isdigit()] == list(range(1, 10501))


@pytest.mark.parametrize("name", ["perfetto", "csv", "jsonl", "table"])
def test_an_endless_query_streams_and_ends_with_its_reader(name, empty):
    command = [BINARY, "--format", name, "-Q", COUNT + "SELECT i FROM n", empty]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert b"1000" in child.stdout.read(100000)
        child.stdout.close()
        assert child.wait(timeout=60) != 0
