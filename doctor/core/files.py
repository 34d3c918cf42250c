"""Reads files within a limit on their size, and turns their bytes into text.

`read_paste` is for what people give to envdoctor, in whatever encoding they saved it. `read_text` is for a file that a
program reads as UTF-8.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from . import looks
from .errors import InputError

MIB = 1024 * 1024
MAX_BYTES = 16 * MIB

_USUAL_BYTES = 120_000
_NARROW = ["utf_8", "cp1252", "latin_1"]  # Latin-1 takes the five bytes that Windows-1252 leaves undefined
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_ANY_MESS = 100.0  # tables and progress bars are text, however unlike prose they look
_NARROW_VERSION = re.compile(rb"\d\.\d")  # bytes that no version in UTF-16 has


@contextmanager
def open_bytes(path: str) -> Iterator[IO[bytes]]:
    """A file or a pipe. A FIFO that nobody writes to is refused and not waited for."""
    looks.stamp(path)
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except ValueError:
        raise InputError(f"{path!a}: is not a possible file name") from None
    mode = os.fstat(descriptor).st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
        os.close(descriptor)
        raise InputError(f"{path}: is a {'folder' if stat.S_ISDIR(mode) else 'device'}, not a file")
    with open(descriptor, "rb") as stream:
        try:
            if stat.S_ISFIFO(mode):
                looks.this_moment()
                os.set_blocking(descriptor, True)
                if not stream.peek(1):
                    raise InputError(f"{path}: is a pipe that nothing was written to")
            yield stream
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from None


def read_stream(stream: IO[bytes], name: str, limit: int = MAX_BYTES) -> bytes:
    data = stream.read(min(limit, _USUAL_BYTES))  # asking for the whole limit would allocate it
    data += stream.read(limit + 1 - len(data)) if len(data) == min(limit, _USUAL_BYTES) else b""
    if len(data) > limit:
        raise InputError(f"{name}: larger than the limit of {limit // MIB} MiB")
    return data


def encoding_of(data: bytes) -> str | None:
    """Returns the likeliest of the encodings that the manual names, or None for binary data."""
    from charset_normalizer import from_bytes

    # Almost any bytes are valid UTF-16, so it is offered only for those with a zero, as its digits and spaces have.
    encodings = _WIDE if b"\0" in data else _NARROW
    matches = from_bytes(data, cp_isolation=encodings, threshold=_ANY_MESS, preemptive_behaviour=False)
    # Valid UTF-8 is no accident, even where the invisible characters of a web page make it score badly.
    best = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    return None if best is None else best.encoding


def decode_paste(data: bytes, name: str) -> str:
    encoding = encoding_of(data)
    text = data.decode(encoding) if encoding else "\0"
    if "\0" in text.rstrip("\0") or (b"\0" in data and _NARROW_VERSION.search(data)):
        raise InputError(f"{name}: is a binary file, or mixes UTF-16 with another encoding; save it as UTF-8")
    return _tidied(text)


def read_bytes(path: str, limit: int = MAX_BYTES) -> bytes:
    with open_bytes(path) as stream:
        return read_stream(stream, path, limit)


def read_paste(path: str, limit: int = MAX_BYTES) -> str:
    return decode_paste(read_bytes(path, limit), path)


def read_text(path: str, limit: int = MAX_BYTES) -> str:
    data = read_bytes(path, limit)
    if b"\0" in data:
        raise InputError(f"{path}: is a binary file or UTF-16; save it as UTF-8")
    return _tidied(data.decode("utf-8-sig", errors="replace"))


def _tidied(text: str) -> str:
    """Returns the text with `\\n` line ends, and without byte-order marks or an end-of-file mark."""
    text = text.rstrip("\0\x1a").replace("\ufeff", "")
    if "\r" not in text:
        return text
    return re.sub(r"\r+\n?", lambda ends: "\n" if ends[0][-1] == "\n" else "\n" * len(ends[0]), text)
