"""A slow link to a port on loopback. It has a rate and a delay, but no loss and no slow start."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Queue

PIECE_SIZE = 16 << 10
MOST_PIECES = 128  # On their way. That is several times what the link itself holds.


def carry(source: socket.socket, sink: socket.socket, bits_per_s: float, delay_s: float) -> None:
    pieces: Queue[tuple[float, bytes]] = Queue(MOST_PIECES)

    def deliver() -> None:
        with suppress(OSError):
            for due, piece in iter(pieces.get, (0, b"")):
                time.sleep(max(0, due - time.perf_counter()))
                sink.sendall(piece)
            sink.shutdown(socket.SHUT_WR)

    threading.Thread(target=deliver, daemon=True).start()
    free_at = 0.0
    with suppress(OSError):
        while piece := source.recv(PIECE_SIZE):
            free_at = max(free_at, time.perf_counter()) + 8 * len(piece) / bits_per_s
            pieces.put((free_at + delay_s, piece))
    pieces.put((0, b""))


@contextmanager
def relay(port: int, bits_per_s: float, round_trip_s: float) -> Iterator[socket.socket]:
    """A connection to `port` by way of the link."""
    near, far = socket.socketpair()
    with near, far, socket.create_connection(("127.0.0.1", port)) as server:
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for ends in ((far, server), (server, far)):
            arguments = (*ends, bits_per_s, round_trip_s / 2)
            threading.Thread(target=carry, args=arguments, daemon=True).start()
        yield near
        with suppress(OSError):  # The server may have closed it.
            server.shutdown(socket.SHUT_RDWR)
