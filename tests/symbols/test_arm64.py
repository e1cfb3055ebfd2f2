"""Unwinds ARM64 stacks, against a file whose call frame information is written out here."""

import struct

import pytest

from tests.support.binaries import BASE, STACKS, Mapped, Snapshot, recording
from tests.support.shell import query

FP, LR, SP, PC = 29, 30, 31, 32
TEXT, EH_FRAME, SIZE = 0x1000, 0x2000, 0x100
STACK = 0x7FFF_0000_0000
SIGNATURE = 0x2A << 48

ADVANCE, SAVED_AT, UNDEFINED, CFA, CFA_OFFSET, SIGNED = 0x40, 0x80, 0x07, 0x0C, 0x0E, 0x2D
# Each function's instructions. Saved registers are in words below the CFA.
FUNCTIONS = {
    "start": [UNDEFINED, LR],
    "by_fp": [ADVANCE | 2, CFA, FP, 32, SAVED_AT | FP, 4, SAVED_AT | LR, 3],
    "by_sp": [ADVANCE | 1, SIGNED, ADVANCE | 1, CFA_OFFSET, 16, SAVED_AT | LR, 2],
    "leaf": [],
    "bare": None,
}
AT = {name: BASE + TEXT + SIZE * index + 0x40 for index, name in enumerate(FUNCTIONS)}


def sized(entry):
    entry += bytes(-len(entry) % 4)
    return struct.pack("<I", len(entry)) + entry


def elf_file():
    frames = sized(bytes(4) + b"\1zR\0" + bytes([4, 0x78, LR, 1, 0x1B, CFA, SP, 0]))
    names, symbols = b"\0.text\0.eh_frame\0.symtab\0.strtab\0", bytes(24)
    for index, (name, steps) in enumerate(FUNCTIONS.items()):
        start = TEXT + SIZE * index
        symbols += struct.pack("<IBBHQQ", len(names), 0x12, 0, 1, start, SIZE)
        names += name.encode() + b"\0"
        if steps is not None:
            relative = start - (EH_FRAME + len(frames) + 8)
            frames += sized(struct.pack("<IiIB", len(frames) + 4, relative, SIZE, 0) + bytes(steps))

    sections = [  # The name, type, flags, link, entry size and content of each, a page apart.
        (b".text", 1, 6, 0, 0, bytes(0x1000)),
        (b".eh_frame", 1, 2, 0, 0, frames + bytes(4)),
        (b".symtab", 2, 0, 4, 24, symbols),
        (b".strtab", 3, 0, 0, 0, names),
    ]
    content = b"\x7fELF\2\1\1".ljust(16, b"\0")
    content += struct.pack("<HHIQQQI6H", 3, 183, 1, 0, 64, 120, 0, 64, 56, 1, 64, 5, 4)
    content += struct.pack("<II6Q", 1, 5, 0, 0, 0, 0x3000, 0x3000, 0x1000) + bytes(64)
    for page, (name, kind, flags, link, entry, data) in enumerate(sections, 1):
        place = (page << 12, page << 12, len(data))
        content += struct.pack(
            "<II4QIIQQ", names.index(name), kind, flags, *place, link, 0, 8, entry
        )
    return b"".join(part.ljust(0x1000, b"\0") for part in [content, *(s[-1] for s in sections)])


def snapshot(function, lr, fp, stack):
    return Snapshot(AT[function], {FP: fp, LR: lr, SP: STACK, PC: AT[function]}, stack)


# by_sp's frame, room that by_fp has allocated, and by_fp's frame.
FRAMES = [AT["by_fp"] | SIGNATURE, 0, 7, 7, 0, AT["start"], 0, 0]


@pytest.mark.parametrize(
    "sample, names, error",
    [
        (snapshot("leaf", AT["by_sp"], STACK + 32, FRAMES), "start;by_fp;by_sp;leaf", None),
        (snapshot("by_sp", 0xBAD, STACK + 32, FRAMES), "start;by_fp;by_sp", None),
        (
            snapshot("leaf", AT["by_sp"], STACK + 32, FRAMES[:4]),
            "by_fp;by_sp;leaf",
            "memory_invalid",
        ),
        (
            snapshot("bare", 0, STACK, [STACK + 32, AT["by_fp"], *FRAMES[2:]]),
            "start;by_fp;bare",
            None,
        ),
        (snapshot("bare", 0, 5, FRAMES), "bare", "unwind_info"),
        (snapshot("leaf", 0xBAD0, 0, FRAMES), "leaf", "invalid_map"),
        (snapshot("leaf", AT["leaf"], 0, FRAMES), "leaf;leaf", "repeated_frame"),
        (
            snapshot("by_sp", 0, 0, [AT["by_sp"], 0] * 1100),
            ";".join(["by_sp"] * 1024),
            "max_frames_exceeded",
        ),
    ],
    ids=["leaf", "signed", "cut", "no rule", "no pointer", "wild", "loop", "deep"],
)
def test_unwinding(tmp_path, sample, names, error):
    path = tmp_path / "arm64.so"
    path.write_bytes(elf_file())
    trace = recording([Mapped(path, BASE, 0x3000)], [sample])
    assert query(trace, STACKS, "--arch", "aarch64").rows == [(names, error)]
