"""Each layout of each log gives the right rows, however the file was saved."""

import pytest

from tests.support import shell

S, MS = 1_000_000_000, 1_000_000
T = 1_557_432_150 * S  # 2019-05-09 20:02:30 UTC
FLAGS = ("--timezone", "UTC", "--year", "2019")
ROWS = "SELECT ts, level, tag, pid, tid, msg FROM log"

LAYOUTS = {
    "dmesg": {
        "[    1.500000] up: a": (1500 * MS, None, None, None, None, "up: a"),
        "[    1.500000]": (1500 * MS, None, None, None, None, ""),
        "<3>[    1.500000] a": (1500 * MS, "error", "kern", None, None, "a"),
        "<30>[    1.500000] a": (1500 * MS, "info", "daemon", None, None, "a"),
        "kern  :warn  : [    1.500000] a": (1500 * MS, "warning", "kern", None, None, "a"),
        "[    1.500000 <    0.250000>] a": (1500 * MS, None, None, None, None, "a"),
        "[    1.500000][  T123] [drm] a": (1500 * MS, None, None, None, 123, "[drm] a"),
        "[Thu May  9 20:02:30 2019] a": (T, None, None, None, None, "a"),
        "user  :crit  : [Thu May  9 20:02:30 2019] a": (T, "fatal", "user", None, None, "a"),
        "2019-05-09T22:02:30,000007+02:00 a": (T + 7000, None, None, None, None, "a"),
        "kern  :notice: 2019-05-09T19:32:30,000000-0030 a": (T, "notice", "kern", None, None, "a"),
    },
    "cloud-init": {
        "2019-05-09 20:02:30,005 - util.py[DEBUG]: a": (
            T + 5 * MS,
            "debug",
            "util.py",
            None,
            None,
            "a",
        ),
        "May  9 20:02:30 vm [CLOUDINIT] x.py[WARNING]: a": (T, "warning", "x.py", None, None, "a"),
    },
    "waagent": {
        "2019/05/09 20:02:30.000001 VERBOSE Daemon a": (
            T + 1000,
            "verbose",
            "Daemon",
            None,
            None,
            "Daemon a",
        ),
        "2019-05-09T20:02:30.000000Z ERROR Poller ExtHandler a": (
            T,
            "error",
            "Poller",
            None,
            None,
            "Poller ExtHandler a",
        ),
        "2019/05/09 20:02:30 Azure Linux Agent": (T, None, None, None, None, "Azure Linux Agent"),
    },
    "logcat": {
        "05-09 20:02:30.001    7    8 W a:b c   : x: y": (T + MS, "warning", "a:b c", 7, 8, "x: y"),
        "05-09 20:02:30.000    7    8 V Tag     :": (T, "verbose", "Tag", 7, 8, ""),
        "05-09 20:02:30.000 E/Tag(1)  (    7): f(2): x": (T, "error", "Tag(1)", 7, None, "f(2): x"),
        "05-09 20:02:30.000 I/Tag( 1000:    7): x": (T, "info", "Tag", 7, None, "x"),
        "         1557432150.001     7     8 D Tag: x": (T + MS, "debug", "Tag", 7, 8, "x"),
        "     12.001     7     8 D Tag: x": (12_001 * MS, "debug", "Tag", 7, 8, "x"),
        "2019-05-09 20:02:30.000000009 7 8 F Tag: x": (T + 9, "fatal", "Tag", 7, 8, "x"),
        "2019-05-10 05:02:30.000 +0900 7 8 I Tag: x": (T, "info", "Tag", 7, 8, "x"),
        "05-09 20:02:30.000  1000     7     8 I Tag: x": (T, "info", "Tag", 7, 8, "x"),
        "05-09 20:02:30.000  root     7     8 I Tag: x": (T, "info", "Tag", 7, 8, "x"),
        "[ 05-09 20:02:30.000     7:    8 I/Tag      ]\nx\n": (T, "info", "Tag", 7, 8, "x"),
    },
}
CASES = [(source, line) for source, lines in LAYOUTS.items() for line in lines]
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "prompt": lambda text: f"PS C:\\> ssh vm cat log\n\n{text}".encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "mark and blank lines": lambda text: text.replace("\n", " \n\n").encode("utf-8-sig"),
    "colours": lambda text: text.replace(" ", "\x1b[0m \x1b[38;5;40m").encode(),
    "web page": lambda text: text.replace(" ", "\xa0").replace("at\xa0", "at ").encode(),
    "hole of a crash": lambda text: text.replace("last\n", "last\n\0\0\0").encode(),
}


