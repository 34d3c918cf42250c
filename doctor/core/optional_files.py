"""Bounded reads of installed files. Unlike a user's file, one that is missing or unreadable is no error."""

from __future__ import annotations

import json
from typing import Any

from . import looks

LIMIT = 4 * 1024 * 1024


def read_optional(path: str, limit: int = LIMIT) -> bytes:
    """Returns the first `limit` bytes of a regular file, or none."""
    if not looks.isfile(path):
        return b""
    try:
        with looks.opened(path) as stream:
            return stream.read(min(limit, looks.size(path) or limit))
    except OSError:
        return b""


def read_optional_text(path: str) -> str:
    return read_optional(path).decode("utf-8-sig", errors="replace")


def read_optional_json(path: str, *keys: str) -> dict[str, Any]:
    """The object under `keys` in a JSON file; empty when there is none."""
    try:
        value = json.loads(read_optional(path) or b"{}")
    except (ValueError, RecursionError):
        return {}
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
