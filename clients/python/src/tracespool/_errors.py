class Error(Exception):
    """The base of this package's errors."""


class LoadError(Error):
    """The trace did not load. The message is the daemon's."""


class QueryError(Error):
    """The query failed, perhaps after some rows. The message is the daemon's."""


class CancelledError(Error):
    """The query was cancelled, or its trace was closed, before all of its rows had come."""


class TransportError(Error):
    """The daemon could not be started or reached, refused the request, or was lost."""
