"""Decoded batches, and the rule that gives each column one type in Arrow and in pandas."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from tracespool._native import read_lanes

if TYPE_CHECKING:
    import pandas

_CELL_TYPES = {2: "integer", 3: "real", 4: "text", 5: "blob"}
_ARROW_TYPES = {
    "integer": pa.int64(),
    "real": pa.float64(),
    "text": pa.large_string(),
    "blob": pa.large_binary(),
}

Lanes = dict[str, pa.Array]
"""One column of a chunk: an array for each type that it holds, null where the cell is of another.

The array of "text" is binary if any of it is not UTF-8.
"""


@dataclass(frozen=True)
class Chunk:
    row_count: int
    columns: list[Lanes]


def decode(batches: Iterable[bytes], width: int) -> Chunk:
    row_count, lanes = read_lanes(batches, width)
    columns: list[Lanes] = [{} for _ in range(width)]
    for column, cell_type, cell_count, buffers in lanes:
        kind = _CELL_TYPES[cell_type]
        wrapped = [pa.py_buffer(buffer) for buffer in buffers]
        array = pa.Array.from_buffers(
            _ARROW_TYPES[kind], row_count, wrapped, row_count - cell_count
        )
        if kind == "text" and not buffers[-1].isascii():
            try:
                array.validate(full=True)
            except pa.ArrowInvalid:
                array = array.view(pa.large_binary())
        columns[column][kind] = array
    return Chunk(row_count, columns)


class Survey:
    """The types of cell that each column has held, and so the one type that holds them all."""

    def __init__(self, names: Sequence[str], chunks: Sequence[Chunk] = ()) -> None:
        """Give it every chunk, or else none here and each to `add`."""
        self.names = _unique(names)
        self.kinds: list[dict[str, pa.DataType]] = [{} for _ in names]
        self._has_large_integer = [False] * len(names)
        for chunk in chunks:
            self._note_kinds(chunk)
        with_reals = [index for index, kinds in enumerate(self.kinds) if "real" in kinds]
        for chunk in chunks:
            self._note_sizes(chunk, with_reals)

    def add(self, chunk: Chunk) -> None:
        self._note_kinds(chunk)
        self._note_sizes(chunk, range(len(self.names)))

    def _note_kinds(self, chunk: Chunk) -> None:
        for kinds, lanes in zip(self.kinds, chunk.columns, strict=True):
            for kind, array in lanes.items():
                if kinds.get(kind) != pa.large_binary():
                    kinds[kind] = array.type

    def _note_sizes(self, chunk: Chunk, indexes: Iterable[int]) -> None:
        for index in indexes:
            if "integer" in chunk.columns[index] and not self._has_large_integer[index]:
                least, most = pc.min_max(chunk.columns[index]["integer"]).as_py().values()
                self._has_large_integer[index] = max(-least, most) > 2**53

    def schema(self) -> pa.Schema:
        return pa.schema([(name, self._type(index)) for index, name in enumerate(self.names)])

    def _type(self, index: int) -> pa.DataType:
        kinds = self.kinds[index]
        if len(kinds) <= 1:
            return next(iter(kinds.values()), pa.null())
        if kinds.keys() == {"integer", "real"} and not self._has_large_integer[index]:
            return pa.float64()
        return pa.struct([(kind, kinds[kind]) for kind in _ARROW_TYPES if kind in kinds])


def _unique(names: Sequence[str]) -> list[str]:
    """A second `id` becomes `id_1`, unless that is taken."""
    taken, counts, result = set(names), dict.fromkeys(names, -1), []
    for name in names:
        counts[name] += 1
        while counts[name] and f"{name}_{counts[name]}" in taken:
            counts[name] += 1
        result.append(f"{name}_{counts[name]}" if counts[name] else name)
        taken.add(result[-1])
    return result


def _array(lanes: Lanes, row_count: int, wanted: pa.DataType) -> pa.Array:
    """`wanted` must be what a survey that has seen these lanes gives."""
    if not lanes:
        return pa.nulls(row_count, wanted)
    if not pa.types.is_struct(wanted):
        arrays = [array if array.type == wanted else array.cast(wanted) for array in lanes.values()]
        return functools.reduce(pc.coalesce, arrays)
    nothing = pa.nulls(row_count)
    fields = [lanes.get(field.name, nothing).cast(field.type) for field in wanted]
    is_null = functools.reduce(pc.and_, (array.is_null() for array in fields))
    return pa.StructArray.from_arrays(fields, fields=list(wanted), mask=is_null)


def to_record_batch(chunk: Chunk, schema: pa.Schema) -> pa.RecordBatch:
    pairs = zip(chunk.columns, schema.types, strict=True)
    arrays = [_array(lanes, chunk.row_count, wanted) for lanes, wanted in pairs]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def to_arrow(names: Sequence[str], chunks: Sequence[Chunk]) -> pa.Table:
    schema = Survey(names, chunks).schema()
    return pa.Table.from_batches([to_record_batch(chunk, schema) for chunk in chunks], schema)


def to_pandas(names: Sequence[str], chunks: Sequence[Chunk]) -> "pandas.DataFrame":
    import pandas

    survey = Survey(names, chunks)
    series = {}
    for index, field in enumerate(survey.schema()):
        has_invalid_text = survey.kinds[index].get("text") == pa.large_binary()
        if has_invalid_text or pa.types.is_struct(field.type):
            cells = [cell for chunk in chunks for cell in _cells(chunk, index)]
            series[field.name] = pandas.Series(cells, dtype=object)
        else:
            arrays = [_array(chunk.columns[index], chunk.row_count, field.type) for chunk in chunks]
            series[field.name] = _series(pa.chunked_array(arrays, field.type))
    return pandas.DataFrame(series, copy=False)


def _series(column: pa.ChunkedArray) -> Any:
    """Takes over the column's buffers. Arrow's own conversion would copy them, or forbid writes."""
    import numpy
    import pandas

    text = pandas.api.types.pandas_dtype("str")  # From pandas 3, it is backed by Arrow.
    if column.type == pa.large_string() and isinstance(text, pandas.StringDtype):
        return text.__from_arrow__(column)
    if column.type not in (pa.int64(), pa.float64()):
        return column.to_pandas()
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    values = numpy.frombuffer(array.buffers()[1], array.type.to_pandas_dtype(), len(array))
    values = numpy.require(values, requirements="W")
    if array.null_count:
        null_bits = ~numpy.frombuffer(array.buffers()[0], numpy.uint8)
        is_null = numpy.unpackbits(null_bits, count=len(array), bitorder="little").view(bool)
        if array.type == pa.int64():
            return pandas.arrays.IntegerArray(values, is_null)
        values[is_null] = numpy.nan
    return values


def _cells(chunk: Chunk, index: int) -> list[Any]:
    """The values that the rows of a result would have."""
    cells = [None] * chunk.row_count
    for kind, array in chunk.columns[index].items():
        must_decode = kind == "text" and array.type == pa.large_binary()
        for row, cell in enumerate(array.to_pylist()):
            if cell is not None:
                cells[row] = cell.decode(errors="surrogateescape") if must_decode else cell
    return cells
