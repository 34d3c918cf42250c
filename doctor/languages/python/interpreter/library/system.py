"""Models of what a program asks of its surroundings: variables, installed packages, files and logging."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING

from packaging.utils import canonicalize_name

from .....core import looks
from .....core.model import UNKNOWN, Setting, Symbol
from .....knowledge.libraries import module_of
from ...syntax import absolute_module
from ..containers import ENVIRON, update
from ..imports import import_library
from ..surroundings import Input, Models
from ..values import Arguments, Instance, Items, Table, Value, content, maybe

if TYPE_CHECKING:
    from ..core import Interpreter

MODELS = Models()
_SYSTEMS = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}
_FILE = "io.TextIOWrapper"


class FileText(str):
    """The text of a file, which remembers its path."""

    path = ""


def variable(it: Interpreter, name: Value) -> Value:
    """Returns None for one that is unset. The project's code knows only those that the launch or the program sets."""
    variables = it.surroundings.variables
    if not isinstance(name, str):
        return UNKNOWN
    if name in variables:
        value, stated = variables[name], variables.stated.get(name)
    elif variables.open or (it.frame.module.in_project and not it.surroundings.set_by_launcher(name)):
        return UNKNOWN
    else:
        value, stated = it.surroundings.inherited(name), None
    if isinstance(value, str) and it.inputs.hides(
        Input("variable", name=name), stated or Setting(value, f"{name}={value}", default=True)
    ):
        return UNKNOWN
    return value


@MODELS.add("os.getenv", "os.environ.get")
def _getenv(it: Interpreter, given: Arguments) -> Value:
    value = variable(it, content(given.get(0, "key")))
    return given.get(1, "default", None) if value is None else value


@MODELS.add("os.environ.__getitem__")
def _required_variable(it: Interpreter, given: Arguments) -> Value:
    value = variable(it, content(given.get(0)))
    if value is UNKNOWN:
        it.may_raise()
    return it.fail("KeyError", repr(given.get(0))) if value is None else value


@MODELS.add("os.environ.__contains__")
def _has_variable(it: Interpreter, given: Arguments) -> Value:
    value = variable(it, content(given.get(0)))
    return UNKNOWN if value is UNKNOWN else value is not None


@MODELS.add("os.environ.__setitem__", "os.putenv")
def _set_variable(it: Interpreter, given: Arguments) -> None:
    name, value, variables = content(given.get(0)), content(given.get(1)), it.surroundings.variables
    it.recorder.assigned(ENVIRON, name if isinstance(name, str) else "*", value)
    if isinstance(name, str):
        it.heap.store(variables, name, value if value is None or isinstance(value, str) else UNKNOWN)
        variables.stated[name] = Setting(value, f"{name}={value}", it.place)
    else:
        it.heap.forget(variables)


@MODELS.add("os.environ.setdefault")
def _default_variable(it: Interpreter, given: Arguments) -> Value:
    value = variable(it, given.get(0, "key"))
    if value is None or value is UNKNOWN:
        value = given.get(1, "value") if value is None else UNKNOWN
        _set_variable(it, Arguments([given.get(0, "key"), value]))
    return value


@MODELS.add("os.environ.pop")
def _pop_variable(it: Interpreter, given: Arguments) -> Value:
    value = _getenv(it, given)
    _set_variable(it, Arguments([given.get(0, "key"), None]))
    return value


@MODELS.add("os.environ.update")
def _update_variables(it: Interpreter, given: Arguments) -> None:
    values = Table()
    update(it, values, given.get(0, default=()))
    update(it, values, given.keywords)
    for name, value in ([(UNKNOWN, UNKNOWN)] if values.open else []) + list(values.items()):
        _set_variable(it, Arguments([name, value]))


@MODELS.add("dotenv.load_dotenv", "dotenv.main.load_dotenv")
def load_dotenv(it: Interpreter, given: Arguments) -> Value:
    """Makes the variables unknown that a `.env` file may set. Their values are often secrets, and are not read."""
    names = None if given.args or given.keywords.keys() - {"override"} else it.surroundings.dotenv_names()
    if names is None:
        it.recorder.assigned(ENVIRON, "*", UNKNOWN)
        it.surroundings.variables.open = True
    for name in names or ():
        if given.get(3, "override", False) is not False or it.surroundings.variables.get(name) is None:
            _set_variable(it, Arguments([name, UNKNOWN]))
    return UNKNOWN


