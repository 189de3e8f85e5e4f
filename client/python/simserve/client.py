"""The way to a server."""

from __future__ import annotations

import itertools
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from simserve import _api
from simserve._api import Message
from simserve._connection import Connection
from simserve._inputs import submit_with_inputs
from simserve._logins import find_login
from simserve._sweeps import expand_sweep
from simserve.errors import InvalidInput
from simserve.group import Group, list_jobs
from simserve.job import Job
from simserve.problem import Problem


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
        problems, settings = zip(*expand_sweep(_as_problem(problem), values), strict=True)

        def submit(messages: list[Message], validate_only: bool) -> Message:
            header = {"name": messages[0].name, "size": len(messages), "paths": list(values)}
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
