"""Notes the paths that a program tests for, and refuses to go on without."""

from __future__ import annotations

import ast
from pathlib import PurePath
from typing import TYPE_CHECKING

from ....core.model import Symbol
from .values import Bound, Frame

if TYPE_CHECKING:
    from .core import Interpreter

_PATH_TESTS = ("exists", "is_dir", "is_file", "isdir", "isfile")


def require_if_absent(it: Interpreter, refusing: ast.expr, frame: Frame) -> None:
    """`refusing` is a test under which the program fails."""
    if isinstance(refusing, ast.UnaryOp) and isinstance(refusing.op, ast.Not):
        require_path(it, refusing.operand, frame)


def require_path(it: Interpreter, test: ast.expr, frame: Frame) -> None:
    """Where a test that must hold is one for a path, the run needs that path as it does a file that it opens."""
    if not it.strict or it.catching or not isinstance(test, ast.Call):
        return
    if getattr(test.func, "attr", getattr(test.func, "id", "")) not in _PATH_TESTS:
        return
    target, path = it.evaluate(test.func, frame), None
    if type(target) is Bound and target.args and isinstance(target.args[0], PurePath):
        path = target.args[0]
    elif type(target) is Symbol and target.name.startswith("os.path.") and test.args:
        path = it.evaluate(test.args[0], frame)
    if isinstance(path, (str, PurePath)):
        it.surroundings.opened(it, str(path), "path")
