"""Calls between the folders run one way, as docs/architecture.md draws them."""

import re
from graphlib import TopologicalSorter
from pathlib import PurePosixPath

from tests.support.shell import ROOT

# What each folder may include, besides itself and core/base. The names without a slash at their
# start are folders of core.
USES = {
    "base": "",
    "input": "",
    "store": "",
    "track": "store",
    "kernel": "track",
    "symbols": "input store track",
    "import": "input kernel store symbols track /protos",
    "cache": "input store",
    "load": "cache import input kernel store symbols track",
    "profile": "store symbols /protos",
    # SQL functions name clocks, task states and frames as the load does.
    "sql": "kernel profile store symbols track /protos",
    "direct": "sql store",
    "export": "profile sql store",
    "rpc": "input load sql /clients/c /protos",
    "/clients/c": "",
    "/library": "rpc sql",
    "/server": "export input load rpc sql symbols",
}
# The includes that run the other way, as (file, header).
EXCEPTIONS = {
    # The user's choices reach each part of a load as one struct. Its header declares no function.
    ("core/cache/cache.h", "core/load/options.h"),
    ("core/import/format.h", "core/load/options.h"),
    ("core/symbols/search.h", "core/load/options.h"),
    ("core/symbols/symbolizer.h", "core/load/options.h"),
    # Each statement is offered to the direct path here, which reads the catalog of its session.
    ("core/sql/execution.c", "core/direct/constants.h"),
    ("core/sql/execution.c", "core/direct/direct.h"),
}


def folder_of(path):
    top, second, *_ = PurePosixPath(path).parts
    return {"core": second, "clients": f"/clients/{second}"}.get(top, f"/{top}")


def includes():
    for top in ("core", "server", "library", "clients/c"):
        for source in (ROOT / top).rglob("*.[ch]"):
            for header in re.findall(rb'^#include "(.+/.+)"', source.read_bytes(), re.MULTILINE):
                yield source.relative_to(ROOT).as_posix(), header.decode()


def is_allowed(source, header):
    user = folder_of(source)
    return folder_of(header) in {user, "base", *USES[user].split()}


def test_the_allowed_uses_have_no_cycle():
    order = TopologicalSorter({user: used.split() for user, used in USES.items()}).static_order()
    assert set(order) == {*USES, "/protos"}


def test_only_the_exceptions_run_against_them():
    assert {edge for edge in includes() if not is_allowed(*edge)} == EXCEPTIONS
