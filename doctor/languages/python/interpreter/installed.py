"""The installed libraries as the interpreter sees them: each name is resolved when it is first used."""

from __future__ import annotations

import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ....core import looks
from ....core.errors import InputError
from ....core.model import UNKNOWN, Location, Symbol
from ....core.optional_files import read_optional_text
from ....knowledge.oracle import oracle_for
from ....knowledge.tables import table
from ..index.guards import Guards
from ..index.installed import Installed
from ..index.lexing import blank_long_strings
from ..index.namespace import Namespace
from .attributes import optional
from .lazy import LazyScope, split
from .values import MISSING, Class, Function, Module, Value

if TYPE_CHECKING:
    from .core import Interpreter

_MAX_SEARCHED = 300  # files
_NOT_FOLLOWED = frozenset(table("link")["not_followed"].split())


class Libraries:
    """Serves one reading, since it holds the state of the libraries' modules."""

    def __init__(self, tree: Installed, namespace: Namespace) -> None:
        self.tree, self.namespace = tree, namespace
        self.has_plugins = False  # the run imports libraries that may add to others' registries
        self.guards = Guards(namespace, oracle_for(tree.environment, tree.importable), tree.environment.variables)
        self.absent: list[str] = []  # the modules that were looked for and are not installed
        self._modules: dict[str, Module | None] = {}
        self._values: dict[str, Value] = {}

    def follows(self, name: str) -> bool:
        top = name.partition(".")[0]
        return top not in _NOT_FOLLOWED and self.tree.owner(top) is not None

    def module(self, it: Interpreter, name: str) -> Module | None:
        if name not in self._modules:
            found, module = self.tree.find(name) if self.follows(name) else None, None
            if found and found.source:
                self.tree.stamps[found.source] = looks.stamp(found.source)
                try:
                    text = self.tree.text(found.source)
                except InputError:
                    return self._modules.setdefault(name, None)
                module = Module(name, found.source, self.tree.package(name), text=text)
                module.in_project = False
                module.scope.names.update(__name__=name, __file__=found.source, __package__=module.package)
                module.scope.load = _with_stars(it, self, module, LazyScope(it, module.scope, split(text)))
            self._modules[name] = module
        return self._modules[name]

    def locate(self, module: Module, line: int | None) -> tuple[str | None, Location]:
        """Returns the package that a line belongs to, and its place from that package's folder on."""
        if module.in_project:
            return None, Location(module.path, line)
        depth = module.name.count(".") + (2 if module.package == module.name else 1)
        return self.tree.owner(module.name), Location("/".join(Path(module.path).parts[-depth:]), line)

    def may_call(self, module: Module, name: str) -> bool:
        """Whether the library itself may use one of its functions. A class's methods, and a large library, may."""
        uses, top = re.compile(rf"(?<!def )\b{name}\(|@[\w.]*\b{name}\b"), module.name.partition(".")[0]
        own = blank_long_strings(module.text).replace(f"\n@{name}", "\n")  # those decorators have been run
        if f"\ndef {name}(" not in module.text or uses.search(own):
            return True
        files = list(islice(self.tree.sources_of(top), _MAX_SEARCHED))
        texts = (read_optional_text(path) for path in files if path != module.path)
        return len(files) == _MAX_SEARCHED or any(name in text and uses.search(text) for text in texts)

    def resolve(self, it: Interpreter, name: str) -> Value:
        """Returns the value of a dotted name. That of a module, and of what cannot be read, is a Symbol."""
        if name in self._values:
            return self._values[name]
        holder, _, last = name.rpartition(".")
        if last == "__version__" and (package := self.tree.environment.packages.get(self.tree.owner(holder) or "")):
            return package.version if "." not in holder and package.version else UNKNOWN
        if not holder or not self.follows(name) or (self.tree.find(name) and not self.namespace.is_rebound(name)):
            return self._values.setdefault(name, Symbol(name))
        module = self.module(it, holder)
        if module is None:
            if self.tree.find(holder):
                return Symbol(name)
            owner = it.resolve(holder)
            value = Symbol(name) if owner == Symbol(holder) else optional(it, owner, last)
            return UNKNOWN if value is MISSING else value
        self._values[name] = UNKNOWN  # for imports that go round in a circle
        try:
            value = module.scope.get(last)
            if type(value) is Symbol and value.name != name:
                value = it.resolve(value.name)
        finally:
            del self._values[name]
        if value is MISSING:
            return Symbol(name)
        if type(value) in (Function, Class):
            self._values[name] = value
        return value


def _with_stars(it: Interpreter, libraries: Libraries, module: Module, lazy: LazyScope) -> Value:
    """Adds the names that only the index knows: those of a star import, and of a package that imports lazily."""
    asked: set[str] = set()
    indirect = "import *" in module.text or ("TYPE_CHECKING" in module.text and module.package == module.name)

    def load(name: str) -> None:
        if name in asked:
            return
        asked.add(name)
        outline = libraries.tree.outline(module.name) if indirect else None
        if outline and name not in outline.names:
            binding = libraries.namespace.binding(module.name, name)
            origin = binding and libraries.namespace.origin(binding)
            if binding and origin:
                holds = all(map(libraries.guards.holds, binding.guard))
                module.scope.names[name] = Symbol(origin) if holds else UNKNOWN
        else:
            lazy.load(name)

    return load
