"""Perfetto's own Python package, unmodified, as the client."""

import http.client
import io

import pytest
from perfetto.trace_processor import TraceProcessor, TraceProcessorConfig, TraceProcessorException

from tests.support.rpc_client import Daemon
from tests.support.rpc_samples import SLICE_NAMES, slices


def names(processor):
    return [row.name for row in processor.query(SLICE_NAMES)]


def test_it_launches_the_binary(binary):
    wanted = [f"slice {i}" for i in range(30000)]  # Several uploads, and several batches.
    config = TraceProcessorConfig(bin_path=binary)
    with TraceProcessor(trace=io.BytesIO(slices(*wanted)), config=config) as processor:
        assert names(processor) == wanted
        table = processor.query("SELECT ts, dur / 2.0 AS half FROM slice").as_pandas_dataframe()
        assert table.iloc[1].tolist() == [10000, 2500.0]
        with pytest.raises(TraceProcessorException, match="no such column: nope"):
            processor.query("SELECT nope")


def test_it_connects_to_a_running_daemon(tmp_path):
    path = tmp_path / "trace.json"
    path.write_bytes(slices("first"))
    with Daemon(path) as daemon:
        address = f"localhost:{daemon.port}"
        with TraceProcessor(addr=address) as processor:
            assert names(processor) == ["first"]
        with pytest.raises(TraceProcessorException, match="ERR:fmt"):
            names(TraceProcessor(addr=address, trace=io.BytesIO(b"\xff\xfe\xfd" * 100_000)))
        with TraceProcessor(addr=address, trace=io.BytesIO(slices("second"))) as processor:
            assert names(processor) == ["second"]


def test_it_reads_a_metatrace(query):
    with Daemon() as daemon, TraceProcessor(addr=f"localhost:{daemon.port}") as processor:
        processor.enable_metatrace()
        processor.query("SELECT 1")
        trace = processor.disable_and_read_metatrace()
    assert query(trace, "SELECT name FROM slice WHERE depth = 0").rows == [("QUERY",)]


def test_it_raises_for_what_is_not_supported(tmp_path):
    with Daemon() as daemon, TraceProcessor(addr=f"localhost:{daemon.port}") as processor:
        for call in (
            lambda: processor.metric(["android_cpu"]),
            lambda: processor.trace_summary(specs=[]),
        ):
            with pytest.raises(TraceProcessorException, match="does not support"):
                call()
        with pytest.raises(http.client.IncompleteRead):
            processor.export(str(tmp_path / "exported"), "sqlite")
