"""What the project itself requires, in its requirements file, its build file or its conda environment file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..core import looks
from ..core.cache import Cache
from ..core.errors import InputError
from ..core.files import read_paste
from ..core.guarded import guarded
from ..core.model import Declared, Launch

if TYPE_CHECKING:
    from .described.requirements import Asked

# A project may also have files for other uses, such as requirements-dev.txt, which need not hold for a run.
_FILES = ("requirements.txt", "pyproject.toml", "setup.cfg", "setup.py", "environment.yml", "environment.yaml")
_INCLUDED = ("*.txt", "requirements/*.txt")
_MAX_LEVELS = 4


def declared_by(launches: Sequence[Launch], pastes: Sequence[str], cache: Cache) -> tuple[Declared, ...]:
    """Reads the first launch's project. Leaves out a file that is given as the environment itself."""
    given = set(map(os.path.abspath, pastes))
    files = [path for launch in launches[:1] for path in _project_files(launch) if os.path.abspath(path) not in given]
    if not files:
        return ()
    slot = ("declared", os.path.abspath(files[0]), [(path, looks.stamp(path)) for path in files])
    # Reading them takes a fifth of a check's time. A file may include others, which it names.
    rows, stamps = cache.load(*slot) or (None, {})
    if rows is None or not looks.unchanged(stamps):
        included = [str(path) for pattern in _INCLUDED for path in Path(files[0]).parent.glob(pattern)]
        rows, stamps = list(map(astuple, _declared_in(files))), {path: looks.stamp(path) for path in included}
        cache.save(*slot, (rows, stamps))
    return tuple(Declared(*row) for row in rows)


def _project_files(launch: Launch) -> list[str]:
    """Returns those of the nearest folder that has any, from the script's up to the launch's or the repository's."""
    top = Path(os.path.abspath(launch.folder))
    start = Path(os.path.abspath(top / os.path.dirname(launch.script or "")))
    for folder in (start, *list(start.parents)[:_MAX_LEVELS]):
        found = [os.path.relpath(folder / name) for name in _FILES if os.path.isfile(folder / name)]
        if found or folder == top or os.path.exists(folder / ".git"):
            return found
    return []


def _declared_in(files: list[str]) -> tuple[Declared, ...]:
    """The first file that names a package speaks for it. One that cannot be read says nothing: no run opens it."""
    from .described.requirements import is_specifier

    found: dict[str, Declared] = {}
    for path in files:
        with suppress(InputError), guarded(path, unchecked=[]):
            for item in _read(path):
                valid = not item.specifier or is_specifier(item.specifier)  # conda takes versions that pip does not
                found.setdefault(item.name, item if valid else replace(item, specifier=""))
    return tuple(found.values())


def _read(path: str) -> Iterator[Declared]:
    from .described import build_files, conda_file, requirements
    from .described.text import Text

    text = Text(read_paste(path), path, path)
    if path.endswith((".yml", ".yaml")):
        for section in conda_file.find(text):
            from_conda, pip_rows = conda_file.parts(section)
            yield from _asked(requirements.gather(pip_rows, path, path), path)
            for item in from_conda:
                star = ".*" if item.approximate else ""
                yield Declared(item.name, f"=={item.version}{star}" if item.version else "", path)
        return
    rows = text if path.endswith(".txt") else Text("\n".join(build_files.required_by(text)), path, path)
    yield from _asked(requirements.gather(rows.lines, path, path), path)


def _asked(asked: Asked, path: str) -> Iterator[Declared]:
    """Passes over what holds only under a marker."""
    for item, marker in asked.pins:
        if not marker:
            yield Declared(item.name, f"=={item.version}" if item.version else None, path)
    yield from (Declared(item.name, item.allowed, path) for item, marker in asked.loose if not marker)
