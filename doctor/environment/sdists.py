"""Lays out a pure-Python source archive as its wheel would be. Its members are read as data, and nothing is built."""

from __future__ import annotations

import io
import os
import re
import ssl
import tarfile
import urllib.request
import zlib
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote

from packaging.utils import canonicalize_name
from packaging.version import Version

from ..core.versions import parse_version
from ..knowledge.libraries import module_of

_PASSED_OVER = re.compile(r"Skipping link: .*?((?:https?|file)://\S+?/([^/\s]+?)-(\d[^-/\s]*?)(\.tar\.gz|-\S+\.whl))")
_SAFE_PATH = re.compile(r"(?:[\w+-][\w.+-]*/)+[\w+-][\w.+-]*")
_COMPILED = (".c", ".cc", ".cpp", ".cu", ".pyx", ".rs")
_SECONDS = 60


class NotFetched(Exception):
    """The message says why."""


def source_link(log: str, name: str, version: Version) -> str | None:
    """Finds, among the links that `pip -vv` passed over, the source archive of a release that has no wheel at all."""
    links = {
        ending: link
        for link, project, stated, ending in _PASSED_OVER.findall(log)
        if canonicalize_name(project) == name and parse_version(unquote(stated)) == version
    }
    return links[".tar.gz"] if list(links) == [".tar.gz"] else None


def unpack_source(link: str, name: str, target: Path, limit: int) -> None:
    """Writes the package and its metadata below `target`. The archive may hold `limit` bytes, packed or not."""
    try:
        files = dict(_members(_download(link, limit), limit))
    except (OSError, HTTPException, ValueError, EOFError, tarfile.TarError, zlib.error):
        # The error is not repeated, since a link may hold a credential.
        raise NotFetched("it has no wheel, and its source archive could not be read") from None
    top = module_of(name).partition(".")[0]
    root = next((root for root in ("src/", "") if f"{root}{top}/__init__.py" in files), None)
    if root is None or any(path.endswith(_COMPILED) for path in files):
        raise NotFetched("it has no wheel, and its source archive has to be built")
    laid_out = {path[len(root) :]: data for path, data in files.items() if path.startswith(f"{root}{top}/")}
    for path, data in files.items():
        if path == "PKG-INFO":
            laid_out[f"{top}.dist-info/METADATA"] = data
        elif path.endswith(".egg-info/entry_points.txt"):
            laid_out[f"{top}.dist-info/entry_points.txt"] = data
    for path, data in laid_out.items():
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        (target / path).write_bytes(data)


def _download(link: str, limit: int) -> bytes:
    context = ssl.create_default_context(cafile=os.environ.get("PIP_CERT"))
    with urllib.request.urlopen(link, timeout=_SECONDS, context=context) as response:
        data = bytes(response.read(limit + 1))
    check_size(len(data), limit)
    return data


def _members(data: bytes, limit: int) -> Iterator[tuple[str, bytes]]:
    """Yields the plain files, each by its path below the archive's own folder. No path can lead out of that."""
    with tarfile.open(fileobj=io.BytesIO(data), mode="r|gz") as archive:
        for member in archive:
            check_size(member.offset_data + member.size, limit)
            plain = member.isfile() and not member.issparse() and _SAFE_PATH.fullmatch(member.name)
            if content := archive.extractfile(member) if plain else None:
                yield member.name.partition("/")[2], content.read()


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise NotFetched(f"it is larger than the limit of {limit >> 20} MiB")
