"""The rules whose symptoms an error shows, less those that the log or the environment contradicts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ...checks.facts import Facts
from ...checks.facts.values import truth
from ...checks.rules.apply import affects, apply_rule, general_finding
from ...checks.rules.expression import evaluate
from ...core.model import Environment, Finding, Remedy, Run
from ...knowledge.libraries import listed, loaded_by, module_of, twin_of
from ...knowledge.rules import Rule, symptom_weight
from ...knowledge.tables import table
from .frames import culprit
from .tracebacks import Error

_CLASS = re.compile(r"^[A-Z]\w*\.(?=\w+\(\) )")
_FRAME = re.compile(r"^\S*(?:/\S*|\.py|\[) \.\.\. ")
_LOOKUP = re.compile(r"No module named|cannot import name|module \S+ has no attribute|name '\w+' is not defined")
_ASK_CHECK = Remedy("Run `envdoctor check` in that environment for the exact command.")


class _Match(NamedTuple):
    support: int  # how much the environment and the frames add to it
    weight: int  # the symptom's characters
    symptom: str
    rule: Rule


class Symptoms:
    def __init__(self, rules: Mapping[str, Rule], environment: Environment, log: str) -> None:
        self.rules, self.log = rules, log.lower()
        self.endings = [(_ending(symptom), rule.id) for rule in rules.values() for symptom in rule.symptoms]
        # The shell and the devices that envdoctor sees need not be the failed job's.
        machine = replace(environment.machine, accelerators=environment.machine.accelerators or None)
        self.facts = Facts(replace(environment, variables={}, all_variables=False, machine=machine), Run())

    def causes(self, error: Error) -> list[Finding]:
        """Returns the best match, with those that the evidence does not tell from it."""
        found = [*self._matches(error)] or [*self._matches_without_frames(error)]
        matches = [match for match in found if not self._is_contradicted(match, error)]
        replaced = {name for match in matches for name in match.rule.replaces}
        matches = [match for match in matches if match.rule.id not in replaced]
        matches.sort(key=lambda match: -match.support - match.weight)
        return [self._finding(match) for match in matches if match.weight >= matches[0].weight]

    def confirmed(self, rule_ids: list[str]) -> list[Finding]:
        """Returns the findings of those rules that the environment alone gives."""
        found = (apply_rule(self.rules[name], self.facts) for name in rule_ids if name in self.rules)
        return [item for item in found if isinstance(item, Finding) and item.reach != "unseen"]

    def _matches(self, error: Error) -> Iterator[_Match]:
        text, libraries = error.text.lower(), _with_twins({frame.library for frame in error.frames})
        words = error.words.lower()
        for rule in map(self.rules.__getitem__, dict.fromkeys(name for end, name in self.endings if end in words)):
            in_frames = len(libraries.intersection(rule.names))
            # Before Python 3.10 a TypeError does not name the method's class, so the frames must stand in for it.
            symptoms = [*rule.symptoms, *(_CLASS.sub("", symptom) for symptom in rule.symptoms if in_frames)]
            ending_here = (symptom for symptom in symptoms if _ending(symptom) in words)
            weight, symptom = max((_weight(symptom, text, error), symptom) for symptom in ending_here)
            if weight and (fits := affects(rule, self.facts)) is not False:
                yield _Match(25 * min(in_frames, 2) + 200 * bool(fits), weight, symptom, rule)

    def _matches_without_frames(self, error: Error) -> Iterator[_Match]:
        """Where the frame that a symptom starts with has been left out, the installed versions stand in for it."""
        words = error.words.lower()
        for name in dict.fromkeys(name for end, name in self.endings if error.is_cut and end in words):
            rule = self.rules[name]
            rests = [_FRAME.sub("", symptom) for symptom in rule.symptoms]
            weight, symptom = max((symptom_weight(rest, words), rest) for rest in rests)
            if weight and name not in table("failures")["generic"].split() and affects(rule, self.facts):
                yield _Match(0, weight, symptom, rule)

    def _is_contradicted(self, match: _Match, error: Error) -> bool:
        rule = match.rule
        if _fails(rule, self.facts) and not _fails(rule, Facts(Environment(""), Run())):
            return True
        if not any(frame.library for frame in error.frames):
            return False
        if _LOOKUP.search(error.statement):
            return _is_anothers(match, error)
        if rule.id in table("failures")["generic"].split():
            return not any(all(self._in_play(name, error) for name in ranges) for ranges in rule.packages)
        names = listed("stack").intersection(rule.names)
        return bool(names) and not any(self._in_play(name, error) for name in names)

    def _in_play(self, package: str, error: Error) -> bool:
        libraries = _with_twins({frame.library for frame in error.frames})
        return bool(
            package in {*libraries, *(name for library in libraries for name in loaded_by(library)), "torch"}
            or self.facts.environment.installed(package)
            or re.search(rf"\b{re.escape(module_of(package).lower())}", self.log)
        )

    def _finding(self, match: _Match) -> Finding:
        finding = general_finding(match.rule, self.facts)
        return replace(finding, symptom=match.symptom, remedies=finding.remedies or (_ASK_CHECK,))


def _fails(rule: Rule, facts: Facts) -> bool:
    return bool(rule.when) and truth(evaluate(rule.when, facts).value) is False


def _with_twins(libraries: set[str | None]) -> set[str]:
    return {name for library in libraries if library for name in (library, twin_of(library)) if name}


def _ending(symptom: str) -> str:
    """Returns the piece that must be in the message itself, and not only in the frames."""
    return " ".join(_CLASS.sub("", symptom).rpartition("...")[2].lower().split())


def _weight(symptom: str, text: str, error: Error) -> int:
    """A symptom may start with a phrase of an earlier warning, or of a compiler."""
    first, gap, _ = symptom.partition(" ... ")
    earlier = " ".join(error.earlier).lower() if gap and " " in first else ""
    return symptom_weight(symptom, f"{earlier} {text}")


def _is_anothers(match: _Match, error: Error) -> bool:
    """Whether a rule is about one library's need of a name, and it is another library that misses it."""
    frame, (first, gap, _) = culprit(error.frames), match.symptom.partition(" ... ")
    if not frame or not frame.library or _with_twins({frame.library}).intersection(match.rule.names):
        return False
    if gap and " " not in first:
        return first.lower() not in frame.file.lower() and first.lower() not in error.words.lower()
    return all(len(ranges) > 1 for ranges in match.rule.packages)
