"""What is still wrong in a planned environment, and which moves might end it. The cheap checks come first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

from packaging.utils import canonicalize_name

from ...checks import requirements
from ...checks.facts import Facts
from ...checks.link.breaks import Breaks
from ...checks.link.cures import cures
from ...checks.link.walk import PACKAGE, Break
from ...checks.link.wording import link_id, wanted
from ...checks.pins import left_behind, worded
from ...checks.rules.apply import apply_rule, candidate_rules
from ...core.model import Environment, Finding, Kind, Remedy, Run
from ...core.needs import REQUIRE
from ...core.versions import Match, parse_range, release
from ...knowledge.hardware.builds import SAME_BUILD
from ...knowledge.history.library import history_of
from ...knowledge.rules import Rule, built_in_ids, built_in_rule
from .changes import Change, Move, move_for
from .period import imported_packages


class Weight(IntEnum):
    """How much it matters. Where nothing ends every conflict, the lightest are given up first."""

    WARNING = 0
    PROJECT_PIN = 1
    INSTALLED_PIN = 2  # of a package that no changed one needs, which an installer only warns about
    ERROR = 3


@dataclass(frozen=True)
class Conflict:
    id: str  # of the finding that it is, or would be
    packages: tuple[str, ...]
    text: str
    options: tuple[tuple[Move, ...], ...]  # alternatives, each of moves to be made together
    weight: Weight = Weight.ERROR

    @property
    def kind(self) -> Kind:
        return built_in_rule(self.id).kind if self.id in built_in_ids() else "rule"

    @property
    def key(self) -> tuple[str, ...]:
        return (self.id, *self.packages)


class Conflicts:
    def __init__(self, installed: Environment, runs: Sequence[Run], rules: Mapping[str, Rule]) -> None:
        self.incidental = requirements.required(installed) - imported_packages(runs)
        self.incidental -= {item.name for item in installed.declared}
        self.already_left = set(left_behind(installed))
        self.runs, self.rules = runs or [Run()], rules

    def of(self, environment: Environment, changed: frozenset[str]) -> Iterator[Conflict]:
        yield from _declared(environment, changed, self.incidental)
        for item in left_behind(environment):
            if item.name in changed and item not in self.already_left:
                options = ((move_for(f"{item.name}{item.specifier}"),),)
                text = worded(item, environment)
                yield Conflict("project-requirement-left", (item.name,), text, options, Weight.PROJECT_PIN)
        links = Breaks(environment)
        for run in self.runs:
            yield from (_link(breaks, environment) for breaks in links.of(run))
        candidates = candidate_rules(self.rules, environment)
        for run in self.runs:
            facts = Facts(environment, run)
            for rule in candidates:
                finding = apply_rule(rule, facts)
                if isinstance(finding, Finding) and finding.severity != "note":
                    yield from_finding(finding, _ways_out(finding, rule, environment, changed))


def _declared(environment: Environment, changed: frozenset[str], incidental: set[str]) -> Iterator[Conflict]:
    """`incidental` are the packages that are installed only because another needs them."""
    for package, requirement in requirements.violations(environment, changed):
        name = str(canonicalize_name(requirement.name))
        options = [(move_for(f"{name}{requirement.specifier}"),)]
        if name in environment.packages and (history := history_of(package.name)):
            options.append((Move(package.name, requirements.accepting(history, name, environment)),))
        if package.name not in requirements.with_dependencies(environment.packages.keys() - incidental, environment):
            options = [(Move(package.name, exact=Change(package.name)),)]  # only a replaced release needed it
        finding = requirements.requirement_finding(package, requirement, environment)
        resolved = package.name in requirements.with_dependencies(changed, environment)
        weight = Weight.ERROR if resolved else Weight.INSTALLED_PIN
        yield Conflict(finding.id, finding.packages, finding.found[0], tuple(options), weight)


def _link(breaks: list[Break], environment: Environment) -> Conflict:
    first = breaks[0]
    options = [(Move(history.name, cured),) for history, _, cured in cures(breaks, environment)]
    if first.kind == PACKAGE or (first.kind == REQUIRE and not any(move.name == first.provider for (move,) in options)):
        options.append((move_for(first.provider if first.kind == PACKAGE else first.target),))
    user = environment.packages[first.user].label if first.user else "the run"
    return Conflict(
        link_id(first),
        tuple(filter(None, [first.user, first.provider])),
        f"{user} needs {wanted(first)}",
        tuple(options),
    )


def _ways_out(finding: Finding, rule: Rule, environment: Environment, changed: frozenset[str]) -> Iterator[Move]:
    """Yields the releases outside the rule's ranges. No remedy asks for those, so they keep to the project's pins."""
    if not any(remedy.install or remedy.uninstall for remedy in finding.remedies) and changed.isdisjoint(
        finding.packages
    ):
        return  # it needs a change of configuration
    for ranges in rule.packages:
        for name, text in ranges.items():
            history, affected = history_of(name), parse_range(text)
            if history and name in finding.packages and text != "*":
                matches = (affected.match(release(version)) for version in history.versions)
                outside = sum(1 << number for number, match in enumerate(matches) if match is Match.NO)
                yield Move(name, outside & history.satisfying(environment.pin(name)))


def from_finding(finding: Finding, more: Iterable[Move] = ()) -> Conflict:
    options = [_moves(remedy) for remedy in finding.remedies if remedy.install or remedy.uninstall]
    options += [(move,) for move in more]
    weight = Weight.ERROR if finding.severity == "error" else Weight.WARNING
    return Conflict(finding.id, finding.packages, f"{finding.title} ({finding.id})", tuple(options), weight)


def _moves(remedy: Remedy) -> tuple[Move, ...]:
    # A bare companion is only there to be reinstalled with torch, which every plan does anyway.
    installed = [move_for(text) for text in remedy.install if not (remedy.reinstall and text in SAME_BUILD)]
    removed = [name for name in remedy.uninstall if name not in {move.name for move in installed}]
    return (*installed, *(Move(name, exact=Change(name)) for name in removed))
