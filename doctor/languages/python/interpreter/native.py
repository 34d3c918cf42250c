"""Lets Python itself compute on plain data, within bounds on size."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Dict

from packaging.version import Version

from ....core.model import UNKNOWN
from .values import Arguments, Items, Table, Value, content, is_constant

if TYPE_CHECKING:
    from .core import Interpreter

MAX_LENGTH = 10_000  # of a computed text or list, and
_MAX_NUMBER = 10**30  # of a computed number: doubling in a loop must not exhaust the memory
# Objects that never change, and whose methods only compute.
OBJECTS = (Version, timedelta, PurePath, re.Pattern, re.Match, slice, range)
_Originals = Dict[int, Value]  # by the id of their copies
_PARENTS = type(PurePath().parents)


class NotPlain(Exception):
    """A value is not known well enough to hand to Python."""


def bounded(value: Any) -> Any:
    if isinstance(value, (str, bytes, list, tuple)):
        return value if len(value) <= MAX_LENGTH else UNKNOWN
    if isinstance(value, PurePath):
        return value if len(str(value)) <= MAX_LENGTH else UNKNOWN
    return UNKNOWN if isinstance(value, int) and abs(value) > _MAX_NUMBER else value


def make_tuple(items: Sequence[Value]) -> Value:
    """Returns UNKNOWN if it holds too much to compare or hash, as `x = (x, x)` in a loop soon does."""
    count, inner = 0, [item for item in items if type(item) is tuple]
    while inner and count <= MAX_LENGTH:
        last = inner.pop()
        count += len(last)
        inner += [item for item in last if type(item) is tuple]
    return tuple(items) if count <= MAX_LENGTH else UNKNOWN


def plain(value: Value, originals: _Originals | None = None) -> Any:
    """Returns the Python data that a value stands for. Raises NotPlain if a part of it is unknown, or it is huge.

    `originals` gains the dicts and lists that were copied.
    """
    room = 10 * MAX_LENGTH

    def convert(item: Value, depth: int) -> Any:
        nonlocal room
        whole, item = item, content(item)
        room -= len(item) + 10 if isinstance(item, (str, bytes)) else 10
        if room < 0 or depth > 20 or (type(item) is range and item[MAX_LENGTH:]):
            raise NotPlain
        if is_constant(item) or isinstance(item, OBJECTS):
            return item
        if isinstance(item, tuple):
            return tuple([convert(inner, depth + 1) for inner in item])
        if type(item) is Items and not item.open:
            items = [convert(inner, depth + 1) for inner in item]
            copy: Any = dict.fromkeys(items).keys() if item.kind == "set" else items
        elif type(item) is Table and item.exact:
            copy = {convert(key, depth + 1): convert(inner, depth + 1) for key, inner in item.items()}
        else:
            raise NotPlain
        if originals is not None:
            originals[id(copy)] = whole
        return copy

    try:
        return convert(value, 0)
    except TypeError:  # a list in a set
        raise NotPlain from None


def lifted(data: Any, originals: _Originals | None = None) -> Value:
    """Returns the value that stands for Python data. For a copy that `plain` made, that is its original."""
    if bounded(data) is UNKNOWN:
        return UNKNOWN
    if is_constant(data) or isinstance(data, OBJECTS):
        return data
    if originals and id(data) in originals:
        return originals[id(data)]
    if isinstance(data, (tuple, _PARENTS)):
        return tuple(lifted(item, originals) for item in data)
    if isinstance(data, list):
        return Items(lifted(item, originals) for item in data)
    if isinstance(data, (set, frozenset)):
        return Items(map(lifted, sorted(data, key=repr)), kind="set")
    if isinstance(data, dict):
        return Table({key: lifted(item, originals) for key, item in data.items()})
    return data if type(data) in (Items, Table) else UNKNOWN


def compute(it: Interpreter, function: Callable[..., Any], given: Arguments) -> Value:
    """Calls a function of our own Python that has no effects. Its errors are the program's."""
    originals: _Originals = {}
    try:
        if given.open:
            raise NotPlain
        args, keywords = plain((tuple(given.args), given.keywords), originals)
    except NotPlain:
        it.may_raise()
        return UNKNOWN
    try:
        result = lifted(function(*args, **keywords), originals)
    except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError, SyntaxError, re.error) as error:
        kind = type(error)
        return it.fail(f"{kind.__module__}.{kind.__name__}", str(error), about=args)
    except (MemoryError, RecursionError):  # how Python's parsers refuse deep nesting
        it.may_raise()
        return UNKNOWN
    it.spend(len(result) if type(result) in (Items, Table, tuple) else 0)
    return result
