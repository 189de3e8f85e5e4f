"""Moves arrays in chunks, so that none is ever copied whole."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from simserve import _api, _framing
from simserve._api import Message
from simserve._connection import Connection
from simserve._slices import index_of
from simserve.errors import Error, InvalidInput

_CHUNK_BYTES = 2 << 20
_DIGEST_PREFIX = "xxh3-128:"


def as_input(values: Any) -> NDArray[Any]:
    """Without a copy, if it is an array already."""
    if np.ma.is_masked(values):
        raise InvalidInput("the array has masked values; fill them in")
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"it is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InvalidInput(f"the array holds {array.dtype}; expected floats, integers or bools")
    return array


def describe(values: NDArray[Any]) -> Message:
    """Its Array, with the type and digest that simctl gives the same array in a file."""
    hasher = xxhash.xxh3_128()
    for chunk in _chunks_of(values):
        hasher.update(chunk.data)
    kind = _stored_type(values).name.upper()
    return _api.new("Array", type=kind, shape=values.shape, digest=_DIGEST_PREFIX + hasher.hexdigest())


def upload(connection: Connection, values: NDArray[Any], array: Message) -> None:
    """Sends what the server lacks."""

    def requests(first: int) -> Iterator[bytes]:
        header, offset = array, 0
        for chunk in _chunks_of(values):
            if offset + chunk.nbytes >= first:
                yield _framing.upload_request(header, offset, chunk.data)
                header = None
            offset += chunk.nbytes

    def send(resume: bool) -> None:
        found = connection.call("ArrayService.FindArray", _api.new("FindArrayRequest", digest=array.digest))
        if not found.stored:
            connection.send("ArrayService.UploadArray", _made_ahead(requests(found.received_bytes if resume else 0)))

    try:
        connection.persist(lambda: send(resume=True))
    except Error as error:
        # What the server had may have gone since, or been damaged.
        if error.reason not in ("WRONG_STATE", "CORRUPT_DATA"):
            raise
        if describe(values).digest != array.digest:
            raise InvalidInput("an array changed while it was being sent") from None
        connection.persist(lambda: send(resume=False))


def download(connection: Connection, array: Message, owner: str, cuts: Mapping[str, int] | None = None) -> NDArray[Any]:
    """`cuts` fixes the index along some of x, y and z."""
    request = _api.new("DownloadArrayRequest", digest=array.digest, owner=owner)
    shape = list(array.shape)
    if cuts:
        index = index_of(shape, cuts)
        request.box.type = array.type
        request.box.shape.extend(shape)
        request.box.start.extend(at if isinstance(at, int) else 0 for at in index)
        request.box.count.extend(1 if isinstance(at, int) else side for at, side in zip(index, shape, strict=True))
        shape = [side for at, side in zip(index, shape, strict=True) if not isinstance(at, int)]
    values = np.empty(shape, np.dtype(_api.name_of(array, "type").lower()).newbyteorder("<"))
    room = values.reshape(-1).view(np.uint8)
    hasher = xxhash.xxh3_128()

    def store(start: int, chunks: list[memoryview]) -> None:
        place = room[start : start + sum(map(len, chunks))]
        np.concatenate([np.frombuffer(chunk, np.uint8) for chunk in chunks], out=place)
        hasher.update(place.data)

    def batches() -> Iterator[tuple[int, list[memoryview]]]:
        start, chunks = 0, []
        for message in connection.receive("ArrayService.DownloadArray", request, parsed=False):
            chunks.append(_framing.data_of(message, request.offset))
            request.offset += len(chunks[-1])
            if request.offset - start >= _CHUNK_BYTES or request.offset == values.nbytes:
                yield start, chunks
                start, chunks = request.offset, []

    with ThreadPoolExecutor(1) as helper:  # stores one batch while the next arrives
        storing = helper.submit(lambda: None)
        for batch in batches():
            storing.result()
            storing = helper.submit(store, *batch)
        storing.result()
    if request.offset != values.nbytes or not (cuts or array.digest == _DIGEST_PREFIX + hasher.hexdigest()):
        raise Error(f"the server's array {array.digest} does not match its digest", "CORRUPT_DATA")
    return values


def _made_ahead(requests: Iterator[bytes]) -> Iterator[bytes]:
    """Makes each while the one before is being sent."""
    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(next, requests, b"")
        while request := coming.result():
            coming = helper.submit(next, requests, b"")
            yield request


def _stored_type(values: NDArray[Any]) -> np.dtype[Any]:
    return np.dtype("<f4" if np.can_cast(values.dtype, np.float32) else "<f8")


def _chunks_of(values: NDArray[Any]) -> Iterator[Any]:
    """In C order and the stored type. Each is valid until the next."""
    stored = _stored_type(values)
    layout: Any = ["readonly", "contig", "aligned"]  # NumPy's annotations misspell the second
    return np.nditer(
        values,
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=[layout],
        op_dtypes=[stored],
        order="C",
        casting="unsafe",
        buffersize=_CHUNK_BYTES // stored.itemsize,
    )
