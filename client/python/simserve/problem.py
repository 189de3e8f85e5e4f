"""What to simulate."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from google.protobuf import text_format

from simserve import _api
from simserve._assignment import Arrays, assign_all, locate
from simserve._problem_files import read_problem
from simserve.errors import within


class Problem:
    """Takes the fields of docs/problems.md as keywords, with a dict for each section.

    An input field is a number, a formula, an array, a pathlib.Path, or a Job whose result it is. Arrays are not copied,
    and are read when the problem is submitted.

        Problem(grid={"cells": [64, 64], "length": [1, 1]}, time={"step": 0.001, "steps": 100},
                advection={"ink": array, "u": "y - 0.5", "v": 0})
    """

    def __init__(self, **fields: Any) -> None:
        self._message = _api.new("Problem")
        self._arrays: Arrays = {}
        self._change(fields)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Problem:
        """From a .txtpb, .json or .pb file."""
        problem = cls()
        problem._message = read_problem(Path(path).expanduser())
        problem._message.name = problem._message.name or Path(path).stem[:50]
        return problem

    def replace(self, changes: Mapping[str, Any] | None = None, /, **fields: Any) -> Problem:
        """A copy with these changes, by paths such as "time.steps" or "phase_field.field.c.initial"."""
        problem = Problem()
        problem._message, problem._arrays = self._message, self._arrays
        problem._change({**(changes or {}), **fields})
        return problem

    def __setitem__(self, path: str, value: Any) -> None:
        self._change({path: value})

    def __getitem__(self, path: str) -> Any:
        """The value as a keyword would give it: a section is a dict, and an input field is {"formula": ...} or such."""
        with within(path):
            holder, field, key = locate(self._message, path)
        value = self._value_of(field, getattr(holder, field.name))
        return value if key is None else {str(name): entry for name, entry in value.items()}[key]

    def __str__(self) -> str:
        """In the format of a .txtpb file."""
        return text_format.MessageToString(self._message, as_utf8=True, use_short_repeated_primitives=True)

    def __repr__(self) -> str:
        return f"<Problem {self._message.name!r} of {self._message.WhichOneof('kind') or 'no kind'}>"

    def __getstate__(self) -> tuple[bytes, Arrays]:
        return self._message.SerializeToString(), self._arrays

    def __setstate__(self, state: tuple[bytes, Arrays]) -> None:
        self._message, self._arrays = _api.new("Problem").FromString(state[0]), state[1]

    def _change(self, changes: Mapping[str, Any]) -> None:
        """All or none."""
        message, arrays = _api.copy_of(self._message), dict(self._arrays)
        assign_all(message, changes, arrays)
        used = {part.digest for _, part in _api.walk(message) if hasattr(part, "digest")}
        self._message, self._arrays = message, {name: array for name, array in arrays.items() if name in used}

    def _value_of(self, field: Any, value: Any) -> Any:
        if _api.is_map(field):
            return dict(value)
        if _api.is_repeated(field):
            return [self._single_value_of(field, entry) for entry in value]
        return self._single_value_of(field, value)

    def _single_value_of(self, field: Any, value: Any) -> Any:
        if field.enum_type is not None:
            return field.enum_type.values_by_number[value].name if value else None
        if field.message_type is None:
            return value
        if getattr(value, "digest", None) in self._arrays:
            return self._arrays[value.digest]
        return {inner.name: self._value_of(inner, entry) for inner, entry in value.ListFields()}
