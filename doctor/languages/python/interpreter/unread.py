"""What a call may have done when its code is not followed."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, FrozenSet, Optional

from ....core.model import UNKNOWN, Symbol
from .effects import forget_effects, open_registries
from .lazy import MUTATORS, split
from .values import Arguments, Bound, Class, Function, Instance, Items, Table, Value

if TYPE_CHECKING:
    from .core import Interpreter

_Names = Optional[FrozenSet[str]]  # of attributes; None is all of them

# Library functions that run the function they are given.
_RUNNERS = (".spawn", ".notebook_launcher", "fire.Fire", "typer.run", "app.run", ".launch")
_IMPORTERS = (".import_module", ".__import__", ".load_source", "runpy.run_path", "runpy.run_module")
_PASSING_ON = ("builtins.filter", "builtins.map", "collections.", "functools.reduce", "itertools.", "types.", "random.")
_METHODS_OF_CONTAINERS = ("builtins.dict.", "builtins.list.", "builtins.set.")  # called through their class
_CHANGING_METHODS = frozenset([*MUTATORS.split("|"), "__delitem__", "__init__", "__setitem__"])
_CHANGING_STANDARD = ("shuffle", "heappush", "heappop", "insort")
_CHANGED = re.compile(rf"\.(\w+)(?=(?:\[.*\]|: .*)? *[-+*/|&]?=(?!=)|\.(?:{MUTATORS})\(|,.* = )")
_METHOD = re.compile(r"\n    (?:async )?def (\w+)")
_MAX_DEPTH = 3  # of the objects that an argument holds


def call(it: Interpreter, target: Value, given: Arguments, method: str = "") -> Value:
    """Returns UNKNOWN, after making unknown what the call may change. `method` names one of an unknown object."""
    it.may_raise()
    name = given.call.callee if given.call else target.name if type(target) is Symbol else ""
    if type(target) is Function:
        _change_all(it, given, _changed_by(target.name, target.home.module.text), target.name)
        if it.strict:
            forget_effects(it, target)
    elif name.startswith(_METHODS_OF_CONTAINERS):
        it.heap.forget(given.get(0) if name.rpartition(".")[2] in _CHANGING_METHODS else None)
    elif method in _functions_in(it.frame.module.text):
        _change_all(it, given, _changed_by(method, it.frame.module.text), method)
    elif _may_change_arguments(it, target, name, given):
        _change_all(it, given, None if given.discarded else frozenset(), "")
        for value in given.values():
            if type(value) is Instance and given.discarded:
                it.recorder.assigned(value, "*", UNKNOWN)
    if it.strict and it.frame.module.in_project:
        if name.startswith(_PASSING_ON):
            lose_items(it, given)
        if name.endswith(_IMPORTERS) or method in ("exec_module", "load_module"):
            open_registries(it)
    for value in given.values():
        for item in value if isinstance(value, (tuple, Items)) else [value]:
            _hand_over(it, item, name.endswith(_RUNNERS))
    return UNKNOWN


def lose_items(it: Interpreter, given: Arguments) -> None:
    """An unknown result may hold the very objects that the arguments hold, and through it they may be changed."""
    for value in given.values():
        held = value.attributes if type(value) is Instance else value
        for item in held.values() if type(held) is Table else held if isinstance(held, (tuple, Items)) else [held]:
            it.heap.lose(item)


def _may_change_arguments(it: Interpreter, target: Value, name: str, given: Arguments) -> bool:
    # Inside a library, a function without source is compiled or part of Python.
    known = not it.frame.module.in_project or it.surroundings.is_library(name.partition(".")[0])
    if type(target) is Symbol and known and not name.endswith(_CHANGING_STANDARD):
        return False
    # For the rules' facts, only a function whose result is thrown away is taken to be called for its effects.
    return it.strict or (given.discarded and (given.call is None or given.call.direct))


@lru_cache(maxsize=256)
def _functions_in(text: str) -> dict[str, str]:
    """Returns the code of a module's functions and methods, by their bare names."""
    found: dict[str, str] = {}
    for statement in split(text).statements:
        if statement.defines:
            is_class = f"\nclass {statement.defines}" in f"\n{statement.code}"
            pieces = _METHOD.split(statement.code)[1:] if is_class else [statement.defines, statement.code]
            for name, code in zip(pieces[::2], pieces[1::2]):
                found[name] = found.get(name, "") + code
    return found


@lru_cache(maxsize=4096)
def _changed_by(name: str, text: str) -> _Names:
    """Returns the attributes that a function may change, itself or through those of its module that it names."""
    functions = _functions_in(text)
    if not text or "setattr(" in functions.get(name, ""):
        return None
    reached, changed = [name], set()
    for other in reached:
        attributes, words = _effects(functions.get(other, ""))
        changed.update(attributes)
        named = functions.keys() & words
        reached += [word for word in named if word not in reached and word != "__init__"]
    return frozenset(changed)


@lru_cache(maxsize=4096)
def _effects(code: str) -> tuple[list[str], set[str]]:
    """Returns the attributes that the code changes, and all its words."""
    return _CHANGED.findall(code), set(re.findall(r"\w+", code))


def _change_all(it: Interpreter, given: Arguments, attributes: _Names, method: str) -> None:
    for value in given.values():
        own = attributes
        # The object's own class may override the method, in another module.
        for cls in value.cls.classes if method and type(value) is Instance and value.cls else []:
            more = _changed_by(method, cls.scope.module.text) if cls.fields is None else frozenset()
            own = None if own is None or more is None else own | more
        it.heap.forget(value)
        _change(it, value, own, 0)


def _change(it: Interpreter, value: Value, attributes: _Names, depth: int) -> None:
    if type(value) is not Instance or "_declared" in value.attributes or depth > _MAX_DEPTH:
        return
    if value.cls.members is not None if value.cls else value.kind not in ("", "argparse.Namespace"):
        return  # an enum's member does not change, and the attributes of a modelled object are ours
    own = value.attributes
    it.spend(len(own) // 20)
    for name, item in list(own.items()):
        if attributes is None or name in attributes:
            own[name] = UNKNOWN
            if item is not UNKNOWN:
                it.heap.changed(own)
            it.heap.lose(item)
        if item is not value:
            _change(it, item, attributes, depth + 1)
    own.open |= attributes is None or bool(attributes)


def _hand_over(it: Interpreter, value: Value, runs: bool) -> None:
    """The project's functions and classes that are given to such code may be called by it."""
    function = value.function if type(value) is Bound else value
    if type(function) is Function and function.home.module.in_project:
        if runs:
            it.call(value, Arguments(open_=True))
        elif it.strict:
            with it.heap.apart(), it.perhaps():
                it.call(value, Arguments(open_=True))
        else:
            it.recorder.may_be_called(function)
    elif type(value) is Class:
        it.recorder.in_use(value, UNKNOWN)
    elif type(value) is Instance:
        it.heap.lose(value)
        if escapes := it.models.get(f"{value.kind}.<escaped>"):
            escapes(it, Arguments([value]))
