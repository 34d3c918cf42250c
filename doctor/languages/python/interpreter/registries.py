"""A library's dict that its own module fills by calls such as `register(name="x")`, which are too many to follow."""

from __future__ import annotations

import ast
import re
from itertools import islice
from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.optional_files import read_optional_text
from .lazy import MUTATORS, Statement, split
from .values import Module, Table, Value

if TYPE_CHECKING:
    from .core import Interpreter

_MAX_SEARCHED = 600  # files


def lacks(it: Interpreter, module: Module, name: str, key: Value) -> bool:
    """Whether the key is certainly not registered. One that the module spells out anywhere costs no search."""
    registry = module.scope.names.get(name)
    if type(registry) is not Table or not isinstance(key, str) or key in registry or not it.certain:
        return False
    if f'"{key}"' in module.text or f"'{key}'" in module.text:
        return False
    body = split(module.text)
    changers = body.changers(name)
    if len(changers) != 1:
        return False
    try:
        keys = _registered(body.statements, name, changers[0])
    except InputError:
        return False
    if not keys or key in keys or _is_filled_elsewhere(it, module, name, changers[0]):
        return False
    it.inputs.not_among(key, keys)
    return True


def _registered(statements: list[Statement], name: str, changer: str) -> list[str]:
    """Returns the keys, or nothing unless each is a constant in a plain call at the top of the module."""
    definition = next(item for item in statements if item.defines == changer)
    function, stored = definition.nodes()[-1], re.findall(rf"\b{name}\[(.*?)\] *=(?!=)", definition.code)
    if not isinstance(function, ast.FunctionDef) or function.decorator_list or definition.changed.count(name) != 1:
        return []
    first = [arg.arg for arg in function.args.args[:1]]
    assigned = {node.id for node in ast.walk(function) if type(node) is ast.Name and type(node.ctx) is ast.Store}
    if not first or stored != first or first[0] in assigned:
        return []
    keys = []
    for item in statements:
        if not item.defines and (
            name in item.changed or (name in item.bound() and not item.code.strip().endswith("{}"))
        ):
            return []
        if item is definition or not re.search(rf"\b{changer}\b", item.code):
            continue
        call = getattr(item.nodes()[-1], "value", None)
        if not item.code.startswith(f"{changer}(") or not isinstance(call, ast.Call):
            return []
        stated = next(iter([*call.args, *(word.value for word in call.keywords if word.arg == first[0])]), None)
        if not isinstance(stated, ast.Constant) or not isinstance(stated.value, str):
            return []
        keys.append(stated.value)
    return keys


def _is_filled_elsewhere(it: Interpreter, module: Module, name: str, changer: str) -> bool:
    """By the project, by another of the library's modules, or by a further library that the project imports."""
    top = module.name.partition(".")[0]
    imported = {item.module.partition(".")[0] for item in it.recorder.imports}
    tree = it.libraries.tree if it.libraries else None
    if (
        not tree
        or not tree.find(top)
        or not all(other == top or it.surroundings.is_library(other) for other in imported)
    ):
        return True
    paths = list(islice(tree.sources_of(top), _MAX_SEARCHED))
    fills = re.compile(rf"\b{changer}\b|\b{name}(\[.*\] *=(?!=)|\.({MUTATORS})\()")
    texts = (read_optional_text(path) for path in (*it.project.files, *paths) if path != module.path)
    return len(paths) >= _MAX_SEARCHED or any(fills.search(text) for text in texts if changer in text or name in text)
