"""Small traces of polled system data and Android packets, by field number."""

from collections.abc import Iterator

from tests.support.protobuf import Float

Fields = dict[int, object]

REALTIME, BOOTTIME = 1, 6
EPOCH = 1_700_000_000 * 10**9


def at(ts: int | None, number: int, content: object) -> Fields:
    return {8: ts, 10: 1, number: content}


def clocks(ts: int) -> Fields:
    readings = [{1: BOOTTIME, 2: ts}, {1: REALTIME, 2: EPOCH + ts}]
    return at(ts, 6, {1: readings})


def pairs(*items: tuple[object, object]) -> list[Fields]:
    return [{1: key, 2: value} for key, value in items]


def numbered(*values: object, first: int = 1) -> Fields:
    return dict(enumerate(values, first))


PROCESSES = [
    clocks(1),
    at(10, 2, {
        1: [
            {1: 1, 2: 0, 3: ["/init", "second stage"], 5: 0, 7: 5},
            {1: 20, 2: 2, 3: "kworker/3:1-events", 8: 1, 9: 1},
            {1: 21, 2: 2, 3: "kworker/u8:0+flush-8:0"},
            {1: 30, 2: 1, 3: "/usr/sbin/server --fast", 5: 1010123, 6: 1, 8: 0},
            {1: 31, 2: 1},
        ],
        2: [{1: 21, 3: 21, 2: "kworker/u8:0-io"}, {1: 32, 3: 30, 2: "worker", 4: 2},
            {1: 41, 3: 40, 4: 7}],
    }),
    at(20, 2, {1: {1: 30, 2: 20, 3: "renamed"}}),
    at(30, 9, {1: [
        {**numbered(30, *range(2, 10), -900), 11: {1: 33}, 15: {1: 3, 2: "/dev/null"}},
        {1: 50, **{field: field * 10 for field in range(16, 25)}, 40: 1},
    ]}),
    at(40, 9, {1: {1: 30, 12: 1, 13: 100}}),
]  # fmt: skip


SYSTEM = [
    at(1, 45, {
        1: numbered("Linux", "#1 SMP", "6.1.25-test", "aarch64"),
        2: "brand/product/device:11/ID.1/4242:user/keys",
        4: "v1", 6: 16384, 7: -90, 16: 7_800_000_000,
        **numbered("soc", "rev", "disk", "ram", "guest", "maker", "off", first=9),
    }),
    at(10, 7, {
        1: pairs(*((key, key + 1) for key in range(0, 36, 5)), (999, 1)),
        2: pairs(*((key, key + 1) for key in range(0, 180, 20)), (999, 1)),
        3: [numbered(1, *range(10, 18)), {2: 5}],
        4: 100, 5: 200, 6: pairs((3, 4)), 7: 300, 8: pairs((1, 2)),
        10: pairs(("bus", 800)),
        11: [300_000, 600_000],
        12: numbered("0", "DMA", [5, 4, 3]),
        13: [numbered("sda", *range(8)), numbered("sdb", *range(8))],
        15: numbered("zone0", 41, "skin"),
        16: {1: 2, 2: pairs(("C1", 7), ("C8", 9))},
        17: 450,
        18: numbered("dentry", 2, 50),
    }),
    at(20, 7, {13: numbered("sda", 4096, 501, 1026, 3, 4, 5, 9, 17),
               14: pairs(*((key, key * 100) for key in range(8)))}),
]  # fmt: skip

CAPACITIES = [
    at(1, 67, {1: [
        {1: "big", 2: [500, 2000], 3: 1024, 4: numbered(65, 8, 1, 3393, 2), 5: 3},
        {1: "little", 2: [300, 3000], 3: 200, 5: 6},
        {1: "little", 3: 200},
        {3: 600},
    ]}),
    at(2, 67, {}),
]  # fmt: skip

FREQUENCIES = [at(1, 67, {1: [{2: [900, 100], 3: 1}, {2: [500]}, {2: [200, 900]}]})]


def log(ts: int, fields: Fields) -> Fields:
    return {2: 10, 3: 11, 5: EPOCH + ts, **fields}


LOGS = [
    clocks(100),
    at(500, 39, {
        1: [
            log(300, {6: "Net", 7: 6, 8: "no route"}),
            log(200, {3: 12, 6: "Earlier", 8: "two\nlines"}),
            log(310, {1: 2, 6: "am_event", 9: [{1: "n", 2: -4}, {1: "x", 3: Float(1.5)},
                                               {1: "s", 4: "text"}, {1: "none"}]}),
            log(320, {6: "both", 8: "said", 9: {1: "n", 2: 1}}),
            log(330, {2: 0, 3: 0}),
        ],
        2: numbered(9, 1, 3),
    }),
    at(600, 39, {2: {1: 12}}),
    at(700, 47, {1: [numbered("app.one", 10001, 1, 0, 7), {1: "app.two", 2: 10002, 4: 1}]}),
    at(800, 47, {1: {1: "app.one", 2: 5}, 2: 1}),
]  # fmt: skip

PROPERTIES = [
    at(1, 33, {7: {4: 99}}),
    at(2, 78, {1: 5, 2: 900, 3: {2: "app.one"}}),
    at(10, 70, {1: 2, 2: 0.5}),
    at(20, 86, {1: pairs(*(("debug.tracing." + name, value) for name, value in [
        ("screen_state", "1"), ("device_state", "folded"), ("battery_stats.wifi", "-1"),
        ("battery_status", "3"), ("plug_type", "2"), ("mcc", "234"), ("mnc", "none"),
        ("desktop_mode_visible_tasks", "4"), ("profile_boot_classpath", "1"),
        ("profile_system_server", "0"), ("wallpaper.package_name", "app.wall"), ("other", "1"),
    ]))}),
]  # fmt: skip

