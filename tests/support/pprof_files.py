"""Writes small pprof profiles, and reads what matters of any."""

import gzip
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from tests.support.protobuf import Value, message

Location = Sequence[tuple[str, str, int]]
"""The function, file and line of each function at an address, outermost first."""

START, OFFSET = 0x401000, 0x1000


def pprof(samples: Sequence[tuple[Sequence[Location], int]]) -> bytes:
    """A profile of /bin/program with one type of value, cpu. Stacks are outermost first."""
    strings = ["", "cpu", "nanoseconds", "/bin/program"]
    functions: list[tuple[int, int]] = []
    locations: list[Value] = []

    def place(items: list[Any], item: object) -> int:
        if item not in items:
            items.append(item)
        return items.index(item)

    def locate(location: Location) -> int:
        lines: list[Value] = [
            {1: place(functions, (place(strings, name), place(strings, file))) + 1, 2: line}
            for name, file, line in reversed(location)
        ]
        return place(locations, lines) + 1

    rows: list[Value] = [
        {1: [locate(location) for location in reversed(stack)], 2: value}
        for stack, value in samples
    ]
    return message(
        {
            1: {1: 1, 2: 2},
            2: rows,
            3: {1: 1, 2: START, 3: START + 0x1000, 4: OFFSET, 5: 3},
            4: [{1: i, 2: 1, 3: START + i, 4: lines} for i, lines in enumerate(locations, 1)],
            5: [{1: i, 2: name, 4: file} for i, (name, file) in enumerate(functions, 1)],
            6: list(strings),
        }
    )


def _take_varint(data: bytes, at: int) -> tuple[int, int]:
    end = next(i for i in range(at, len(data)) if data[i] < 0x80) + 1
    return sum((byte & 0x7F) << 7 * i for i, byte in enumerate(data[at:end])), end


def fields(data: bytes) -> dict[int, list[Any]]:
    """The varints and byte strings of a message, by field number. Undoes gzip."""
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    found: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = _take_varint(data, at)
        number, at = _take_varint(data, at)
        found[tag >> 3].append(data[at : at + number] if tag & 7 else number)
        at += number if tag & 7 else 0
    return found


def sample_types(profile: bytes) -> list[tuple[str, str]]:
    top = fields(profile)
    return [(top[6][fields(t)[1][0]].decode(), top[6][fields(t)[2][0]].decode()) for t in top[1]]
