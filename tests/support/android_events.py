"""Perfetto traces of the kernel events that Android adds: atrace, binder and memory."""

from tests.support.protobuf import Value, trace

Event = tuple[int, int, dict[int, Value]]
"""The running thread's tid, the event's number and its fields."""


def bundle(*events: Event, start: int = 10) -> Value:
    """A packet with an event every 10 ns."""
    listed: list[Value] = [
        {1: start + 10 * i, 2: tid, number: fields}
        for i, (tid, number, fields) in enumerate(events)
    ]
    return {1: {1: 0, 2: listed}}


def event(tid: int, number: int, *values: Value) -> Event:
    """The values are those of fields 1, 2 and so on."""
    return tid, number, dict(enumerate(values, 1))


def marks(tid: int, *texts: str | bytes) -> list[Event]:
    return [event(tid, 3, None, text) for text in texts]


def kernel(release: str) -> Value:
    return {45: {1: {1: "Linux", 3: release}}}


def send(tid: int, serial: int, to_tid: int = 0, flags: int = 0x10) -> Event:
    """A binder transaction, which is a reply if it names a thread."""
    return event(tid, 50, serial, 0 if to_tid else 77, to_tid or 20, to_tid, to_tid > 0, 3, flags)


def receive(tid: int, serial: int) -> Event:
    return event(tid, 51, serial)


def command(tid: int, name: str) -> Event:
    numbers = {
        "BC_TRANSACTION": 0x40406300,
        "BC_REPLY": 0x40406301,
        "BR_TRANSACTION": 0x80407202,
        "BR_REPLY": 0x80407203,
        "BR_DEAD_REPLY": 0x7205,
        "BR_TRANSACTION_COMPLETE": 0x7206,
        "BR_FAILED_REPLY": 0x7211,
        "BR_FROZEN_REPLY": 0x7212,
    }
    return event(tid, 485 if name.startswith("BC") else 486, numbers[name])


def asked_call(serial: int) -> list[Event]:
    """Thread 10 calls thread 21, which gets as far as asking to reply."""
    return [
        command(10, "BC_TRANSACTION"),
        send(10, serial),
        command(10, "BR_TRANSACTION_COMPLETE"),
        receive(21, serial),
        command(21, "BR_TRANSACTION"),
        command(21, "BC_REPLY"),
    ]


def resident(tid: int, member: int, size: int, space: int | None = None, own: int = 1) -> Event:
    return event(tid, 313, member, size, None if space is None else own, space)


CONTIGUOUS = [
    event(5, 465, 4, 16, "pool"),
    event(5, 577, 1, 2, 3, 4, 5),
    event(5, 466, 4, 16, 1, 2, 3, "pool", 6, 7, 8, 900),
    event(5, 576, "pool", 901, 0, 17),
]

