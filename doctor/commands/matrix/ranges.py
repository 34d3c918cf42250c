"""The bad ranges of one package."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...checks.facts import Facts
from ...checks.rules.apply import affects
from ...core.errors import InputError, did_you_mean
from ...core.model import Environment, Run
from ...core.versions import Match, parse_range, release
from ...knowledge.history.library import history_of, newest
from ...knowledge.rules import Rule


@dataclass(frozen=True)
class BadRange:
    range: str
    rule: Rule | None  # None for releases that were withdrawn from the index
    beside: str = ""
    yours: bool = False


def bad_ranges(name: str, yours: Environment | None, rules: Mapping[str, Rule]) -> list[BadRange]:
    """The ranges of one package that rules name, and its withdrawn releases."""
    package, history = yours.packages.get(name) if yours else None, history_of(name)
    version = release(package.version, package.approximate) if package else None
    found = [
        BadRange(
            ranges[name],
            rule,
            ", ".join(f"{other} {text}".rstrip(" *") for other, text in ranges.items() if other != name),
        )
        for rule in rules.values()
        for ranges in rule.packages
        if ranges.get(name, "*") != "*"
    ]
    withdrawn = history.yanked if history else 0
    found += [BadRange(text, None) for text in history.ranges(withdrawn).split(" | ")] if history and withdrawn else []
    if not found and not history:
        known = {*newest()["versions"], *(other for rule in rules.values() for other in rule.names)}
        if name not in known:
            raise InputError(f"{name}: the matrix says nothing about it{did_you_mean(name, known)}")
    found.sort(key=lambda item: low.numbers if (low := parse_range(item.range).low) else ())
    facts = Facts(yours or Environment(""), Run())
    return [
        replace(
            item,
            yours=bool(
                version
                and parse_range(item.range).match(version) is Match.YES
                and (not item.rule or affects(item.rule, facts) is not False)
            ),
        )
        for item in found
    ]
