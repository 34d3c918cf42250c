"""Models of the built-in functions, and of the standard functions that only compute."""

from __future__ import annotations

import ast
import math
import operator
import os
import re
import shlex
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import combinations
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from packaging.version import Version

from .....core.model import UNKNOWN, Symbol
from .. import attributes, lineage, objects, texts, unread
from ..containers import iterate, make_set, update
from ..errors import Raised, exception
from ..native import compute, make_tuple
from ..operators import is_definite, truth
from ..surroundings import Models
from ..values import (
    MISSING,
    Arguments,
    Bound,
    Class,
    Function,
    Instance,
    Items,
    Super,
    Table,
    Value,
    Wrapped,
    all_true,
    any_true,
    content,
    is_of_project,
    is_vague,
    maybe,
)
from .system import text_of

if TYPE_CHECKING:
    from ..core import Interpreter

MODELS = Models()
_PURE: dict[str, Callable[..., Any]] = {
    **{f"builtins.{function.__name__}": function for function in (int, float, abs, min, max, sum, sorted, range)},
    **{f"math.{name}": getattr(math, name) for name in ("ceil", "floor", "sqrt", "log", "log2", "isfinite", "isnan")},
    **{f"operator.{name}": getattr(operator, name) for name in ("lt", "le", "eq", "ne", "ge", "gt")},
    **{f"os.path.{name}": getattr(os.path, name) for name in ("join", "dirname", "basename", "splitext", "normpath")},
    "os.path.expanduser": os.path.expanduser,
    "os.fspath": os.fspath,
    "datetime.timedelta": timedelta,
    "pathlib.Path": PurePath,
    "packaging.version.parse": Version,
    "packaging.version.Version": Version,
    "re.escape": re.escape,
    "shlex.split": shlex.split,
    "ast.literal_eval": ast.literal_eval,
}


def _pure(function: Callable[..., Any], it: Interpreter, given: Arguments) -> Value:
    if function is Version and not re.fullmatch(
        r"\d+(\.\d+)*((a|b|rc|\.dev|\.post)\d+)*(\+[\w.]+)?", str(given.get(0))
    ):
        it.may_raise()
        return UNKNOWN  # older releases of packaging accept any text
    if function is ast.literal_eval and len(str(given.get(0))) > 1000:  # Python 3.8 complains aloud of deep nesting
        it.may_raise()
        return UNKNOWN
    result = compute(it, function, given)
    if result is UNKNOWN and function in (sorted, min, max) and it.strict and it.frame.module.in_project:
        unread.lose_items(it, given)
    return result


MODELS.update({name: partial(_pure, function) for name, function in _PURE.items()})
MODELS.update(dict.fromkeys(["builtins.print", "warnings.warn", "builtins.object.__init_subclass__"], lambda *_: None))
MODELS.update(
    {
        "builtins.bool": lambda it, given: maybe(truth(it, given.get(0, default=False))),
        "builtins.str": lambda it, given: texts.text(it, given.get(0, default="")) if len(given.args) < 2 else UNKNOWN,
        "builtins.repr": lambda it, given: texts.text(it, given.get(0), quoted=True),
        "builtins.isinstance": lambda _it, given: maybe(lineage.is_instance(given.get(0), given.get(1))),
        "builtins.issubclass": lambda _it, given: maybe(lineage.is_subclass(given.get(0), given.get(1))),
        "builtins.type": lambda _it, given: lineage.type_of(given.get(0)) if len(given.args) == 1 else UNKNOWN,
        "builtins.object": lambda *_: Instance(kind="builtins.object"),
        "builtins.list": lambda it, given: iterate(it, given.get(0, default=())),
        "builtins.staticmethod": lambda _it, given: Wrapped("staticmethod", given.get(0)),
        "builtins.classmethod": lambda _it, given: Wrapped("classmethod", given.get(0)),
        "builtins.property": lambda _it, given: Wrapped("property", given.get(0, "fget"), given.get(1, "fset", None)),
    }
)


@MODELS.add("builtins.property.setter")
def _setter(_it: Interpreter, given: Arguments) -> Value:
    return Wrapped("property", given.args[0].function, given.get(1)) if type(given.get(0)) is Wrapped else UNKNOWN


@MODELS.add("builtins.property.__init__")
def _derived_property(_it: Interpreter, given: Arguments) -> None:
    if type(given.get(0)) is Instance:
        given.args[0].attributes["fget"] = given.get(1, "fget")


@MODELS.add("builtins.tuple")
def _tuple(it: Interpreter, given: Arguments) -> Value:
    items = iterate(it, given.get(0, default=()))
    return UNKNOWN if items.open else make_tuple(items)


