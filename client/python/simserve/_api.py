"""The API's messages. They are made from its descriptors, which every version of Protobuf reads."""

import functools
from collections.abc import Iterator
from importlib import resources
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, message_factory

Message: TypeAlias = Any  # its fields are known only at run time

_FILES = descriptor_pb2.FileDescriptorSet.FromString((resources.files("simserve") / "api.binpb").read_bytes())
_CLASSES: dict[str, Any] = message_factory.GetMessages(list(_FILES.file))


def new(name: str, /, **fields: object) -> Message:
    return _CLASSES[f"sim.v1.{name}"](**fields)


@functools.cache
def _classes_without_maps() -> dict[str, Any]:
    # Under other names of the same length, as Protobuf 4 makes classes in one pool only.
    renamed = _FILES.SerializeToString().replace(b"sim.v1", b"raw.v1").replace(b"sim/v1", b"raw/v1")
    files = descriptor_pb2.FileDescriptorSet.FromString(renamed).file
    for entry in (nested for file in files for message in file.message_type for nested in message.nested_type):
        entry.options.map_entry = False
    return message_factory.GetMessages(list(files))


def problem_with_lists_for_maps() -> Message:
    """It keeps a key that is given twice, where a map has only the last."""
    return _classes_without_maps()["raw.v1.Problem"]()


def copy_of(message: Message) -> Message:
    return type(message).FromString(message.SerializeToString())


def response_type(method: str) -> Any:
    """Of a method such as "JobService.GetJob"."""
    pool = _CLASSES["sim.v1.Job"].DESCRIPTOR.file.pool
    service, name = method.split(".")
    return _CLASSES[pool.FindServiceByName(f"sim.v1.{service}").methods_by_name[name].output_type.full_name]


def name_of(message: Message, field: str) -> str:
    """The value of an enumeration, in words."""
    value = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number.get(getattr(message, field))
    return str(value.name) if value else "UNKNOWN"


def is_repeated(field: Any) -> bool:
    # Protobuf 7 has only the first, and 4 only the second.
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED)


def is_map(field: Any) -> bool:
    return field.message_type is not None and bool(field.message_type.GetOptions().map_entry)


def walk(message: Message, path: str = "") -> Iterator[tuple[str, Message]]:
    """The message and all those within it, each with its path."""
    yield path, message
    for field, value in message.ListFields():
        if field.message_type is None or is_map(field):
            continue
        place = f"{path}.{field.name}" if path else field.name
        if is_repeated(field):
            for index, entry in enumerate(value):
                yield from walk(entry, f"{place}.{entry_name(entry, index)}")
        else:
            yield from walk(value, place)


def entry_name(entry: Message, index: int) -> str:
    """What a path calls an entry of a list."""
    sides = list(getattr(entry, "on", ()))
    return str(getattr(entry, "name", "") or (sides[0] if len(sides) == 1 else index))


def files_in(problem: Message) -> list[tuple[str, Message]]:
    """The input fields, meshes and atoms that name a file."""
    return [(path, part) for path, part in walk(problem) if hasattr(part, "file") and part.HasField("file")]