CASES = {
    "slices": trace(
        bundle(
            *marks(11, "B|10|outer\n", "B|10|a|b|c", "I|10|tick|more", "E|10\n", "B|10|", "E"),
            *marks(11, b"B|10|caf\xc3\xa9\xff!\xe2\x82\n\0", "E|10|named", "E|10", "E|10"),
            *marks(12, "B|0|no process", "E|0", "B|10|outer\n", "B|13|moved", "E|10\n"),
            *marks(14, "trace_event_clock_sync: parent_ts=1.5\n", "words", "", "B|x|y", "I|10|"),
        )
    ),
    "async": trace(
        bundle(
            *marks(11, "S|10|load|1", "S|10|load|2", "S|10|load|1", "F|10|load|1", "S|10|load|-3"),
            *marks(12, "F|10|load|2", "F|10|other|9", "S|10|load|x", "S|10||4"),
            *marks(11, "G|10|lane|a|1", "G|10|lane|b|1", "N|10|lane|tick", "G|10|lane|c|2"),
            *marks(12, "H|10|lane|1", "H|10|lane|a|1", "N|10|lane|tock", "G|10|lane|d|3"),
            *marks(12, "N|10|DeviceStateChanged|folded", "H|10|lane", "N|10|lane"),
        )
    ),
    "counters": trace(
        bundle(
            *marks(11, "C|10|queue|3", "C|20|queue|-4|group\n", "C|10|queue|1.5", "C|10|queue|"),
            *marks(12, "C|10|ScreenState|2", "C|10|battery_stats.wifi|1", "C|10|queue| 7"),
            *marks(12, "C|10|kill_one_process|30", "C|10|kill_one_process|0"),
            *marks(12, "B|12|lmk,31,1,900,5", "E|12", "B|12|lmk,31,1,900,5", "E", "B|12|lmk,x"),
        )
    ),
    "drivers": trace(
        bundle(
            *[event(5, 331, flag, "zero", 4, 8) for flag in (1, 4, 2, 8)],
            *[event(5, 80, 4, "mdss", begins) for begins in (1, 0, None)],
            event(5, 333, 4, "sde", None, None, 1),
            *[event(5, 333, 4, "sde", ord(phase), 9) for phase in "CES"],
            *[event(6, 484, 4, "samsung", None, ord(phase), 2) for phase in "BCE"],
            *[event(7, 348, 4, None, None, "dpu", ord(phase), 3) for phase in "BICE\0"],
            *[event(8, 349, 4, None, None, "g2d", ord(phase), 4) for phase in "BCE"],
            *[event(8, 350, "mali", 4, ord(phase), 5) for phase in "BCE"],
            *[event(8, 467, "camera", ord(phase), 4, "lwis", 6) for phase in "BCE"],
        )
    ),
    "binder": trace(
        {8: 1, 2: {2: [{1: 10, 2: "caller", 3: 10}, {1: 21, 2: "pool", 3: 20}]}},
        bundle(
            *[send(10, 1), event(10, 323, 64, 1, 8), receive(21, 1)],
            *[send(21, 2, flags=0), receive(30, 2), send(30, 3, 21), receive(21, 3)],
            *[send(21, 4, 10, flags=0x0C), receive(10, 4), receive(10, 99)],
            *[send(10, 5, flags=0x11), send(10, 6, flags=1), receive(21, 5), receive(21, 6)],
            *[event(10, number, "tag") for number in (55, 54, 53, 54, 55)],
        ),
    ),
    "binder_commands": trace(
        bundle(
            *marks(10, "B|10|around"),
            *asked_call(1),
            *[send(21, 2, 10), command(21, "BR_TRANSACTION_COMPLETE")],
            *[receive(10, 2), command(10, "BR_REPLY"), command(10, "BR_DEAD_REPLY")],
            *asked_call(3),
            *[command(21, "BR_FAILED_REPLY"), command(10, "BR_FAILED_REPLY")],
            *[command(10, "BC_TRANSACTION"), send(10, 4), command(10, "BR_FROZEN_REPLY")],
            *[command(10, "BC_TRANSACTION"), command(10, "BR_DEAD_REPLY")],
            *[command(10, "BC_TRANSACTION"), send(10, 5, flags=1), command(10, "BR_DEAD_REPLY")],
            *marks(10, "E|10"),
        )
    ),
    "process_memory": trace(
        bundle(
            *[resident(11, member, 4096) for member in range(6)],
            *[resident(11, 1, -1), resident(11, 1, 100, 7), resident(40, 1, 50, 7, own=0)],
            *[resident(40, 1, 60, 8, own=0), resident(41, 0, 70, 9), event(0, 240, None, 41)],
            *[resident(40, 0, 80, 9, own=0), event(11, 359, 1, 2, 7, 90), event(11, 579, 512)],
            *[event(tid, 328, 5, 6, 7, kind) for tid, kind in ((11, 1), (40, 6), (11, 7))],
            *[event(40, 326, "", 2**32 - 900, 11), event(11, 326, "", 200, 40), event(40, 334, 11)],
        ),
        {8: 500, 2: {1: {1: 10, 2: 1}, 2: {1: 11, 3: 10}}},
        {8: 510, 9: {1: {1: 10, 4: 3, 10: 100}}},
        bundle(resident(11, 1, 8192), start=520),
    ),
    "heaps": trace(
        bundle(
            *[event(5, 315, "system", 4096, 0), event(5, 314, "system", 1024, 4096)],
            *[
                event(5, 315, None, 1, 2),
                event(5, 335, 1, 8192, 8192),
                event(6, 335, 2, 2048, 10240),
            ],
            *[
                event(6, 335, 1, -8192, 2048),
                event(5, 351, 33, 4096, 4096),
                event(6, 351, 33, -4096),
            ],
            *[event(5, 347, 3, 10, 10), event(5, 347, 7, -5, 5)],
            *[event(5, 340, 0, pid, 1000 + pid) for pid in (0, 6, 99)],
        )
    ),
    "reclaim": trace(
        bundle(
            *[event(5, 46, 2, 1, 0x6200CA), event(5, 443, *[None] * 7, 0xABC, 128, 0, 12)],
            *[event(5, 444, 0, 31), event(5, 47, 40), event(5, 607, 0, 1, 8), event(5, 608, 9)],
            *[event(6, 538, 0), event(6, 539, 300, 200, 7), event(6, 538, 0), event(6, 539, 5)],
            *CONTIGUOUS,
        )
    ),
    "contiguous_5": trace(kernel("5.15.1"), bundle(*CONTIGUOUS)),
    "contiguous_6": trace(kernel("6.6.1"), bundle(*CONTIGUOUS, CONTIGUOUS[0], CONTIGUOUS[3])),
}
