"""Small traces of a phone, with what the library's modules look for."""

from tests.support.android_packets import (
    ACTUAL_SURFACE,
    BOOTTIME,
    END,
    EXPECTED_SURFACE,
    at,
    frame,
    numbered,
    pairs,
)
from tests.support.protobuf import trace

MONOTONIC = 3
SYMBOLS = {10: 1, 12: {26: {1: 7, 2: "io_schedule"}}}
SERVER, BINDER, APP, RENDER, HELPER, OTHER, ISOLATED = 100, 101, 200, 201, 300, 400, 500
OWNERS = {BINDER: SERVER, RENDER: APP}
NAMES = {0: "swapper", SERVER: "system_server", BINDER: "binder:1", APP: "app.one",
         RENDER: "RenderThread", HELPER: "app.one:helper", OTHER: "app.two.plus",
         ISOLATED: "app.one:sandbox"}  # fmt: skip
UIDS = {SERVER: 1000, APP: 10001, HELPER: 10001, OTHER: 10002, ISOLATED: 99001}
PACKAGES = [("app.one", 10001, 1, 0, 7), ("app.two", 10002, 0, 0, 8),
            ("app.two.plus", 10002, 1, 0, 9), ("android", 1000, 0, 0, 34),
            ("settings", 1000, 0, 0, 35)]  # fmt: skip


def phone(*events, packets=(), other_cpu=()):
    """Each event is its time, its tid, its number and its fields."""
    tree = {
        1: [{1: pid, 2: 1, 3: NAMES[pid], 5: uid} for pid, uid in UIDS.items()],
        2: [{1: tid, 2: NAMES[tid], 3: OWNERS.get(tid, tid)} for tid in NAMES if tid],
    }
    bundles = [
        {1: {1: cpu, 2: [{1: ts, 2: tid, number: fields} for ts, tid, number, fields in listed]}}
        | SYMBOLS
        for cpu, listed in enumerate([events, other_cpu])
    ]
    packages = {1: [numbered(*package) for package in PACKAGES]}
    return trace({10: 1, 13: 1}, at(1, 2, tree), at(1, 47, packages), *bundles, *packets)


def mark(ts, tid, kind, *words):
    return ts, tid, 3, {2: "|".join(map(str, [kind, OWNERS.get(tid, tid), *words])) + "\n"}


def span(ts, end, tid, name):
    return mark(ts, tid, "B", name), mark(end, tid, "E")


def async_span(ts, end, name, tid=SERVER):
    return mark(ts, tid, "S", name, 0), mark(end, tid, "F", name, 0)


def switch(ts, prev, state, following):
    return ts, prev, 4, numbered(NAMES[prev], prev, 120, state, NAMES[following], following, 110)


def wake(ts, waker, tid):
    return ts, waker, 20, numbered(NAMES[tid], tid, 120, 1, 0)


def blocked(ts, tid):
    return ts, 0, 18, numbered(tid, 7, 1)


def samples(number, key, *readings):
    return [(ts, 0, number, numbered(value, key)) for ts, value in readings]


def memory(tid, member, *readings):
    return [(ts, tid, 313, numbered(member, size)) for ts, size in readings]


def oom_score(ts, tid, score):
    return ts, tid, 326, numbered(NAMES[tid], score, tid)


def send(ts, sender, receiver, delay, *, is_reply=0, flags=0):
    """A binder message, named after its time."""
    target = numbered(
        ts, 1, OWNERS.get(receiver, receiver), receiver * is_reply, is_reply, 3, flags
    )
    return (ts, sender, 50, target), (ts + delay, receiver, 51, {1: ts})


def call(ts, end, client, server):
    return *send(ts, client, server, 2), *send(end - 2, server, client, 2, is_reply=1)


RUNNABLE, SLEEPING, BLOCKED, IDLE, PREEMPTED = 0, 1, 2, 128, 256
FREQUENCY, CPU_IDLE, ACTIVE = 11, 13, 2**32 - 1
FILE, ANON, SWAP, SHARED = range(4)
KERNEL = at(1, 45, {1: {1: "Linux", 3: "5.10.1"}})
MS = 10**6


def in_milliseconds(*events):
    return [(ts * MS, *rest) for ts, *rest in events]


