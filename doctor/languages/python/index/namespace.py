"""Which names a module has, and where each of them is really defined."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from ....core.names import prefixes_of
from ....knowledge.tables import table
from . import terms
from .outline import Outline
from .terms import GLOBAL, OPAQUE, Term
from .tree import Tree

_MAX_HOPS = 20


class Binding(NamedTuple):
    module: str
    name: str
    term: Term
    lazy: bool = False  # using it imports the module that `term` names,
    guard: tuple[Term, ...] = ()  # if these hold


class Namespace:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._bindings: dict[tuple[str, str], Binding | None] = {}
        self._indexes: dict[str, dict[str, str]] = {}

    def binding(self, module: str, name: str) -> Binding | None:
        """None when the module certainly lacks the name. The term is OPAQUE when it may or may not have it."""
        key = (module, name)
        if key not in self._bindings:
            self._bindings[key] = None  # star imports may go round in a circle
            self._bindings[key] = self._look_up(module, name)
        return self._bindings[key]

    def _look_up(self, module: str, name: str) -> Binding | None:
        outline, vague = self.tree.outline(module), Binding(module, name, OPAQUE)
        if outline is None or (name.startswith("_" if outline.lazy else "__") and name not in outline.names):
            return vague
        if name in outline.names:
            return Binding(module, name, outline.names[name])
        if name in outline.typed:
            guard, origin = outline.typed[name]
            return Binding(module, name, (GLOBAL, origin), True, guard) if outline.lazy else vague
        home, dynamics = self._guess(module, outline, name), self.tree.dynamics(module)
        if not home and name not in dynamics.words:  # what its own table lists is not worth a scan
            home = self._index(module, outline).get(name)
        if home:
            return Binding(module, name, (GLOBAL, f"{home}.{name}"), True, _guard_of(home))
        stubs = table("link")["closed"].get(module)
        starred = [self.binding(star, name) for star in self._stars(outline)]
        if sure := next((found for found in reversed(starred) if found and found.term != OPAQUE), None):
            return Binding(module, name, (GLOBAL, f"{sure.module}.{name}"), outline.lazy)
        if any(self.tree.find(f"{star}.{name}") for star in self._stars(outline)):
            return vague  # a star also brings the submodules that its package has imported
        if name in dynamics.words or self._is_vague(module, name):
            return vague
        if stubs is None:
            return vague if dynamics.open or any(starred) or self._may_declare(module, name, False) else None
        written = (self.tree.outline(found.module) for found in starred if found)
        listed = any(self._may_declare(stub, name, True) for stub in stubs)
        return vague if listed or any(source and name in source.names for source in written) else None

    def origin(self, binding: Binding) -> str | None:
        """Returns the dotted name that a binding only passes on."""
        return binding.term[1] if binding.term[0] == GLOBAL else None

    def _is_vague(self, module: str, name: str) -> bool:
        if witness := table("link")["vague_beside"].get(f"{module}.{name}"):
            return self.tree.find(witness) is not None
        return any(fnmatchcase(name, pattern) for pattern in table("link")["vague"].get(module, ()))

    def _may_declare(self, module: str, name: str, without_stub: bool) -> bool:
        declared = self.tree.declared(module)
        return without_stub if declared is None else name in declared

    def _stars(self, outline: Outline) -> list[str]:
        """A lazy module's dummy objects only repeat its real names, and an index stands for its other stars."""
        indexed = table("link")["indexed"]["marker"] in outline.names
        return [star for star in outline.stars if not (outline.lazy and (indexed or ".dumm" in star))]

    def _guess(self, module: str, outline: Outline, name: str) -> str | None:
        """`BertModel` is likely to be in `bert`, or else in `auto`, which saves scanning thousands of files."""
        entry = table("link")["indexed"]
        package = entry["packages"].get(module) if entry["marker"] in outline.names else None
        if not package or module in self._indexes:
            return None
        likely = [child for child in self.tree.children(package) if name.lower().startswith(child.replace("_", ""))]
        for child in [*likely, entry["general"]]:
            inner = self.tree.outline(f"{package}.{child}")
            if inner and (origin := self._index(f"{package}.{child}", inner).get(name)):
                return origin
        return None

    def _index(self, module: str, outline: Outline) -> dict[str, str]:
        """What a lazy module finds by scanning the files below it."""
        if module not in self._indexes:
            found, entry = self.tree.find(module), table("link")["indexed"]
            package = entry["packages"].get(module, module)
            self._indexes[module] = {}
            if found and found.source and outline.lazy and entry["marker"] in outline.names:
                self._indexes[module] = self.tree.remember(
                    module, found.source, "index", lambda: dict(self.tree.exports(package))
                )
        return self._indexes[module]

    def names(self, module: str) -> list[str]:
        outline = self.tree.outline(module)
        if outline is None:
            return self.tree.children(module)
        starred = [name for star in self._stars(outline) if (inner := self.tree.outline(star)) for name in inner.names]
        indexed = self._index(module, outline)
        lazy = outline.typed if outline.lazy else ()
        return list(dict.fromkeys([*outline.names, *lazy, *starred, *indexed, *self.tree.children(module)]))

    def is_rebound(self, submodule: str) -> bool:
        """Whether the package binds its submodule's name to something else, as `from .load import load` does."""
        package, _, name = submodule.rpartition(".")
        outline = self.tree.outline(package)
        return outline is not None and outline.names.get(name, (GLOBAL, submodule)) != (GLOBAL, submodule)

    def trail(self, dotted: str) -> Iterator[tuple[str, Binding | None, list[str]]]:
        """Follows a name through modules and re-exports. Each stop is a module, what it binds, and the parts left.

        The last stop has the definition, or no binding: then the name is that module, or with parts left is missing.
        """
        module, *parts = dotted.split(".")
        for _ in range(_MAX_HOPS):
            if not parts or not self.tree.find(module):
                yield module, None if self.tree.find(module) else Binding(module, "", OPAQUE), parts
                return
            name, child = parts[0], f"{module}.{parts[0]}"
            rebound = self.is_rebound(child)
            if self.tree.find(child) and not (rebound and len(parts) == 1):
                if rebound:
                    yield module, Binding(module, name, OPAQUE), parts[1:]
                    return
                module, parts = child, parts[1:]
                continue
            binding = self.binding(module, name)
            yield module, binding, parts[1:] if binding else parts
            if not binding or binding.term[0] != GLOBAL:
                return
            module, *parts = ".".join([binding.term[1], *parts[1:]]).split(".")
        yield module, Binding(module, "", OPAQUE), parts

    def definition(self, dotted: str) -> tuple[Binding, list[str]]:
        """Where a name is defined, and the attributes of that which are still to be taken."""
        *_, (module, binding, rest) = self.trail(dotted)
        return binding or Binding(module, "", OPAQUE if rest else (GLOBAL, module)), rest

    def lacks(self, dotted: str, module: bool) -> str | None:
        parts, prefixes = dotted.split("."), prefixes_of(dotted)
        missing = next((index for index, prefix in enumerate(prefixes) if not self.tree.find(prefix)), None)
        if not missing:
            return None
        if module:
            return prefixes[missing] if self._has_only_its_files(prefixes[missing - 1], parts[missing]) else None
        # A re-export whose origin is missing is reported where it stands, so only the name as written counts here.
        holder, binding, rest = next(self.trail(dotted))
        return f"{holder}.{rest[0]}" if rest and not binding else None

    def _has_only_its_files(self, package: str, name: str) -> bool:
        """Only a plain package's folder says all: other modules, and plug-ins, may register submodules of their own."""
        found, outline = self.tree.find(package), self.tree.outline(package)
        if not found or not outline or name in outline.names or name in outline.patches:
            return False
        if not found.folders:  # a package that has become a single file, unless it poses as one
            return bool(found.source) and not re.search(
                r"sys\.modules|__path__|meta_path", self.tree.text(found.source)
            )
        plugged = (
            name in table("link")["vague"].get(package, ()) or f"{package}.{name}" in table("link")["vague_beside"]
        )
        dynamics = self.tree.dynamics(package)
        return not dynamics.open or (package in table("link")["closed"] and not plugged and name not in dynamics.words)


def _guard_of(module: str) -> tuple[Term, ...]:
    """Under which condition an indexed name is the real thing, not a placeholder. The first pattern to match says."""
    guards, file = table("link")["indexed"]["guards"], module.rpartition(".")[2]
    guard = next((text for pattern, text in guards.items() if fnmatchcase(file, pattern)), "?")
    if not guard:
        return ()
    return (OPAQUE,) if guard == "?" else (terms.call(guard),)
