"""Finds the needs of a run that an environment does not meet."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ...core.model import Environment, Run
from ...core.names import within
from ...core.needs import MODULE, Need
from ...knowledge.history.library import newest
from ...knowledge.libraries import listed, module_of, package_of, twin_of
from ...knowledge.oracle import oracle_for
from ...languages.python.index.guards import AVAILABLE
from ...languages.python.index.installed import Installed
from .mixed import Mixed
from .provider import Provider
from .releases import Releases
from .remembered import RememberedWalk
from .restored import not_restored
from .source import Source
from .starts import Origin, entry_points, script_needs
from .walk import PACKAGE, Break, Walk


class Breaks:
    """Serves any number of runs, reading each library once: from its source in `tree`, or else from the history."""

    def __init__(self, environment: Environment, tree: Installed | None = None) -> None:
        self.environment, self.tree = environment, tree
        self.source: Source | None = None
        if tree and tree.whole:
            remembered = RememberedWalk(tree, self._builds_on_the_stack)
            self.walk: Walk = remembered
            self.source = remembered.source
        elif tree:
            self.source = Source(tree, environment.variables, self._builds_on_the_stack)
            self.walk = self._through(self.source)
        else:
            self.walk = Walk(Releases(environment), oracle_for(environment))
        self.provider = self.walk.provider

    def _through(self, source: Source) -> Walk:
        assert self.tree
        provider: Provider = source if self.tree.whole else Mixed(source, Releases(self.environment))
        return Walk(provider, oracle_for(self.environment, self.tree.importable))

    @cached_property
    def _patched_walk(self) -> Walk:
        """For a run in which a library, such as LLaMA-Factory, replaces the helper on which the others' guards rest."""
        assert self.source
        return self._through(Source(self.source.tree, self.source.variables, self._builds_on_the_stack, patched=True))

    def _builds_on_the_stack(self, name: str) -> bool:
        assert self.tree
        return name in listed("stack") or any(
            line.startswith(("torch", "transformers")) and ";" not in line for line in self.tree.requires(name)
        )

    def starts(self, run: Run) -> dict[Need, Origin]:
        """Returns the script's needs and, where there is no script to read, each library's entry points."""
        needs = script_needs(run, self.provider)
        if not run.code.files:
            for need, origin in entry_points(self.environment, self.provider).items():
                if need.kind == MODULE or self._may_use(run, package_of(need.target.partition(".")[0])):
                    needs.setdefault(need, origin)
        return needs

    def _may_use(self, run: Run, name: str) -> bool:
        """An installed program is taken to use only its own package, and those that this requires or has as extras."""
        entry = self.tree.program(run.launch.program) if self.tree and run.launch.program else None
        own = self.tree.owner(entry[0]) if self.tree and entry else None
        if not self.tree or not own or own in listed("stack"):
            return True
        return any(line.lower().replace("_", "-").startswith(name) for line in self.tree.requires(own))

    def of(self, run: Run, starts: Mapping[Need, Origin] | None = None) -> list[list[Break]]:
        """Returns the breaks grouped by their pair of packages; the script's own also by their kind."""
        overridden = {name for cls in run.code.classes for name in cls.methods if not name.startswith("__")}
        groups: dict[tuple[object, ...], dict[tuple[str, str], Break]] = {}
        needs = self.starts(run) if starts is None else starts
        found = self.walk.breaks(needs, overridden)
        if found and self.source and AVAILABLE in self.source.patches:
            found = self._patched_walk.breaks(needs, overridden)
        modules = {(item.user, item.target) for item in found if item.kind == MODULE}
        for item in not_restored(found, run, self.environment):
            if item.kind != MODULE and (item.user, item.target) in modules:  # a name from a missing module
                continue
            if item.kind == PACKAGE and not self._is_surely_absent(item):
                continue
            key = (item.user, item.provider, None if item.user else item.kind)
            groups.setdefault(key, {}).setdefault((item.target, item.keyword), item)
        return [list(group.values()) for group in groups.values()]

    def _is_surely_absent(self, item: Break) -> bool:
        name, module = item.provider, module_of(item.provider)
        if module.startswith(f"{item.target}.") and not within(item.link.need.target, module):
            return False  # another part of a shared namespace, such as google.colab
        if self.tree and item.user and self.tree.bundles(item.link.need.module, item.target):
            return False
        if self.tree and self.tree.whole:
            return True
        if self.provider.file(item.link.need.module) != item.link.need.module and not self.environment.all_packages:
            return False  # a fetched library got what it needs from its installer, whatever a paste leaves out
        # A listing names packages and not modules, and some modules are shipped under several names.
        others = (other for other in self.environment.packages if module_of(other) == module or other == twin_of(name))
        return name in newest()["versions"] and name != "setuptools" and not any(others)
