"""A file's statements, each with the tests that stand before it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ..frames import TracebackFrame
from .releases import Source


@dataclass(frozen=True)
class Statement:
    path: str
    lines: range  # of a compound statement, only its head
    function: str
    code: str  # on one line
    guards: tuple[str, ...]  # the heads of the `if` and `try` around it, within its function
    node: ast.stmt

    @property
    def place(self) -> str:
        return f"{self.path}:{self.lines[0]}"

    @property
    def test(self) -> str:
        """For a `raise` or an `assert`, what decides on it."""
        if isinstance(self.node, ast.Assert):
            return re.split(r""", +\(? *f?["']""", self.code)[0]
        is_tested = isinstance(self.node, ast.Raise) and self.guards and self.guards[-1].startswith(("if ", "elif "))
        return self.guards[-1].rstrip(":") if is_tested else ""

    @cached_property
    def gist(self) -> str:
        """What must be alike for it to be the same statement in another release. A message may be reworded."""
        return f"raise {plain(self.test)}" if self.test else plain(self.code)


@lru_cache(maxsize=64)
def statements(source: Source, path: str) -> list[Statement]:
    lines = source.text(path).split("\n")

    def walk(body: list[ast.stmt], function: str, guards: tuple[str, ...]) -> Iterator[Statement]:
        for node in body:
            inner: list[ast.stmt] = getattr(node, "body", [])
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                continue
            span = range(node.lineno, max(inner[0].lineno if inner else (node.end_lineno or 0) + 1, node.lineno + 1))
            code = " ".join(re.sub(r"(?:^|\s)#.*", "", lines[number - 1]).strip() for number in span).strip()
            yield Statement(path, span, function, code, guards, node)
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                yield from walk(inner, node.name, ())
                continue
            yield from walk(inner, function, (*guards, code) if isinstance(node, (ast.If, ast.Try)) else guards)
            yield from walk(getattr(node, "orelse", []), function, (*guards, f"else of {code}"))
            for block in (*(handler.body for handler in getattr(node, "handlers", ())), getattr(node, "finalbody", [])):
                yield from walk(block, function, guards)

    return list(walk(source.tree(path).body, "<module>", ()))


def statement_at(source: Source, path: str, frame: TracebackFrame) -> Statement | None:
    """Goes by the line that the frame quotes, since the numbers differ in a checkout."""
    function = "" if frame.function.endswith(("lambda>", "comp>", "genexpr>")) else frame.function
    inside = [item for item in statements(source, path) if function in (item.function, "")]
    quoted = plain(frame.code.partition(" #")[0])
    fitting = [item for item in inside if (quoted in plain(item.code) if quoted else frame.line in item.lines)]
    return min(fitting, key=lambda item: min(abs(number - (frame.line or 0)) for number in item.lines), default=None)


def plain(code: str) -> str:
    """Leaves out what a formatter may change."""
    return re.sub(r"[\s,()\\]", "", code).replace("'", '"')


def shown(code: str) -> str:
    return f"`{code if len(code) <= 160 else code[:157] + '...'}`"
