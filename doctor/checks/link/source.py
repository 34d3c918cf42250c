"""The provider that reads the libraries' own source."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from packaging.utils import canonicalize_name

from ...core.conditions import Clause, Condition, Oracle, ways
from ...core.names import prefixes_of, within
from ...core.needs import ATTRIBUTE, CALL, MODULE, NAME, REQUIRE, Need
from ...knowledge.tables import table
from ...languages.python.index import flow, terms
from ...languages.python.index.callables import Callables, Routine, is_transparent
from ...languages.python.index.flow import Step
from ...languages.python.index.guards import Guards
from ...languages.python.index.namespace import Namespace
from ...languages.python.index.terms import Term
from ...languages.python.index.tree import Tree

_ALWAYS: Clause = ((),)
_PACKAGE = re.compile(r"[\w.-]+")
_SPECIFIER = re.compile(r"(>=|<=|==|!=|<|>) *([\d.]+\d)(?![\w.*])")
_VIOLATIONS = {">=": "!{}>={}", ">": "!{}>{}", "==": "!{}=={}", "<": "{}>={}", "<=": "{}>{}", "!=": "{}=={}"}


class Source:
    """A unit is a module's name or a `Routine`. Only the code of the packages that it `follows` is walked."""

    def __init__(
        self, tree: Tree, variables: Mapping[str, str], follows: Callable[[str], bool], patched: bool = False
    ) -> None:
        self.patched = patched  # as for `Guards`
        self.tree, self.variables, self.follows = tree, variables, lru_cache(maxsize=None)(follows)
        self.namespace = Namespace(tree)
        self.callables = Callables(self.namespace)
        self.owner = lru_cache(maxsize=None)(tree.owner)
        self.patches: set[str] = set()  # names that the modules walked so far may add to others
        self._clauses: dict[Term, Clause] = {}
        self._needs: dict[Hashable, list[Need]] = {}
        self._runs: dict[tuple[str, str, str], list[tuple[Hashable, Condition]]] = {}
        self._missing = lru_cache(maxsize=None)(self.namespace.lacks)

    def lacks(self, dotted: str, module: bool) -> str | None:
        missing = self._missing(dotted, module)
        return None if missing is None or missing.rpartition(".")[2] in self.patches else missing

    def rejects(self, callee: str, keyword: str) -> bool:
        accepted = self.callables.accepted(callee)
        return accepted is not None and keyword not in accepted

    def alternatives(self, target: str, keyword: bool) -> Iterable[str]:
        return self.callables.accepted(target) or () if keyword else self.namespace.names(target.rpartition(".")[0])

    def file(self, module: str) -> str:
        found = self.tree.find(module)
        return found.source if found and found.source else module

    def condition(self, guard: tuple[Term, ...]) -> Condition | None:
        """None for a guard that no environment is known to satisfy."""
        clauses = []
        for term in guard:
            if term not in self._clauses:
                self._clauses[term] = ways(partial(self._holds, term))
            if not self._clauses[term]:
                return None
            if self._clauses[term] != _ALWAYS:
                clauses.append(self._clauses[term])
        return tuple(clauses)

    def _holds(self, term: Term, oracle: Oracle) -> bool | None:
        return Guards(self.namespace, oracle, self.variables, self.patched).holds(term)

    def runs(self, need: Need) -> list[tuple[Hashable, Condition]]:
        owner = self.owner(need.target)
        if need.kind == REQUIRE or not owner or not self.follows(owner):
            return []
        shallow = owner in table("link")["shallow"]
        if need.kind == CALL:
            return [] if shallow else [(need.unit, ())] if need.unit else list(self._routines(need.target))
        key = (need.kind, need.target, need.module if shallow and self.owner(need.module) == owner else "")
        if key not in self._runs:
            self._runs[key] = list(self._loaded_by(*key))
        return self._runs[key]

    def _routines(self, callee: str) -> Iterator[tuple[Hashable, Condition]]:
        """A function may be defined on both sides of an `if`."""
        yield from ((routine, ()) for routine in self.callables.routines(callee))
        binding, rest = self.namespace.definition(callee)
        if binding.term[0] == terms.IF and not rest:
            _, test, yes, no = binding.term
            for guard, term in ((test, yes), (terms.negation(test), no)):
                if term[0] == terms.FUNCTION and (condition := self.condition((guard,))) is not None:
                    yield Routine(binding.module, term), condition

    def _modules(self, target: str, importer: str) -> list[str]:
        """The module and the packages above it. `importer` is given when it is in the same shallow library."""
        if importer:
            inside = any(within(importer, part) and within(target, part) for part in table("link")["outward"])
            return [target] if inside else []
        return prefixes_of(target)

    def _loaded_by(self, kind: str, target: str, importer: str) -> Iterator[tuple[Hashable, Condition]]:
        """`from package import name` imports a submodule of that name, or whatever a lazy module keeps it in."""
        if kind == MODULE or (kind == NAME and self.tree.find(target) and not self.namespace.is_rebound(target)):
            yield from ((module, ()) for module in self._modules(target, importer))
        holder = self.tree.find(target.rpartition(".")[0])
        if kind == MODULE or (holder and not holder.folders):  # only a package is ever lazy
            return
        top = self.tree.outline(target.partition(".")[0])
        if not top or not top.lazy:
            return
        condition: Condition = ()
        for _, binding, _ in self.namespace.trail(target):
            more = self.condition(binding.guard) if binding and binding.lazy else None
            if not binding or more is None:
                return
            condition += more
            yield from ((module, condition) for module in self._modules(binding.term[1].rpartition(".")[0], ""))

    def needs(self, unit: Hashable) -> list[Need]:
        if unit not in self._needs:
            self._needs[unit] = list(
                self._of_routine(unit) if isinstance(unit, Routine) else self._of_module(str(unit))
            )
        return self._needs[unit]

    def _of_module(self, module: str) -> Iterator[Need]:
        outline = self.tree.outline(module)
        if outline:
            self.patches |= outline.patches
            for need in self._of_steps(outline.steps, module):
                yield need._replace(follow=False) if need.kind == CALL else need
        if module in table("link")["enforcing"]:
            yield from self._enforced(module, table("link")["enforcing"][module])

    def _of_routine(self, routine: Routine) -> Iterator[Need]:
        function = self.callables.outline(routine)
        if not function or not is_transparent(function.decorators):
            return
        for need in self._of_steps(function.steps, routine.module):
            receiver, _, name = need.target.partition(".")
            if receiver not in (flow.SELF, flow.SUPER):
                yield need
            elif routine.cls and "." not in name:
                start = routine.position + 1 if receiver == flow.SUPER else 0
                lineage, method = self.callables.lineage(routine.cls), self.callables.method(routine.cls, name, start)
                if method and (name == "__init__" or method.name == name):
                    holder = lineage[start if name == "__init__" else method.position].name
                    yield need._replace(target=holder if name == "__init__" else f"{holder}.{name}", unit=method)
                elif (
                    receiver == flow.SUPER
                    and name == "__init__"
                    and (base := self.callables.foreign_base(routine.cls, start))
                ):
                    yield need._replace(target=base, follow=False)

    def _of_steps(self, steps: tuple[Step, ...], module: str) -> Iterator[Need]:
        for kind, line, guard, target, detail in steps:
            condition = self.condition(guard) if guard else ()
            if condition is None:
                continue
            if kind == flow.IMPORT:
                yield Need(MODULE, target, (), line, condition, module)
                if detail and not self._is_own_file(target, module):
                    yield from [Need(NAME, f"{target}.{name}", (), line, condition, module) for name in detail]
            elif kind == flow.DEMAND:
                listed = target.endswith(".dep_version_check")
                text = self._declared(target, detail[0]) if listed else detail[0]
                yield from _demand(text, line, condition, module)
            elif kind != flow.RAISE:
                yield Need(CALL if kind == flow.CALL else ATTRIBUTE, target, detail, line, condition, module)
            elif condition:
                yield Need(REQUIRE, "", (), line, condition, module)

    def _is_own_file(self, target: str, module: str) -> bool:
        """A library's own names are not checked, and taking one from a plain module runs nothing more."""
        found = self.tree.find(target) if within(target, module.partition(".")[0]) else None
        return found is not None and not found.folders

    def _constant(self, name: str) -> object:
        return Guards(self.namespace, lambda _atom: None, self.variables).value((terms.GLOBAL, name), {})

    def _declared(self, library: str, package: str) -> str:
        """The requirement on a package in a library's own table of them."""
        requirements = self._constant(f"{library.partition('.')[0]}.{table('link')['requirements']}")
        return str(requirements.get(package, "")) if isinstance(requirements, dict) else ""

    def _enforced(self, module: str, entry: Mapping[str, Any]) -> Iterator[Need]:
        packages = self._constant(entry["packages"])
        for name in packages if type(packages) is tuple else entry["fallback"]:
            guard = self.condition((terms.call(entry["guards"][name]),)) if name in entry["guards"] else ()
            if guard is not None:
                yield from _demand(self._declared(module, name), None, guard, module)


def _demand(text: str, line: int | None, condition: Condition, module: str) -> Iterator[Need]:
    """A need whose condition holds where the requirement is violated."""
    name = _PACKAGE.match(text)
    if name and name[0] != "python" and ";" not in text:
        package, bounds = canonicalize_name(name[0]), text[name.end() :]
        violations = tuple(
            (package, _VIOLATIONS[sign].format(package, bound)) for sign, bound in _SPECIFIER.findall(bounds)
        )
        if violations:
            yield Need(REQUIRE, package + bounds, (), line, (*condition, violations), module)
