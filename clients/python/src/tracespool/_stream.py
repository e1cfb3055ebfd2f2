"""An Arrow stream states its types before its first row, and SQL states none. So it reads ahead."""

from collections.abc import Iterator, Sequence
from itertools import islice

import pyarrow as pa

from tracespool import _columns
from tracespool._errors import Error
from tracespool._spool import Spool

_LEAST_READ_AHEAD = 8 << 20
_BATCHES_PER_CHUNK = 16


class ReadAhead:
    """Reads a few megabytes, and then on until every column has had a value other than NULL."""

    def __init__(self, names: Sequence[str], batches: Iterator[bytes]) -> None:
        self._width, self._rest, self._seen = len(names), batches, Spool()
        self._survey = _columns.Survey(names)
        for chunk in self._chunks(self._keep(batches)):
            self._survey.add(chunk)
            if self._seen.size >= _LEAST_READ_AHEAD and all(self._survey.kinds):
                break
        self.schema = self._survey.schema()

    def record_batches(self) -> Iterator[pa.RecordBatch]:
        for chunk in self._chunks(self._replay()):
            self._survey.add(chunk)
            for stated, needed in zip(self.schema, self._survey.schema(), strict=True):
                if stated != needed:
                    raise Error(
                        f"the column {stated.name} began as {stated.type}, but now needs "
                        f"{needed.type}. A stream cannot change a type: use CAST, or to_arrow()"
                    )
            yield _columns.to_record_batch(chunk, self.schema)

    def _chunks(self, batches: Iterator[bytes]) -> Iterator[_columns.Chunk]:
        """Joins batches, since each array has a cost in Python and in the stream's reader."""
        while (
            chunk := _columns.decode(islice(batches, _BATCHES_PER_CHUNK), self._width)
        ).row_count:
            yield chunk

    def _keep(self, batches: Iterator[bytes]) -> Iterator[bytes]:
        for batch in batches:
            self._seen.put(batch)
            yield batch

    def _replay(self) -> Iterator[bytes]:
        while self._seen:
            yield self._seen.take()
        yield from self._rest
