"""Small Perfetto traces, one for each part of the track-event format.

Messages are dictionaries from field number to value (see tests.support.protobuf).
"""

import zlib

from tests.support.protobuf import Fixed32, Fixed64, Value, trace

Fields = dict[int, Value]
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEARED: Fields = {13: 1}
NEEDS_STATE: Fields = {13: 2}
MONOTONIC, BOOTTIME = 3, 6


def packet(ts: int | None, fields: Fields, sequence: int | None = 1) -> Fields:
    return {8: ts, 10: sequence, **fields}


def track(uuid: int, name: str | None = None, parent: int | None = None, **more: Fields) -> Fields:
    """Each keyword adds fields to the descriptor, but `outer` adds them to its packet."""
    outer = more.pop("outer", {})
    return packet(None, {60: {1: uuid, 2: name, 5: parent, **_merge(more)}, **outer})


def thread(uuid: int, pid: int, tid: int, name: str | None = None, **more: Fields) -> Fields:
    return track(uuid, None, None, thread={4: {1: pid, 2: tid, 5: name}}, **more)


def process(uuid: int, pid: int, name: str | None = None, **more: Fields) -> Fields:
    return track(uuid, None, None, process={3: {1: pid, 6: name}}, **more)


def event(
    ts: int | None, kind: int | None, uuid: int | None, name: str | None = None, **more: Fields
) -> Fields:
    """Each keyword adds fields to the event, but `outer` adds them to its packet."""
    outer = more.pop("outer", {})
    return packet(ts, {11: {9: kind, 11: uuid, 23: name, **_merge(more)}, **outer})


def legacy(ts: int, phase: str, name: str | None, fields: Fields, **more: Fields) -> Fields:
    return event(ts, None, None, name, legacy={22: "cat", 6: {2: ord(phase), **fields}}, **more)


def snapshot(*clocks: Fields, primary: int | None = None, sequence: int = 1) -> Fields:
    return packet(None, {6: {1: list(clocks), 2: primary}}, sequence)


def interned(*texts: str | bytes) -> list[Value]:
    return [{1: iid, 2: text} for iid, text in enumerate(texts, 1)]


def deflated(*packets: Value) -> Fields:
    return {50: zlib.compress(trace(*packets))}


def _merge(groups: dict[str, Fields]) -> Fields:
    return {number: value for group in groups.values() for number, value in group.items()}


def _annotated(ts: int, *annotations: Value, kind: int = INSTANT) -> Fields:
    return event(ts, kind, 1, "a", annotations={4: list(annotations)})


HIERARCHY = [
    packet(0, {**CLEARED, 87: 1}),
    process(1, 10, "app"),
    thread(2, 10, 11, "worker"),
    track(3, "of process", 1, order={11: 3, 14: "About it"}),
    track(4, "of thread", 2),
    track(5, "grandchild", 3, rank={12: -2}),
    track(6, "global", order={11: 1}),
    track(7, None, 6, static={10: "static"}),
    track(8, None, 1),
    thread(9, 10, 12, "apart", separate={9: 1, 2: "own track"}),
    track(20, "loop", 21),
    track(21, "loop", 20),
    track(22, "orphan", 99),
    track(3, "conflict", 2),
    track(23, "bad order", order={11: 9}),
    *[event(100 + uuid, INSTANT, uuid, f"on {uuid}") for uuid in (*range(10), 20, 22, 23, 50)],
    event(200, INSTANT, None, "on the sequence's thread"),
    event(201, INSTANT, None, "on the default track", outer={10: 2}),
    thread(30, 10, 11, "reused tid", outer={8: 300}),
    process(31, 10, "reused pid", outer={8: 310}),
    event(320, INSTANT, 30, "new thread"),
    event(330, INSTANT, 31, "new process"),
    event(340, INSTANT, 2, "old thread"),
]

MERGING = [
    process(1, 10),
    *[track(uuid, "same", 1) for uuid in (2, 3, 4)],
    *[track(uuid, "apart", 1, merge={15: 2}) for uuid in (5, 6)],
    *[track(uuid, f"keyed {uuid}", 1, merge={15: 3, 16: "key"}) for uuid in (7, 8)],
    track(9, "numbered", None, merge={15: 3, 17: 42}),
    track(10, "child", 3),
    track(11),
    *[event(100 + uuid, BEGIN, uuid, f"open {uuid}") for uuid in (2, 3, 5, 6, 7, 8, 9, 10, 11)],
    event(120, BEGIN, 3, "nested"),
    event(130, END, 2),
    event(140, BEGIN, 4, "takes the free lane"),
    *[event(200 + i, END, uuid) for i, uuid in enumerate((3, 3, 4, 5, 6, 7, 8, 9, 9))],
    track(5, "renamed", 1, merge={15: 2}),
    track(11, "named late"),
]

