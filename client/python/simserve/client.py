"""The way to a server."""

from __future__ import annotations

import itertools
import json
import math
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from simserve import _api
from simserve._api import Message
from simserve._connection import Connection
from simserve._inputs import submit_with_inputs
from simserve._logins import find_login
from simserve.errors import InvalidInput
from simserve.group import Group, list_jobs
from simserve.job import Job
from simserve.problem import Problem

_MOST_GROUP_JOBS = 10_000


class Client:
    """A server, at "HOST:PORT", "unix:PATH" or "local". It connects when first used, and any thread may use it.

    By default it is the one that simctl would use, with the same credentials: SIMCTL_SERVER, else the last
    `simctl login`, else your own daemon, which it has simctl start.
    """

    def __init__(
        self, address: str | None = None, *, token: str | None = None, ca_file: str | os.PathLike[str] | None = None
    ) -> None:
        self._connection = Connection(find_login(address, token, ca_file))

    @property
    def address(self) -> str:
        return self._connection.login.address

    def submit(self, problem: Problem | str | os.PathLike[str], *, priority: int = 0) -> Job:
        """Queues a problem or its file, and returns at once."""

        def submit(messages: list[Message], validate_only: bool) -> Message:
            request = _api.new("SubmitJobRequest", problem=messages[0], **_options(priority, validate_only))
            return self._connection.call("JobService.SubmitJob", request)

        return Job(self._connection, submit_with_inputs(self._connection, [_as_problem(problem)], submit))

    def sweep(
        self, problem: Problem | str | os.PathLike[str], values: Mapping[str, Iterable[Any]], *, priority: int = 0
    ) -> Group:
        """Queues a job for each combination of the values, given by path. The last path changes fastest."""
        problem = _as_problem(problem)
        axes = _axes_of(values)
        combinations = [dict(zip(axes, chosen, strict=True)) for chosen in itertools.product(*axes.values())]
        problems = [problem.replace({path: value for path, (_, value) in each.items()}) for each in combinations]
        _expect_parameters_used(problem, problems[0], axes)
        settings = [{path: text for path, (text, _) in each.items()} for each in combinations]

        def submit(messages: list[Message], validate_only: bool) -> Message:
            header = {"name": messages[0].name, "size": len(messages), "paths": list(axes)}
            header |= _options(priority, validate_only)

            def requests() -> Iterator[Message]:
                yield _api.new("SubmitGroupRequest", header=header)
                for message, own in zip(messages, settings, strict=True):
                    yield _api.new("SubmitGroupRequest", members=[{"problem": message, "settings": own}])

            return self._connection.persist(lambda: self._connection.send("JobService.SubmitGroup", requests()))

        return Group(self._connection, submit_with_inputs(self._connection, problems, submit))

    def job(self, id: str) -> Job:
        """One that was submitted earlier, from here or by simctl."""
        record = self._connection.call("JobService.GetJob", _api.new("GetJobRequest", id=id.strip()))
        if record.HasField("group"):
            raise InvalidInput(f"{record.id} is a group; use Client.group")
        return Job(self._connection, record)

    def group(self, id: str) -> Group:
        """Likewise for a sweep."""
        record = self._connection.call("JobService.GetJob", _api.new("GetJobRequest", id=id.strip()))
        if not record.HasField("group"):
            raise InvalidInput(f"{record.id} is a single job; use Client.job")
        return Group(self._connection, record)

    def recent(self, count: int = 50) -> list[Job | Group]:
        """The newest jobs and groups, newest first."""
        records = itertools.islice(list_jobs(self._connection), count)
        return [(Group if record.HasField("group") else Job)(self._connection, record) for record in records]

    def close(self) -> None:
        """Its jobs go on."""
        self._connection.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client of {self.address}>"


def _as_problem(problem: Problem | str | os.PathLike[str]) -> Problem:
    return problem if isinstance(problem, Problem) else Problem.load(problem)


def _options(priority: int, validate_only: bool) -> dict[str, Any]:
    """With its id, a request is safe to repeat."""
    return {"priority": priority, "validate_only": validate_only, "request_id": uuid.uuid4().hex}


def _axes_of(values: Mapping[str, Iterable[Any]]) -> dict[str, list[tuple[str, Any]]]:
    """Each value with the text that records it."""
    axes = {}
    for path, listed in values.items():
        if isinstance(listed, str | Mapping) or not isinstance(listed, Iterable):
            raise InvalidInput(f"{path}: expected a list of values to sweep over")
        first = itertools.islice(listed, _MOST_GROUP_JOBS + 1)
        axes[path] = [(_as_setting(value, index), value) for index, value in enumerate(first)]
    size = math.prod(map(len, axes.values())) if axes else 0
    if not 0 < size <= _MOST_GROUP_JOBS:
        raise InvalidInput(f"a sweep has 1 to {_MOST_GROUP_JOBS} jobs, and this has {'more' if size else 'none'}")
    return axes


def _as_setting(value: Any, index: int) -> str:
    def plain(part: Any) -> Any:
        if isinstance(part, np.generic | np.ndarray):
            return part.tolist() if part.size <= 3 else f"array {index}"
        return part.id if isinstance(part, Job) else str(part)

    text = json.dumps(value, default=plain, separators=(",", ":"), ensure_ascii=False)
    return str(json.loads(text) if text.startswith('"') else text)[:1000]


def _expect_parameters_used(given: Problem, changed: Problem, paths: Iterable[str]) -> None:
    """A slip in a parameter's name would run the whole sweep with one value."""
    words = set(re.findall(r"\w+", str(changed.replace(parameters=None))))
    for path in paths:
        section, _, name = path.partition(".")
        if section == "parameters" and name and name not in words and name not in given["parameters"]:
            raise InvalidInput(f"{path}: the problem has no such parameter, and no formula uses it")
