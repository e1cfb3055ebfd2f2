"""Macros: their expansion, their limits, and errors that lead through them."""

import pytest

from tests.support.shell import failure, query

EMPTY = "[]"
MACROS = """
CREATE PERFETTO MACRO double(e Expr) RETURNS Expr AS $e * 2 -- No brackets.
;
CREATE PERFETTO MACRO minus(e Expr) RETURNS Expr AS -$e;
CREATE PERFETTO MACRO add(a Expr, ab Expr) RETURNS Expr AS ($a + $ab);
CREATE PERFETTO MACRO call(m Expr, e UnparenExprList) RETURNS Expr AS $m!($e);
CREATE PERFETTO MACRO pair() RETURNS UnparenExprList AS 1, 2;
CREATE PERFETTO MACRO quoted(e Expr) RETURNS Expr AS '$e double!(1)' /* $e */ || $e;
CREATE PERFETTO MACRO top(t TableOrSubquery) RETURNS TableOrSubquery AS (SELECT max(a) FROM $t);
CREATE PERFETTO MACRO term(e Expr, i Expr, k Expr) RETURNS Expr AS $e * _paste!($k, $i);
"""


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("double!(1 + 2)", 5),
        ("minus!(-1)", 1),
        ("add!(add!(1, max(2, 3)), /* , */ length(')'))", 5),
        ("call!(add, pair!())", 3),
        ("quoted!(1)", "$e double!(1)1"),
        ("top!((SELECT 1 a UNION SELECT 7))", 7),
        ("1 != (2)", 1),
        ("cast_int!(2.9) || cast_double!(1) || cast_string!(3)", "21.03"),
        ("_for_each!(term, (1, 2), (+), 1)", 1 * 10 + 2 * 11),
        ("4 _for_each!(term, (), (+), 1)", 4),
        ("max(__intrinsic_token_apply!(add, (1, 2, 90), (10, 20)))", 22),
        ("max(0 __intrinsic_token_apply_prefix!(double, (4)))", 8),
        ("__intrinsic_token_apply_and!(double, (1, 0))", 0),
        ("__intrinsic_stringify!(a = 'b')", "a = 'b'"),
    ],
)
def test_expansion(expression, value):
    assert query(EMPTY, f"{MACROS} SELECT {expression}").value == value


def test_a_column_is_named_after_the_expanded_text():
    assert query(EMPTY, "SELECT cast_int!( 2.5 )").records == [{"CAST(2.5 AS INT)": 2}]


def test_a_view_and_a_function_keep_their_expansion():
    sql = """CREATE PERFETTO VIEW v AS SELECT double!(1) a;
        CREATE PERFETTO FUNCTION f(e LONG) RETURNS LONG AS SELECT double!($e);
        CREATE OR REPLACE PERFETTO MACRO double(e Expr) RETURNS Expr AS 0;
        SELECT a, f(2), double!(3) FROM v"""
    assert query(EMPTY, MACROS + sql).rows == [(2, 4, 0)]


def test_a_traceback_leads_through_the_calls():
    sql = (
        "CREATE PERFETTO MACRO inner(e Expr) RETURNS Expr AS\r\n  $e +\r\n  nope;\r\n"
        "CREATE PERFETTO MACRO outer(e Expr) RETURNS Expr AS 'é' || inner!($e);\r\n"
        "SELECT outer!(2)"
    )
    assert failure(EMPTY, sql).splitlines()[3:] == [
        "Traceback (most recent call last):",
        '  File "stdin" line 5 col 8',
        "    SELECT outer!(2)",
        "           ^",
        '  File "stdin" line 4 col 60',
        "    'é' || inner!($e)",
        "           ^",
        '  File "stdin" line 3 col 3',
        "      nope",
        "      ^",
        "no such column: nope",
    ]


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT add!(1, double!(^nope))", "no such column: nope"),
        ("SELECT double!(1), ^nope", "no such column: nope"),
        ("SELECT ^triple!(1)", "unknown macro 'triple'"),
        ("SELECT ^add!(1)", "takes 2 arguments, not 1"),
        ("SELECT ^add!(1, (2)", "no closing bracket"),
        ("SELECT ^_for_each!(term, 1, ())", "expected a list"),
        ("CREATE PERFETTO MACRO ^add() RETURNS Expr AS 1", "already exists"),
        ("CREATE PERFETTO MACRO m(e ^LONG) RETURNS Expr AS 1", "expected a kind"),
        ("CREATE PERFETTO MACRO m() RETURNS Expr AS 1 + m!(); SELECT ^m!()", "limit of 64"),
        (
            "CREATE PERFETTO MACRO m(e Expr) RETURNS Expr AS m!($e $e $e); SELECT ^m!(1)",
            "limit of 32 MiB",
        ),
    ],
)
def test_an_error_points_into_the_script(sql, cause):
    lines = failure(EMPTY, MACROS + sql.replace("^", "")).splitlines()
    line = MACROS.count("\n") + 1
    assert f'  File "stdin" line {line} col {sql.index("^") + 1}' in lines
    assert cause in lines[-1]


def test_calls_that_multiply_but_produce_nothing_are_refused():
    sql = "CREATE PERFETTO MACRO m0(e Expr) RETURNS Expr AS $e;"
    for i in range(50):
        sql += f"CREATE PERFETTO MACRO m{i + 1}(e Expr) RETURNS Expr AS m{i}!($e)m{i}!($e);"
    assert "limit of 32 MiB" in failure(EMPTY, sql + "SELECT 1 m50!(_for_each!(m0, (), ()))")
