"""What is particular to --stdiod: its start, its end, and a reader that stalls."""

import time

from tests.support.rpc_client import Answer, Stdio, batch_cells, query_frame, text
from tests.support.rpc_samples import ENDLESS_ROWS, ONE_ROW_THEN_ENDLESS, SLICE_NAMES, slices
from tests.support.shell import run


def test_requests_are_answered_after_the_input_ends(tmp_path):
    path = tmp_path / "trace.json"
    path.write_bytes(slices("a"))
    with Stdio(path) as client:
        assert text(client.status(), 1) == f"{path} (0 MB)"
        client.send(query_frame(SLICE_NAMES) * 50 + query_frame("SELECT 'cut'")[:-3])
        client.stdin.close()
        assert [client.receive_answer().rows for _ in range(50)] == [[("a",)]] * 50
        assert (client.stdout.read(), client.process.wait()) == (b"", 0)


def test_a_stalled_reader_costs_no_memory_and_loses_no_rows():
    with Stdio() as client:
        client.send(query_frame(ENDLESS_ROWS))
        results = client.receive()[203]
        before = client.resident_kb()
        time.sleep(1)
        assert client.resident_kb() - before < 8192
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
