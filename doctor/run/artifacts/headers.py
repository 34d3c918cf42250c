"""Reads the start of a weights file, and says why one cannot be opened."""

from __future__ import annotations

import io
import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from ...core import looks
from ...core.files import MIB

MAX_HEADER = 16 * MIB  # of one safetensors file
MAX_PICKLE = 8 * MIB  # of the part of a checkpoint that names its objects
_FORMAT_LIMIT = 100_000_000  # safetensors itself refuses a larger header
_POINTER = b"version https://git-lfs.github.com/spec/"
_STRINGS = ("SHORT_BINUNICODE", "BINUNICODE", "UNICODE")


class Damaged(Exception):
    """No library could open the file. The message completes its name."""


class TooLarge(Exception):
    """The file may be sound, but is past our limits."""


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    size: int  # in bytes

    @property
    def elements(self) -> int:
        return math.prod(self.shape)


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """Raises Damaged for a dangling link, an empty file or a Git LFS pointer."""
    if not looks.exists(path):
        raise Damaged("is a link to nothing" if looks.islink(path) else "is not there")
    if not looks.isfile(path):
        raise TooLarge("is no plain file")
    try:
        with looks.opened(path) as stream:
            start = stream.read(len(_POINTER))
            if not start or start == _POINTER:
                raise Damaged("is a Git LFS pointer" if start else "is empty")
            stream.seek(0)
            yield stream
    except OSError as error:
        raise TooLarge(f"cannot be read: {error.strerror}") from None


def safetensors(path: str) -> dict[str, Tensor]:
    with opened(path) as stream:
        length, size = int.from_bytes(stream.read(8), "little"), os.fstat(stream.fileno()).st_size
        if length > min(_FORMAT_LIMIT, size - 8):
            raise Damaged("is cut off, or is no safetensors file")
        if length > MAX_HEADER:
            raise TooLarge(f"has a header past the limit of {MAX_HEADER // MIB} MiB")
        text = stream.read(length)
    try:
        entries = {name: item for name, item in json.loads(text).items() if name != "__metadata__"}
        ends = {name: (int(item["data_offsets"][0]), int(item["data_offsets"][1])) for name, item in entries.items()}
        tensors = {
            name: Tensor(tuple(map(int, entries[name]["shape"][:16])), end - start)
            for name, (start, end) in ends.items()
        }
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise Damaged("has a damaged header") from None
    if any(not 0 <= item.elements <= 8 * item.size for item in tensors.values()):
        raise Damaged("has a damaged header")
    expected = 8 + length + max((end for _, end in ends.values()), default=0)
    if size != expected:
        raise Damaged(f"has {size:,} bytes, where its header promises {expected:,}")
    return tensors


def pickled_names(path: str, limit: int = MAX_PICKLE) -> list[str]:
    """Returns the classes and functions that a `torch.save` file names, as far as they lie within `limit` bytes."""
    import zipfile

    with opened(path) as stream:
        if stream.read(4) != b"PK\x03\x04":  # the older format is a row of pickles
            stream.seek(0)
            return _names(stream.read(limit), pickles=4)
        try:
            with zipfile.ZipFile(stream) as archive:
                names = [
                    name for name in archive.namelist() if name.rpartition("/")[2] in ("data.pkl", "constants.pkl")
                ]
                if len(names) != 1:  # TorchScript, or no checkpoint at all
                    return []
                with archive.open(names[0]) as member:
                    return _names(member.read(limit), pickles=1)
        except zipfile.BadZipFile as error:
            if "not a zip file" in str(error):
                raise Damaged("is cut off: its zip directory is missing") from None
            return []
        except Exception:  # zipfile raises many kinds for a damaged member, which torch's own reader may yet take
            return []


def _names(data: bytes, pickles: int) -> list[str]:
    import pickletools

    stream, texts = io.BytesIO(data), ["", ""]
    found: dict[str, None] = {}
    try:
        for _ in range(pickles):
            for opcode, argument, _position in pickletools.genops(stream):
                if opcode.name == "GLOBAL":
                    found[str(argument).replace(" ", ".")] = None
                elif opcode.name == "STACK_GLOBAL" and all(texts):
                    found[".".join(texts)] = None
                if opcode.name != "MEMOIZE":
                    texts = [texts[1], str(argument) if opcode.name in _STRINGS else ""]
    except (ValueError, OverflowError, MemoryError):  # the end of what was read, or of the pickles
        pass
    return list(found)
