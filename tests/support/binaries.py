"""Builds small ELF files, and writes perf recordings with samples at chosen addresses in them."""

import re
import struct
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.support import perf_data as perf

PID = 4242
BASE = 0x7F00_0000_0000
"""Where a file's address 0 is mapped."""

_HAS_BUILD_ID = 1 << 14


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


def _mode(address: int) -> int:
    return perf.KERNEL if address >> 63 else perf.USER


def _mmap(event: perf.Event, code: Mapped) -> bytes:
    identity = bytes.fromhex(code.build_id)
    body = perf.u32s(PID, PID) + perf.words(code.start, code.size, code.offset)
    body += struct.pack("<B3x20sII", len(identity), identity, 5, 2) + perf.padded(str(code.path))
    return event.stamped(10, body, 0, PID, misc=_mode(code.start) | _HAS_BUILD_ID * bool(identity))


def _sample(event: perf.Event, ts: int, sample: int | Snapshot) -> bytes:
    if isinstance(sample, int):
        return event.sample(ts, sample, pid=PID, mode=_mode(sample))
    size = 8 * len(sample.stack)
    registers = [value for _, value in sorted(sample.registers.items())]
    return event.sample(
        ts, sample.pc, pid=PID, rest=perf.words(2, *registers, size, *sample.stack, size)
    )


def recording(
    mappings: Iterable[Mapped], samples: Sequence[int | Snapshot], kernel_release: str = ""
) -> bytes:
    """A perf.data in pipe mode. A sample that is a number has only that address."""
    first = samples[0]
    mask = sum(1 << number for number in first.registers) if isinstance(first, Snapshot) else 0
    fields = (
        perf.IP | perf.TID | perf.TIME | (perf.CALLCHAIN | perf.REGS | perf.STACK if mask else 0)
    )
    event = perf.Event(fields, registers=mask)
    records = [_mmap(event, code) for code in mappings]
    records += (_sample(event, 1000 + index, sample) for index, sample in enumerate(samples))
    return perf.as_pipe([event], records, {4: perf.sized(kernel_release)} if kernel_release else {})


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
