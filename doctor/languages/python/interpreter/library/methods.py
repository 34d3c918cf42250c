"""Models of the methods of texts, dicts, lists and sets, and of regular expressions."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

from .....core.model import UNKNOWN
from .. import texts
from ..containers import item_of, iterate, lookup, make_set, store, update
from ..native import MAX_LENGTH, compute
from ..operators import WIDE_FORMAT, contains, equal, find_key
from ..surroundings import Models
from ..values import MISSING, Arguments, Instance, Items, Table, Value, content, is_constant, maybe

if TYPE_CHECKING:
    from ..core import Interpreter

MODELS = Models()
_MAX_SUBJECT = 300  # characters that a pattern is tried on
_READING = frozenset(
    [
        "count",
        "index",
        "difference",
        "intersection",
        "isdisjoint",
        "issubset",
        "issuperset",
        "symmetric_difference",
        "union",
    ]
)


@MODELS.add("builtins.<method>")
def _method(it: Interpreter, given: Arguments) -> Value:
    owner, name, given = given.args[0], given.args[1], given.after(skip=2)
    if type(owner) is Instance:  # `super().__getitem__` in a class that derives from dict
        return item_of(it, owner, given.get(0))
    if type(owner) is Table:
        return _of_table(it, owner, name, given)
    if type(owner) is Items:
        return _of_items(it, owner, name, given)
    if isinstance(owner, re.Pattern):
        return _search(name, it, given.after(owner))
    if name.startswith("_") or name == "to_bytes" or _may_explode(owner, name, given):
        return UNKNOWN
    if name in ("split", "partition") and isinstance(owner, str) and it.certain and it.frame.module.in_project:
        it.surroundings.split(owner)
    if name in ("format", "join") and it.wording:
        parts = Items(map(partial(_worded, it), iterate(it, given.get(0)) if name == "join" else given.args))
        given = Arguments(
            [parts] if name == "join" else parts, {key: _worded(it, item) for key, item in given.keywords.items()}
        )
    elif name == "format" and isinstance(owner, str) and (word := it.surroundings.unknown_word(owner)) is not UNKNOWN:
        given.keywords.update({key: word for key, item in given.keywords.items() if item is UNKNOWN})
    elif name == "join":
        given = Arguments([iterate(it, given.get(0))])
    return compute(it, lambda owner, *args, **keywords: getattr(owner, name)(*args, **keywords), given.after(owner))


def _worded(it: Interpreter, value: Value) -> Value:
    return value if is_constant(value) else texts.text(it, value)


def _may_explode(owner: Value, name: str, given: Arguments) -> bool:
    if not isinstance(owner, (str, bytes)):
        return False
    if isinstance(owner, str) and name.startswith("format"):
        # A field may also reach into our own objects: `{0.__class__}`.
        return bool(re.search(r"\{[^{}]*[.\[{]", owner) or any(map(WIDE_FORMAT.search, re.findall(r"\{[^}]*", owner))))
    sizes = [len(value) if isinstance(value, (str, bytes, list, tuple)) else value for value in given.values()]
    growing = name in ("replace", "join", "center", "ljust", "rjust", "zfill", "expandtabs", "translate")
    return growing and any(type(size) is int and size * (len(owner) + 1) > 100 * MAX_LENGTH for size in sizes)


def _search(name: str, it: Interpreter, given: Arguments) -> Value:
    """Only libraries' patterns are tried, and on short texts, since a pattern can take for ever."""
    short = all(len(value) <= _MAX_SUBJECT for value in given.args[1:] if isinstance(value, str))
    if it.frame.module.in_project or not short or not hasattr(re, name):
        return UNKNOWN
    return compute(it, getattr(re, name), given)


MODELS.update(
    {f"re.{name}": partial(_search, name) for name in ("compile", "match", "fullmatch", "search", "split", "sub")}
)


def _of_table(it: Interpreter, table: Table, name: str, given: Arguments) -> Value:
    key = given.get(0)
    if name in ("keys", "values", "items"):
        keys = iterate(it, table)
        if name == "keys":
            return Items(keys, keys.open, "set")
        values = map(table.__getitem__, keys)
        return Items(values if name == "values" else zip(keys, values), keys.open)
    if name == "copy":
        it.spend(len(table))
        return table.duplicate()
    if name in ("get", "pop", "setdefault"):
        return _by_key(it, table, name, given)
    if name == "__getitem__":
        return lookup(it, table, key)
    if name == "__contains__":
        return maybe(contains(it, table, key))
    if name == "__setitem__":
        store(it, table, key, given.get(1))
    elif name == "update":
        update(it, table, given.get(0, default=()) if given.args or given.more_args else ())
        update(it, table, given.keywords)
        it.recorder.changed(table, [*(key if type(key) is Table else ()), *given.keywords])
        it.recorder.merged(table)
    else:
        it.heap.forget(table)
        return UNKNOWN
    return None


def _by_key(it: Interpreter, table: Table, name: str, given: Arguments) -> Value:
    key, default = given.get(0), given.get(1, default=MISSING if name == "pop" else None)
    found = find_key(it, table, key)
    if found is MISSING:
        if name == "setdefault":
            store(it, table, key, default)
            it.recorder.changed(table, [key])
        return lookup(it, table, key) if default is MISSING else default
    if found is UNKNOWN:
        if name != "get" and not is_constant(key):
            it.heap.forget(table)
        elif name == "setdefault":
            store(it, table, key, UNKNOWN)
        return lookup(it, table, key)
    value = table[found]
    if name == "pop":
        it.heap.remove(table, found)
        it.recorder.changed(table, [found])
    return value


def _of_items(it: Interpreter, items: Items, name: str, given: Arguments) -> Value:
    first = given.get(0)
    if name in ("append", "extend", "add", "update"):
        more = Items([first]) if name in ("append", "add") else iterate(it, first)
        more.open |= bool(given.args[1:])
        if items.kind == "set":
            merged = make_set(it, Items([*items, *more], more.open))
            more = Items(
                [
                    item
                    for item in merged
                    if not any(item is old or (is_constant(item) and item == old) for old in items)
                ],
                merged.open,
            )
        it.heap.extend(items, more, more.open or len(items) > MAX_LENGTH)
        return None
    if name == "copy":
        return Items(items, items.open, items.kind)
    if name in _READING:
        sets = [make_set(it, iterate(it, value)) for value in given.args] if items.kind == "set" else given.args
        convert = set if items.kind == "set" else list
        return compute(it, lambda own, *args: getattr(convert(own), name)(*args), Arguments([items, *sets]))
    if it.heap.is_exact(items) and not items.open and not given.open:
        result = _edited(it, items, name, given)
        if result is not NotImplemented:
            return result
    it.heap.forget(items)
    it.heap.forget(tuple(given.args))
    it.may_raise()
    return UNKNOWN


def _edited(it: Interpreter, items: Items, name: str, given: Arguments) -> Value:
    first = given.get(0, default=-1)
    if name == "pop" and type(first) is int and items.kind == "list" and -len(items) <= first < len(items):
        return items.pop(first)
    if name == "insert" and type(first) is int:
        return items.insert(first, given.get(1))
    if name == "clear":
        return items.clear()
    others = iterate(it, first) if name == "difference_update" else Items([first])
    if name not in ("remove", "discard", "difference_update") or others.open:
        return NotImplemented
    for other in others:
        it.spend(len(items) // 8)
        answers = [equal(it, content(item), other) for item in items]
        if None in answers:
            return NotImplemented
        if True in answers:
            del items[answers.index(True)]
    return None
