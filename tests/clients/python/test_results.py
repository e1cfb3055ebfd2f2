"""Rows, frames and streams: their types, and who may read a result when."""

import pickle
import threading
from itertools import islice

import duckdb
import numpy
import pandas
import polars
import pyarrow as pa
import pytest

import tracespool
from tests.clients.python.helpers import ENDLESS, counting
from tracespool import _connection, _spool, _stream

BIG = 2**63 - 1
TYPES = f"""
    SELECT 1 AS whole, {BIG} AS sparse, 0.5 AS real, 'é' AS text, x'00' AS blob, NULL AS none
    UNION ALL SELECT 2, NULL, NULL, NULL, NULL, NULL"""
VALUES = {
    "whole": [1, 2],
    "sparse": [BIG, None],
    "real": [0.5, None],
    "text": ["é", None],
    "blob": [b"\0", None],
    "none": [None, None],
}
WIDE = "n, hex(zeroblob(500)) AS wide"


def test_a_row_is_a_tuple_with_names(trace):
    (row,) = trace.query('SELECT 1 AS count, 2 AS count, 3 AS "a b", 4 AS __len__, 5 AS _fields')
    assert (row, row.count, getattr(row, "a b"), len(row)) == ((1, 2, 3, 4, 5), 1, 3, 5)
    assert row._asdict() == {"count": 1, "a b": 3, "__len__": 4, "_fields": 5}
    assert repr(pickle.loads(pickle.dumps(row))).startswith("Row(count=1, count=2, a b=3")


def test_parameters(trace):
    given = [True, numpy.int64(BIG), numpy.float32(0.5), bytearray(b"\0"), "\udcff"]
    assert list(trace.query("SELECT ?, ?, ?, ?, ?", given)) == [(1, BIG, 0.5, b"\0", "\udcff")]
    with pytest.raises(OverflowError):
        trace.query("SELECT ?", [BIG + 1])
    with pytest.raises(ValueError, match="64 MiB"):
        trace.query("SELECT ?", [bytes(64 << 20)])
    for wrong in ([[1]], "text"):
        with pytest.raises(TypeError):
            trace.query("SELECT ?", wrong)


def test_arrow_types(trace):
    table = trace.query(TYPES).to_arrow()
    table.validate(full=True)
    assert table.to_pydict() == VALUES
    names = ["int64", "int64", "double", "large_string", "large_binary", "null"]
    assert [str(each) for each in table.schema.types] == names


def test_pandas_types(trace):
    frame = trace.query(TYPES).to_pandas()
    assert [str(each) for each in frame.dtypes[:3]] == ["int64", "Int64", "float64"]
    assert frame.text.dtype == pandas.Series(["é"]).dtype
    assert frame.astype(object).where(frame.notna(), None).to_dict("list") == VALUES


def test_a_frame_can_be_changed(trace):
    frame = trace.query("SELECT 1 AS a, 0.5 AS b").to_pandas()
    frame.loc[0, "a"], frame.loc[0, "b"] = 2, 1.5
    assert frame.to_dict("list") == {"a": [2], "b": [1.5]}


def test_polars_types(trace):
    frame = trace.query(TYPES).to_polars()
    assert frame.to_dict(as_series=False) == VALUES
    assert frame.dtypes[1:5] == [polars.Int64, polars.Float64, polars.String, polars.Binary]


@pytest.mark.parametrize("way", ["to_arrow", "to_pandas", "to_polars"])
def test_empty_results_and_repeated_names(trace, way):
    empty = getattr(trace.query("SELECT ts AS a, dur AS a, name AS a_1 FROM slice WHERE 0"), way)()
    assert empty.shape == (0, 3)
    assert list(getattr(empty, "column_names", empty.columns)) == ["a", "a_2", "a_1"]
    assert getattr(trace.query("DROP VIEW IF EXISTS absent"), way)().shape == (0, 0)


