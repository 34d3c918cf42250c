"""Opens a file that the user's index links to, whole or only in the parts that are read."""

from __future__ import annotations

import io
import os
import ssl
import urllib.request
from collections.abc import Callable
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
        return _in_parts(link, limit)
    with _request(link, {}) as response:
        data = response.read(limit + 1)
    check_size(len(data), limit)
    return io.BytesIO(data)


def _request(link: str, headers: dict[str, str]) -> Any:
    context = ssl.create_default_context(cafile=os.environ.get("PIP_CERT"))
    return urllib.request.urlopen(urllib.request.Request(link, headers=headers), timeout=_SECONDS, context=context)


def _in_parts(link: str, limit: int) -> IO[bytes]:
    """vLLM's Python is a fiftieth of its wheel."""
    asked: list[int] = []

    def part(first: int, end: int) -> tuple[bytes, int]:
        asked.append(end - first)
        check_size(sum(asked), limit)
        with _request(link, {"Range": f"bytes={first}-{end - 1}"}) as response:
            if "Content-Range" not in response.headers:
                raise NotFetched("it is compiled, and the index does not serve parts of a file")
            return response.read(end - first), int(response.headers["Content-Range"].rpartition("/")[2])

    start, size = part(0, _BLOCK)
    return cast("IO[bytes]", InBlocks(size, _BLOCK, lambda first, end: part(first, end)[0] if first else start))


class InBlocks(io.RawIOBase):
    """A file of which `fetch` gets each block, by its first byte and its end, when the block is first read."""

    def __init__(self, size: int, block: int, fetch: Callable[[int, int], bytes]) -> None:
        self.size, self.block, self.fetch = size, block, fetch
        self.position = 0
        self.blocks: dict[int, bytes] = {}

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
            first = self.position - self.position % self.block
            if first not in self.blocks:
                self.blocks[first] = self.fetch(first, min(self.size, first + self.block))
            pieces.append(self.blocks[first][self.position - first : end - first])
            if not pieces[-1]:
                raise EOFError
            self.position += len(pieces[-1])
        return b"".join(pieces)
