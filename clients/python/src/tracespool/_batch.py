"""One query over many traces. Each trace has a daemon process of its own, so threads drive them."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from tracespool import _address, _display, _protocol
from tracespool._address import Address, Options
from tracespool._connection import Connection
from tracespool._errors import Error, QueryError, TransportError
from tracespool._result import Result
from tracespool._trace import load

if TYPE_CHECKING:
    import distributed
    import pandas
    from typing_extensions import Unpack

    from tracespool._columns import Chunk

    _Answer = tuple[tuple[str, ...], Chunk]
    _Outcome = Callable[[], _Answer | Error]
    """Waits for one trace's task."""


class BatchResult(NamedTuple):
    frame: "pandas.DataFrame"
    """The rows of the traces that succeeded, in their order, after a column `trace`."""
    errors: dict[str, Error]
    """Why each of the others has no rows in the frame."""


def batch(
    traces: Iterable[Address],
    sql: str,
    parameters: _protocol.Parameters = (),
    *,
    client: "distributed.Client | None" = None,
    workers: int | None = None,
    progress: _display.Progress = True,
    **options: "Unpack[Options]",
) -> BatchResult:
    """Runs a query on each trace: here, `workers` at a time (one per core), or by a Dask `client`.

    An address is opened where its task runs. The other arguments are those of `open` and `query`.
    """
    import pandas

    from tracespool import _columns

    if isinstance(traces, str | os.PathLike):
        raise TypeError("traces must be a list of addresses")
    _address.check(options)
    addresses = list(dict.fromkeys(os.fspath(trace) for trace in traces))
    task = partial(_query_trace, _protocol.query_arguments(sql, parameters), options)
    run = _on_dask(client, task, addresses) if client else _locally(workers, task, addresses)

    columns: tuple[str, ...] | None = None
    chunks: list[Chunk] = []
    row_counts, errors = {}, {}
    with run as outcomes, _display.reporter(progress, f"{len(addresses)} traces") as report:
        for done, (address, outcome) in enumerate(zip(addresses, outcomes, strict=True), 1):
            answer = _await(outcome)
            if isinstance(answer, Error):
                errors[address] = answer
            elif columns not in (None, answer[0]):
                errors[address] = QueryError(f"its columns are {answer[0]}, and not {columns}")
            else:
                columns, chunk = answer
                chunks.append(_columns.Chunk(chunk.row_count, [{}, *chunk.columns]))
                row_counts[address] = chunk.row_count
            report(done / len(addresses))

    if errors:
        address, error = next(iter(errors.items()))
        first = address.partition("?token=")[0], error
        message = "%d of %d traces failed. The first is %s: %s"
        logging.getLogger("tracespool").warning(message, len(errors), len(addresses), *first)
    frame = _columns.to_pandas(("trace", *(columns or ())), chunks)
    names = pandas.CategoricalIndex(list(row_counts), categories=list(row_counts))
    frame["trace"] = names.repeat(list(row_counts.values())).array
    return BatchResult(frame, errors)


def _query_trace(
    arguments: bytes,
    options: Options,
    address: str,
    on_connect: Callable[[Connection], None] = lambda connection: None,
) -> "_Answer | Error":
    """Raises only what is worth another try elsewhere: the daemon may have died with its worker."""
    try:
        connection = Connection(_address.connect(address, options))
        on_connect(connection)
        with load(connection, progress=False) as trace:
            result = Result(connection.query(arguments), trace)
            return result.columns, result._chunk()
    except TransportError:
        raise
    except (Error, ValueError) as error:
        return error.with_traceback(None) if isinstance(error, Error) else Error(str(error))


def _await(outcome: "_Outcome") -> "_Answer | Error":
    try:
        return outcome()
    except TransportError as error:
        return error.with_traceback(None)


@contextmanager
def _locally(
    workers: int | None, task: Callable[..., Any], addresses: list[str]
) -> Iterator[list["_Outcome"]]:
    running: dict[int, Connection] = {}
    is_stopping = False

    def on_connect(connection: Connection) -> None:
        running[threading.get_ident()] = connection
        if is_stopping:
            connection.abandon()

    pool = ThreadPoolExecutor(workers or os.cpu_count(), "tracespool-batch")
    try:
        yield [pool.submit(task, address, on_connect).result for address in addresses]
    finally:  # After Ctrl-C, there are loads and queries to stop.
        is_stopping = True
        pool.shutdown(wait=False, cancel_futures=True)
        for connection in running.copy().values():
            connection.abandon()
        pool.shutdown()


@contextmanager
def _on_dask(
    client: Any, task: Callable[..., Any], addresses: list[str]
) -> Iterator[list["_Outcome"]]:
    """Dask runs a task again if its worker dies, and gives up on one that kills several."""
    from distributed import KilledWorker

    def outcome(future: Any) -> Any:
        try:
            return future.result()
        except KilledWorker as error:
            return TransportError(str(error))
        finally:
            future.release()

    futures = client.map(task, addresses, pure=False, retries=1)
    try:
        yield [partial(outcome, future) for future in futures]
    except BaseException:
        client.cancel(futures)
        raise
