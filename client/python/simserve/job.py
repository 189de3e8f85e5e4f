"""A problem that a server has taken."""

from __future__ import annotations

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from google.protobuf import json_format
from numpy.typing import NDArray

from simserve import _arrays
from simserve._submitted import Submitted
from simserve.errors import CheckFailed, JobFailed
from simserve.fields import Fields, Snapshot


@dataclasses.dataclass(frozen=True)
class Progress:
    step: int
    time: float
    fraction_done: float
    updates_per_second: float
    values: dict[str, float]  # the latest row of the series


class Job(Submitted):
    """`bar` asks for a progress bar, or for none. Leaving a loop or pressing Ctrl-C does not stop the job."""

    def wait(self, *, bar: bool | None = None, timeout: float | None = None) -> Job:
        """Returns the job once it has succeeded. Raises JobFailed, CheckFailed, or TimeoutError after those seconds."""
        self._await(bar, timeout)
        self._expect_success()
        if self._record.verdict == self._record.MISMATCH:
            raise self._failure(CheckFailed, self._record.check.message)
        return self

    def progress(self, *, bar: bool | None = None) -> Iterator[Progress]:
        """The news from now to the end, or as much as the loop keeps up with. Raises JobFailed if it fails."""
        last = None
        with contextlib.closing(self._events(bar)) as events:
            for _ in events:
                now = self._record.progress
                if self._record.HasField("progress") and now.step != last:
                    last = now.step
                    yield Progress(now.step, now.time, now.fraction_done, now.updates_per_second, dict(now.values))
        self._expect_success()

    def snapshots(self, *, bar: bool | None = None) -> Iterator[Snapshot]:
        """Every snapshot from the first, as it comes. After the last, raises JobFailed if the job failed."""
        yield from self._snapshots(bar)
        self._expect_success()

    @property
    def fields(self) -> Fields:
        """The final ones. Like all results, they wait for the end, and raise JobFailed only if there are none."""
        record = self._finished()
        if not record.fields:
            self._expect_success()
        return Fields(self._connection, record.fields, record.owner)

    @property
    def series(self) -> dict[str, NDArray[Any]]:
        """By column: "step", "time" and the solver's own. pandas.DataFrame takes it as it is."""
        record = self._finished()
        if not record.HasField("series"):
            self._expect_success()
            return {}
        table = _arrays.download(self._connection, record.series.values, record.owner)
        columns = dict(zip(record.series.columns, table.T, strict=True))
        return columns | {"step": columns["step"].astype(np.int64)}

    @property
    def metrics(self) -> dict[str, float]:
        record = self._finished()
        if not record.metrics:
            self._expect_success()
        return dict(sorted(record.metrics.items()))

    @property
    def check(self) -> str:
        """Such as "CHECK OK (max rel error = 1.6e-06)", or why the answer is unchecked."""
        record = self._finished()
        self._expect_success()
        return str(record.check.message)

    @property
    def settings(self) -> dict[str, Any]:
        """In a sweep: its value of each path."""
        return {path: _parse_setting(text) for path, text in sorted(self._record.settings.items())}

    @property
    def record(self) -> dict[str, Any]:
        """All that the server knows of it, as in result.json."""
        return json_format.MessageToDict(self._current(), preserving_proto_field_name=True)

    def _snapshots(self, bar: bool | None) -> Iterator[Snapshot]:
        with contextlib.closing(self._events(bar)) as events:
            for event in events:
                if event.HasField("snapshot"):
                    yield Snapshot(self._connection, event.snapshot, self._record.owner)

    def _status(self) -> str:
        return f"step {self._record.progress.step}"

    def _expect_success(self) -> None:
        if self._record.state == self._record.CANCELLED:
            raise self._failure(JobFailed, "it was cancelled", "CANCELLED")
        if self._record.state == self._record.FAILED:
            raise self._failure(JobFailed, self._record.error.message, self._record.error.reason)

    def _failure(self, kind: type[JobFailed], message: str, reason: str | None = None) -> JobFailed:
        settings = ", ".join(f"{path}={value}" for path, value in self.settings.items())
        failure = kind(f"job {self.id}{f' ({settings})' if settings else ''}: {message}", reason)
        failure.job = self
        return failure


def _parse_setting(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