WORK = phone(
    *in_milliseconds(
        switch(5, 0, RUNNABLE, APP),
        *span(10, 90, APP, "outer"),
        *span(10, 40, APP, "first"),
        *span(20, 30, APP, "leaf"),
        *span(40, 90, APP, "second"),
        *span(52, 54, APP, "asleep"),
        mark(60, APP, "I", "instant"),
        *span(100, 120, APP, "outer"),
        *span(105, 110, APP, "first"),
        mark(130, APP, "B", "unfinished"),
        *span(135, 140, APP, "leaf"),
        *span(26, 70, RENDER, "first"),
        *async_span(15, 50, "fetch", APP),
        *async_span(16, 20, "fetch more", APP),
        wake(22, APP, RENDER),
        switch(25, APP, PREEMPTED, RENDER),
        switch(35, RENDER, RUNNABLE, APP),
        switch(50, APP, BLOCKED, 0),
        blocked(54, APP),
        wake(55, 0, APP),
        switch(58, 0, RUNNABLE, APP),
        switch(95, APP, SLEEPING, SERVER),
        wake(96, SERVER, APP),
        switch(99, SERVER, IDLE, APP),
        switch(133, APP, RUNNABLE, SERVER),
        switch(134, SERVER, SLEEPING, APP),
        *samples(
            FREQUENCY, 0, (23, 300001), (45, 900007), (47, 900007), (48, 900007), (80, 600003)
        ),
        *samples(FREQUENCY, 1, (1, 1800000)),
        *samples(CPU_IDLE, 0, (50, 0), (53, 2), (57, ACTIVE)),
        *samples(CPU_IDLE, 1, (75, 1), (150, ACTIVE)),
    ),
    other_cpu=in_milliseconds(switch(45, 0, RUNNABLE, RENDER), switch(75, RENDER, SLEEPING, 0)),
    packets=[KERNEL],
)

MEMORY = phone(
    *memory(APP, ANON, (10, 100), (30, 200), (35, 200), (38, 200), (60, 50)),
    *memory(APP, FILE, (20, 1000), (30, 2000)),
    *memory(APP, SWAP, (40, 7)),
    *memory(APP, SHARED, (5, 30000), (100, 40000)),
    *memory(SERVER, ANON, (15, 1), (15, 2), (50, 3)),
    *memory(OTHER, FILE, (12, 4), (44, 5)),
    *memory(OTHER, SWAP, (22, 6)),
    (70, 0, 240, {2: OTHER}),
)

CALLS = phone(
    oom_score(5, APP, 900),
    oom_score(25, APP, 0),
    oom_score(32, SERVER, -900),
    switch(8, 0, RUNNABLE, APP),
    *call(10, 20, APP, BINDER),
    *span(13, 17, BINDER, "AIDL::java::IWindow::resize::server"),
    switch(11, APP, SLEEPING, BINDER),
    switch(14, BINDER, BLOCKED, 0),
    blocked(15, BINDER),
    wake(15, 0, BINDER),
    switch(16, 0, RUNNABLE, BINDER),
    wake(18, BINDER, APP),
    switch(19, BINDER, SLEEPING, APP),
    *call(30, 60, RENDER, BINDER),
    *span(33, 57, BINDER, "AIDL::cpp::IPower::boost::cppServer"),
    *call(35, 45, BINDER, OTHER),
    *span(38, 42, OTHER, "HIDL::ILight::set::server"),
    *call(70, 80, ISOLATED, HELPER),
    *span(73, 74, HELPER, "not a method"),
    *send(90, APP, BINDER, 3, flags=1),
    *span(94, 99, BINDER, "AIDL::java::IWindow::hide::server"),
    *send(100, APP, BINDER, 3, flags=1),
    *send(110, OTHER, BINDER, 3, flags=1),
    *span(114, 115, BINDER, "before the method"),
    *span(116, 119, BINDER, "AIDL::ndk::IAudio::mute::server"),
    *call(120, 130, APP, BINDER),
    *span(123, 124, BINDER, "AIDL::java::IWindow::one::server"),
    *span(125, 126, BINDER, "AIDL::java::IWindow::two::server"),
    switch(135, APP, SLEEPING, 0),
    *send(140, APP, BINDER, 2),
    mark(150, OTHER, "I", "last"),
    packets=[KERNEL, at(1, 6, {1: pairs((BOOTTIME, 1), (MONOTONIC, 1))})],
)


def timeline(kind, ts, end, vsync, layer, pid=APP):
    cookie = ts * 10 + kind
    return frame(ts, kind, cookie, vsync, 900, pid, layer), frame(end, END, cookie)


