"""What jobs and groups share."""

import contextlib
import os
import sys
import time
from collections.abc import Generator
from pathlib import Path
from typing import Literal

from tqdm.auto import tqdm

from simserve import _api, _simctl
from simserve._api import Message
from simserve._connection import Connection
from simserve.errors import Error


class Submitted:
    """Its properties are as the server has them now."""

    def __init__(self, connection: Connection, record: Message) -> None:
        self._connection = connection
        self._record = record
        self.id: str = record.id
        self.name: str = record.name

    @property
    def state(self) -> str:
        """QUEUED, RUNNING, SUCCEEDED, FAILED or CANCELLED."""
        return _api.name_of(self._current(), "state")

    @property
    def verdict(self) -> str:
        """PASSED, MISMATCH or UNCHECKED."""
        return _api.name_of(self._current(), "verdict")

    @property
    def done(self) -> bool:
        return _is_finished(self._current())

    def cancel(self) -> None:
        """Stops it, unless it has finished."""
        try:
            self._record = self._connection.call("JobService.CancelJob", _api.new("CancelJobRequest", id=self.id))
        except Error as error:
            if error.reason != "WRONG_STATE":
                raise

    def delete(self) -> None:
        """Removes it and its results from the server. It must have finished."""
        self._connection.call("JobService.DeleteJob", _api.new("DeleteJobRequest", id=self.id, allow_missing=True))

    def save(
        self, folder: str | os.PathLike[str], *, format: Literal["npy", "vtk", "hdf5"] = "npy", force: bool = False
    ) -> Path:
        """Waits for the results, and has `simctl get` write them. `force` replaces another job's."""
        options = [f"--out={os.fspath(folder)}", f"--format={format}", *["--force"] * force]
        _simctl.run(self._connection.login, "to write a folder of results", "get", *options, "--", self.id)
        return Path(folder)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} {self.name!r}, last seen {_api.name_of(self._record, 'state')}>"

    def _current(self) -> Message:
        is_whole = self._record.HasField("problem") or self._record.HasField("group")  # unlike one from a list
        if not (_is_finished(self._record) and is_whole):
            self._record = self._connection.call("JobService.GetJob", _api.new("GetJobRequest", id=self.id))
        return self._record

    def _finished(self) -> Message:
        if not self.done:
            self._await(bar=False)
        return self._record

    def _await(self, bar: bool | None, timeout: float | None = None) -> None:
        start = time.monotonic()
        with contextlib.closing(self._events(bar)) as events:
            for _ in events:
                if timeout is not None and time.monotonic() - start >= timeout and not _is_finished(self._record):
                    raise TimeoutError(f"{self.id} has not finished after {timeout:g} s, and goes on")

    def _events(self, bar: bool | None) -> Generator[Message, None, None]:
        """From its first snapshot to its end. By default a terminal or a notebook gets a bar."""
        shown = (sys.stderr.isatty() or "ipykernel" in sys.modules) if bar is None else bar
        request = _api.new("WatchJobRequest", id=self.id)
        title = "".join(letter for letter in self.name[:30] if letter.isprintable()) or self.id
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        with (
            tqdm(total=1.0, desc=title, bar_format=layout, disable=not shown, miniters=0) as meter,
            contextlib.closing(self._connection.receive("JobService.WatchJob", request)) as events,
        ):
            for event in events:
                request.cursor = event.cursor
                if event.HasField("job"):
                    self._record = event.job
                elif event.HasField("progress"):
                    self._record.progress.CopyFrom(event.progress)
                meter.set_postfix_str(self._record.waiting_reason or self._status(), refresh=False)
                meter.update(self._record.progress.fraction_done - meter.n)
                yield event

    def _status(self) -> str:
        """For the end of the bar."""
        raise NotImplementedError


def _is_finished(record: Message) -> bool:
    return record.state not in (record.QUEUED, record.RUNNING)
