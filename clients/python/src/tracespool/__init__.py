"""Queries traces with SQL, and reads the rows while the daemon is still producing them.

with tracespool.open("trace.json") as trace:
    for row in trace.query("SELECT ts, name FROM slice WHERE dur > ?", [1000]):
        print(row.ts, row.name)
    frame = trace.query("SELECT * FROM slice").to_pandas()
"""

from tracespool._batch import BatchResult, batch
from tracespool._errors import CancelledError, Error, LoadError, QueryError, TransportError
from tracespool._result import Result
from tracespool._row import Row
from tracespool._trace import Trace, open

__all__ = [
    "BatchResult",
    "CancelledError",
    "Error",
    "LoadError",
    "QueryError",
    "Result",
    "Row",
    "Trace",
    "TransportError",
    "batch",
    "open",
]
