"""Files in the user's cache folder. A missing, stale, damaged or read-only cache only costs time."""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import marshal
import os
import sys
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import lru_cache
from typing import Any

from platformdirs import user_cache_dir

from .looks import Notes, still_hold


def default_folder() -> str:
    return user_cache_dir("envdoctor", appauthor=False)


@lru_cache(maxsize=None)
def stamp_of_envdoctor() -> str:
    """Returns what changes when any of envdoctor's own code or data does."""
    folders = [os.path.dirname(os.path.dirname(__file__)), *importlib.import_module("envdoctor.matrix").__path__]
    found = []
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith((".py", ".toml", ".tsv")):
                found.append(f"{entry.name} {entry.stat().st_size} {entry.stat().st_mtime_ns} {entry.inode()}")
            elif entry.is_dir() and entry.name != "__pycache__":
                folders.append(entry.path)
    return digest(sorted(found))


def digest(*values: object) -> str:
    """Returns a short text that stands for the values, and gives away none of them."""
    return hashlib.sha256(ascii(_ordered(values)).encode()).hexdigest()[:32]


def _ordered(value: object) -> object:
    """A set is printed in another order by each process."""
    if isinstance(value, (str, int)) or value is None:
        return value
    if isinstance(value, (tuple, list)):
        return [_ordered(item) for item in value]
    if isinstance(value, Mapping):
        return _ordered(list(value.items()))
    if is_dataclass(value):
        return [type(value).__name__, *(_ordered(getattr(value, item.name)) for item in fields(value))]
    return sorted(value) if isinstance(value, (set, frozenset)) else value


class Cache:
    """Holds plain data under a name, until envdoctor itself changes. With no folder it holds nothing."""

    def __init__(self, folder: str | None) -> None:
        self.folder = folder if folder and os.path.isabs(folder) else None  # without a home, `~` stays unexpanded

    def _path(self, name: str, key: str) -> str:
        digest = zlib.crc32(os.fsencode(f"{key} {sys.version} {__file__}"))
        return os.path.join(self.folder or "", f"{name}-{digest:08x}")

    def load(self, name: str, key: str, version: object) -> Any:
        """What was saved under that name and key with the same version, or None."""
        if self.folder:
            with contextlib.suppress(OSError, ValueError, EOFError, TypeError), open(
                self._path(name, key), "rb"
            ) as stream:
                checksum, payload = stream.read(4), stream.read()
                if checksum == zlib.crc32(payload).to_bytes(4, "big"):
                    heading, data = marshal.loads(payload)
                    return data if heading == (key, version, stamp_of_envdoctor()) else None
        return None

    def save(self, name: str, key: str, version: Any, data: Any) -> None:
        """Many ranks may do this at once: each writes a file of its own, and the last rename wins whole."""
        if not self.folder:
            return
        path = self._path(name, key)
        temporary = f"{path}.{os.urandom(6).hex()}"
        try:
            payload = marshal.dumps(((key, version, stamp_of_envdoctor()), data))
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
            with open(temporary, "xb") as stream:
                stream.write(zlib.crc32(payload).to_bytes(4, "big") + payload)
            os.replace(temporary, path)
        except (OSError, ValueError):
            pass
        finally:
            with contextlib.suppress(OSError):
                os.remove(temporary)

    def recall(self, name: str, key: str, version: object) -> Any:
        """What `keep` was given, if the looks that it rests on still give the same answers, or else None."""
        notes, data = self.load(name, key, version) or ({}, None)
        return data if still_hold(notes) else None

    def keep(self, name: str, key: str, version: object, notes: Notes, data: Any) -> None:
        self.save(name, key, version, (notes, data))


NO_CACHE = Cache(None)
