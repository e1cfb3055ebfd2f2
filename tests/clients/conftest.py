"""What the tests of every client share: a trace behind each kind of address, and cases.json.

The cases run in order, on one connection or on one each. Only `name` and `sql` are in all of them:

    parameters   a list of cells, or an object of them by name
    columns      the names that the result must have
    rows         all of its rows, as lists of cells
    counts_to    the first column counts 0, 1, 2 and so on. With `error` or `then` it gives at least
                 this many rows, and otherwise exactly this many
    error        the reader must end with the daemon's error, which holds this text
    then         what to do after `counts_to` rows of a query that never ends:
                   abandon   drop the reader
                   cancel    cancel, perhaps from another thread: the reader must say so
                   kill      kill the daemon: the reader must report a lost connection

After each case but the kill, which is last, the connection must answer another query.

A cell is null, an integer, a string, {"real": "1.5"}, {"blob": HEX} or {"text": HEX}. The last two
may have a "repeat" count.
"""

from collections.abc import Iterator

import pytest

from tests.clients.servers import TRANSPORTS, Site, Target


@pytest.fixture(scope="session")
def site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Site]:
    with Site(tmp_path_factory.mktemp("site")) as made:
        yield made


@pytest.fixture(params=TRANSPORTS)
def target(request: pytest.FixtureRequest, site: Site) -> Iterator[Target]:
    """The trace by a path, by https with a token, and by ssh, with a daemon of the test's own."""
    with site.serve(request.param) as served:
        yield served
