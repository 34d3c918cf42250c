"""The result of a command."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .environment import Environment
from .findings import SEVERITIES, Finding
from .run import Run
from .values import Unchecked


@dataclass(frozen=True)
class Checkup:
    """All that one command found out. Every output format is drawn from it."""

    environment: Environment
    runs: tuple[Run, ...] = ()  # none in a checkup that was remembered, so no format of `check` uses them
    findings: tuple[Finding, ...] = ()  # most severe first
    unchecked: tuple[Unchecked, ...] = ()
    ignored: tuple[Finding, ...] = ()
    scripts: tuple[str, ...] = ()  # the entry code that was read
    modules: int = 0  # how many of the project's other files that imports
    run_given: bool = False
    launch_given: bool = False
    configs: tuple[str, ...] = ()  # the config files that were read
    ranks: int = 0  # that --deep tried together
    rules_checked: int = 0
    undecided: Unchecked | None = None  # the rules that lacked a fact, as one line
    reasons: Mapping[str, str] = field(default_factory=dict)  # why each ignored id is
    fail_on: str = "error"  # a severity, or "never"
    strict: bool = False  # an unchecked line fails the gate
    examined: bool = True  # False when the environment gave the rules nothing to judge
    settings: str | None = None  # the file of settings that applied
    pastes: tuple[str, ...] = ()  # the files that describe the environment

    @property
    def gaps(self) -> tuple[Unchecked, ...]:
        """All that was not checked."""
        return (*self.unchecked, *([self.undecided] if self.undecided else []))

    def reason(self, ignored: Finding) -> str:
        return self.reasons.get(ignored.id, "no reason given")

    @property
    def failing(self) -> tuple[Finding, ...]:
        """The findings at or above `fail_on`."""
        levels = SEVERITIES[: SEVERITIES.index(self.fail_on) + 1] if self.fail_on in SEVERITIES else ()
        return tuple(finding for finding in self.findings if finding.severity in levels)

    @property
    def refusal(self) -> str | None:
        """Why the gate cannot pass though no finding fails it."""
        if self.failing:
            return None
        if not self.examined:
            return f"nothing was examined: {self.environment.origin} has no version of any ML package"
        if self.strict and self.unchecked:
            return "not everything was checked, and the check is strict"
        return None

    @property
    def exit_code(self) -> int:
        if self.failing:
            return 1
        return 2 if self.refusal else 0
