"""The stored form of a swarm: a JSON header, then the raw bytes of its arrays."""

import json
import math
import struct
from typing import Any

import numpy as np

from psoengine.errors import InputError

_VERSION = 1
_MAGIC = b"PSOS"
_PREFIX = struct.Struct("<4sII")


def pack(state: dict[str, Any]) -> bytes:
    chunks: list[bytes] = []
    size = 0

    def set_aside(item: np.ndarray | np.generic) -> Any:
        nonlocal size
        if isinstance(item, np.generic):
            return item.item()
        chunks.append(item.tobytes())
        size += item.nbytes
        return {"@array": [item.dtype.str, item.shape, size - item.nbytes]}

    header = json.dumps(state, default=set_aside, separators=(",", ":")).encode()
    return b"".join([_PREFIX.pack(_MAGIC, _VERSION, len(header)), header, *chunks])


def unpack(content: bytes) -> dict[str, Any]:
    def restore(item: dict[str, Any]) -> Any:
        if "@array" not in item:
            return item
        dtype, shape, offset = item["@array"]
        return np.frombuffer(content, dtype, math.prod(shape), body + offset).reshape(shape).copy()

    try:
        magic, version, length = _PREFIX.unpack_from(content)
        if (magic, version) != (_MAGIC, _VERSION):
            raise ValueError(f"its format is {magic!r} {version}, not {_MAGIC!r} {_VERSION}")
        body = _PREFIX.size + length
        state: dict[str, Any] = json.loads(bytes(content[_PREFIX.size : body]), object_hook=restore)
    except (struct.error, ValueError) as error:
        raise InputError(f"not a swarm's state: {error}", "state") from None
    return state
