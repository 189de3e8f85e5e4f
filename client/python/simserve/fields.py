"""Arrays that wait on the server."""

from collections.abc import Iterator, Mapping
from typing import Any

from numpy.typing import NDArray

from simserve import _arrays
from simserve._api import Message
from simserve._connection import Connection


class Fields(Mapping[str, NDArray[Any]]):
    """By name. Each look-up downloads the array, so keep it in a variable. On a grid its index is [z, y, x]."""

    def __init__(self, connection: Connection, arrays: Mapping[str, Message], owner: str) -> None:
        self._connection = connection
        self._arrays = arrays
        self._owner = owner

    def slice(self, name: str, /, **cuts: int) -> NDArray[Any]:
        """Downloads only the cells with these indices along x, y or z, as in slice("c", z=32)."""
        return _arrays.download(self._connection, self._array(name), self._owner, cuts)

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(self._array(name).shape)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.slice(name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._arrays))

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {', '.join(f'{name} {self.shape(name)}' for name in self)}>"

    def _array(self, name: str) -> Message:
        if name not in self:
            raise KeyError(f"there is no field {name!r}; the fields are {', '.join(self) or 'none'}")
        return self._arrays[name]


class Snapshot(Fields):
    """The fields part of the way through."""

    def __init__(self, connection: Connection, snapshot: Message, owner: str) -> None:
        super().__init__(connection, snapshot.fields, owner)
        self.step: int = snapshot.step
        self.time: float = snapshot.time

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]} at step {self.step}>"