INTERNING = [
    event(5, INSTANT, 1, "needs state that is missing", outer=NEEDS_STATE),
    packet(None, {12: {2: interned("ignored")}}),
    packet(None, {**CLEARED, 12: {1: interned("a", "b"), 2: interned("one", "two")}}),
    packet(None, {12: {2: [{1: 2**40, 2: "far"}, {1: 1, 2: "again"}]}, 59: {11: {11: 1}}}),
    thread(1, 10, 11),
    event(10, BEGIN, None, ids={10: 1, 3: 1}, outer=NEEDS_STATE),
    event(11, INSTANT, None, ids={10: 2**40, 3: [1, 2, 9], 22: "c"}),
    event(12, INSTANT, None, ids={10: 7, 3: 7}),
    event(13, INSTANT, None, "inline", ids={22: ["x", "y"]}),
    event(14, INSTANT, None, "lost", outer={**NEEDS_STATE, 42: 1}),
    event(15, INSTANT, None, ids={10: 2}),
    event(16, INSTANT, 1, ids={10: 1}, outer={**CLEARED, 12: {2: interned("fresh")}}),
    event(17, INSTANT, 1, ids={10: 2}),
    event(18, END, 1, "another name"),
    event(19, END, 1),
    event(None, INSTANT, 1, "no time"),
    event(20, INSTANT, 1, "no sequence", outer={10: None}),
    event(21, None, 1, "no type"),
]

ANNOTATIONS = [
    packet(None, {**CLEARED, 12: {3: interned("i.d[0]"), 29: interned("text")}}),
    thread(1, 10, 11),
    _annotated(
        10,
        {10: "bool", 2: 1},
        {10: "uint", 3: 2**64 - 1},
        {10: "int", 4: -5},
        {10: "real", 5: 2.5},
        {10: "string", 6: ""},
        {10: "pointer", 7: 0xBEEF},
        {1: 1, 17: 1},
        {10: "nothing"},
        {10: "int", 4: 6},
    ),
    _annotated(
        20,
        {10: "dict", 11: [{1: 1, 4: 1}, {10: "list", 12: [{4: 1}, {}, {12: [{6: "x"}, {2: 0}]}]}]},
        {10: "list", 12: [{11: {10: "k", 4: 1}}]},
        {10: "list", 12: [{4: 2}, {4: 3}]},
    ),
    _annotated(
        30,
        {10: "old", 8: {1: 1, 2: ["a.b", "c"], 3: [{5: 1}, {1: 2, 4: [{6: 0.5}, {}, {8: "s"}]}]}},
        {10: "flag", 8: {7: 1}},
    ),
    _annotated(
        40,
        {10: "json", 9: '{"a": [1, 2.5, {"b": "c\\n"}], "t": true, "n": null, "e": {}}'},
        {10: "scalar", 9: '"text"'},
    ),
    _annotated(50, {1: 9, 4: 1}, {4: 2}, {10: "bad", 17: 9}, {10: "good", 4: 3}),
    _annotated(60, {10: "begin", 4: 1}, {10: "both", 4: 1}, kind=BEGIN),
    _annotated(70, {10: "both", 6: "end"}, {10: "end", 4: 2}, kind=END),
]

_LOCATIONS: Value = [{1: 1, 2: "src\\a.cc", 3: "Run", 4: 7}, {1: 2, 2: "b.cc"}]
SOURCES = [
    packet(None, {**CLEARED, 12: {4: _LOCATIONS, 20: interned("hello"), 43: interned("id")}}),
    thread(1, 10, 11),
    track(2, "global"),
    event(10, INSTANT, 1, "task", task={5: {1: 1}}),
    event(11, INSTANT, 1, "located", source={34: 2}),
    event(12, INSTANT, 1, "inline", source={33: {2: "c.cc", 3: "Go", 4: 9}}),
    event(13, INSTANT, 1, "log", log={21: {1: 1, 2: 1, 3: 5}}),
    event(14, BEGIN, 1, "plain log", log={21: {2: 1}}),
    event(15, INSTANT, 1, "bad ids", ids={21: {2: 9}, 5: {1: 9}}),
    event(16, INSTANT, 2, "log with no thread", log={21: {2: 1}}),
    event(17, INSTANT, 1, "correlated", id={52: 7}),
    event(18, INSTANT, 1, "correlated", id={53: "seven"}),
    event(19, INSTANT, 1, "correlated", id={54: 1}),
]

