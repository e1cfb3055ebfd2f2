from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING

from tracespool import _display
from tracespool._connection import Exchange
from tracespool._errors import Error
from tracespool._native import read_cells
from tracespool._row import Row, row_type

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from tracespool._columns import Chunk
    from tracespool._stream import ReadAhead


class Result:
    """The rows of a query, which the daemon produces while they are read.

    Read it once, in any one of its ways. Dropping it or its reader cancels the query.
    """

    def __init__(self, exchange: Exchange, owner: object) -> None:
        self._exchange = exchange
        self._owner = owner  # The trace stays open for as long as its result is in use.
        self._is_taken = False
        self._read_ahead: ReadAhead | None = None
        with exchange.cancelled_by_failure():
            self._first_batch = exchange.take()
        self.columns: tuple[str, ...] = exchange.columns
        """The names of the columns, as the query gave them."""

    def __del__(self) -> None:
        self.cancel()

    def cancel(self) -> None:
        """Stops the query. Any thread may call this, and the reader raises CancelledError."""
        self._exchange.cancel()

    def __iter__(self) -> Iterator[Row]:
        self._take()
        return chain.from_iterable(map(self._rows, self._read()))

    def batches(self) -> Iterator["pyarrow.RecordBatch"]:
        """Yields rows as they come. Each batch has the types of its own values."""
        from tracespool import _columns

        self._take()
        chunks = (_columns.decode([batch], len(self.columns)) for batch in self._read())
        return (_columns.to_arrow(self.columns, [chunk]).to_batches()[0] for chunk in chunks)

    def to_arrow(self) -> "pyarrow.Table":
        from tracespool import _columns

        return _columns.to_arrow(self.columns, [self._chunk()])

    def to_pandas(self) -> "pandas.DataFrame":
        from tracespool import _columns

        return _columns.to_pandas(self.columns, [self._chunk()])

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A consumer may ask several times, as DuckDB does, and read one of the streams."""
        import pyarrow

        from tracespool._stream import ReadAhead

        if not self._read_ahead:
            self._take()
            first = [self._first_batch] if self._first_batch else []
            with self._exchange.cancelled_by_failure():
                self._read_ahead = ReadAhead(self.columns, chain(first, _batches(self._exchange)))
        reader = pyarrow.RecordBatchReader.from_batches(self._read_ahead.schema, self._stream())
        return reader.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"<tracespool.Result of {', '.join(self.columns) or 'no columns'}>"

    def _repr_html_(self) -> str:
        """Shows the start of the first batch, so it neither waits nor uses up the result."""
        first = list(self._rows(self._first_batch)) if self._first_batch else []
        shown = first[: _display.SHOWN_ROWS]
        is_all = len(first) == len(shown) and self._exchange.is_whole_in_one
        count = f"{len(shown)} row{'' if len(shown) == 1 else 's'}"
        return _display.html_table(self.columns, shown, count if is_all else f"The first {count}")

    def _take(self) -> None:
        if self._is_taken:
            raise Error("a result can be read only once: keep its list or frame, or query again")
        self._is_taken = True

    def _read(self) -> Generator[bytes, None, None]:
        try:
            yield from [self._first_batch] if self._first_batch else []
            yield from _batches(self._exchange)
        finally:
            self.cancel()

    def _rows(self, batch: bytes) -> Iterator[Row]:
        cells = iter(read_cells(batch, len(self.columns)))
        return map(row_type(self.columns), zip(*[cells] * len(self.columns), strict=False))

    def _chunk(self) -> "Chunk":
        from tracespool import _columns

        self._take()
        with closing(self._read()) as batches:
            return _columns.decode(batches, len(self.columns))

    def _stream(self) -> Iterator["pyarrow.RecordBatch"]:
        read_ahead, self._read_ahead = self._read_ahead, None
        if not read_ahead:
            self._take()
            return
        try:
            yield from read_ahead.record_batches()
        finally:
            self.cancel()


def _batches(exchange: Exchange) -> Iterator[bytes]:
    return iter(exchange.take, None)
