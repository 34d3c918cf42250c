"""Decides whether a name that the project reads, and that was not seen to be bound, is a NameError."""

from __future__ import annotations

import ast
from functools import lru_cache
from typing import TYPE_CHECKING

from ....core.model import UNKNOWN
from .values import Frame, Value

if TYPE_CHECKING:
    from .core import Interpreter

# Built into a newer Python than ours, or added by IPython, kernprof or Snakemake.
_SUPPLIED = """aiter anext BaseExceptionGroup EncodingWarning ExceptionGroup frozendict PythonFinalizationError sentinel
    WindowsError copyright credits display get_ipython help license profile snakemake"""
_BINDS_IN_ITS_FILE = frozenset(["exec", "globals", "locals", "modules"])
_BINDS_ANYWHERE = frozenset(["__builtins__", "builtins", "f_globals", "install"])  # as in `gettext.install()`


def missing_name(it: Interpreter, name: str, frame: Frame) -> Value:
    """Fails only for a name that its file binds nowhere, so that nothing depends on which code was followed."""
    module = frame.module
    if not module.in_project or not it.certain or it.is_loading or module.scope.open or module.exposed:
        return UNKNOWN
    if name.startswith("_") or name in _SUPPLIED.split() or module.path not in it.project.files:
        return UNKNOWN
    bound, words = _names_in(it.project.parse(module.path))
    if name in bound or words & _BINDS_IN_ITS_FILE:
        return UNKNOWN
    for their_names, their_words in (_names_in(it.project.parse(path)) for path in it.project.files):
        if their_words & _BINDS_ANYWHERE or ("*" in words and name in their_names):
            return UNKNOWN
    it.inputs.not_among(name, bound)
    return it.fail("NameError", f"name '{name}' is not defined", sure=True)


@lru_cache(maxsize=256)
def _names_in(tree: ast.Module) -> tuple[set[str], set[str]]:
    """Returns the names that a file binds in any scope, and all the names and attributes in it."""
    bound: set[str] = set()
    read: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.Attribute):
            read.add(node.attr)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif not isinstance(node, ast.keyword):  # definitions, parameters, handlers and patterns
            bound.update(name for field in ("name", "arg", "rest") if isinstance(name := getattr(node, field, 0), str))
    return bound, bound | read
