"""Traces for the tests of the command line."""

import json

import pytest


@pytest.fixture
def empty(tmp_path):
    path = tmp_path / "empty.trace"
    path.touch()
    return path


@pytest.fixture
def trace(tmp_path):
    """Two slices: "load", then "draw"."""
    events = [
        {"name": name, "ph": "X", "ts": ts, "dur": 5, "pid": 1, "tid": 1}
        for name, ts in [("load", 10), ("draw", 20)]
    ]
    path = tmp_path / "trace.json"
    path.write_text(json.dumps(events))
    return path
