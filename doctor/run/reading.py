"""The surroundings in which one launch's code is followed: its arguments, variables and files."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..core import looks
from ..core.credentials import is_credential
from ..core.errors import InputError
from ..core.files import read_text
from ..core.model import UNKNOWN, Environment, Import, Launch, Location, Setting, Unchecked
from ..core.model.run import Use
from ..core.optional_files import read_optional_text
from ..core.versions import parse_version
from ..knowledge.libraries import listed, package_of
from ..knowledge.tables import table
from ..knowledge.variables import is_listed
from ..languages.python.interpreter.containers import iterate
from ..languages.python.interpreter.errors import OutOfSteps
from ..languages.python.interpreter.surroundings import Input, Inputs, Surroundings
from ..languages.python.interpreter.values import Arguments, Items, Value
from .configs import MAX_BYTES, SUFFIXES
from .flags import read_arguments, typed
from .frameworks import FRAMEWORKS
from .frameworks.subprocess import HOLE
from .written import Written

if TYPE_CHECKING:
    from ..languages.python.interpreter.core import Interpreter

_READ = (*SUFFIXES, ".toml", ".args", ".py")
_NEVER_MADE = (".args", "default_config.yaml")  # by a run: HfArgumentParser and accelerate look for them unasked
_DOTENV_NAME = re.compile(r"(?m)^[ \t]*(?:export[ \t]+)?'?(\w+)'?[ \t]*=")
_MAX_USES = 200
_PLATFORMS = {"linux": "linux", "macos": "darwin", "windows": "win32"}


class VersionInfo(NamedTuple):
    major: int
    minor: int
    micro: int


class Reading(Surroundings):
    """With `entering`, the libraries' source is followed, and what it asks about the machine is answered.

    `program` is for an installed program, whose reading ends where it starts another launch. With `plain`, what a
    description leaves open is taken to be as on most machines: no variable set, and no backend for another device.
    """

    def __init__(
        self,
        launch: Launch,
        environment: Environment,
        entering: bool = False,
        hidden: Iterable[Input] = (),
        program: bool = False,
        assumed_gpus: int | None = None,
        plain: bool = False,
    ) -> None:
        super().__init__()
        self.launch, self.environment, self.entering = launch, environment, entering
        self.assumed_gpus, self.counted_unknown_gpus = assumed_gpus, False
        self.program, self.plain = program, plain
        self.child: tuple[str, ...] = ()  # the command of that launch
        self.taken: dict[str, None] = {}  # the configs and overrides that were loaded
        self.uses: list[Use] = []
        self.imports: list[Location] = []  # those that are certain
        self.late_imports: dict[Import, None] = {}
        self.may_have_started_ray = False
        self.world_size: Value = UNKNOWN  # of torch's default process group
        self.is_thin = launch.program is not None
        self.folder, self.inputs = launch.folder, Inputs(hidden)
        self.line, self.written = read_arguments(launch), Written(launch, self.path_of)
        self.parsed = False  # some parser of the script's took the command line
        self.claimed: set[str] = set()  # options that the script's own argparse took
        self.unchecked: list[Unchecked] = []
        self.asked: dict[str, str | None] = {}  # the inherited variables that were read
        self._tested: set[str] = set()  # the paths of which the run has asked whether they are there
        for name, setting in launch.variables.items():
            self.variables[name], self.variables.stated[name] = setting.value, setting
        self.variables.open = "*" in launch.variables
        self.argv = _argv(launch)
        self.constants["sys.argv"] = Items(map(self._offered, self.argv)) if launch.words else UNKNOWN
        if entering:
            self.constants.update(_python(environment, self.inherited("PYTHONOPTIMIZE"), launch))
        for framework in FRAMEWORKS:
            self.models.update(framework.models)
            self.models.update(framework.with_source if entering else framework.without_source)
            self.models.update(framework.in_programs if program else {})
            if framework.constants:
                self.constants.update(framework.constants(self))

    def _offered(self, word: Value) -> Value:
        """A script that takes `--name=value` apart by itself has such words as inputs. A parser has its flags."""
        if not self.entering or not isinstance(word, str) or not re.match(r"--[\w.-]+=", word):
            return word
        name, _, text = word.lstrip("-").partition("=")
        hides = self.inputs.hides(Input("word", name=name), Setting(typed(text), word, self.launch.location))
        return UNKNOWN if hides else word

    def split(self, text: str) -> None:
        if "=" in text and text in self.launch.arguments:
            self.taken[text] = None

    @property
    def runs_here(self) -> bool:
        """Whether the job is known to train on the machine that was examined."""
        live = self.environment.interpreter is not None
        return live and not self.launch.scheduler and not self.environment.variables.get("CI")

    def inherited(self, name: str) -> Value:
        launch = self.launch
        if self.entering and name in (first_rank := _first_rank(launch)):
            return first_rank[name]
        if self.plain and name not in self.environment.variables and not is_credential(name):
            return UNKNOWN if launch.launcher not in (None, "python") and is_listed(name, "launched") else None
        alone = launch.words and launch.launcher == "python" and self.runs_here and not launch.unchecked
        if is_credential(name) or not self.environment.all_variables or (is_listed(name, "launched") and not alone):
            return UNKNOWN
        value = self.environment.variables.get(name)
        shown = value is None or is_listed(name, "reported") or is_listed(name, "folders")
        self.asked[name] = value if shown else "set"
        return value if shown else UNKNOWN

    def lacks(self, top: str) -> bool:
        return self.plain and top in listed("device_backends") and package_of(top) not in self.environment.packages

    def unknown_word(self, template: str) -> Value:
        return HOLE if self.program and template.startswith(("torchrun ", "deepspeed ", "accelerate ")) else UNKNOWN

    def set_by_launcher(self, name: str) -> bool:
        """The script that an installed program starts is a library's code, and is told of every variable."""
        return (self.entering and self.is_thin) or name in ("RANK", "LOCAL_RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE")

    def imported(self, it: Interpreter, top: str) -> None:
        if it.unavoidable:
            self.imports.append(it.place)
        if self.entering and top in table("link")["patchers"]:
            raise OutOfSteps  # it rewrites the libraries, so their source says nothing
        if it.libraries and not self.is_library(top):
            it.libraries.has_plugins = True

    def imported_late(self, it: Interpreter, module: str, name: str) -> None:
        if it.libraries and it.libraries.tree.owner(module):
            importer = it.frame.module
            where = Location(importer.path, it.line)
            self.late_imports[Import(module, name or None, where, it.unavoidable, (it.place,), importer.name)] = None

    def variable(self, name: str) -> Value:
        """Returns a variable as it stands at this point of the run."""
        if name in self.variables or self.variables.open:
            return self.variables.get(name, UNKNOWN)
        return self.inherited(name)

    def dotenv_names(self) -> list[str] | None:
        script = Path(os.path.abspath(self.path_of(self.launch.script or "")))
        folders = dict.fromkeys([*script.parents, Path(os.path.abspath(self.folder))])
        files = [str(folder / ".env") for folder in folders if looks.isfile(folder / ".env")]
        if not files and (self.environment.interpreter is None or self.environment.variables.get("CI")):
            return None  # it is kept out of the repository
        return [name for file in files for name in _DOTENV_NAME.findall(read_optional_text(file))]

    def read(self, path: str) -> str | None:
        """Only configs are read: other files are data, and may be large."""
        full = self.path_of(path)
        if not path.lower().endswith(_READ) or not self.launch.words or "\0" in path or not looks.isfile(full):
            return None
        if self.written.may_have_changed(path) or (self.written.has_moved and not os.path.isabs(path)):
            return None
        try:
            return read_text(full, MAX_BYTES)
        except InputError:
            return None

    def use(self, it: Interpreter, kind: str, path: str, options: Mapping[str, object] | None = None) -> None:
        if "\0" in path or "://" in path or len(self.uses) > _MAX_USES or it.recorder.muted:
            return
        seen = self.inputs.seen.items()
        origin = next((item for key, item in seen if key.kind != "argument" and item.value == path), None)
        if not self.written.is_there(kind, path):
            made = self.written.may_be_there(kind, path)
            was_tested = it.may_have_quit and kind != "path" and self.path_of(path) in self._tested
            certain = it.certain and not it.catching and not was_tested
            self.uses.append(Use(kind, path, it.place, origin, certain, made, options or {}, it.may_have_quit))

    def require_config(self, named: Setting, by_launcher: bool = False) -> None:
        """Notes a config that is certainly opened: by the launcher, or at some point of the run's own code."""
        path = named.value
        if isinstance(path, str) and path.endswith(SUFFIXES) and "://" not in path:
            made = self.written.may_have_changed(path) or (self.written.anything and not by_launcher)
            self.uses.append(Use("file", path, None, named, may_be_made=made))

    def opened(self, it: Interpreter, path: str, kind: str = "file") -> None:
        """A library's own files are its own affair, so there only a path that the launch gives counts."""
        if it.frame.module.in_project or path in self.launch.arguments:
            self.use(it, kind, path)

    def called(self, name: str, given: Arguments) -> None:
        self.written.note_call(name, given)

    def wrote(self, path: str | None) -> None:
        self.written.add(path)

    def exists(self, path: str) -> bool | None:
        """An absent file may be made on the way."""
        full = self.path_of(path)
        self._tested.add(full)
        if not self.launch.words or "\0" in path or (self.written.has_moved and not os.path.isabs(path)):
            return None
        if self.written.may_have_removed or self.written.is_there("file", path):
            return None
        if not path.lower().endswith(_READ):
            return (self.runs_here and looks.exists(full)) or None
        return True if looks.isfile(full) else False if path.endswith(_NEVER_MADE) else None

    def is_folder(self, path: str) -> bool | None:
        if not self.exists(path):
            return None
        return not path.lower().endswith(_READ) and looks.isdir(self.path_of(path))

    def path_of(self, path: str) -> str:
        """Returns the path as the user would type it here."""
        full = os.path.normpath(os.path.join(self.folder, path))
        return os.path.relpath(full) if full.startswith(os.getcwd() + os.sep) else full

    def arguments(self, it: Interpreter) -> Items:
        """Returns `sys.argv[1:]` as it now stands."""
        argv = iterate(it, it.resolve("sys.argv"))
        return Items(argv[1:], argv.open)

    def keeps_arguments(self, it: Interpreter) -> bool:
        """Whether `sys.argv` still is what the launch gave."""
        now = self.arguments(it)
        return not self.launch.words or (now == self.argv[1:] and not now.open)

    def without_hidden(self, words: Iterable[Value]) -> tuple[list[Value], list[str]]:
        """Returns the words without the flags that are under suspicion and their values, and those flags."""
        flags = {flag.option: flag for flag in self.line.flags}
        kept, hidden, hiding = [], [], False
        self.inputs.seen = {key: item for key, item in self.inputs.seen.items() if key.kind != "word"}
        for word in words:
            flag = flags.get(word.partition("=")[0]) if isinstance(word, str) else None
            if flag:
                name = flag.name.rpartition(".")[2]
                hiding = self.inputs.hides(Input("flag", name=name, part=flag.option), flag.guess())
                hidden += [flag.option] if hiding else []
            elif isinstance(word, str) and word.startswith("--"):
                hiding = False
            if not hiding:
                kept.append(word)
        return kept, hidden

    def is_library(self, top: str) -> bool:
        return top in listed("transparent") or top in standard_library()

    def on_unread_call(self, it: Interpreter, name: str, given: Arguments) -> Value:
        hooks = (framework.on_unread_call for framework in FRAMEWORKS if framework.on_unread_call)
        return next(
            (result for hook in hooks if (result := hook(it, name, given)) is not NotImplemented), NotImplemented
        )


