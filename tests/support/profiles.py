"""Small profiles in each format that has stacks, written by field number."""

import json
from collections.abc import Mapping
from pathlib import Path

from tests.support.protobuf import Value, message, packed, trace
from tests.support.track_events import interned

Message = Mapping[int, Value]
TEXTS = Path(__file__).parents[1] / "import/profiles"
APK = "~~x==/com.shop-y==/base.apk"


def on(sequence: int, ts: int, fields: Message) -> Message:
    return {8: ts, 10: sequence, **fields}


CLOCKS: Message = {6: {1: [{1: 6, 2: 1000}, {1: 4, 2: 0}, {1: 3, 2: 500}]}}
STACKS: Message = {
    5: interned("main", "work", "a.b", "a.c", "script"),
    16: interned(b"\x01\xab\xff"),
    17: interned("system", "libc.so", "data", "app", APK, "/opt/whole/path.so"),
    18: interned("run.py"),
    19: [
        {1: 1, 2: 1, 3: 16, 4: 0x1000, 5: 0x9000, 6: 32, 7: [1, 2], 8: 64},
        {1: 2, 4: 0xA000, 5: 0xB000, 7: [3, 4, 5]},
        {1: 3, 4: 0xC000, 5: 0xD000, 7: 6},
    ],
    6: [
        {1: 1, 2: 1, 3: 1, 4: 0x10, 7: 1},
        {1: 2, 2: 2, 3: 1, 4: 0x20},
        {1: 3, 2: 3, 3: 2, 4: 0x30, 6: 11},
        {1: 4, 2: 4, 3: 3, 4: 0x40},
        {1: 5, 2: 5, 5: 1, 6: 9, 8: "python"},
    ],
    7: [{1: 1, 2: [1, 2]}, {1: 2, 2: [1, 3, 4, 5]}],
}


def start(sequence: int, fields: Message | None = None) -> Message:
    return on(sequence, 1000, {13: 1, 12: STACKS, **(fields or {})})


def perf_sample(ts: int, fields: Message, sequence: int = 1) -> Message:
    return on(sequence, ts, {66: {1: 0, 2: 7, 3: 8, 4: 1, 5: 2, **fields}})


def heap_dump(index: int, ts: int, samples: list[Value], more: Message | None = None) -> Message:
    dump: Message = {1: 7, 9: ts, 11: "libc.malloc", 2: samples}
    return on(1, 1000 + ts, {37: {7: index, 5: dump, **(more or {})}})


def pprof(*samples: Value) -> bytes:
    strings: list[Value] = ["", "cpu", "nanoseconds", "calls", "main", "leaf", "a.go", "/bin/a"]
    return message(
        {
            1: [{1: 1, 2: 2}, {1: 3}],
            2: list(samples),
            3: {1: 1, 2: 0x1000, 3: 0x2000, 5: 7},
            4: [
                {1: 1, 2: 1, 3: 0x1010, 4: {1: 1, 2: 5}},
                {1: 900, 2: 1, 3: 0x1020, 4: [{1: 2}, {1: 1, 2: 6}]},
                {1: 3, 3: 0x77},
            ],
            5: [{1: 1, 2: 4, 4: 6}, {1: 2, 2: 5, 4: 6, 5: 30}],
            6: strings,
        }
    )


def v8_node(number: int, name: str, **links: int | list[int]) -> dict[str, object]:
    return {"id": number, "callFrame": {"functionName": name, "url": "a.js"}, **links}


def v8_profile(*chunks: tuple[list[dict[str, object]], list[int], list[int]]) -> bytes:
    """Each chunk is nodes, samples and time deltas."""
    data: list[dict[str, object]] = [{"startTime": 100}]
    data += [{"cpuProfile": {"nodes": n, "samples": s}, "timeDeltas": d} for n, s, d in chunks]
    events = [
        {"ph": "P", "id": "0x1", "pid": 3, "tid": 4, "ts": 100 + 50 * i, "args": {"data": part}}
        for i, part in enumerate(data)
    ]
    return json.dumps({"traceEvents": events}).encode()


FOLLOWERS: list[Value] = [{1: 11, 5: [1, 2]}, {2: {1: "sched:wake"}}, {3: {1: 4, 2: 0x1B}}]
METHODS: list[Value] = [
    {1: "b", 2: "lib.Util.inner", 3: 10, 4: 12, 5: 70},
    {1: "b", 2: "outer", 3: 10, 4: 12, 5: 80},
    {1: "b", 2: "other", 3: 13, 4: 20},
    {1: "c", 2: "second"},
    {1: "c", 2: "first"},
]
SYMBOLS: list[Value] = [{1: "inner", 2: "w.h", 3: 4}, {1: "work"}]

CASES: dict[str, bytes] = {
    "collapsed": (TEXTS / "collapsed.txt").read_bytes(),
    "perf_script": (TEXTS / "perf_script.txt").read_bytes(),
    "pprof": pprof(
        {1: packed([900, 1]), 2: packed([500, 2])}, {1: [3, 1], 2: [-7, 0]}, {1: 1, 2: [1, 1]}
    ),
    "v8": v8_profile(
        ([v8_node(1, "(root)"), v8_node(2, "run", parent=1)], [2, 1], [10, 5]),
        ([v8_node(3, "map", parent=2, children=[4]), v8_node(4, "fn")], [4, 3], [20, -2]),
    ),
    "perf_samples": trace(
        start(1, {59: {12: {1: {4: 10, 2: 100}, 4: FOLLOWERS, 2: 4, 3: 1}}}),
        start(2),
        perf_sample(2000, {6: 100, 7: [1, 2, 3]}),
        perf_sample(4000, {6: 350, 4: 2, 5: 1, 16: 6}),
        perf_sample(3000, {1: 1, 6: 40, 4: None, 18: 3}),
        perf_sample(3500, {}, sequence=2),
        on(1, 5000, {66: {1: 1, 17: 9}}),
        on(1, 6000, {66: {19: {1: 1}}}),
    ),
    "chrome_samples": trace(
        CLOCKS,
        start(1, {44: {1: 7, 2: 8, 6: 10}}),
        on(1, 2000, {54: {1: [1, 2], 2: [5, 10], 3: 2}}),
        on(1, 2000, {54: {1: 1, 2: 1}}),
    ),
    "heap": trace(
        CLOCKS,
        on(1, 1000, {13: 1}),
        heap_dump(0, 10, [{1: 1, 2: 100, 3: 40, 5: 5, 6: 2}], {6: 1}),
        {**heap_dump(1, 10, [{1: 2, 2: 8, 5: 1}]), 12: STACKS},
        heap_dump(2, 20, [{1: 1, 2: 130, 3: 130, 5: 6, 6: 6}, {1: 2, 2: 8, 5: 1}]),
    ),
    "names": trace(
        {2: {1: {1: 7, 3: "com.shop", 5: 1010123}}, 8: 900},
        {47: {1: {1: "com.shop", 2: 10123}}, 8: 900},
        start(1),
        perf_sample(2000, {}),
        perf_sample(3000, {4: 2}),
        {61: {1: "/system/libc.so", 2: b"\x01\xab\xff", 3: {1: 0x20, 2: SYMBOLS}}},
        {64: {1: "com.shop", 3: {1: "a", 2: "shop.Cart", 4: METHODS}}},
        {64: {1: "com.other", 3: {1: "a", 2: "Wrong", 4: METHODS}}},
    ),
}
