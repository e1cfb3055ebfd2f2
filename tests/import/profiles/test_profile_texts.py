"""The layouts of perf script text and collapsed stacks, and how they are told from other text."""

import pytest

from tests.support import shell
from tests.support.profiles import CASES
from tests.support.shell import query

PROBLEMS = "SELECT name, value FROM stats WHERE value != 0 AND severity != 'info' ORDER BY name"
SAMPLES = """SELECT t.name, pid, tid, cpu, ts, weight, event, f.name AS leaf, depth
FROM profile_sample s LEFT JOIN thread t USING (utid) LEFT JOIN process USING (upid)
LEFT JOIN stack_profile_callsite c ON c.id = s.callsite_id
LEFT JOIN stack_profile_frame f ON f.id = c.frame_id ORDER BY s.id"""
FRAMES = """SELECT f.name, m.name AS file, source_file, line_number FROM stack_profile_frame f
JOIN stack_profile_mapping m ON m.id = f.mapping JOIN stack_profile_symbol USING (symbol_set_id)
ORDER BY f.id DESC"""
STACK = "\n\t  a0 leaf+0x1 (/bin/a)\n\t  b0 main (/bin/a)\n\n"
HEADING = "a 5 1.000000: cycles:"
S = 10**9


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("a 5 1.000000: cycles:", ("a", None, 5, None, S, 1, "cycles")),
        ("a b 2\t4/5 [003] 1.000001: 9 cycles:u:", ("a b 2", 4, 5, 3, S + 1000, 9, "cycles:u")),
        ("a 5 [003] K 1.000000007: 9 cpu/ev=1/P: ", ("a", None, 5, 3, S + 7, 9, "cpu/ev=1/P")),
        ("a 5 [000] 1.000000: sched:wake: pid=3", ("a", None, 5, 0, S, 1, "sched:wake")),
        (":-1 -1 [001] 1.000000: 2 cycles:", (None, None, None, 1, S, 2, "cycles")),
        ("  4/5  1.000000: 30", (None, 4, 5, None, S, 30, "samples")),
        ("a 5 1.000000:", ("a", None, 5, None, S, 1, "samples")),
        ("a 5 cycles:", ("a", None, 5, None, None, 1, "cycles")),
        ("a 4/5 [002] 70 cycles:", ("a", 4, 5, 2, None, 70, "cycles")),
    ],
)
def test_layouts_of_headings(heading, expected):
    result = query(heading + STACK, SAMPLES)
    assert result.rows == [(*expected, "leaf", 1)]
    assert result.stderr == ""


def test_samples_without_callers_are_one_line_each():
    text = (
        "     a 5 1.000000:  9 cycles:  ffff10 f+0x1 ([kernel.kallsyms])\n"
        "   add 6 2.000000:  401000 face (/bin/a)\n"
        "     a 5 3.000000:  1 page-faults:  7f10  401000 g (/bin/a)\n"
        "     a 5 4.000000: PERF_RECORD_EXIT(5:5):(1:1)\n"
        "     a 5 5.000000: sched:wake: pid=3\n"
    )
    assert [row[5:] for row in query(text, SAMPLES).rows] == [
        (9, "cycles", "f", 0),
        (1, "samples", "face", 0),
        (1, "page-faults", "g", 0),
        (1, "sched:wake", None, None),
    ]
    assert query(text, PROBLEMS).rows == [("perf_text_importer_sample_no_frames", 1)]


@pytest.mark.parametrize(
    "line", ["a 5 1.000000: 4010 f", "a 4/5 cycles: 4010 f (/a)", " 1.000000: 25 4010 f (/a)"]
)
def test_layouts_of_samples_without_callers(line):
    assert query(line, SAMPLES).rows[0][-2:] == ("f", 0)


def test_layouts_of_frames():
    text = f"""{HEADING}
\t10 operator+(A, B) (/tmp/a (deleted))
\t20 f(void (*)(int))+0x1f (inlined)
\t30 g(int)
  src/g.cc:12 (inlined)
\t40 lib.so[+29c3f0] (/lib.so)
  lib.so[29c3f0]
\t50
\ttracing data:
\t\tdead : 1
"""
    result = query(text, FRAMES)
    assert result.rows == [
        ("operator+(A, B)", "/tmp/a (deleted)", None, None),
        ("f(void (*)(int))", "inlined", None, None),
        ("g(int)", "", "src/g.cc", 12),
        ("lib.so[+29c3f0]", "/lib.so", None, None),
        ("[unknown]", "", None, None),
    ]
    assert result.stderr == ""


def test_clock_periods_are_nanoseconds():
    sql = "SELECT event, unit FROM profile_sample GROUP BY 1 ORDER BY 1"
    expected = [("cpu-clock:u", "nanoseconds"), ("cycles", "count")]
    assert query(CASES["perf_script"], sql).rows == expected


def test_damaged_heading_and_cut_frame_cost_only_their_samples():
    text = HEADING + STACK + "a 5 1.0?0" + STACK + HEADING + STACK + HEADING + STACK[:-8]
    assert [row[-2:] for row in query(text, SAMPLES).rows] == [("leaf", 1)] * 2
    assert query(text, PROBLEMS).rows == [("perf_text_parse_failure", 2)]


def test_counts_of_collapsed_stacks():
    text = "# note\na;b 2.5\na;;c\t4\na;b 0\na;b many\n[x];b; 1"
    sql = "SELECT value FROM aggregate_sample"
    assert query(text, sql).rows == [(2.5,), (4.0,), (1.0,)]
    assert [row[5:] for row in query(text, SAMPLES).rows] == [
        (3, "samples", "b", 1),
        (4, "samples", "c", 1),
        (1, "samples", "b", 1),
    ]
    assert query(text, PROBLEMS).rows == [("collapsed_stack_parse_failure", 1)]


def test_collapsed_profile_may_have_no_callers():
    rows = query("[libc.so.6] 42\nns::f(int, int) 7\n", SAMPLES).rows
    assert [row[5:] for row in rows] == [
        (42, "samples", "[libc.so.6]", 0),
        (7, "samples", "ns::f(int, int)", 0),
    ]


def test_first_stack_may_be_very_deep():
    assert query("f;" * 99_999 + "g 3", SAMPLES).rows[0][5:] == (3, "samples", "g", 99_999)


@pytest.mark.parametrize("case", ["collapsed", "perf_script"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\n\n"),
        lambda text: text.replace(b"\t", b"        "),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
        lambda text: b"My profile\n\n" + text,
    ],
)
def test_text_as_people_save_it(case, save):
    assert query(save(CASES[case]), SAMPLES).rows == query(CASES[case], SAMPLES).rows


@pytest.mark.parametrize(
    "line",
    [
        "  Binder 2-51  [000] d..2  1.000000: cpu_idle: state=1 cpu_id=0",
        "  sh-5  [000]  1.000000: tracing_mark_write: a;b 5",
        "[    1.000000] usb 1: new device; number 2",
        "01-02 03:04:05.678  12  34 I Tag: took a; b 5",
        "2024-01-02T03:04:05.123456 host app 12: started",
    ],
)
def test_other_text_is_not_taken_for_a_profile(line, tmp_path):
    (tmp_path / "text").write_text(f"{line}\n" * 40)
    sql = b"SELECT str_value FROM metadata WHERE name = 'trace_type'"
    done = shell.run("-q", "-", tmp_path / "text", stdin=sql)
    assert b"Unknown trace type" in done.stderr or done.returncode == 0
    assert not any(name in done.stdout for name in (b"perf_text", b"collapsed", b"pprof"))
