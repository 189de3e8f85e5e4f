"""What can go wrong. The text of an exception is the server's message."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simserve.job import Job

__all__ = ["AccessDenied", "CheckFailed", "Error", "InvalidInput", "JobFailed", "NotFound", "Unreachable"]


class Error(Exception):
    """`reason` is one of the stable names of docs/api.md, such as "QUOTA_EXCEEDED"."""

    reason = "INTERNAL"

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason or self.reason


class InvalidInput(Error, ValueError):
    """A bad problem, array, file or argument."""

    reason = "INVALID_INPUT"


class NotFound(Error, LookupError):
    """No such job, field or step, or it is another user's."""

    reason = "NOT_FOUND"


class AccessDenied(Error):
    """The credentials are missing or wrong, or do not allow it."""

    reason = "UNAUTHENTICATED"


class Unreachable(Error, ConnectionError):
    """The server is away. Its jobs go on, or wait for it."""

    reason = "UNREACHABLE"


class JobFailed(Error):
    """The job failed or was cancelled. `job` may still have fields, snapshots and a series."""

    job: Job

    def __reduce__(self) -> tuple[type[JobFailed], tuple[str, str]]:
        """The job's connection cannot go to another process."""
        return type(self), (str(self), self.reason)


class CheckFailed(JobFailed):
    """The job ran to its end, and its answer differs from the reference."""

    reason = "MISMATCH"


def error_for(reason: str, message: str) -> Error:
    kinds: dict[str, type[Error]] = {
        "FILE_ERROR": InvalidInput,
        "INVALID_INPUT": InvalidInput,
        "NOT_FOUND": NotFound,
        "PERMISSION_DENIED": AccessDenied,
        "UNAUTHENTICATED": AccessDenied,
        "UNREACHABLE": Unreachable,
    }
    return kinds.get(reason, Error)(message, reason)


@contextlib.contextmanager
def within(place: object) -> Iterator[None]:
    """Puts the place before the message of any refusal."""
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{place}: {error}", error.reason) from None
