"""Clients for stdio, HTTP and WebSocket that cost little, and much the same on each.

A reply is read into one reused buffer and never copied again. Only its envelope is parsed.
"""

import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import cast

from tests.support.rpc_client import WebSocket, batch_cells, parse, query_frame, read_varint
from tests.support.shell import Value

QUERY_RESULT, ERROR, BATCH, CELL_TYPES, IS_LAST = 203, 2, 3, 1, 6
LARGEST_REPLY = 1 << 20


@dataclass
class Timing:
    seconds: float = 0
    client_cpu_s: float = 0
    size: int = 0
    cell_count: int = 0
    cells: list[Value] = field(default_factory=list)


class Client:
    """The framed stream on a pipe. Subclasses cut it into the pieces of their transport."""

    def __init__(self, source: BufferedReader, send: Callable[[bytes], object]) -> None:
        self.source, self.send = source, send
        self.buffer = memoryview(bytearray(LARGEST_REPLY))
        self.left_in_piece = 0

    def request(self, frame: bytes) -> None:
        self.send(frame)

    def next_piece(self) -> int:
        """Passes over the transport's own bytes, and returns how many of the stream follow."""
        return 1 << 62

    def end_response(self) -> None:
        pass

    def read(self, size: int) -> bytes:
        """Borrowed until the next call."""
        done = 0
        while done < size:
            self.left_in_piece = self.left_in_piece or self.next_piece()
            count = self.source.readinto(self.buffer[done : min(size, done + self.left_in_piece)])
            if not count:
                raise EOFError("the reply was cut short")
            done += count
            self.left_in_piece -= count
        return cast(bytes, self.buffer[:size])

    def read_reply(self) -> bytes:
        head = bytes(self.read(2))
        while head[-1] >= 0x80:
            head += self.read(1)
        return self.read(read_varint(head, 1)[0])

    def query(self, sql: str, decode: bool = False) -> Timing:
        timing, batches, is_last = Timing(), [], False
        start, cpu = time.perf_counter(), time.process_time()
        self.request(query_frame(sql))
        while not is_last:
            reply = self.read_reply()
            timing.size += len(reply)
            result = parse(parse(reply)[QUERY_RESULT][0])
            if any(result[ERROR]):
                raise RuntimeError(bytes(result[ERROR][0]).decode())
            for batch in result[BATCH]:
                parts = parse(batch)
                timing.cell_count += sum(map(len, parts[CELL_TYPES]))
                is_last = any(parts[IS_LAST])
                if decode:
                    batches.append(bytes(batch))
        self.end_response()
        timing.seconds = time.perf_counter() - start
        timing.client_cpu_s = time.process_time() - cpu
        timing.cells = [cell for batch in batches for cell in batch_cells(batch)]
        return timing


class HttpClient(Client):
    def request(self, frame: bytes) -> None:
        head = b"POST /rpc HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(frame)
        self.send(head + frame)
        headers = b"".join(iter(self.source.readline, b"\r\n"))
        if b"chunked" not in headers:
            raise RuntimeError(f"not a stream: {headers!r}")

    def next_piece(self) -> int:
        return int(self.source.readline().strip() or self.source.readline(), 16)

    def end_response(self) -> None:
        if self.next_piece():
            raise RuntimeError("the response goes on after its last batch")
        self.source.readline()


class WebSocketClient(Client):
    def next_piece(self) -> int:
        size = self.source.read(2)[1]
        return size if size < 126 else int.from_bytes(self.source.read(8 if size & 1 else 2), "big")


@contextmanager
def launch(*command: str | Path, stderr: int) -> Iterator["subprocess.Popen[bytes]"]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr) as child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def over_stdio(binary: Path, trace: Path) -> Iterator[Client]:
    """A new process, which has loaded the trace."""
    with launch(binary, "--stdiod", trace, stderr=subprocess.DEVNULL) as child:

        def send(data: bytes) -> None:
            assert child.stdin
            child.stdin.write(data)
            child.stdin.flush()

        client = Client(cast(BufferedReader, child.stdout), send)
        client.query("SELECT 1")
        yield client


@contextmanager
def over_network(binary: Path, trace: Path) -> Iterator[tuple[Client, Client]]:
    """An HTTP and a WebSocket client of a new process, which has loaded the trace."""
    with launch(binary, "--httpd", "--http-port", "0", trace, stderr=subprocess.PIPE) as child:
        assert child.stderr
        listening = re.compile(rb"Listening on http://\[?(.+?)\]?:(\d+)")
        found = next(filter(None, map(listening.match, child.stderr)))
        host, port = found[1].decode(), int(found[2])
        with (
            socket.create_connection((host, port)) as plain,
            closing(WebSocket(host, port, f"http://localhost:{port}")) as upgraded,
        ):
            upgraded.socket.settimeout(None)  # With one, Python polls before every read.
            clients = (
                HttpClient(plain.makefile("rb"), plain.sendall),
                WebSocketClient(upgraded.socket.makefile("rb"), upgraded.send),
            )
            for client in clients:
                client.query("SELECT 1")
            yield clients
