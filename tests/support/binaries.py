"""Builds small ELF files, and writes perf recordings with samples at chosen addresses in them."""

import re
import struct
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PID = 4242
BASE = 0x7F00_0000_0000
"""Where a file's address 0 is mapped."""

_USER_CONTEXT, _KERNEL_CONTEXT = 2**64 - 512, 2**64 - 128
_KERNEL, _USER, _HAS_BUILD_ID = 1, 2, 1 << 14
_IP_TID_TIME_CHAIN, _REGS_AND_STACK = 0x27, 0x3000


def tool(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def compile_c(source: str, out: Path, *flags: str) -> Path:
    """The source is left beside the output, as NAME.c."""
    out.parent.mkdir(parents=True, exist_ok=True)
    path = out.with_suffix(".c")
    path.write_text(source)
    tool("gcc", "-O2", "-g", "-Wl,--build-id", "-o", out, path, *flags)
    return out


def build_id(binary: Path) -> str:
    found = re.search(r"Build ID: (\w+)", tool("readelf", "-n", binary))
    return found[1] if found else ""


def addresses(binary: Path) -> dict[str, int]:
    """Where each symbol is once the file is mapped."""
    rows = (line.split() for line in tool("nm", "--defined-only", binary).splitlines())
    return {name: BASE + int(address, 16) for address, _, name in rows}


@dataclass(frozen=True)
class Mapped:
    path: str | Path
    start: int
    size: int
    offset: int = 0
    build_id: str = ""


def mapped(binary: Path) -> Mapped:
    """The mapping of a file's code, as the loader would make it."""
    (segment,) = re.findall(r"LOAD +(.*) R E", tool("readelf", "-lW", binary))
    offset, address, _, _, size = (int(field, 16) for field in segment.split())
    start, end = address & ~0xFFF, (address + size + 0xFFF) & ~0xFFF
    return Mapped(binary, BASE + start, end - start, offset & ~0xFFF, build_id(binary))


@dataclass(frozen=True)
class Snapshot:
    """A sample to be unwound. Registers go by perf's numbers."""

    pc: int
    registers: Mapping[int, int]
    stack: Sequence[int]


def _words(words: Iterable[int]) -> bytes:
    return b"".join(struct.pack("<Q", word) for word in words)


def _record(kind: int, misc: int, body: bytes) -> bytes:
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def _mode(address: int) -> int:
    return _KERNEL if address >> 63 else _USER


def _mmap(code: Mapped) -> bytes:
    identity = bytes.fromhex(code.build_id)
    mode = _mode(code.start)
    body = struct.pack("<iI", PID if mode == _USER else -1, PID)
    body += _words([code.start, code.size, code.offset])
    body += struct.pack("<B3x20sII", len(identity), identity, 5, 2) + f"{code.path}\0".encode()
    return _record(10, mode | (_HAS_BUILD_ID if identity else 0), body)


def _sample(time: int, sample: int | Snapshot) -> bytes:
    pc = sample if isinstance(sample, int) else sample.pc
    body = struct.pack("<QIIQ", pc, PID, PID, time)
    if isinstance(sample, int):
        body += _words([2, _KERNEL_CONTEXT if pc >> 63 else _USER_CONTEXT, pc])
    else:
        size = 8 * len(sample.stack)
        registers = [value for _, value in sorted(sample.registers.items())]
        body += _words([0, 2, *registers, size, *sample.stack, size])
    return _record(9, _mode(pc), body)


def recording(
    mappings: Iterable[Mapped], samples: Sequence[int | Snapshot], kernel_release: str = ""
) -> bytes:
    """A perf.data in pipe mode. A sample that is a number has only that address."""
    first = samples[0]
    mask = sum(1 << number for number in first.registers) if isinstance(first, Snapshot) else 0
    fields = _IP_TID_TIME_CHAIN | (_REGS_AND_STACK if mask else 0)
    attr = struct.pack("<IIQQQ48xQI36x", 1, 128, 0, 1000, fields, mask, 8192)
    records = [_record(64, 0, attr + _words([1]))]
    if kernel_release:
        records.append(_record(80, 0, struct.pack("<QI68s", 4, 68, kernel_release.encode())))
    records += map(_mmap, mappings)
    records += (_sample(1000 + index, sample) for index, sample in enumerate(samples))
    return b"PERFILE2" + _words([16]) + b"".join(records)


LEAF_NAMES = """
    SELECT f.name FROM perf_sample s
    JOIN stack_profile_callsite c ON c.id = s.callsite_id
    JOIN stack_profile_frame f ON f.id = c.frame_id ORDER BY s.ts"""

STACKS = """
    WITH RECURSIVE path(id, names) AS (
      SELECT c.id, f.name FROM stack_profile_callsite c
      JOIN stack_profile_frame f ON f.id = c.frame_id WHERE parent_id IS NULL
      UNION ALL
      SELECT c.id, names || ';' || f.name FROM path
      JOIN stack_profile_callsite c ON c.parent_id = path.id
      JOIN stack_profile_frame f ON f.id = c.frame_id)
    SELECT names, unwind_error FROM perf_sample JOIN path ON path.id = callsite_id ORDER BY ts"""
"""Each sample's functions from the root, with semicolons between, and why it is incomplete."""
