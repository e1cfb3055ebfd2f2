"""Gathers first inputs for the fuzz targets: `python -m tests.fuzz.seeds OUT [FOLDER...]`.

It runs the tests, keeping the captures, binaries, SQL and RPC frames that they make, and adds the
files beneath each FOLDER. OUT gets a folder for each kind of input.
"""

import gzip
import hashlib
import io
import json
import re
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from tests.direct import query_maker
from tests.support import protobuf, rpc_client, shell

PIECE_BYTES = 4 << 10
MOST_PIECES = 12
MOST_BYTES = 64 << 10
CTF_DIVIDER = b"\n--stream--\n"
CTF_METADATA_MAGIC = b"\x57\x1d\xd1\x75"
CTF_METADATA_HEADER_BYTES = 37
CTF_EVENTS = """
  SELECT concat_ws(' ', name, ifnull(cpu, 0), ts, (
    SELECT group_concat(key || '=' || ifnull(int_value, string_value), ' ')
    FROM args WHERE arg_set_id = e.arg_set_id)) AS line
  FROM ftrace_event e LIMIT 20000"""
TESTS = [
    *(f"tests/{name}" for name in ("import", "kernel", "symbols", "sql", "rpc")),
    *(f"tests/load/test_{name}.py" for name in ("archives", "captures", "load_input")),
    "tests/server/test_stdio.py",
]


def packets(trace: bytes) -> Iterator[bytes]:
    at = 0
    with suppress(IndexError):
        while trace[at] == 0x0A:
            size, start = rpc_client.read_varint(trace, at + 1)
            yield trace[at : start + size]
            at = start + size


def spread(records: list[bytes]) -> Iterator[bytes]:
    """Short runs of whole records, from all parts of a long capture."""
    for start in range(0, len(records), 1 + len(records) // MOST_PIECES):
        piece = b""
        for record in records[start : start + 100]:
            piece += record if len(piece) + len(record) <= PIECE_BYTES else b""
        yield piece


def pieces(data: bytes) -> Iterator[bytes]:
    """Small inputs run faster, and more of their mutations land where they matter."""
    if len(data) <= PIECE_BYTES:
        return
    found = list(packets(data))
    if sum(map(len, found)) > len(data) // 2:
        yield from spread(found)
    elif b'"ph"' in data[:MOST_BYTES]:
        events = re.split(rb"(?<=\},)(?=\s*\{)", data[: 64 * MOST_BYTES])
        yield from (b"[" + piece for piece in spread(events[1:]))
    elif b"\0" not in data[:PIECE_BYTES]:
        yield from spread(data.splitlines(keepends=True))


def ctf_text(metadata: bytes) -> bytes:
    """Metadata without its packets, whose sizes a mutation would break."""
    text = b""
    while metadata.startswith(CTF_METADATA_MAGIC) and len(metadata) >= CTF_METADATA_HEADER_BYTES:
        content_bits, packet_bits = struct.unpack_from("<II", metadata, 24)
        text += metadata[CTF_METADATA_HEADER_BYTES : content_bits // 8]
        metadata = metadata[max(1, packet_bits // 8) :]
    if not text:
        return metadata
    return text if text.startswith(b"/* CTF") else b"/* CTF 1.8 */\n" + text


class Seeds:
    def __init__(self, out: Path) -> None:
        self.out = out

    def keep(self, kind: str, data: bytes) -> None:
        if 0 < len(data) <= MOST_BYTES:
            (self.out / kind).mkdir(parents=True, exist_ok=True)
            (self.out / kind / hashlib.sha1(data).hexdigest()).write_bytes(data)

    def keep_capture(self, data: bytes) -> None:
        self.keep("captures", data)
        if data.startswith(b"\x1f\x8b"):
            with suppress(OSError, EOFError, zlib.error), gzip.open(io.BytesIO(data)) as file:
                self.keep_capture(file.read(64 * MOST_BYTES))
        for piece in pieces(data):
            self.keep("captures", piece)

    def keep_ctf(self, metadata: Path) -> None:
        text = ctf_text(metadata.read_bytes())
        files = sorted(path for path in metadata.parent.iterdir() if path.is_file())
        streams = [path.read_bytes()[: 2 * PIECE_BYTES] for path in files if path != metadata]
        for first in range(0, len(streams), 2):
            self.keep("ctf", CTF_DIVIDER.join([text, *streams[first : first + 2]]))

    def keep_ctf_events(self, folder: Path) -> None:
        done = subprocess.run(
            [shell.BINARY, "--format", "jsonl", "-Q", CTF_EVENTS, folder], capture_output=True
        )
        lines = [json.loads(row)["line"] for row in done.stdout.splitlines()]
        for piece in spread([f"{line}\n".encode() for line in lines]):
            self.keep("ctf_events", piece)

    def keep_path(self, top: Path) -> None:
        for path in [top, *top.rglob("*")] if top.is_dir() else [top]:
            if path.is_symlink() or not path.is_file() or path.stat().st_size > 64 * MOST_BYTES:
                continue
            data = path.read_bytes()
            if path.name == "metadata":
                self.keep_ctf(path)
                self.keep_ctf_events(path.parent)
            elif data.startswith(b"\x7fELF"):
                self.keep("elf", data)
            elif re.match(rb"(0x)?[0-9a-f]{4,} \w+ \S", data):
                self.keep("symbol_lists", data)
            elif path.suffix == ".sql":
                self.keep("sql", data)
            else:
                self.keep_capture(data)

    def keep_queries(self) -> None:
        for script in (self.out / "sql").iterdir():
            for query in re.findall(rb"\b(?:SELECT|WITH) [^;]*", script.read_bytes()):
                self.keep("query", b" ".join(query.split()))

    def watch_tests(self) -> None:
        run, frame = shell.run, rpc_client.frame
        recent: list[bytes] = []

        def watched_run(
            *arguments: str | Path, stdin: bytes = b""
        ) -> subprocess.CompletedProcess[bytes]:
            for argument in arguments:
                if isinstance(argument, Path):
                    self.keep_path(argument)
            self.keep("sql" if "-q" in arguments else "captures", stdin)
            return run(*arguments, stdin=stdin)

        def watched_frame(*arguments: Any, **named: Any) -> bytes:
            made = frame(*arguments, **named)
            if len(made) < PIECE_BYTES:
                recent.append(made)
                self.keep("rpc", b"".join(recent[-4:]))
            return made

        shell.run, rpc_client.frame = watched_run, watched_frame


def main(out: str, *folders: str) -> None:
    seeds = Seeds(Path(out))
    for folder in folders:
        seeds.keep_path(Path(folder))
    seeds.keep("rpc", protobuf.field(1, "SELECT * FROM stats"))  # The body of POST /query.
    maker = query_maker.QueryMaker(0)
    for _ in range(400):
        seeds.keep("query", maker.query()[0].encode())
    for place in range(0, 1 << 16, 1 << 10):
        seeds.keep("cache", struct.pack("<IIQ", place, 0, 1) + bytes(place >> 10 & 7))
    seeds.watch_tests()
    with tempfile.TemporaryDirectory() as made:
        pytest.main(["--quiet", "--tb=no", f"--basetemp={made}", *TESTS])
        seeds.keep_path(Path(made))
    seeds.keep_queries()


if __name__ == "__main__":
    main(*sys.argv[1:])
