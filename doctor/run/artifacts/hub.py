"""Finds a Hub id in the local cache."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Callable

from ...core import looks
from ...core.optional_files import read_optional_text

Variables = Callable[[str], object]
_ID = re.compile(r"(?:\w[\w.-]*/)?\w[\w.-]*")


def is_id(name: str, folder: str) -> bool:
    """Whether a run in that folder takes the name for one on the Hub."""
    return bool(_ID.fullmatch(name)) and not looks.lexists(os.path.join(folder, name))


def cache_folders(variable: Variables, stated: object = None) -> Iterator[str]:
    """Yields the folder in force first, then those that other releases of the libraries use."""

    def value(name: str) -> str:
        found = variable(name)
        return os.path.expanduser(found) if isinstance(found, str) else ""

    home = value("HF_HOME") or os.path.join(value("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "huggingface")
    first = [stated] if isinstance(stated, str) else []
    hub = value("HF_HUB_CACHE") or value("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    yield from filter(None, [*first, hub, value("TRANSFORMERS_CACHE")])


def repository_in(cache: str, name: str) -> str:
    return os.path.join(cache, f"models--{name.replace('/', '--')}")


def cached(name: str, revision: str, folders: Iterator[str]) -> str | None:
    """Returns the folder of a model's snapshot."""
    for folder in folders:
        repository = repository_in(folder, name)
        commit = read_optional_text(os.path.join(repository, "refs", revision)).strip() or revision
        if commit.isalnum() and looks.isdir(snapshot := os.path.join(repository, "snapshots", commit)):
            return snapshot
    return None


def is_offline(variable: Variables) -> bool:
    return any(
        str(variable(name)).upper() in ("1", "ON", "YES", "TRUE") for name in ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE")
    )
