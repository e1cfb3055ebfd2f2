"""The C# client against a stand-in for Perfetto's daemon, which also sends damaged replies."""

import gzip
import random
import struct
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.clients.csharp.programs import attempt, needs_build
from tests.support.protobuf import field, message, packed
from tests.support.rpc_client import Method, parse

pytestmark = needs_build
# As Perfetto's: text first, and padding.
BATCH = {5: b"a\0", 1: bytes([2, 4, 3, 5]), 2: packed([-1]), 7: 0, 3: struct.pack("<d", 0.5)}
BATCH |= {4: b"\xff", 6: 1}
ROWS = [[-1, "a"], [0.5, "/w=="]]


def reply(batch=BATCH):
    return field(1, {1: 7, 3: Method.QUERY, 203: {1: ["x", "y"], 3: message(batch)}})


@contextmanager
def stand_in(*replies):
    """Gives an address that answers queries with each reply, and a log of the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            frame = self.rfile.read(int(self.headers["Content-Length"]))
            method = parse(parse(frame)[1][0])[2][0]
            requests.append((method, self.headers["Accept-Encoding"]))
            refusal = field(1, {3: method, 4: method})
            body = replies[int(self.path.split("/")[1])] if method == Method.QUERY else refusal
            self.send_response(200)
            if self.headers["Accept-Encoding"] == "gzip":
                self.send_header("Content-Encoding", "gzip")
                body = gzip.compress(body)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            origin = f"http://127.0.0.1:{server.server_port}"
            yield [f"{origin}/{number}" for number in range(len(replies))], requests
        finally:
            server.shutdown()


def test_compression_is_asked_for_and_a_shared_session_is_not_restored():
    with stand_in(reply()) as (addresses, requests):
        assert attempt(*addresses) == attempt(*addresses, Compress=False) == [ROWS]
    assert requests == [(m, e) for e in ("gzip", None) for m in (Method.OPEN, Method.QUERY)]


def test_parameters_are_refused_where_they_would_be_null():
    with stand_in(reply()) as (addresses, _):
        assert attempt(*addresses, sql="SELECT ?")[0].startswith("NotSupportedException")


def test_a_faulty_reply_is_never_a_result():
    faults = [
        (reply(BATCH | {6: None}), "was lost"),
        (reply(BATCH | {1: bytes([2, 4, 3])}), "ends inside a row"),
        (reply(BATCH | {1: bytes([2, 9])}), "a cell has type 9"),
        *((reply(BATCH | {number: None}), "a cell has no value") for number in (2, 3, 4, 5)),
        (b"\x0a" + packed([1 << 40]), "larger than"),
        (b"<html>Log in", "<html>Log in"),
        (field(1, {5: "RPC framing error"}), "RPC framing error"),
        *((reply()[:size], "was lost") for size in range(len(reply()))),
    ]
    with stand_in(*(body for body, _ in faults)) as (addresses, _):
        for outcome, (_, words) in zip(attempt(*addresses), faults, strict=True):
            assert outcome.startswith("TraceConnectionException") and words in outcome


def test_damage_gives_rows_or_an_error_of_ours():
    generator, whole = random.Random(1), reply()
    damaged = [
        whole[:at] + generator.randbytes(1) + whole[at + 1 :] for at in [*range(len(whole))] * 3
    ]
    with stand_in(*damaged) as (addresses, _):
        errors = [outcome for outcome in attempt(*addresses) if isinstance(outcome, str)]
    assert errors and all(error.startswith("Trace") for error in errors), errors
