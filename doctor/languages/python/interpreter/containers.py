"""Iterates over values, and reads and writes their items."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING

from ....core.model import UNKNOWN, Symbol
from . import lineage
from .native import MAX_LENGTH, compute
from .operators import equal, find_key, union
from .undefined import is_set_nowhere
from .values import (
    MISSING,
    Arguments,
    Class,
    Hint,
    Instance,
    Items,
    Table,
    Value,
    content,
    is_constant,
    is_of_project,
    is_vague,
)

if TYPE_CHECKING:
    from .core import Interpreter

ENVIRON = Symbol("os.environ")
_GENERIC = {"List": "list", "Dict": "dict", "Tuple": "tuple", "Set": "set", "Type": "type"}


def iterate(it: Interpreter, value: Value) -> Items:
    """Returns a new list of the items that a loop over the value would get."""
    method = it.special(value, "__iter__")
    if method is not MISSING:
        inner = it.apply(method)
        it.heap.forget(inner.attributes if is_of_project(inner) else None)  # its `__next__` is not followed
        value = UNKNOWN if type(inner) is Instance else inner
    if type(value) is Class and value.members is not None:
        return Items(dict.fromkeys(value.members.values()))
    value = content(value)
    if type(value) is Table:
        items = Items([key for key in value if key not in value.doubtful], not value.exact)
    elif isinstance(value, (tuple, list, str)) or (isinstance(value, range) and len(value[:MAX_LENGTH]) < MAX_LENGTH):
        items = Items(value, getattr(value, "open", False))
    elif is_constant(value) and not isinstance(value, bytes):
        it.fail("TypeError", f"'{type(value).__name__}' object is not iterable", about=[value])
        items = Items(open_=True)
    else:
        it.may_raise()
        items = Items(open_=True)
    it.spend(len(items) // 4)
    return items


def make_set(it: Interpreter, items: Items) -> Items:
    """An item that may equal another is left to the open end."""
    constants = dict.fromkeys(item for item in items if is_constant(item))
    made = Items(constants, items.open, "set")
    for item in items:
        if not is_constant(item):
            it.spend(len(made))
            answers = {other is item or equal(it, item, other) for other in made}
            if is_vague(item) or None in answers:
                made.open = True
            elif True not in answers:
                made.append(item)
    return made


def get_item(it: Interpreter, owner: Value, key: Value) -> Value:
    if owner == ENVIRON:
        return it.apply(Symbol("os.environ.__getitem__"), key)
    if owner == Symbol("sys.modules") and isinstance(key, str):
        if it.frame.module.in_project:
            return it.project.entry if key == "__main__" else it.project.modules.get(key) or UNKNOWN
        return Symbol(key) if key == it.frame.module.name else UNKNOWN
    if type(owner) is Class and owner.members is not None:
        return lookup(it, owner.members, key)
    if type(owner) in (Class, Symbol):
        return _subscripted(owner, key)
    method = it.special(owner, "__getitem__")
    if method is not MISSING:
        return it.apply(method, key)
    if type(content(owner)) is Table:
        return item_of(it, owner, key)
    return _element(it, content(owner), content(key))


def item_of(it: Interpreter, owner: Value, key: Value) -> Value:
    """Does what `dict.__getitem__` does, for a dict or an object of a derived class."""
    fallback = it.special(owner, "__missing__")
    if fallback is not MISSING and find_key(it, content(owner), key) is MISSING:
        return it.apply(fallback, key)
    return lookup(it, content(owner), key)


def lookup(it: Interpreter, table: Table, key: Value) -> Value:
    found = find_key(it, table, key)
    if found is MISSING:
        if not is_constant(content(key)):
            return UNKNOWN
        sure = bool(table.stated) or not it.certain or is_set_nowhere(it, content(key), "key")
        return it.fail("KeyError", repr(content(key)), sure=sure)
    if found is UNKNOWN or found in table.doubtful:
        it.may_raise()
    if found is UNKNOWN:  # it may be any of them
        for value in table.values():
            it.heap.lose(value)
    return table.get(found, UNKNOWN)


def _element(it: Interpreter, owner: Value, key: Value) -> Value:
    if is_constant(owner):
        return compute(it, operator.getitem, Arguments([owner, key]))
    if not isinstance(owner, (tuple, Items)) or not isinstance(key, (int, slice)):
        it.may_raise()
        return UNKNOWN
    is_open = getattr(owner, "open", False)
    if isinstance(key, slice):
        if key.step == 0 or (is_open and any(part and part < 0 for part in (key.start, key.stop, key.step))):
            return UNKNOWN
        it.spend(len(owner) // 4)
        return owner[key] if isinstance(owner, tuple) else Items(owner[key], is_open)
    if (0 if is_open else -len(owner)) <= key < len(owner):
        return owner[key]
    if is_open:
        it.may_raise()
        return UNKNOWN
    return it.fail("IndexError", "index out of range")


def _subscripted(owner: Class | Symbol, key: Value) -> Value:
    """`Optional[int]` is a hint. A generic class with its parameters behaves as the class."""
    args = key if type(key) is tuple else (key,)
    if isinstance(owner, Class):
        return owner
    module, _, name = owner.name.rpartition(".")
    if module in ("typing", "typing_extensions"):
        if name in ("Optional", "Union") and args:
            return union((*args, None) if name == "Optional" else args)
        if name == "Annotated":
            return args[0]
        return Hint(Symbol(f"builtins.{_GENERIC[name]}" if name in _GENERIC else f"typing.{name}"), args)
    return Hint(owner, args) if lineage.real_type(owner) else UNKNOWN


def store(it: Interpreter, table: Table, key: Value, value: Value) -> None:
    if is_constant(key) and type(next(iter(table), None)) is not Instance:
        it.heap.store(table, key, value)
        return
    found = find_key(it, table, key)
    if found is UNKNOWN or not _is_key(key):
        it.heap.forget(table)
        it.heap.lose(value)
    else:
        it.heap.store(table, key if found is MISSING else found, value)


def _is_key(key: Value) -> bool:
    if isinstance(key, tuple):
        return all(map(_is_key, key))
    return not is_vague(key) and not isinstance(key, (Items, Table, slice))


def update(it: Interpreter, table: Table, other: Value) -> None:
    """Does `table.update(other)`."""
    other = content(other)
    if type(other) is not Table:
        pairs = iterate(it, other) if isinstance(other, (tuple, Items)) else Items(open_=True)
        if pairs.open:
            it.heap.forget(table)
        for pair in pairs:
            key, value = pair if isinstance(pair, (tuple, Items)) and len(pair) == 2 else (UNKNOWN, UNKNOWN)
            store(it, table, key, value)
        return
    it.spend(len(other))
    if other.open:
        it.heap.forget(table)
    for key, value in list(other.items()):
        stays_doubtful = key in other.doubtful and (key not in table or key in table.doubtful)
        store(it, table, key, value)
        if stays_doubtful:
            table.doubtful.add(key)
    if it.heap.is_exact(table):
        table.stated.update(other.stated)


def set_item(it: Interpreter, owner: Value, key: Value, value: Value) -> None:
    """With the value MISSING, it deletes the item."""
    deletes = value is MISSING
    if owner == ENVIRON:
        it.apply(Symbol("os.environ.__setitem__"), key, None if deletes else value)
        return
    if owner == Symbol("sys.modules") and isinstance(key, str) and not deletes:
        it.recorder.assigned(owner, key, value)
    method = it.special(owner, "__delitem__" if deletes else "__setitem__")
    target = content(owner)
    if method is not MISSING:
        it.call(method, Arguments([key] if deletes else [key, value]))
    elif type(target) is Table:
        if not deletes:
            store(it, target, key, value)
        elif is_constant(key):
            it.heap.remove(target, key)
        else:
            it.heap.forget(target)
        it.recorder.changed(target, [key])
    elif type(target) is Items and type(key) is int and 0 <= key < len(target) and not deletes:
        target[key] = value if it.heap.is_exact(target) else it.heap.merge([target[key], value])
    else:
        it.heap.forget(target)
        it.heap.lose(value)
