"""Control flow: branches that cannot be decided, `try` and `with`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from enum import Enum
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from ....core.model import UNKNOWN
from ..syntax import recovers
from . import lineage
from .errors import Raised, is_clean_exit
from .operators import truth
from .required_paths import require_if_absent
from .values import MISSING, Frame, Instance, Value

if TYPE_CHECKING:
    from .core import Interpreter


class Flow(Enum):
    NEXT = "next"
    RETURN = "return"
    BREAK = "break"
    CONTINUE = "continue"


def fork(it: Interpreter, arms: Sequence[Callable[[], Flow]], frame: Frame) -> Flow:
    """One of the arms runs. Afterwards a name keeps its value only where all that go on agree.

    A run that raises is over, so such an arm takes no certainty from what follows.
    """
    before, journal, earlier = (it.decided, it.heap.since), frame.journal, frame.leaves
    outcomes: list[dict[str, Value]] = []
    errors: list[Raised] = []
    leaves = frame.leaves = set()
    for arm in arms:
        it.doubt()
        replaced = frame.journal = {}
        try:
            flow = arm()
            if flow is Flow.NEXT:
                outcomes.append({name: frame.names.get(name, MISSING) for name in replaced})
            else:
                leaves.add(flow)
        except Raised as error:
            errors.append(error)
        finally:
            (it.decided, it.heap.since), frame.journal = before, journal
            _restore(frame, replaced)
    frame.leaves = earlier
    earlier |= leaves
    for raised in errors:
        it.may_exit(raised)
    if not outcomes and not leaves:
        errors[0].sure &= all(error.site == errors[0].site for error in errors)
        errors[0].certain = it.certain
        raise errors[0]
    if errors:
        it.may_raise()
    for name in dict.fromkeys(name for outcome in outcomes for name in outcome):
        values = [outcome.get(name, frame.names.get(name, MISSING)) for outcome in outcomes]
        it.bind(name, it.heap.merge([value for value in values if value is not MISSING] or [UNKNOWN]), frame)
    if leaves and (outcomes or len(leaves) > 1):
        it.doubt()
    if outcomes:
        return Flow.NEXT
    return next(flow for flow in (Flow.CONTINUE, Flow.BREAK, Flow.RETURN) if flow in leaves)


def _restore(frame: Frame, replaced: dict[str, Value]) -> None:
    for name, old in replaced.items():
        if old is MISSING:
            frame.names.pop(name, None)
        else:
            frame.names[name] = old


def run_if(it: Interpreter, node: ast.If, frame: Frame) -> Flow:
    test = truth(it, it.evaluate(node.test, frame))
    if test is not None:
        return it.execute(node.body if test else node.orelse, frame)
    if frame.module.in_project:
        it.recorder.undecided(node.test, node, frame)
    elif _only_raises(node.body):
        require_if_absent(it, node.test, frame)
        it.may_raise()
        return it.execute(node.orelse, frame)
    elif _only_raises(node.orelse):
        it.may_raise()
        return it.execute(node.body, frame)
    elif _bypasses_wrapper(node, frame):
        return it.execute(node.body, frame)
    errors: list[Raised] = []

    def body() -> Flow:
        try:
            return it.execute(node.body, frame)
        except Raised as error:
            errors.append(error)
            raise

    flow = fork(it, [body, partial(it.execute, node.orelse, frame)], frame)
    if errors and errors[0].sure and errors[0].is_direct and not is_clean_exit(errors[0]):
        require_if_absent(it, node.test, frame)
    return flow


def _bypasses_wrapper(node: ast.If, frame: Frame) -> bool:
    """Whether it is `if ...: return wrapped(*args)` in a wrapper that goes on to make the same call, uncaught."""
    last, function = node.body[-1], frame.function
    if node.orelse or node.body[1:] or not isinstance(last, ast.Return) or not isinstance(last.value, ast.Call):
        return False
    if not function or "__wrapped__" not in function.attributes or not isinstance(function.node.body, list):
        return False
    rest = function.node.body[function.node.body.index(node) + 1 :] if node in function.node.body else []
    if rest and isinstance(rest[0], ast.Try) and not any(map(recovers, rest[0].handlers)):
        rest = rest[0].body
    return bool(rest) and ast.dump(rest[0]) == ast.dump(last)


def _only_raises(body: Sequence[ast.stmt]) -> bool:
    simple = all(isinstance(item, (ast.Assign, ast.AugAssign, ast.Expr)) for item in body[:-1])
    return bool(body) and isinstance(body[-1], ast.Raise) and simple


def run_match(it: Interpreter, node: Any, frame: Frame) -> Flow:
    it.evaluate(node.subject, frame)
    for case in node.cases:
        for part in ast.walk(case.pattern):
            if isinstance(name := getattr(part, "name", None) or getattr(part, "rest", None), str):
                it.bind(name, UNKNOWN, frame)
    return fork(it, [*(partial(it.execute, case.body, frame) for case in node.cases), lambda: Flow.NEXT], frame)


def assigned_names(nodes: Sequence[ast.AST]) -> list[str]:
    return list(dict.fromkeys(name for node in nodes for name in _assigned_in(node)))


@lru_cache(maxsize=16384)
def _assigned_in(node: ast.AST) -> list[str]:
    return [part.id for part in ast.walk(node) if type(part) is ast.Name and type(part.ctx) is ast.Store]


def blur(it: Interpreter, nodes: Sequence[ast.AST], frame: Frame) -> None:
    """Makes the names that the statements assign unknown."""
    for name in assigned_names(nodes):
        it.heap.lose(frame.names.get(name))
        it.bind(name, UNKNOWN, frame)


def run_try(it: Interpreter, node: ast.Try, frame: Frame) -> Flow:
    try:
        flow = _guarded(it, node, frame)
    except Raised:
        flow = it.execute(node.finalbody, frame)
        if flow is Flow.NEXT:
            raise
        return flow
    final = it.execute(node.finalbody, frame)
    return flow if final is Flow.NEXT else final


def _guarded(it: Interpreter, node: ast.Try, frame: Frame) -> Flow:
    recovering = [handler for handler in node.handlers if recovers(handler)]
    others = [partial(_run_handler, it, handler, None, frame) for handler in recovering]
    if recovering and frame.module.in_project and not (it.strict and _only_converts(node)):
        it.recorder.guarded(node, recovering, frame)
        return fork(it, [partial(it.execute, [*node.body, *node.orelse], frame), *others], frame)
    heap = it.heap
    outer = it.catching, heap.risk
    if recovering:
        it.catching = True
        if heap.risk:  # this `try` keeps its own account of what may raise
            it.doubt()
            heap.risk = 0
    flow, error = Flow.NEXT, None
    try:
        flow = it.execute(node.body, frame)
    except Raised as raised:
        error = raised
    finally:
        risky = bool(recovering and heap.risk)
        if recovering:
            it.catching, heap.risk = outer

    def as_followed() -> Flow:
        if error:
            return _handle(it, node, error, frame)
        return it.execute(node.orelse, frame) if flow is Flow.NEXT else flow

    def interrupted(handler: Callable[[], Flow]) -> Flow:
        blur(it, node.body, frame)
        return handler()

    if not risky:
        return as_followed()
    it.may_raise()
    return fork(it, [as_followed, *(partial(interrupted, handler) for handler in others)], frame)


def _only_converts(node: ast.Try) -> bool:
    """Whether it reads a value in one way or else in another. The project's other `try`s are not decided."""
    bodies = [node.body, *(handler.body for handler in node.handlers)]
    return all(isinstance(item, (ast.Assign, ast.Return, ast.Pass)) for body in bodies for item in body)


