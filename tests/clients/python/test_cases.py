"""The cases that every client must pass: tests/clients/conftest.py describes them."""

import json
import threading
from itertools import islice

import pytest

import tracespool
from tests.clients.servers import CASES


def value(cell):
    if not isinstance(cell, dict):
        return cell
    if "real" in cell:
        return float(cell["real"])
    data = bytes.fromhex(cell.get("blob", cell.get("text"))) * cell.get("repeat", 1)
    return data if "blob" in cell else data.decode(errors="surrogateescape")


def typed(rows):
    return [[(type(cell), cell) for cell in row] for row in rows]


def start(trace, case):
    given = case.get("parameters", [])
    if isinstance(given, dict):
        return trace.query(case["sql"], {name: value(cell) for name, cell in given.items()})
    return trace.query(case["sql"], [value(cell) for cell in given])


def check(trace, case, target, seen):
    result = start(trace, case)
    rows = iter(result)
    if "columns" in case:
        assert list(result.columns) == case["columns"]
    if "rows" in case:
        assert typed(rows) == typed(map(value, row) for row in case["rows"])
    if count := case.get("counts_to"):
        seen.extend(row[0] for row in islice(rows, count))
        assert seen == list(range(count))
    match case.get("then"):
        case None:
            assert list(rows) == []
        case "cancel":
            threading.Timer(0.05, result.cancel).start()
            with pytest.raises(tracespool.CancelledError):
                sum(1 for _ in rows)
        case "kill":
            target.kill_daemon()
            with pytest.raises(tracespool.TransportError):
                sum(1 for _ in rows)


def test_every_case(target):
    with tracespool.open(target.address) as trace:
        for case in json.loads(CASES.read_text()):
            print(case["name"])
            if "error" in case:
                seen = []
                with pytest.raises(tracespool.QueryError, match=case["error"]):
                    check(trace, case, target, seen)
                assert len(seen) == case.get("counts_to", 0)
            else:
                check(trace, case, target, [])
            if case.get("then") != "kill":
                assert list(trace.query("SELECT 1")) == [(1,)]
        with pytest.raises(tracespool.TransportError):
            trace.query("SELECT 1")
