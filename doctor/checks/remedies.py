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

    def reordered(self, finding: Finding) -> Finding:
        """Returns the finding with its first harmless remedy in front. Those that it passes say what they break."""
        harmful: list[Remedy] = []
        for remedy in finding.remedies if finding.severity == "error" or _is_rule_warning(finding) else ():
            harm = self._harm_of(remedy)
            if not harm:
                break
            harmful.append(replace(remedy, text=f"{remedy.text} {harm}".lstrip()))
        return replace(finding, remedies=(*finding.remedies[len(harmful) :], *harmful))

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


def _is_rule_warning(finding: Finding) -> bool:
    return finding.severity == "warning" and finding.kind == "rule"


def _pair(finding: Finding) -> tuple[str, ...]:
    return (finding.id, *finding.packages)