@MODELS.add("builtins.set", "builtins.frozenset")
def _set(it: Interpreter, given: Arguments) -> Value:
    return make_set(it, iterate(it, given.get(0, default=())))


@MODELS.add("builtins.dict", "collections.OrderedDict", "types.MappingProxyType")
def _dict(it: Interpreter, given: Arguments) -> Value:
    made = Table()
    update(it, made, given.get(0, default=()) if given.args or given.more_args else ())
    update(it, made, given.keywords)
    return made


@MODELS.add("builtins.dict.fromkeys")
def _from_keys(it: Interpreter, given: Arguments) -> Value:
    keys, made = iterate(it, given.get(0)), Table()
    update(it, made, Items(((key, given.get(1, default=None)) for key in keys), keys.open))
    return made


@MODELS.add("builtins.len")
def _len(it: Interpreter, given: Arguments) -> Value:
    value = given.get(0)
    if (method := it.special(value, "__len__")) is not MISSING:
        return it.apply(method)
    value = content(value)
    if type(value) in (Items, Table):
        return UNKNOWN if value.open or getattr(value, "doubtful", None) else len(value)
    return len(value) if isinstance(value, tuple) else compute(it, len, given)


@MODELS.add("builtins.any")
def _any(it: Interpreter, given: Arguments) -> Value:
    items = iterate(it, given.get(0))
    return maybe(any_true((truth(it, item) for item in items), not items.open))


@MODELS.add("builtins.all")
def _all(it: Interpreter, given: Arguments) -> Value:
    items = iterate(it, given.get(0))
    return maybe(all_true((truth(it, item) for item in items), not items.open))


@MODELS.add("builtins.enumerate")
def _enumerate(it: Interpreter, given: Arguments) -> Value:
    items, start = iterate(it, given.get(0)), given.get(1, "start", 0)
    return Items(enumerate(items, start), items.open, "iterator") if type(start) is int else UNKNOWN


@MODELS.add("builtins.zip")
def _zip(it: Interpreter, given: Arguments) -> Value:
    columns = [iterate(it, value) for value in given.args]
    shares_iterator = any(
        getattr(one, "kind", "") == "iterator" and one is other for one, other in combinations(given.args, 2)
    )
    return (
        UNKNOWN
        if given.more_args or shares_iterator
        else Items(zip(*columns), any(column.open for column in columns), "iterator")
    )


@MODELS.add("builtins.reversed")
def _reversed(it: Interpreter, given: Arguments) -> Value:
    items = iterate(it, given.get(0))
    return UNKNOWN if items.open else Items(reversed(items), kind="iterator")


@MODELS.add("builtins.map")
def _map(it: Interpreter, given: Arguments) -> Value:
    items = iterate(it, given.get(1))
    if len(given.args) != 2 or items.open:
        return NotImplemented
    return Items([it.apply(given.args[0], item) for item in items], kind="iterator")


@MODELS.add("builtins.iter")
def _iter(it: Interpreter, given: Arguments) -> Value:
    items = iterate(it, given.get(0))
    items.kind = "iterator"
    return items


@MODELS.add("builtins.next")
def _next(it: Interpreter, given: Arguments) -> Value:
    items = given.get(0)
    if type(items) is Items and it.heap.is_exact(items) and (items or (not items.open and given.args[1:])):
        return items.pop(0) if items else given.args[1]
    it.heap.forget(items.attributes if is_of_project(items) else items)
    text_of(items)  # a file has moved on
    it.may_raise()
    return UNKNOWN


@MODELS.add("builtins.callable")
def _callable(it: Interpreter, given: Arguments) -> Value:
    value = given.get(0)
    if type(value) in (Function, Bound, Class, Wrapped) or lineage.real_type(value):
        return True
    if type(value) is Instance and value.cls:
        method = it.special(value, "__call__")
        return UNKNOWN if method is UNKNOWN else method is not MISSING
    return False if lineage.python_type(value) else UNKNOWN


@MODELS.add("builtins.getattr")
def _getattr(it: Interpreter, given: Arguments) -> Value:
    owner, name = given.get(0), content(given.get(1))
    if not isinstance(name, str):
        it.may_raise()
        if type(owner) in (Table, Items):  # the attribute is a method, which may change it
            it.heap.lose(owner)
        elif it.strict and _has_own_methods(owner):
            it.heap.forget(owner.attributes)
        return UNKNOWN
    if len(given.args) == 2:
        _require_in_module(it, owner, name)
        return it.attribute(owner, name)
    try:
        value = attributes.optional(it, owner, name)
    except Raised as error:  # in a property
        if lineage.is_instance(error.value, Symbol("builtins.AttributeError")) is False:
            raise
        return UNKNOWN
    if value is MISSING:
        return given.get(2)
    return UNKNOWN if type(value) is Symbol and not is_definite(it, value) else value


