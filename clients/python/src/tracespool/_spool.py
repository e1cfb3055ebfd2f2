import tempfile
from collections import deque
from typing import IO

_MEMORY_LIMIT = 16 << 20


class Spool:
    """A queue of byte strings, which keeps what does not fit in memory in a temporary file."""

    def __init__(self) -> None:
        self.size = 0
        self._items: deque[bytes | tuple[int, int]] = deque()  # Or an offset and a size.
        self._file: IO[bytes] | None = None

    def __bool__(self) -> bool:
        return bool(self._items)

    def __del__(self) -> None:
        if self._file:
            self._file.close()

    def put(self, item: bytes) -> None:
        if self.size < _MEMORY_LIMIT:
            self._items.append(item)
        else:
            self._file = self._file or tempfile.TemporaryFile(prefix="tracespool-")  # noqa: SIM115
            offset = self._file.seek(0, 2)
            self._file.write(item)
            self._items.append((offset, len(item)))
        self.size += len(item)

    def take(self) -> bytes:
        item = self._items.popleft()
        if isinstance(item, tuple):
            assert self._file
            self._file.seek(item[0])
            item = self._file.read(item[1])
        self.size -= len(item)
        return item
