"""Binds the arguments of a call to a signature, with Python's own complaints."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ....core.model import UNKNOWN
from .errors import Raised
from .native import make_tuple
from .values import Arguments, Function, FunctionNode, Items, Module, Table, Value

if TYPE_CHECKING:
    from .core import Interpreter


class Signature(NamedTuple):
    name: str
    positional: Sequence[str]
    keywords: Collection[str]  # all that may be given by name
    optional: Collection[str]
    more_args: str | None = None
    more_keywords: str | None = None
    module: Module | None = None  # where it is defined


@lru_cache(maxsize=4096)
def default_nodes(node: FunctionNode) -> dict[str, ast.expr]:
    spec = node.args
    positional = [*spec.posonlyargs, *spec.args]
    pairs = [*zip(reversed(positional), reversed(spec.defaults)), *zip(spec.kwonlyargs, spec.kw_defaults)]
    return {arg.arg: default for arg, default in pairs if default}


@lru_cache(maxsize=1024)
def signature_of(function: Function) -> Signature:
    spec = function.node.args
    return Signature(
        f"{function.owner.name}.{function.name}" if function.owner else function.name,
        [arg.arg for arg in (*spec.posonlyargs, *spec.args)],
        [arg.arg for arg in (*spec.args, *spec.kwonlyargs)],
        default_nodes(function.node),
        spec.vararg.arg if spec.vararg else None,
        spec.kwarg.arg if spec.kwarg else None,
        function.home.module,
    )


def complaint(signature: Signature, given: Arguments) -> str | None:
    """Returns the message of the TypeError that the call certainly raises."""
    by_position = signature.positional[: len(given.args)]
    for name in given.keywords:
        if name in given.keywords.doubtful:
            continue
        if name not in signature.keywords and not signature.more_keywords:
            return f"{signature.name}() got an unexpected keyword argument '{name}'"
        if name in signature.keywords and name in by_position:
            return f"{signature.name}() got multiple values for argument '{name}'"
    if len(given.args) > len(signature.positional) and not signature.more_args:
        count = len(signature.positional)
        return f"{signature.name}() takes at most {count} positional arguments but {len(given.args)} were given"
    supplied = {*by_position, *given.keywords, *signature.optional}
    missing = [name for name in dict.fromkeys([*signature.positional, *signature.keywords]) if name not in supplied]
    if missing and not given.open:
        noun = "arguments" if missing[1:] else "argument"
        return f"{signature.name}() is missing the required {noun} {', '.join(map(repr, missing))}"
    return None


def bind(it: Interpreter, signature: Signature, given: Arguments, default: Callable[[str], Value]) -> dict[str, Value]:
    """Returns the value of each parameter."""
    keywords = given.keywords
    it.spend(len(signature.keywords) // 2 + len(keywords))
    if message := complaint(signature, given):
        if "unexpected" in message:
            it.inputs.not_among(message.split("'")[1], signature.keywords)
        try:
            it.fail("TypeError", message, sure=True)
        except Raised as error:
            error.refuser = signature.module
            raise
    bound = dict(zip(signature.positional, given.args))
    # A keyword that is not taken may be meant for any parameter, whose default then says nothing.
    misnamed = not signature.more_keywords and any(name not in signature.keywords for name in keywords)
    for name in (*signature.positional, *signature.keywords):
        if name in bound:
            continue
        if name in keywords and name in signature.keywords:
            bound[name] = keywords[name]
        else:
            unseen = keywords.open or misnamed or (given.more_args and name in signature.positional)
            bound[name] = UNKNOWN if unseen or name not in signature.optional else default(name)
    if signature.more_args:
        rest = given.args[len(signature.positional) :]
        bound[signature.more_args] = Items(rest, open_=True) if given.more_args else make_tuple(rest)
    if signature.more_keywords:
        extra = Table(
            {name: value for name, value in keywords.items() if name not in signature.keywords}, keywords.open
        )
        extra.doubtful, extra.stated = keywords.doubtful.intersection(extra), dict(keywords.stated)
        bound[signature.more_keywords] = extra
    return bound
