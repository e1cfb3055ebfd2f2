"""These tests import the client from the checkout, after `make python`."""

import os

import pytest

from tests.support.shell import BINARY, ROOT

tracespool = pytest.importorskip("tracespool", reason="run `make python`", exc_type=ImportError)


@pytest.fixture(autouse=True)
def environment(site, monkeypatch):
    for name, value in site.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("TRACESPOOL_COMMAND", raising=False)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "clients/python/src"), prepend=os.pathsep)


@pytest.fixture(scope="session")
def trace(site):
    """For tests that leave the session as they found it."""
    with tracespool.open(site.trace, command=BINARY) as opened:
        yield opened
