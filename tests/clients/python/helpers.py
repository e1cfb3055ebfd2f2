import time
from pathlib import Path

from tests.support.shell import TIMEOUT_S

ENDLESS = "WITH RECURSIVE c(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM c) "


def counting(count, columns="n"):
    rows = f"SELECT 0 UNION ALL SELECT n + 1 FROM c WHERE n < {count - 1}"
    return f"WITH RECURSIVE c(n) AS ({rows}) SELECT {columns} FROM c"


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)


def _status(pid):
    """The fields of /proc/PID/stat after the name, with those of a zombie for one that is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return ["Z"]


def has_ended(pid):
    return _status(pid)[0] == "Z"


def _cpu_ticks(pid):
    return sum(map(int, _status(pid)[11:13]))


def is_idle(pid):
    """Whether none of its threads is running or waiting for a core."""
    return all(_status(task.name)[0] != "R" for task in Path(f"/proc/{pid}/task").glob("*"))


def await_work(pid):
    """Returns once the process has used another 50 ms of CPU."""
    start = _cpu_ticks(pid)
    wait_until(lambda: _cpu_ticks(pid) >= start + 5)