FRAMES = phone(
    *span(10, 20, APP, "Choreographer#doFrame 11"),
    *span(11, 19, APP, "Choreographer#doFrame - resynced to 12 in 2.0ms"),
    *span(18, 25, RENDER, "DrawFrames 11"),
    *span(26, 29, RENDER, "DrawFrames 11"),
    *span(40, 50, APP, "Choreographer#doFrame 13 and more"),
    *span(48, 55, RENDER, "DrawFrames 13"),
    *span(56, 58, RENDER, "DrawFrames 13"),
    *span(60, 65, APP, "Choreographer#doFrame 14"),
    *span(70, 75, APP, "Choreographer#doFrame -1"),
    *span(74, 78, RENDER, "DrawFrames -1"),
    *span(80, 85, APP, "Choreographer#doFrame 15"),
    *span(84, 88, RENDER, "DrawFrame 15"),
    *span(12, 14, OTHER, "Choreographer#doFrame 11"),
    *span(15, 16, OTHER, "DrawFrames 11"),
    packets=[
        *timeline(EXPECTED_SURFACE, 8, 24, 11, "TX - main#5"),
        *timeline(ACTUAL_SURFACE, 9, 27, 11, "TX - main#5"),
        *timeline(ACTUAL_SURFACE, 10, 33, 11, "TX - popup#6"),
        *timeline(EXPECTED_SURFACE, 59, 66, 14, "TX - main#5"),
        *timeline(ACTUAL_SURFACE, 60, 67, 14, "TX - main#5"),
        *timeline(EXPECTED_SURFACE, 78, 90, 15, "plain"),
        *timeline(ACTUAL_SURFACE, 79, 91, 15, "plain"),
        *timeline(ACTUAL_SURFACE, 82, 99, 15, "plain"),
    ],
)


def steps(ts, tid, *names):
    return [e for i, name in enumerate(names) for e in span(ts + i * 4, ts + i * 4 + 3, tid, name)]


COLD = "bindApplication", "activityStart", "activityResume"
LAUNCHES = [
    *async_span(15, 60, "launching: app.one"),
    *steps(20, APP, *COLD, "Lapp/Main;"),
    *steps(21, HELPER, "bindApplication"),
    *span(8, 12, RENDER, "early"),
    *span(30, 70, RENDER, "Lapp/Late;"),
    *call(40, 50, APP, BINDER),
    *call(51, 56, APP, BINDER),
    *async_span(115, 160, "launching: app.two.plus"),
    *steps(120, OTHER, *COLD[1:]),
    *steps(220, APP, *COLD[2:]),
    *async_span(315, 360, "launching: app.absent"),
]
INTENT = "MetricsLogger:launchObserverNotifyIntentStarted"
FINISHED = "MetricsLogger:launchObserverNotifyActivityLaunchFinished"

ANDROID_9 = phone(
    *LAUNCHES,
    *(e for ts in (62, 130, 230, 250) for e in span(ts, ts + 5, APP, "Choreographer#doFrame")),
    *(e for ts in (72, 234, 240, 254) for e in span(ts, ts + 4, RENDER, "DrawFrame")),
    *span(140, 143, OTHER, "Choreographer#doFrame"),
    *span(144, 148, OTHER, "DrawFrame"),
)

ANDROID_10 = phone(
    *LAUNCHES,
    *async_span(215, 260, "launching: app.one"),
    *async_span(415, 420, "launching: app.one"),
    *async_span(425, 460, "launching: app.two.plus"),
    *async_span(515, 560, "launching: app.one"),
    *(e for ts in (5, 10, 110, 210, 310, 410, 510) for e in span(ts, ts + 1, SERVER, INTENT)),
    *(e for ts in (62, 262, 362, 462, 562) for e in span(ts, ts + 1, SERVER, FINISHED)),
)


def launch(ts, end, number, outcome):
    name = f"launchingActivity#{number}"
    return *async_span(ts, end, name), mark(end + 1, SERVER, "I", f"{name}:{outcome}")


ANDROID_13 = phone(
    *LAUNCHES,
    *launch(10, 61, 4, "completed-cold:app.one"),
    *launch(110, 161, 5, "completed:app.two.plus"),
    *launch(210, 261, 6, "completed-hot:app.one"),
    *launch(310, 361, 7, "completed-warm:app.absent"),
    *launch(410, 461, 8, "canceled:app.one"),
    *launch(510, 561, 9, "completed-same-process:app.one"),
    *launch(610, 661, 10, "completed-warm:app.two.plus"),
    *async_span(612, 630, "launching: app.one"),
    *async_span(631, 660, "launching: app.two.plus"),
)

TRACES = {
    "work": WORK,
    "memory": MEMORY,
    "calls": CALLS,
    "frames": FRAMES,
    "android 9": ANDROID_9,
    "android 10": ANDROID_10,
    "android 13": ANDROID_13,
}
