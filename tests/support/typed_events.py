"""Small Perfetto traces whose track events have typed fields, and descriptors for them."""

import gzip
import struct

from tests.support.protobuf import Fixed32, Fixed64, Float, Value, message, packed
from tests.support.track_events import (
    BEGIN,
    CLEARED,
    END,
    INSTANT,
    Fields,
    event,
    interned,
    legacy,
    packet,
    process,
    thread,
    track,
)

# In the order that numbers them in a descriptor, from 1.
TYPES = [
    *("double", "float", "int64", "uint64", "int32", "fixed64", "fixed32", "bool", "string"),
    *("group", "message", "bytes", "uint32", "enum", "sfixed32", "sfixed64", "sint32", "sint64"),
]
FLAGS_ENUM, IS_PID, IS_TID = 73921, 73922, 73923


def declared(
    number: int, name: str, kind: str, target: str | None = None, options: Fields | None = None
) -> Fields:
    """A FieldDescriptorProto. A name that ends in [] is of a repeated field."""
    label = 3 if name.endswith("[]") else 1
    kind_number = TYPES.index(kind) + 1
    return {1: name.removesuffix("[]"), 3: number, 4: label, 5: kind_number, 6: target, 8: options}


def extension(number: int, name: str, kind: str, target: str | None = None) -> Fields:
    return {**declared(number, name, kind, target), 2: ".perfetto.protos.TrackEvent"}


def enum(name: str, **values: int) -> Fields:
    return {1: name, 2: [{1: key, 2: number} for key, number in values.items()]}


def descriptor_set(package: str, declarations: Fields) -> bytes:
    """One file, whose messages are under 4, its enums under 5 and its extensions under 7."""
    return message({1: {1: f"{package}.proto", 2: package, **declarations}})


def described(descriptors: bytes) -> Fields:
    return packet(None, {72: {1: descriptors}})


def typed(ts: int, fields: Fields) -> Fields:
    return event(ts, INSTANT, 1, "e", typed=fields)


_SCALARS: list[Value] = [
    declared(number, kind, kind)
    for number, kind in enumerate(TYPES, 1)
    if kind not in ("group", "message", "enum")
]
_NODE: list[Value] = [
    declared(1, "id", "int32"),
    declared(2, "child[]", "message", "Node"),
    declared(3, "color[]", "enum", "Color"),
    declared(4, "size[]", "int64"),
    declared(5, "weight[]", "double"),
    declared(6, "note[]", "message", ".perfetto.protos.DebugAnnotation"),
    declared(7, "owner_pid", "int32", options={IS_PID: 1}),
    declared(8, "waker", "int64", options={IS_TID: 1}),
    declared(9, "modes", "int32", options={FLAGS_ENUM: ".app.Mode"}),
]
APP = descriptor_set(
    "app",
    {
        4: [
            {1: "Scalars", 2: _SCALARS},
            {1: "Node", 2: _NODE, 4: enum("Color", RED=0, GREEN=1, NONE=-1)},
            {1: "Wrapper", 6: extension(9000, "node", "message", ".app.Node")},
        ],
        5: enum("Mode", READ=1, WRITE=4),
        7: [
            extension(9001, "scalars", "message", ".app.Scalars"),
            extension(9002, "label[]", "string"),
        ],
    },
)

_EXTENDED = [
    thread(1, 10, 11),
    typed(10, {9001: {1: 2.5, 2: Float(-0.5), 3: -3, 4: 2**64 - 1, 5: -5, 6: Fixed64(6)}}),
    typed(20, {9001: {7: Fixed32(-7), 8: 2, 9: "text", 12: b"\0\xff\1\2", 13: 2**32 - 1}}),
    typed(30, {9001: {15: Fixed32(-15), 16: Fixed64(-16), 17: 33, 18: 36, 12: b""}}),
    typed(40, {9000: {1: 1, 2: [{2: [{1: 2}, {}]}, {2: {1: 3}}], 3: [1, -1, 7]}, 9002: ["a", "b"]}),
    typed(50, {9000: {3: packed([0, 1]), 4: [packed([1, -2]), 3], 5: struct.pack("<2d", 1, 2.5)}}),
    typed(60, {9000: {1: 4, 6: {10: "note", 12: [{4: 1}, {6: "x"}]}, 50: 1}, 9900: "unknown"}),
    typed(70, {9000: {7: 10, 8: 11, 9: 1 | 2 | 4 | 64, 2: {7: 999}}}),
    typed(80, {4: {10: "value", 16: ".app.Node", 14: {1: 5, 4: [6, 7]}}}),
    typed(90, {4: {10: "list", 12: [{13: 1, 14: {1: 8}}, {13: 1, 14: b""}]}}),
]
_START = packet(None, {**CLEARED, 12: {27: interned(".app.Node")}})
EXTENSIONS = [_START, described(APP), *_EXTENDED]
LATE_EXTENSIONS = [_START, *_EXTENDED, packet(None, {72: {2: gzip.compress(APP, mtime=0)}})]

