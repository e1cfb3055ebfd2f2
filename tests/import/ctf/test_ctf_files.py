"""How CTF traces are found and read: folders, archives, rotation, losses and damage."""

import random
import re
import shutil
import struct
import uuid

import pytest

from tests.support import shell
from tests.support.ctf_files import PACKET_BYTES, Declared, Trace, call, event, switch

TICKS = "SELECT extract_arg(arg_set_id, 'n') FROM ftrace_event"
LOSSES = "SELECT name, idx, value FROM stats WHERE name GLOB 'ctf_*' AND value ORDER BY 1, 2"


def ticks(trace, packets=8, cpu=0):
    """A stream with two events in each packet, numbered from 0."""
    pairs = [[event(100 + n, "tick", n=n) for n in (2 * p, 2 * p + 1)] for p in range(packets)]
    return b"".join(trace.packet(pair, cpu, number) for number, pair in enumerate(pairs))


def numbers(result):
    return [n for (n,) in result.rows]


def test_fields_and_contexts_become_args(query, tmp_path):
    kinds = "enum : uint8_t { a = 0, b = 1 } tag; variant <tag> { string a; uint16_t b; } NAME;"
    letters = "integer { size = 8; align = 8; encoding = UTF8; } NAME[4];"
    fields = {
        "tid": -3,
        "ratio": 0.5,
        "text": "né",
        "list": [7, 8],
        "choice": Declared(kinds, b"\1\x09\0"),
        "comm": Declared(letters, b"sh\0x"),
        "pair": Declared("struct { uint8_t x; uint8_t y; } NAME;", b"\1\2"),
    }
    Trace("ust").write(tmp_path, [event(5, "app:all", {"vtid": 4}, **fields)])
    sql = "SELECT key, display_value FROM ftrace_event JOIN args USING (arg_set_id)"
    assert dict(query(tmp_path, sql).rows) == {
        "tid": "-3",
        "ratio": "0.5",
        "text": "né",
        "_list_length": "2",
        "list[0]": "7",
        "list[1]": "8",
        "tag": "1",
        "choice": "9",
        "comm": "sh",
        "pair.x": "1",
        "pair.y": "2",
        "context.vtid": "4",
    }


def test_a_long_array_is_cut_and_counted(query, tmp_path):
    Trace("ust").write(tmp_path, [event(5, "app:dump", data=list(range(1500)))])
    assert query(tmp_path, "SELECT max(int_value) FROM args WHERE flat_key = 'data'").value == 1023
    assert query(tmp_path, LOSSES).rows == [("ctf_array_truncated", None, 1)]


def test_times_count_from_boot_and_have_a_wall_time(query, tmp_path):
    Trace().write(tmp_path, [event(5, "tick", n=0)], [event(2 * 10**9, "tick", n=1)])
    assert query(tmp_path, "SELECT ts, cpu, utid, abs_time_str(ts) FROM ftrace_event").rows == [
        (5, 0, None, "2023-11-14T22:13:20.000000005"),
        (2 * 10**9, 1, None, "2023-11-14T22:13:22.000000000"),
    ]
    described = query(tmp_path, "SELECT format, clock, host FROM trace_input")
    assert described.rows == [("ctf", "MONOTONIC", "box 6.1.0")]


def test_metadata_may_be_plain_text(query, tmp_path):
    trace = Trace()
    trace.write_files(tmp_path, {"any name": ticks(trace, 1), "empty": b"", ".DS_Store": b"x"})
    (tmp_path / "metadata").write_text(trace.text())
    result = query(tmp_path, TICKS)
    assert (numbers(result), result.stderr) == ([0, 1], "")


def write_session(folder, boot):
    dump = event(1, "lttng_statedump_process_state", tid=8, pid=7, ppid=0, name="worker")
    Trace().write(folder / "kernel", [dump, switch(2, 0, 8)])
    hello = event(3, "app:hello", {"vpid": 7, "vtid": 8})
    Trace("ust", boot=boot).write(folder / "ust/uid/1000/64-bit", [hello])


