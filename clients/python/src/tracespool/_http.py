"""The transport to a daemon that listens: one POST for each request, in a session of its own."""

import io
import socket
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import urllib3
from urllib3.connection import HTTPConnection
from urllib3.exceptions import HTTPError

from tracespool._errors import TransportError
from tracespool._protocol import RESTORE_REQUEST

_CONNECT_S, _ASIDE_S = 30, 3
# Without these, a read from a server that has lost power or its network would never end.
_KEEP_ALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), seconds)
    for name, seconds in [("TCP_KEEPIDLE", 30), ("TCP_KEEPINTVL", 5)]
    if hasattr(socket, name)
]


class _Body(io.RawIOBase):
    """Gives what has come so far, where the response's own `read` waits for all that was asked."""

    def __init__(self, response: urllib3.BaseHTTPResponse) -> None:
        self._response = response

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._response.read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class HttpTransport:
    def __init__(self, url: str, token: str | None, ca_file: str | None) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise ValueError("a token must be printable ASCII")
        self._url = url
        self._headers = {
            **urllib3.make_headers(accept_encoding=True),
            **({"Authorization": f"Bearer {token}"} if token else {}),
            "Content-Type": "application/x-protobuf",
            "X-Tracespool-Session": uuid.uuid4().hex,
        }
        options = [*HTTPConnection.default_socket_options, *_KEEP_ALIVE]
        self._pool = urllib3.PoolManager(maxsize=2, ca_certs=ca_file, socket_options=options)
        self._response: urllib3.BaseHTTPResponse | None = None
        self._has_session = self._is_closed = False

    @contextmanager
    def exchange(self, request: bytes) -> Iterator[IO[bytes]]:
        try:
            timeout = urllib3.Timeout(connect=_CONNECT_S, read=None)
            with self._post(request, timeout) as self._response:
                self._has_session = True
                if self._is_closed:  # Before there was a response to hang up on.
                    raise EOFError
                yield io.BufferedReader(_Body(self._response), 64 << 10)
                self._response.drain_conn()  # So that the socket serves the next request.
        except (HTTPError, OSError, EOFError, ValueError) as error:
            raise TransportError(f"{self._url}: {error}") from None
        finally:
            self._response = None

    def cancel(self, request: bytes) -> None:
        if not self._send_aside(request):
            self._hang_up()

    def close(self) -> None:
        self._is_closed = True
        self._hang_up()
        if self._has_session:
            self._send_aside(RESTORE_REQUEST)  # That ends the session.
        self._pool.clear()

    @contextmanager
    def _post(self, frame: bytes, timeout: urllib3.Timeout) -> Iterator[urllib3.BaseHTTPResponse]:
        """It follows no redirect, so the token goes nowhere else."""
        response = self._pool.request(
            "POST",
            f"{self._url}/rpc",
            body=frame,
            headers=self._headers,
            timeout=timeout,
            retries=False,
            redirect=False,
            preload_content=False,
        )
        try:
            if response.status != 200:
                words = response.read(1000).decode(errors="replace").strip()
                raise TransportError(f"{self._url}: HTTP status {response.status}: {words}")
            yield response
        finally:
            response.close()
            response.release_conn()

    def _send_aside(self, request: bytes) -> bool:
        timeout = urllib3.Timeout(total=_ASIDE_S)
        with suppress(HTTPError, TransportError), self._post(request, timeout) as response:
            response.read()
            return True
        return False

    def _hang_up(self) -> None:
        """The daemon stops the query of a client that leaves."""
        response = self._response
        with suppress(AttributeError, OSError, RuntimeError):  # It has just ended.
            if response and response.connection:
                socket.socket.shutdown(response.connection.sock, socket.SHUT_RDWR)  # type: ignore[attr-defined]
