"""Models of `globals`, `vars` and `exec`, with which scripts read their settings from other Python files."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

from .....core.errors import InputError
from .....core.model import UNKNOWN
from ..attributes import GLOBALS
from ..containers import update
from ..surroundings import Models
from ..values import Arguments, Frame, Instance, Items, Module, Table, Value, content, is_constant
from .system import FileText

if TYPE_CHECKING:
    from ..core import Interpreter

MODELS = Models()


def _open_names(it: Interpreter, scope: Frame) -> Value:
    """Code that we cannot see may now set any of the module's variables."""
    if scope.module.in_project:
        scope.open = True
        for name, value in list(scope.names.items()):
            if not name.startswith("__") and (is_constant(value) or isinstance(value, (tuple, Items, Table))):
                it.heap.lose(value)
                scope.names[name] = UNKNOWN
    it.may_raise()
    return UNKNOWN


@MODELS.add("builtins.vars")
def _vars(it: Interpreter, given: Arguments) -> Value:
    return it.attribute(given.args[0], "__dict__") if given.args else _open_names(it, it.frame.module.scope)


@MODELS.add("builtins.globals")
def _globals(it: Interpreter, _given: Arguments) -> Value:
    module = it.frame.module
    if not module.in_project or not it.strict:
        return _open_names(it, module.scope)
    return Instance(kind=GLOBALS, attributes={"scope": module.scope})


def _scope(given: Arguments) -> Frame:
    scope: Frame = given.args[0].attributes["scope"]
    return scope


@MODELS.add(f"{GLOBALS}.__contains__")
def _has(it: Interpreter, given: Arguments) -> Value:
    scope, name = _scope(given), content(given.get(1))
    if not isinstance(name, str) or (name not in scope.names and scope.open):
        return UNKNOWN
    it.inputs.not_among(name, scope.names)
    return name in scope.names


@MODELS.add(f"{GLOBALS}.get")
def _get(it: Interpreter, given: Arguments) -> Value:
    present = _has(it, given)
    if present is UNKNOWN:
        return UNKNOWN
    return _scope(given).names[content(given.args[1])] if present else given.get(2, default=None)


@MODELS.add(f"{GLOBALS}.__getitem__")
def _get_item(it: Interpreter, given: Arguments) -> Value:
    if _has(it, given) is False:
        name, is_other = content(given.args[1]), _scope(given) is not it.frame.module.scope
        return UNKNOWN if name.startswith("__") else it.fail("KeyError", repr(name), sure=is_other)
    return _get(it, given)


@MODELS.add(f"{GLOBALS}.__setitem__")
def _set_item(it: Interpreter, given: Arguments) -> None:
    name = content(given.get(1))
    if isinstance(name, str):
        it.heap.store_name(_scope(given), name, given.get(2))
    else:
        _open_names(it, _scope(given))


@MODELS.add(f"{GLOBALS}.update")
def _update(it: Interpreter, given: Arguments) -> None:
    more = Table()
    update(it, more, given.get(1, default=()))
    update(it, more, given.keywords)
    for name, value in [*more.items(), *([] if more.exact else [(UNKNOWN, UNKNOWN)])]:
        _set_item(it, Arguments([given.args[0], name, value]))


def _listed(method: str, it: Interpreter, given: Arguments) -> Value:
    """Another module has run to its end, so its names are known."""
    scope = _scope(given)
    return (
        it.apply(it.attribute(Table(scope.names, scope.open), method))
        if scope is not it.frame.module.scope
        else UNKNOWN
    )


MODELS.update({f"{GLOBALS}.{name}": partial(_listed, name) for name in ("copy", "items", "keys", "values")})
MODELS[f"{GLOBALS}.__iter__"] = partial(_listed, "keys")


@MODELS.add(f"{GLOBALS}.__getattr__", f"{GLOBALS}.<escaped>")
def _other_use(it: Interpreter, given: Arguments) -> Value:
    return _open_names(it, _scope(given))


@MODELS.add("builtins.exec")
def _exec(it: Interpreter, given: Arguments) -> Value:
    """Follows `exec(open(path).read())` at the top of a module."""
    text, frame = given.get(0), it.frame
    plain = isinstance(text, FileText) and not given.args[1:] and frame.parent is None and frame.module.in_project
    if not plain or not it.certain or frame.journal is not None or it.depth > 10:
        return _open_names(it, frame.module.scope)
    path = os.path.normpath(os.path.join(it.surroundings.folder, text.path))
    try:
        tree = it.project.parse(path)
    except InputError:
        return _open_names(it, frame.module.scope)
    module = Module(frame.module.name, path, frame.module.package, (*frame.module.via, it.place))
    module.scope.names, module.scope.born, module.scope.open = frame.names, frame.born, frame.open
    it.project.files.append(path)
    outer, it.depth = (it.line, it.place), it.depth + 1
    try:
        it.execute(tree.body, module.scope)
    finally:
        it.frame, (it.line, it.place), it.depth = frame, outer, it.depth - 1
        frame.open = module.scope.open
    return None