@MODELS.add("sys.path.append", "sys.path.insert")
def _extend_path(it: Interpreter, given: Arguments) -> None:
    if given.args and isinstance(given.args[-1], str) and it.frame.module.in_project:
        it.project.add_folder(given.args[-1], first=len(given.args) == 2 and given.args[0] == 0)


MODELS["contextlib.suppress"] = lambda *_: Instance(kind="contextlib.suppress")


@MODELS.add("importlib.util.find_spec")
def _find_spec(it: Interpreter, given: Arguments) -> Value:
    name = given.get(0, "name")
    if not it.libraries or not isinstance(name, str) or it.frame.module.in_project:
        return NotImplemented
    tree, top = it.libraries.tree, name.partition(".")[0]
    if tree.importable(top) if top == name else tree.find(name):
        found = tree.find(name) if top != name else None  # a top-level name is answered without reading its package
        origin = {"origin": found.source} if found and found.source else {}
        return Instance(kind="importlib.machinery.ModuleSpec", attributes=origin)
    if tree.importable(top) is not False and not it.surroundings.lacks(top):
        return NotImplemented
    it.libraries.absent.append(top)
    return None if top == name else it.fail("ModuleNotFoundError", f"No module named '{top}'")


@MODELS.add("importlib.import_module", "builtins.__import__")
def _import_module(it: Interpreter, given: Arguments) -> Value:
    name, package = given.get(0, "name"), given.get(1, "package", None)
    if isinstance(name, str) and name.startswith(".") and isinstance(package, str):
        name = absolute_module(package, name.lstrip("."), len(name) - len(name.lstrip(".")))
    elif given.args[1:]:
        return NotImplemented
    if not isinstance(name, str) or not all(map(str.isidentifier, name.split("."))):
        return NotImplemented
    if own := it.project.module(it, name, it.place, it.frame):
        return own
    if not it.libraries or it.frame.module.in_project:
        return NotImplemented
    import_library(it, name)
    return Symbol(name) if it.libraries.tree.find(name) else NotImplemented


@MODELS.add("importlib.resources.files")
def _package_folder(it: Interpreter, given: Arguments) -> Value:
    name = given.get(0, "anchor")
    found = it.libraries.tree.find(name) if it.libraries and isinstance(name, str) else None
    return PurePath(found.folders[0]) if found and len(found.folders) == 1 else NotImplemented


@MODELS.add("socket.socket")
def _socket(_it: Interpreter, _given: Arguments) -> Value:
    return Instance(kind="socket.socket")


@MODELS.add("socket.socket.getsockname")
def _address(_it: Interpreter, _given: Arguments) -> Value:
    """Programs ask this for a free port, to put in a command. 0 stands for any free one."""
    return UNKNOWN, 0


@MODELS.add("importlib.metadata.version")
def _version(it: Interpreter, given: Arguments) -> Value:
    name = given.get(0, "distribution_name")
    if not it.libraries or not isinstance(name, str):
        return NotImplemented
    environment, name = it.libraries.tree.environment, canonicalize_name(name)
    if environment.installed(name) is False:
        return it.fail("importlib.metadata.PackageNotFoundError", f"No package metadata was found for {name}")
    package = environment.packages.get(name)
    return package.version if package and package.version else NotImplemented


@MODELS.add("importlib.metadata.metadata", "importlib.metadata.distribution")
def _metadata(it: Interpreter, given: Arguments) -> Value:
    return NotImplemented if _version(it, given) is NotImplemented else UNKNOWN


@MODELS.add("importlib.metadata.packages_distributions")
def _distributions(it: Interpreter, _given: Arguments) -> Value:
    if not it.libraries:
        return NotImplemented
    tree = it.libraries.tree
    names = [top for root in tree.roots for top in tree.listing(root)]
    tops = {top for top in (*names, *map(module_of, tree.environment.packages)) if top.isidentifier()}
    return Table({top: Items([owner]) for top in sorted(tops) if (owner := tree.owner(top))})


