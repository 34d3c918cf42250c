"""Every look that a check takes at files and at the machine.

Inside `noting()` each look is written down with its answer. What was worked out there holds for as long as the same
looks give the same answers, which `still_hold` tests. Ruff keeps the checks from going round this module.
"""

from __future__ import annotations

import glob
import importlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from itertools import islice
from operator import attrgetter
from typing import Any, BinaryIO, Callable, Dict, Tuple, TypeVar, Union, cast

Notes = Dict[Tuple[str, str, Tuple[Any, ...]], object]  # a look's module, name and arguments -> its answer
_Look = TypeVar("_Look", bound=Callable[..., Any])
_Path = Union[str, "os.PathLike[str]"]

# `cp -p` can rewrite a file and keep its size, modification time and inode, but not its change time.
_STAMP = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")
_open: ContextVar[tuple[Notes, ...]] = ContextVar("notes", default=())


@contextmanager
def noting(notes: Notes) -> Iterator[Notes]:
    """Adds the block's looks to `notes`, and to those of any block around it."""
    outer = _open.set((*_open.get(), notes))
    try:
        yield notes
    finally:
        _open.reset(outer)


def look(function: _Look) -> _Look:
    """Marks a function as one look. Its arguments are positional, and they and its answer are plain data."""

    @wraps(function)
    def noted(*arguments: Any) -> Any:
        arguments = tuple(os.fspath(item) if isinstance(item, (str, os.PathLike)) else item for item in arguments)
        outer = _open.set(())  # its answer stands for the looks that it takes itself
        try:
            answer = function(*arguments)
        finally:
            _open.reset(outer)
        for notes in _open.get():
            notes.setdefault((function.__module__, function.__name__, arguments), answer)
        return answer

    return cast(_Look, noted)


def still_hold(notes: Mapping[tuple[str, str, tuple[Any, ...]], object]) -> bool:
    """Takes the looks again, so the block around the call also comes to depend on them."""
    modules = {name: importlib.import_module(name) for name in {name for name, _, _ in notes}}
    return all(getattr(modules[module], name)(*given) == answer for (module, name, given), answer in notes.items())


@look
def this_moment() -> bytes:
    """A look that never holds again, for a result that must not be remembered."""
    return os.urandom(16)


@look
def stamp(path: _Path) -> tuple[int, ...]:
    """Returns what changes when the file does, or when a folder gains or loses an entry. It need not exist."""
    try:
        return _STAMP(os.stat(path))
    except (OSError, ValueError):
        return ()


def rely_on(stamps: Mapping[str, object]) -> None:
    """Notes stamps that were taken before the block began."""
    for notes in _open.get():
        for path, before in stamps.items():
            notes.setdefault((__name__, stamp.__name__, (path,)), before)


def spelt_out(notes: Notes) -> str:
    """Returns the paths and names that they hold. A stamp's digits are left out."""
    return ascii([(given, name == stamp.__name__ or answer) for (_, name, given), answer in notes.items()])


def without_stamps(notes: Notes, paths: Iterable[str]) -> Notes:
    left_out = {(__name__, stamp.__name__, (path,)) for path in paths}
    return {key: answer for key, answer in notes.items() if key not in left_out}


def unchanged(stamps: Mapping[str, object]) -> bool:
    return all(stamp(path) == before for path, before in stamps.items())


def size(path: _Path) -> int:
    """Returns 0 for what is not there."""
    return next(iter(stamp(path)), 0)


@look
def exists(path: _Path) -> bool:
    return os.path.exists(path)


@look
def lexists(path: _Path) -> bool:
    return os.path.lexists(path)


@look
def isfile(path: _Path) -> bool:
    return os.path.isfile(path)


@look
def isdir(path: _Path) -> bool:
    return os.path.isdir(path)


@look
def islink(path: _Path) -> bool:
    return os.path.islink(path)


@look
def realpath(path: _Path) -> str:
    return os.path.realpath(path)


@look
def is_writable(folder: _Path) -> bool:
    return os.access(folder, os.W_OK | os.X_OK)


@look
def which(program: str, search_path: str) -> str | None:
    return shutil.which(program, path=search_path)


@look
def matching(pattern: str, limit: int | None = None) -> tuple[str, ...]:
    """Returns the paths that match, sorted. `**` is any number of folders."""
    return tuple(sorted(islice(glob.iglob(pattern, recursive=True), limit)))


@look
def files_below(folder: _Path) -> tuple[str, ...]:
    return tuple(sorted(os.path.join(root, name) for root, _, names in os.walk(folder) for name in names))


@look
def has_room(folder: _Path, needed: int) -> bool:
    """A file system that states no size has room."""
    usage = shutil.disk_usage(folder)
    return not usage.total or usage.free >= needed


@look
def free_bytes(folder: _Path) -> int:
    return shutil.disk_usage(folder).free


def opened(path: _Path) -> BinaryIO:
    stamp(path)
    return open(path, "rb")


def entries(folder: _Path, limit: int | None = None) -> list[os.DirEntry[str]]:
    """Raises OSError for what cannot be listed."""
    stamp(folder)
    with os.scandir(folder) as found:
        return list(islice(found, limit))
