"""Writes perf.data, in file and pipe mode, from records that a test describes."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES, REGS, STACK = (
    1 << bit for bit in range(14)
)
IDENTIFIER = 1 << 16
USUAL = IP | TID | TIME | CPU | PERIOD

KERNEL, USER = 1, 2
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
"""The markers in a call chain."""


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def u32s(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def padded(text: str) -> bytes:
    encoded = text.encode()
    return encoded + bytes(8 - len(encoded) % 8)


def sized(text: str) -> bytes:
    return u32s(len(padded(text))) + padded(text)


def record(kind: int, body: bytes = b"", misc: int = 0) -> bytes:
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


@dataclass(frozen=True)
class Event:
    """A perf_event_attr, which writes the records that the kernel would for it."""

    fields: int = USUAL
    type: int = 1
    config: int = 0
    period: int = 1000
    id: int = 1
    read_format: int = 0
    branch_type: int = 0
    registers: int = 0
    clock: int | None = None
    attr_size: int = 128

    def attr(self) -> bytes:
        flags = 1 << 18 | (0 if self.clock is None else 1 << 25)
        attr = u32s(self.type, self.attr_size)
        attr += words(self.config, self.period, self.fields, self.read_format, flags, 0, 0, 0)
        attr += words(self.branch_type, self.registers) + u32s(0, self.clock or 0)
        return attr.ljust(self.attr_size, b"\0")[: self.attr_size]

    def _those_it_has(self, *parts: tuple[int, bytes]) -> bytes:
        return b"".join(part for field, part in parts if self.fields & field)

    def sample(
        self,
        ts: int,
        ip: int = 0,
        *,
        pid: int = 10,
        tid: int | None = None,
        cpu: int = 0,
        period: int = 1000,
        mode: int = USER,
        read: Sequence[int] = (),
        chain: Sequence[int] = (),
        raw: bytes = b"",
        rest: bytes = b"",
    ) -> bytes:
        """`rest` is the fields that follow the raw data."""
        raw += bytes(-(len(raw) + 4) % 8)
        body = self._those_it_has(
            (IDENTIFIER, words(self.id)),
            (IP, words(ip)),
            (TID, u32s(pid, pid if tid is None else tid)),
            (TIME, words(ts)),
            (ADDR, words(0xDA7A)),
            (ID, words(self.id)),
            (STREAM_ID, words(77)),
            (CPU, words(cpu)),
            (PERIOD, words(period)),
            (READ, words(*read)),
            (CALLCHAIN, words(len(chain), *chain)),
            (RAW, u32s(len(raw)) + raw),
        )
        return record(9, body + rest, mode)

    def stamped(
        self, kind: int, body: bytes, ts: int, pid: int = 10, cpu: int = 0, misc: int = 0
    ) -> bytes:
        stamp = self._those_it_has(
            (TID, u32s(pid, pid)),
            (TIME, words(ts)),
            (ID, words(self.id)),
            (STREAM_ID, words(77)),
            (CPU, words(cpu)),
            (IDENTIFIER, words(self.id)),
        )
        return record(kind, body + stamp, misc)

    def mmap(
        self,
        path: str,
        start: int,
        size: int = 0x1000,
        offset: int = 0,
        *,
        ts: int = 0,
        pid: int = 10,
        mode: int = USER,
    ) -> bytes:
        body = u32s(pid, pid) + words(start, size, offset) + padded(path)
        return self.stamped(1, body, ts, pid, misc=mode)

    def mmap2(
        self, path: str, start: int, offset: int = 0, *, build_id: bytes = b"", protection: int = 5
    ) -> bytes:
        body = u32s(10, 10) + words(start, 0x1000, offset)
        body += u32s(len(build_id)) + build_id.ljust(20, b"\0") + u32s(protection, 0) + padded(path)
        return self.stamped(10, body, 0, misc=USER | (1 << 14 if build_id else 0))

    def comm(self, name: str, ts: int = 0, pid: int = 10, tid: int | None = None) -> bytes:
        return self.stamped(3, u32s(pid, pid if tid is None else tid) + padded(name), ts, pid)

    def fork(self, ts: int, pid: int, tid: int, parent: int = 10) -> bytes:
        return self.stamped(7, u32s(pid, parent, tid, parent) + words(ts), ts, parent)

    def exit(self, ts: int, pid: int, tid: int) -> bytes:
        return self.stamped(4, u32s(pid, 1, tid, 1) + words(ts), ts, pid)

    def switch(self, ts: int, pid: int, way: str, cpu: int = 0, wide: bool = False) -> bytes:
        misc = {"in": 0, "out": 1 << 13, "preempted": 3 << 13}[way]
        return self.stamped(14 + wide, words(0) if wide else b"", ts, pid, cpu, misc)


def as_file(
    events: Sequence[Event],
    records: Sequence[bytes],
    features: dict[int, bytes] | None = None,
    *,
    finished: bool = True,
    attrs_last: bool = False,
) -> bytes:
    features = dict(sorted((features or {}).items()))
    data = b"".join(records)
    entry_size = events[0].attr_size + 16
    data_offset = 104 + (0 if attrs_last else (8 + entry_size) * len(events))
    table, end = b"", data_offset + len(data) + 16 * len(features)
    for feature in features.values():
        table += words(end, len(feature))
        end += len(feature)
    ids_offset = end if attrs_last else 104
    attrs = b"".join(e.attr() + words(ids_offset + 8 * i, 8) for i, e in enumerate(events))
    header = b"PERFILE2" + words(104, entry_size, ids_offset + 8 * len(events), len(attrs))
    header += words(data_offset, len(data) if finished else 0, 0, 0)
    header += sum(1 << bit for bit in features).to_bytes(32, "little")
    described = words(*(event.id for event in events)) + attrs
    body = data + (table + b"".join(features.values()) if finished else b"")
    return header + (body + described if attrs_last else described + body)


def as_pipe(
    events: Sequence[Event], records: Sequence[bytes], features: dict[int, bytes] | None = None
) -> bytes:
    out = b"PERFILE2" + words(16) + b"".join(record(64, e.attr() + words(e.id)) for e in events)
    for bit, feature in (features or {}).items():
        if bit == 1:
            feature += bytes(-len(feature) % 8)
            out += record(66, u32s(len(feature), 0)) + feature
        else:
            out += record(80, words(bit) + feature)
    return out + b"".join(records)


def event_names(names: dict[Event, str]) -> bytes:
    """Feature 12."""
    entries = (e.attr() + u32s(1) + sized(name) + words(e.id) for e, name in names.items())
    return u32s(len(names), next(iter(names)).attr_size) + b"".join(entries)


def build_id_entry(path: str, build_id: bytes, mode: int = USER) -> bytes:
    """A record of a pipe, or a part of feature 2."""
    return record(67, u32s(2**32 - 1) + build_id.ljust(24, b"\0") + padded(path), mode)


def tracing_data(system: str, name: str, config: int, fields: Sequence[str]) -> bytes:
    """Feature 1. Each field is "declaration;offset;size;signed"."""

    def lines(described: Sequence[str]) -> str:
        form = "\tfield:{};\toffset:{};\tsize:{};\tsigned:{};\n"
        return "".join(form.format(*field.split(";")) for field in described)

    common = lines(["unsigned short common_type;0;2;0", "int common_pid;4;4;1"])
    text = f'name: {name}\nID: {config}\nformat:\n{common}\n{lines(fields)}\nprint fmt: "%d", x(\n'
    out = b"\x17\x08\x44tracing0.6\0\0\x08" + u32s(4096)
    out += b"header_page\0" + words(0) + b"header_event\0" + words(0) + u32s(0, 1)
    return out + system.encode() + b"\0" + u32s(1) + words(len(text)) + text.encode()


STACKS = """
WITH RECURSIVE
  site AS (
    SELECT c.id, parent_id, iif(f.name != '', f.name, printf('%s+%x', m.name, rel_pc)) AS label
    FROM stack_profile_callsite c
    JOIN stack_profile_frame f ON f.id = frame_id
    JOIN stack_profile_mapping m ON m.id = mapping),
  path(id, stack) AS (
    SELECT id, label FROM site WHERE parent_id IS NULL
    UNION ALL SELECT site.id, stack || ' ' || label FROM path JOIN site ON parent_id = path.id)
SELECT stack FROM perf_sample s LEFT JOIN path ON path.id = callsite_id ORDER BY s.id
"""
"""Each sample's stack from its root, as names or else as path+offset."""
