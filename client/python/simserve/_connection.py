"""Calls to a server, which ride out its restart."""

import contextlib
import ipaddress
import os
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, TypeVar

import grpc

from simserve import _api, _simctl
from simserve._api import Message
from simserve._logins import LOCAL, Login
from simserve.errors import AccessDenied, Error, InvalidInput, Unreachable, error_for

_Result = TypeVar("_Result")

_FIRST_CONTACT_SECONDS = 5.0
_OUTAGE_SECONDS = 120.0
_LONGEST_SOCKET_PATH = 100
_CHANNEL_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.enable_http_proxy", 0),  # or even localhost would go through http_proxy
    ("grpc.enable_retries", 0),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.max_receive_message_length", -1),
    ("grpc.use_local_subchannel_pool", 1),  # or a new channel would share an old one's back-off
    # gRPC would otherwise widen its window until it buffers much of a large array.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 16 << 20),
    ("grpc.http2.max_frame_size", 1 << 20),
]
_LOST = {
    grpc.StatusCode[name] for name in ("CANCELLED", "DEADLINE_EXCEEDED", "UNAVAILABLE", "UNIMPLEMENTED", "UNKNOWN")
}


class Connection:
    """Any thread may use it."""

    def __init__(self, login: Login) -> None:
        self.login = login
        self._lock = threading.Lock()
        self._channel: grpc.Channel | None = None
        self._last_answer: float | None = None

    def close(self) -> None:
        with self._lock:
            if self._channel is not None:
                self._channel.close()
            self._channel = None

    def call(self, method: str, request: Message) -> Message:
        return self.persist(lambda: self._method("unary_unary", method)(request))

    def send(self, method: str, requests: Iterator[Message | bytes]) -> Message:
        """One try, for `persist`."""
        return self._method("stream_unary", method)(requests)

    def receive(self, method: str, request: Message, parsed: bool = True) -> Generator[Message, None, None]:
        """After a break it sends the request again, so the caller keeps that up to date with where to go on."""
        pause = self._pause_between_tries()
        while True:
            call = None
            try:
                call = self._method("unary_stream", method, parsed)(request)
                for response in call:
                    self.note_answer()
                    yield response
                return
            except (grpc.RpcError, Unreachable) as error:
                pause(error)
            finally:
                if call is not None:
                    call.cancel()

    def persist(self, action: Callable[[], _Result]) -> _Result:
        pause = self._pause_between_tries()
        while True:
            try:
                result = action()
            except (grpc.RpcError, Unreachable) as error:
                pause(error)
            else:
                self.note_answer()
                return result

    def note_answer(self) -> None:
        self._last_answer = time.monotonic()

    def _pause_between_tries(self) -> Callable[[Exception], None]:
        """It takes a try's failure, and raises it if no other try would help."""
        outage_start: float | None = None

        def pause(failure: Exception) -> None:
            nonlocal outage_start
            error = _as_error(failure)
            if not isinstance(error, Unreachable):
                raise error from None
            now = time.monotonic()
            if outage_start is None or (self._last_answer or 0) > outage_start:
                outage_start = now
            with self._lock:
                self._channel = None  # another thread may still be using it
            if now - outage_start >= self._patience():
                raise Unreachable(f"cannot reach the server {self.login.address}: {error}") from None
            time.sleep(min(0.5, 0.02 + now - outage_start))

        return pause

    def _patience(self) -> float:
        text = os.environ.get("SIMCTL_RETRY_SECONDS")
        if not text:
            return _FIRST_CONTACT_SECONDS if self._last_answer is None else _OUTAGE_SECONDS
        with contextlib.suppress(ValueError):
            if float(text) >= 0:
                return float(text)
        raise InvalidInput(f"SIMCTL_RETRY_SECONDS: {text!r} is not a number of seconds")

    def _method(self, kind: str, name: str, parsed: bool = True) -> Any:
        with self._lock:
            channel = self._channel = self._channel or self._dial()
        return getattr(channel, kind)(
            "/sim.v1." + name.replace(".", "/"),
            request_serializer=lambda request: request if isinstance(request, bytes) else request.SerializeToString(),
            response_deserializer=_api.response_type(name).FromString if parsed else None,
        )

    def _dial(self) -> grpc.Channel:
        login = self.login
        if login.address == LOCAL:
            return _dial_socket(_simctl.start_local_daemon(login))
        if not login.is_tcp:
            return _dial_socket(Path(login.address.removeprefix("unix:")))
        if login.has_credentials:
            credentials, name = login.tls()
            override = [("grpc.ssl_target_name_override", name)] if name else []
            return grpc.secure_channel(login.address, credentials, [*_CHANNEL_OPTIONS, *override])
        if _is_loopback(login.address.rsplit(":", 1)[0]):
            return grpc.insecure_channel(login.address, _CHANNEL_OPTIONS)
        raise AccessDenied(f"you are not logged in to {login.address}; give a token, or run `simctl login`")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def _dial_socket(path: Path) -> grpc.Channel:
    path = path.absolute()
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH or not path.parent.is_dir():
        return grpc.insecure_channel("unix:" + path.as_uri().removeprefix("file://"), _CHANNEL_OPTIONS)
    folder = os.open(path.parent, os.O_PATH)
    channel = grpc.insecure_channel(f"unix:/proc/self/fd/{folder}/{path.name}", _CHANNEL_OPTIONS)
    weakref.finalize(channel, os.close, folder)
    return channel


def _as_error(failure: Any) -> Error:
    if isinstance(failure, Error):
        return failure
    message = failure.details() or ""
    if reason := dict(failure.trailing_metadata() or ()).get("sim-reason"):
        return error_for(reason, message)
    return Unreachable(message) if failure.code() in _LOST else Error(message)
