"""Writes protobuf's wire format by field number, so that fixtures need no schema.

`message({1: 7, 2: "name", 3: {1: 2.5}, 4: [1, 2]})` has a varint, a string, a nested message that
holds a double, and a repeated field.
"""

import struct
from collections.abc import Iterable, Mapping


class Fixed32(int):
    """An integer to write as four bytes."""


class Fixed64(int):
    """An integer to write as eight bytes."""


class Float(float):
    """A real to write as four bytes."""


Value = int | float | str | bytes | Mapping[int, "Value"] | list["Value"] | None


def varint(number: int) -> bytes:
    """A negative number takes ten bytes, as in an int64 field."""
    number &= 2**64 - 1
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def packed(numbers: Iterable[int]) -> bytes:
    """The value of a packed repeated field of varints."""
    return b"".join(map(varint, numbers))


def field(number: int, value: Value) -> bytes:
    """One field, of the wire type that suits the value. A list repeats it and None omits it."""

    def tagged(wire_type: int, payload: bytes) -> bytes:
        return varint(number << 3 | wire_type) + payload

    match value:
        case None:
            return b""
        case list():
            return b"".join(field(number, item) for item in value)
        case Fixed32():
            return tagged(5, struct.pack("<I", value & (2**32 - 1)))
        case Fixed64():
            return tagged(1, struct.pack("<Q", value & (2**64 - 1)))
        case Float():
            return tagged(5, struct.pack("<f", value))
        case int():
            return tagged(0, varint(value))
        case float():
            return tagged(1, struct.pack("<d", value))
        case str():
            return field(number, value.encode())
        case bytes():
            return tagged(2, varint(len(value)) + value)
        case _:
            return field(number, message(value))


def message(fields: Mapping[int, Value]) -> bytes:
    return b"".join(field(number, value) for number, value in fields.items())


def trace(*packets: Value) -> bytes:
    """A Perfetto trace: each packet is a field 1."""
    return field(1, list(packets))
