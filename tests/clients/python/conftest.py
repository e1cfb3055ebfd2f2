"""These tests import the client from the checkout, after `make python`."""

import os

import pytest

import tracespool
from tests.support.shell import BINARY, ROOT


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
