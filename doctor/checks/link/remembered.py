"""A walk through a live environment that is not repeated while nothing that it depended on has changed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable
from functools import cached_property

from ...core import looks
from ...core.cache import digest
from ...core.needs import Need
from ...core.watched import Watched
from ...knowledge.oracle import oracle_for
from ...languages.python.index.installed import Installed
from .source import Source
from .walk import Break, Walk

_MAX_WALKS = 2000


class RememberedWalk(Walk):
    """Only a walk that found nothing is remembered, so every finding comes from the source as it is now."""

    def __init__(self, tree: Installed, follows: Callable[[str], bool]) -> None:
        self.tree, self.variables = tree, Watched(tree.environment.variables)
        self.source = Source(tree, self.variables, follows)
        super().__init__(self.source, oracle_for(tree.environment, tree.importable))

    def breaks(self, needs: Iterable[Need], overridden: Collection[str] = ()) -> list[Break]:
        needs = list(needs)
        question = digest(needs, sorted(overridden))
        if question in self._clean:
            return []
        self.source.patches.clear()  # what one script imports says nothing about the next
        found = super().breaks(needs, overridden)
        if not found and not self.tree.unreadable and self.tree.cache.folder:
            self._clean.append(question)
            asked = sorted(self.variables.asked)
            evidence = self.tree.stamps, asked, self._values(asked)
            self.tree.cache.save(*self._slot, (*evidence, self._clean[-_MAX_WALKS:]))
        return found

    def _expand(self, unit: Hashable) -> tuple[list[Need], list[tuple[Need, Hashable]]]:
        if isinstance(unit, str) and (outline := self.tree.outline(unit)):
            self.source.patches |= outline.patches
        return super()._expand(unit)

    @cached_property
    def _clean(self) -> list[str]:
        """The questions that had no break for an answer, if those answers still stand."""
        stamps, asked, values, clean = self.tree.cache.load(*self._slot) or ({}, [], "", [])
        if values != self._values(asked) or not looks.unchanged(stamps):
            return []
        self.tree.stamps.update(stamps)
        self.variables.asked.update(asked)
        return list(clean)

    def _values(self, names: list[str]) -> str:
        """A digest, because a variable may hold a secret."""
        return digest([self.tree.environment.variables.get(name) for name in names])

    @cached_property
    def _slot(self) -> tuple[str, str, str]:
        environment, interpreter = self.tree.environment, self.tree.interpreter
        version = digest(
            sorted((item.name, item.version, item.editable, item.requires) for item in environment.packages.values()),
            (environment.python, environment.machine.os, environment.all_packages),
            (interpreter.path, sorted(interpreter.mapped.items()), sorted(interpreter.builtin_modules)),
        )
        return "walks", interpreter.prefix, version
