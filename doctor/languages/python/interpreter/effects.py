"""What the project's own code may change, apart from its arguments, when it runs without being followed."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ....core.model import UNKNOWN
from .values import MISSING, Bound, Class, Frame, Function, Instance, Items, Module, Table, Value, Wrapped, content

if TYPE_CHECKING:
    from .core import Interpreter

_MAX_DEPTH = 3  # of the objects in which a registry may lie
_MAX_FUNCTIONS = 100  # the nearest
_READING = frozenset(["copy", "format", "get", "index", "items", "keys", "values"])


class _Names(NamedTuple):
    used: frozenset[str]
    changed: frozenset[str]  # what they hold may be changed
    rebound: frozenset[str]  # declared global or nonlocal


def forget_effects(it: Interpreter, start: Value) -> None:
    """Makes unknown what a function or class may change around it, itself or through those that it names."""
    functions, seen = list(_functions_of(start)), {id(start)}
    changed: dict[int, Value] = {}
    for function in islice(functions, _MAX_FUNCTIONS):
        names = _names_in(function.node)
        it.spend(1 + len(names.used))
        for name in names.used:
            scope = _scope_of(name, function.home)
            value = scope.names.get(name, MISSING)
            functions += _functions_of(value) if id(value) not in seen else ()
            seen.add(id(value))
            if name in names.rebound:
                it.heap.store_name(scope, name, UNKNOWN)
            if name in names.changed:
                changed[id(value)] = value
    for value in changed.values():
        it.spend(len(value) // 8 if type(value) in (Table, Items) else 0)
        it.heap.lose(value)
        open_containers(it, value)


def open_registries(it: Interpreter) -> None:
    """Modules of unknown name have been imported, and each may have registered itself anywhere."""
    if it.libraries:
        it.libraries.has_plugins = True
    for module in (it.project.entry, *it.project.modules.values()):
        open_containers(it, module)


def open_containers(it: Interpreter, holder: Value, depth: int = 0) -> None:
    """The dicts and lists in a module, class or object of the project's may now have further items."""
    if type(content(holder)) in (Table, Items):
        it.heap.open(content(holder))
    inner: list[Value] = []
    if type(holder) is Instance and holder.cls:
        inner = list(holder.attributes.values())
    elif type(holder) is Class:
        inner = [item for cls in holder.classes if cls.scope.module.in_project for item in cls.scope.names.values()]
    elif type(holder) is Module and not depth:
        inner = list(holder.scope.names.values())
    it.spend(len(inner) // 8)
    for value in inner if depth < _MAX_DEPTH else ():
        if value is not holder:
            open_containers(it, value, depth + 1)


def _functions_of(value: Value) -> Iterator[Function]:
    if type(value) in (Bound, Wrapped):
        yield from _functions_of(value.function)
    elif type(value) is Function and value.home.module.in_project:
        yield value
    elif type(value) in (Class, Instance):
        cls = value if type(value) is Class else value.cls
        members = (item for base in (cls.classes if cls else ()) for item in base.scope.names.values())
        yield from (
            function for item in members if type(item) in (Function, Wrapped) for function in _functions_of(item)
        )


def _scope_of(name: str, scope: Frame) -> Frame:
    while scope.parent and (scope.is_class or name not in scope.names):
        scope = scope.parent
    return scope


@lru_cache(maxsize=4096)
def _names_in(function: ast.AST) -> _Names:
    nodes = list(ast.walk(function))
    rebound = {name for node in nodes if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names}
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    used = {node.id for node in nodes if isinstance(node, ast.Name)} - own | rebound
    changed = {_root(target) for node in nodes for target in _changed_by(node)}
    return _Names(frozenset(used), frozenset(changed), frozenset(rebound))


def _changed_by(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
        yield node
    elif isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute) and node.func.attr not in _READING:
            yield node.func
        if _root(node.func) == "setattr" or not hasattr(builtins, _root(node.func)):
            yield from (item for item in node.args if isinstance(item, ast.Name))


def _root(node: ast.expr) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""
