"""The shapes that JSON traces come in, and what damage to one costs."""

import pytest

from tests.support.shell import failure, query

A, B, C = (
    f'{{"name":"{name}","ph":"X","pid":1,"ts":{ts},"dur":1,"args":{{"list":[{{"n":1}},{{"n":2}}]}}}}'
    for ts, name in enumerate("abc")
)
SUMMARY = """SELECT (SELECT coalesce(group_concat(name, ''), '') FROM slice) AS names,
    (SELECT group_concat(name || '=' || value) FROM stats WHERE value > 0) AS problems"""
DAMAGED = {
    "raw quote": '{"name":"say("hi")","ph":"X","ts":5,"dur":1}',
    "odd quote": '{"name":"5" disk","ph":"X","ts":5,"dur":1,"args":{"a":[{"b":1},{"b":2}]}}',
    "closing backslash": r'{"name":"C:\logs\","ph":"X","ts":5,"dur":1}',
    "missing comma": '{"name":"x" "ph":"X","ts":5,"dur":1}',
    "missing brace": '{"name":"x","ph":"X","ts":5,"dur":1,"args":{"a":1}',
    "missing bracket": '{"name":"x","ph":"X","ts":5,"dur":1,"args":{"a":[1',
    "cut string": '{"name":"x',
    "cut value": '{"name":',
    "no time": '{"name":"x","ph":"i","tid":1}',
    "time out of range": '{"name":"x","ph":"i","tid":1,"ts":1e30}',
    "not an object": "Segmentation fault",
    "deep": '{"ph":"i","ts":5,"other":' + "[" * 5000 + "]" * 5000 + "}",
}


def summary(trace):
    (row,) = query(trace, SUMMARY).rows
    return row


@pytest.mark.parametrize(
    "trace",
    [
        f"[{A},{B},{C}]",
        f"[{A},{B},{C},\n",
        f"[,{{}},{A},,{B}{C},]\n\0\0\0",
        f'\ufeff\r\n{{\r\n"traceEvents" : [\r\n{A},\r\n\r\n{B},\r\n{C}\r\n]\r\n}}\r\n',
        f"{A}\n{B}\n{C}\n",
        f"[{A},\n[{B}]\n[{C}]",
        f'{{"traceEvents":[{A}]}}\n{{"traceEvents":[{B},{C}]}}',
        f'{{"name":"run","other":[{A}],"text":"]}}\\"","traceEvents":[{A},{B},{C}],"more":[{B}]}}',
    ],
)
def test_shapes_that_load_cleanly(trace):
    assert summary(trace) == ("abc", None)


def test_values_larger_than_a_chunk():
    decoys = ",".join([A] * 30_000)
    large = f'{{"name":"b","ph":"i","tid":1,"ts":1,"other":[{decoys}]}}'
    assert summary(f'{{"other":[{decoys}],"traceEvents":[{A},{large},{C}]}}') == ("abc", None)


@pytest.mark.parametrize("separator", [",\n", ","])
@pytest.mark.parametrize("kind", DAMAGED)
def test_a_damaged_event_costs_only_itself(kind, separator):
    before = f'{{"traceEvents":[{A}{separator}'
    trace = f'{before}{DAMAGED[kind]}{separator}{B}{separator}{C}],"metadata":{{"kept":1}}}}'
    assert summary(trace) == ("abc", "json_tokenizer_failure=1")
    result = query(trace, "SELECT int_value FROM metadata WHERE name = 'json_metadata.kept'")
    assert result.value == 1
    assert f"first at byte {len(before)} " in result.stderr


def test_an_unclosed_array_gives_back_the_events_that_it_swallowed():
    trace = f"[{DAMAGED['missing bracket']},{','.join([A] * 200)},{B}]"
    assert summary(trace) == ("a" * 200 + "b", "json_tokenizer_failure=1")


def test_damage_in_a_row_and_at_the_end():
    bad = DAMAGED["raw quote"]
    trace = f'{{"traceEvents":[{A},{bad},{bad},{B},{bad}],"other":[{C}]}}'
    assert summary(trace) == ("ab", "json_tokenizer_failure=3")


def test_damage_before_the_events():
    trace = rf'{{"folder":"C:\logs\","traceEvents":[{A},{B}]}}'
    assert summary(trace) == ("ab", "json_tokenizer_failure=1")


@pytest.mark.parametrize(
    "fault",
    ['"command":"echo "hi""', '"deep":' + "[" * 200 + "]" * 200, f'"{"k" * 2000}":1'],
    ids=["raw quote", "too deep", "long key"],
)
def test_damaged_args_keep_their_event(fault):
    trace = f'[{A},{{"args":{{"kept":7,{fault}}},"name":"b","ph":"i","tid":1,"ts":1}},{C}]'
    assert summary(trace) == ("abc", "json_damaged_args=1")
    sql = "SELECT extract_arg(arg_set_id, 'args.kept') FROM slice WHERE name = 'b'"
    assert query(trace, sql).value == 7


@pytest.mark.parametrize("end", ["", ",", f",{C[:1]}", f",{C[:30]}", f",{C[:-1]}", "]", '],"ot'])
def test_a_cut_trace_keeps_its_whole_events(end):
    assert summary(f'{{"traceEvents":[{A},{B}{end}') == ("ab", "json_truncated=1")


def test_json_without_events_is_refused():
    assert 'has no "traceEvents"' in failure('{"name": "package", "files": [{"a": 1}]}')
    assert 'ends before any "traceEvents"' in failure('{"devices": [{"id": 0}, {"i')
    assert summary('{"traceEvents": []}') == summary("[]") == ("", None)
