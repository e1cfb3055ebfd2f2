"""The decoders in native/. Each raises ValueError if its input is malformed.

A path is up to three field numbers, each inside the last. `read_field` gives the values at its end.
"""

from collections.abc import Iterable
from typing import Literal, overload

@overload
def read_field(message: bytes, is_varint: Literal[True], /, *path: int) -> list[int]: ...
@overload
def read_field(message: bytes, is_varint: Literal[False], /, *path: int) -> list[bytes]: ...
def read_cells(reply: bytes, width: int, /) -> list[int | float | str | bytes | None]:
    """The cells of a reply's batch, row after row."""

def read_lanes(
    replies: Iterable[bytes], width: int, /
) -> tuple[int, list[tuple[int, int, int, list[bytearray]]]]:
    """The number of rows, and each lane's column, cell type, cell count and Arrow buffers.

    It releases the GIL. native/lanes.h says what a lane is.
    """
