"""Opens a file that the user's index links to, whole or only in the parts that are read."""

from __future__ import annotations

import io
import os
import ssl
import urllib.request
from typing import IO, Any, cast
from urllib.parse import urlsplit

_BLOCK = 1 << 20
_SECONDS = 60


class NotFetched(Exception):
    """The message says why."""


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise NotFetched(f"it is larger than the limit of {limit >> 20} MiB")


def open_link(link: str, limit: int, in_parts: bool) -> IO[bytes]:
    if link.startswith("file:"):  # of a folder that stands for an index
        return open(urllib.request.url2pathname(urlsplit(link).path), "rb")
    if in_parts:
        return cast("IO[bytes]", _InParts(link, limit))
    with _request(link, {}) as response:
        data = response.read(limit + 1)
    check_size(len(data), limit)
    return io.BytesIO(data)


def _request(link: str, headers: dict[str, str]) -> Any:
    context = ssl.create_default_context(cafile=os.environ.get("PIP_CERT"))
    return urllib.request.urlopen(urllib.request.Request(link, headers=headers), timeout=_SECONDS, context=context)


class _InParts(io.RawIOBase):
    """Downloads each block when it is first read. vLLM's Python is a fiftieth of its wheel."""

    def __init__(self, link: str, limit: int) -> None:
        self.link, self.limit = link, limit
        self.position = self.size = 0
        self.blocks: dict[int, bytes] = {}
        self._block(0)

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = max(0, offset + (0, self.position, self.size)[whence])
        return self.position

    def read(self, size: int = -1) -> bytes:
        end, pieces = self.size if size < 0 else min(self.size, self.position + size), []
        while self.position < end:
            number, start = divmod(self.position, _BLOCK)
            pieces.append(self._block(number)[start : start + end - self.position])
            if not pieces[-1]:
                raise EOFError
            self.position += len(pieces[-1])
        return b"".join(pieces)

    def _block(self, number: int) -> bytes:
        if number not in self.blocks:
            check_size((len(self.blocks) + 1) * _BLOCK, self.limit)
            with _request(self.link, {"Range": f"bytes={number * _BLOCK}-{(number + 1) * _BLOCK - 1}"}) as response:
                if "Content-Range" not in response.headers:
                    raise NotFetched("it is compiled, and the index does not serve parts of a file")
                self.size = int(response.headers["Content-Range"].rpartition("/")[2])
                self.blocks[number] = response.read(_BLOCK)
        return self.blocks[number]
