"""cloud-init's stages and modules, and the durations that logcat states, become slices."""

import pytest

from tests.support import shell

S, MS = 1_000_000_000, 1_000_000
T = 1_557_432_150 * S  # 2019-05-09 20:02:30 UTC


def banner(stage):
    return (
        f"Cloud-init v. 23.1 running '{stage}' at Thu, 09 May 2019 20:02:30 +0000. Up 1.00 seconds."
    )


def test_stages_and_modules():
    messages = [
        banner("init"),
        "start: init-network/config-ssh: running config-ssh",
        "finish: init-network/config-ssh: FAIL: no keys",
        "finish: init-network: SUCCESS: searching",
        banner("modules:config"),
        "start: modules-config/config-apt: running",
        "the last words",
        banner("modules:final"),
    ]
    log = "".join(f"2019-05-09 20:02:3{i},000 - a.py[DEBUG]: {m}\n" for i, m in enumerate(messages))
    sql = f"""SELECT name, (ts - {T}) / {S}, iif(dur < 0, NULL, dur / {S}), depth,
              extract_arg(arg_set_id, 'result') FROM slice"""
    assert shell.query(log, sql).rows == [
        ("init-network", 0, 3, 0, "SUCCESS"),
        ("init-network/config-ssh", 1, 1, 1, "FAIL"),
        ("modules-config", 4, 2, 0, "UNFINISHED"),
        ("modules-config/config-apt", 5, 1, 1, "UNFINISHED"),
        ("modules-final", 7, None, 0, None),
    ]


DURATIONS = {
    "Suspending all threads took: 5.25ms": ("Suspending all threads", 5_250_000),
    "StartServices took to complete: 40ms": ("StartServices", 40 * MS),
    "dex2oat took 1.5s (threads: 4)": ("dex2oat", 1500 * MS),
    "Scan of 5s clips finished in 2 seconds": ("Scan of 5s clips", 2 * S),
    "Displayed a.b/.C: +1s20ms (total +9s1ms)": ("Displayed a.b/.C", 1020 * MS),
    "Explicit GC freed 9(1KB) objects, paused 1ms total 12.5ms": ("Explicit GC", 12_500_000),
    "Long monitor contention with owner main (1) in f() for 120ms": (
        "Long monitor contention",
        120 * MS,
    ),
    "Davey! duration=700ms; Flags=0": ("Davey", 700 * MS),
    "took 300 us": ("Tag", 300_000),
    "Retrying in 500ms": None,
    "Sleeping for 5s": None,
    "timeout=30s": None,
    "It took 5 steps": None,
    "It took -5ms": None,
    "It took 99999999999999999999s": None,
}


@pytest.mark.parametrize("message", DURATIONS)
def test_a_stated_duration_ends_when_it_is_logged(message):
    sql = """SELECT s.name, dur, ts + dur, category, tid FROM slice s
             JOIN thread_track t ON t.id = track_id JOIN thread USING (utid)"""
    rows = shell.query(f"1557432150.000 7 8 I Tag: {message}\n", sql).rows
    assert rows == ([(*DURATIONS[message], T, "Tag", 8)] if DURATIONS[message] else [])


def test_durations_that_overlap_are_all_kept():
    log = "1557432150.000 7 8 I T: a took 2s\n1557432151.000 7 8 I T: b took 2s\n"
    assert shell.query(log, "SELECT name, dur FROM slice").rows == [("a", 2 * S), ("b", 2 * S)]
