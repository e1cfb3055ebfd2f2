"""Values that travel beside the SQL."""

import math

import pytest

from tests.support.rpc_client import Method, Stdio, frame
from tests.support.rpc_samples import slices

INTEGER, REAL, TEXT, BLOB = 2, 3, 4, 5
AWKWARD = "it's'); DROP TABLE slice; --"


@pytest.fixture(scope="module", params=[[], ["--no-direct"]], ids=["direct", "sqlite"])
def ask(request):
    with Stdio(*request.param) as client:
        client.load([slices("a", AWKWARD, "c")])

        def run(sql, *parameters):
            client.send(frame(Method.QUERY, {103: {1: sql, 1000: list(parameters)}}))
            return client.receive_answer()

        yield run


def test_each_type_keeps_its_value(ask):
    given = [{INTEGER: -(2**63)}, {REAL: 0.1}, {TEXT: "é'"}, {BLOB: b"\0\xff"}, {BLOB: b""}]
    wanted = (-(2**63), 0.1, "é'", b"\0\xff", b"", None, None)
    sql = "SELECT ?, ?, ?, ?, ?, ?, ? FROM slice LIMIT 1"
    assert ask(sql, *given, {}, {REAL: math.nan}).rows == [wanted]


def test_text_stays_text(ask):
    assert ask("SELECT ts FROM slice WHERE name = ?", {TEXT: AWKWARD}).rows == [(10000,)]
    assert ask("SELECT ts-? FROM slice WHERE name = 'a'", {INTEGER: -5}).rows == [(5,)]


def test_names_and_numbers(ask):
    named = [{1: "x", INTEGER: 1}, {1: "$y", INTEGER: 2}]
    assert ask("SELECT :x, @x, $y FROM slice LIMIT 1", *named).rows == [(1, 1, 2)]
    assert ask("SELECT ?2, ?1", {INTEGER: 1}, {INTEGER: 2}).rows == [(2, 1)]


@pytest.mark.parametrize("kind", ["TABLE", "PERFETTO TABLE"])
def test_every_statement_of_a_script_has_them(ask, kind):
    script = f"DROP TABLE IF EXISTS t; CREATE {kind} t AS SELECT :x AS v; SELECT v + :x FROM t"
    assert ask(script, {1: "x", INTEGER: 4}).rows == [(8,)]


def test_mistakes_are_named_and_values_do_not_linger(ask):
    assert "parameter :y" in ask("SELECT :y", {1: "x", INTEGER: 1}).error
    assert "parameter number 2" in ask("SELECT ?, ?", {INTEGER: 1}).error
    assert "'x' is given twice" in ask("SELECT :x", {1: "x"}, {1: ":x"}).error
    assert ask("SELECT :x").rows == [(None,)]
