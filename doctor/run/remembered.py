"""Keeps what following a launch found, until a file, variable or package that it looked at changes."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ..core import looks
from ..core.cache import digest
from ..core.credentials import without_named, without_shapes
from ..core.guarded import guarded
from ..core.model import Import, Launch, Location, Refusal, Setting
from ..core.model.run import Use
from ..core.plain import from_plain, to_plain
from .reading import Reading

if TYPE_CHECKING:
    from .following import Followed, Follower


def remembered(
    follower: Follower, name: str, launch: Launch, files: Sequence[str], follow: Callable[[], Followed]
) -> Followed:
    from .following import Followed

    with guarded(f"what the libraries make of {launch.name}", follower.inputs.unchecked):
        return _remembered(follower, name, launch, files, follow)
    return Followed()


def _remembered(
    follower: Follower, name: str, launch: Launch, files: Sequence[str], follow: Callable[[], Followed]
) -> Followed:
    from .following import Followed

    installed = follower.installed
    if installed is None or not installed.whole:
        return follow()
    slot = ("followed", f"{installed.interpreter.prefix} {os.getcwd()} {launch.name} {name}")
    version = _version(follower, launch, files)
    asked, stored = installed.cache.recall(*slot, version) or ({}, None)
    if stored:
        reading = Reading(launch, follower.environment)
        for variable in asked:
            reading.inherited(variable)
        if reading.asked == asked:
            followed: Followed = from_plain(stored, (Followed, Import, Location, Refusal, Setting, Use))
            return followed
    first = len(follower.readings)
    with looks.noting({}) as notes:
        followed = follow()
        looks.rely_on(installed.stamps)  # an earlier reading may have read them
    plain = to_plain(followed)
    shown = f"{plain} {' '.join(followed.child)}"
    if without_named(without_shapes(shown)) == shown:  # no credential is written to the cache
        asked = {name: value for reading in follower.readings[first:] for name, value in reading.asked.items()}
        installed.cache.keep(*slot, version, notes, (asked, plain))
    return followed


def _version(follower: Follower, launch: Launch, files: Sequence[str]) -> str:
    """Stands for all that the answer depends on, besides the files and variables that the readings look at."""
    environment = follower.environment
    parts = (
        launch,
        [(path, looks.stamp(path)) for path in files],
        [(item.name, item.version, item.build.kind) for item in environment.packages.values()],
        (environment.machine.accelerators, environment.python, environment.variables.get("CI")),
        environment.interpreter and environment.interpreter.path,
    )
    return digest(parts)