_LOCATION: Fields = {1: 1, 2: "dir\\file.cc", 3: "Run", 4: 12}
_MINOR_STATE: Fields = {1: 3, 6: 1, 31: 2, 34: 0, 36: 1, 46: 1}
CHROME_FIELDS = [
    packet(None, {**CLEARED, 12: {4: _LOCATION, 25: interned("Interned.Histogram")}}),
    thread(1, 10, 11),
    typed(10, {24: {1: {1: {1: 5, 2: 2, 3: 3, 4: 5, 5: 4}, 2: _MINOR_STATE}, 7: 13, 8: 5, 13: -1}}),
    typed(20, {24: {14: {3: 1, 4: {1: 2, 9: 1, 12: 3}, 5: {10: _LOCATION}, 6: {7: 9}}}}),
    typed(30, {24: {15: {1: 2, 2: {2: 7}}, 16: {1: 1, 2: 1, 3: 2}, 17: {1: 1, 7: 7}}}),
    typed(40, {25: {1: "Tap"}, 26: {1: "Service"}, 27: {1: 37, 2: 8}, 28: {3: -4, 4: 1}}),
    typed(50, {29: {1: 7, 2: 3, 4: [{1: 14, 2: 5}, {1: 99}], 8: 6}}),
    typed(60, {32: {1: 3, 2: 1, 6: 4, 13: 1, 14: ["a", "b"], 18: 2}, 33: _LOCATION}),
    typed(70, {34: 1, 35: {1: 1, 2: 1}, 38: {2: 5, 3: "tag", 7: 64}, 39: {1: 4}}),
    typed(80, {40: {1: 4, 3: 1}, 41: {1: 96, 3: Fixed64(0xF00)}, 43: {1: 2}, 50: {1: b"jpeg"}}),
    typed(90, {49: {1: [10, 20]}, 25: {}}),
    event(100, BEGIN, 1, "arrays", args={4: {10: "a", 12: [{4: 1}, {12: [{4: 2}]}]}}),
    event(110, END, 1, args={4: [{10: "a", 12: [{12: [{4: 3}]}]}, {10: "b", 12: [{4: 4}]}]}),
]

_HASHED = descriptor_set(
    "perfetto.protos",
    {
        4: [
            {
                1: "ChromeHashedPerformanceMark",
                2: [declared(1, "site_hash", "uint32"), declared(3, "mark_hash", "uint32")],
            },
            {
                1: "ChromeMemoryPressureNotification",
                2: declared(2, "creation_location_iid", "uint64"),
            },
        ],
        7: [
            extension(
                1011, "chrome_hashed_performance_mark", "message", "ChromeHashedPerformanceMark"
            ),
            extension(
                1001,
                "chrome_memory_pressure_notification",
                "message",
                "ChromeMemoryPressureNotification",
            ),
        ],
    },
)
TRANSLATIONS = [
    packet(None, {**CLEARED, 12: {4: _LOCATION}}),
    described(_HASHED),
    packet(None, {82: {1: {1: {1: 2**63 + 1, 2: "Histogram"}}}}),
    thread(1, 10, 11),
    process(2, 10),
    track(3, "t1", 2),
    track(4, "t1", 1),
    track(5, "t1", 2, counter={8: {}}),
    typed(10, {28: {1: 2**63 + 1}, 25: {2: 5}, 1011: {1: 6, 3: 6}}),
    typed(20, {28: {1: 5}, 1001: {2: 1}}),
    event(30, BEGIN, 3, "s1"),
    event(40, END, 3, "s1"),
    event(50, INSTANT, 4, "s2", extra={31: 5, 12: 1}),
    legacy(60, "n", "t1", {10: 1}),
    packet(None, {82: {2: {1: {1: 5, 2: "Action"}}}}),
    packet(None, {82: {3: {1: {1: 6, 2: "site"}, 2: {1: 6, 2: "mark"}}}}),
    packet(None, {82: {4: {1: {1: "s1", 2: "Slice"}}}}),
    packet(None, {82: {5: {1: {1: "t1", 2: "Track"}}}}),
]

_TREE: Fields = {
    1: {1: 500, 2: 1, 3: "jailed", 6: [40, 2]},
    2: [{1: 501, 2: "worker", 3: 500, 4: [41, 3]}, {1: 502, 3: 500, 4: [3, 4]}],
}
NAMESPACES = [
    packet(1, {**CLEARED, 2: _TREE}),
    process(1, 2, outer={8: 5, 79: 500}),
    thread(2, 2, 3, outer={8: 5, 79: 500}),
    thread(3, 2, 9, outer={8: 5, 79: 500}),
    thread(4, 2, 3, outer={8: 5, 79: 600}),
    *[event(10 + uuid, INSTANT, uuid, f"on {uuid}") for uuid in range(1, 5)],
]

CASES: dict[str, list[Fields]] = {
    "chrome_fields": CHROME_FIELDS,
    "extensions": EXTENSIONS,
    "late_extensions": LATE_EXTENSIONS,
    "namespaces": NAMESPACES,
    "translations": TRANSLATIONS,
}