def _handle(it: Interpreter, node: ast.Try, error: Raised, frame: Frame) -> Flow:
    def passes() -> Flow:
        raise error

    arms: list[Callable[[], Flow]] = []
    for handler in node.handlers:
        catches = handler.type is None or lineage.is_instance(error.value, it.evaluate(handler.type, frame))
        if catches is not False:
            arms.append(partial(_run_handler, it, handler, error, frame))
        if catches:
            break
    else:
        arms.append(passes)
    return fork(it, arms, frame) if arms[1:] else arms[0]()


def _run_handler(it: Interpreter, handler: ast.ExceptHandler, error: Raised | None, frame: Frame) -> Flow:
    if handler.name:
        it.bind(handler.name, error.value if error else UNKNOWN, frame)
    outer, it.handling = it.handling, error
    try:
        return it.execute(handler.body, frame)
    except Raised as another:
        another.call = another.call or (error.call if error else None)
        raise
    finally:
        it.handling = outer


def run_with(it: Interpreter, node: ast.With | ast.AsyncWith, frame: Frame) -> Flow:
    swallows = False
    for item in node.items:
        manager = it.evaluate(item.context_expr, frame)
        entered = manager if type(manager) is Instance and manager.kind == "io.TextIOWrapper" else UNKNOWN
        for name, args in (("__enter__", ()), ("__exit__", (UNKNOWN,) * 3)):
            method = it.special(manager, name)
            if method not in (MISSING, UNKNOWN):
                with it.perhaps():  # what it changes holds for the body only
                    swallows |= truth(it, it.apply(method, *args)) is not False and name == "__exit__"
        if type(manager) is Instance:
            swallows |= (manager.kind or getattr(manager.call, "callee", "")).endswith((".suppress", ".raises"))
        if item.optional_vars:
            it.assign(item.optional_vars, entered, frame)
    body = partial(it.execute, node.body, frame)
    return fork(it, [body, lambda: Flow.NEXT], frame) if swallows else body()
