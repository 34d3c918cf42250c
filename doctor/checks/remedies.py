"""Tries a finding's remedies on the user's own packages, since one that cures here may break something else there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from packaging.requirements import InvalidRequirement

from ..core.errors import InputError
from ..core.model import Environment, Finding, Machine, Remedy, Run
from ..knowledge.rules import Rule
from .examine import examine
from .installer import after_remedy

_MAX_TRIALS = 8  # in one checkup; each takes about a tenth of a second
_MAX_RUNS = 3
_FROM_VERSIONS = ("rule", "import", "argument")  # the kinds of finding that need no installed files


class Trials:
    def __init__(self, environment: Environment, runs: Sequence[Run], rules: Mapping[str, Rule]) -> None:
        self.environment = replace(environment, interpreter=None, faults=(), recorded=None)
        self.runs, self.rules = runs[:_MAX_RUNS], rules
        self._harms: dict[Remedy, str] = {}

    def reordered(self, findings: Sequence[Finding]) -> tuple[Finding, ...]:
        """Returns the findings with their harmful remedies last, each saying what it breaks."""
        # The trials are limited, so every finding gets a harmless first remedy before any alternative is tried.
        for finding in filter(_is_worth_trying, findings):
            for remedy in finding.remedies:
                if not self._harm_of(remedy):
                    break
        return tuple(self._reordered(finding) if _is_worth_trying(finding) else finding for finding in findings)

    def _reordered(self, finding: Finding) -> Finding:
        harms = [(remedy, self._harm_of(remedy)) for remedy in finding.remedies]
        harmless = [remedy for remedy, harm in harms if not harm]
        harmful = [replace(remedy, text=f"{remedy.text} {harm}".lstrip()) for remedy, harm in harms if harm]
        return replace(finding, remedies=(*harmless, *harmful))

    def _harm_of(self, remedy: Remedy) -> str:
        change = replace(remedy, text="")
        if change not in self._harms and remedy.install and len(self._harms) < _MAX_TRIALS:
            self._harms[change] = self._tried(change)
        return self._harms.get(change, "")

    def _tried(self, remedy: Remedy) -> str:
        after = _installed(remedy, self.environment)
        if after is None:
            suits_another = _installed(remedy, replace(self.environment, python=None, machine=Machine()))
            return "No such release can be installed on this Python and system." if suits_another else ""
        after = replace(after, all_packages=False, absent=self.environment.absent - after.packages.keys())
        brought = next((item for item in self._errors(after) if _pair(item) not in self._before), None)
        return f"With your other packages, this brings a new error: {brought.title}." if brought else ""

    @cached_property
    def _before(self) -> set[tuple[str, ...]]:
        return set(map(_pair, self._errors(replace(self.environment, all_packages=False))))

    def _errors(self, environment: Environment) -> list[Finding]:
        findings = examine(environment, self.runs, self.rules).findings
        return [item for item in findings if item.kind in _FROM_VERSIONS and self._is_grave(item)]

    def _is_grave(self, finding: Finding) -> bool:
        """A package that cannot be imported counts, whether or not the run is seen to use it."""
        rule = self.rules.get(finding.id)
        return finding.severity == "error" or (finding.severity == "warning" and bool(rule and rule.unimportable))


def _installed(remedy: Remedy, environment: Environment) -> Environment | None:
    try:
        return after_remedy(remedy, environment)
    except (InputError, InvalidRequirement):
        return None


def _is_worth_trying(finding: Finding) -> bool:
    return finding.severity == "error" or (finding.severity == "warning" and finding.kind == "rule")


def _pair(finding: Finding) -> tuple[str, ...]:
    return (finding.id, *finding.packages)
