"""Puts Python's values into a problem's message."""

import numbers
import os
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simserve import _api
from simserve._api import Message
from simserve._arrays import as_input
from simserve.errors import InvalidInput, within
from simserve.job import Job

Arrays = dict[str, NDArray[Any]]  # by the placeholder that stands for each one's digest


def locate(message: Message, path: str) -> tuple[Message, Any, str | None]:
    """The message that holds a dotted path's field, that field, and the key if it is a map's entry."""
    name, dot, rest = path.partition(".")
    field = message.DESCRIPTOR.fields_by_name.get(name)
    if field is None:
        known = ", ".join(each.name for each in message.DESCRIPTOR.fields)
        raise InvalidInput(f"{message.DESCRIPTOR.name} has no field {name!r}; its fields are {known}")
    if not dot or _api.is_map(field):
        return message, field, rest if dot else None
    if field.message_type is None:
        raise InvalidInput(f"{name} has no fields; set it whole")
    if not _api.is_repeated(field):
        return locate(getattr(message, name), rest)
    entries = {_api.entry_name(entry, index): entry for index, entry in enumerate(getattr(message, name))}
    chosen, _, rest = rest.partition(".")
    if chosen not in entries:
        raise InvalidInput(f"{name} has no entry {chosen!r}; its entries are {', '.join(entries) or 'none'}")
    return locate(entries[chosen], rest)


def assign(message: Message, path: str, value: Any, arrays: Arrays) -> None:
    """Replaces what is at the path. None clears it."""
    with within(path):
        holder, field, key = locate(message, path)
        if key is not None:
            _put_entry(getattr(holder, field.name), field, key, value)
            return
        holder.ClearField(field.name)
        if value is not None:
            _put(holder, field, value, arrays)


def assign_all(message: Message, values: Mapping[Any, Any], arrays: Arrays) -> None:
    """By path. Refuses two fields that exclude each other, of which Protobuf would keep the last."""
    for path, value in values.items():
        assign(message, str(path), value, arrays)
    for choice in message.DESCRIPTOR.oneofs:
        if len(names := [field.name for field in choice.fields if values.get(field.name) is not None]) > 1:
            raise InvalidInput(f"give only one of {' and '.join(names)}")


def _put(holder: Message, field: Any, value: Any, arrays: Arrays) -> None:
    target = getattr(holder, field.name)
    if _api.is_map(field):
        if not isinstance(value, Mapping):
            raise InvalidInput(f"expected a dict, not {_describe(value)}")
        for key, entry in value.items():
            _put_entry(target, field, key, entry)
    elif _api.is_repeated(field):
        is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
        for entry in value if is_list else [value]:
            if field.message_type is None:
                target.append(_scalar(field, entry))
            else:
                _fill(target.add(), entry, arrays)
    elif field.message_type is None:
        setattr(holder, field.name, _scalar(field, value))
    else:
        _fill(target, value, arrays)


def _put_entry(entries: Any, field: Any, key: Any, value: Any) -> None:
    parts = field.message_type.fields_by_name
    if isinstance(key, str) and parts["key"].cpp_type != field.CPPTYPE_STRING and key.removeprefix("-").isdecimal():
        key = int(key)
    key = _scalar(parts["key"], key)
    if value is None:
        entries.pop(key, None)
    else:
        with within(key):
            entries[key] = _scalar(parts["value"], value)


def _fill(message: Message, value: Any, arrays: Arrays) -> None:
    message.SetInParent()
    kind = message.DESCRIPTOR.name
    if isinstance(value, Mapping):
        assign_all(message, value, arrays)
    elif kind == "InputField":
        assign(message, _source_for(value), value, arrays)
    elif kind == "Array":
        message.digest = f"local:{uuid.uuid4().hex}"
        arrays[message.digest] = as_input(value)
    elif kind == "JobResult" and isinstance(value, Job | str):
        assign(message, "job", value, arrays)
    elif hasattr(message, "file") and isinstance(value, str | os.PathLike):
        assign(message, "file", value, arrays)
    else:
        known = ", ".join(field.name for field in message.DESCRIPTOR.fields)
        raise InvalidInput(f"expected a dict with some of {known}, not {_describe(value)}")


def _source_for(value: Any) -> str:
    if isinstance(value, str):
        return "formula"
    if isinstance(value, os.PathLike):
        return "file"
    if isinstance(value, Job):
        return "result"
    return "constant" if isinstance(value, numbers.Real) or getattr(value, "ndim", None) == 0 else "array"


def _scalar(field: Any, value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    if field.enum_type is not None:
        choices = [choice.name for choice in field.enum_type.values[1:]]
        name = np.dtype(value).name if isinstance(value, type | np.dtype) else value
        if not isinstance(name, str) or name.upper() not in choices:
            raise InvalidInput(f"expected one of {', '.join(choices)}, not {_describe(value)}")
        return field.enum_type.values_by_name[name.upper()].number
    if field.cpp_type == field.CPPTYPE_STRING:
        return _text(field, value)
    if field.cpp_type == field.CPPTYPE_BOOL:
        if value not in (True, False):
            raise InvalidInput(f"expected True or False, not {_describe(value)}")
        return bool(value)
    if not isinstance(value, numbers.Real):
        raise InvalidInput(f"expected a number, not {_describe(value)}")
    return float(value) if field.cpp_type == field.CPPTYPE_DOUBLE else _whole_number(field, value)


def _text(field: Any, value: Any) -> str:
    if field.name == "file" and isinstance(value, str | os.PathLike):
        return str(Path(value).expanduser().absolute())
    if field.name == "job" and isinstance(value, Job):
        return value.id
    if not isinstance(value, str):
        raise InvalidInput(f"expected text, not {_describe(value)}")
    return value


def _whole_number(field: Any, value: Any) -> int:
    low, high = {field.CPPTYPE_INT32: (-(2**31), 2**31), field.CPPTYPE_UINT64: (0, 2**64)}.get(
        field.cpp_type, (-(2**63), 2**63)
    )
    if not low <= value < high or value != int(value):
        raise InvalidInput(f"expected a whole number from {low} to {high - 1}, not {value}")
    return int(value)


def _describe(value: Any) -> str:
    return repr(value)[:60] if isinstance(value, str | numbers.Number) else f"a {type(value).__name__}"
