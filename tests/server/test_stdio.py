"""What is particular to --stdiod: its start, its end, and a reader that stalls."""

import socket
import subprocess
import time

from tests.support.rpc_client import Answer, Stdio, batch_cells, parse, query_frame, text
from tests.support.rpc_samples import (
    COUNTING,
    ENDLESS_ROWS,
    ONE_ROW_THEN_ENDLESS,
    SLICE_NAMES,
    eventually,
    slices,
)
from tests.support.shell import TIMEOUT_S, run


def test_requests_are_answered_after_the_input_ends(tmp_path):
    path = tmp_path / "trace.json"
    path.write_bytes(slices("a"))
    with Stdio(path) as client:
        assert text(client.status(), 1) == f"{path} (0 MB)"
        client.send(query_frame(SLICE_NAMES) * 50 + query_frame("SELECT 'cut'")[:-3])
        client.stdin.close()
        assert [client.receive_answer().rows for _ in range(50)] == [[("a",)]] * 50
        assert (client.stdout.read(), client.process.wait()) == (b"", 0)


def test_one_socket_can_be_both_input_and_output(binary):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(query_frame(COUNTING + "SELECT i FROM n WHERE i = 400000 LIMIT 1"))
        ours.shutdown(socket.SHUT_WR)
        theirs.setblocking(False)
        done = subprocess.run([binary, "--stdiod"], stdin=theirs, stdout=theirs, timeout=TIMEOUT_S)
        assert done.returncode == 0
        assert Answer([parse(reply)[203][0] for reply in parse(ours.recv(4096))[1]]).rows == [
            (400000,)
        ]


def test_a_stalled_reader_costs_no_memory_and_loses_no_rows():
    with Stdio() as client:
        client.send(query_frame(ENDLESS_ROWS))
        results = client.receive()[203]
        start = client.resident_kb()

        def has_stopped_growing():
            before = client.resident_kb()
            time.sleep(0.3)
            assert before - start < 64 << 10  # Room for a sanitizer's own bookkeeping.
            return client.resident_kb() == before

        eventually(has_stopped_growing)
        results += [client.receive()[203][0] for _ in range(30)]
        numbers = [n for batch in Answer(results).batches for n in batch_cells(batch)[::2]]
        assert numbers == list(range(1, len(numbers) + 1))


def test_closing_the_output_stops_a_silent_query():
    with Stdio() as client:
        client.send(query_frame(ONE_ROW_THEN_ENDLESS))
        client.receive()
        client.stdout.close()
        assert client.process.wait() == 0


def test_failures_are_named_on_standard_error(tmp_path):
    for arguments, cause in (([], "RPC framing error"), ([tmp_path / "absent"], "absent")):
        done = run("--stdiod", *arguments, stdin=b"hello")
        assert done.returncode == 1 and cause in done.stderr.decode()
