import functools
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar


class Row(tuple[Any, ...]):
    """A tuple whose cells are also attributes, as in a named tuple. Any name will do for getattr.

    Of two columns with one name, the first has it.
    """

    __slots__ = ()
    _fields: ClassVar[tuple[str, ...]] = ()

    def _asdict(self) -> dict[str, Any]:
        return {name: self[self._fields.index(name)] for name in self._fields}

    def __repr__(self) -> str:
        cells = (f"{name}={cell!r}" for name, cell in zip(self._fields, self, strict=True))
        return f"Row({', '.join(cells)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _make_row, (self._fields, tuple(self))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


@functools.lru_cache(256)
def row_type(columns: tuple[str, ...]) -> type[Row]:
    getters = {
        name: property(itemgetter(index))
        for index, name in reversed(list(enumerate(columns)))
        if not name.startswith("__") and name not in vars(Row)
    }
    return type("Row", (Row,), {**getters, "__slots__": (), "_fields": columns})


def _make_row(columns: tuple[str, ...], cells: tuple[Any, ...]) -> Row:
    return row_type(columns)(cells)
