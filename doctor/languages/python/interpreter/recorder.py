"""Notes what the project does with libraries: its imports, references, calls, assignments and subclasses."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from ....core.model import UNKNOWN, Assignment, Call, Import, Location, Reference, Setting, Symbol
from ....core.model.shown import spell
from ..syntax import words_in
from .values import (
    Arguments,
    Class,
    Frame,
    Function,
    Instance,
    Items,
    Table,
    Value,
    content,
    is_constant,
    is_vague,
    same,
)

if TYPE_CHECKING:
    from .core import Interpreter


_MAX_VALUES = 2000  # of one argument; containers can hold each other, or themselves
_AS_THEY_ARE = frozenset([str, int, float, bool, type(None), Symbol])
_SURROUNDINGS = re.compile(
    r"(?i)version|capability|is_nccl_available"
    r"|^(hasattr|platform|darwin|win32|nt|signature|getfullargspec|co_varnames|fields|__dataclass_fields__)$"
)
_OF_ANOTHER_VERSION = frozenset(["AttributeError", "ImportError", "ModuleNotFoundError", "TypeError"])


def freeze(value: Value) -> object:
    """Returns a value of the model: a copy that later statements cannot change."""
    if value is UNKNOWN or type(value) in _AS_THEY_ARE:
        return value
    room = _MAX_VALUES

    def copy(item: Value, depth: int) -> object:
        nonlocal room
        room -= 1
        modelled_container = type(item) is Instance and item.kind and type(item.content) in (Table, Items)
        if type(item) is Instance and not is_constant(content(item)) and not modelled_container:
            return item.call or UNKNOWN
        item = content(item)
        if isinstance(item, (tuple, list, dict)) and (room < len(item) or depth > 20):
            return UNKNOWN
        more = [UNKNOWN] if getattr(item, "open", False) is True else []
        if isinstance(item, (tuple, Items)):
            return [*(copy(element, depth + 1) for element in item), *more]
        if isinstance(item, Table):
            plain = {key: copy(element, depth + 1) for key, element in item.items() if is_constant(key)}
            return {**plain, UNKNOWN: UNKNOWN} if more or len(plain) < len(item) else plain
        if isinstance(item, str):
            return str(item)
        return item if type(item) in _AS_THEY_ARE else UNKNOWN

    return copy(value, 0)


def _size(value: object) -> int:
    if not isinstance(value, (dict, list)):
        return 1
    return 1 + sum(map(_size, value.values() if isinstance(value, dict) else value))


@lru_cache(maxsize=65536)
def _names_surroundings(node: ast.expr) -> bool:
    return any(map(_SURROUNDINGS.search, words_in(node)))


class Recorder:
    def __init__(self, it: Interpreter) -> None:
        self.it = it
        self.muted = False  # while the body of a loop is followed again
        self.imports: list[Import] = []
        self.references: list[Reference] = []
        self.calls: list[Call] = []
        self.assignments: list[Assignment] = []
        self.adaptive: set[Location] = set()
        self.classes: list[Class] = []
        self.instances: dict[Class, Value] = {}  # for each class in use, an object to run its methods on
        self.pending: list[Function] = []  # functions that something other than the code that we follow may call
        self.opened: list[Instance] = []  # the objects whose `__dict__` the project has taken
        self._probes: set[str] = set()  # the variables that hold an answer about the script's surroundings

    @property
    def _listening(self) -> bool:
        return not self.muted and self.it.frame.module.in_project

    def frozen(self, value: Value) -> object:
        copy = freeze(value)
        self.it.spend(_size(copy))
        return copy

    def imported(self, module: str, name: str | None, node: ast.stmt, frame: Frame) -> None:
        if self._listening:
            self.imports.append(Import(module, name, frame.at(node), self.it.certain, frame.module.via))

    def referenced(self, owner: Value, node: ast.Attribute, frame: Frame) -> None:
        if self.muted:
            return
        if type(owner) is Symbol:
            self.references.append(Reference(f"{owner.name}.{node.attr}", frame.at(node), self.it.certain))
        elif type(owner) is Instance and owner.call and owner.call.direct and node.attr not in owner.attributes:
            self.references.append(Reference(f"{owner.call.callee}.{node.attr}", frame.at(node), self.it.certain, True))

    def state(self, keywords: Table, names: Iterable[str], place: Location) -> None:
        """Notes where a call's keywords are written, except for those that came with their place in a dict."""
        for name in names:
            frozen, origin = self.frozen(keywords[name]), keywords.stated.get(name)
            if not origin or not (same(origin.value, frozen) or origin.value == frozen):
                keywords.stated[name] = Setting(
                    frozen, spell(name, frozen), place, certain=name not in keywords.doubtful
                )

    def changed(self, table: Table, keys: Sequence[Value]) -> None:
        """Remembers the line that may have added or removed a dict's keys, so that `**options` is judged there."""
        if self._listening:
            for key in table.doubtful.intersection(filter(is_constant, keys)):
                table.stated[key] = Setting(UNKNOWN, spell(key, UNKNOWN), self.it.place, certain=False)

    def merged(self, table: Table) -> None:
        """An update of an object's `__dict__` may set any of its attributes."""
        for instance in self.opened:
            if instance.attributes is table:
                self.assigned(instance, "*", UNKNOWN)

    def called(self, callee: str, given: Arguments, place: Location, direct: bool = True) -> Call:
        stated = {name: item for name, item in given.keywords.stated.items() if name in given.keywords}
        call = Call(callee, place, tuple(map(self.frozen, given.args)), stated, given.open, self.it.certain, direct)
        if self._listening:
            self.calls.append(call)
        return call

    def assigned(self, owner: Value, name: str, value: Value) -> None:
        """The name `*` stands for any attribute."""
        if not self._listening:
            return
        call = owner.call if type(owner) is Instance else None
        prefix = call.callee if call else owner.name if type(owner) is Symbol else "?"
        self.assignments.append(
            Assignment(f"{prefix}.{name}", self.frozen(value), self.it.place, self.it.certain, call, len(self.calls))
        )

    def defined(self, cls: Class) -> None:
        if cls.scope.module.in_project and not self.muted:
            self.classes.append(cls)

    def in_use(self, cls: Class, instance: Value) -> None:
        if cls.scope.module.in_project:
            cls.used |= self.it.certain
            if type(self.instances.get(cls)) is not Instance:
                self.instances[cls] = instance

    def may_be_called(self, function: Function) -> None:
        if function.home.module.in_project and not self.muted:
            self.pending.append(function)

    def named(self, name: str, value: Value, source: ast.expr) -> None:
        if (is_vague(value) or getattr(value, "open", False) is True) and self._asks_about_surroundings(source):
            self._probes.add(name)

    def undecided(self, test: ast.expr, node: ast.expr | ast.stmt, frame: Frame) -> None:
        """Notes a test whose outcome is unknown, if it asks about the script's surroundings."""
        if self._asks_about_surroundings(test):
            self._adapts(node, frame)

    def guarded(self, node: ast.Try, handlers: Sequence[ast.ExceptHandler], frame: Frame) -> None:
        caught = {word for handler in handlers if handler.type for word in words_in(handler.type)}
        if isinstance(node.body[0], (ast.Import, ast.ImportFrom)) or caught & _OF_ANOTHER_VERSION:
            self._adapts(node, frame)

    def _asks_about_surroundings(self, node: ast.expr) -> bool:
        """Whether an expression looks at a version, the platform, a GPU's generation or what a library accepts."""
        return _names_surroundings(node) or not words_in(node).isdisjoint(self._probes)

    def _adapts(self, node: ast.expr | ast.stmt, frame: Frame) -> None:
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        self.it.spend(len(lines))
        self.adaptive.update(Location(frame.module.path, line) for line in lines)
