"""The files of a library's releases, and the search for the nearest release in which something is otherwise."""

from __future__ import annotations

import ast
import os
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Callable, NamedTuple, Optional

from ....core.errors import InputError
from ....core.model import Environment, Package, Remedy
from ....core.optional_files import read_optional_text
from ....knowledge.history.library import History, history_of, numbers_in
from ....knowledge.libraries import module_of
from ....knowledge.tables import table
from ....languages.python.syntax import parse

_STRIDES = (0, 1, 4, 16, 64)  # how many releases away the search looks, before it halves
_SECONDS = 80  # after which no further release is read
_READ = re.compile(r"(?!modular_|dummy_).*\.(?:py|yaml)")  # transformers' templates and stand-ins are never run


@dataclass(frozen=True)
class Source:
    """One release. Its files are named from the top package on."""

    name: str
    version: str
    root: Path

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @cached_property
    def paths(self) -> list[str]:
        below = os.walk(self.root / module_of(self.name))
        files = ((Path(folder).relative_to(self.root).as_posix(), names) for folder, _, names in below)
        return sorted(f"{folder}/{name}" for folder, names in files for name in names if _READ.fullmatch(name))

    def text(self, path: str) -> str:
        return read_optional_text(str(self.root / path)) if path in self.paths else ""

    def tree(self, path: str) -> ast.Module:
        return _parsed(self.text(path))

    def search(self, word: str, pattern: str) -> list[str]:
        """Returns the files that match. `word` must be part of any match, and is much quicker to look for."""
        texts = ((path, read_optional_text(str(self.root / path))) for path in self.paths)
        return [path for path, text in texts if word in text and re.search(pattern, text, re.MULTILINE)]


Test = Callable[[Source], Optional[bool]]


class Change(NamedTuple):
    """`other` is the nearest release to `own` that passes a test, and `edge` the farthest that is known to fail."""

    own: Source
    edge: Source
    other: Source
    is_later: bool

    def remedy(self, text: str = "") -> Remedy:
        return Remedy(text, install=(f"{self.own.name}{'>=' if self.is_later else '<='}{self.other.version}",))


class Releases:
    def __init__(self, environment: Environment, unpacked: Callable[[Package], str | None]) -> None:
        """`unpacked` gives the folder of a release that is not installed here, if it can be had."""
        self.environment, self.unpacked = environment, unpacked
        self._until = time.monotonic() + _SECONDS
        self._installed: dict[str, Source] = {}
        self._sources: dict[tuple[str, str], Source | None] = {}

    def own(self, name: str | None) -> list[Source]:
        """Returns the release that ran. For a checkout that is only described, the two around it."""
        package, history = self.environment.packages.get(name or ""), history_of(name or "")
        if not package or not package.version or time.monotonic() > self._until:
            return []
        root = Path(package.metadata_path).parent if package.metadata_path else None
        if root and (root / module_of(package.name)).is_dir():
            return [self._installed.setdefault(package.name, Source(package.name, package.version, root))]
        numbers = numbers_in(history.position(package))[-2:] if history else []
        versions = [history.versions[number] for number in numbers] if history else []
        found = (self._source(package.name, version) for version in versions or [package.version])
        return list(filter(None, found))

    def searched(self, *first: str | None) -> Iterator[Source]:
        """Yields those libraries, and then the others in which a name is looked for."""
        for name in dict.fromkeys([*first, *table("failures")["searched"].split()]):
            yield from self.own(name)[-1:]

    def nearest(self, asked: Sequence[tuple[Source, Test]], later: int = 0, earlier: int = 0) -> Change | None:
        """Looks that many days to each side of each source, near before far, for a release that passes its test."""
        for near, far in zip(_STRIDES, _STRIDES[1:]):
            for source, test in asked:
                for is_later, days in ((False, earlier), (True, later)):
                    versions = _beyond(source, is_later, days)[near:far]
                    other = self._source(source.name, versions[-1]) if versions else None
                    if other and test(other):
                        before = _beyond(source, is_later, days)[:near]
                        edge = self._source(source.name, before[-1]) if before else None
                        return self._narrowed(Change(source, edge or source, other, is_later), versions[:-1], test)
        return None

    def _narrowed(self, change: Change, between: list[str], test: Test) -> Change:
        half = len(between) // 2
        middle = self._source(change.own.name, between[half]) if between else None
        if not middle:
            return change
        if test(middle):
            return self._narrowed(change._replace(other=middle), between[:half], test)
        return self._narrowed(change._replace(edge=middle), between[half + 1 :], test)

    def _source(self, name: str, version: str) -> Source | None:
        if (name, version) not in self._sources and time.monotonic() < self._until:
            folder = self.unpacked(Package(name, version))
            self._sources[name, version] = Source(name, version, Path(folder)) if folder else None
        return self._sources.get((name, version))


def _beyond(source: Source, is_later: bool, days: int) -> list[str]:
    """Returns the releases on one side within so many days, nearest first. The next one is never too far."""
    history = history_of(source.name)
    at = numbers_in(history.position(Package(source.name, source.version))) if history and days else []
    if not history or not at:
        return []
    offered = numbers_in(history.everything & ~history.yanked)
    side = [n for n in offered if n > at[-1]] if is_later else [n for n in reversed(offered) if n < at[0]]
    within = [n for n in side[1:] if abs((_day(history, n) - _day(history, at[-1])).days) <= days]
    return [history.versions[number] for number in (*side[:1], *within)]


def _day(history: History, number: int) -> date:
    return date.fromisoformat(history.days[history.versions[number]])


@lru_cache(maxsize=32)
def _parsed(text: str) -> ast.Module:
    try:
        return parse(text, "")
    except InputError:  # written for a newer Python
        return ast.Module([], [])