@pytest.mark.parametrize("form", ["folder", "zip", "renamed", "beside a note"])
def test_the_traces_of_a_session_share_threads(query, tmp_path, form):
    path = tmp_path / "session"
    write_session(path, Trace().boot)
    if form in ("zip", "renamed"):
        shutil.make_archive(path, "zip", tmp_path, "session")
        path = path.with_suffix(".zip").rename(tmp_path / ("a.zip" if form == "zip" else "a.ctf"))
    if form == "beside a note":
        (path / "note.json").write_text('[{"ph": "i", "ts": 1, "name": "x", "pid": 1, "tid": 1}]')
    sql = """SELECT e.ts, t.name, pid, (SELECT count(*) FROM trace_input) FROM ftrace_event e
        JOIN thread t USING (utid) JOIN process USING (upid) WHERE e.name = 'app:hello'"""
    assert query(path, sql).rows == [(3, "t8", 7, 3 if form == "beside a note" else 1)]


def test_traces_of_two_boots_share_nothing(query, tmp_path):
    write_session(tmp_path, str(uuid.UUID(int=1)))
    assert query(tmp_path, "SELECT count(*) FROM process WHERE pid = 7").value == 2


@pytest.mark.parametrize("layout", ["files", "chunks"])
def test_state_carries_across_a_rotation(query, tmp_path, layout):
    trace = Trace()
    entry, done = call(30, "read", 9, fd=3)
    first = trace.packet([switch(1, 0, 7), *call(10, "open", 3, filename="/a"), entry])
    if layout == "chunks":
        trace.write_files(tmp_path / "archives/9/kernel", {"chan_0": first})
    second = trace.packet([done, switch(50, 7, 0)], number=1)
    if layout == "chunks":
        trace.write_files(tmp_path / "archives/10/kernel", {"chan_0": second})
    else:  # A ring of files, whose names are not in the order of time.
        trace.write_files(tmp_path, {"chan_0_1": first, "chan_0_0": second})
    result = query(tmp_path, "SELECT path, size, dur FROM file_operation WHERE operation = 'read'")
    assert (result.rows, result.stderr) == ([("/a", 9, 5)], "")
    assert query(tmp_path, "SELECT dur FROM sched WHERE ts = 1").value == 49


def test_discards_are_counted_by_cpu(query, tmp_path):
    trace = Trace()
    steps = [(0, 0), (1, 5), (4, 7)]
    packets = [trace.packet([event(10 + n, "tick", n=n)], 2, n, lost) for n, lost in steps]
    trace.write_files(tmp_path, {"c_2_0": b"".join(packets[:2]), "c_2_1": packets[2]})
    result = query(tmp_path, LOSSES)
    assert result.rows == [("ctf_events_discarded", 2, 7), ("ctf_packets_discarded", 2, 2)]
    assert "Events that the tracer discarded: 7" in result.stderr


@pytest.mark.parametrize("extra", [1, 4, 19, 20, 50, 100, PACKET_BYTES - 1])
def test_a_cut_stream_gives_its_whole_packets(query, tmp_path, extra):
    trace = Trace()
    cut = ticks(trace)[: 3 * PACKET_BYTES + extra]
    other = trace.packet([event(500, "tick", n=99)], cpu=1)
    trace.write_files(tmp_path, {"c_0": cut, "c_1": other})
    result = query(tmp_path, TICKS)
    assert numbers(result) == [0, 1, 2, 3, 4, 5, 99]
    assert f"c_0: {extra} bytes from byte {3 * PACKET_BYTES} are cut off" in result.stderr
    assert (tmp_path / "c_0").read_bytes() == cut


def test_zeros_after_the_last_packet_cost_nothing(query, tmp_path):
    trace = Trace()
    trace.write_files(tmp_path, {"c_0": ticks(trace, 2) + bytes(10_000)})
    assert numbers(query(tmp_path, TICKS)) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("offset", "damage"),
    [(0, b"\0"), (56, b"\xff" * 8), (84, b"\xff\x7f")],
    ids=["magic", "size", "event id"],
)
def test_a_damaged_packet_costs_only_itself(query, tmp_path, offset, damage):
    trace = Trace()
    data = bytearray(ticks(trace))
    at = 3 * PACKET_BYTES + offset
    data[at : at + len(damage)] = damage
    trace.write_files(tmp_path, {"c_0": data})
    assert numbers(query(tmp_path, TICKS)) == [n for n in range(16) if n not in (6, 7)]
    assert query(tmp_path, LOSSES).rows == [("ctf_damaged_parts", None, 1)]