def _has_own_methods(owner: Value) -> bool:
    """Whether it is an object of the project's with public methods, any of which may change it."""
    names = owner.cls.scope.names if is_of_project(owner) else {}
    return any(type(item) is Function and not name.startswith("_") for name, item in names.items())


def _require_in_module(it: Interpreter, owner: Value, name: str) -> None:
    """Raises if a library's module lacks a name that is looked up by its text. The link check sees those spelt out."""
    libraries = it.libraries
    if not libraries or type(owner) is not Symbol or not it.certain or not name.isidentifier():
        return
    dotted = f"{owner.name}.{name}"
    is_input = any(
        isinstance(item.value, str) and item.value in (name, dotted)
        for key, item in it.inputs.seen.items()
        if key.kind != "argument"
    )
    if not is_input or dotted in it.surroundings.constants or not libraries.follows(dotted):
        return
    if libraries.tree.find(owner.name) and libraries.namespace.lacks(dotted, module=False):
        it.inputs.not_among(name, libraries.namespace.names(owner.name))
        it.fail("AttributeError", f"module '{owner.name}' has no attribute '{name}'", about=[name, dotted])


@MODELS.add("builtins.hasattr")
def _hasattr(it: Interpreter, given: Arguments) -> Value:
    owner, name = given.get(0), content(given.get(1))
    if not isinstance(name, str) or is_vague(owner):
        return UNKNOWN
    if type(owner) is Instance:
        if name in owner.attributes:
            return maybe(None if name in owner.attributes.doubtful else True)
        found = lineage.find(owner.cls.lineage, name)[0] if owner.cls else MISSING
        if type(found) is Wrapped:  # a property may raise AttributeError
            return maybe(None if "property" in found.kind else True)
        if found is MISSING and name in ("__iter__", "__len__", "__call__") and content(owner) is owner and owner.cls:
            return False
    value = attributes.optional(it, owner, name)
    return False if value is MISSING else maybe(is_definite(it, value) or None)


@MODELS.add("builtins.setattr", "builtins.delattr")
def _setattr(it: Interpreter, given: Arguments) -> None:
    attributes.set_attribute(it, given.get(0), content(given.get(1)), given.get(2, default=MISSING))


@MODELS.add("builtins.object.__setattr__", "builtins.object.__delattr__")
def _plain_setattr(it: Interpreter, given: Arguments) -> None:
    attributes.set_attribute(it, given.get(0), content(given.get(1)), given.get(2, default=MISSING), plainly=True)


@MODELS.add("builtins.object.__getattribute__")
def _plain_getattr(it: Interpreter, given: Arguments) -> Value:
    owner, name = given.get(0), content(given.get(1))
    if type(owner) is Instance and isinstance(name, str) and name in owner.attributes:
        return it.attribute(owner, name)
    it.may_raise()
    return UNKNOWN


@MODELS.add("builtins.super")
def _super(it: Interpreter, given: Arguments) -> Value:
    if given.args:
        return Super(given.args[0], given.get(1)) if type(given.args[0]) is Class else UNKNOWN
    function = it.frame.function
    if function is None or function.owner is None:
        return UNKNOWN
    first = [*function.node.args.posonlyargs, *function.node.args.args][:1]
    return Super(function.owner, it.frame.names.get(first[0].arg, UNKNOWN) if first else UNKNOWN)


@MODELS.add("builtins.<init>")
def _super_init(it: Interpreter, given: Arguments) -> None:
    objects.initialise(it, given.args[0], list(given.args[1]), given.after(skip=2))


@MODELS.add("builtins.object.__new__")
def _new(it: Interpreter, given: Arguments) -> Value:
    return objects.blank(it, given.args[0]) if type(given.get(0)) is Class else UNKNOWN


@MODELS.add("os.execv", "os.execve", "os.execvp", "os.execvpe", "os.execl", "os.execlp")
def _replace_process(it: Interpreter, _given: Arguments) -> None:
    raise Raised(it, exception("SystemExit", 0))


@MODELS.add("sys.exit", "builtins.exit", "builtins.quit", "os._exit")
def _exit(it: Interpreter, given: Arguments) -> None:
    it.suspicious |= it.certain
    raise Raised(it, exception("SystemExit", *given.args), sure=it.frame.module.in_project, written=True)
