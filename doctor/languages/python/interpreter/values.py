"""The objects that stand in for the program's.

A value is a constant, a tuple of values, one of the classes here, a `Symbol` (a name whose definition is not read) or
`UNKNOWN`. Everything that can change notes when it was `born`, which `heap.py` needs.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import count
from typing import Any, Dict, List, Union

from ....core.model import UNKNOWN, Call, Location, Setting, Symbol

Value = Any
FunctionNode = Union[ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda]

MISSING: Value = object()  # certainly absent
CONSTANTS = frozenset([str, int, float, bool, bytes, type(None)])
now = count(1).__next__
_location = lru_cache(maxsize=65536)(Location)  # a line is met many times


class Items(List[Value]):
    """A list, a set or an iterator. When it is `open`, further items may follow those that it holds."""

    __slots__ = ("born", "kind", "open")

    def __init__(self, items: Iterable[Value] = (), open_: bool = False, kind: str = "list") -> None:
        self.extend(items)
        self.open, self.kind, self.born = open_, kind, now()


class Table(Dict[Value, Value]):
    """A dict, or the attributes of an object. When it is `open`, it may have further keys."""

    __slots__ = ("born", "doubtful", "open", "stated")

    def __init__(self, items: Any = (), open_: bool = False) -> None:
        self.update(items)
        self.open, self.born = open_, now()
        self.doubtful: set[Value] = set()  # keys that may be absent
        self.stated: dict[str, Setting] = {}  # where its items were written, so that `**kwargs` keeps that

    @property
    def exact(self) -> bool:
        return not self.open and not self.doubtful

    def duplicate(self) -> Table:
        copy = Table(self, self.open)
        copy.doubtful, copy.stated = set(self.doubtful), dict(self.stated)
        return copy


class Module:
    """A file of the project or of a library, or a folder without an `__init__.py`."""

    def __init__(self, name: str, path: str, package: str = "", via: tuple[Location, ...] = (), text: str = "") -> None:
        self.name, self.path, self.package, self.via, self.text = name, path, package, via, text
        self.in_project = True
        self.scope = Frame(self)


class Frame:
    """The names of one module, class body or running function."""

    def __init__(self, module: Module, parent: Frame | None = None, names: dict[str, Value] | None = None) -> None:
        self.module, self.parent, self.names, self.born = module, parent, names or {}, now()
        self.function: Function | None = None
        self.is_class = False
        self.ends_run = False  # the program is over when it returns
        self.open = False  # it may have names that were not seen
        self.load: Callable[[str], None] | None = None  # runs the statements that bind a name, on its first use
        self.outer_names: dict[str, Frame] = {}  # declared global or nonlocal
        self.returns: list[Value] = []
        self.yields: Items | None = None  # of a generator
        self.leaves: set[object] = set()  # the ways in which an undecided branch has left: return, break, continue
        self.journal: dict[str, Value] | None = None  # inside an undecided branch: what its assignments replaced

    def get(self, name: str) -> Value:
        if self.load is not None:
            self.load(name)
        return self.names.get(name, MISSING)

    def at(self, node: ast.expr | ast.stmt) -> Location:
        return _location(self.module.path, node.lineno)


class Function:
    def __init__(self, node: FunctionNode, frame: Frame) -> None:
        self.node, self.name = node, getattr(node, "name", "<lambda>")
        self.home = frame  # where it was defined
        self.defaults: dict[str, Value] = {}
        self.attributes = Table()
        self.owner: Class | None = None
        self.hidden_arguments = False  # a decorator that was not read may supply its own
        self.runs = self.running = 0
        self.ran_for_certain = False


class Class:
    def __init__(self, node: ast.ClassDef, scope: Frame, bases: list[Value]) -> None:
        self.node, self.name, self.scope, self.bases = node, node.name, scope, bases
        self.lineage: list[Value] = [self]  # Python's order; a base that cannot be read is a Symbol or UNKNOWN
        self.metaclass: Value = None
        self.fields: Table | None = None  # of a dataclass
        self.generates_init = False
        self.members: Table | None = None  # of an enum
        self.used = False  # the run certainly builds it or hands it to a library

    @property
    def classes(self) -> list[Class]:
        return [item for item in self.lineage if isinstance(item, Class)]

    @property
    def foreign_bases(self) -> list[str]:
        """The names of the bases that cannot be read, with "?" for one that has none."""
        return [item.name if isinstance(item, Symbol) else "?" for item in self.lineage if not isinstance(item, Class)]

    def annotations(self) -> dict[str, ast.AnnAssign]:
        found = (item for item in self.node.body if isinstance(item, ast.AnnAssign))
        return {item.target.id: item for item in found if isinstance(item.target, ast.Name)}


class Instance:
    """An object of a class that was read, of a modelled `kind`, or with neither the result of a call that was not."""

    def __init__(
        self, cls: Class | None = None, kind: str = "", attributes: Any = (), call: Call | None = None
    ) -> None:
        self.cls, self.kind, self.call = cls, kind, call
        self.attributes = attributes if isinstance(attributes, Table) else Table(attributes, not cls and not kind)
        self.content: Value = MISSING  # what it is as a dict, list, str or int, if its class derives from one
        self.escaped = False  # code that was not read may hold it


class Bound:
    """A function with its first arguments: a method, or what `functools.partial` makes."""

    def __init__(self, function: Value, *args: Value, keywords: dict[str, Value] | None = None) -> None:
        self.function, self.args, self.keywords = function, args, keywords or {}
        self.is_partial = False


class Wrapped:
    """A function under a standard decorator: staticmethod, classmethod, property, cached_property or cache."""

    def __init__(self, kind: str, function: Value, setter: Value = None) -> None:
        self.kind, self.function, self.setter = kind, function, setter
        self.results: dict[object, Value] = {}


class Hint:
    """A subscripted type, such as `Optional[int]`."""

    def __init__(self, origin: Value, args: tuple[Value, ...], by_bar: bool = False) -> None:
        self.origin, self.args = origin, args
        self.by_bar = by_bar  # a `types.UnionType`, which `int | None` makes before Python 3.14


class Super:
    def __init__(self, cls: Class, receiver: Value) -> None:
        self.cls, self.receiver = cls, receiver


class Deferred:
    """An attribute that is worked out when it is first read."""

    def __init__(self, compute: Callable[[], Value]) -> None:
        self.compute = compute


class Arguments:
    def __init__(self, args: Iterable[Value] = (), keywords: Any = (), open_: bool = False) -> None:
        self.args = list(args)
        self.keywords = keywords if isinstance(keywords, Table) else Table(keywords, open_)
        self.more_args = open_  # further positional ones may follow
        self.call: Call | None = None  # the record of it, for a call that the project makes into a library
        self.discarded = False  # its result is thrown away, so it is made for its effects
        self.ends_run = False  # the program does nothing after this call

    @property
    def open(self) -> bool:
        return self.more_args or self.keywords.open

    def get(self, position: int, name: str = "", default: Value = UNKNOWN) -> Value:
        if position < len(self.args):
            return self.args[position]
        return self.keywords.get(name, UNKNOWN if self.open else default)

    def after(self, *first: Value, skip: int = 0) -> Arguments:
        """Returns these arguments behind `first`, and without the `skip` that they start with."""
        given = Arguments([*first, *self.args[skip:]], self.keywords)
        given.more_args, given.call, given.discarded = self.more_args, self.call, self.discarded
        given.ends_run = self.ends_run
        return given

    def values(self) -> list[Value]:
        return [*self.args, *self.keywords.values()]


def is_constant(value: Value) -> bool:
    return type(value) in CONSTANTS or isinstance(value, str)


def is_vague(value: Value) -> bool:
    """Whether nothing is known of it, not even its type."""
    return value is UNKNOWN or (type(value) is Instance and value.cls is None and not value.kind)


def is_of_project(value: Value) -> bool:
    """Whether it is an object of one of the project's own classes."""
    return type(value) is Instance and value.cls is not None and value.cls.scope.module.in_project


def same(first: Value, second: Value) -> bool:
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    if type(first) is tuple:
        return len(first) == len(second) and all(map(same, first, second))
    return bool(first == second) if is_constant(first) or type(first) is Symbol else False


def content(value: Value) -> Value:
    """Returns the dict, list, text or number that an object of a derived class is, or else the value itself."""
    return value.content if type(value) is Instance and value.content is not MISSING else value


def maybe(answer: bool | None) -> Value:
    return UNKNOWN if answer is None else answer


def any_true(answers: Iterable[bool | None], complete: bool = True) -> bool | None:
    """Three-valued `or`. Without `complete` there may be further answers."""
    for answer in answers:
        if answer:
            return True
        complete = complete and answer is not None
    return False if complete else None


def negated(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def all_true(answers: Iterable[bool | None], complete: bool = True) -> bool | None:
    return negated(any_true(map(negated, answers), complete))
