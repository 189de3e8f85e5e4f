"""Reads the files of problems, by simctl's rules."""

import re
from collections import Counter
from pathlib import Path

from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

from simserve import _api
from simserve._api import Message
from simserve.errors import InvalidInput, within

_MOST_BYTES = 8 << 20
_TEXT_ENDINGS = (".txtpb", ".pbtxt", ".textproto")
# Comments and strings come first, so that nothing in them is taken for a number.
_OCTAL = re.compile(r"""#.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?<![\w.])(?<![eE][+-])(0+[1-9]\d+)""")


def read_problem(path: Path) -> Message:
    """Its files' paths become absolute."""
    problem = _api.new("Problem")
    with within(path):
        ending = path.suffix.lower()
        if ending not in (".pb", ".json", *_TEXT_ENDINGS):
            raise InvalidInput("a problem's name ends with .txtpb, .json or .pb")
        try:
            if path.stat().st_size > _MOST_BYTES:
                raise InvalidInput(f"it has more than the limit of {_MOST_BYTES} bytes")
            if ending == ".pb":
                _parse_binary(path.read_bytes(), problem)
            elif ending == ".json":
                json_format.Parse(path.read_text("utf-8-sig"), problem)
            else:
                _parse_text(path.read_text("utf-8-sig"), problem)
        except OSError as error:
            raise InvalidInput(str(error.strerror), "FILE_ERROR") from None
        except UnicodeError:
            raise InvalidInput("not UTF-8 text (it may be UTF-16, or binary); save it as UTF-8") from None
        except (DecodeError, json_format.ParseError, text_format.ParseError) as error:
            raise InvalidInput(str(error)[:600]) from None
    for _, part in _api.files_in(problem):
        part.file = str(path.absolute().parent / part.file)
    return problem


def _parse_binary(data: bytes, problem: Message) -> None:
    problem.ParseFromString(data)
    whole = problem.ByteSize()
    problem.DiscardUnknownFields()
    if problem.ByteSize() != whole:
        raise InvalidInput("it has fields that this version does not know, or is not a problem")


def _parse_text(text: str, problem: Message) -> None:
    for match in _OCTAL.finditer(text):
        if match[1]:
            line = text.count("\n", 0, match.start()) + 1
            raise InvalidInput(f"line {line}: {match[1]} would be read as octal; drop its leading zeros")
    text_format.Parse(text, problem)
    for place, part in _api.walk(text_format.Parse(text, _api.problem_with_lists_for_maps())):
        for field, entries in part.ListFields():
            if field.message_type is not None and list(field.message_type.fields_by_name) == ["key", "value"]:
                key, count = Counter(entry.key for entry in entries).most_common(1)[0]
                if count > 1:
                    raise InvalidInput(f"{place}.{field.name}: the key {key!r} is given twice".removeprefix("."))
