"""What the daemon records of its own work, and for whom."""

import time
from contextlib import ExitStack

from tests.support.rpc_client import Daemon, Stdio, parse, query_frame, text
from tests.support.shell import query

ENABLE, READ = 8, 9
SCRIPTS = "SELECT extract_arg(arg_set_id, 'debug.sql') FROM slice WHERE name = 'script' ORDER BY ts"


def read(client):
    result = parse(client.call(READ)[209][0])
    return b"".join(result[1]), text(result, 2)


def scripts(client):
    trace, error = read(client)
    assert error is None
    return [sql for (sql,) in query(trace, SCRIPTS).rows]


def test_it_shows_the_requests_between_enabling_and_reading():
    sql = """SELECT 1; WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 3)
             SELECT zeroblob(100000) FROM n"""
    with Stdio() as client:
        client.query("SELECT 'before'")
        client.call(ENABLE)
        client.load([b"[]"])
        client.query(sql)
        assert client.query("SELECT nope").error
        trace, error = read(client)
        assert "not recording" in read(client)[1]
    assert error is None
    outline = "SELECT name, depth FROM slice WHERE name NOT GLOB 'wait*' AND depth < 3 ORDER BY id"
    script = [("QUERY", 0), ("script", 1), ("statement", 2)]
    assert query(trace, outline).rows == [
        *[("APPEND", 0), ("FINALIZE", 0)],
        *[*script, ("statement", 2)],
        *script,
    ]
    assert query(trace, SCRIPTS).rows == [(sql,), ("SELECT nope",)]
    assert query(trace, "SELECT value FROM counter").rows == [(3,), (0,)]
    assert query(trace, "SELECT min(dur) >= 0, sum(name = 'send batch') >= 2 FROM slice").rows == [
        (1, 1)
    ]


def test_no_session_reads_the_sql_of_another():
    with Daemon() as daemon, ExitStack() as stack:
        clients = [daemon.websocket(), daemon.websocket(), daemon.http("a"), daemon.http("b")]
        default, stranger, also_a = daemon.http(), daemon.http(), daemon.http("a")
        for client in (*clients, default):
            client.call(ENABLE)
        for number, client in enumerate((*clients, default, stranger, also_a)):
            stack.enter_context(client).query(f"SELECT {number}")
        assert [scripts(client) for client in (*clients, default)] == [
            ["SELECT 0"],
            ["SELECT 1"],
            ["SELECT 2", "SELECT 6"],
            ["SELECT 3"],
            [None, None],
        ]


def test_recordings_are_limited_in_number():
    with Daemon() as daemon, ExitStack() as stack:
        *clients, extra = [stack.enter_context(daemon.http(str(i))) for i in range(17)]
        assert not any(client.call(ENABLE)[4] for client in clients)
        assert "limit" in text(extra.call(ENABLE), 1000)
        read(clients[0])
        assert not extra.call(ENABLE)[4]


def enable_when_there_is_room(client):
    """The daemon's watchdog ends a wait that never would."""
    while client.call(ENABLE)[4]:
        time.sleep(0.02)


def test_abandoned_recordings_make_room():
    with Daemon("--session-timeout", "0.1") as daemon:
        for number in range(2 * 17):
            with daemon.websocket() if number % 2 else daemon.http(str(number)) as client:
                enable_when_there_is_room(client)
        with daemon.websocket() as client:
            enable_when_there_is_room(client)
            assert scripts(client) == []


def test_a_recording_that_outgrows_its_limit_keeps_its_start():
    with Stdio() as client:
        client.call(ENABLE)
        for _ in range(1100):
            client.send(query_frame("SELECT 1 --" + "x" * 17000))
            client.receive()
        trace, error = read(client)
    assert "16 MiB" in error
    assert 1000 < query(trace, "SELECT count(*) FROM slice WHERE name = 'script'").value < 1024