COUNTERS = [
    packet(None, {**CLEARED, 59: {11: {11: 2, 31: [3, 4], 45: 6}}}),
    process(1, 10),
    thread(2, 10, 11),
    track(3, None, 2, counter={8: {1: 1, 4: 1000, 5: 1}}),
    track(4, None, 2, counter={8: {1: 2}}),
    track(5, "bytes", 1, counter={8: {3: 3, 2: ["a", "b"], 7: "shared"}}),
    track(6, "load", None, counter={8: {6: "%"}}),
    track(7, "steps", 6, counter={8: {5: 1}}),
    event(10, BEGIN, None, "timed", extra={12: [5, 100], 46: 0.25}),
    event(20, INSTANT, None, "tick", extra={12: [1, 110]}),
    event(30, END, None, extra={12: 2}),
    event(31, BEGIN, None, "no CPU time", extra={12: 0}),
    event(32, END, None, extra={12: 0}),
    event(40, COUNTER, 5, value={30: -3, 4: {10: "why", 6: "freed"}}),
    event(41, COUNTER, 6, value={44: 1.5}),
    *[event(50 + i, COUNTER, 7, value={30: 2}, outer={10: 1 + i % 2}) for i in range(4)],
    event(60, COUNTER, 7, value={30: 1}, outer=CLEARED),
    event(61, COUNTER, 2, value={30: 1}),
    event(62, COUNTER, 5),
    event(63, COUNTER, None, value={30: 1}),
    event(64, INSTANT, 2, "no uuids", extra={12: 1}),
    event(66, INSTANT, 2, "not a counter", extra={12: 1, 31: 1}),
    event(67, INSTANT, 2, "too many", extra={12: [1] * 9, 31: [5] * 9}),
]

FLOWS = [
    packet(None, {**CLEARED, 44: {1: 10, 2: 11}}),
    track(2, "other"),
    event(10, BEGIN, None, "out", flows={47: [Fixed64(1), Fixed64(2**63 + 1)]}),
    event(11, END, None, flows={36: 3}),
    event(20, INSTANT, 2, "step", flows={47: Fixed64(1)}),
    event(30, INSTANT, None, "in", flows={48: [Fixed64(1), Fixed64(2**63 + 1), Fixed64(9)]}),
    event(40, INSTANT, 2, "anew", flows={47: Fixed64(1), 42: 3}),
    legacy(1000, "X", "bound out", {3: 1, 8: 5, 13: 2}),
    legacy(3000, "X", "bound through", {3: 1, 8: 5, 13: 3}),
    legacy(5000, "X", "bound in", {3: 1, 8: 5, 13: 1}),
    legacy(7000, "X", "no direction", {3: 1, 8: 5}),
    legacy(7100, "s", "old", {6: 1}),
    legacy(7200, "s", "no id", {}),
    legacy(9000, "X", "middle", {3: 1}),
    legacy(9100, "t", "old", {6: 1}),
    legacy(11000, "f", "old", {6: 1}),
    legacy(12000, "X", "next", {3: 1}),
    legacy(12100, "f", "old", {6: 1, 12: 1}),
]

LEGACY = [
    event(None, INSTANT, None, "no reference", time={1: 1}),
    packet(None, {**CLEARED, 44: {1: 10, 2: 11, 4: 2, 6: 100, 7: 10, 8: 1000}}),
    packet(None, {43: {1: 10, 4: 1, 7: 50, 8: ["tab", "other tab"]}}),
    legacy(0, "B", "deltas", {}, time={1: 10, 2: 1, 8: 5}),
    legacy(0, "X", "complete", {3: 4, 4: 2, 15: 3}, time={1: 1, 2: 1, 8: 5}),
    legacy(0, "E", None, {}, time={16: 120, 17: 19, 20: 1100}),
    legacy(200_000, "i", "thread", {14: 3}),
    legacy(201_000, "I", "process", {14: 2}),
    legacy(202_000, "i", "global", {14: 1}),
    legacy(203_000, "R", "mark", {}),
    legacy(204_000, "X", "negative", {3: -1}),
    legacy(210_000, "b", "async", {6: 1}),
    legacy(211_000, "b", "async", {11: 2}),
    legacy(212_000, "b", "local", {10: 1, 7: "scope"}),
    legacy(213_000, "n", "step", {6: 1}),
    legacy(214_000, "e", "async", {6: 1}),
    legacy(215_000, "e", "local", {10: 1, 7: "scope"}),
    legacy(216_000, "b", "no id", {}),
    legacy(220_000, "S", "older", {6: 3}),
    legacy(221_000, "T", "older", {6: 3}),
    legacy(222_000, "p", "older", {6: 3}),
    legacy(223_000, "F", "older", {6: 3}),
    legacy(230_000, "i", "other thread", {19: 12}),
    legacy(231_000, "i", "other process", {18: 20, 14: 2}),
    legacy(232_000, "M", "thread_name", {18: 20, 19: 21}, name_={4: {10: "name", 6: "named"}}),
    legacy(233_000, "M", "process_name", {18: 20}, name_={4: {10: "name", 6: "titled"}}),
]

