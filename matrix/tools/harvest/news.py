"""What new releases mean for the matrix: the pairs that newly break, and the rules whose range has ended."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import groupby

from envdoctor.checks.link.breaks import Breaks
from envdoctor.checks.link.wording import wanted
from envdoctor.checks.requirements import violations
from envdoctor.core.model import Environment, Package, Run
from envdoctor.core.versions import Match, parse_range, release
from envdoctor.knowledge.history.format import decode_need
from envdoctor.knowledge.history.library import History, history_of, newest, numbers_in
from envdoctor.knowledge.libraries import loaded_by, package_of
from envdoctor.knowledge.rules import Rule

_ABSENCES = ("no-module", "no-name", "no-keyword")


@dataclass(frozen=True)
class Step:
    """A library's way from the newest release that was known to the newest that there is."""

    history: History
    old: str
    new: str

    def lost(self, kind: str) -> Iterator[tuple[str, str]]:
        """Yields the subject and item of each fact that held for the old release and does not for the new."""
        old, new = (1 << self.history.numbers[version] for version in (self.old, self.new))
        for subject in self.history.subjects(kind):
            for item, releases in self.history.facts(kind, subject).items():
                if releases & old and not releases & new:
                    yield subject, item


def histories() -> dict[str, History]:
    """Reads the shipped history afresh."""
    newest.cache_clear()
    history_of.cache_clear()
    found = map(history_of, [*newest()["versions"], *newest()["neighbours"].split()])
    return {history.name: history for history in found if history}


def newest_releases(day: str) -> dict[str, str]:
    """Returns each library's highest release up to that day, of those that are not withdrawn."""
    return {
        name: version
        for name, history in histories().items()
        for version in _usable(history)
        if history.days[version] <= day
    }


def _usable(history: History) -> list[str]:
    withdrawn = history.yanked
    return [history.versions[number] for number in numbers_in(history.everything & ~withdrawn)]


def news(before: Mapping[str, str], after: Mapping[str, str], rules: Sequence[Rule]) -> str:
    known = histories()
    steps = [
        Step(known[name], before[name], new) for name, new in sorted(after.items()) if before.get(name, new) != new
    ]
    sections = {
        "New releases": [f"{step.history.name} {step.old} to {step.new}" for step in steps],
        "Pairs that install and newly break": [line for step in steps for line in new_breaks(step, known)],
        "Rules whose range has ended, or may have": [line for step in steps for line in ended(step, rules)],
    }
    return "\n".join(
        f"{title}:\n" + "".join(f"  {line}\n" for line in lines or ["none"]) for title, lines in sections.items()
    )


def new_breaks(step: Step, known: Mapping[str, History]) -> Iterator[str]:
    """Sets the new release beside the last patch of each minor version of every library that it has to do with."""
    name = step.history.name
    for other in known.values():
        if other.name not in _providers(step.history) and name not in _providers(other):
            continue
        samples = {tuple(version.split(".")[:2]): Package(other.name, version) for version in _usable(other)}
        for reason, group in groupby(samples.values(), key=partial(_new_fault, step)):
            first, *rest = group
            if reason:
                last = f" to {rest[-1].version}" if rest else ""
                yield f"{name} {step.new} with {first.label}{last}: {reason}"


@lru_cache(maxsize=None)
def _providers(history: History) -> set[str]:
    """The other packages that any of its releases needs something of."""
    needs = (decode_need(text) for subject in history.subjects("needs") for text in history.facts("needs", subject))
    return {package_of(need.target.partition(".")[0]) for need in needs} - {history.name}


def _new_fault(step: Step, partner: Package) -> str:
    fault = _fault(Package(step.history.name, step.new), partner)
    return "" if fault and _fault(Package(step.history.name, step.old), partner) else fault


def _fault(first: Package, second: Package) -> str:
    """Says why the two break together, or nothing if they do not or their requirements keep them apart."""
    names = {first.name, second.name}
    # Whatever the two always load is taken to be there, in a version that is not known.
    others = {other: Package(other, None) for name in names for other in loaded_by(name)}
    environment = Environment("", packages={**others, first.name: first, second.name: second})
    if any({package.name, needed.name} == names for package, needed in violations(environment)):
        return ""
    found = (breaks[0] for breaks in Breaks(environment).of(Run()))
    return next((f"{item.user} needs {wanted(item)}" for item in found if {item.user, item.provider} == names), "")


def ended(step: Step, rules: Sequence[Rule]) -> Iterator[str]:
    """Of the rules that held for the old release: those that stop before the new, and those that it seems to cure."""
    name, cures = step.history.name, dict(_cures(step))
    for rule in rules:
        if not _holds(rule, name, step.old):
            continue
        if not _holds(rule, name, step.new):
            yield f"{rule.id}: stops before {name} {step.new}; see whether that release has the fault"
        elif cure := next((cure for dotted, cure in cures.items() if _is_about(rule, dotted)), None):
            yield f"{rule.id}: still holds for {name} {step.new}, which {cure}"


def _holds(rule: Rule, name: str, version: str) -> bool:
    return any(
        parse_range(table[name]).match(release(version)) is Match.YES for table in rule.packages if name in table
    )


def _is_about(rule: Rule, dotted: str) -> bool:
    """Whether a symptom quotes the name, and mentions what it belongs to."""
    *owners, last = dotted.split(".")
    return any(f"{last}'" in text and {*owners[-1:], last} <= set(re.findall(r"\w+", text)) for text in rule.symptoms)


def _cures(step: Step) -> Iterator[tuple[str, str]]:
    """Yields each dotted name that has come back or is no longer needed, with a phrase that says so."""
    history = step.history
    new = 1 << history.numbers[step.new]
    kept = {
        decode_need(text).target
        for subject in history.subjects("needs")
        for text in history.holding("needs", new, subject)
    }
    for target in sorted({decode_need(text).target for _, text in step.lost("needs")} - kept):
        yield target, f"no longer needs {target}"
    for kind in _ABSENCES:
        for subject, item in step.lost(kind):
            yield f"{subject}.{item}", f"has {item} in {subject}"
