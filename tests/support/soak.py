"""Many clients of one daemon at once, some of which behave badly. All check what they are told."""

import http.client
import random
import threading
import time
import traceback
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tests.support import protobuf
from tests.support.rpc_client import (
    Answer,
    Client,
    Daemon,
    Http,
    Method,
    Stop,
    cancel_frame,
    frame,
    query_frame,
)
from tests.support.rpc_samples import COUNTING, ENDLESS_ROWS, ONE_ROW_THEN_ENDLESS, slices

SLICE_COUNT = 5000
NAME_COUNT = 50
CAPTURES = "abc"
CLIENT_TIMEOUT_S = 20
BAD_FRAMES = [b"hello", b"\x0a\x81\x80\x80\x20", b"\x0a" + b"\xff" * 11, b"\x0a\x02\x0a\x7f"]


def trace_of(letter: str) -> bytes:
    """Slice i starts at i * 10000, and its name tells which trace it is from."""
    return slices(*(f"{letter}{i % NAME_COUNT}" for i in range(SLICE_COUNT)))


def start_daemon(folder: Path, lifetime_s: float) -> Daemon:
    for letter in CAPTURES:
        (folder / letter).write_bytes(trace_of(letter))
    flags = ["--client-timeout", f"{CLIENT_TIMEOUT_S}s", "--max-query-memory", "16M"]
    return Daemon("--root", folder, *flags, lifetime_s=lifetime_s)


