"""What every group of facts is built on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from ...core.model import UNKNOWN, Assignment, Call, Environment, Location, Run, Setting
from ...core.names import NameIndex
from ...core.versions import Release
from ...run.lookup import lookup
from .values import NOT_KNOWN, Evidence, Fact, stated


@dataclass(frozen=True)
class Facts:
    """One environment with one run."""

    environment: Environment
    run: Run
    memo: dict[str, Fact | None] = field(default_factory=dict, compare=False)

    @cached_property
    def calls(self) -> NameIndex[Call]:
        return NameIndex((call.callee, call) for call in self.run.code.calls)

    @cached_property
    def references(self) -> NameIndex[tuple[str, Location, bool]]:
        """The libraries' names that the code uses or imports, each with its place and whether that is certain."""
        used = [(item.name, item.location, item.certain) for item in self.run.code.references]
        used += [(item.dotted, item.location, item.certain) for item in self.run.code.imports]
        return NameIndex((item[0], item) for item in used)

    @cached_property
    def assignments(self) -> NameIndex[Assignment]:
        return NameIndex((item.name, item) for item in self.run.code.assignments)

    @cached_property
    def handed_on(self) -> frozenset[str]:
        """The callees whose result is given to another call."""
        calls = self.run.code.calls
        given = (value for call in calls for value in (*call.args, *(item.value for item in call.keywords.values())))
        return frozenset(value.callee for value in given if isinstance(value, Call))

    def release(self, package: str) -> Release | None:
        found = self.environment.packages.get(package)
        return found.release if found else None

    def setting(self, name: str) -> Fact:
        return stated(lookup(self.run, name, self.release))

    def variable(self, name: str) -> Fact:
        variables = self.run.variables
        if name in variables:
            setting = variables[name]
            return stated(setting if setting.value is not None else Setting(None, f"{name} unset", default=True))
        if "*" in variables:
            return NOT_KNOWN
        if name in self.environment.variables:
            value = self.environment.variables[name]
            return Fact(value, (Evidence(f"{name}={value}"),))
        return Fact(None if self.environment.all_variables else UNKNOWN)


@dataclass(frozen=True)
class Name:
    """A fact that is reached by a dotted name. `kind` tells the lint which fields its value has."""

    get: Callable[[Facts], Fact]
    kind: str = "value"


@dataclass(frozen=True)
class Function:
    """`takes` has a letter for each argument: `p` a package's name, `s` any text in quotes, `v` any value.

    A final `+` repeats the letter before it.
    """

    call: Callable[..., Fact]
    takes: str
    kind: str = "value"


def texts(facts: tuple[Fact, ...]) -> list[str]:
    return [str(fact.value) for fact in facts]
