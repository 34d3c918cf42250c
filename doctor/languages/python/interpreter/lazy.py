"""Runs a library's module or class body one name at a time: only the statements that make or change that name."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.model import UNKNOWN
from ..index.dynamic import declared_global
from ..index.lexing import statements
from ..syntax import at_line, parse
from .errors import OutOfSteps, Raised
from .values import MISSING, Frame, Items, Table, content

if TYPE_CHECKING:
    from .core import Interpreter

MUTATORS = "add|append|clear|discard|extend|insert|pop|popitem|register\\w*|remove|setdefault|update"
_DEFINITION = re.compile(r"(?:@.*\n(?:[\s)#].*\n|\n)*)*(?:async +def|def|(class)) +(\w+)")
_METHOD = re.compile(r"(    @.*\n(?:(?!    (?:async def|def|class) ).*\n)*)?    (?:async )?def (\w+)")
_CHANGED = re.compile(rf"(?<!\w)(\w+)(?=\[.*\] *=(?!=)|\.(?:{MUTATORS})\()")
_STORED_IN, _HANDLED = re.compile(r"\A(\w+)[.\[]"), re.compile(r"(?<![\w.\"'])(\w+) *[.\[,)]")
_WORD = re.compile(r"\w+")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Statement:
    """A statement at the top of a module or class. One that is given as text is parsed only when it is needed."""

    def __init__(
        self, text: str = "", line: int = 1, node: ast.stmt | None = None, code: str = "", method: str | None = None
    ) -> None:
        self.text, self.line, self.code = text, node.lineno if node else line, code
        self._nodes = None if node is None else [node]
        self._bound: list[str] | None = None
        found = _DEFINITION.match(code)
        self.defines = found[2] if found else method
        self._is_class = bool(found and found[1])

    def nodes(self) -> list[ast.stmt]:
        """Raises InputError if it was not cut out rightly, or has newer syntax than ours."""
        if self._nodes is None:
            self._nodes = self._class() if self._is_class else _parsed(self.text, self.line)
        return self._nodes

    def _class(self) -> list[ast.stmt]:
        """Most of a class's methods are never called, so its node has only their names and decorators."""
        pieces, methods = [], {}
        for line, text, code in statements(self.text, indent=4):
            if found := _METHOD.match(code):
                decorators = (found[1] or "").count("\n")
                methods[self.line + line - 1 + decorators] = Statement(text, self.line + line - 1, method=found[2])
                stub = [*text.split("\n", decorators)[:decorators], f"    def {found[2]}(): pass"]
                text = "\n".join(stub) + "\n" * (text.count("\n") - decorators)
            pieces.append(text)
        with suppress(InputError):
            node = _parsed("\n".join(pieces), self.line)[0]
            if isinstance(node, ast.ClassDef) and methods.keys() <= {member.lineno for member in node.body}:
                vars(node)["methods"] = methods
                return [node]
        return _parsed(self.text, self.line)  # a layout that the cutting does not foresee

    @property
    def is_import(self) -> bool:
        return self.code.startswith(("import ", "from "))

    @cached_property
    def changed(self) -> list[str]:
        """The names of the containers that its code may fill."""
        return _CHANGED.findall(self.code)

    def bound(self) -> list[str]:
        if self._bound is None:
            self._bound = [self.defines] if self.defines else list(_bound_by(self.nodes()))
        return self._bound

    @cached_property
    def filled(self) -> frozenset[str]:
        """The names of the containers that it may fill when the module is imported."""
        node = self.nodes()[-1] if self.code and not self.defines and self.nodes() else None
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            return frozenset(_STORED_IN.findall(self.code))
        is_import = isinstance(node, (ast.Import, ast.ImportFrom))
        return frozenset(_HANDLED.findall(self.code) if node and not is_import else ())


def _parsed(text: str, line: int) -> list[ast.stmt]:
    body = parse(at_line(text, line), "a library").body
    return body[0].body if text.startswith(" ") and isinstance(body[0], ast.If) else body


