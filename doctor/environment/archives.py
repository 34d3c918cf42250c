"""Lays out the Python of a release that has no pure wheel. Members are read as data, and nothing is built."""

from __future__ import annotations

import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from packaging.utils import canonicalize_name
from packaging.version import Version

from ..core.versions import parse_version
from ..knowledge.libraries import listed, module_of
from .remote import NotFetched, check_size, open_link

_PASSED_OVER = re.compile(r"Skipping link: .*?((?:https?|file)://\S+?/([^/\s]+?)-(\d[^-/\s]*?)(?:\.tar\.gz|-\S+\.whl))")
_SAFE_PATH = re.compile(r"(?:[\w+-][\w.+-]*/)+[\w+-][\w.+-]*")
_TO_COMPILE = (".c", ".cc", ".cpp", ".cu", ".pyx", ".rs")
_READ = (".py", ".pyi", ".dist-info/METADATA", ".dist-info/entry_points.txt")


def archive_link(log: str, name: str, version: Version) -> str | None:
    """Chooses among the release's links that `pip -vv` passed over. A source archive counts only without any wheel."""
    links = [
        link
        for link, project, stated in _PASSED_OVER.findall(log)
        if canonicalize_name(project) == name and parse_version(unquote(stated)) == version
    ]
    wheels = [link for link in links if link.endswith(".whl")]
    if name in listed("read_in_part"):
        return next((link for link in wheels if "x86_64" in link.rpartition("/")[2]), None)
    if name in listed("read_as_text"):
        return next((link for link in links if link not in wheels), None)
    return links[0] if links and not wheels else None


def unpack_archive(link: str, name: str, target: Path, limit: int) -> None:
    """Writes the package and its metadata below `target`. At most `limit` bytes are downloaded, and as many kept."""
    try:
        with open_link(link, limit, in_parts=link.endswith(".whl")) as stream:
            files = _of_wheel(stream, limit) if link.endswith(".whl") else _of_source(stream, name, limit)
    except (
        OSError,
        HTTPException,
        ValueError,
        EOFError,
        RuntimeError,
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        # The error is not repeated, since a link may hold a credential.
        raise NotFetched("it has no pure-Python wheel, and its archive could not be read") from None
    for path, data in files.items():
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        (target / path).write_bytes(data)


def _of_wheel(stream: IO[bytes], limit: int) -> dict[str, bytes]:
    """A compiled module becomes an empty file, which shows that it exists."""
    with zipfile.ZipFile(stream) as wheel:
        members = [item for item in wheel.infolist() if _SAFE_PATH.fullmatch(item.filename)]
        wanted = [item for item in members if item.filename.endswith(_READ)]
        check_size(sum(item.file_size for item in wanted), limit)
        compiled = {item.filename: b"" for item in members if item.filename.endswith(".so")}
        return {**compiled, **{item.filename: wheel.read(item) for item in wanted}}


def _of_source(stream: IO[bytes], name: str, limit: int) -> dict[str, bytes]:
    files, top = dict(_members(stream, limit)), module_of(name).partition(".")[0]
    root = next((root for root in ("src/", "") if f"{root}{top}/__init__.py" in files), None)
    is_built = name not in listed("read_as_text") and any(path.endswith(_TO_COMPILE) for path in files)
    if root is None or is_built:
        raise NotFetched("it has no wheel, and its source archive has to be built")
    laid_out = {path[len(root) :]: data for path, data in files.items() if path.startswith(f"{root}{top}/")}
    for path, data in files.items():
        if path == "PKG-INFO":
            laid_out[f"{top}.dist-info/METADATA"] = data
        elif path.endswith(".egg-info/entry_points.txt"):
            laid_out[f"{top}.dist-info/entry_points.txt"] = data
    return laid_out


def _members(stream: IO[bytes], limit: int) -> Iterator[tuple[str, bytes]]:
    """Yields the plain files, each by its path below the archive's own folder. No path can lead out of that."""
    with tarfile.open(fileobj=stream, mode="r|gz") as archive:
        for member in archive:
            check_size(member.offset_data + member.size, limit)
            plain = member.isfile() and not member.issparse() and _SAFE_PATH.fullmatch(member.name)
            if content := archive.extractfile(member) if plain else None:
                yield member.name.partition("/")[2], content.read()
