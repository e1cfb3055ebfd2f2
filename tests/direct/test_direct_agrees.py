"""Random queries give the same rows with and without the direct path.

QUERY_SEED chooses other queries.
"""

import os

import pytest

from tests.direct import query_maker
from tests.support.rpc_client import Stdio

SEED = int(os.environ.get("QUERY_SEED", "0"))


def comparable(row):
    """Which of 1 and 1.0 stands for a group is open, and sums of reals differ in rounding."""
    return tuple(
        (0, "")
        if value is None
        else (2, value)
        if isinstance(value, str | bytes)
        else (1, value)
        if abs(value) >= 2**53 or value == int(value)
        else (1, float(f"{value:.9g}"))
        for value in row
    )


def rows_of(answer, is_ordered, keeps_types):
    rows = [(comparable(row), keeps_types and repr(list(map(type, row)))) for row in answer.rows]
    return rows if is_ordered else sorted(rows)


# The largest table is read by several threads.
@pytest.mark.parametrize(
    ("seed", "fact_rows", "count"), [(1, 2500, 300), (2, 2500, 300), (3, 140_000, 25)]
)
def test_random_queries_agree(seed, fact_rows, count):
    maker = query_maker.QueryMaker(SEED * 10 + seed)
    with Stdio() as direct, Stdio("--no-direct") as plain:
        for daemon in (direct, plain):
            daemon.load([query_maker.trace()])
            assert daemon.query(query_maker.set_up(fact_rows)).error is None
        taken = 0
        for _ in range(count):
            sql, is_ordered = maker.query() if fact_rows < 10_000 else maker.short_query()
            got, expected = direct.query(sql), plain.query(sql)
            assert (got.error is None) == (expected.error is None), (sql, got.error, expected.error)
            if expected.error:
                assert "overflow" in expected.error, sql
                continue
            assert got.columns == expected.columns, sql
            keeps_types = not any(word in sql for word in ("GROUP", "DISTINCT", "min(", "max("))
            assert rows_of(got, is_ordered, keeps_types) == rows_of(
                expected, is_ordered, keeps_types
            ), sql
            taken += ("direct",) in [row[:1] for row in direct.query(f"EXPLAIN PATH {sql}").rows]
        assert taken > count * 0.6
