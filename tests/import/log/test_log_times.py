"""Stamps get their zone and year, and put a log on one timeline with other captures."""

import json
import os
import random
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support import perf_data, shell
from tests.support.protobuf import trace

S, MS = 1_000_000_000, 1_000_000
TIMES = "SELECT ts FROM log ORDER BY CAST(msg AS INT)"


def utc(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()) * S


def logcat(*stamps):
    return "".join(f"{stamp}.000 7 8 I Tag: {i}\n" for i, stamp in enumerate(stamps))


def times(log, *flags):
    return [ts for (ts,) in shell.query(log, TIMES, *flags).rows]


@pytest.mark.parametrize(
    "name",
    ["America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Nuuk"],
)
def test_zones_agree_with_pythons_through_every_change_of_offset(name):
    zone, rng = ZoneInfo(name), random.Random(name)
    moments = []
    for year in (1985, 2019, 2050):  # The last is past the changes that the file lists.
        moment = datetime(year, 1, 1, tzinfo=UTC)
        while moment.year == year:
            moments.append(moment)
            moment += timedelta(seconds=rng.randint(900, 1500))
    log = logcat(*(f"{moment.astimezone(zone):%F %T}" for moment in moments))
    assert times(log, "--timezone", name) == [int(m.timestamp()) * S for m in moments]


@pytest.mark.parametrize(
    ("zone", "hour"), [("+09:00", "03:00"), ("-0330", "15:30"), ("UTC", "12:00")]
)
def test_a_fixed_zone_yields_to_a_stamps_own(zone, hour):
    log = logcat("2019-05-09 12:00:00") + "2019-05-09 12:00:00.000 +0100 7 8 I Tag: 1\n"
    assert times(log, "--timezone", zone) == [utc(f"2019-05-09 {hour}"), utc("2019-05-09 11:00")]


@pytest.mark.parametrize(
    "zone", ["Mars/Olympus", "Europe", "+25:00", "+09:0", "../zoneinfo/UTC", ""]
)
def test_an_unknown_zone_is_refused(zone):
    said = shell.failure(logcat("05-09 12:00:00"), "SELECT 1", "--timezone", zone)
    assert f"unknown zone '{zone}'" in said


@pytest.mark.parametrize(
    ("written", "dates"),
    [
        ("2021-01-02", ["2020-12-31", "2021-01-01", "2020-12-31", "2021-01-01"]),
        ("2021-01-02", ["2021-01-01", "2020-12-31", "2021-01-02"]),
        ("2021-03-01", ["2020-11-26"]),
        ("2021-11-27", ["2021-01-01", "2021-11-26"]),
        ("2023-06-01", ["2020-02-29", "2020-03-01"]),
    ],
)
def test_the_year_comes_from_the_files_date_or_the_flag(tmp_path, written, dates):
    path = tmp_path / "log"
    path.write_text(logcat(*(f"{date[5:]} 00:00:00" for date in dates)))
    os.utime(path, ns=(utc(written), utc(written)))
    assert times(path) == [utc(date) for date in dates]
    assert times(path.read_text(), "--year", dates[0][:4]) == [utc(date) for date in dates]


@pytest.mark.parametrize("company", [False, True])
@pytest.mark.parametrize("given", [(), ("--year", "2019"), ("--timezone", "UTC")])
def test_a_guess_is_reported_once(tmp_path, given, company):
    other = tmp_path / "other"
    other.write_text("1557432150.000 7 8 I Tag: x\n")
    said = shell.query(logcat("05-09 20:02:30"), "SELECT 1", *given, *[str(other)] * company).stderr
    for flag in ("--year", "--timezone"):
        assert said.count(flag) == (flag not in given)


def test_wall_times_can_be_shown():
    result = shell.query("2019-05-09T22:02:30,000001+02:00 a\n", "SELECT abs_time_str(ts) FROM log")
    assert result.value == "2019-05-09T20:02:30.000001000"


