"""Defines functions, classes and enums."""

from __future__ import annotations

import ast
import re
from typing import TYPE_CHECKING

from ....core.model import UNKNOWN, Symbol
from ....knowledge.tables import table
from ..syntax import dotted
from . import lineage
from .binding import default_nodes
from .effects import forget_effects, open_containers
from .lazy import LazyScope, body_of
from .values import (
    MISSING,
    Arguments,
    Class,
    Frame,
    Function,
    FunctionNode,
    Hint,
    Instance,
    Table,
    Value,
    Wrapped,
    is_constant,
    is_vague,
)

if TYPE_CHECKING:
    from .core import Interpreter

_MAX_ANCESTORS = 60  # each look-up of a method passes over them
# Libraries whose decorators pass the arguments on unchanged. Any other may supply its own, as Hydra's and click's do.
_TRANSPARENT = ("builtins.", "functools.", "torch.", "abc.", "typing.", "contextlib.")
_FOLLOWED = frozenset(["cache", "cached_property", "classmethod", "dataclass", "lru_cache", "property", "staticmethod"])
_HARMLESS = frozenset(table("link")["transparent"].split()) - _FOLLOWED
_PLAIN_METACLASSES = (Symbol("abc.ABCMeta"), Symbol("builtins.type"), Symbol("enum.EnumMeta"), Symbol("enum.EnumType"))


def is_harmless(decorator: ast.expr, frame: Frame) -> bool:
    """Whether it is a library's decorator that changes nothing but the documentation, or the like."""
    spelt = dotted(decorator.func if isinstance(decorator, ast.Call) else decorator) or ""
    return not frame.module.in_project and spelt.rpartition(".")[2] in _HARMLESS


def make_function(it: Interpreter, node: FunctionNode, frame: Frame) -> Function:
    function = Function(node, frame)
    if frame.module.in_project or frame.function:
        function.defaults = {name: it.evaluate(default, frame) for name, default in default_nodes(node).items()}
    owner = frame.names.get("__class__") if frame.is_class else None
    function.owner = owner if type(owner) is Class else None  # a proxy's body binds that name itself
    return function


def define_function(it: Interpreter, node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> None:
    if not frame.module.in_project and not frame.function:
        holder = f"{frame.module.name}.{frame.names['__class__'].name}" if frame.is_class else frame.module.name
        if f"{holder}.{node.name}" in it.models:
            it.bind(node.name, Symbol(f"{holder}.{node.name}"), frame)
            return
    function = make_function(it, node, frame)
    if frame.parent is None and frame.module.name == "__main__" and node.decorator_list:
        it.recorder.may_be_called(function)  # a command of click or typer, say
    it.bind(node.name, _decorated(it, node, function, frame), frame)


def _decorated(
    it: Interpreter, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, made: Value, frame: Frame
) -> Value:
    value = made
    for expression in reversed(node.decorator_list):
        if is_harmless(expression, frame):
            continue
        decorator = it.evaluate(expression, frame)
        name = decorator.name if type(decorator) is Symbol else getattr(getattr(decorator, "call", None), "callee", "")
        if name and name not in it.models:
            if ".singledispatch" in name:  # which function it calls is not followed
                return UNKNOWN
            result: Value = value if name.startswith(_TRANSPARENT) else UNKNOWN
        else:
            result = UNKNOWN if is_vague(decorator) else it.apply(decorator, value)
        if not is_vague(result) or not frame.module.in_project:
            value = result
        elif type(made) is Function:  # the project's own code is still read
            made.hidden_arguments = True
        elif it.strict:
            return UNKNOWN
    return value


def define_class(it: Interpreter, node: ast.ClassDef, frame: Frame) -> None:
    bases = [it.evaluate(base.value if isinstance(base, ast.Subscript) else base, frame) for base in node.bases]
    scope = Frame(frame.module, frame)
    cls = Class(node, scope, [base.origin if type(base) is Hint else base for base in bases])
    scope.is_class, scope.names["__class__"] = True, cls
    cls.lineage = lineage.linearised(cls)
    keywords = {keyword.arg: it.evaluate(keyword.value, frame) for keyword in node.keywords if keyword.arg}
    inherited = (base.metaclass for base in cls.classes if base.metaclass is not None)
    cls.metaclass = keywords.pop("metaclass", next(inherited, None))
    if cls.metaclass in _PLAIN_METACLASSES:
        cls.metaclass = None
    if len(cls.lineage) > _MAX_ANCESTORS:
        cls.lineage = [cls, UNKNOWN]
    if frame.module.in_project or frame.function:
        it.execute(node.body, scope)
    else:
        scope.load = LazyScope(it, scope, body_of(node)).load
        scope.open = _is_added_to(node.name, frame.module.text)
    cls.fields = next((base.fields for base in cls.classes if base.fields is not None), None)
    if _rewrites_classes(cls.metaclass):
        if not frame.module.in_project:
            it.bind(node.name, UNKNOWN, frame)
            return
        cls.lineage.append(UNKNOWN)
        forget_effects(it, cls.metaclass)
        for holder in (cls.metaclass, cls):
            open_containers(it, holder)
    if lineage.ENUMS.intersection(cls.foreign_bases):
        _make_members(cls)
    hook = lineage.find(cls.classes[1:], "__init_subclass__")[0]
    if hook is not MISSING:
        it.call(hook.function if type(hook) is Wrapped else hook, Arguments([cls], keywords))
    it.recorder.defined(cls)
    it.bind(node.name, _decorated(it, node, cls, frame), frame)


def _is_added_to(name: str, text: str) -> bool:
    """Whether its module hands the class to a function that may give it further names, as SWIG's wrappers do."""
    return "setattr(" in text and f"({name}" in text and re.search(rf"\n[\w.]+\({name}[,)]", text) is not None


def _rewrites_classes(metaclass: Value) -> bool:
    if type(metaclass) is not Class:
        return metaclass is not None
    hooks = ("__new__", "__init__", "__call__", "__getattribute__")
    return any(lineage.find(metaclass.classes, name)[0] is not MISSING for name in hooks)


def _make_members(cls: Class) -> None:
    cls.members = Table()
    mixed = any(name.endswith((".str", ".int", ".StrEnum", ".IntEnum")) for name in cls.foreign_bases)
    custom = any(lineage.find(cls.classes, name)[0] is not MISSING for name in ("__new__", "__init__"))
    names = [name for statement in body_of(cls.node).statements for name in statement.bound()]
    for name in dict.fromkeys(name for name in names if not name.startswith("_")):
        value = cls.scope.get(name)
        if value is MISSING or type(value) in (Function, Wrapped):
            continue
        value = UNKNOWN if custom or is_vague(value) else value
        twins = (item for item in cls.members.values() if is_constant(value) and item.attributes["value"] == value)
        member = next(twins, None) or Instance(
            cls, attributes={"name": name, "_name_": name, "value": value, "_value_": value}
        )
        member.content = value if mixed else MISSING
        cls.members[name] = cls.scope.names[name] = member
