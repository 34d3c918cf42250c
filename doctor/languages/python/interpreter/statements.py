"""Follows statements in order."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ....core.model import UNKNOWN, Symbol
from ..syntax import dotted, subscript
from . import branches, definitions, expressions, imports, loops
from .attributes import set_attribute
from .branches import Flow
from .containers import get_item, iterate, set_item, update
from .errors import OutOfSteps, Raised, exception
from .operators import arithmetic, truth
from .required_paths import require_path
from .values import MISSING, Class, Frame, Items, Table, Value

if TYPE_CHECKING:
    from .core import Interpreter

_NEXT = Flow.NEXT


def execute(it: Interpreter, body: Sequence[ast.stmt], frame: Frame) -> Flow:
    in_project = frame.module.in_project
    for node in body:
        it.steps_left -= 1
        if it.steps_left < 0:
            raise OutOfSteps
        it.frame, it.line = frame, node.lineno
        if in_project:
            it.place = frame.at(node)
        handler = _HANDLERS.get(type(node).__name__)
        flow = handler(it, node, frame) if handler else None
        if flow is not None and flow is not _NEXT:
            return flow
    return _NEXT


def assign(it: Interpreter, target: ast.expr, value: Value, frame: Frame) -> None:
    """The value MISSING deletes the target."""
    if isinstance(target, ast.Name):
        it.bind(target.id, UNKNOWN if value is MISSING else value, frame)
    elif isinstance(target, ast.Attribute):
        set_attribute(it, it.evaluate(target.value, frame), target.attr, value)
    elif isinstance(target, ast.Subscript):
        set_item(it, it.evaluate(target.value, frame), it.evaluate(subscript(target), frame), value)
    elif isinstance(target, (ast.Tuple, ast.List)):
        values = [MISSING] * len(target.elts) if value is MISSING else _unpacked(it, target.elts, iterate(it, value))
        for element, item in zip(target.elts, values):
            assign(it, element.value if isinstance(element, ast.Starred) else element, item, frame)


def _unpacked(it: Interpreter, targets: list[ast.expr], items: Items) -> list[Value]:
    star = next((index for index, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    if not items.open and star is None and len(items) != len(targets):
        it.fail("ValueError", f"{len(items)} values cannot be unpacked into {len(targets)} names")
    elif star is None:
        return [*items, *[UNKNOWN] * len(targets)]
    elif not items.open and len(items) >= len(targets) - 1:
        end = len(items) - (len(targets) - star - 1)
        return [*items[:star], Items(items[star:end]), *items[end:]]
    it.heap.forget(items)
    return [UNKNOWN] * len(targets)


def _expression(it: Interpreter, node: ast.Expr, frame: Frame) -> None:
    if type(node.value) is ast.Call:
        expressions.call(it, node.value, frame, discarded=True)
    else:
        it.evaluate(node.value, frame)


def _assign(it: Interpreter, node: ast.Assign, frame: Frame) -> None:
    value = it.evaluate(node.value, frame)
    for target in node.targets:
        assign(it, target, value, frame)
        if frame.module.in_project and isinstance(target, ast.Name):
            it.recorder.named(target.id, value, node.value)


def _annotated(it: Interpreter, node: ast.AnnAssign, frame: Frame) -> None:
    if node.value:
        assign(it, node.target, it.evaluate(node.value, frame), frame)


def _augmented(it: Interpreter, node: ast.AugAssign, frame: Frame) -> None:
    target = node.target
    if isinstance(target, ast.Name):
        value = _in_place(it, node, it.evaluate(target, frame), frame)
        it.bind(target.id, value, frame)
    elif isinstance(target, ast.Attribute):
        owner = it.evaluate(target.value, frame)
        set_attribute(it, owner, target.attr, _in_place(it, node, it.attribute(owner, target.attr), frame))
    else:
        owner, key = it.evaluate(target.value, frame), it.evaluate(subscript(target), frame)
        set_item(it, owner, key, _in_place(it, node, get_item(it, owner, key), frame))


def _in_place(it: Interpreter, node: ast.AugAssign, old: Value, frame: Frame) -> Value:
    """A list, set or dict changes under its other names too."""
    operand = it.evaluate(node.value, frame)
    if type(old) is Items and old.kind == "list" and isinstance(node.op, ast.Add):
        more = iterate(it, operand)
        it.heap.extend(old, more, more.open)
    elif type(old) is Table and isinstance(node.op, ast.BitOr):
        update(it, old, operand)
    elif type(old) in (Items, Table):
        it.heap.forget(old)
    else:
        return arithmetic(it, node.op, old, operand)
    return old


def _delete(it: Interpreter, node: ast.Delete, frame: Frame) -> None:
    for target in node.targets:
        assign(it, target, MISSING, frame)


def _outer_names(_it: Interpreter, node: ast.Global | ast.Nonlocal, frame: Frame) -> None:
    for name in node.names:
        scope = frame.parent if isinstance(node, ast.Nonlocal) else frame.module.scope
        while scope and scope.parent and name not in scope.names:
            scope = scope.parent
        if scope and scope is not frame:
            frame.outer_names[name] = scope


def _return(it: Interpreter, node: ast.Return, frame: Frame) -> Flow:
    frame.returns.append(it.evaluate(node.value, frame))
    if frame.ends_run and not it.decided:  # as an exit, it leaves the other branch to be judged
        raise Raised(it, exception("SystemExit", 0))
    return Flow.RETURN


def _raise(it: Interpreter, node: ast.Raise, frame: Frame) -> None:
    if node.exc is None:
        raise it.handling or Raised(it, UNKNOWN)
    if it.certain or it.catching or frame.module.in_project:
        value = _worded(it, node.exc, frame)
        value = it.apply(value) if type(value) is Class or (type(value) is Symbol and dotted(node.exc)) else value
    else:
        value = UNKNOWN
    it.frame, it.line = frame, node.lineno
    if it.handling and it.handling.value is value:
        raise it.handling
    it.suspicious |= it.certain
    raise Raised(it, value, sure=frame.module.in_project, written=True)


def _worded(it: Interpreter, node: ast.expr | None, frame: Frame) -> Value:
    before, it.wording = it.wording, True
    try:
        return it.evaluate(node, frame)
    finally:
        it.wording = before


def _assert(it: Interpreter, node: ast.Assert, frame: Frame) -> None:
    holds = truth(it, it.evaluate(node.test, frame))
    if holds is None and it.surroundings.constants.get("builtins.__debug__", True):
        require_path(it, node.test, frame)
    if holds is None or (holds is False and not it.surroundings.constants.get("builtins.__debug__", True)):
        it.may_raise()
    elif not holds and not it.strict:
        it.suspicious |= it.certain
    elif not holds:
        error = exception("AssertionError", _worded(it, node.msg, frame) if node.msg else "")
        it.frame, it.line = frame, node.lineno
        raise Raised(it, error, sure=frame.module.in_project, written=True)


_HANDLERS: dict[str, Callable[[Interpreter, Any, Frame], Flow | None]] = {
    "Expr": _expression,
    "Assign": _assign,
    "AnnAssign": _annotated,
    "AugAssign": _augmented,
    "Delete": _delete,
    "Global": _outer_names,
    "Nonlocal": _outer_names,
    "Return": _return,
    "Raise": _raise,
    "Assert": _assert,
    "Break": lambda *_: Flow.BREAK,
    "Continue": lambda *_: Flow.CONTINUE,
    "If": branches.run_if,
    "Match": branches.run_match,
    "For": loops.run_loop,
    "AsyncFor": loops.run_loop,
    "While": loops.run_loop,
    "Try": branches.run_try,
    "TryStar": branches.run_try,
    "With": branches.run_with,
    "AsyncWith": branches.run_with,
    "Import": imports.run_import,
    "ImportFrom": imports.run_import_from,
    "FunctionDef": definitions.define_function,
    "AsyncFunctionDef": definitions.define_function,
    "ClassDef": definitions.define_class,
}
