"""Import statements. The project's modules are followed at once, and a library's name is only resolved when used."""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from ....core.model import UNKNOWN, Symbol
from ..syntax import absolute_module
from .attributes import standard_name
from .containers import iterate
from .values import MISSING, Frame, Items, Module, Value

if TYPE_CHECKING:
    from .core import Interpreter


def run_import(it: Interpreter, node: ast.Import, frame: Frame) -> None:
    for alias in node.names:
        bound = alias.name if alias.asname else alias.name.partition(".")[0]
        if frame.module.in_project and it.project.module(it, alias.name, frame.at(node), frame):
            it.bind(alias.asname or bound, it.project.modules.get(bound) or UNKNOWN, frame)
            continue
        it.recorder.imported(alias.name, None, node, frame)
        import_library(it, alias.name)
        it.bind(alias.asname or bound, Symbol(standard_name(it, bound)), frame)


def run_import_from(it: Interpreter, node: ast.ImportFrom, frame: Frame) -> None:
    name, place = absolute_module(frame.module.package, node.module, node.level), frame.at(node)
    own = it.project.module(it, name, place, frame) if name and frame.module.in_project else None
    for alias in node.names:
        value: Value = UNKNOWN
        frame.open |= alias.name == "*" and frame.module.in_project and (own is None or own.scope.open)
        if own and alias.name == "*":
            _import_all(it, own, frame)
        elif own:
            value = it.project.name_in(it, own, alias.name, place, frame)
        elif node.level and frame.module.in_project and not frame.module.package:
            it.project.note(f"the import at {place}", "the module was not found beside the script")
        else:
            it.recorder.imported(name, None if alias.name == "*" else alias.name, node, frame)
            import_library(it, name, alias.name)
            dotted = standard_name(it, f"{name}.{alias.name}")
            value = Symbol(dotted) if it.libraries else it.resolve(dotted)
        if alias.name != "*":
            it.bind(alias.asname or alias.name, value, frame)


def _import_all(it: Interpreter, module: Module, frame: Frame) -> None:
    names, stated = module.scope.names, module.scope.names.get("__all__", MISSING)
    listed = Items(key for key in names if not key.startswith("_")) if stated is MISSING else iterate(it, stated)
    for key in dict.fromkeys([*listed, *(names if listed.open else ())]):
        if isinstance(key, str) and (key in listed or not key.startswith("_")):
            value = names.get(key, UNKNOWN)
            is_sure = key in listed or key not in frame.names
            it.bind(key, value if is_sure else it.heap.merge([value, frame.names[key]]), frame)


def import_library(it: Interpreter, module: str, name: str = "") -> None:
    """Raises for a library's import of a package that is absent. The link check judges all other imports."""
    top, importer = module.partition(".")[0], it.frame.module
    if importer.in_project:
        it.surroundings.imported(it, top)
    if not it.libraries or importer.in_project:
        it.may_raise()
    elif it.libraries.tree.importable(top) is False:
        it.libraries.absent.append(top)
        if it.catching or it.frame.function:
            it.fail("ModuleNotFoundError", f"No module named '{top}'")
    elif it.catching and top != importer.name.partition(".")[0]:
        standard = it.libraries.tree.owner(top) is None and it.libraries.tree.find(module) is not None
        if name or not standard:
            it.may_raise()
    elif it.certain and not it.catching and not it.is_loading:
        it.surroundings.imported_late(it, module, name)
