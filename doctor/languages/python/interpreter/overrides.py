"""Finds the project's methods that do not take the arguments with which the library behind their class calls them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from ....core.model import UNKNOWN, Refusal
from ....knowledge.tables import table
from ..syntax import dotted
from . import lineage
from .binding import complaint, signature_of
from .lazy import body_of
from .survey import methods_of
from .values import Arguments, Class, Function, Module

if TYPE_CHECKING:
    from .core import Interpreter

_BRANCHES = (ast.If, ast.IfExp, ast.Try, ast.BoolOp, ast.FunctionDef, ast.Lambda)


class _Misfit(NamedTuple):
    message: str
    module: Module
    line: int
    caller: str  # the library's method that makes the call; for a hook, the hook itself


def misfits(it: Interpreter) -> Iterator[Refusal]:
    if not it.libraries or not any(map(_library_classes, it.recorder.instances)):
        return
    trains = any(callee in table("link")["starts_training"] for _, callee in it.inputs.reached)
    own_calls = {name for path in it.project.files for name in _called_in(it.project.parse(path))}
    for cls in it.recorder.instances:
        for name, method in methods_of(cls).items():
            if type(method) is not Function or name.startswith("__") or getattr(method.node, "decorator_list", None):
                continue
            found = [item for item in _in_calls(cls, name, method) if item.caller in own_calls or _library_calls(item)]
            if trains and name not in own_calls:
                found += _as_hook(cls, name, method)
            for misfit in sorted(found, key=lambda item: not _always_called(item.caller))[:1]:
                package, site = it.libraries.locate(misfit.module, misfit.line)
                certain = cls.used and trains and _always_called(name) and _always_called(misfit.caller)
                certain &= not it.may_have_quit
                place = method.home.at(method.node)
                yield Refusal("TypeError", misfit.message, site, package, place, name, override=True, certain=certain)


def _always_called(name: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in table("link")["always_called"].split())


def _library_calls(misfit: _Misfit) -> bool:
    """Whether its caller runs unasked. `Module.to_empty`, for one, runs only if the project calls it."""
    caller = misfit.caller
    return (
        _always_called(caller) or caller.startswith("__") or bool(re.search(rf"self\.{caller}\b", misfit.module.text))
    )


def _called_in(tree: ast.Module) -> Iterator[str]:
    """Yields the methods that a file calls, other than through `super()`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            owner = node.func.value
            if not isinstance(owner, ast.Call) or dotted(owner.func) != "super":
                yield node.func.attr


def _library_classes(cls: Class) -> list[Class]:
    return [base for base in cls.classes if not base.scope.module.in_project]


def _in_calls(cls: Class, name: str, method: Function) -> Iterator[_Misfit]:
    """Tries each `self.name(...)` that an inherited method makes outside any branch."""
    for base in _library_classes(cls):
        module = base.scope.module
        if f"self.{name}(" not in module.text or re.search(rf"(signature|argspec)\(self\.{name}\b", module.text):
            continue
        members = (item for item in body_of(base.node).statements if not item.text or f"self.{name}(" in item.text)
        for caller in (node for member in members for node in member.nodes()):
            if isinstance(caller, ast.FunctionDef) and lineage.find(cls.lineage, caller.name)[1] is base:
                for call in _unconditional_calls(caller, f"self.{name}"):
                    if message := complaint(signature_of(method), _arguments(call)):
                        yield _Misfit(message, module, call.lineno, caller.name)


def _unconditional_calls(function: ast.FunctionDef, callee: str) -> Iterator[ast.Call]:
    pending: list[ast.AST] = list(function.body)
    for node in pending:
        if isinstance(node, ast.Call) and dotted(node.func) == callee:
            yield node
        if not isinstance(node, _BRANCHES):
            pending += ast.iter_child_nodes(node)


def _arguments(call: ast.Call) -> Arguments:
    args = [UNKNOWN for item in call.args if not isinstance(item, ast.Starred)]
    keywords = {item.arg: UNKNOWN for item in call.keywords if item.arg}
    return Arguments([UNKNOWN, *args], keywords, len(args) + len(keywords) < len(call.args) + len(call.keywords))


def _as_hook(cls: Class, name: str, method: Function) -> Iterator[_Misfit]:
    """An empty method is there to be overridden. Its library passes at least what it requires, and at most all."""
    hook = lineage.find(_library_classes(cls), name)[0]
    if type(hook) is not Function or not isinstance(hook.node, ast.FunctionDef):
        return
    bodies = (item.value if isinstance(item, ast.Expr) else item for item in hook.node.body)
    if not all(isinstance(item, (ast.Pass, ast.Constant)) for item in bodies):
        return
    theirs, ours = signature_of(hook), signature_of(method)
    needed, least = (len([item for item in one.positional if item not in one.optional]) for one in (ours, theirs))
    too_many = needed > len(theirs.positional) and not theirs.more_args and not theirs.more_keywords
    # Libraries go on serving the shorter signatures of some hooks, so that is judged only for the common ones.
    too_few = len(ours.positional) < least and not ours.more_args and not ours.more_keywords and _always_called(name)
    if too_many or too_few:
        given = Arguments([UNKNOWN] * (len(theirs.positional) if too_many else least))
        message = f"{complaint(ours, given)}; the hook is {name}({', '.join(theirs.positional)})"
        yield _Misfit(message, hook.home.module, hook.node.lineno, name)
