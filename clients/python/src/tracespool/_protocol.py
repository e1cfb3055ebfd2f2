"""The requests that this client sends and the replies that it reads: see protos/rpc.proto."""

import numbers
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from tracespool._errors import CancelledError, Error, LoadError, QueryError, TransportError
from tracespool._native import read_field

Value = int | float | str | bytes | None
Parameters = Sequence[object] | Mapping[str, object]

_QUERY, _RESTORE, _CANCEL, _OPEN = 3, 7, 1000, 1002
_REQUEST, _RESPONSE, _FATAL_ERROR = 2, 3, 5
_QUERY_ARGS, _QUERY_RESULT, _CANCEL_ARGS, _LOAD_PROGRESS = 103, 203, 1100, 1202
_STOPPED_BY_CANCEL = 1
_REQUEST_LIMIT, _REPLY_LIMIT = 64 << 20, 320 << 20


@dataclass(frozen=True)
class Reply:
    is_last: bool
    error: Error | None
    payload: bytes | None
    """The whole reply if its batch has rows, or a LoadProgress."""
    columns: tuple[str, ...] = ()


def _varint(value: int) -> bytes:
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length() or 1, 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def _field(number: int, value: int | float | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value % 2**64)
    if isinstance(value, float):
        return _varint(number << 3 | 1) + struct.pack("<d", value)
    data = value.encode(errors="surrogateescape") if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _frame(method: int, argument: bytes = b"") -> bytes:
    return _field(1, _field(_REQUEST, method) + argument)


def _parameter(value: object) -> bytes:
    """NumPy's integers and floats are registered with `numbers`."""
    if value is None:
        return b""
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise OverflowError(f"the parameter {value} does not fit in 64 bits")
        return _field(2, int(value))
    if isinstance(value, numbers.Real):
        return _field(3, float(value))
    if isinstance(value, str):
        return _field(4, value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _field(5, bytes(value))
    raise TypeError(f"a parameter must be None, int, float, str or bytes, not {type(value)}")


def query_arguments(sql: str, parameters: Parameters) -> bytes:
    if isinstance(parameters, str | bytes):
        raise TypeError("parameters must be a list or a dict: write [value] for one value")
    if isinstance(parameters, Mapping):
        encoded = [_field(1, name) + _parameter(value) for name, value in parameters.items()]
    else:
        encoded = [_parameter(value) for value in parameters]
    arguments = _field(1, sql) + b"".join(_field(1000, each) for each in encoded)
    if len(arguments) > _REQUEST_LIMIT - 64:  # Leaves room for the envelope.
        raise ValueError(f"a query and its parameters must be under {_REQUEST_LIMIT >> 20} MiB")
    return arguments


def query_request(arguments: bytes, query_id: int) -> bytes:
    return _frame(_QUERY, _field(_QUERY_ARGS, arguments + _field(1001, query_id)))


def cancel_request(query_id: int) -> bytes:
    return _frame(_CANCEL, _field(_CANCEL_ARGS, _field(1, query_id)))


OPEN_REQUEST = _frame(_OPEN)
RESTORE_REQUEST = _frame(_RESTORE)


def read_reply(stream: IO[bytes]) -> Reply:
    """Raises EOFError if the stream ends, and ValueError if it is not of this protocol."""
    envelope = _read_frame(stream)
    while (method := _number(envelope, _RESPONSE)) == _CANCEL:
        envelope = _read_frame(stream)
    if method == _QUERY:
        return _query_reply(envelope)
    if progress := _bytes(envelope, _LOAD_PROGRESS):
        error = _text(progress, 2)
        return Reply(bool(_number(progress, 6)), LoadError(error) if error else None, progress)
    raise TransportError(_text(envelope, _FATAL_ERROR) or "the daemon is not Tracespool's")


def loaded_share(progress: bytes) -> float:
    """Reading counts as the first half of a load, and filling the tables as the second."""
    (in_tables,) = struct.unpack("<d", _bytes(progress, 5) or bytes(8))
    read, total = _number(progress, 3), _number(progress, 4)
    share_read = 1 if in_tables else min(read / total, 1) if total else 0
    return float(share_read + in_tables) / 2


def _query_reply(envelope: bytes) -> Reply:
    error: Error | None = None
    if message := _text(envelope, _QUERY_RESULT, 2):
        was_cancelled = _number(envelope, _QUERY_RESULT, 1000) == _STOPPED_BY_CANCEL
        error = CancelledError(message) if was_cancelled else QueryError(message)
    names = read_field(envelope, False, _QUERY_RESULT, 1)
    is_last = bool(_number(envelope, _QUERY_RESULT, 3, 6))
    payload = envelope if _bytes(envelope, _QUERY_RESULT, 3, 1) else None
    return Reply(is_last, error, payload, tuple(name.decode(errors="replace") for name in names))


def _read_frame(stream: IO[bytes]) -> bytes:
    if _read(stream, 1) != b"\n":
        raise ValueError(
            "what came is not the daemon's reply: does a wrapper or a login script print something?"
        )
    size = 0
    for shift in range(0, 35, 7):
        (byte,) = _read(stream, 1)
        size |= (byte & 0x7F) << shift
        if byte < 0x80 and size <= _REPLY_LIMIT:
            return _read(stream, size)
    raise ValueError("a reply is larger than any that the daemon sends")


def _read(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise EOFError("the reply was cut short")
    return data


def _bytes(message: bytes, *path: int) -> bytes:
    return b"".join(read_field(message, False, *path))


def _text(message: bytes, *path: int) -> str:
    return _bytes(message, *path).decode(errors="replace")


def _number(message: bytes, *path: int) -> int:
    values = read_field(message, True, *path)
    return values[-1] if values else 0
