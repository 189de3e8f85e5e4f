"""Gets the inputs of problems to the server."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from simserve import _api, _arrays, _simctl
from simserve._api import Message
from simserve._connection import Connection
from simserve._npy import open_npy
from simserve.errors import NotFound, within
from simserve.problem import Problem


def submit_with_inputs(
    connection: Connection, problems: Sequence[Problem], submit: Callable[[list[Message], bool], Message]
) -> Message:
    """`submit` takes the problems as the server does, and whether only to validate them."""

    def attempt() -> Message:
        inputs = _Inputs()
        messages = [inputs.add(problem) for problem in problems]
        if foreign := [message for message in messages if _api.files_in(message)]:
            _simctl.upload_files(connection.login, foreign)
        if inputs.arrays:
            submit(messages, True)  # before the slow part
        for values, array in inputs.arrays.values():
            _arrays.upload(connection, values, array)
        return submit(messages, False)

    try:
        return attempt()
    except NotFound:
        return attempt()  # a job that shared an input may just have been deleted


class _Inputs:
    """Each array once, however many problems have it."""

    def __init__(self) -> None:
        self.arrays: dict[int | str, tuple[NDArray[Any], Message]] = {}

    def add(self, problem: Problem) -> Message:
        message = _api.copy_of(problem._message)
        for _, part in _api.walk(message):
            if (values := problem._arrays.get(getattr(part, "digest", ""))) is not None:
                part.CopyFrom(self._describe(id(values), values))
        for place, part in _api.files_in(message):
            if (
                part.DESCRIPTOR.name == "InputField"
                and part.file.endswith(".npy")
                and not (part.dataset or part.first_row)
            ):
                file = part.file
                with within(f"{place}: {file}"):
                    part.array.CopyFrom(self._describe(file, _arrays.as_input(open_npy(Path(file)))))
                part.array.source = Path(file).name
        return message

    def _describe(self, key: int | str, values: NDArray[Any]) -> Message:
        if key not in self.arrays:
            self.arrays[key] = values, _arrays.describe(values)
        return self.arrays[key][1]
