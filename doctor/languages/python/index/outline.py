"""The outlines of a module, a class and a function."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from ....core.errors import InputError
from ..syntax import at_line, dotted, parse
from . import terms
from .dynamic import added_names, adds_modules, declared_global
from .flow import CALL, SELF, Flow, Step
from .skeleton import parse_skeleton
from .terms import GLOBAL, NONE, OPAQUE, Term

_LAZY = ("_LazyModule", "_attach")  # the importers of the Hugging Face libraries
_STRING = re.compile(r"""["']([\w.{}]+)["']""")
_DECLARED = re.compile(r"\n *(?:(?:def|class|type) (\w+)|(\w+(?: as \w+)?)(?= *[:=,])|from \S+ import ([\w, ]+))")
_ALL = re.compile(r"\n__all__ *= *[\[(]([^\])]*)")


class Outline(NamedTuple):
    names: Mapping[str, Term]
    steps: tuple[Step, ...]
    stars: tuple[str, ...]  # modules whose names it takes over
    typed: Mapping[str, tuple[tuple[Term, ...], str]]  # names that it imports under TYPE_CHECKING: guard and origin
    lazy: bool  # it imports those names when they are first used
    patches: frozenset[str]  # names that it may add to other modules


class Dynamics(NamedTuple):
    """What a module does at run time. It is asked only about a name that the outline does not have."""

    open: bool  # it may make names that its source does not show
    words: frozenset[str]  # names that it may make; if it is lazy, open or adds modules, all those in its strings


class ClassOutline(NamedTuple):
    bases: tuple[Term, ...]
    decorators: tuple[Term, ...]
    members: Mapping[str, Term]
    fields: tuple[str, ...]
    metaclass: bool


class FunctionOutline(NamedTuple):
    positional: tuple[str, ...]
    keywords: tuple[str, ...]  # the names that it takes as keywords
    defaults: Mapping[str, Term]
    variadic: bool  # it takes **kwargs
    forwards: bool  # and does nothing with them but hand them to the same method of its base class
    decorators: tuple[Term, ...]
    steps: tuple[Step, ...]
    result: Term
    returns_pairs: bool  # whatever its arguments


def outline_module(text: str, module: str, package: str) -> Outline:
    """Raises InputError for source that cannot be parsed."""
    flow = Flow(module, package, _builtin, annotations=True)
    try:
        tree = parse_skeleton(text, module, members=False)
        flow.block(tree.body)
    except RecursionError:
        raise InputError(f"{module}: nested deeper than Python's recursion limit") from None
    flow.names.update(dict.fromkeys(declared_global(text), OPAQUE))
    lazy = module == package and bool(flow.typed or flow.stars) and _calls_lazy_importer(text, tree)
    patches = frozenset(flow.patched)
    if adds_modules(text, module):
        patches |= _words(text).difference(flow.typed if lazy else ())
    # A call at the top of a module is only checked for its keywords, never followed.
    own = f"{module.partition('.')[0]}."
    steps = tuple(step for step in flow.steps.values() if step[0] != CALL or (step[4] and not step[3].startswith(own)))
    # Some releases state a name's guard only in the table, and import it for type checkers without one.
    typed = {name: (guard or flow.listed.get(name, ()), origin) for name, (guard, origin) in flow.typed.items()}
    return Outline(flow.names, steps, tuple(flow.stars), typed, lazy, patches)


def _calls_lazy_importer(text: str, tree: ast.Module) -> bool:
    if not any(importer in text for importer in _LAZY):
        return False
    callees = (dotted(node.func) or "" for node in _nodes(tree) if isinstance(node, ast.Call))
    return any(callee.rpartition(".")[2] in _LAZY for callee in callees)


def dynamics(text: str, module: str, whole: Outline) -> Dynamics:
    if whole.lazy:
        return Dynamics(False, _words(text))
    added = added_names(text, module, whole.names)
    if added is None:
        return Dynamics(True, _words(text))
    return Dynamics(False, _words(text) | added if adds_modules(text, module) else frozenset(added))


def _words(text: str) -> frozenset[str]:
    return frozenset(".".join(_STRING.findall(text)).split("."))


def exported(text: str) -> tuple[str, ...]:
    """The names in a literal `__all__`, found without parsing."""
    found = _ALL.search(text, max(text.rfind("\n__all__"), 0))
    return tuple(_STRING.findall(found[1])) if found else ()


def declared(stub: str) -> tuple[str, ...]:
    """Every name that a stub file may declare, and some more. Stubs are large and use the newest syntax."""
    return tuple(
        {word for found in _DECLARED.findall(stub) for part in found for word in part.replace(",", " ").split()}
    )


def _builtin(name: str) -> Term:
    return (GLOBAL, f"builtins.{name}") if hasattr(builtins, name) else OPAQUE


def _module_scope(module: str, names: Mapping[str, Term]) -> Callable[[str], Term]:
    def lookup(name: str) -> Term:
        term = names.get(name)
        if term is None:
            return _builtin(name)
        return term if term[0] == GLOBAL else (GLOBAL, f"{module}.{name}")

    return lookup


@lru_cache(maxsize=4)
def _lines(text: str) -> list[str]:
    return text.split("\n")


def _definition(text: str, first: int, last: int, module: str, skeleton: bool) -> ast.stmt:
    """The definition on those lines."""
    source = at_line("\n".join(_lines(text)[first - 1 : last]), first)
    node = (parse_skeleton if skeleton else parse)(source, module).body[0]
    return node.body[0] if isinstance(node, ast.If) else node


def outline_class(
    text: str, first: int, last: int, module: str, package: str, names: Mapping[str, Term]
) -> ClassOutline:
    node = _definition(text, first, last, module, skeleton=True)
    assert isinstance(node, ast.ClassDef)
    flow = Flow(module, package, _module_scope(module, names), annotations=False)
    bases = tuple(flow.term(base.value if isinstance(base, ast.Subscript) else base) for base in node.bases)
    decorators = tuple(map(flow.term, node.decorator_list))
    metaclass = any(not (dotted(keyword.value) or "").endswith("ABCMeta") for keyword in node.keywords)
    flow.block(node.body)
    annotated = [item.target for item in _nodes(node) if isinstance(item, ast.AnnAssign)]
    fields = tuple(target.id for target in annotated if isinstance(target, ast.Name))
    members = {name: term if term[0] == terms.FUNCTION else OPAQUE for name, term in flow.names.items()}
    return ClassOutline(bases, decorators, members, fields, metaclass)


def outline_function(
    text: str, first: int, last: int, module: str, package: str, names: Mapping[str, Term]
) -> FunctionOutline:
    node = _definition(text, first, last, module, skeleton=False)
    assert isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
    spec = node.args
    flow = Flow(module, package, _module_scope(module, names), annotations=False)
    decorators = tuple(map(flow.term, node.decorator_list))
    positional = tuple(arg.arg for arg in (*spec.posonlyargs, *spec.args))
    keywords = tuple(arg.arg for arg in (*spec.args, *spec.kwonlyargs))
    pairs = [
        *zip(reversed(positional), reversed(spec.defaults)),
        *zip((arg.arg for arg in spec.kwonlyargs), spec.kw_defaults),
    ]
    defaults = {name: flow.term(default) for name, default in pairs if default}
    flow.names = {arg.arg: OPAQUE for arg in (spec.vararg, spec.kwarg) if arg}
    flow.names.update({name: (terms.PARAMETER, name) for name in (*positional, *keywords)})
    if positional[:1] == ("self",):
        flow.names["self"] = (GLOBAL, SELF)
    inside = _nodes(node)
    # The body of a generator or coroutine does not run when it is called.
    deferred = isinstance(node, ast.AsyncFunctionDef) or any(
        isinstance(item, (ast.Yield, ast.YieldFrom)) for item in inside
    )
    result = OPAQUE
    if not deferred:
        # If it never runs off its end, the last `return` is what remains when no earlier one is taken.
        result = NONE if flow.block(node.body) else flow.returns.pop()[1] if flow.returns else OPAQUE
        for test, value in reversed(flow.returns):
            result = value if test == terms.TRUE else terms.choice(test, value, result)
    pairs_only = all(isinstance(item.value, ast.Tuple) for item in inside if isinstance(item, ast.Return))
    forwards = bool(spec.kwarg and _forwards(node.name, spec.kwarg.arg, inside))
    return FunctionOutline(
        positional,
        keywords,
        defaults,
        bool(spec.kwarg),
        forwards,
        decorators,
        tuple(flow.steps.values()),
        result,
        pairs_only,
    )


def _nodes(root: ast.AST) -> list[ast.AST]:
    """As `ast.walk` without the contexts, and quicker."""
    nodes = [root]
    for node in nodes:
        for field in node._fields:
            child = getattr(node, field, None)
            if type(child) is list:
                nodes += [item for item in child if isinstance(item, ast.AST)]
            elif field != "ctx" and isinstance(child, ast.AST):
                nodes.append(child)
    return nodes


def _forwards(method: str, kwargs: str, inside: list[ast.AST]) -> bool:
    uses = [item for item in inside if isinstance(item, ast.Name) and item.id == kwargs]
    return len(uses) == 1 and any(
        isinstance(item, ast.Call)
        and isinstance(item.func, ast.Attribute)
        and item.func.attr == method
        and isinstance(item.func.value, ast.Call)
        and dotted(item.func.value.func) == "super"
        and any(keyword.arg is None and keyword.value is uses[0] for keyword in item.keywords)
        for item in inside
    )
