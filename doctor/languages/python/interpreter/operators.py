"""Truth, comparisons and arithmetic. An answer of None is unknown."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ....core.model import UNKNOWN, Symbol
from ....core.versions import parse_version
from . import lineage
from .native import MAX_LENGTH, OBJECTS, compute
from .values import (
    MISSING,
    Arguments,
    Bound,
    Class,
    Hint,
    Instance,
    Items,
    Table,
    Value,
    all_true,
    any_true,
    content,
    is_constant,
    is_of_project,
    is_vague,
    negated,
)

if TYPE_CHECKING:
    from .core import Interpreter

ARITHMETIC: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
ORDERINGS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_OTHERS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
# The standard modules whose names are classes, functions and sentinels, each different from all else.
_DISTINCT = ("builtins.", "typing.", "types.", "dataclasses.", "inspect.", "enum.", "argparse.", "collections.")
NONE_TYPE, UNION = Symbol("builtins.NoneType"), Symbol("typing.Union")
WIDE_FORMAT = re.compile(r"\d{4}|\*")  # a field so wide that it could exhaust the memory


def is_definite(it: Interpreter, value: Value) -> bool:
    """Whether it is known which object this is."""
    if type(value) is not Symbol:
        return not is_vague(value)
    name = value.name
    return name.startswith(_DISTINCT) or name in it.models or bool(it.libraries and it.libraries.tree.find(name))


def truth(it: Interpreter, value: Value) -> bool | None:
    kind = type(value)
    if kind is bool:
        return bool(value)
    if kind is Items:
        return True if value or value.kind == "iterator" else None if value.open else False
    if kind is Table:
        return True if len(value) > len(value.doubtful) else False if not value and not value.open else None
    if not is_definite(it, value):
        return None
    if kind is Instance and value.cls:
        for name in ("__bool__", "__len__"):
            if (method := it.special(value, name)) is not MISSING:
                return truth(it, it.apply(method)) if method is not UNKNOWN else None
    return truth(it, value.content) if content(value) is not value else bool(value)


def identical(it: Interpreter, left: Value, right: Value) -> bool | None:
    if left is UNKNOWN or right is UNKNOWN:
        return None
    if left is right or (type(left) is Symbol and left == right):
        return True
    if not is_definite(it, left) or not is_definite(it, right):
        return False if _is_built(left, right) or _is_built(right, left) else None
    if type(left) is type(right) and (is_constant(left) or type(left) in (tuple, Hint)):
        return False if equal(it, left, right) is False else None
    return False


def _is_built(value: Value, other: Value) -> bool:
    """Whether `other` is None and the value is what a class that was not read has built."""
    call = value.call if type(value) is Instance else None
    return other is None and call is not None and call.callee.rpartition(".")[2][:1].isupper()


def equal(it: Interpreter, left: Value, right: Value) -> bool | None:
    if is_constant(left) and is_constant(right):
        return bool(left == right)
    for one, other in ((left, right), (right, left)):
        method = it.special(one, "__eq__")
        if method is UNKNOWN:
            return None
        if method is not MISSING:
            answer = it.apply(method, other)
            return None if type(answer) is Symbol else truth(it, answer)
    left, right = content(left), content(right)
    if not is_definite(it, left) or not is_definite(it, right):
        return True if type(left) is Symbol and left == right else None
    if type(left) is Bound and type(right) is Bound:
        return left is right or None
    if isinstance(left, tuple) and isinstance(right, tuple):
        return len(left) == len(right) and all_true(equal(it, *pair) for pair in zip(left, right))
    if type(left) is type(right) and type(left) in (Items, Table, Hint, Instance):
        return _equal_objects(it, left, right)
    return bool(left == right) if is_constant(left) or isinstance(left, (Symbol, *OBJECTS)) else left is right


def _equal_objects(it: Interpreter, left: Value, right: Value) -> bool | None:
    if left is right:
        return True
    if type(left) is Instance:
        return None if left.kind or (left.cls is right.cls and left.cls.fields is not None) else False
    if type(left) is Hint:
        if left.origin != right.origin or len(left.args) != len(right.args):
            return False
        return all_true(any_true(equal(it, one, other) for other in right.args) for one in left.args)
    if type(left) is Table:
        if not left.exact or not right.exact or not all(map(is_constant, (*left, *right))):
            return None
        return left.keys() == right.keys() and all_true(equal(it, left[key], right[key]) for key in left)
    if left.open or right.open:
        return None
    if left.kind == right.kind == "set":
        return set(left) == set(right) if all(map(is_constant, (*left, *right))) else None
    return left.kind == right.kind and equal(it, tuple(left), tuple(right))


def find_key(it: Interpreter, table: Table, key: Value) -> Value:
    """Returns the table's key that equals `key`, MISSING if there is none, or UNKNOWN."""
    if is_constant(key):
        if key in table:
            return key
        others = [other for other in table if not is_constant(other)]
    elif key is UNKNOWN and table:
        return UNKNOWN
    else:
        others = list(table)
    it.spend(len(others) + len(table) // 20)
    decided = not table.open
    for other in others:
        answer = other is key or equal(it, other, key)
        if answer:
            return other
        decided = decided and answer is not None
    if decided:
        it.inputs.not_among(key, table)
    return MISSING if decided else UNKNOWN


def contains(it: Interpreter, container: Value, item: Value) -> bool | None:
    if container == Symbol("os.environ"):
        return truth(it, it.apply(Symbol("os.environ.__contains__"), item))
    method = it.special(container, "__contains__")
    if method is not MISSING:
        return truth(it, it.apply(method, item))
    if type(container) is Class and container.members is not None:
        return True if any(item is member for member in container.members.values()) else None
    container = content(container)
    if type(container) is Table:
        key = find_key(it, container, item)
        return None if key is UNKNOWN or key in container.doubtful else key is not MISSING
    if isinstance(container, (tuple, Items)):
        it.spend(len(container) // 4)
        answers = ((item is not UNKNOWN and other is item) or equal(it, item, other) for other in container)
        answer = any_true(answers, not getattr(container, "open", False))
        if answer is False:
            it.inputs.not_among(item, map(content, container))
        return answer
    if is_constant(container) or isinstance(container, range):
        return truth(it, compute(it, operator.contains, Arguments([container, item])))
    return None


def compare(it: Interpreter, op: ast.cmpop, left: Value, right: Value) -> bool | None:
    kind = type(op)
    if kind in (ast.Is, ast.IsNot):
        answer = identical(it, left, right)
    elif kind in (ast.Eq, ast.NotEq):
        answer = equal(it, left, right)
    elif kind in (ast.In, ast.NotIn):
        answer = contains(it, right, left)
    elif type(left) is Instance or type(right) is Instance:
        return None
    else:
        return truth(it, compute(it, ORDERINGS[kind], Arguments([left, right])))
    return negated(answer) if kind in (ast.IsNot, ast.NotEq, ast.NotIn) else answer


def union(options: tuple[Value, ...], by_bar: bool = False) -> Value:
    """Returns the type that `A | B` or `Union[A, B]` makes."""
    flat: list[Value] = []
    for option in options:
        inner = option.args if type(option) is Hint and option.origin == UNION else (option,)
        flat += [NONE_TYPE if item is None else item for item in inner]
    flat = [item for index, item in enumerate(flat) if item is UNKNOWN or item not in flat[:index]]
    return Hint(UNION, tuple(flat), by_bar) if flat[1:] else flat[0]


def _makes_union_type(it: Interpreter, left: Value, right: Value) -> bool:
    """Whether `left | right` is a `types.UnionType`. With a hint of the typing module it is a `typing.Union`."""
    python = parse_version(it.libraries.tree.environment.python) if it.libraries else None
    hints = (side for side in (left, right) if type(side) is Hint and not side.by_bar)
    return not (python and python.release >= (3, 14)) and all(lineage.real_type(hint.origin) for hint in hints)


def _is_type(it: Interpreter, value: Value) -> bool:
    modelled = type(value) is Symbol and value.name in it.models  # as in `DictConfig | ListConfig`
    return modelled or type(value) in (Hint, Class) or bool(lineage.real_type(value))


def arithmetic(it: Interpreter, op: ast.operator, left: Value, right: Value) -> Value:
    kind = type(op)
    if kind is ast.BitOr and any(_is_type(it, side) for side in (left, right)):
        return union((left, right), _makes_union_type(it, left, right))
    if kind is ast.Add and type(left) is type(right) and type(left) in (tuple, Items):
        it.spend(len(left) + len(right))
        if len(left) + len(right) > MAX_LENGTH:
            return UNKNOWN
        if type(left) is tuple:
            return left + right
        return Items(left, True) if left.open else Items([*left, *right], right.open)
    if it.wording and kind in (ast.Add, ast.Mod) and isinstance(left, str) and is_vague(right):
        return f"{left}…"
    if is_of_project(left) and left.cls.members is None and it.strict:  # its class's operator may change it
        it.heap.forget(left.attributes)
        it.heap.forget(left)
    function = ARITHMETIC.get(kind) or _OTHERS.get(kind)
    if function is None or _may_explode(kind, content(left), content(right)):
        return UNKNOWN
    if any(
        type(side) is Instance and side.content is not MISSING and not is_constant(side.content)
        for side in (left, right)
    ):
        return UNKNOWN
    return compute(it, function, Arguments([left, right]))


def _may_explode(kind: type, left: Value, right: Value) -> bool:
    if kind is ast.Pow:
        return isinstance(right, int) and right > 100
    if kind is ast.Mult:
        pairs = ((left, right), (right, left))
        return any(
            isinstance(n, int) and isinstance(items, (str, bytes, tuple, list)) and n * len(items) > MAX_LENGTH
            for items, n in pairs
        )
    return kind is ast.Mod and isinstance(left, (str, bytes)) and bool(WIDE_FORMAT.search(str(left)))