@MODELS.add("platform.system")
def _system(it: Interpreter, _given: Arguments) -> Value:
    return _SYSTEMS.get(it.surroundings.constants.get("sys.platform", ""), NotImplemented)


@MODELS.add("logging.getLogger")
def _logger(_it: Interpreter, _given: Arguments) -> Value:
    return Instance(kind="logging.Logger")


@MODELS.add("os.path.exists", "pathlib.Path.exists")
def _exists(it: Interpreter, given: Arguments) -> Value:
    path = given.get(0)
    return maybe(it.surroundings.exists(str(path))) if isinstance(path, (str, PurePath)) else UNKNOWN


@MODELS.add("os.path.isdir", "pathlib.Path.is_dir")
def _is_folder(it: Interpreter, given: Arguments) -> Value:
    path = given.get(0)
    return maybe(it.surroundings.is_folder(str(path))) if isinstance(path, (str, PurePath)) else UNKNOWN


@MODELS.add("os.path.isfile", "pathlib.Path.is_file")
def _is_file(it: Interpreter, given: Arguments) -> Value:
    return False if _is_folder(it, given) is True else _exists(it, given)


def _absolute(follows_links: bool, kind: Callable[[str], Value], it: Interpreter, given: Arguments) -> Value:
    path = given.get(0)
    if not isinstance(path, (str, PurePath)) or "\0" in str(path):
        return UNKNOWN
    full = os.path.abspath(os.path.join(it.surroundings.folder, path))
    return kind(looks.realpath(full) if follows_links else full)


MODELS["os.path.abspath"], MODELS["os.path.realpath"] = partial(_absolute, False, str), partial(_absolute, True, str)
MODELS["pathlib.Path.absolute"] = partial(_absolute, False, PurePath)
MODELS["pathlib.Path.resolve"] = partial(_absolute, True, PurePath)


@MODELS.add("pathlib.Path.expanduser")
def _expanded(_it: Interpreter, given: Arguments) -> Value:
    path = given.get(0)
    return PurePath(os.path.expanduser(path)) if isinstance(path, PurePath) and "\0" not in str(path) else UNKNOWN


@MODELS.add("builtins.open", "io.open", "pathlib.Path.open")
def _open(it: Interpreter, given: Arguments) -> Value:
    path, mode = given.get(0, "file"), given.get(1, "mode", "r")
    reads = mode in ("r", "rt", "rb")
    text = it.surroundings.read(str(path)) if reads and isinstance(path, (str, PurePath)) else None
    if reads and isinstance(path, (str, PurePath)):
        it.surroundings.opened(it, str(path))
    if not reads and it.frame.module.in_project:
        it.surroundings.wrote(str(path) if isinstance(path, (str, PurePath)) else None)
    if text is None:
        it.may_raise()
        return UNKNOWN
    found = FileText(text)
    found.path = str(path)
    return Instance(kind=_FILE, attributes={"text": found, "name": str(path)})


@MODELS.add("pathlib.Path.read_text")
def _read_text(it: Interpreter, given: Arguments) -> Value:
    return text_of(_open(it, Arguments(given.args[:1])))


@MODELS.add(f"{_FILE}.read")
def _read(_it: Interpreter, given: Arguments) -> Value:
    text = text_of(given.args[0])
    return text if len(given.args) == 1 else UNKNOWN


@MODELS.add(f"{_FILE}.readline", f"{_FILE}.readlines", f"{_FILE}.seek", f"{_FILE}.__iter__", f"{_FILE}.<escaped>")
def _move_in(_it: Interpreter, given: Arguments) -> Value:
    text_of(given.args[0])
    return UNKNOWN


def text_of(source: Value) -> Value:
    """Returns the text of an open file, or the text itself. What is then left in the file is unknown."""
    if type(source) is Instance and source.kind == _FILE:
        text, source.attributes["text"] = source.attributes["text"], UNKNOWN
        return text
    return source if isinstance(source, str) else UNKNOWN