POWER = [
    clocks(1),
    at(10, 38, numbered(3000, Float(52.5), -400_000, -350_000, None, None, 4_100_000)),
    at(20, 38, {5: "left", 6: 15_000_000, 7: 3_700_000}),
    at(30, 38, {5: "right", 6: 15_000_000, 7: 0}),
    at(40, 40, {1: [numbered(0, "S4M_VDD_CPUCL0", "cpu"), numbered(1, "OTHER")], 3: 7}),
    at(50, 40, {1: numbered(0, "S4M_VDD_CPUCL0"), 2: numbered(0, 2, 11), 3: 8}),
    at(60, 40, {2: [numbered(0, 3, 100), numbered(1, 1, 200), {1: 1, 3: 5}, {1: 9}], 3: 7}),
    at(70, 77, {1: {1: [numbered(1, 0, "CPU", "little"), numbered(1, 1, "CPU", "again"), {}]}}),
    at(80, 77, {2: 1, 3: 900, 4: [*pairs((10001, 400), (10002, 500)), {1: 3}]}),
    at(90, 77, {2: 2, 3: 1}),
    at(100, 91, {1: [numbered(0, 0, "Radio", "On"), numbered(0, 1, "Radio", "Off"), {1: 1}]}),
    at(110, 91, {2: [numbered(0, 0, 70), numbered(0, 1, 30), numbered(5, 5, 1)]}),
]


def samples(ts: int | None, values: list[Fields], iid: int | None = None) -> Fields:
    return at(ts, 52, {2: values, 4: iid})


GPU = [
    at(5, 71, numbered(0, 0, 4096)),
    at(6, 71, numbered(0, 77, 1024)),
    at(10, 52, {3: 1, 1: {
        1: [
            {1: 1, 2: "fill", 3: "Pixels filled", 7: [26, 25], 8: [0, 21, 7], 10: [3, 9]},
            {1: 2, 2: "load", 7: 37, 11: 2},
            {1: 1, 2: "taken"},
            {2: "no id"},
        ],
        6: {1: 9, 2: "own", 3: "A vendor's group", 4: [2, 8]},
    }}),
    samples(20, [{1: 1, 2: 5}, {1: 2, 3: 0.25}, {1: 3, 2: 1}]),
    samples(30, [{1: 1, 2: 7}, {1: 2, 3: 0.5}, {1: 2}]),
    samples(None, [{1: 1, 2: 9}]),
    {10: 1, 13: 1, 12: {47: {1: 1, 2: {1: {1: 1, 2: "interned", 7: 99}}, 3: 2}}},
    samples(40, [{1: 1, 2: 3}], iid=1),
    samples(50, [{1: 1, 2: 4}, {1: 2, 2: 4}], iid=1),
    samples(60, [{1: 1, 2: 5}], iid=2),
]  # fmt: skip

EXPECTED_DISPLAY, ACTUAL_DISPLAY, EXPECTED_SURFACE, ACTUAL_SURFACE, END = range(1, 6)


def frame(ts: int, kind: int, *values: object) -> Fields:
    return at(ts, 76, {kind: numbered(*values)})


def janky_frames() -> Iterator[Fields]:
    """A frame of each kind for each reason, for none, and for several."""
    for index, reasons in enumerate([0, *(1 << bit for bit in range(16)), 0x10C2]):
        ts, cookie, present = 1000 + index * 10, 100 + index * 2, index % 5 + 1
        yield frame(ts, ACTUAL_SURFACE, cookie, index, 500 + index, 10, "L", present, 1, 0, reasons)
        yield frame(ts + 1, ACTUAL_DISPLAY, cookie + 1, 500 + index, 20, present, 0, 1, reasons)
        yield frame(ts + 5, END, cookie)
        yield frame(ts + 6, END, cookie + 1)


FRAMES = [
    frame(10, EXPECTED_DISPLAY, 1, 900, 20),
    frame(11, EXPECTED_SURFACE, 2, 800, 900, 10, "one"),
    frame(11, EXPECTED_SURFACE, 3, 800, 900, 10, "two"),
    frame(12, ACTUAL_SURFACE, 4, 800, 900, 10, "one", 2, 0, 1, 64, 1, 1, 3, Float(1.5),
          Float(0.5), Float(2), 128, 4, Float(3), 2, Float(8)),
    frame(13, ACTUAL_SURFACE, 5, 800, 900, 10, None, 9, 1, 0, 1, 0, 0),
    frame(14, ACTUAL_DISPLAY, 6, 900, 20, 1, 1, 0, 16, 2, 2, Float(1), Float(4), 512, 3,
          Float(5), 6, 7),
    *(frame(20 + cookie, END, cookie) for cookie in (1, 2, 4, 5, 6, 7)),
    frame(40, EXPECTED_DISPLAY, 8, 901),
    frame(41, END),
    frame(2**63 - 1, END, 8),
    *janky_frames(),
    frame(2000, EXPECTED_DISPLAY, 9, 902, 20),
]  # fmt: skip

CASES = {
    "processes": PROCESSES,
    "system": SYSTEM,
    "capacities": CAPACITIES,
    "frequencies": FREQUENCIES,
    "logs": LOGS,
    "properties": PROPERTIES,
    "power": POWER,
    "gpu": GPU,
    "frames": FRAMES,
}
