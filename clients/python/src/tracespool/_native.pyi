"""The decoders in native/. Each raises ValueError if its input is malformed."""

from collections.abc import Iterable
from typing import Literal, overload

@overload
def read_field(message: bytes, number: int, is_varint: Literal[True], /) -> list[int]: ...
@overload
def read_field(message: bytes, number: int, is_varint: Literal[False], /) -> list[bytes]: ...
def read_cells(batch: bytes, width: int, /) -> list[int | float | str | bytes | None]:
    """The cells of a batch, row after row."""

def read_lanes(
    batches: Iterable[bytes], width: int, /
) -> tuple[int, list[tuple[int, int, int, list[bytearray]]]]:
    """The number of rows, and each lane's column, cell type, cell count and Arrow buffers.

    It releases the GIL. native/lanes.h says what a lane is.
    """