def _argv(launch: Launch) -> list[Value]:
    """`--rate=$X` becomes two words, so that the option stays known."""
    words: list[Value] = [launch.script or launch.module or launch.program]
    for index, word in enumerate(launch.arguments):
        option, equals, _ = word.partition("=")
        if index not in launch.unresolved:
            words.append(word)
        else:
            words += [option, UNKNOWN] if equals and option.startswith("-") and "$" not in option else [UNKNOWN]
    return words


def _first_rank(launch: Launch) -> dict[str, str]:
    """Returns the variables that torchrun gives its first process, as far as its options fix them."""
    if launch.launcher != "torchrun" or launch.is_on_later_node:
        return {}
    known = {"RANK": "0", "LOCAL_RANK": "0"}
    each, nodes = (launch.options[name].value if name in launch.options else 1 for name in ("nproc_per_node", "nnodes"))
    if type(each) is int and type(nodes) is int:
        known.update(LOCAL_WORLD_SIZE=str(each), WORLD_SIZE=str(each * nodes))
    return known


def _python(environment: Environment, optimize: Value, launch: Launch) -> Mapping[str, Value]:
    known: dict[str, Value] = {
        "sys.executable": "python",
        "logging.WARN": 30,
        "logging.WARNING": 30,
        "math.inf": float("inf"),
    }
    version = parse_version(environment.python)
    if version and len(version.release) == 3:
        known["sys.version_info"] = VersionInfo(*version.release)
    if environment.machine.os in _PLATFORMS:
        known["sys.platform"] = _PLATFORMS[environment.machine.os]
    known["builtins.__debug__"] = (
        not isinstance(optimize, str)
        and "PYTHONOPTIMIZE" not in launch.variables
        and not any(word.startswith("-O") for word in launch.words[1:3])
    )
    return known


@lru_cache(maxsize=None)
def standard_library() -> frozenset[str]:
    if names := getattr(sys, "stdlib_module_names", None):  # from Python 3.10
        return frozenset(names)
    folder = os.path.dirname(os.__file__)
    folders = [path for path in (folder, os.path.join(folder, "lib-dynload")) if looks.isdir(path)]
    names = (entry.name.partition(".")[0] for path in folders for entry in looks.entries(path))
    return frozenset([*sys.builtin_module_names, *names])
