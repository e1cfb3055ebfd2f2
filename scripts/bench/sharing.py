"""A daemon that is shared or far away: small queries beside a heavy one, and a slow link."""

import http.client
import random
import socket
import subprocess
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

from scripts.bench.markdown import amount, print_table, times
from scripts.bench.relay import relay
from scripts.bench.transports import CELL_TYPES, launch
from tests.support import protobuf
from tests.support.rpc_client import Answer, Http, parse, query_frame

HOST = "127.0.0.1"
MOST_P99_MS = 20
SAMPLES_PER_RUN = 400
HEAVY_QUERIES = {
    "nothing": None,
    "a join in SQLite": "SELECT count(*) FROM slice a, slice b WHERE a.dur + b.dur = a.ts",
    "groups on every core": "SELECT count(*) FROM (SELECT 1 FROM slice GROUP BY dur);" * 100000,
}
LINK_BITS_PER_S, LINK_ROUND_TRIP_S = 50e6, 0.05
LEAST_LINK_RATIO = 2
MILLION_SLICES = (
    "SELECT id, ts, dur, track_id, category, name, depth, parent_id FROM slice LIMIT 1000000"
)


@contextmanager
def serving(binary: Path, trace: Path) -> Iterator[int]:
    """The port of a new process, ours or the peer's, which has loaded the trace."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with launch(binary, "-D", "--http-port", str(port), trace, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            try:
                with Http(HOST, port, {}) as client:
                    client.plain_query("SELECT 1")
            except ConnectionRefusedError:
                time.sleep(0.1)
            else:
                yield port
                return
        raise RuntimeError(f"{binary} did not start")


def small_query_ms(port: int, heavy: str | None, count: int) -> list[float]:
    samples, ids = [], random.Random(1)
    with Http(HOST, port, {"X-Tracespool-Session": "small"}) as small, Http(HOST, port, {}) as busy:
        ((slice_count,),) = small.query("SELECT count(*) FROM slice").rows
        assert isinstance(slice_count, int)
        if heavy:
            busy.send(query_frame(heavy))
        for _ in range(count):
            time.sleep(0.005)
            wanted, start = ids.randrange(slice_count), time.perf_counter()
            answer = small.plain_query(f"SELECT id, ts, dur, name FROM slice WHERE id = {wanted}")
            samples.append(1000 * (time.perf_counter() - start))
            assert answer.rows[0][0] == wanted
        if heavy and b"running_requests 1" not in small.request("/metrics").read():
            raise RuntimeError("the heavy query ended too soon: the trace needs more slices")
    return samples


def measure_latency(binary: Path, name: str, trace: Path, runs: int) -> Iterator[str]:
    """Prints its table and yields what is wrong."""
    rows = []
    with serving(binary, trace) as port:
        for beside, heavy in HEAVY_QUERIES.items():
            samples = small_query_ms(port, heavy, SAMPLES_PER_RUN * runs)
            p99 = quantiles(samples, n=100)[-1]
            rows.append([beside, amount(median(samples), "ms"), amount(p99, "ms")])
            if p99 >= MOST_P99_MS:
                yield f"{name}: beside {beside}, the 99th percentile is {p99:.0f} ms."
    print_table(f"{name}: one slice by id", ["Beside", "Median", "99th percentile"], rows)


@dataclass(frozen=True)
class Download:
    seconds: float
    size: int
    cell_count: int


def decoder(encoding: str | None) -> Callable[[bytes], bytes]:
    if encoding == "zstd":
        import zstandard  # No other part needs a package.

        return zstandard.ZstdDecompressor().decompressobj().decompress
    return zlib.decompressobj(wbits=31).decompress if encoding == "gzip" else bytes


def download(port: int, accepted: str) -> Download:
    """From the request to the last decompressed byte."""
    with (
        relay(port, LINK_BITS_PER_S, LINK_ROUND_TRIP_S) as link,
        closing(http.client.HTTPConnection(HOST, port)) as connection,
    ):
        connection.sock, start = link, time.perf_counter()
        body = protobuf.field(1, MILLION_SLICES)
        connection.request("POST", "/query", body, {"Accept-Encoding": accepted})
        response = connection.getresponse()
        decode = decoder(response.headers["Content-Encoding"])
        pieces = [(len(piece), decode(piece)) for piece in iter(response.read1, b"")]
        seconds = time.perf_counter() - start
    batches = Answer([piece for _, piece in pieces]).batches
    cell_count = sum(len(cells) for batch in batches for cells in parse(batch)[CELL_TYPES])
    return Download(seconds, sum(size for size, _ in pieces), cell_count)


def compare_over_link(
    binary: Path, peer: Path | None, name: str, trace: Path, runs: int
) -> Iterator[str]:
    """Prints its table and yields what is wrong."""
    with ExitStack() as stack:
        port = stack.enter_context(serving(binary, trace))
        sides = {f"Tracespool, {e}": (port, e) for e in ("zstd", "gzip", "identity")}
        if peer:
            sides["Perfetto"] = stack.enter_context(serving(peer, trace)), "zstd, gzip"
        rounds = [{side: download(*how) for side, how in sides.items()} for _ in range(runs)]
    if len({result.cell_count for results in rounds for result in results.values()}) > 1:
        yield f"{name}: the link gave different numbers of cells."
    seconds = {side: median(results[side].seconds for results in rounds) for side in sides}
    if peer and seconds["Perfetto"] < LEAST_LINK_RATIO * min(seconds.values()):
        yield f"{name}: over the link, we are not {LEAST_LINK_RATIO} times as fast as the peer."
    print_table(
        f"{name}: a million slices over 50 Mbit/s, with a round trip of 50 ms",
        ["From", "Sent", "Time", *(["Ratio"] if peer else [])],
        [
            [side, amount(rounds[0][side].size / 1e6, "MB"), amount(value, "s")]
            + ([times(seconds["Perfetto"] / value)] if peer else [])
            for side, value in seconds.items()
        ],
    )
