"""The project's own modules: where they are, and which of them have run."""

from __future__ import annotations

import ast
import glob
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ....core import looks
from ....core.errors import InputError
from ....core.files import MIB
from ....core.model import UNKNOWN, Import, Location, Unchecked
from ....core.model.code import Unparsed
from ..syntax import MAX_CODE, UnknownSyntax
from .errors import Raised
from .values import Frame, Module, Value, now

if TYPE_CHECKING:
    from .core import Interpreter

MAX_IMPORTED = 8 * MIB  # of all the project's modules that one script imports; their trees take 40 times as much


def find_module(name: str, folders: Sequence[str]) -> str | None:
    """Returns the file of a module, or the folder of a package without an `__init__.py`."""
    bases = [os.path.normpath(os.path.join(folder, *name.split("."))) for folder in folders]
    files = (path for base in bases for path in (os.path.join(base, "__init__.py"), base + ".py"))
    return next(filter(looks.isfile, files), None) or next(filter(looks.isdir, bases), None)


def has_module(name: str, folders: Sequence[str]) -> bool:
    """Whether the module is there as source, or in a compiled form that cannot be read."""
    bases = [glob.escape(os.path.join(folder, *name.split("."))) for folder in folders]
    compiled = (looks.matching(f"{base}.{suffix}") for base in bases for suffix in ("*so", "*pyd", "pyc", "pyx"))
    return find_module(name, folders) is not None or any(compiled)


class Project:
    """`folders` is where its modules are looked for, and `parse` reads a file."""

    def __init__(self, path: str, package: str, folders: Sequence[str], parse: Callable[[str], ast.Module]) -> None:
        self.entry = Module("__main__", path, package)
        self.entry.scope.ends_run = True
        self.folders, self.parse = list(folders), parse
        self.modules: dict[str, Module | None] = {}
        self.files: list[str] = []
        self.imported_bytes = 0
        self.unparsed: list[Unparsed] = []
        self.missing: list[Import] = []
        self.unchecked: list[Unchecked] = []

    def note(self, what: str, why: str) -> None:
        self.unchecked.append(Unchecked(what, why))

    def run(self, it: Interpreter, module: Module) -> None:
        tree, outer = self.parse(module.path), (it.frame, it.line, it.place)
        self.files.append(module.path)
        module.scope.names.update(__name__=module.name, __file__=os.path.abspath(module.path))
        it.execute(tree.body, module.scope)
        it.frame, it.line, it.place = outer

    def has(self, name: str) -> bool:
        return has_module(name, self.folders)

    def add_folder(self, folder: str, first: bool = False) -> None:
        if looks.isdir(folder):
            shown = os.path.relpath(folder) if folder.startswith(os.getcwd()) else folder
            self.folders.insert(0 if first else len(self.folders), shown)

    def name_in(self, it: Interpreter, module: Module, name: str, place: Location, frame: Frame) -> Value:
        """Returns what `from module import name` gives."""
        inner, names = f"{module.name}.{name}", module.scope.names
        if name not in names and (looks.isdir(module.path) or self.has(inner)):
            self.module(it, inner, place, frame)
        else:
            self.expect_name(it, module, name, place)
        return names.get(name, UNKNOWN)

    def expect_name(self, it: Interpreter, module: Module, name: str, place: Location) -> None:
        """Notes a name that the run takes from a module, and that the module may load lazily or not have at all."""
        if name not in module.scope.names and it.certain and self.imported_bytes <= MAX_IMPORTED:
            self.note(f"{module.name}.{name} at {place}", f"{module.name} was not seen to define it by then")

    def module(self, it: Interpreter, name: str, place: Location, frame: Frame, wanted: str = "") -> Module | None:
        """Returns the project's module of that name, which runs on its first import, or None for a library's.

        `wanted` is the submodule on the way to which it is imported.
        """
        if name in self.modules:
            return self.modules[name]
        parent_name, _, last = name.rpartition(".")
        parent = self.module(it, parent_name, place, frame, wanted or name) if parent_name else None
        if name in self.modules:  # the parent's __init__ imported it
            return self.modules[name]
        path = find_module(name, self.folders) if parent or not parent_name else None
        if path and looks.isdir(path) and not parent and not self._is_package(it, name, wanted):
            path = None  # a plain folder such as `datasets/` or `wandb/` does not hide the library
        if path is None and parent:
            self._note_missing(Import(name, None, place, it.certain), parent)
            unread = Module(name, parent.path)
            unread.scope.open = True
            return self.modules.setdefault(name, unread)
        if path is None:
            return self.modules.setdefault(name, None)
        package = name if looks.isdir(path) or os.path.basename(path) == "__init__.py" else parent_name
        module = self.modules[name] = Module(name, path, package, (*frame.module.via, place))
        if parent:
            parent.scope.names[last] = module
        if looks.isfile(path):
            self._import(it, module)
        return module

    def _is_package(self, it: Interpreter, top: str, wanted: str) -> bool:
        """Whether a folder without an `__init__.py` holds code: directly, or where the import looks for it."""
        paths = filter(None, (find_module(name, self.folders) for name in (top, wanted) if name))
        return not it.surroundings.is_library(top) and any(looks.isfile(path) or _holds_python(path) for path in paths)

    def _import(self, it: Interpreter, module: Module) -> None:
        if self.imported_bytes > MAX_IMPORTED:
            why = f"the project's modules that it imports are past the limit of {MAX_IMPORTED // MIB} MiB"
            self.note(f"the later imports of {self.entry.path}", why)
            module.scope.open = True
            return
        start = now()
        try:
            self.imported_bytes += min(looks.size(module.path), MAX_CODE)
            self.run(it, module)
        except InputError as error:
            self.note(module.path, str(error))
            module.scope.open = True
            if isinstance(error, UnknownSyntax):
                self.unparsed.append(replace(error.unparsed, certain=it.certain))
        except Raised:
            if it.strict:
                raise
        finally:
            it.heap.loads.append((start, now()))

    def _note_missing(self, item: Import, parent: Module) -> None:
        """A folder without an `__init__.py`, or a package that sets `__path__`, may have further parts elsewhere."""
        compiled = has_module(item.module, self.folders)
        self.note(
            f"the import of {item.module} at {item.location}",
            "it is compiled" if compiled else "no such file in the project",
        )
        closed = os.path.basename(parent.path) == "__init__.py" and "__path__" not in parent.scope.names
        if closed and not compiled:
            self.missing.append(item)


@looks.look
def _holds_python(folder: str) -> bool:
    try:
        entries = looks.entries(folder)
    except OSError:
        return False
    return any(entry.name.endswith(".py") or looks.isfile(os.path.join(entry, "__init__.py")) for entry in entries)
