"""The messages of an array's chunks, as bytes. Protobuf would copy each chunk twice more, with the GIL held."""

from simserve import _api
from simserve._api import Message
from simserve.errors import Error

_SECOND_FIELD = b"\x12"  # with a length: both UploadArrayRequest.chunk and ArrayChunk.data


def upload_request(array: Message | None, offset: int, data: memoryview) -> bytes:
    """A reader merges the two `chunk` fields."""
    start = _api.new("UploadArrayRequest", array=array, chunk={"offset": offset}).SerializeToString()
    inner = _SECOND_FIELD + _varint(data.nbytes)
    return b"".join([start, _SECOND_FIELD, _varint(len(inner) + data.nbytes), inner, data])


def data_of(chunk: bytes, offset: int) -> memoryview:
    """Of an ArrayChunk that must start at the offset."""
    start = (b"\x08" + _varint(offset) if offset else b"") + _SECOND_FIELD
    if not chunk.startswith(start):
        raise Error(f"the server sent another chunk than that at byte {offset}", "CORRUPT_DATA")
    size = 0
    for place, byte in enumerate(chunk[len(start) : len(start) + 10]):
        size |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return memoryview(chunk)[len(start) + place + 1 :][:size]
    raise Error(f"the server's chunk at byte {offset} is cut short", "CORRUPT_DATA")


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)
