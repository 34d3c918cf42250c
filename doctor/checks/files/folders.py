"""The folders that the run writes: whether they can be made and written, and how much room they have."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from ...core import looks
from ...core.model import Finding
from ...run.artifacts import hub
from .opening import Opening


def _nearest(path: str) -> Path:
    full = Path(os.path.abspath(path))
    return next(folder for folder in (full, *full.parents) if looks.lexists(folder))


def _obstacle(path: str) -> str | None:
    nearest = _nearest(path)
    if not looks.isdir(nearest):
        return f"{nearest} is not a folder"
    # The kernel's own folders tell even root that they can be written.
    if Path(looks.realpath(nearest)).parts[1:2] in (("proc",), ("sys",)) or not looks.is_writable(nearest):
        return f"{nearest} cannot be written"
    return None


def check(opening: Opening) -> Iterator[Finding]:
    if opening.is_final and opening.use.certain and (obstacle := _obstacle(opening.path)):
        # A folder that is there may only be made again, and never written.
        written = opening.use.place is None or not looks.isdir(opening.path)
        yield opening.finding("folder-not-writable", obstacle, certain=written, what="output")


def check_cache(opening: Opening) -> Iterator[Finding]:
    """For a model that has yet to be fetched."""
    folder = opening.here(next(hub.cache_folders(opening.variable, opening.option("cache_dir"))))
    if opening.is_final and not opening.facts.run.launch.scheduler and (obstacle := _obstacle(folder)):
        moved = "*" in opening.use.options or opening.may_be_set("cache_dir") or opening.variable("TRANSFORMERS_CACHE")
        yield opening.finding(
            "folder-not-writable", f"its cache is {folder}", obstacle, certain=not moved, what="cache"
        )


def check_room(opening: Opening, needed: int) -> Iterator[Finding]:
    """`needed` is the least that one checkpoint takes, in bytes."""
    if opening.is_final and not _obstacle(opening.path) and not looks.has_room(_nearest(opening.path), needed):
        free = looks.free_bytes(_nearest(opening.path))
        found = f"{free / 2**30:.1f} GiB are free", f"a checkpoint takes at least {needed / 2**30:.1f} GiB"
        yield opening.finding("folder-too-full", *found)
