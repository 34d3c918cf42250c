"""Words a group of breaks as one finding: its evidence, its chain of imports and its remedies."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...core.errors import nearest
from ...core.model import Finding, Location, Remedy
from ...core.needs import MODULE, REQUIRE, Need
from ...knowledge.history.library import history_of
from ...knowledge.tables import table
from ..built_in import built_in
from ..pins import requirement_for
from . import cures
from .breaks import Breaks
from .starts import Origin
from .walk import KEYWORD, PACKAGE, Break

_IDS = {
    MODULE: "link-missing-module",
    PACKAGE: "link-missing-package",
    KEYWORD: "link-unknown-argument",
    REQUIRE: "link-enforced-requirement",
}
_SLIP = 0.88  # the likeness of two names that differ by a letter or two
_SHOWN = 4  # missing things in one finding


def link_id(item: Break) -> str:
    return _IDS.get(item.kind, "link-missing-name")


def wanted(item: Break) -> str:
    return f"{item.target}({item.keyword}=)" if item.keyword else item.target


class Wording:
    def __init__(self, breaks: Breaks, starts: Mapping[Need, Origin]) -> None:
        self.environment, self.provider, self.starts = breaks.environment, breaks.provider, starts

    def finding(self, breaks: list[Break]) -> Finding:
        first, shown = breaks[0], breaks[:_SHOWN]
        finding = built_in(link_id(first), user=first.user or "The run", provider=self._missing(first))
        packages = tuple(name for name in (first.user, first.provider) if name)
        installed = [self.environment.packages[name] for name in packages if name in self.environment.packages]
        versions = " with ".join(package.label for package in installed)
        if first.kind == REQUIRE and first.provider not in self.environment.packages:
            versions += f" without {first.provider}"
        found = [versions, *map(self._phrase, shown)]
        if len(breaks) > _SHOWN:
            found.append(f"and {len(breaks) - _SHOWN} more")
        return replace(
            finding,
            packages=packages,
            found=tuple(filter(None, found)),
            via=tuple(self._chain(first)),
            locations=tuple(dict.fromkeys(place for item in shown for place in self._places(item))),
            remedies=tuple(self._remedies(breaks)) or finding.remedies,
        )

    def _missing(self, item: Break) -> str:
        """Returns the package, or the module where the package is there and has lost it, as setuptools has."""
        return item.target if item.kind == PACKAGE and item.provider in self.environment.packages else item.provider

    def _has_file(self, need: Need) -> bool:
        return self.provider.file(need.module) != need.module

    def _places(self, item: Break) -> Iterator[Location]:
        yield from self.starts[item.link.chain[0]].places[-1:]
        if item.user and self._has_file(item.link.need):
            yield Location(self.provider.file(item.link.need.module), item.link.need.line)

    def _short(self, need: Need) -> str:
        """Returns a library's file from its package on. The history knows only the module."""
        if not self._has_file(need):
            return need.module
        parts = self.provider.file(need.module).replace(os.sep, "/").split("/")
        depth = need.module.count(".") + (2 if parts[-1] == "__init__.py" else 1)
        return str(Location("/".join(parts[-depth:]), need.line))

    def _phrase(self, item: Break) -> str:
        origin = Origin() if item.user else self.starts.get(item.link.need, Origin())
        where = ""
        if item.user:
            where = f" at {self._short(item.link.need)}"
        elif origin.typed:
            where = " on the command line"
        elif origin.places:
            where = f" at {origin.places[-1]}"
        if item.kind == KEYWORD:
            return f"{item.target.rpartition('.')[2]}() does not take {origin.spelling or item.keyword}{where}"
        return f"it demands {item.target}{where}" if item.kind == REQUIRE else f"no {item.target}, used{where}"

    def _chain(self, item: Break) -> Iterator[str]:
        first, *rest = item.link.chain
        places = self.starts[first].places
        if first.module:  # it stands in a library's function
            yield from map(str, places)
            yield from dict.fromkeys(self._short(need) for need in (first, *rest))
        elif rest or places[1:]:
            yield from map(str, places) if places else [f"import {first.target}"]
            yield from dict.fromkeys(self._short(need) for need in rest if self._has_file(need) or need is rest[-1])

    def _remedies(self, breaks: list[Break]) -> Iterator[Remedy]:
        first = breaks[0]
        # Another release of the user is no answer to a package that only has to be installed.
        wanting = first.kind in (REQUIRE, PACKAGE) and self.environment.installed(first.provider) is False
        ranges = [] if wanting else cures.remedies(breaks, self.environment)
        edits = []
        if not first.user and first.kind != PACKAGE:
            edits.append(Remedy(" ".join(self._advice(item) for item in breaks[: 3 * _SHOWN])))
        if not any(remedy.install[0].startswith(first.provider) for remedy in ranges):
            needed = first.target if first.kind == REQUIRE else None
            if first.kind == PACKAGE and first.provider not in self.environment.packages:
                needed = requirement_for(first.target, self.environment)
                needed = cures.last_offering(first.provider, breaks) if needed == first.provider else needed
            ranges = [Remedy(install=(needed,)), *ranges] if needed else ranges
        comes_later = any(cured > at for _, at, cured in cures.cures(breaks, self.environment))
        yield from (*ranges, *edits) if comes_later else (*edits, *ranges)

    def _advice(self, item: Break) -> str:
        """A name with a close spelling is offered only for a slip: one that no release has ever had."""
        if renamed := table("link")["renamed"].get(wanted(item)):
            return f"Replace {item.name} with {renamed}."
        history = history_of(item.provider)
        recorded = history and cures.offering(history, [item]) != history.everything
        others = () if recorded else self.provider.alternatives(item.target, item.kind == KEYWORD)
        near = nearest(item.name, others, _SLIP)
        return f"Correct {item.name}: the nearest existing name is {near}." if near else f"Drop or replace {item.name}."