def test_a_huge_length_does_not_take_the_machines_memory(query, tmp_path):
    trace = Trace()
    huge = Declared("uint32_t n; uint8_t NAME[n];", struct.pack("<I", 200_000_000))
    files = {"c_0": ticks(trace, 1), "c_1": trace.packet([event(5, "big", data=huge)], cpu=1)}
    trace.write_files(tmp_path, files)
    result = query(tmp_path, TICKS)
    assert numbers(result) == [0, 1]
    assert "c_1: 4096 bytes from byte 0" in result.stderr


def test_damaged_metadata_costs_only_its_trace(query, tmp_path):
    write_session(tmp_path, Trace().boot)
    metadata = tmp_path / "kernel/metadata"
    metadata.write_bytes(metadata.read_bytes().replace(b"struct", b"strict"))
    result = query(tmp_path, "SELECT name FROM ftrace_event")
    assert result.value == "app:hello"
    (line,) = result.stderr.splitlines()
    assert "cannot read kernel/metadata" in line
    (line,) = shell.failure(tmp_path / "kernel").splitlines()
    assert "libbabeltrace2 cannot read metadata" in line


@pytest.mark.parametrize("cut", [256, 300, 256 + 230])
def test_cut_metadata_gives_its_whole_declarations(query, tmp_path, cut):
    trace = Trace()
    late = event(900, "late", **{f"field{n}": n for n in range(20)})
    trace.write_files(tmp_path, {"c_0": ticks(trace, 1) + trace.packet([late], number=1)})
    (tmp_path / "metadata").write_bytes(trace.metadata()[:-cut])
    result = query(tmp_path, TICKS)
    assert numbers(result) == [0, 1]
    assert "metadata is cut off" in result.stderr


def test_random_damage_never_ends_the_process_or_leaves_files(tmp_path, monkeypatch):
    rng = random.Random(5)
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    for round_number in range(30):
        trace = Trace(id=uuid.UUID(int=rng.getrandbits(128)))
        folder = trace.write_files(tmp_path / "trace", {"c_0": ticks(trace, 3)})
        path = folder / ("metadata" if round_number % 2 else "c_0")
        data = bytearray(path.read_bytes())
        for at in rng.sample([at for at, byte in enumerate(data) if byte], 2):
            data[at] = rng.choice(b"\x00\xff0919;{x")
        path.write_bytes(data)
        done = shell.run("-Q", "SELECT count(*) FROM ftrace_event", folder)
        assert all(re.search(rb"ctf|CTF|^error", line) for line in done.stderr.splitlines())
    assert not list((tmp_path / "temporary").iterdir())


def test_plugins_of_the_environment_are_not_loaded(query, tmp_path, monkeypatch):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/ctf.so").write_bytes(b"not a library")
    monkeypatch.setenv("BABELTRACE_PLUGIN_PATH", str(tmp_path / "plugins"))
    monkeypatch.setenv("LD_DEBUG", "files")
    result = query(Trace().write(tmp_path / "trace", [event(5, "tick", n=1)]), TICKS)
    assert result.value == 1
    assert "babeltrace-plugin-ctf" in result.stderr and str(tmp_path) not in result.stderr


def test_rows_do_not_depend_on_the_thread_count(query, tmp_path):
    for name in "abc":
        trace = Trace("ust")
        trace.write_files(tmp_path / name, {f"c_{n}": ticks(trace, cpu=n) for n in range(3)})
    sql = "SELECT * FROM ftrace_event"
    rows = query(tmp_path, sql, "--threads", "1").rows
    assert len(rows) == 144
    assert query(tmp_path, sql, "--threads", "4").rows == rows
