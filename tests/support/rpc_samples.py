"""Small traces and long queries for the tests of the daemon."""

import json
import time
from collections.abc import Callable

from tests.support.shell import TIMEOUT_S

COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
ENDLESS_ROWS = COUNTING + "SELECT i, printf('%0100d', i) FROM n"
ONE_ROW_THEN_ENDLESS = COUNTING + "SELECT i FROM n WHERE i = 1"
SLICE_NAMES = "SELECT name FROM slice ORDER BY ts"


def slices(*names: str) -> bytes:
    """A Chrome JSON trace with one slice for each name, in that order."""
    events = [
        {"ph": "X", "name": name, "ts": 10 * i, "dur": 5, "pid": 1, "tid": 1}
        for i, name in enumerate(names)
    ]
    return json.dumps({"traceEvents": events}).encode()


def eventually(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + TIMEOUT_S / 2
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