def _bound_by(nodes: Sequence[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, _DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                yield node.id
        elif isinstance(node, ast.Assign):
            yield from _bound_by(node.targets)
        elif isinstance(node, ast.AnnAssign):
            yield from _bound_by([node.target] if node.value else [])
        elif not isinstance(node, (ast.Call, ast.Lambda, ast.comprehension, ast.Dict)):
            yield from _bound_by(list(ast.iter_child_nodes(node)))


class Body:
    """The statements of a module or a class. It holds no state of a reading, so all readings share it."""

    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements
        self.decorated = [item for item in statements if item.code.startswith("@")]
        self._about: dict[str, list[Statement]] = {}
        self._mentioning: dict[str, list[Statement]] = {}
        for item in statements:
            for word in {item.defines} if item.defines else set(_WORD.findall(item.code) or item.bound()):
                self._mentioning.setdefault(word, []).append(item)

    def about(self, name: str) -> list[Statement]:
        """Returns those that bind the name, or may fill what it holds."""
        if name not in self._about:
            mentioning = self._mentioning.get(name, [])
            found = binding = [item for item in mentioning if name in item.bound()]
            if binding and all(item.defines for item in binding):
                found = [item for item in mentioning if item in binding or item.code.startswith(f"{name}.")]
            elif not all(item.is_import for item in binding):
                found = [item for item in mentioning if item in binding or name in item.filled]
                found += self._registered_in(name) if binding else []
            else:  # ms-swift takes the constructors off trl's trainers
                found = [item for item in mentioning if item in binding or item.code.startswith(f"del {name}.")]
            self._about[name] = found
        return self._about[name]

    def _registered_in(self, name: str) -> list[Statement]:
        """Returns the definitions with a decorator that fills a container of that name."""
        changers = "|".join(self.changers(name)) if self.decorated else ""
        return [item for item in self.decorated if changers and re.search(rf"(?m)^@(?:{changers})\b", item.code)]

    def changers(self, name: str) -> list[str]:
        """Returns the functions and classes that change a container of that name."""
        found = (item for item in self.statements if item.defines and name in item.code)
        return [str(item.defines) for item in found if name in item.changed]


@lru_cache(maxsize=2048)
def body_of(node: ast.ClassDef) -> Body:
    methods: dict[int, Statement] = vars(node).get("methods", {})  # by the line of their `def`
    members = (inner for inner in node.body if not isinstance(inner, (ast.Expr, ast.Pass)))
    return Body([methods.get(inner.lineno) or Statement(node=inner) for inner in members])


@lru_cache(maxsize=512)
def _globals_of(text: str) -> list[str]:
    return declared_global(text)


@lru_cache(maxsize=512)
def _set_on_classes(text: str) -> list[str]:
    """Returns the class attributes that a function assigns, which serve as globals."""
    return re.findall(r"\n +(?:cls|_?[A-Z]\w*)\.(\w+) *[-+|]?=(?!=)", text)


@lru_cache(maxsize=512)
def split(text: str) -> Body:
    """Cuts a module into its top-level statements, without parsing it."""
    return Body([Statement(whole, line, code=code) for line, whole, code in statements(text) if _WORD.search(code)])


class LazyScope:
    def __init__(self, it: Interpreter, scope: Frame, body: Body) -> None:
        self.it, self.scope, self.body = it, scope, body
        self.loaded: set[str] = set()
        self.ran: set[Statement] = set()

    def load(self, name: str) -> None:
        if name in self.loaded:
            return
        names, chosen = [name], set()
        try:
            for wanted in names:  # a statement that binds several names ties their statements together
                for statement in self.body.about(wanted):
                    if statement not in chosen and not statement.is_import:
                        taken = {*names, *self.loaded}
                        names += [other for other in statement.bound() if other not in taken]
                    chosen.add(statement)
            self.loaded.update(names)
            if chosen:
                self._run(sorted(chosen - self.ran, key=lambda item: item.line), names)
        except (InputError, OutOfSteps, Raised, RecursionError):
            self.loaded.update(names)
            self.scope.names.update(dict.fromkeys(names, UNKNOWN))

    def _run(self, statements: list[Statement], names: list[str]) -> None:
        scope, journal = self.scope, self.scope.journal
        self.ran.update(statements)
        scope.journal = None
        try:
            with self.it.loading():
                for statement in statements:
                    # One import binds many names, each of which another statement may bind again.
                    kept = {
                        name: scope.names[name]
                        for name in statement.bound()
                        if name not in names and name in self.loaded and name in scope.names
                    }
                    self.it.execute(statement.nodes(), scope)
                    scope.names.update(kept)
                for name in names:
                    self._allow_for_other_code(name)
        finally:
            scope.journal = journal

    def _allow_for_other_code(self, name: str) -> None:
        """A function that is not followed, or another module, may fill a registry or set a global."""
        value, text = self.scope.names.get(name, MISSING), self.scope.module.text
        if value is MISSING:
            return
        if name in (_set_on_classes(text) if self.scope.is_class else _globals_of(text)):
            self.scope.names[name] = UNKNOWN
        container = content(value)
        if type(container) in (Table, Items):
            has_plugins = bool(self.it.libraries and self.it.libraries.has_plugins)
            changers = split(text).changers(name)
            if not container or (has_plugins and (changers or container is not value)):
                container.open = True
            elif self.it.libraries:
                container.open |= any(self.it.libraries.may_call(self.scope.module, other) for other in changers)
