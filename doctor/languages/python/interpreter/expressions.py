"""Evaluates expressions as far as the known values allow."""

from __future__ import annotations

import ast
import builtins
import operator
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Union

from ....core.model import UNKNOWN, Symbol
from ..syntax import last_call, subscript
from . import boundary, registries, texts
from .containers import get_item, iterate, make_set, store, update
from .definitions import is_harmless, make_function
from .errors import Raised
from .native import MAX_LENGTH, bounded, compute, make_tuple
from .operators import arithmetic, compare, truth
from .undefined import missing_name
from .values import (
    CONSTANTS,
    MISSING,
    Arguments,
    Frame,
    Items,
    Module,
    Table,
    Value,
    all_true,
    is_constant,
    maybe,
    negated,
)

if TYPE_CHECKING:
    from .core import Interpreter

_Comprehension = Union[ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp]
_BUILTINS = {name: Symbol(f"builtins.{name}") for name in (*dir(builtins), "exit", "quit")}
_UNARY: dict[type, Callable[[Any], Any]] = {ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert}


def unknown(it: Interpreter, node: Any, frame: Frame) -> Value:
    """`await` and newer syntax: the value is unknown, but the calls inside are made."""
    if node is None:
        return None
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr):
            it.heap.lose(it.evaluate(child, frame))
    return UNKNOWN


def _yield(it: Interpreter, node: ast.Yield | ast.YieldFrom, frame: Frame) -> Value:
    value = it.evaluate(node.value, frame)
    more = iterate(it, value) if isinstance(node, ast.YieldFrom) else Items([value])
    if frame.yields is not None:
        it.heap.extend(frame.yields, more, more.open or len(frame.yields) > MAX_LENGTH)
    if not it.strict:
        it.heap.lose(value)
    return UNKNOWN


def _constant(_it: Interpreter, node: ast.Constant, _frame: Frame) -> Value:
    return bounded(node.value) if type(node.value) in CONSTANTS else UNKNOWN


def _name(it: Interpreter, node: ast.Name, frame: Frame) -> Value:
    scope: Frame | None = frame.outer_names.get(node.id, frame)
    while scope:
        value = scope.get(node.id)
        if value is not MISSING:
            return it.resolve(value.name) if type(value) is Symbol and it.libraries else value
        scope = scope.parent
        while scope and scope.is_class:  # a method does not see the names of its class's body
            scope = scope.parent
    return _BUILTINS.get(node.id) or missing_name(it, node.id, frame)


def _attribute(it: Interpreter, node: ast.Attribute, frame: Frame) -> Value:
    return _member(it, it.evaluate(node.value, frame), node, frame)


def _member(it: Interpreter, owner: Value, node: ast.Attribute, frame: Frame) -> Value:
    if frame.module.in_project:
        it.recorder.referenced(owner, node, frame)
        if type(owner) is Module and not owner.scope.open and not node.attr.startswith("__"):
            it.project.expect_name(it, owner, node.attr, frame.at(node))
    return it.attribute(owner, node.attr)


def _subscript(it: Interpreter, node: ast.Subscript, frame: Frame) -> Value:
    return get_item(it, it.evaluate(node.value, frame), it.evaluate(subscript(node), frame))


def _slice(it: Interpreter, node: ast.Slice, frame: Frame) -> Value:
    parts = [it.evaluate(part, frame) for part in (node.lower, node.upper, node.step)]
    return slice(*parts) if all(part is None or type(part) is int for part in parts) else UNKNOWN


def elements(it: Interpreter, nodes: Sequence[ast.expr], frame: Frame) -> Items:
    found = Items()
    for node in nodes:
        more = iterate(it, it.evaluate(node.value, frame)) if type(node) is ast.Starred else [it.evaluate(node, frame)]
        if found.open or len(found) > MAX_LENGTH:
            found.open = True
            it.heap.forget(tuple(more))
        else:
            found += more
            found.open = type(more) is Items and more.open
    return found


