"""From a file to a syntax tree."""

from __future__ import annotations

import ast
import io
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.util import decode_source

from ...core.errors import InputError
from ...core.files import MAX_BYTES, read_bytes
from ...core.model import Location
from ...core.model.code import Unparsed

MAX_CODE = 1024 * 1024  # of one script or notebook: its tree takes up to 500 times as much
_EXITS = frozenset(["sys.exit", "exit", "quit", "os._exit"])
# No fault that can be foreseen is one of these.
_INTERRUPTS = frozenset(["KeyboardInterrupt", "MemoryError", "OutOfMemoryError", "SystemExit", "StopIteration"])
_SAFE_DEPTH = 5000
_LINKS = (*"+-*/%@&|^<>.([", "elif")  # each can deepen the tree without deepening the parser's own stack
_NEVER_VALID = ("was never closed", "unmatched '", "does not match opening", "unexpected EOF")
_FORMATTED = re.compile(r"""\b[rR]?[fFtT][rR]?["']""")  # newer Pythons allow more quotes and brackets inside these


class UnknownSyntax(InputError):
    """The file may be right for a newer Python than ours, so it is no reason to stop a check."""

    unparsed: Unparsed


def read_source(path: str, limit: int = MAX_BYTES) -> str:
    return decode(read_bytes(path, limit), path)


def decode(data: bytes, name: str) -> str:
    """Decodes source as Python does: by its `coding` line, or else as UTF-8."""
    if b"\0" in data:
        raise InputError(f"{name}: is a binary file or UTF-16, which Python does not run")
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeError, LookupError):
        message = "the file is neither UTF-8 nor in the encoding that it declares"
        refused = UnknownSyntax(f"{name}: not Python: {message}")
        refused.unparsed = Unparsed(Location(name, 1), message, in_every_python=True)
        raise refused from None


def parse(text: str, name: str, first_line: int = 1) -> ast.Module:
    """Raises InputError, naming the file and line, for what this interpreter cannot parse."""
    too_deep = InputError(f"{name}: nested deeper than the limit of Python's parser")
    if sys.version_info < (3, 11) and _links(text) > _SAFE_DEPTH and _depth(text) > _SAFE_DEPTH:
        raise too_deep  # these Pythons overflow the C stack on such a tree, which ends the process
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # invalid escapes and the like are not ours to report
            tree = ast.parse(text)
    except SyntaxError as error:
        if error.msg.startswith(("too many nested", "too many levels")):
            raise too_deep from None
        ours = f"{sys.version_info[0]}.{sys.version_info[1]}"
        line = (error.lineno or 1) + first_line - 1
        unknown = UnknownSyntax(f"{name}:{line}: not Python that envdoctor's own Python {ours} can read: {error.msg}")
        unknown.unparsed = Unparsed(Location(name, line), error.msg, _is_never_valid(error))
        raise unknown from None
    except (RecursionError, MemoryError):
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"{name}: not Python: {error}") from None
    return ast.increment_lineno(tree, first_line - 1) if first_line > 1 else tree


def at_line(text: str, line: int) -> str:
    """Pads statements so that they parse at their own line. Indented ones come to stand under an `if`."""
    return "\n" * (line - 2) + f"if 1:\n{text}" if text.startswith((" ", "\t")) else "\n" * (line - 1) + text


def _is_never_valid(error: SyntaxError) -> bool:
    """Whether every Python refuses it, as it does brackets that do not pair and wrong indentation."""
    if error.msg.startswith("f-string") or _FORMATTED.search(error.text or ""):
        return False
    return isinstance(error, IndentationError) or any(words in error.msg for words in _NEVER_VALID)


def _links(text: str) -> int:
    return sum(map(text.count, _LINKS))


def _depth(text: str) -> int:
    """No less than the longest chain such as `a + b + c`, `a.b().c` or `elif` after `elif`."""
    import tokenize

    chains, longest, elifs = [0], [0], 0  # for each open bracket: its current item's chain, and its longest
    with suppress(tokenize.TokenError, SyntaxError):  # the parser says it better
        for kind, word, *_ in tokenize.generate_tokens(io.StringIO(text).readline):
            if kind == tokenize.NEWLINE or word in (",", ";"):
                chains[-1] = 0
            elif word in ("(", "[", "{"):
                chains.append(0)
                longest.append(0)
            elif word in (")", "]", "}") and len(chains) > 1:
                chains.pop()
                chains[-1] += 1 + longest.pop()
            elif kind == tokenize.OP or (kind == tokenize.STRING and word[:2].lower().lstrip("r").startswith("f")):
                chains[-1] += _links(word)
            elifs += word == "elif"
            longest[-1] = max(longest[-1], chains[-1])
            if longest[-1] > _SAFE_DEPTH:
                break
    return max(longest) + elifs


def has_main_guard(tree: ast.Module) -> bool:
    """Whether running the module can differ from importing it."""
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        if isinstance(node, ast.If) and "__name__" in words_in(node.test):
            return True
        # Expressions are most of a script, and hold no statement.
        nodes += (child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr))
    return False


@lru_cache(maxsize=4096)
def recovers(handler: ast.ExceptHandler) -> bool:
    """Whether the run goes on after a fault in the `try` body."""
    last = handler.body[-1]
    plain = not any(isinstance(node, (ast.Return, ast.Break, ast.Continue)) for node in ast.walk(handler))
    interrupt = handler.type is not None and (dotted(handler.type) or "").rpartition(".")[2] in _INTERRUPTS
    return not interrupt and not (plain and (_exit_call(last) or isinstance(last, ast.Raise)))


def _exit_call(statement: ast.stmt) -> ast.Call | None:
    """Returns the call, if the statement is one of `sys.exit` or its like."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    return call if isinstance(call, ast.Call) and dotted(call.func) in _EXITS else None


def last_call(body: Sequence[ast.stmt]) -> ast.expr | None:
    """Returns the call with which a body ends, also under `if __name__ ...` and inside `sys.exit()`."""
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return last_call(last.body)
    if last and (call := _exit_call(last)):
        return call.args[0] if call.args else None
    return last.value if isinstance(last, (ast.Expr, ast.Return)) else None


@lru_cache(maxsize=65536)
def words_in(expression: ast.expr) -> frozenset[str]:
    """Returns its names, attributes and texts."""
    parts = (getattr(node, key, None) for node in ast.walk(expression) for key in ("id", "attr", "value"))
    return frozenset(part for part in parts if isinstance(part, str))


def dotted(node: ast.expr) -> str | None:
    """`a.b.c` for a plain chain of attributes."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def subscript(node: ast.Subscript) -> ast.expr:
    """What stands between the brackets, which Python 3.8 wraps in an `Index` node."""
    inner: ast.expr = node.slice
    return vars(inner)["value"] if type(inner).__name__ == "Index" else inner


def absolute_module(package: str, module: str | None, level: int) -> str:
    """The module that `from <dots><module> import ...` means inside `package`."""
    if not level:
        return module or ""
    parts = package.split(".") if package else []
    return ".".join([*parts[: max(0, len(parts) - level + 1)], *([module] if module else [])])
