"""Reads distributions' metadata with importlib_metadata. That is slow to import and to run, so the result is cached."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from ...core import looks
from ...core.cache import Cache
from ...core.model import Package
from ...core.optional_files import read_optional, read_optional_json, read_optional_text

_FOLDER = re.compile(r"(.*?)(?:-(\d[^-]*)(?:-.*)?)?\.(?:dist-info|egg-info|egg)", re.IGNORECASE | re.DOTALL)
_FILES = ("", "METADATA", "PKG-INFO", "requires.txt", "INSTALLER", "direct_url.json")


def read_distributions(paths: Sequence[str], cache: Cache) -> list[tuple[Package, str | None]]:
    """Returns the package of each .dist-info, .egg-info or unpacked .egg in one folder, and what is wrong with it."""
    if not paths:
        return []
    stamps = [looks.stamp(os.path.join(_folder(path), name)) or looks.stamp(path) for path in paths for name in _FILES]
    slot = ("distributions", os.path.dirname(paths[0]), (list(paths), stamps))
    found = cache.load(*slot)
    if found is None:
        found = [_read(path) for path in paths]
        cache.save(*slot, found)
    return [(Package(**fields), damage) for fields, damage in found]


def read_archive(path: str) -> list[Package]:
    """Returns the distributions in a zipped egg, or in another archive on sys.path."""
    import zipfile

    import importlib_metadata

    try:
        found = [_fields(distribution) for distribution in importlib_metadata.distributions(path=[path])]
    except (OSError, ValueError, TypeError, zipfile.BadZipFile):
        return []
    return [Package(**fields, metadata_path=path) for fields in found if fields["name"]]


def _folder(path: str) -> str:
    return os.path.join(path, "EGG-INFO") if path.endswith(".egg") else path


def _read(path: str) -> tuple[dict[str, Any], str | None]:
    from importlib_metadata import PathDistribution

    folder, garbled = _folder(path), []

    class Bounded(PathDistribution):
        def read_text(self, filename: str | os.PathLike[str]) -> str:
            """Never waits on a pipe or raises, and leaves out the description, which is most of the file."""
            data = read_optional(os.path.join(folder, filename) if filename else folder).replace(b"\r\n", b"\n")
            text = data.decode("utf-8-sig", errors="replace")
            if filename != "requires.txt":
                text = text.partition("\n\n")[0]
            if "\ufffd" in text and "\ufffd".encode() not in data:
                garbled.append(filename)
            return text

    distribution = Bounded(Path(folder))
    readable = any(distribution.read_text(name) for name in _FILES[:3])
    fields: dict[str, Any] = _fields(distribution) if readable else {"name": "", "version": None}
    damage = None
    if not readable:
        damage = f"has no readable {'METADATA' if path.endswith('.dist-info') else 'PKG-INFO'} file"
    elif garbled:
        damage = "has metadata that is not UTF-8"
    elif not fields["name"] or not fields["version"]:
        damage = f"states no {'version' if fields['name'] else 'name'}"
    if not fields["name"] or not fields["version"]:
        name, version = _from_folder_name(path, has_text=bool(garbled))
        fields = {"name": fields["name"] or name, "version": fields["version"] or version}
    fields["installer"] = read_optional_text(os.path.join(folder, "INSTALLER")).strip() or None
    fields["editable"] = read_optional_json(os.path.join(folder, "direct_url.json"), "dir_info").get("editable") is True
    return {**fields, "metadata_path": folder}, damage


def _fields(distribution: Any) -> dict[str, Any]:
    header = distribution.metadata or {}
    name, version, python = (str(header.get(key) or "").strip() for key in ("Name", "Version", "Requires-Python"))
    return {
        "name": str(canonicalize_name(name)),
        "version": version or None,
        "requires": tuple(line.replace("\n", "") for line in distribution.requires or ()) if header else (),
        "requires_python": python or None,
    }


def _from_folder_name(path: str, has_text: bool) -> tuple[str, str | None]:
    """Returns what damaged metadata lacks. A folder that outlived its package says nothing of a version."""
    site, entry = os.path.split(path)
    found = _FOLDER.fullmatch(entry)
    name, version = (found[1], found[2]) if found else (entry, None)
    installed = has_text or os.path.exists(os.path.join(path, "RECORD")) or os.path.isdir(os.path.join(site, name))
    return str(canonicalize_name(name)), version if installed else None
