"""Users' text in figures."""

import re
from collections.abc import Mapping, Sequence

_LONG_NUMBER = re.compile(r"\d*\.\d{5,}(?:e[-+]?\d+)?")
_SOURCES = re.compile(r"\.(constant|formula|file|array)$")
_LONGEST_LINE = 32


def plain(text: str) -> str:
    """As text that matplotlib neither takes for mathematics nor chokes on."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text).replace("$", r"\$")


def labels_of(paths: Sequence[str], settings: Sequence[Mapping[str, str]]) -> list[str]:
    """For each job of a sweep, a line a path. Names and numbers are only as long as it takes to tell them apart."""
    columns = [_shortened([own.get(path, "") for own in settings]) for path in paths]
    names = [_SOURCES.sub("", path).split(".") for path in paths]
    kept = next((count for count in range(1, 9) if len({(*name[-count:],) for name in names}) == len(names)), 9)
    return [
        "\n".join(_line(".".join(name[-kept:]), texts[job]) for name, texts in zip(names, columns, strict=True))
        for job in range(len(settings))
    ]


def _shortened(texts: list[str]) -> list[str]:
    for digits in range(4, 17):
        rounded = [_rounded(text, digits) for text in texts]
        if len(set(rounded)) == len(set(texts)):
            return rounded
    return texts


def _rounded(text: str, digits: int) -> str:
    return _LONG_NUMBER.sub(lambda found: f"{float(found[0]):.{digits}g}", text)


def _line(name: str, value: str) -> str:
    room = max(12, _LONGEST_LINE - len(name) - 3)
    value = " ".join(value.split())
    return f"{name} = {value if len(value) <= room else value[: room // 2 - 1] + '…' + value[-room // 2 :]}"
