"""One library's history. A set of its releases is an int with one bit for each, oldest first."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count, takewhile
from typing import Any

from ...core.documents import parse_toml
from ...core.files import read_text
from ...core.model import Environment, Package
from ...core.needs import Need
from ...core.versions import Match, Range, parse_version, release
from ..tables import matrix_path, table
from .format import decode_need, read_ranges, write_ranges


@lru_cache(maxsize=None)
def newest() -> dict[str, Any]:
    """The history's `date`, the newest of each library's `versions`, and the `neighbours` whose source it lacks."""
    path = matrix_path("history", "newest.toml")
    return parse_toml(read_text(path), path)


@lru_cache(maxsize=None)
def history_of(name: str) -> History | None:
    known = name in newest()["versions"] or name in newest()["neighbours"].split()
    return History(name, read_text(matrix_path("history", f"{name}.tsv"))) if known else None


def numbers_in(releases: int) -> list[int]:
    return [number for number in range(releases.bit_length()) if releases >> number & 1]


class History:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.days: dict[str, str] = {}
        self._lines: dict[tuple[str, str], list[list[str]]] = {}
        for line in text.splitlines()[1:]:
            kind, ranges, subject, *items = line.split("\t")
            if kind == "release":
                self.days[ranges] = subject
            else:
                self._lines.setdefault((kind, subject), []).append([ranges, *items])
        self.versions = list(self.days)
        self.numbers = {version: number for number, version in enumerate(self.versions)}
        self.everything = (1 << len(self.versions)) - 1
        self._facts: dict[tuple[str, str], dict[str, int]] = {}
        self._satisfying: dict[str, int] = {}
        self._positions: dict[tuple[str | None, bool], int] = {}
        self._likes: dict[str, list[str]] | None = None

    def facts(self, kind: str, subject: str = "") -> dict[str, int]:
        """Each item with the releases for which it holds."""
        key = (kind, subject)
        if key not in self._facts:
            lines = [(read_ranges(self.numbers, ranges), items) for ranges, *items in self._lines.get(key, ())]
            self._facts[key] = {item: releases for releases, items in lines for item in items}
        return self._facts[key]

    def subjects(self, kind: str) -> list[str]:
        return [subject for other, subject in self._lines if other == kind]

    def holding(self, kind: str, at: int, subject: str = "") -> list[str]:
        """The items that hold for all the releases `at`."""
        return [item for item, releases in self.facts(kind, subject).items() if releases & at == at]

    def position(self, package: Package) -> int:
        """The releases that an installed version may be like; none when it lies outside the history."""
        if not package.version and package.release:  # a range, which must lie within what is known
            first, last = release(self.versions[0]), release(self.versions[-1])
            return self.satisfying(package.allowed) if Range(first, last).match(package.release) is Match.YES else 0
        key = (package.version, package.approximate)
        if key not in self._positions:
            self._positions[key] = self._locate(package)
        return self._positions[key]

    def _locate(self, package: Package) -> int:
        version, stated = parse_version(package.version), release(package.version, package.approximate)
        if not version or not stated:
            return 0
        if version.public in self.numbers and not package.approximate:
            return 1 << self.numbers[version.public]
        signs = [stated.compare(known) for known in map(release, self.versions) if known]
        same = sum(1 << number for number, sign in enumerate(signs) if 0 in sign)
        if not stated.prerelease:
            return same
        # A development version lies somewhere between the release before it and its own.
        after = next((number for number, sign in enumerate(signs) if sign != {1}), 0)
        return same | (3 << after - 1) if after else 0

    def ranges(self, releases: int) -> str:
        return write_ranges(self.versions, numbers_in(releases))

    def nearest_run(self, releases: int, at: int) -> int:
        """The unbroken run of `releases` that comes next after `at`, or else the last one before it."""
        numbers = numbers_in(releases)
        start = next((number for number in numbers if 1 << number > at), numbers[-1])
        step = 1 if 1 << start > at else -1
        return sum(
            1 << number for number in takewhile(lambda other: other >= 0 and releases >> other & 1, count(start, step))
        )

    def last_by(self, day: str, numbers: list[int]) -> int:
        """Returns the highest of those releases that was out by that day, or else the lowest."""
        return max((number for number in numbers if self.days[self.versions[number]] <= day), default=numbers[0])

    @property
    def yanked(self) -> int:
        """The releases that their makers have taken back."""
        return self.facts("yanked").get("yes", 0)

    def is_past(self, package: Package) -> bool:
        """Whether its version is newer than any that is known."""
        last = release(self.versions[-1])
        return bool(last and package.release and package.release.compare(last) == {1})

    def last_patch(self, number: int, releases: int) -> int:
        series = self.versions[number].split(".")[:2]
        return max(other for other in numbers_in(releases) if self.versions[other].split(".")[:2] == series)

    def satisfying(self, specifier: str) -> int:
        from packaging.specifiers import SpecifierSet

        if specifier not in self._satisfying:
            wanted = SpecifierSet(specifier)
            self._satisfying[specifier] = sum(
                1 << number for version, number in self.numbers.items() if wanted.contains(version)
            )
        return self._satisfying[specifier]

    def installable(self, environment: Environment) -> int:
        """The releases that are not withdrawn, and that can be installed for its Python and its system."""
        machine = environment.machine
        built = table("torch")["wheels"].get(f"{machine.os} {machine.arch}", "") if self.name == "torch" else ""
        return self._for_python(environment.python) & self.satisfying(built) & ~self.yanked

    def _for_python(self, python: str | None) -> int:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        releases, version = self.everything, release(python)
        if version is None:
            return releases
        full = ".".join(map(str, (*version.numbers, 99)[:3]))  # with the patch unknown, a late one is the likeliest
        for specifier, declaring in self.facts("python").items():
            with suppress(InvalidSpecifier):
                if not SpecifierSet(specifier).contains(full):
                    releases &= ~declaring
        return releases

    def lacking(self, dotted: str, module: bool) -> Iterator[tuple[str, int]]:
        """Each leading part of the name that some releases lack, with those releases."""
        parts = dotted.split(".")
        for depth, name in enumerate(parts):
            parent = ".".join(parts[:depth])
            if releases := self.facts("no-module" if module or not depth else "no-name", parent).get(name):
                yield ".".join(parts[: depth + 1]), releases

    def refusing(self, callee: str, keyword: str) -> int:
        """The releases that do not take a keyword which others do."""
        having = self.facts("field", callee).get(keyword)
        return self.everything & ~having if having else self.facts("no-keyword", callee).get(keyword, 0)

    def needs(self, entry: str) -> Iterator[tuple[Need, int]]:
        """What importing a module or name, or calling `name()`, needs of other packages, and in which releases."""
        if self._likes is None:
            self._likes = {}
            for unit in self.subjects("like"):
                for _, *items in self._lines["like", unit]:
                    for item in items:
                        self._likes.setdefault(item, []).append(unit)
        twins = [(unit, self.facts("like", unit)[entry]) for unit in self._likes.get(entry, ())]
        for unit, limit in [(entry, self.everything), *twins]:
            yield from (
                (decode_need(text), releases & limit)
                for text, releases in self.facts("needs", unit).items()
                if releases & limit
            )
