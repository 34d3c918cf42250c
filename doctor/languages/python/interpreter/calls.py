"""Calls functions, within a budget for those of libraries."""

from __future__ import annotations

import ast
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from ....core.model import UNKNOWN, Symbol
from . import lineage, objects, unread
from .binding import bind, default_nodes, signature_of
from .branches import Flow
from .errors import OutOfSteps, Raised, exception
from .native import NotPlain, plain
from .values import (
    MISSING,
    Arguments,
    Bound,
    Class,
    Frame,
    Function,
    Instance,
    Items,
    Table,
    Value,
    Wrapped,
    content,
    is_constant,
)

if TYPE_CHECKING:
    from .core import Interpreter

ALL_LIBRARY_STEPS = 500_000
_CALL_STEPS = 120_000  # for one call from the project into a library
_SPECULATIVE_STEPS = 1_200  # for a call that may not be made, and is only followed for what it may change
_STEPS_PER_KEY = 300
_MAX_RUNS = 20  # of one of the project's functions, which keeps the work in proportion to the code
_SHORT, _MAX_SHORT_RUNS = 10, 300  # lines, and runs: such a function may register each model, or declare each flag
_SHALLOW = 6  # calls deep, since each level of them would multiply the work
_MAX_DEPTH = 48
_MAX_RECURSION = 5  # enough for the code that walks a nested config


def call(it: Interpreter, target: Value, given: Arguments) -> Value:
    kind = type(target)
    if kind is Function:
        return _function(it, target, given)
    if kind is Bound:
        given = given.after(*target.args)
        if target.keywords:
            given.keywords = given.keywords.duplicate()
            for name, value in target.keywords.items():
                given.keywords.setdefault(name, UNKNOWN if given.keywords.open else value)
        return call(it, target.function, given)
    if kind is Class:
        return objects.instantiate(it, target, given)
    if kind is Symbol:
        return _symbol(it, target, given)
    if kind is Wrapped and target.kind == "cache":
        return _cached(it, target, given)
    if (method := it.special(target, "__call__")) is not MISSING and method is not UNKNOWN:
        return call(it, method, given)
    if is_constant(target):
        return it.fail("TypeError", f"'{type(target).__name__}' object is not callable", about=[target])
    return unread.call(it, target, given)


def _symbol(it: Interpreter, target: Symbol, given: Arguments) -> Value:
    model = it.models.get(target.name)
    result = model(it, given) if model else NotImplemented
    if result is not NotImplemented:
        return result
    native = lineage.real_type(target)
    if native and issubclass(native, BaseException):
        return exception(target.name, *given.args)
    return unread.call(it, target, given)


def _cached(it: Interpreter, target: Wrapped, given: Arguments) -> Value:
    """It gives the same object each time. A library's question has one answer, whatever branch first asks it."""
    try:
        key = repr(plain((tuple(given.args), given.keywords)))
    except NotPlain:
        return call(it, target.function, given)
    if type(target.function) is not Function:
        return call(it, target.function, given)
    if target.function.home.module.in_project:
        if key not in target.results:
            result = call(it, target.function, given)
            target.results[key] = result if it.certain else it.heap.merge([result, UNKNOWN])
            return result
        return target.results[key]
    if key not in target.results:
        target.results[key] = UNKNOWN
        with suppress(Raised), it.loading():
            target.results[key] = call(it, target.function, given)
            return target.results[key]
        del target.results[key]
        return call(it, target.function, given)  # to raise in the caller's branch
    return target.results[key]


def _function(it: Interpreter, function: Function, given: Arguments) -> Value:
    if (function.running and not _may_recur(it, function, given)) or it.depth >= _MAX_DEPTH:
        return unread.call(it, function, given)
    if function.home.module.in_project:
        return unread.call(it, function, given) if _has_run_enough(it, function) else run(it, function, given)
    from_project, speculating = it.frame.module.in_project, it.speculating
    if not it.certain and not speculating:
        allowed, it.speculating = min(_speculative_steps(given), it.steps_left), True
    elif from_project:
        share = it.library_steps_left * 3 // 4 if it.surroundings.is_thin else _CALL_STEPS
        allowed = min(share, it.library_steps_left, it.steps_left)
    else:
        allowed = it.steps_left if speculating else it.steps_left * 9 // 10
    kept, it.steps_left = it.steps_left - allowed, allowed
    try:
        return run(it, function, given)
    except (OutOfSteps, RecursionError):
        pass
    finally:
        if from_project:
            it.library_steps_left -= allowed - it.steps_left
        it.steps_left, it.speculating = it.steps_left + kept, speculating
    return unread.call(it, function, given)


