from typing import TYPE_CHECKING

from tracespool import _address, _display, _protocol
from tracespool._connection import Connection
from tracespool._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Trace:
    """A loaded trace, and a SQL session over it. Threads may share it: their queries take turns."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __del__(self) -> None:
        self._connection.abandon()

    def __enter__(self) -> "Trace":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def query(self, sql: str, parameters: _protocol.Parameters = ()) -> Result:
        """Runs a script, and returns once its last statement has given rows or has ended.

        `parameters` is a list for `?`, or a dict for `:name`.
        """
        return Result(self._connection.query(_protocol.query_arguments(sql, parameters)), self)

    def close(self) -> None:
        """Cancels what is running, and ends the session and any process that was started."""
        self._connection.close()


def open(
    address: _address.Address,
    *,
    progress: _display.Progress = True,
    **options: "Unpack[_address.Options]",
) -> Trace:
    """Returns once the trace at a path, `http(s)://HOST[/t/NAME]` or `ssh://HOST/PATH` has loaded.

    progress  False for no bar, or a function that takes the share that has loaded
    flags     more flags for a daemon that is started, such as ["--cache", folder]
    command   that daemon: a program, or a list of words. Locally, $TRACESPOOL_COMMAND by default
    ssh       the ssh program, or a list of words such as ["ssh", "-i", key]
    token     for HTTP. By default the address's `?token=`, or else $TRACESPOOL_TOKEN
    ca_file   the certificates that HTTPS trusts, in place of the system's
    """
    return load(Connection(_address.connect(address, options)), progress)


def load(connection: Connection, progress: _display.Progress) -> Trace:
    try:
        with _display.reporter(progress, "Loading") as report:
            for message in iter(connection.open().take, None):
                report(_protocol.loaded_share(message))
    except BaseException:
        connection.close()
        raise
    return Trace(connection)
