"""The jobs of a sweep."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any, overload

from simserve import _api
from simserve._api import Message
from simserve._connection import Connection
from simserve._submitted import Submitted
from simserve.job import Job

__all__ = ["Group"]


class Group(Submitted, Sequence[Job]):
    """A sequence of its jobs, in the order of their combinations."""

    def wait(self, *, bar: bool | None = None, timeout: float | None = None) -> Group:
        """Returns the group once all its jobs have finished, or raises as Job.wait for the first that went wrong."""
        self._await(bar, timeout)
        for record in list_jobs(self._connection, self.id):
            if record.state != record.SUCCEEDED or record.verdict == record.MISMATCH:
                Job(self._connection, record).wait(bar=False)
        return self

    @property
    def paths(self) -> list[str]:
        """Those that were swept, with the one that changes slowest first."""
        return list(self._record.group.paths)

    @property
    def table(self) -> dict[str, list[Any]]:
        """Waits for the end, and gives a row a job, by column, for pandas.DataFrame. A missing metric is NaN."""
        self._finished()
        records = list(list_jobs(self._connection, self.id))
        settings = [Job(self._connection, record).settings for record in records]
        metrics = sorted({name for record in records for name in record.metrics})
        return {
            "id": [record.id for record in records],
            **{path: [own.get(path) for own in settings] for path in self.paths},
            **{name: [_api.name_of(record, name) for record in records] for name in ("state", "verdict")},
            **{name: [record.metrics.get(name, math.nan) for record in records] for name in metrics},
            "error": [record.error.message for record in records],
        }

    @overload
    def __getitem__(self, index: int) -> Job: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Job]: ...
    def __getitem__(self, index: int | slice) -> Job | Sequence[Job]:
        return self._jobs[index]

    def __len__(self) -> int:
        return len(self._jobs)

    @functools.cached_property
    def _jobs(self) -> list[Job]:
        return [Job(self._connection, record) for record in list_jobs(self._connection, self.id)]

    def _status(self) -> str:
        counts = self._record.group
        return f"{counts.succeeded + counts.failed + counts.cancelled} of {counts.size} jobs"


def list_jobs(connection: Connection, group_id: str = "") -> Iterator[Message]:
    request = _api.new("ListJobsRequest", group_id=group_id, page_size=500)
    while True:
        page = connection.call("JobService.ListJobs", request)
        yield from page.jobs
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token
