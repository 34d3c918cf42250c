"""Decides a library's own guards, such as `is_torch_available()`, by evaluating their terms.

Every question about the environment goes to an oracle. Whatever is not modelled here is unknown.
"""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from ....core.conditions import Oracle
from ....core.model import UNKNOWN
from ....core.versions import parse_version
from ....knowledge.libraries import package_of
from ....knowledge.tables import table
from ..interpreter.operators import ORDERINGS
from . import terms
from .namespace import Namespace
from .terms import Term

AVAILABLE = "_is_package_available"
_MAX_DEPTH = 12
_OPERATORS = {"<": "Lt", "<=": "LtE", ">": "Gt", ">=": "GtE", "==": "Eq", "!=": "NotEq"}
_OPERATOR_FUNCTIONS = {"lt": "Lt", "le": "LtE", "gt": "Gt", "ge": "GtE", "eq": "Eq", "ne": "NotEq"}
_MIRRORED = {"Lt": "Gt", "LtE": "GtE", "Gt": "Lt", "GtE": "LtE", "Eq": "Eq", "NotEq": "NotEq"}
# Each comparison as an atom's operator, and whether the atom is negated.
_ATOMS = {
    "GtE": (">=", False),
    "Lt": (">=", True),
    "Gt": (">", False),
    "LtE": (">", True),
    "Eq": ("==", False),
    "NotEq": ("==", True),
}
_PLATFORMS = {
    "win32": "windows",
    "nt": "windows",
    "Windows": "windows",
    "darwin": "macos",
    "Darwin": "macos",
    "linux": "linux",
    "Linux": "linux",
}
_PARSERS = ("version.parse", "version.Version", ".LooseVersion")
_VERSION_GETTERS = ("importlib.metadata.version", "importlib_metadata.version")


class Installed(NamedTuple):
    """The version of a package, whatever it is."""

    package: str


class Parsed(NamedTuple):
    text: str


class Named(NamedTuple):
    """A function or module, by the name that the library knows it by."""

    name: str


PLATFORM = Named("sys.platform")


def truth(value: object) -> bool | None:
    return None if value is UNKNOWN or isinstance(value, Named) else bool(value)


