"""Decides whether a name, attribute or key that was not seen to be set is really missing, or only our gap."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from ....core.model import UNKNOWN
from ..syntax import dotted, subscript
from .values import Frame, Value

if TYPE_CHECKING:
    from .core import Interpreter

# Built into a newer Python than ours, or added by IPython, kernprof or Snakemake.
_SUPPLIED = """aiter anext BaseExceptionGroup EncodingWarning ExceptionGroup frozendict PythonFinalizationError sentinel
    WindowsError copyright credits display get_ipython help license profile snakemake"""
_NAMING_FIELDS = ("arg", "attr", "id", "module", "name")
_BINDS_IN_ITS_FILE = frozenset(["exec", "globals", "locals", "modules"])
_SETS_ON_ITS_CALLER = frozenset(["_getframe", "currentframe", "store_attr"])
_BINDS_ANYWHERE = frozenset(["__builtins__", "builtins", "f_globals", "install"])  # as in `gettext.install()`


def missing_name(it: Interpreter, name: str, frame: Frame) -> Value:
    """Fails only for a name that no scope around it binds anywhere, so that nothing depends on what was followed."""
    module = frame.module
    if not module.in_project or not it.certain or it.is_loading or module.scope.open:
        return UNKNOWN
    if name.startswith("_") or name in _SUPPLIED.split() or module.path not in it.project.files:
        return UNKNOWN
    tree = it.project.parse(module.path)
    bound = {name for node in (tree, *_functions_around(frame)) for name in _bound_in(node)}
    if name in bound or _words_in(tree) & _BINDS_IN_ITS_FILE:
        return UNKNOWN
    for other in map(it.project.parse, it.project.files):
        if _words_in(other) & _BINDS_ANYWHERE or ("*" in bound and name in _bound_in(other)):
            return UNKNOWN
    it.inputs.not_among(name, bound)
    return it.fail("NameError", f"name '{name}' is not defined", sure=True)


def is_set_nowhere(it: Interpreter, name: Value, *places: str) -> bool:
    """Whether no line of the project's sets it, as a "key", as an "attribute" or on "self"."""
    trees = list(map(it.project.parse, it.project.files))
    if places != ("key",) and ("__" in name or any(_words_in(tree) & _SETS_ON_ITS_CALLER for tree in trees)):
        return False
    return not any((place, name) in _set_in(tree) for tree in trees for place in places)


def mentions(it: Interpreter, word: str) -> bool:
    """Whether the project's code that has run so far has that name, attribute or keyword."""
    return any(word in _words_in(it.project.parse(path)) for path in it.project.files)


@lru_cache(maxsize=256)
def _set_in(tree: ast.Module) -> set[tuple[str, object]]:
    found: set[tuple[str, object]] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            found.add(("self" if dotted(node.value) == "self" else "attribute", node.attr))
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            key = subscript(node)
            found.update([("key", key.value)] if isinstance(key, ast.Constant) else [])
    return found


def _functions_around(frame: Frame | None) -> Iterator[ast.AST]:
    while frame:
        if frame.function:
            yield frame.function.node
        frame = frame.parent


@lru_cache(maxsize=256)
def _bound_in(scope: ast.AST) -> set[str]:
    """Returns the names that a module or a function binds, with those that a function inside declares global."""
    bound = {name for node in ast.walk(scope) if isinstance(node, ast.Global) for name in node.names}
    pending = list(ast.iter_child_nodes(scope))
    for node in pending:
        if isinstance(node, ast.Name):
            bound.update([] if isinstance(node.ctx, ast.Load) else [node.id])
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif not isinstance(node, ast.keyword):  # definitions, parameters, handlers and patterns
            bound.update(name for field in ("name", "arg", "rest") if isinstance(name := getattr(node, field, 0), str))
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            pending += ast.iter_child_nodes(node)
    return bound


@lru_cache(maxsize=256)
def _words_in(tree: ast.Module) -> set[str]:
    """Returns its names, attributes and keywords, and what it imports."""
    parts = (getattr(node, field, None) for node in ast.walk(tree) for field in _NAMING_FIELDS)
    return {part for part in parts if isinstance(part, str)}