class User:
    """Each act ends with its own connection, and most check that their session is still sound."""

    def __init__(self, daemon: Daemon, number: int, seed: int, patience_s: float) -> None:
        self.daemon, self.number, self.patience_s = daemon, number, patience_s
        self.random = random.Random(seed * 1000 + number)
        self.letter = CAPTURES[number % len(CAPTURES)]

    def http(self) -> Http:
        return self.daemon.http(f"user{self.number}", prefix=f"/t/{self.letter}")

    def connect(self) -> Client:
        return self.http() if self.random.random() < 0.5 else self.websocket()

    def websocket(self) -> Client:
        return self.daemon.websocket(f"/t/{self.letter}")

    def check(self, client: Client) -> None:
        count = self.random.randrange(1, SLICE_COUNT)
        sql = f"SELECT count(*), sum(ts), min(name) FROM slice WHERE ts < {count * 10000}"
        wanted = [(count, count * (count - 1) * 5000, f"{self.letter}0")]
        assert (rows := client.query(sql).rows) == wanted, (rows, wanted)

    def check_stream(self, run: Callable[[str], Answer], width: int) -> None:
        first = self.random.randrange(SLICE_COUNT - 500)
        sql = f"SELECT ts, name, printf('%0{width}d', ts) FROM slice ORDER BY ts LIMIT {first}, 500"
        assert run(sql).rows == [
            (i * 10000, f"{self.letter}{i % NAME_COUNT}", f"{i * 10000:0{width}}")
            for i in range(first, first + 500)
        ]

    def query(self) -> None:
        with self.connect() as client:
            self.check(client)
            self.check_stream(client.query, 600)

    def compress(self) -> None:
        def run(sql: str) -> Answer:
            body = client.request("/query", protobuf.field(1, sql)).read()
            return Answer([zlib.decompress(body, wbits=31)])

        with self.http() as client:
            client.headers = {**client.headers, "Accept-Encoding": "gzip"}
            self.check_stream(run, 600)

    def keep_a_table(self) -> None:
        mark = self.random.getrandbits(60)
        with self.connect() as client:
            sql = f"CREATE OR REPLACE PERFETTO TABLE t AS SELECT {mark} AS mark FROM slice"
            assert client.query(sql).error is None
            assert client.query("SELECT max(mark), count(*) FROM t").rows == [(mark, SLICE_COUNT)]
            if mark % 2:
                client.call(Method.RESTORE)

    def cancel(self) -> None:
        with self.websocket() as client:
            client.send(query_frame(self.random.choice([ONE_ROW_THEN_ENDLESS, ENDLESS_ROWS])))
            time.sleep(self.random.random() * 0.02)
            client.send(cancel_frame())
            assert client.receive_answer().stop_reason == Stop.CANCELLED
            client.receive()
            self.check(client)

    def cancel_over_http(self) -> None:
        with self.http() as client, self.http() as other:
            client.send(query_frame(ONE_ROW_THEN_ENDLESS))
            client.receive()
            other.request("/cancel").read()
            assert client.receive_answer().stop_reason == Stop.CANCELLED
            self.check(client)

    def drop(self) -> None:
        request = query_frame(self.random.choice([ONE_ROW_THEN_ENDLESS, ENDLESS_ROWS]))
        with self.connect() as client:
            client.send(request[: self.random.choice([len(request) // 2, len(request)])])
            time.sleep(self.random.random() * 0.02)

    def stall(self) -> None:
        """Reads late, if it has not been dropped by then."""
        with self.connect() as client:
            client.send(query_frame(COUNTING + "SELECT zeroblob(100000) FROM n"))
            time.sleep(self.random.random() * self.patience_s)
            with suppress(EOFError, ConnectionError, http.client.IncompleteRead):
                assert client.receive()[203]

    def send_a_bad_frame(self) -> None:
        with self.connect() as client:
            client.send(frame(Method.STATUS) + self.random.choice(BAD_FRAMES))
            assert client.receive()[210] and client.receive()[5]

    def send_noise(self) -> None:
        with self.daemon.connect() as connection:
            connection.sendall(self.random.randbytes(self.random.randrange(2000)))

    def run_out_of_memory(self) -> None:
        with self.connect() as client:
            assert client.query("SELECT randomblob(20000000)").stop_reason == Stop.OUT_OF_MEMORY
            self.check(client)

    def replace_or_read(self) -> None:
        """One user replaces the daemon's own trace. The rest must see all of one, or none."""
        with self.daemon.websocket() if self.number else self.daemon.http() as client:
            if self.number == 0:
                client.load([trace_of(self.random.choice("xy"))])
            sql = "SELECT count(*), count(DISTINCT name) FROM slice"
            assert client.query(sql).rows in ([(0, 0)], [(SLICE_COUNT, NAME_COUNT)])
        assert self.daemon.metric("captures_loaded") <= len(CAPTURES)


ACTS = [
    *[User.query] * 3,
    User.compress,
    User.keep_a_table,
    User.cancel,
    User.cancel_over_http,
    User.drop,
    User.stall,
    User.send_a_bad_frame,
    User.send_noise,
    User.run_out_of_memory,
    User.replace_or_read,
]


@dataclass
class Outcome:
    acts: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return ", ".join(f"{name} {count}" for name, count in sorted(Counter(self.acts).items()))


def soak(daemon: Daemon, clients: int, seconds: float, think_s: float, seed: int) -> Outcome:
    """Each client acts at least twice, and between them they do every act."""
    outcome, end = Outcome(), time.monotonic() + seconds

    def live(user: User) -> None:
        pending = [ACTS[user.number % len(ACTS)], User.replace_or_read]
        with user.websocket() as lasting:
            while pending or (time.monotonic() < end and not outcome.faults):
                act = pending.pop() if pending else user.random.choice(ACTS)
                act(user)
                user.check(lasting)
                outcome.acts.append(act.__name__)
                time.sleep(user.random.random() * 2 * think_s)

    def run(number: int) -> None:
        try:
            live(User(daemon, number, seed, min(seconds / 10, 1.5 * CLIENT_TIMEOUT_S)))
        except Exception:
            outcome.faults.append(f"client {number}: {traceback.format_exc()}")

    threads = [threading.Thread(target=run, args=(i,), daemon=True) for i in range(clients)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return outcome