def _sequence(it: Interpreter, node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> Value:
    items = elements(it, node.elts, frame)
    if isinstance(node, ast.Set):
        return make_set(it, items)
    if isinstance(node, ast.List):
        return items
    made = UNKNOWN if items.open else make_tuple(items)
    if made is UNKNOWN:
        it.heap.forget(items)
    return made


def _dict(it: Interpreter, node: ast.Dict, frame: Frame) -> Value:
    made = Table()
    for key, value in zip(node.keys, node.values):
        if key is None:
            update(it, made, it.evaluate(value, frame))
        else:
            store(it, made, it.evaluate(key, frame), it.evaluate(value, frame))
    return made


def _joined(it: Interpreter, node: ast.JoinedStr, frame: Frame) -> Value:
    parts = [it.evaluate(part, frame) for part in node.values]
    return bounded("".join(parts)) if all(isinstance(part, str) for part in parts) else UNKNOWN


def _formatted(it: Interpreter, node: ast.FormattedValue, frame: Frame) -> Value:
    value = it.evaluate(node.value, frame)
    if node.conversion != -1:
        value = texts.text(it, value, quoted=node.conversion != ord("s"))
    return texts.formatted(it, value, it.evaluate(node.format_spec, frame) if node.format_spec else "")


def _binary(it: Interpreter, node: ast.BinOp, frame: Frame) -> Value:
    return arithmetic(it, node.op, it.evaluate(node.left, frame), it.evaluate(node.right, frame))


def _unary(it: Interpreter, node: ast.UnaryOp, frame: Frame) -> Value:
    value = it.evaluate(node.operand, frame)
    if isinstance(node.op, ast.Not):
        return maybe(negated(truth(it, value)))
    return compute(it, _UNARY[type(node.op)], Arguments([value]))


def _perhaps(it: Interpreter, node: ast.expr, frame: Frame) -> Value:
    with it.perhaps():
        return it.evaluate(node, frame)
    return UNKNOWN  # it raises


def _boolean(it: Interpreter, node: ast.BoolOp, frame: Frame) -> Value:
    """After an unknown operand a later one can still settle the truth, though only a boolean keeps its value."""
    decisive, undecided = isinstance(node.op, ast.Or), False
    for operand in node.values:
        value = _perhaps(it, operand, frame) if undecided else it.evaluate(operand, frame)
        if operand is node.values[-1] and not undecided:
            return value
        answer = truth(it, value)
        if answer is decisive and (not undecided or isinstance(value, bool)):
            return value
        if answer is not (not decisive):
            undecided = True
            it.heap.lose(value)
        if answer is decisive:
            break
    return UNKNOWN


def _compare(it: Interpreter, node: ast.Compare, frame: Frame) -> Value:
    left, answers = it.evaluate(node.left, frame), []
    for op, operand in zip(node.ops, node.comparators):
        right = it.evaluate(operand, frame)
        answers.append(
            compare(it, op, left, right) if None not in answers or is_constant(left) is is_constant(right) else None
        )
        if answers[-1] is None and type(op) in (ast.In, ast.NotIn) and _lacks(it, operand, right, left, frame):
            answers[-1] = type(op) is ast.NotIn
        if answers[-1] is False:
            break
        left = right
    return maybe(all_true(answers))


def _lacks(it: Interpreter, node: ast.expr, container: Value, key: Value, frame: Frame) -> bool:
    """Whether the container is a registry of the library's module, without that key."""
    module = frame.module
    if module.in_project or type(node) is not ast.Name or module.scope.names.get(node.id) is not container:
        return False
    return registries.lacks(it, module, node.id, key)


def _conditional(it: Interpreter, node: ast.IfExp, frame: Frame) -> Value:
    test = truth(it, it.evaluate(node.test, frame))
    if test is not None:
        return it.evaluate(node.body if test else node.orelse, frame)
    if frame.module.in_project:
        it.recorder.undecided(node.test, node, frame)
    return it.heap.merge([_perhaps(it, node.body, frame), _perhaps(it, node.orelse, frame)])


def _named(it: Interpreter, node: ast.NamedExpr, frame: Frame) -> Value:
    value = it.evaluate(node.value, frame)
    it.assign(node.target, value, frame)
    return value


def _lambda(it: Interpreter, node: ast.Lambda, frame: Frame) -> Value:
    function = make_function(it, node, frame)
    it.recorder.may_be_called(function)
    return function


def _comprehension(it: Interpreter, node: _Comprehension, frame: Frame) -> Value:
    """A generator is run at once, so an error in it only ends what is known of it."""
    inner, found = Frame(frame.module, frame), Items()
    inner.function = frame.function
    doubtful: list[Value] = []

    def produce(loops: Sequence[ast.comprehension], sure: bool) -> None:
        if not loops:
            parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
            values = tuple(it.evaluate(part, inner) for part in parts)
            (found if sure and not found.open else doubtful).append(values if values[1:] else values[0])
            found.open |= not sure and not isinstance(node, ast.DictComp)
            return
        items = iterate(it, it.evaluate(loops[0].iter, frame if loops[0] is node.generators[0] else inner))
        if frame.module.in_project and len(items) > 300:
            items = Items(open_=True)
        for item in (*items, *([UNKNOWN] if items.open else ())):
            it.spend(1)
            it.assign(loops[0].target, item, inner)
            passes = all_true(truth(it, it.evaluate(test, inner)) for test in loops[0].ifs)
            if passes and not (items.open and item is UNKNOWN):
                produce(loops[1:], sure)
            elif passes is not False:
                with it.perhaps():
                    produce(loops[1:], False)

    try:
        produce(node.generators, True)
    except Raised:
        if not isinstance(node, ast.GeneratorExp):
            raise
        found.open = True
    if isinstance(node, ast.DictComp):
        return _table_of(it, found, doubtful)
    it.heap.forget(tuple(doubtful))
    found.kind = "iterator" if isinstance(node, ast.GeneratorExp) else "list"
    return make_set(it, found) if isinstance(node, ast.SetComp) else found


def _table_of(it: Interpreter, pairs: Items, doubtful: list[Value]) -> Table:
    made = Table()
    update(it, made, pairs)
    with it.perhaps():
        update(it, made, tuple(doubtful))
    return made


def call(it: Interpreter, node: ast.Call, frame: Frame, discarded: bool = False) -> Value:
    owner, name = MISSING, ""
    if isinstance(node.func, ast.Attribute):
        owner, name = it.evaluate(node.func.value, frame), node.func.attr
        if boundary.only_logs(owner, name) and not frame.module.in_project:
            return UNKNOWN
        target = boundary.left_unread(it, owner, name, frame) or _member(it, owner, node.func, frame)
    elif isinstance(node.func, ast.Call) and node.args and is_harmless(node.func, frame):
        return it.evaluate(node.args[0], frame)
    else:
        target = it.evaluate(node.func, frame)
    given = _arguments(it, node, frame)
    given.discarded = discarded
    given.ends_run = frame.ends_run and it.strict and node is last_call(_body_of(it, frame))
    it.frame, it.line = frame, node.lineno
    if frame.module.in_project:
        result = boundary.call_from_project(it, target, owner, name, given, frame.at(node))
        if not boundary.is_own(target):
            whole = given.after(owner) if isinstance(owner, PurePath) else given
            it.surroundings.called(name or getattr(node.func, "id", ""), whole)
        return result
    return boundary.call_unknown_method(it, owner, name, given) if target is UNKNOWN else it.call(target, given)


def _body_of(it: Interpreter, frame: Frame) -> list[ast.stmt]:
    body = frame.function.node.body if frame.function else it.project.parse(frame.module.path).body
    return body if isinstance(body, list) else []


def _arguments(it: Interpreter, node: ast.Call, frame: Frame) -> Arguments:
    args = elements(it, node.args, frame)
    given = Arguments(args)
    given.more_args, keywords = args.open, given.keywords
    for keyword in node.keywords:
        value = it.evaluate(keyword.value, frame)
        if keyword.arg:
            keywords[keyword.arg] = value
            names = [keyword.arg]
        else:
            more = Table()
            update(it, more, value)
            names = [key for key in more if isinstance(key, str) and key not in keywords]
            keywords.update((key, more[key]) for key in names)
            keywords.doubtful.update(more.doubtful.intersection(names))
            keywords.stated.update((key, more.stated[key]) for key in names if key in more.stated)
            keywords.open |= more.open
        if frame.module.in_project:
            it.recorder.state(keywords, names, frame.at(keyword.value))
    return given


EVALUATORS: dict[type, Callable[[Interpreter, Any, Frame], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.List: _sequence,
    ast.Tuple: _sequence,
    ast.Set: _sequence,
    ast.Dict: _dict,
    ast.JoinedStr: _joined,
    ast.FormattedValue: _formatted,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.NamedExpr: _named,
    ast.Lambda: _lambda,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.DictComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.Call: call,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
}