class Guards:
    """`patched` says that some library replaces the helper `AVAILABLE`, whose pairs then may not all be true."""

    def __init__(
        self, namespace: Namespace, oracle: Oracle, variables: Mapping[str, str], patched: bool = False
    ) -> None:
        self.namespace, self.oracle, self.variables, self.patched = namespace, oracle, variables, patched
        self.depth = 0

    def holds(self, term: Term) -> bool | None:
        return truth(self.value(term, {}))

    def value(self, term: Term, local: Mapping[str, object]) -> Any:
        kind = term[0]
        if kind == terms.CONST:
            return term[1]
        if kind == terms.PARAMETER:
            return local.get(term[1], UNKNOWN)
        if kind == terms.GLOBAL:
            return self._global(term[1])
        if kind in (terms.AND, terms.OR):
            return self._logic(term[1:], kind == terms.OR, local)
        if kind == terms.IF:
            return self._choice(term, local)
        if kind == terms.CALL:
            return self._call(term, local)
        parts = [self.value(part, local) if isinstance(part, tuple) else part for part in term[1:]]
        if kind == terms.LIST:
            return tuple(parts)
        if not parts or any(part is UNKNOWN for part in parts):
            return UNKNOWN
        if kind == terms.NOT:
            return UNKNOWN if truth(parts[0]) is None else not parts[0]
        if kind == terms.COMPARE:
            return self._compare(*parts)
        if kind == terms.ATTRIBUTE and isinstance(parts[0], Named):  # of a module that was imported under a condition
            return self._deeper((terms.GLOBAL, f"{parts[0].name}.{parts[1]}"), {})
        return _part(*parts) if kind in (terms.ATTRIBUTE, terms.ITEM) else UNKNOWN

    def _choice(self, term: Term, local: Mapping[str, object]) -> object:
        test = truth(self.value(term[1], local))
        if test is not None:
            return self.value(term[2 if test else 3], local)
        one = self.value(term[2], local)
        return one if isinstance(one, bool) and self.value(term[3], local) is one else UNKNOWN

    def _logic(self, operands: tuple[Term, ...], decisive: bool, local: Mapping[str, object]) -> object:
        value, undecided = None, False
        for operand in operands:
            value = self.value(operand, local)
            if truth(value) is decisive:
                return decisive if undecided else value
            undecided |= truth(value) is None
        return UNKNOWN if undecided else value

    def _global(self, name: str) -> object:
        top, _, rest = name.partition(".")
        if rest == "__version__":
            return Installed(package_of(top))
        if name in ("sys.version_info", "sys.platform", "os.name"):
            return Installed("python") if rest == "version_info" else PLATFORM
        if name.startswith("<") or not self.namespace.tree.owner(name) or top == "packaging":
            return Named(name)
        binding, attributes = self.namespace.definition(name)
        if binding.term[0] in (terms.FUNCTION, terms.CLASS, terms.GLOBAL):
            return Named(".".join(filter(None, [binding.module, binding.name, *attributes])))
        if binding.term == terms.OPAQUE and not self.namespace.tree.owner(binding.module):
            return Named(".".join(filter(None, [binding.module, binding.name, *attributes])))
        value = self._deeper(binding.term, {})
        for attribute in attributes:
            value = _part(value, attribute)
        return value

    def _deeper(self, term: Term, local: Mapping[str, object]) -> object:
        self.depth += 1
        value = self.value(term, local) if self.depth < _MAX_DEPTH else UNKNOWN
        self.depth -= 1
        return value

    def _call(self, term: Term, local: Mapping[str, object]) -> object:
        function = self.value(term[1], local)
        if function is UNKNOWN:
            return UNKNOWN
        args = [self.value(arg, local) for arg in term[2]]
        keywords = {name: self.value(arg, local) for name, arg in term[3]}
        if callable(function):
            with contextlib.suppress(TypeError, ValueError):
                return UNKNOWN if keywords or any(arg is UNKNOWN for arg in args) else function(*args)
        if not isinstance(function, Named):
            return UNKNOWN
        result = self._standard(function.name, args)
        if result is NotImplemented:
            result = self._helper(function.name, args, keywords)
        return self._run(function.name, args, keywords) if result is NotImplemented else result

    def _ask(self, atom: str, negated: bool = False) -> object:
        answer = self.oracle(atom)
        return UNKNOWN if answer is None else answer != negated

    def _importable(self, module: object) -> object:
        if not isinstance(module, str):
            return UNKNOWN
        answer = self._ask(f"import:{module.partition('.')[0]}")
        return UNKNOWN if answer is True and "." in module else answer

    def _standard(self, name: str, args: list[Any]) -> object:
        first = args[0] if args else UNKNOWN
        if name.endswith(_PARSERS):
            return (
                Parsed(first)
                if isinstance(first, str)
                else first
                if isinstance(first, (Installed, Parsed))
                else UNKNOWN
            )
        if name == "importlib.util.find_spec":
            return self._importable(first) is True or (None if self._importable(first) is False else UNKNOWN)
        if name in ("os.getenv", "os.environ.get") and isinstance(first, str):
            return self.variables.get(first, args[1] if args[1:] else None)
        if name in (*_VERSION_GETTERS, "envdoctor.installed") and isinstance(first, str):
            package = canonicalize_name(first)
            return Installed(package) if name in _VERSION_GETTERS else self._ask(package)
        if name == "builtins.bool":
            return UNKNOWN if truth(first) is None else truth(first)
        if name == "builtins.dict" and type(first) is tuple:
            return dict(first)
        return PLATFORM if name == "platform.system" else NotImplemented

    def _helper(self, name: str, args: list[Any], keywords: dict[str, object]) -> object:
        """The helpers that the libraries' guards are built on, which themselves do too much to be evaluated."""
        last, first = name.rpartition(".")[2], args[0] if args else UNKNOWN
        if last in table("link")["false"]:
            return False
        if not isinstance(first, str):
            return NotImplemented
        if last == AVAILABLE:
            return self._package_available(name, first, args[1:], keywords)
        if last in ("_module_available", "module_available", "_package_available", "package_available"):
            return self._importable(first)
        if last == "RequirementCache" and len(args) == 1 and not keywords:
            return self.meets(first)
        if last in ("compare_version", "_compare_version") and len(args) > 2 and isinstance(args[1], Named):
            operator = _OPERATOR_FUNCTIONS.get(args[1].name.rpartition(".")[2], "")
            there = self._importable(first)
            return there if there is not True else self._compare(operator, Installed(package_of(first)), args[2])
        return NotImplemented

    def _package_available(self, name: str, module: str, rest: list[object], keywords: dict[str, object]) -> object:
        """It returns a pair when asked to, and in some libraries and releases always."""
        binding, _ = self.namespace.definition(name)
        function = (
            self.namespace.tree.function_at(binding.module, binding.term) if binding.term[0] == terms.FUNCTION else None
        )
        there = self._importable(module)
        pair = (there, Installed(package_of(module)) if there is True else UNKNOWN)
        if function is None or (self.patched and function.returns_pairs and there is not True):
            return UNKNOWN
        asked = {**dict(zip(function.positional[1:], rest)), **keywords}.get("return_version", False)
        return pair if asked is True or function.returns_pairs else there if asked is False else UNKNOWN

    def meets(self, requirement: str) -> object:
        found = re.fullmatch(r"([\w.-]+) *(?:(>=|<=|==|<|>) *([\w.]+))?", requirement)
        if not found:
            return UNKNOWN
        there = self._ask(canonicalize_name(found[1]))
        if there is not True or not found[2]:
            return there
        return self._compare(_OPERATORS[found[2]], Installed(canonicalize_name(found[1])), found[3])

    def _run(self, name: str, args: list[Any], keywords: dict[str, object]) -> object:
        if name.endswith(".compare_versions") and len(args) == 3 and args[1] in _OPERATORS:
            subject = Installed(canonicalize_name(args[0])) if isinstance(args[0], str) else args[0]
            return self._compare(_OPERATORS[args[1]], subject, args[2])
        if not self.namespace.tree.owner(name):
            return UNKNOWN
        binding, rest = self.namespace.definition(name)
        function = (
            self.namespace.tree.function_at(binding.module, binding.term) if binding.term[0] == terms.FUNCTION else None
        )
        if function is None or rest:
            return UNKNOWN
        local = {**dict(zip(function.positional, args)), **keywords}
        defaults = {key: self._deeper(term, {}) for key, term in function.defaults.items() if key not in local}
        return self._deeper(function.result, {**defaults, **local})

    def _compare(self, operator: str, left: Any, right: Any) -> object:
        if operator in ("Is", "IsNot"):
            singleton = right is None or isinstance(right, bool)
            return (left is right) == (operator == "Is") if singleton and not isinstance(left, Named) else UNKNOWN
        if operator in ("In", "NotIn"):
            plain = type(right) in (tuple, dict) and all(isinstance(item, str) for item in (left, *right))
            return (left in right) == (operator == "In") if plain else UNKNOWN
        if operator not in _ATOMS:
            return UNKNOWN
        if isinstance(right, Installed):
            operator, left, right = _MIRRORED[operator], right, left
        if isinstance(left, Installed):
            bound = _bound(right, left.package)
            return self._ask(f"{left.package}{_ATOMS[operator][0]}{bound}", _ATOMS[operator][1]) if bound else UNKNOWN
        if left == PLATFORM and right in _PLATFORMS and operator in ("Eq", "NotEq"):
            return self._ask(f"os:{_PLATFORMS[right]}", operator == "NotEq")
        plain = type(left) is type(right) and isinstance(left, (str, int))
        compare: Callable[[Any, Any], bool] = ORDERINGS[getattr(ast, operator)]
        return compare(left, right) if plain else UNKNOWN


def _bound(value: object, package: str) -> str | None:
    if package == "python" and type(value) is tuple:
        value = ".".join(map(str, value))
    version = parse_version(value.text if isinstance(value, Parsed) else value if isinstance(value, str) else None)
    return version.base_version if version else None


def _part(owner: Any, key: Any) -> object:
    """An attribute or item. Methods of constants come back as themselves."""
    if isinstance(owner, (Installed, Parsed)):
        return owner if key == "base_version" else UNKNOWN
    if isinstance(owner, str):
        return getattr(owner, key) if key in ("upper", "lower", "strip", "split") else UNKNOWN
    if type(owner) is tuple and key == "union":
        return lambda other: (*owner, *other)
    with contextlib.suppress(LookupError, TypeError):
        return owner[key] if type(owner) in (tuple, dict) else UNKNOWN
    return UNKNOWN
