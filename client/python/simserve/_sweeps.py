"""A sweep's problems, and the settings that tell them apart."""

import itertools
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from simserve.errors import InvalidInput
from simserve.job import Job
from simserve.problem import Problem

_MOST_GROUP_JOBS = 10_000


def expand_sweep(problem: Problem, values: Mapping[str, Iterable[Any]]) -> list[tuple[Problem, dict[str, str]]]:
    axes = [_axis_of(path, listed) for path, listed in values.items()]
    size = math.prod(map(len, axes)) if axes else 0
    if not 0 < size <= _MOST_GROUP_JOBS:
        raise InvalidInput(f"a sweep has 1 to {_MOST_GROUP_JOBS} jobs, and this has {'more' if size else 'none'}")
    members = []
    for chosen in itertools.product(*axes):
        changes = {path: value for path, value, _ in chosen}
        members.append((problem.replace(changes), {path: text for path, _, text in chosen}))
    _expect_parameters_used(problem, members[0][0], values)
    return members


def _axis_of(path: str, listed: Iterable[Any]) -> list[tuple[str, Any, str]]:
    """Each value with the text that records it."""
    if isinstance(listed, str | Mapping) or not isinstance(listed, Iterable):
        raise InvalidInput(f"{path}: expected a list of values to sweep over")
    axis = []
    for index, value in enumerate(itertools.islice(listed, _MOST_GROUP_JOBS + 1)):
        plain = _plain(value, f"array {index}")
        text = plain if isinstance(plain, str) else json.dumps(plain, separators=(",", ":"), ensure_ascii=False)
        # A generator may fill one array again and again.
        axis.append((path, _copied(value) if isinstance(listed, Iterator) else value, text[:1000]))
    return axis


def _copied(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _copied(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_copied(entry) for entry in value]
    return value.copy() if isinstance(value, np.ndarray) else value


def _plain(value: Any, array_name: str) -> Any:
    """As JSON can hold it."""
    if isinstance(value, Mapping):
        return {str(key): _plain(entry, array_name) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry, array_name) for entry in value]
    if isinstance(value, type | np.dtype):
        return np.dtype(value).name
    if hasattr(value, "__array__"):
        if np.size(value) > 3:
            return array_name
        return json.loads(json.dumps(np.asarray(value).tolist(), default=str))
    if isinstance(value, Job):
        return value.id
    return value if isinstance(value, int | float | None) else str(value)


def _expect_parameters_used(given: Problem, changed: Problem, paths: Iterable[str]) -> None:
    """A slip in a parameter's name would run the whole sweep with one value."""
    words = set(re.findall(r"\w+", str(changed.replace(parameters=None))))
    for path in paths:
        section, _, name = path.partition(".")
        if section == "parameters" and name and name not in words and name not in given["parameters"]:
            raise InvalidInput(f"{path}: the problem has no such parameter, and no formula uses it")
