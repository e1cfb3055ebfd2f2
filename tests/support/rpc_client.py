"""A client of the RPC protocol for tests, over the real binary's pipes and sockets.

with Stdio(path) as client:
    assert client.query("SELECT 1").rows == [(1,)]

with Daemon(path) as daemon, daemon.websocket() as client: ...

Messages are dicts keyed by field number, so the client shares no schema with the daemon.
"""

import http.client
import os
import re
import signal
import socket
import ssl
import struct
import subprocess
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import IO, Any, TypeVar

from tests.support import protobuf
from tests.support.shell import BINARY, TIMEOUT_S, Value

Fields = defaultdict[int, list[Any]]
"""A message: the values of each field, as integers or undecoded bytes."""

STOP_SIGNAL = signal.SIGINT if BINARY.endswith("under-wine") else signal.SIGTERM

_Closing = TypeVar("_Closing", bound="Closing")


class Method(IntEnum):
    APPEND = 1
    FINALIZE = 2
    QUERY = 3
    RESTORE = 7
    STATUS = 10
    RESET = 11
    STATEMENT = 20
    CANCEL = 1000
    LIST_CAPTURES = 1001
    OPEN = 1002
    PROGRESS = 1003


class Stop(IntEnum):
    CANCELLED = 1
    TIMED_OUT = 2
    OUT_OF_MEMORY = 3
    DAEMON_STOPPING = 4


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """The value, and where it ends."""
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def parse(data: bytes) -> Fields:
    fields: Fields = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = read_varint(data, at)
        number, at = (8, at) if tag & 7 == 1 else read_varint(data, at)
        if tag & 7 == 0:
            fields[tag >> 3].append(number)
        else:
            fields[tag >> 3].append(data[at : at + number])
            at += number
    assert at == len(data), "the message is cut"
    return fields


def text(fields: Fields, number: int) -> str | None:
    return str(fields[number][-1].decode()) if fields[number] else None


def frame(
    method: int, arguments: Mapping[int, protobuf.Value] | None = None, seq: int = 0
) -> bytes:
    return protobuf.field(1, {1: seq, 2: method, **(arguments or {})})


def query_frame(sql: str, query_id: int | None = None) -> bytes:
    return frame(Method.QUERY, {103: {1: sql, 1001: query_id}})


def cancel_frame(query_id: int | None = None) -> bytes:
    return frame(Method.CANCEL, {1100: {1: query_id}})


def _integers(data: bytes) -> Iterator[int]:
    at = 0
    while at < len(data):
        value, at = read_varint(data, at)
        yield value - (value >> 63 << 64)


def batch_cells(batch: bytes) -> list[Value]:
    fields = parse(batch)
    strings = b"".join(fields[5]).decode(errors="surrogateescape").split("\0")
    values: dict[int, Iterator[Value]] = {
        2: _integers(b"".join(fields[2])),
        3: (real for (real,) in struct.iter_unpack("<d", b"".join(fields[3]))),
        4: iter(strings[:-1]),
        5: iter(fields[4]),
    }
    return [None if kind == 1 else next(values[kind]) for kind in b"".join(fields[1])]


@dataclass(frozen=True)
class Answer:
    """The QueryResult messages of one query."""

    results: list[bytes]

    @property
    def merged(self) -> Fields:
        return parse(b"".join(self.results))

    @property
    def columns(self) -> list[str]:
        return [name.decode() for name in self.merged[1]]

    @property
    def error(self) -> str | None:
        return text(self.merged, 2)

    @property
    def stop_reason(self) -> Stop | None:
        return next(map(Stop, self.merged[1000]), None)

    @property
    def batches(self) -> list[bytes]:
        return self.merged[3]

    @property
    def is_complete(self) -> bool:
        return any(parse(parse(self.results[-1])[3][-1])[6])

    @property
    def rows(self) -> list[tuple[Value, ...]]:
        """Of a query that succeeded."""
        assert self.error is None and self.is_complete, self.error
        width = len(self.columns)
        rows: list[tuple[Value, ...]] = []
        for cells in filter(None, map(batch_cells, self.batches)):
            assert len(cells) % width == 0, "a batch holds part of a row"
            rows += (tuple(cells[i : i + width]) for i in range(0, len(cells), width))
        return rows


