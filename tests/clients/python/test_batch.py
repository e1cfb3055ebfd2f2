import json
import os
import signal
import threading

import distributed
import pandas
import pytest

import tracespool
from tests.clients.python.helpers import ENDLESS, await_work, has_ended, wait_until
from tests.support.shell import BINARY

SQL = "SELECT name, dur, parent_id FROM slice WHERE dur > ? ORDER BY ts"
CORRUPT = 137


@pytest.fixture
def traces(tmp_path):
    paths = [tmp_path / f"{number}.json" for number in range(200)]
    for number, path in enumerate(paths):
        events = [
            {"ph": "X", "pid": 1, "tid": 1, "ts": i, "dur": 100 - 2 * i, "name": f"{number}.{i}"}
            for i in range(number % 5 + 1)
        ]
        path.write_text(json.dumps(events))
    paths[CORRUPT].write_bytes(b"\x1f\x8b" + bytes(range(255, 0, -1)))
    return paths


def test_200_traces_on_dask_with_a_killed_worker_give_the_local_frame(traces):
    frame, errors = tracespool.batch(traces, SQL, [0], command=BINARY)
    assert list(zip(frame.trace, frame.name, strict=True)) == [
        (str(path), f"{number}.{i}")
        for number, path in enumerate(traces)
        for i in range(number % 5 + 1)
        if number != CORRUPT
    ]
    assert [str(each) for each in frame.dtypes[["trace", "dur", "parent_id"]]] == [
        "category",
        "int64",
        "Int64",
    ]
    assert {name: type(error) for name, error in errors.items()} == {
        str(traces[CORRUPT]): tracespool.LoadError
    }

    # The trace that is a named pipe holds the run up until a worker has been killed.
    content = traces[100].read_bytes()
    traces[100].unlink()
    os.mkfifo(traces[100])
    pid_file = traces[100].with_suffix(".worker")
    noting = f'case $3 in */100.json) echo $PPID > {pid_file};; esac; exec {BINARY} "$@"'

    def kill_its_worker():
        with traces[100].open("wb"):  # Returns when a daemon has begun to load it.
            traces[100].unlink()
            traces[100].write_bytes(content)
            killed.append(int(pid_file.read_text()))
            os.kill(killed[0], signal.SIGKILL)
            wait_until(lambda: has_ended(killed[0]))

    killed = []
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
        "threads_per_worker": 2,
    }
    with (
        distributed.LocalCluster(n_workers=2, **settings) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = client.run(os.getpid).values()
        threading.Thread(target=kill_its_worker, daemon=True).start()
        remote = tracespool.batch(traces, SQL, [0], client=client, command=["sh", "-c", noting, ""])
    assert len(workers) == 2 and killed[0] in workers
    pandas.testing.assert_frame_equal(remote.frame, frame)
    assert repr(remote.errors) == repr(errors)


def test_types_are_joined_across_traces_and_addresses(site, traces, caplog):
    sql = "SELECT iif(count(*) = 1, 7, max(name)) AS trace FROM slice"
    with site.https_daemon("--", site.trace) as url:
        addresses = [traces[0], url, "ftp://t", site.ssh_origin + str(traces[1]), traces[0]]
        frame, errors = tracespool.batch(addresses, sql, workers=4)
    assert frame.to_dict("list") == {
        "trace": [str(traces[0]), url, addresses[3]],
        "trace_1": [7, "outer", "1.1"],
    }
    assert list(errors) == ["ftp://t"] and "1 of 4 traces failed" in caplog.text


def test_nothing_succeeds(traces):
    assert tracespool.batch([], SQL).frame.shape == (0, 1)
    frame, errors = tracespool.batch(traces[:2], "SELECT absent")
    assert list(frame.columns) == ["trace"] and len(frame) == 0
    assert [type(error) for error in errors.values()] == [tracespool.QueryError] * 2
    (error,) = tracespool.batch(traces[:1], SQL, command="false").errors.values()
    assert isinstance(error, tracespool.TransportError)


@pytest.mark.parametrize("target", ["stdio"], indirect=True)
def test_an_interruption_stops_the_running_daemons(target, traces):
    def interrupt(_):
        wait_until(lambda: not has_ended(target.daemon_pid() if target.pid_file.read_text() else 0))
        await_work(target.daemon_pid())
        raise KeyboardInterrupt

    addresses = ["ftp://t", target.address, *traces]
    target.pid_file.write_text("")
    with pytest.raises(KeyboardInterrupt):
        tracespool.batch(
            addresses, f"{ENDLESS} SELECT max(n) FROM c", workers=1, progress=interrupt
        )
    assert has_ended(target.daemon_pid())