CHROME = [
    track(1, process={3: {1: 10, 6: "chrome"}}, chrome={6: {1: 2, 4: "host", 5: 77}}),
    track(2, process={3: {1: 20, 6: "browser"}}, chrome={6: {1: 1}}),
    track(3, process={3: {1: 30}}, chrome={6: {1: 9}}),
    thread(4, 10, 1, chrome={7: {1: 16, 3: 1}}),
    thread(5, 20, 21, "named", chrome={7: {1: 15}}),
    event(10, INSTANT, 4, "sandboxed"),
    packet(11, {51: {2: 5, 3: "a,b", 4: [{1: 1, 2: 2}] * 3, 6: "1.0", 7: 2, 8: "Linux"}}),
    packet(12, {5: {2: [{1: "text", 2: "t"}, {1: "flag", 3: 1}, {1: "json", 5: "[1]"}]}}),
    packet(9, {5: {2: [{1: "number", 4: 4}, {1: "empty"}]}}),
    packet(14, {48: {1: 5, 3: "bench", 7: ["x", "y"], 9: 0}}),
    packet(15, {46: {1: "fired", 2: "producer", 3: 1000}}),
    packet(16, {109: {1: "rule", 2: Fixed32(9)}}),
]

SESSION = [
    packet(None, {33: {22: "session", 27: 1, 28: 2}}),
    packet(None, {89: {1: 0x0123456789ABCDEF, 2: -2}}),
    packet(5, {69: {2: 1}}),
    packet(6, {69: {3: 1}}),
    packet(7, {69: {3: 1}}),
    packet(8, {69: {7: {1: {1: "producer", 2: "source"}}}}),
    packet(9, {126: {1: [{1: "build", 2: 7}, {1: "branch", 3: "main"}]}}),
    packet(None, {90: {1: 3}}),
    event(10, INSTANT, 1, "after a loss", outer={42: 3}),
    packet(None, {35: {1: [{12: 4096, 1: 100}, {12: 8192, 9: 2}], 2: 3, 15: 1, 18: {1: 1, 4: 1}}}),
]

CLOCKS = [
    snapshot({1: BOOTTIME, 2: 1000}, {1: MONOTONIC, 2: 100}),
    event(7, INSTANT, 1, "before its clock is known", outer={58: 200}),
    snapshot({1: BOOTTIME, 2: 5000}, {1: MONOTONIC, 2: 2000}),
    snapshot({1: 200, 2: 5, 4: 10}, {1: MONOTONIC, 2: 500}),
    snapshot({1: 64, 2: 2, 3: 1, 4: 1000}, {1: MONOTONIC, 2: 1500}, sequence=2),
    snapshot({1: 64, 2: 0}, {1: BOOTTIME, 2: 9000}, sequence=3),
    *[event(ts, INSTANT, 1, f"at {ts}", outer={58: MONOTONIC}) for ts in (50, 1999, 2000, 150)],
    packet(None, {**CLEARED, 59: {58: 64}}, 2),
    *[event(ts, INSTANT, 1, f"after {ts}", outer={10: 2}) for ts in (0, 1, 2)],
    event(5, INSTANT, 1, "same id, other sequence", outer={10: 3, 58: 64}),
    event(6, INSTANT, 1, "unknown clock", outer={58: 201}),
    snapshot({1: BOOTTIME, 2: 10}, {1: MONOTONIC, 2: 3000}),
    snapshot({1: 1, 2: 900}, {1: BOOTTIME, 2: 6000}),
    snapshot({1: 1, 2: 800}, {1: BOOTTIME, 2: 7000}),
    event(950, INSTANT, 1, "clock that went back", outer={58: 1}),
]

PRIMARY_CLOCK = [
    snapshot({1: BOOTTIME, 2: 1000}, {1: MONOTONIC, 2: 100}, primary=MONOTONIC),
    event(110, INSTANT, 1, "default"),
    event(1020, INSTANT, 1, "boot", outer={58: BOOTTIME}),
    event(500, INSTANT, 1, "negative", outer={58: BOOTTIME}),
    snapshot({1: BOOTTIME, 2: 2000}, {1: MONOTONIC, 2: 1000}),
    event(2030, INSTANT, 1, "new default"),
]

CASES: dict[str, list[Fields]] = {
    "annotations": ANNOTATIONS,
    "chrome": CHROME,
    "clocks": CLOCKS,
    "counters": COUNTERS,
    "flows": FLOWS,
    "hierarchy": HIERARCHY,
    "interning": INTERNING,
    "legacy": LEGACY,
    "merging": MERGING,
    "primary_clock": PRIMARY_CLOCK,
    "session": SESSION,
    "sources": SOURCES,
}
