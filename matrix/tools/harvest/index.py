"""Releases and their files, from a package index. Whatever is downloaded is kept."""

from __future__ import annotations

import hashlib
import json
import os
import re
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from packaging.version import Version

from envdoctor.core.versions import parse_version
from envdoctor.environment.remote import InBlocks

FIRST_DAY = "2021-01-01"
_BLOCK = 1 << 20
_FILE = re.compile(r".+?-(\d[^-]*?)(?:-.*\.whl|\.tar\.gz)")
_LINUX_PYTHON = re.compile(r"-cp3(\d+)-cp3\w+-.*linux.*x86_64")


@dataclass(frozen=True)
class Published:
    version: str
    day: str
    yanked: bool
    pythons: str  # the Pythons that it declares, narrowed to those with Linux wheels where it is compiled for each
    url: str  # of its smallest wheel, or else its source archive
    size: int
    wheel: bool


def default_index() -> str:
    """The index that pip would use."""
    usage = subprocess.run(
        [sys.executable, "-m", "pip", "download", "--help"], capture_output=True, text=True, check=False
    )
    found = re.search(r"--index-url.*?\(default\s+(\S+?)\)", usage.stdout, re.DOTALL)
    return os.environ.get("PIP_INDEX_URL") or (found[1] if found else "")


def _get(url: str, headers: dict[str, str]) -> bytes:
    for pause in (1, 4, 0):
        try:
            with urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=120) as response:
                return bytes(response.read())
        except OSError as error:
            if not pause or (isinstance(error, urllib.error.HTTPError) and error.code < 500):
                raise
            time.sleep(pause)
    raise AssertionError


def releases(index: str, name: str) -> list[Published]:
    """Its final releases since FIRST_DAY, oldest first."""
    page = f"{index.rstrip('/')}/{name}/"
    by_version: dict[Version, list[dict[str, object]]] = {}
    for file in json.loads(_get(page, {"Accept": "application/vnd.pypi.simple.v1+json"}))["files"]:
        found = _FILE.fullmatch(file["filename"])
        version = parse_version(found[1]) if found else None
        if version and not version.is_prerelease and not version.local:
            by_version.setdefault(version, []).append(file)
    published = [_published(str(version), files, page) for version, files in sorted(by_version.items())]
    first = next((number for number, item in enumerate(published) if item.day >= FIRST_DAY), len(published))
    return published[first:]


def _published(version: str, files: list[dict[str, object]], page: str) -> Published:
    names = [str(file["filename"]) for file in files]
    # A wheel of a few kilobytes beside large ones is a placeholder.
    largest = max(int(str(file["size"])) for file in files)
    real = [file for file in files if int(str(file["size"])) * 100 > largest]
    best = min(
        real,
        key=lambda file: (not str(file["filename"]).endswith(".whl"), int(str(file["size"])), str(file["filename"])),
    )
    minors = [int(found[1]) for name in names if (found := _LINUX_PYTHON.search(name))]
    declared = str(best.get("requires-python") or "").replace(" ", "")
    built = f">=3.{min(minors)},<3.{max(minors) + 1}" if minors and not any("-abi3-" in name for name in names) else ""
    return Published(
        version,
        day=min(str(file["upload-time"])[:10] for file in files),
        yanked=all(file.get("yanked") for file in files),
        pythons=",".join(filter(None, [declared, built])),
        url=urllib.parse.urljoin(page, str(best["url"])).partition("#")[0],
        size=int(str(best["size"])),
        wheel=str(best["filename"]).endswith(".whl"),
    )


def download(release: Published, folder: Path) -> IO[bytes]:
    """Only the blocks that are read get fetched: torch's Python is a sliver of its wheel."""
    stem = folder / hashlib.sha256(release.url.encode()).hexdigest()[:24]

    def block(first: int, end: int) -> bytes:
        path = stem.with_suffix(f".{first // _BLOCK}")
        if not path.exists() or path.stat().st_size != end - first:
            data = _get(release.url, {"Range": f"bytes={first}-{end - 1}"})
            if len(data) not in (end - first, release.size):
                raise OSError(f"{release.url}: the download was cut short")
            path.write_bytes(data if len(data) == end - first else data[first:end])
        return path.read_bytes()

    return cast("IO[bytes]", InBlocks(release.size, _BLOCK, block))