class Closing:
    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self: _Closing) -> _Closing:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Client(Closing):
    """The methods, over any transport of the framed stream."""

    def send(self, data: bytes) -> None:
        raise NotImplementedError

    def read(self, size: int) -> bytes:
        """Fewer bytes only at the end of the stream."""
        raise NotImplementedError

    def receive(self) -> Fields:
        """The next reply's envelope. Raises EOFError at the end of the stream."""
        head = self.read(2)
        while len(head) >= 2 and head[-1] >= 0x80:
            head += self.read(1)
        if not head:
            raise EOFError
        assert head[0] == 0x0A
        return parse(self.read(read_varint(head, 1)[0]))

    def call(self, method: int, arguments: Mapping[int, protobuf.Value] | None = None) -> Fields:
        self.send(frame(method, arguments))
        return self.receive()

    def receive_answer(self) -> Answer:
        answer = Answer(self.receive()[203])
        while not answer.is_complete:
            answer.results.extend(self.receive()[203])
        return answer

    def query(self, sql: str) -> Answer:
        self.send(query_frame(sql))
        return self.receive_answer()

    def append(self, chunk: bytes) -> str | None:
        """The error, if there is one."""
        return text(parse(self.call(Method.APPEND, {101: chunk})[201][0]), 2)

    def finalize(self) -> str | None:
        """The error, if there is one."""
        return text(parse(self.call(Method.FINALIZE)[212][0]), 1)

    def load(self, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            assert (error := self.append(chunk)) is None, error
        assert (error := self.finalize()) is None, error

    def status(self) -> Fields:
        return parse(self.call(Method.STATUS)[210][0])


class Child(Closing):
    """A process of the binary. It is killed if it outlives the timeout, so no read hangs."""

    def __init__(
        self, *arguments: str | Path, launcher: Sequence[str] = (), lifetime_s: float = TIMEOUT_S
    ) -> None:
        """`launcher` is a command that turns into the binary, such as `env`."""
        pipe = subprocess.PIPE
        command = [*launcher, BINARY, *arguments]
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        assert self.process.stdin and self.process.stdout and self.process.stderr
        self.stdin: IO[bytes] = self.process.stdin
        self.stdout: IO[bytes] = self.process.stdout
        self.stderr: IO[bytes] = self.process.stderr
        self._watchdog = threading.Timer(lifetime_s, self.process.kill)
        self._watchdog.daemon = True
        self._watchdog.start()

    def resident_kb(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0])

    def thread_count(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/task"))

    def cpu_s(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def stop(self) -> str:
        """Sends a signal that must end it cleanly, and returns the rest of its standard error."""
        self.process.send_signal(STOP_SIGNAL)
        log = self.stderr.read().decode(errors="replace")
        assert self.process.wait() == 0 and "Sanitizer" not in log, log
        return log

    def close(self) -> None:
        self._watchdog.cancel()
        with self.process:
            self.process.kill()
            log = self.stderr.read().decode(errors="replace")
        assert "Sanitizer" not in log and "runtime error:" not in log, log
        assert self.process.returncode in (0, 1, -9), log


class Stdio(Child, Client):
    def __init__(self, *arguments: str | Path) -> None:
        super().__init__("--stdiod", *arguments)

    def send(self, data: bytes) -> None:
        self.stdin.write(data)
        self.stdin.flush()

    def read(self, size: int) -> bytes:
        return self.stdout.read(size)


class Http(Client):
    """One keep-alive connection: the framed stream over /rpc, and the plain routes."""

    def __init__(
        self,
        host: str,
        port: int,
        headers: Mapping[str, str],
        prefix: str = "",
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.connection = (
            http.client.HTTPSConnection(host, port, timeout=TIMEOUT_S, context=tls)
            if tls
            else http.client.HTTPConnection(host, port, timeout=TIMEOUT_S)
        )
        self.headers, self.prefix = headers, prefix
        self.response: http.client.HTTPResponse | None = None

    def request(
        self, path: str, body: bytes | Iterable[bytes] = b"", method: str = "POST"
    ) -> http.client.HTTPResponse:
        if self.response:
            self.response.read()
        self.connection.request(method, self.prefix + path, body, self.headers)
        self.response = self.connection.getresponse()
        return self.response

    def plain_query(self, sql: str) -> Answer:
        return Answer([self.request("/query", protobuf.field(1, sql)).read()])

    def send(self, data: bytes) -> None:
        assert self.request("/rpc", data).status == 200

    def read(self, size: int) -> bytes:
        assert self.response
        return self.response.read(size)

    def close(self) -> None:
        if self.response:
            self.response.close()
        self.connection.close()


class WebSocket(Client):
    BINARY, CLOSE, PING, PONG = 2, 8, 9, 10

    def __init__(
        self,
        host: str,
        port: int,
        origin: str | None,
        path: str = "/websocket",
        headers: Mapping[str, str] | None = None,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.socket = socket.create_connection((host, port), TIMEOUT_S)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=host)
        self._input = self.socket.makefile("rb")
        self._unread = b""
        handshake = {
            "Host": "localhost",
            "Origin": origin,
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
            **(headers or {}),
        }
        lines = "".join(f"{name}: {value}\r\n" for name, value in handshake.items() if value)
        self.socket.sendall(f"GET {path} HTTP/1.1\r\n{lines}\r\n".encode())
        self.http_status = int(self._input.readline().split()[1])
        self.http_headers = http.client.parse_headers(self._input)

    def send_frame(self, opcode: int, payload: bytes, final: bool = True) -> None:
        size, mask = len(payload), b"\x11\x22\x33\x44"
        if size < 126:
            length = bytes([0x80 | size])
        else:
            length = (
                struct.pack("!BH", 0xFE, size) if size < 65536 else struct.pack("!BQ", 0xFF, size)
            )
        masked = bytes(byte ^ mask[i % 4] for i, byte in enumerate(payload))
        self.socket.sendall(bytes([final << 7 | opcode]) + length + mask + masked)

    def receive_frame(self) -> tuple[int, bytes]:
        """The opcode and the payload."""
        if len(head := self._input.read(2)) < 2:
            raise EOFError
        first, size = head
        if size >= 126:
            size = int.from_bytes(self._input.read(2 if size == 126 else 8), "big")
        return first & 0x0F, self._input.read(size)

    def send(self, data: bytes) -> None:
        self.send_frame(self.BINARY, data)

    def read(self, size: int) -> bytes:
        while len(self._unread) < size:
            opcode, payload = self.receive_frame()
            if opcode != self.BINARY:
                break
            self._unread += payload
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def close(self) -> None:
        self._input.close()
        self.socket.close()


class Daemon(Child):
    """An HTTP daemon on a free port, which is listening by the time that this returns."""

    def __init__(
        self, *arguments: str | Path, launcher: Sequence[str] = (), lifetime_s: float = TIMEOUT_S
    ) -> None:
        super().__init__(
            "--httpd", "--http-port", "0", *arguments, launcher=launcher, lifetime_s=lifetime_s
        )
        line = self.stderr.readline().decode()
        found = re.fullmatch(r"Listening on (https?)://\[?(.+?)\]?:(\d+)\n", line)
        assert found, line
        self.host, self.port = found[2], int(found[3])
        self.origin = f"{found[1]}://localhost:{self.port}"

    def connect(self) -> socket.socket:
        return socket.create_connection((self.host, self.port), TIMEOUT_S)

    def http(self, session: str | None = None, origin: str | None = None, prefix: str = "") -> Http:
        given = {"X-Tracespool-Session": session, "Origin": origin}
        headers = {name: value for name, value in given.items() if value is not None}
        return Http(self.host, self.port, headers, prefix)

    def websocket(self, prefix: str = "") -> WebSocket:
        client = WebSocket(self.host, self.port, self.origin, prefix + "/websocket")
        assert client.http_status == 101
        return client

    def metric(self, name: str) -> float:
        """A figure of /metrics, by its name after `tracespool_`, with its labels."""
        with self.http() as client:
            lines = client.request("/metrics", method="GET").read().decode().splitlines()
        return float(dict(line.rsplit(" ", 1) for line in lines)[f"tracespool_{name}"])
