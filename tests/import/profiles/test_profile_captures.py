"""Profiles and JSON traces state their clocks, and load beside other captures."""

import json

import pytest

from tests.support import shell
from tests.support.profiles import CASES
from tests.support.protobuf import trace

S = 10**9
WALL = 1_700_000_000 * S
TOTALS = """SELECT event, f.name, sum(weight) FROM profile_sample s
JOIN stack_profile_callsite c ON c.id = s.callsite_id
JOIN stack_profile_frame f ON f.id = c.frame_id WHERE source = '{}' GROUP BY 1, 2"""


def together(tmp_path, first, second, sql):
    (tmp_path / "first").write_bytes(first)
    return shell.query(second, sql, str(tmp_path / "first"))


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ({"metadata": {"clock-domain": "LINUX_CLOCK_MONOTONIC"}}, 62 * S),
        ({"baseTimeNanoseconds": WALL + 5 * S}, 107 * S),
    ],
)
def test_json_is_placed_by_the_clock_that_it_states(tmp_path, top, expected):
    snapshot = {6: {1: [{1: 6, 2: 100 * S}, {1: 3, 2: 40 * S}, {1: 1, 2: WALL}]}}
    instant = {8: 101 * S, 10: 1, 11: {9: 3, 23: "proto"}}
    event = {"ph": "X", "name": "json", "ts": 2_000_000, "dur": 1, "pid": 1, "tid": 1}
    data = json.dumps({"traceEvents": [event], **top}).encode()
    sql = "SELECT ts FROM slice WHERE name = 'json'"
    assert shell.query(data, sql).value == 2 * S
    assert together(tmp_path, trace(snapshot, instant), data, sql).value == expected


def test_perf_script_text_shares_the_clock_of_ftrace(tmp_path):
    ftrace = b"  sh-5  [000]  12.000000: cpu_idle: state=1 cpu_id=0\n"
    result = together(tmp_path, ftrace, CASES["perf_script"], "SELECT min(ts) FROM profile_sample")
    assert result.value == 12_250_000_000


@pytest.mark.parametrize(
    ("case", "source"),
    [("pprof", "pprof"), ("perf_script", "perf_text"), ("v8", "json"), ("names", "proto")],
)
def test_a_profile_keeps_its_samples_beside_another(tmp_path, case, source):
    for name, sql in [
        (case, TOTALS.format(source)),
        ("collapsed", TOTALS.format("collapsed_stack")),
    ]:
        alone = shell.query(CASES[name], sql).rows
        assert alone
        assert together(tmp_path, CASES["collapsed"], CASES[case], sql).rows == alone
