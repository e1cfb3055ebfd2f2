"""Requests take turns on a transport, which only this module's two threads touch.

The pump sends each request and queues its replies. The steward sends cancels, and closes. A caller
only waits on a condition, so Ctrl-C reaches it on every system and cannot cut a frame in two. To
cancel or to abandon takes no lock, so a finalizer may do it in any thread.
"""

import atexit
import itertools
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import IO, Protocol

from tracespool import _protocol
from tracespool._errors import CancelledError, Error
from tracespool._spool import Spool

_READ_AHEAD = 2 << 20
_SET_ASIDE_LIMIT = 1 << 30
_SIGNAL_CHECK_S = 0.1  # On Windows, Ctrl-C does not end a wait.
_CANCEL_AGAIN_S = 0.5  # A cancel can overtake its query.


class Transport(Protocol):
    def exchange(self, request: bytes) -> AbstractContextManager[IO[bytes]]:
        """Sends a frame and gives the replies. Any failure inside it leaves as an `Error`."""

    def cancel(self, request: bytes) -> None:
        """Tries to send a frame during another thread's exchange."""

    def close(self) -> None:
        """Also ends another thread's exchange."""


class Exchange:
    """One request and its replies."""

    def __init__(self, connection: "Connection", request: bytes, query_id: int) -> None:
        self.request, self.query_id = request, query_id
        self.columns: tuple[str, ...] = ()
        self.payloads = Spool()
        self.payload_count = 0
        self.has_ended = False
        self.error: Error | None = None  # It follows the payloads.
        self.why_cancelled = ""
        self._connection = connection

    def take(self) -> bytes | None:
        """Waits for the next payload, and gives None after the last."""
        changed = self._connection.changed
        with changed:
            while not (self.payloads or self.has_ended or self.why_cancelled):
                changed.wait(_SIGNAL_CHECK_S)
            if self.why_cancelled:
                raise CancelledError(self.why_cancelled)
            if self.payloads:
                changed.notify_all()
                return self.payloads.take()
        if self.error:
            # A fresh one, since a traceback that is kept would keep the reader alive.
            raise type(self.error)(*self.error.args)
        return None

    @contextmanager
    def cancelled_by_failure(self) -> Iterator[None]:
        """For Ctrl-C above all, whose traceback keeps the reader alive at a prompt."""
        try:
            yield
        except BaseException:
            self.cancel()
            raise

    @property
    def is_whole_in_one(self) -> bool:
        return self.has_ended and not self.error and self.payload_count <= 1

    def cancel(self, why: str = "the query was cancelled") -> None:
        self.why_cancelled = self.why_cancelled or why
        if not self.has_ended:
            self._connection.orders.put("cancel")


class Connection:
    def __init__(self, transport: Transport) -> None:
        self.changed = threading.Condition()
        self.orders: SimpleQueue[str] = SimpleQueue()  # For the steward.
        self._transport = transport
        self._ids = itertools.count(1)
        self._turns: deque[Exchange] = deque()  # The first is the pump's.
        self._is_closed = False
        self._steward = threading.Thread(target=self._obey, name="tracespool-steward", daemon=True)
        self._steward.start()
        threading.Thread(target=self._pump, name="tracespool-pump", daemon=True).start()
        atexit.register(self.close)

    def open(self) -> Exchange:
        return self._enqueue(Exchange(self, _protocol.OPEN_REQUEST, 0))

    def query(self, arguments: bytes) -> Exchange:
        query_id = next(self._ids)
        return self._enqueue(Exchange(self, _protocol.query_request(arguments, query_id), query_id))

    def abandon(self) -> None:
        """Closes without waiting."""
        self.orders.put("close")

    def close(self) -> None:
        self.abandon()
        self._steward.join()

    def _enqueue(self, exchange: Exchange) -> Exchange:
        with self.changed:
            if self._is_closed or not self._steward.is_alive():  # A fork keeps no threads.
                raise Error("the trace is closed, or belongs to another process")
            self._turns.append(exchange)
            self.changed.notify_all()
        return exchange

    def _pump(self) -> None:
        while self._await_turn():
            self._run(self._turns[0])
            with self.changed:
                self._turns.popleft()

    def _await_turn(self) -> bool:
        with self.changed:
            self.changed.wait_for(lambda: self._turns or self._is_closed)
            return not self._is_closed

    def _run(self, exchange: Exchange) -> None:
        if exchange.why_cancelled:
            return
        try:
            with self._transport.exchange(exchange.request) as replies:
                while not (reply := _protocol.read_reply(replies)).is_last:
                    self._deliver(exchange, reply)
        except Exception as error:  # Whatever it is, the reader must not wait for ever.
            failure = error if isinstance(error, Error) else Error(repr(error))
            reply = _protocol.Reply(True, failure.with_traceback(None), None)
        self._deliver(exchange, reply)

    def _deliver(self, exchange: Exchange, reply: _protocol.Reply) -> None:
        """A slow reader slows its query, unless another waits: then its rows are set aside."""
        with self.changed:
            while not (exchange.why_cancelled or exchange.has_ended or reply.is_last):
                if exchange.payloads.size < _READ_AHEAD or len(self._turns) > 1:
                    break
                self.changed.wait()
            if exchange.has_ended:
                return
            exchange.columns = exchange.columns or reply.columns
            exchange.payload_count += bool(reply.payload)
            if exchange.payloads.size > _SET_ASIDE_LIMIT:
                exchange.cancel("a later query cancelled this one, which had over 1 GiB unread")
            if exchange.why_cancelled:
                exchange.payloads = Spool()
            elif reply.payload:
                try:
                    exchange.payloads.put(reply.payload)
                except OSError as error:
                    exchange.cancel(f"cannot set unread rows aside for a later query: {error}")
            exchange.error, exchange.has_ended = reply.error, reply.is_last
            self.changed.notify_all()

    def _obey(self) -> None:
        unwanted = 0
        while True:
            with suppress(Empty):
                if self.orders.get(timeout=_CANCEL_AGAIN_S if unwanted else None) == "close":
                    break
            if unwanted := self._unwanted_query():
                self._transport.cancel(_protocol.cancel_request(unwanted))
        with self.changed:
            self._is_closed = True
            for exchange in self._turns:
                if not exchange.has_ended:
                    exchange.error = CancelledError("the trace was closed")
                    exchange.has_ended = True
            self.changed.notify_all()
        self._transport.close()
        atexit.unregister(self.close)

    def _unwanted_query(self) -> int:
        """The id of the pump's query if it has been cancelled, or else 0."""
        with self.changed:
            self.changed.notify_all()
            return self._turns[0].query_id if self._turns and self._turns[0].why_cancelled else 0
