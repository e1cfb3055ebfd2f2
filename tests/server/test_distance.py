"""What a distant client needs: compression, pipelining, and a proxy in between."""

import http.client
import os
import re
import shutil
import socket
import subprocess
import zlib

import pytest
import zstandard

from tests.support import protobuf
from tests.support.rpc_client import Answer, Daemon, Http, WebSocket, batch_cells, query_frame
from tests.support.rpc_samples import (
    COUNTING,
    ONE_ROW_THEN_ENDLESS,
    SLICE_NAMES,
    eventually,
    slices,
)
from tests.support.shell import ROOT

DECODERS = {
    "gzip": lambda: zlib.decompressobj(wbits=31),
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
}
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@pytest.fixture(scope="module")
def daemon():
    with Daemon() as started:
        yield started


def post(daemon, accepted):
    return Http(daemon.host, daemon.port, {"Accept-Encoding": accepted})


def first_cells(response, encoding):
    """Of a query that sends one batch, and then nothing for ever."""
    assert response.headers["Content-Encoding"] == encoding
    decoder, reply = DECODERS[encoding](), b""
    while not reply:
        reply = decoder.decompress(response.read1())
    return batch_cells(Answer([reply]).batches[0])


@pytest.mark.parametrize("encoding", DECODERS)
def test_a_compressed_result_is_whole_and_smaller(daemon, encoding):
    sql = (
        COUNTING
        + "SELECT i, printf('%0100d', i), randomblob(iif(i = 9, 600000, 1)) FROM n LIMIT 9999"
    )
    with post(daemon, encoding) as client:
        for _ in range(2):
            body = client.request("/query", protobuf.field(1, sql)).read()
            decoder = DECODERS[encoding]()
            answer = Answer([decoder.decompress(body)])
            assert decoder.eof and len(body) < len(answer.results[0]) / 2
            assert [row[:2] for row in answer.rows] == [(i, f"{i:0100}") for i in range(1, 10000)]


@pytest.mark.parametrize("encoding", DECODERS)
def test_each_batch_can_be_decoded_as_it_arrives(daemon, encoding):
    with post(daemon, encoding) as client:
        response = client.request("/query", protobuf.field(1, ONE_ROW_THEN_ENDLESS))
        assert first_cells(response, encoding) == [1]


def test_the_client_chooses_the_encoding(daemon):
    choices = {
        "gzip, deflate, br, zstd": "zstd",
        "zstd;q=0.5, GZIP": "gzip",
        "zstd;q=0, gzip; q=0": None,
        "identity": None,
        "br, xgzip": None,
    }
    for accepted, chosen in choices.items():
        with post(daemon, accepted) as client:
            assert client.request("/rpc").headers["Content-Encoding"] == chosen, accepted


def test_frames_pipeline(daemon):
    for client in (daemon.http(), daemon.websocket()):
        with client:
            client.send(b"".join(query_frame(f"SELECT {i}") for i in range(200)))
            assert [client.receive_answer().rows for _ in range(200)] == [
                [(i,)] for i in range(200)
            ]


def test_http_requests_pipeline(daemon):
    head = b"POST /query HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    bodies = [protobuf.field(1, f"SELECT {i}") for i in range(50)]
    with daemon.connect() as connection, connection.makefile("rb") as replies:
        connection.sendall(b"".join(head % len(body) + body for body in bodies))
        for i in range(50):
            assert replies.readline() == b"HTTP/1.1 200 OK\r\n"
            http.client.parse_headers(replies)
            chunks = []
            while not chunks or chunks[-1]:
                chunks.append(replies.read(int(replies.readline(), 16) + 2)[:-2])
            assert Answer([b"".join(chunks)]).rows == [(i,)]


@pytest.fixture
def proxy_port(tmp_path):
    """nginx as docs/remote.md sets it up, before a daemon with a token and a capture."""
    (tmp_path / "a b.json").write_bytes(slices("a"))
    manual = (ROOT / "docs/remote.md").read_text()
    location = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    user = "user root;" if os.geteuid() == 0 else ""  # Or its workers could not use tmp_path.
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    with (
        Daemon("--root", tmp_path, launcher=["env", "TRACESPOOL_TOKEN=t0ken"]) as daemon,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        port = listener.getsockname()[1]
        (tmp_path / "nginx.conf").write_text(
            f"{user} pid nginx.pid; events {{}} http {{ access_log off;"
            + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port};"
            + location.replace(":9001", f":{daemon.port}")
            + "}}"
        )
        # It takes over the listener, as when it replaces an older nginx, so no port is guessed.
        listener.setblocking(False)
        with subprocess.Popen(
            [NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"],
            env={"NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        ) as nginx:
            listener.close()
            yield port
            nginx.terminate()


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_behind_nginx_under_a_prefix(proxy_port):
    def connect(headers, capture=""):
        return Http("127.0.0.1", proxy_port, headers, "/traces" + capture)

    with connect({}) as browser:
        assert browser.request("/status").status == 401
        trade = browser.request("/?token=t0ken", method="GET")
        assert trade.headers["Location"] == "./" and "Path" not in trade.headers["Set-Cookie"]
    host = f"traces.example:{proxy_port}"
    page = {"Cookie": trade.headers["Set-Cookie"].split(";")[0], "Host": host}
    page["Origin"] = f"http://{host}"
    with connect(page, "/t/a%20b.json") as client:
        assert client.query(SLICE_NAMES).rows == [("a",)]
    path = "/traces/t/a%20b.json/websocket"
    with WebSocket("127.0.0.1", proxy_port, None, path, page) as client:
        assert client.query(SLICE_NAMES).rows == [("a",)]

    bearer = {"Authorization": "Bearer t0ken"}
    with connect(bearer) as client:
        client.load([slices("x" * (2 << 20))])
        with connect({**bearer, "Accept-Encoding": "zstd"}) as leaver:
            response = leaver.request("/query", protobuf.field(1, ONE_ROW_THEN_ENDLESS))
            assert first_cells(response, "zstd") == [1]
        eventually(lambda: b'"cancelled"} 1' in client.request("/metrics").read())