def test_cloud_init_shows_its_zone_and_ties_dmesg_to_the_wall_clock(tmp_path):
    banner = "Cloud-init v. 1 running 'init' at Thu, 09 May 2019 20:02:{} +0000. Up {} seconds."
    messages = {
        "29,000": "early",
        "30,400": banner.format(30, "10.00"),
        "35,000": banner.format(35, "15.00"),
    }
    log = "".join(f"2019-05-10 05:02:{at} - a.py[DEBUG]: {m}\n" for at, m in messages.items())
    dmesg = tmp_path / "dmesg"
    dmesg.write_text("[    9.000000] early\n")
    sql = "SELECT abs_time_str(ts) FROM log WHERE msg = 'early'"
    result = shell.query(log, sql, "--boots", "same", str(dmesg))
    assert result.rows == [("2019-05-09T20:02:29.000000000",)] * 2
    assert "--timezone" not in result.stderr


def test_a_perfetto_traces_logs_are_in_log():
    snapshot = {6: {1: [{1: 1, 2: 50 * S}, {1: 6, 2: 10 * S}]}}
    logs = {8: 11 * S, 39: {1: {2: 7, 3: 8, 5: 51 * S, 6: "Tag", 7: 5, 8: "hello"}}}
    rows = shell.query(trace(snapshot, logs), "SELECT * FROM log").rows
    assert rows == [(0, 11 * S, "logcat", "warning", "Tag", 7, 8, "hello")]


def moment_in_each(folder, wall_ns, sample_ts):
    """Adds a JSON trace and a log in Tokyo's time beside a perf.data, and loads all three."""
    event = {"ph": "X", "name": "moment", "ts": wall_ns // 1000, "dur": 5, "pid": 1, "tid": 1}
    (folder / "app.json").write_text(json.dumps([event]))
    local = datetime.fromtimestamp(wall_ns // S, ZoneInfo("Asia/Tokyo"))
    stamp = f"{local:%m-%d %T}.{wall_ns % S // 1000:06}"
    (folder / "logcat.txt").write_text(f"{stamp} 7 8 I Tag: moment\n")
    sql = f"SELECT ({sample_ts}), (SELECT ts FROM slice WHERE name = 'moment'), ts FROM log"
    result = shell.query(folder, sql, "--timezone", "Asia/Tokyo", "--year", str(local.year))
    assert "cannot be aligned" not in result.stderr
    return result.rows[0]


def test_one_moment_in_a_written_perf_file_a_trace_and_a_log(tmp_path):
    monotonic, clock_data, start = 1, 29, utc("2019-05-09 20:02:30")
    event = perf_data.Event(clock=monotonic)
    samples = [event.sample(500 * S + i * 250 * MS) for i in range(9)]
    anchor = perf_data.u32s(1, monotonic) + perf_data.words(start, 500 * S)
    (tmp_path / "perf.data").write_bytes(perf_data.as_file([event], samples, {clock_data: anchor}))
    found = moment_in_each(tmp_path, start + 1250 * MS, "SELECT ts FROM perf_sample WHERE id = 5")
    assert found == (501_250 * MS,) * 3


# The last page faults of the process come between two readings of the wall clock. It tries again
# if it was interrupted there.
FAULT_AT_A_KNOWN_MOMENT = """
import mmap, os, time
pages = mmap.mmap(-1, 1 << 24, mmap.MAP_PRIVATE)
for at in range(0, len(pages), mmap.PAGESIZE):
    before = time.time_ns()
    pages[at] = 1
    os.write(1, b"%d\\n" % before)
    if time.time_ns() - before < 300_000:
        os._exit(0)
"""


def test_one_moment_in_a_real_recording_a_trace_and_a_log(tmp_path):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    command = ["perf", "record", "-q", "-N", "-k", "CLOCK_MONOTONIC", "-e", "page-faults:u", "-c1"]
    command += ["-o", tmp_path / "perf.data", sys.executable, "-S", "-c", FAULT_AT_A_KNOWN_MOMENT]
    done = subprocess.run(command, capture_output=True, text=True, timeout=shell.TIMEOUT_S)
    if done.returncode != 0:
        pytest.skip(f"perf cannot record here: {done.stderr.strip()}")
    found = moment_in_each(
        tmp_path, int(done.stdout.split()[-1]), "SELECT max(ts) FROM perf_sample"
    )
    assert max(found) - min(found) < MS
