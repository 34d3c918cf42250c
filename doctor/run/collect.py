"""Gathers every statement of a setting, from the script, the launch line and the configs, under one name."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ..core import looks
from ..core.documents import MAX_DEPTH
from ..core.errors import InputError
from ..core.model import UNKNOWN, Call, Code, Run, Setting, Unchecked
from ..core.model.shown import spell
from ..core.names import matches
from .configs import SUFFIXES, Config, read_config
from .frameworks import FRAMEWORKS
from .frameworks.interface import Stated
from .frameworks.torch import is_set_too_late
from .inputs import Inputs
from .namespaces import NAMESPACES, namespace
from .reading import Reading

MAX_SETTINGS = 100_000  # objects that hold each other twice double the names at every level


def is_object(value: object) -> bool:
    """Whether it is the call of a class, whose arguments describe the result. Any other call computes something."""
    return isinstance(value, Call) and value.callee.rpartition(".")[2][:1].isupper()


def _class_of(call: Call) -> str:
    return call.callee.rpartition(".")[2]


class Collector:
    """Statements are added in order of precedence: the first for a name is the one in force."""

    def __init__(self, code: Code, reading: Reading, inputs: Inputs) -> None:
        self.launch, self.code, self.reading, self.inputs = reading.launch, code, reading, inputs
        self.settings: dict[str, list[Setting]] = {}
        self.count = 0
        self.entries: dict[str, str] = {}
        self.seen: set[str] = set()

    def collect(self) -> Run:
        for space in NAMESPACES:
            self._from_calls(space)
        for framework in FRAMEWORKS:
            if framework.collect:
                framework.collect(self)
        for config in self.inputs.configs:
            self.add_config(config.kind or "", config, handed=None)
        for framework in FRAMEWORKS:
            if framework.collect_named:
                framework.collect_named(self)
        return Run(
            name=self.launch.name,
            launch=self.launch,
            code=self.code,
            settings={name: tuple(found) for name, found in self.settings.items()},
            entries=self.entries,
            seen=frozenset(self.seen),
            unused=frozenset(filter(self._is_unused, NAMESPACES)),
            variables=self._variables(),
            unchecked=tuple(dict.fromkeys([*self.launch.unchecked, *self.code.unchecked, *self.reading.unchecked])),
        )

    def add(self, name: str, setting: Setting, nested: bool = True) -> None:
        self.count += 1
        if self.count > MAX_SETTINGS:
            where = setting.location or "the launch command"
            raise InputError(f"{where}: the settings expand past the limit of {MAX_SETTINGS:,} values")
        self.settings.setdefault(name, []).append(setting)
        value = setting.value if name.count(".") < MAX_DEPTH else UNKNOWN
        if nested and isinstance(value, dict):
            for key, item in value.items():
                if isinstance(key, str):
                    self.add(f"{name}.{key}", replace(setting, value=item, spelling=spell(key, item)))
        elif isinstance(value, Call) and is_object(value):
            for key, inner in value.keywords.items():
                self.add(f"{name}.{key}", replace(inner, certain=inner.certain and setting.certain))

    def value(self, name: str) -> object:
        return self.settings[name][0].value if name in self.settings else None

    @cached_property
    def configs(self) -> list[Config]:
        """The configs that the command line gives as words of their own, or after a flag such as `--config`."""
        line, found = self.reading.line, []
        words = [*line.words, *(value for flag in line.flags if "config" in flag.name for value in flag.values)]
        for path in map(self.reading.path_of, map(str, words)):
            try:
                found += [read_config(path)] if path.endswith(SUFFIXES) and looks.isfile(path) else []
            except InputError as error:  # it may as well be the run's data
                if not self.reading.parsed:
                    self.reading.unchecked.append(Unchecked(path, str(error)))
        return found

    def add_config(self, space: str, config: Config, handed: bool | None = True) -> None:
        for name, setting in config.below("trainer." if space == "lightning" else "").items():
            self.add(f"{space}.{name}", replace(setting, handed=handed), nested=False)
        if space in ("ds", "accelerate") and space not in self.entries:
            self.seen.add(space)
        self.entries.setdefault(space, "")

    def _from_calls(self, space: str) -> None:
        """The first call that certainly runs speaks for the run; failing that, what all the others agree on.

        A script that trains by two methods has a config for each, and a rule may mean either: there both must agree.
        """
        calls = [call for call in self.code.calls if matches(call.callee, namespace(space).listed("calls"))]
        if first := next((call for call in calls if call.certain), None):
            calls = [first, *(call for call in calls if space == "hf" and _class_of(call) != _class_of(first))]
        if not calls:
            return
        self.entries[space] = calls[0].callee
        stated, whole = zip(*(self._stated_by(call, space) for call in calls))
        assigned = self.assigned_to(calls)
        overwritten = any(name == "*" for name, _ in assigned)
        makers = {call.callee for call in calls}
        # set_training() and its kin
        changed = space == "hf" and any(
            call.callee.partition(".set_")[0] in makers - {call.callee} for call in self.code.calls
        )
        if all(whole) and not overwritten and not changed:
            self.seen.add(space)
        for name, setting in assigned:
            self.add(f"{space}.{name}", setting)
        versions: dict[str, list[Setting]] = {}
        for found in stated:
            for name, setting in found.items():
                versions.setdefault(name, []).append(setting)
        for name, (one, *others) in versions.items():
            agreed = len(others) == len(calls) - 1 and all(other.value == one.value for other in others)
            certain = one.certain and calls[0].certain and not overwritten
            self.add(f"{space}.{name}", replace(one, value=one.value if agreed else UNKNOWN, certain=certain))

    def _stated_by(self, call: Call, space: str) -> Stated:
        for framework in FRAMEWORKS:
            if _class_of(call) in framework.stated_by:
                return framework.stated_by[_class_of(call)](call, space, self)
        names = namespace(space).listed("positional")
        stated = {name: Setting(value, spell(name, value), call.location) for name, value in zip(names, call.args)}
        return {**stated, **call.keywords}, not call.open and len(call.args) <= len(names)

    def assigned_to(self, calls: list[Call]) -> list[tuple[str, Setting]]:
        """Returns the attributes that are set on what the calls made, latest first. `*` is any attribute."""
        found, made = [], set(calls)
        for assignment in reversed(self.code.assignments):
            if assignment.target in made:
                name, value = assignment.name.rpartition(".")[2], assignment.value if assignment.certain else UNKNOWN
                found.append((name, Setting(value, spell(name, value), assignment.location, handed=False)))
        return found

    def _is_unused(self, space: str) -> bool:
        if space in self.entries or not self.code.complete:
            return False
        if space == "ds":
            configurable = [name for name in ("hf", "accelerate", "lightning", "fabric") if name in self.entries]
            unknown = any(self.value(name) is not None for name in namespace("ds").listed("sources"))
            if unknown or not self.seen.issuperset(configurable) or not self.launch.words:
                return False
        return not any(matches(call.callee, namespace(space).listed("users")) for call in self.code.calls)

    def _variables(self) -> dict[str, Setting]:
        """A variable that nothing is known to set takes the default that the script gives it."""
        variables, inherited = dict(self.launch.variables), self.reading.environment.variables
        defaults = {
            (call.location, call.args[0]): call.args[1]
            for call in self.code.calls
            if call.callee == "os.environ.setdefault" and [type(item) for item in call.args] == [str, str]
        }
        for assignment in self.code.assignments:
            if assignment.name.startswith("os.environ."):
                name, value = assignment.name[len("os.environ.") :], assignment.value
                if is_set_too_late(name, self.code.calls[: assignment.calls_before]):
                    value = UNKNOWN  # too late for this process, but not for those that it starts
                elif (assignment.location, name) in defaults and name not in variables and "*" not in variables:
                    value = inherited.get(name, defaults[assignment.location, name])
                known = value if assignment.certain and (value is None or isinstance(value, str)) else UNKNOWN
                variables[name] = Setting(known, spell(name, known), assignment.location)
        return variables