@pytest.mark.parametrize(("source", "line"), CASES)
def test_layout(source, line):
    result = shell.query(line + "\n", ROWS.replace("ts,", "source, ts,"), *FLAGS)
    assert result.rows == [(source, *LAYOUTS[source][line])]
    assert result.stderr == ""


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("source", LAYOUTS)
def test_continuations_in_files_as_people_save_them(source, way):
    line, row = next(iter(LAYOUTS[source].items()))
    text = f"{line}\n\tat more\nlast\n{line}\n"
    rows = shell.query(SAVED[way](text), ROWS, *FLAGS).rows
    assert rows == [(*row[:-1], row[-1] + "\n\tat more\nlast"), row]


def test_entries_are_sorted_and_bound_the_trace():
    log = "[ 3.000000] c\n[ 1.000000] a\n more\n[ 2.000000] b\n[ 1.000000] a2\n"
    rows = shell.query(log, "SELECT msg FROM log; SELECT * FROM trace_bounds").rows
    assert rows == [("a\n more",), ("a2",), ("b",), ("c",), (S, 3 * S)]


def test_damage_is_counted_and_costs_only_itself():
    log = (
        "$ dmesg -T\n[Thu May  9 20:02:30 2019] a\n[Thu May 32 20:02:30 2019] b\n"
        "[    1.000000] c\n[Thu May  9 20:02:31 2019] d\n"
    )
    sql = "SELECT msg FROM log; SELECT name FROM stats WHERE name GLOB 'log_*' AND value = 1"
    rows = [value for (value,) in shell.query(log, sql + " ORDER BY 1").rows]
    assert rows[:2] == ["a\n[Thu May 32 20:02:30 2019] b", "d"]
    assert rows[2:] == ["log_impossible_stamp", "log_lines_before_first_entry", "log_other_clock"]


MARK = " app-7 [000] ...1 1.000020: tracing_mark_write: B|7|work\n"
SAMPLE = "app 7 [000] 1.000020: 1000 cycles:\n\t400 main (/bin/app)\n\n"


@pytest.mark.parametrize(
    ("text", "table"),
    [
        (MARK + "[    1.000000] a\n", "slice"),
        ("[    1.000000] dump:\n" + MARK * 3, "log"),
        ("[    1.000000] app 7 [000] 1.000020: 1000 cycles:\n", "log"),
        ("05-09 20:02:30.000 7 8 I Tag: main;work 12\n", "log"),
        ("2019-05-09 20:02:30,005 - util.py[DEBUG]: a\n[    1.000000] quoted\n", "log"),
        (SAMPLE, "cpu_profile_stack_sample"),
        ("[unknown];[1.000000];work 12\n", "aggregate_sample"),
        (
            '[\n{"ph":"X","name":"a","ts":1,"dur":1,"pid":1,"tid":1,"args":{"a":\n[1.000000]\n}}]',
            "slice",
        ),
    ],
)
def test_logs_are_told_from_what_looks_like_them(text, table):
    assert shell.query(text, f"SELECT count(*) FROM {table}").value == 1


@pytest.mark.parametrize("line", ["2009/11/10 23:00:00 hi", "2024-01-01T00:00:00.000Z INFO hi"])
def test_another_programs_log_is_not_taken_for_waagents(line):
    assert "Unknown trace type" in shell.failure(line + "\n")


def test_logcat_fills_android_logs():
    log = (
        "--------- beginning of main\n05-09 20:02:30.000 7 8 W A: x\n"
        "--------- beginning of crash\n05-09 20:02:31.000 F/B( 9): y\n"
    )
    sql = """SELECT ts, pid, tid, prio, tag, msg
             FROM android_logs JOIN thread USING (utid) JOIN process USING (upid) ORDER BY ts"""
    result = shell.query(log, sql, *FLAGS)
    assert result.rows == [(T, 7, 8, 5, "A", "x"), (T + S, 9, 9, 7, "B", "y")]
    assert result.stderr == ""
