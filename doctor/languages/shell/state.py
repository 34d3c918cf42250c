"""What a shell knows at one point of a script, and hands to the commands that it starts."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...core.model import UNKNOWN, Launch, Location, Setting, Unchecked
from .words import Word, hole, known, opaque, shown


@dataclass
class State:
    inherited: Mapping[str, str]
    values: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a scalar is an array of one; () is unset
    exports: dict[str, Setting] = field(default_factory=dict)
    arguments: tuple[str, ...] | None = None  # $1, $2, ...; None when we were not told
    folder: str = "."
    venv: str | None = None
    same_environment: bool = True  # False once something may have changed what is installed or on PATH
    export_all: bool = False  # set -a
    ended: bool = False  # by `exit`, `exec` or `return`
    scheduler: str | None = None
    slurm: Mapping[str, Setting] = field(default_factory=dict)
    container: Mapping[str, Setting] = field(default_factory=dict)
    outer: Launch | None = None  # the launcher that starts this command: mpirun, or one with --no-python
    unchecked: tuple[Unchecked, ...] = ()
    borrowed: dict[str, str] = field(default_factory=dict)  # what was read of `inherited`; copies share it

    def copy(self) -> State:
        return replace(self, values=dict(self.values), exports=dict(self.exports))

    def child(self, arguments: Sequence[str] | None) -> State:
        """The state of a new shell, which sees only exported variables, and Slurm's."""
        values = {name: value for name, value in self.values.items() if name in self.exports or name[:5] == "SLURM"}
        given = None if arguments is None else tuple(arguments)
        return replace(self, values=values, exports=dict(self.exports), arguments=given, export_all=False)

    def lookup(self, name: str) -> tuple[str, ...] | None:
        """None when nothing says whether the variable is set."""
        if name in ("@", "*", "#") or (name.isdigit() and name != "0"):
            return self._positional(name)
        if name in self.values:
            return self.values[name]
        if name == "PWD":
            return (os.path.abspath(self.folder),)
        if self.scheduler and name.startswith("SLURM"):  # the job will set it, so no default applies
            return (hole(f"${name}"),)
        if name not in self.inherited:
            return None
        self.borrowed[name] = self.inherited[name]
        return (self.inherited[name],)

    def _positional(self, name: str) -> tuple[str, ...] | None:
        if self.arguments is None or name in ("@", "*"):
            return self.arguments
        position = len(self.arguments) if name == "#" else int(name[:9])
        may_be_several = position > len(self.arguments) and any(map(opaque, self.arguments))
        if may_be_several or any(opaque(text) and re.search("[@*]", shown(text)) for text in self.arguments[:position]):
            return (hole(f"${name}"),)
        return (str(position),) if name == "#" else self.arguments[position - 1 : position]

    def assign(self, name: str, value: tuple[str, ...], location: Location | None, export: bool = False) -> None:
        self.values[name] = value
        exported = self.exports[name].value is not None if name in self.exports else name in self.inherited
        if export or exported or self.export_all:
            text = value[0] if value else ""
            self.exports[name] = Setting(text if known(text) else UNKNOWN, f"{name}={shown(text)}", location)

    def export(self, word: Word) -> None:
        """`NAME=value`, or `NAME` for the value that it has."""
        name, equals, text = word.text.partition("=")
        value = (text,) if equals else self.lookup(name)
        if name.isidentifier():
            self.assign(name, (hole(f"${name}"),) if value is None else value, word.location, export=True)
        elif not known(name):
            self._change_any(word, "export")
            self.note(
                f"what {shown(word.text)} exports", word.location, "it is not known here; set its variables first"
            )

    def forget(self, name: str, location: Location | None) -> None:
        self.assign(name, (hole(f"${name}"),), location)

    def unset(self, word: Word, spelling: str) -> None:
        if word.text.isidentifier():
            self.values[word.text] = ()
            self.exports[word.text] = Setting(None, f"{spelling} {word.text}", word.location)
        elif not known(word.text):
            self._change_any(word, spelling)

    def _change_any(self, word: Word, spelling: str) -> None:
        """The name `*` stands for any variable that is not set by name."""
        self.exports["*"] = Setting(UNKNOWN, f"{spelling} {shown(word.text)}", word.location)

    def path(self, text: str) -> str:
        return os.path.normpath(os.path.join(self.folder, text))

    def enter(self, folder: Word) -> None:
        if known(folder.text) and folder.text != "-":
            path = self.path(folder.text)
            inside = os.path.isabs(path) and (path + os.sep).startswith(os.getcwd() + os.sep)
            self.folder = os.path.relpath(path) if inside else path
        else:
            why = "its value is not known here; write the folder out, or check the launch line from inside it"
            self.note(f"the folder {shown(folder.text)}", folder.location, why)

    def note(self, what: str, location: Location | None, why: str) -> None:
        entry = Unchecked(f"{what} ({location})" if location else what, why)
        if entry not in self.unchecked:
            self.unchecked += (entry,)

    def elsewhere(self, what: str, location: Location | None) -> None:
        self.same_environment = False
        why = "the run uses an environment that may not be the one checked; pass its interpreter with --python"
        self.note(f"the environment of `{shown(what)}`", location, why)

    def become(self, outcomes: Sequence[State]) -> None:
        """Continue from any one of `outcomes`: what they disagree on becomes unknown."""
        first, *others = [outcome for outcome in outcomes if not outcome.ended] or outcomes
        vars(self).update(vars(first.copy()))
        for other in others:
            self._merge(other)

    def _merge(self, other: State) -> None:
        for name in sorted({*self.values, *other.values}):
            if self.values.get(name) != other.values.get(name):
                self.values[name] = _shared(self.values.get(name, ()), other.values.get(name, ()), hole(f"${name}"))
        for name, setting in {**self.exports, **other.exports}.items():
            if name not in self.exports or name not in other.exports or self.exports[name].value != setting.value:
                self.exports[name] = replace(setting, value=UNKNOWN)
        if self.arguments != other.arguments:
            self.arguments = (hole("$@"),)
        self.unchecked = tuple(dict.fromkeys(self.unchecked + other.unchecked))
        self.same_environment &= other.same_environment
        if self.venv != other.venv:
            self.elsewhere(f"source {self.venv or other.venv}/activate", None)
            self.venv = None
        if self.folder != other.folder:
            self.note("the working folder", None, "it depends on a condition; check the launch line from inside it")


def _shared(one: tuple[str, ...], other: tuple[str, ...], rest: str) -> tuple[str, ...]:
    """The words that both values start with, then `rest`: a flag added under a condition hides none before it."""
    scalar = len(one) == len(other) == 1
    left, right = (one[0].split(" "), other[0].split(" ")) if scalar else (list(one), list(other))
    count = next((index for index, (a, b) in enumerate(zip(left, right)) if a != b), min(len(left), len(right)))
    while count and (not left[count - 1] or opaque(left[count - 1])):  # or a loop would add a hole each round
        count -= 1
    return (" ".join([*left[:count], rest]),) if scalar else (*left[:count], rest)
