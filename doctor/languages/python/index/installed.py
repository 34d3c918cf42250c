"""The modules of a live environment, with their outlines cached per distribution."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from ....core import looks
from ....core.cache import Cache
from ....core.errors import InputError
from ....core.model import Environment, Interpreter
from ....core.optional_files import read_optional_text
from ....knowledge.libraries import module_of, package_of
from ....knowledge.tables import table
from ..syntax import read_source
from .tree import Found, Tree

_TAIL = 16384
_MAX_SCRIPT = 10_000
_ENTRY_POINT = r"(?ms)^ *from ([\w.]+) import (\w+)\s.*sys\.exit\((\2[\w.]*)\(\)\)"


class Installed(Tree):
    whole = True  # every installed module is among its files

    def __init__(self, environment: Environment, interpreter: Interpreter, cache: Cache) -> None:
        super().__init__(interpreter.path)
        self.environment, self.interpreter, self.cache = environment, interpreter, cache
        self.stamps: dict[str, object] = {}  # of every file and folder that was consulted, from before it was
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._owners: dict[str, str | None] = {}
        self._stores: dict[str, dict[str, Any]] = {}  # package -> file -> (stamp, parts)
        self._parts: dict[str, dict[str, Any]] = {}  # the files that were found unchanged, or read
        self._changed: set[str] = set()

    def listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            grouped = self._listings[folder] = {}
            self.stamps[folder] = looks.stamp(folder)
            try:
                names = [entry.name for entry in looks.entries(folder)]
            except OSError:
                names = []
            for name in names:
                grouped.setdefault(name.partition(".")[0], []).append(name)
        return self._listings[folder]

    def sources_of(self, package: str) -> Iterator[str]:
        """Yields the Python files of a package and of its subpackages, nearest first."""
        found = self.find(package)
        folders = list(found.folders) if found else []
        for inner in folders:
            names = [name for group in self.listing(inner).values() for name in group]
            folders += [f"{inner}/{name}" for name in names if name.isidentifier() and name != "__pycache__"]
            yield from (f"{inner}/{name}" for name in names if name.endswith(".py"))

    def read(self, path: str, tail: bool = False) -> str:
        if not tail:
            return read_source(path)
        try:
            with looks.opened(path) as stream:
                stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL))
                return "\n" + stream.read().decode("latin-1")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None

    def locate(self, name: str, folders: tuple[str, ...]) -> Found | None:
        if folders is not self.roots:
            return super().locate(name, folders)
        hook = table("link")["hooked"].get(name)
        if name in self.interpreter.builtin_modules or name == "__main__" or hook in self.environment.packages:
            return Found(None)
        found = super().locate(name, folders)
        if name in self.interpreter.mapped and not (found and found.source):
            folder, file = os.path.split(self.interpreter.mapped[name])
            return super().locate(file.partition(".")[0], (folder,))
        return found

    def importable(self, top: str) -> bool | None:
        """None where an import hook, a zip file or an editable install may supply what is not on the path."""
        if self.find(top):
            return True
        named = any(module_of(name).lower() == top.lower() for name in self.environment.packages)
        return None if named or top in self._claimed or self._has_hidden_modules else False

    @cached_property
    def _has_hidden_modules(self) -> bool:
        editable = [package for package in self.environment.packages.values() if package.editable]
        unplaced = any(not self.find(module_of(package.name)) for package in editable) and not self.interpreter.mapped
        return unplaced or not self.environment.all_packages or any(map(looks.isfile, self.roots))

    def requires(self, name: str) -> tuple[str, ...]:
        return self.environment.packages[name].requires or ()

    def program(self, name: str) -> tuple[str, str] | None:
        """Returns a program's module and function, from the script that the installer wrote for it."""
        path = os.path.join(os.path.dirname(self.interpreter.executable), name)
        if not looks.isfile(path) or looks.size(path) > _MAX_SCRIPT:
            return None
        called = re.search(_ENTRY_POINT, read_optional_text(path))
        return (called[1], called[3]) if called else None

    def bundles(self, module: str, top: str) -> bool:
        """Whether a library carries its own copy of a package, which it may put on the path, as wandb does."""
        found = self.find(module.partition(".")[0])
        inside = (os.walk(folder) for folder in found.folders) if found else ()  # noqa: TID251  # its version decides
        return any(top in folders and "__init__.py" not in files for tree in inside for _, folders, files in tree)

    def owner(self, dotted: str) -> str | None:
        top = dotted.partition(".")[0]
        if top not in self._owners:
            names = [
                name for name in (top.lower().replace("_", "-"), package_of(top)) if name in self.environment.packages
            ]
            if not names and self._is_installed_module(top):
                names = [self._claimed[top]] if top in self._claimed else self._recorded_by(top)
            self._owners[top] = next(iter(names), None)
        return self._owners[top]

    def _recorded_by(self, top: str) -> list[str]:
        """Finds the wheel that has a second top-level package and does not declare it."""
        alike_first = sorted(self.environment.packages.values(), key=lambda package: package.name[:4] != top[:4])
        for package in alike_first:
            if f"\n{top}/" in "\n" + read_optional_text(os.path.join(package.metadata_path or "", "RECORD")):
                return [package.name]
        return []

    def _is_installed_module(self, top: str) -> bool:
        """Not one of the standard library's, whose folder holds no metadata."""
        found = self.find(top)
        path = found and (found.source or next(iter(found.folders), None))
        return bool(path) and os.path.dirname(str(path).rpartition(f"/{top}")[0] + "/") != self._standard_library

    @cached_property
    def _standard_library(self) -> str | None:
        return next((root for root in self.roots if "os" in self.listing(root)), None)

    @cached_property
    def _claimed(self) -> dict[str, str]:
        """Top-level modules that are not named after their package."""
        claimed: dict[str, str] = {}
        for package in self.environment.packages.values():
            path = package.metadata_path or ""
            tops = read_optional_text(os.path.join(path, "top_level.txt")).split()
            if not tops and not self.find(module_of(package.name).partition(".")[0]):
                tops = [
                    line.partition("/")[0].partition(".")[0]
                    for line in read_optional_text(os.path.join(path, "RECORD")).split()
                ]
            claimed.update(dict.fromkeys(tops, package.name))
        return claimed

    def remember(self, module: str, path: str, part: str, make: Callable[[], Any]) -> Any:
        parts = self._parts_of(module, path)
        if part not in parts:
            parts[part] = make()
            self._changed.add(self.owner(module) or "other")
        return parts[part]

    def _parts_of(self, module: str, path: str) -> dict[str, Any]:
        if path not in self._parts:
            owner = self.owner(module) or "other"
            if owner not in self._stores:
                self._stores[owner] = self.cache.load(*self._slot(owner)) or {}
            self.stamps[path] = looks.stamp(path)
            now = (module, self.stamps[path])
            before, parts = self._stores[owner].get(path, (None, {}))
            self._parts[path] = parts if before == now else {}
            self._stores[owner][path] = (now, self._parts[path])
        return self._parts[path]

    def _slot(self, owner: str) -> tuple[str, str, object]:
        package = self.environment.packages.get(owner)
        return f"link-{owner}", f"{self.interpreter.prefix} {owner}", package and package.version

    def save(self) -> None:
        for owner in self._changed:
            self.cache.save(*self._slot(owner), self._stores[owner])
        self._changed.clear()


def installed_in(environment: Environment, cache: Cache) -> Installed | None:
    """Returns the environment's modules, or None for one that is only described."""
    return Installed(environment, environment.interpreter, cache) if environment.interpreter else None