@pytest.mark.parametrize("rows_between", [0, 3000], ids=["in one batch", "far apart"])
@pytest.mark.parametrize(
    ("first", "last", "in_arrow", "in_pandas"),
    [
        ("1", "0.5", [1.0, 0.5], [1.0, 0.5]),
        (BIG, "0.5", [{"integer": BIG, "real": None}, {"integer": None, "real": 0.5}], [BIG, 0.5]),
        ("'1'", "1", [{"integer": None, "text": "1"}, {"integer": 1, "text": None}], ["1", 1]),
        ("''", "x''", [{"text": "", "blob": None}, {"text": None, "blob": b""}], ["", b""]),
        ("'é'", "CAST(x'ff' AS TEXT)", ["é".encode(), b"\xff"], ["é", "\udcff"]),
    ],
)
def test_a_mixed_column_loses_nothing(trace, first, last, in_arrow, in_pandas, rows_between):
    mixed = f"CASE n WHEN 0 THEN {first} WHEN {rows_between + 2} THEN {last} END AS mixed"
    sql = counting(rows_between + 3, f"{mixed}, {WIDE}")
    expected = [in_arrow[0], *[None] * (rows_between + 1), in_arrow[1]]
    assert trace.query(sql).to_arrow()["mixed"].to_pylist() == expected
    assert trace.query(sql).to_polars()["mixed"].to_list() == expected
    assert pa.table(trace.query(sql))["mixed"].to_pylist() == expected
    cells = trace.query(sql).to_pandas().mixed.dropna().tolist()
    assert [(type(cell), cell) for cell in cells] == [(type(cell), cell) for cell in in_pandas]


def test_batches_and_streams_come_while_the_query_runs(trace):
    sql = f"{ENDLESS} SELECT {WIDE} FROM c"
    for batches in (
        trace.query(sql).batches,
        lambda: pa.RecordBatchReader.from_stream(trace.query(sql)),
    ):
        numbers = pa.Table.from_batches(islice(batches(), 8))["n"].to_pylist()
        assert numbers == list(range(len(numbers))) != []


def test_duckdb_reads_a_result(trace):
    rows = trace.query(counting(20_000, WIDE))  # noqa: F841
    assert duckdb.sql("SELECT count(*), sum(n) FROM rows").fetchall() == [(20_000, 199_990_000)]
    with pytest.raises(Exception, match="only once"):
        duckdb.sql("SELECT count(*) FROM rows").fetchall()


def test_a_stream_waits_to_learn_a_type(trace):
    table = pa.table(trace.query(counting(30_000, f"iif(n = 29999, 'late', NULL) AS a, {WIDE}")))
    assert table["a"].drop_null().to_pylist() == ["late"]
    assert table["n"].to_pylist() == list(range(30_000))


@pytest.mark.parametrize(
    ("column", "message"),
    [("iif(n = 9999, 0.5, 1) AS a", "a began as int64"), (f"abs(-{BIG} - (n = 9999))", "overflow")],
)
def test_a_stream_that_cannot_go_on_fails(trace, monkeypatch, column, message):
    monkeypatch.setattr(_stream, "_LEAST_READ_AHEAD", 1)
    reader = pa.RecordBatchReader.from_stream(trace.query(counting(10_000, f"{column}, {WIDE}")))
    with pytest.raises(pa.ArrowException, match=message):
        reader.read_all()


def test_a_result_is_read_once(trace):
    result = trace.query("SELECT 1")
    assert list(result) == [(1,)]
    for again in (result.__iter__, result.to_pandas, result.batches, result.__arrow_c_stream__):
        with pytest.raises(tracespool.Error, match="only once"):
            again()


def test_a_notebook_shows_a_table_of_text(trace):
    result = trace.query("SELECT '<b>' || CAST(x'ff' AS TEXT) AS \"<i>\", NULL AS b")
    page = result._repr_html_()
    assert "<th>&lt;i&gt;</th>" in page and "<td>&lt;b&gt;\\udcff</td>" in page
    assert page.endswith("<p>1 row</p>") and len(list(result)) == 1
    assert trace.query(counting(100))._repr_html_().endswith("<p>The first 20 rows</p>")


def test_a_query_inside_a_loop_over_another(target, monkeypatch):
    monkeypatch.setattr(_spool, "_MEMORY_LIMIT", 3 << 20)
    with tracespool.open(target.address) as trace:
        seen = []
        for row in trace.query(counting(12_000, WIDE)):
            seen.append(row.n)
            if row.n % 4000 == 0:
                assert list(trace.query("SELECT ?", [row.n])) == [(row.n,)]
        assert seen == list(range(12_000))


def test_too_much_to_set_aside_cancels_the_earlier_query(trace, monkeypatch):
    monkeypatch.setattr(_connection, "_SET_ASIDE_LIMIT", 4 << 20)
    earlier = trace.query(f"{ENDLESS} SELECT {WIDE} FROM c")
    assert list(trace.query("SELECT 1")) == [(1,)]
    with pytest.raises(tracespool.CancelledError, match="later query"):
        earlier.to_arrow()


def test_threads_share_a_trace(trace):
    sums = {}

    def add_up(count):
        sums[count] = sum(row.n for row in trace.query(counting(count, WIDE)))

    threads = [threading.Thread(target=add_up, args=[count]) for count in range(3000, 3004)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert sums == {count: sum(range(count)) for count in range(3000, 3004)}