def _has_run_enough(it: Interpreter, function: Function) -> bool:
    if not it.frame.function:  # a call at the top of a module, such as of a decorator, is itself a piece of the code
        return False
    is_short = (function.node.end_lineno or 0) - function.node.lineno < _SHORT
    most = _MAX_SHORT_RUNS if is_short and it.certain and it.depth < _SHALLOW else _MAX_RUNS
    limit = 1 if it.may_have_ended else most  # no error can be certain any more, so one look is enough
    return function.runs >= limit and (function.ran_for_certain or not it.certain)


def _may_recur(it: Interpreter, function: Function, given: Arguments) -> bool:
    """Going deeper teaches more only where the run certainly does it, or where a known container is taken apart."""
    walks = it.certain or any(type(content(value)) in (Table, Items) and content(value) for value in given.values())
    return function.running <= (_MAX_RECURSION if it.strict and walks else 1)


def _speculative_steps(given: Arguments) -> int:
    """A config would be forgotten if the call were given up, and the work on one grows with its keys."""
    sizes = (len(table) for table in map(content, given.values()) if type(table) is Table)
    return _SPECULATIVE_STEPS + _STEPS_PER_KEY * min(sum(sizes), 100)


def run(it: Interpreter, function: Function, given: Arguments) -> Value:
    ends_run = given.ends_run and function.home.module.in_project and not _is_deferred(function)
    if function.hidden_arguments:
        given = Arguments(given.args[:1] if function.owner else [], open_=True)
    names = bind(it, signature_of(function), given, partial(default_of, it, function))
    frame = Frame(function.home.module, function.home, names)
    frame.function, frame.ends_run = function, ends_run
    function.runs += 1
    function.ran_for_certain |= it.certain
    if it.certain:
        it.inputs.entered.add((function.home.module.path, function.node.lineno))
    outer = it.decided, it.heap.since, it.frame, it.line, it.place
    function.running += 1
    it.depth += 1
    try:
        return _body(it, function, frame)
    finally:
        function.running -= 1
        it.depth -= 1
        it.decided, it.heap.since, it.frame, it.line, it.place = outer


def _body(it: Interpreter, function: Function, frame: Frame) -> Value:
    node = function.node
    if isinstance(node, ast.Lambda):
        it.frame = frame
        return it.evaluate(node.body, frame)
    if _is_deferred(function):
        return _generator(it, node, frame)
    try:
        if it.execute(node.body, frame) is Flow.NEXT:
            frame.returns.append(None)
    except Raised as error:
        if Flow.RETURN not in frame.leaves:
            raise
        it.may_exit(error)
        it.may_raise()  # only the runs that did not return earlier have raised
    return it.heap.merge(frame.returns or [None])


def _generator(it: Interpreter, node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> Value:
    """Its body runs later, if at all. What it yields is known up to the first branch that cannot be decided."""
    ended = False
    with it.perhaps():
        frame.yields = Items(kind="iterator")
        it.execute(node.body, frame)
        ended = it.heap.is_exact(frame.yields)
    if node.decorator_list or isinstance(node, ast.AsyncFunctionDef) or frame.yields is None:
        handles = any(isinstance(part, ast.ExceptHandler) for part in ast.walk(node))
        return Instance(kind="contextlib.suppress") if handles and node.decorator_list else UNKNOWN
    frame.yields.open |= not ended
    return frame.yields if it.strict else UNKNOWN


def _is_deferred(function: Function) -> bool:
    """Whether it is a generator or a coroutine."""
    node = function.node
    if not hasattr(node, "deferred"):
        pending: list[ast.AST] = list(node.body) if isinstance(node.body, list) else []
        text, last = function.home.module.text, node.end_lineno or node.lineno
        if text and not any(node.lineno <= line <= last for line in _lines_with_yield(text)):
            pending = []
        for part in pending:
            if not isinstance(part, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)):
                pending += ast.iter_child_nodes(part)
        pauses = any(isinstance(part, (ast.Yield, ast.YieldFrom)) for part in pending)
        vars(node)["deferred"] = pauses or isinstance(node, ast.AsyncFunctionDef)
    return bool(vars(node)["deferred"])


@lru_cache(maxsize=512)
def _lines_with_yield(text: str) -> list[int]:
    return [number for number, line in enumerate(text.split("\n"), 1) if "yield" in line] if "yield" in text else []


def default_of(it: Interpreter, function: Function, name: str) -> Value:
    """A library's defaults are evaluated when they are first needed."""
    if name not in function.defaults:
        node = default_nodes(function.node)[name]
        if isinstance(node, ast.Constant):
            return it.evaluate(node, function.home)
        function.defaults[name] = UNKNOWN
        with suppress(Raised), it.loading():
            function.defaults[name] = it.evaluate(node, function.home)
    return function.defaults[name]
