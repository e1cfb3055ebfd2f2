"""Fixtures for all tests: the binary under test, and SQL run by it."""

from collections.abc import Callable

import pytest

from tests.support import shell


@pytest.fixture(scope="session")
def binary() -> str:
    """The path of trace_processor: $TRACE_PROCESSOR, or else build/trace_processor."""
    return shell.BINARY


@pytest.fixture(scope="session")
def query() -> Callable[..., shell.Result]:
    """`query(trace, sql, *flags).rows`: see tests.support.shell.query."""
    return shell.query
