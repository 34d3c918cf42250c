"""What a run has written or may have written so far, which is therefore not missing when it is opened."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path, PurePath

from ..core.model import Launch
from ..knowledge.tables import table
from ..languages.python.interpreter.values import Arguments


class Written:
    """`path_of` gives a path of the run's as it is spelt from here."""

    def __init__(self, launch: Launch, path_of: Callable[[str], str]) -> None:
        self.path_of = path_of
        self.anything = False  # a call has been made that may write any file
        self.has_moved = False  # the run has changed its working folder
        self.may_have_removed = False
        self._any_folder = None in launch.made_folders  # a folder whose name is not known has been made
        self._files: set[str | None] = set(map(path_of, launch.written_files))  # None for one of unknown name
        self._made = {above for path in launch.made_folders if path for above in self._from(path)}  # without content
        self._handed: set[str] = set()  # to a call that may make it, as a logger makes its folder

    def add(self, path: str | None) -> None:
        self._files.add(path and self.path_of(path))

    def note_call(self, name: str, given: Arguments) -> None:
        """`name` is the last part of the name of a function that the project has called, other than its own."""
        paths = [str(value) for value in given.values() if isinstance(value, (str, PurePath))]
        copies = bool(given.values() and _named("copiers").search(name))
        if _named("writers").search(name) or copies or given.keywords.get("download", False) is not False:
            self.anything = True
        self.has_moved |= name == "chdir"
        self.may_have_removed |= bool(given.values()) and name in table("files")["removers"].split()
        targets = given.values()[1:2] if copies else paths if _named("savers").search(name) else []
        self._files.update(
            {self.path_of(str(item)) for item in targets if isinstance(item, (str, PurePath))} - {os.curdir}
        )
        if name in table("files")["makers"].split():
            self._any_folder |= not paths
            self._made.update(above for path in paths for above in self._from(path))
        elif name not in table("files")["lookers"].split():
            self._handed.update(above for path in paths for above in self._from(path))

    def may_have_changed(self, path: str) -> bool:
        return not self._files.isdisjoint([*self._from(path), None])

    def is_there(self, kind: str, path: str) -> bool:
        """Whether the run has made what a use of that kind needs."""
        return not self._files.isdisjoint(self._from(path)) or (kind == "path" and self.path_of(path) in self._made)

    def may_be_there(self, kind: str, path: str) -> bool:
        if self.anything or None in self._files or (kind == "path" and self._any_folder):
            return True
        return kind in ("file", "path") and self.path_of(path) in self._handed | self._made

    def _from(self, path: str) -> list[str]:
        """Returns the path and the folders above it."""
        full = Path(self.path_of(path))
        return [str(part) for part in (full, *full.parents)]


@lru_cache(maxsize=None)
def _named(kind: str) -> re.Pattern[str]:
    """Leaves out `get_save_path`, `Generator`, `init_process_group` and their like."""
    words = "|".join(table("files")[kind].split())
    return re.compile(f"(?i)^(?!(?:get|is|has)_)(?:.*_)?(?:{words})(?![eo]r|ing_?args|ingarg|_group|_test)")
