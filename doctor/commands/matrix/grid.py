"""Which releases of two libraries go together."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from ...checks import requirements
from ...checks.facts import Facts
from ...checks.link.breaks import Breaks
from ...checks.link.wording import wanted
from ...checks.rules.apply import apply_rule, candidate_rules
from ...core.cache import Cache, default_folder, digest
from ...core.errors import InputError, did_you_mean
from ...core.model import Environment, Finding, Package, Run
from ...core.progress import Show, silent
from ...knowledge.history.library import History, history_of, newest, numbers_in
from ...knowledge.libraries import loaded_by
from ...knowledge.rules import Rule

FINE, REFUSED = "", "refused by the declared requirements"
ONLY_IF = "only if "  # starts the reason of a pair that breaks for some runs


@dataclass(frozen=True)
class Band:
    """Consecutive minor versions that behave alike. Each is represented by its last patch."""

    versions: tuple[str, ...]
    yours: bool = False


@dataclass(frozen=True)
class Grid:
    names: tuple[str, str]  # of the rows, and of the columns
    rows: tuple[Band, ...]
    columns: tuple[Band, ...]
    cells: tuple[tuple[str, ...], ...]  # FINE, REFUSED, or why it breaks
    outside: tuple[str, ...]  # the user's releases that the history does not have
    date: str


def make_grid(
    names: tuple[str, str], yours: Environment | None, rules: Mapping[str, Rule], show: Show = silent
) -> Grid:
    if names[0] == names[1]:
        raise InputError(f"{names[0]}: name two different packages")
    histories = [_history(name) for name in names]
    own = [_yours(history, yours) for history in histories]
    rows, columns = (_samples(history, version) for history, version in zip(histories, own))
    shared = {rule.id: rule for rule in rules.values() if any(set(names) <= ranges.keys() for ranges in rule.packages)}
    # Whatever the two always load is taken to be there, in a version that is not known.
    others = {name: Package(name, None) for package in names for name in (package, *loaded_by(package))}
    cache, slot = (
        Cache(default_folder()),
        ("grid", " ".join(names), digest(rows, columns, shared)),
    )
    cells = cache.load(*slot) or []
    for row in rows[len(cells) :]:
        show(f"{names[0]} {row}")
        fixed = {**others, names[0]: Package(names[0], row)}
        cells.append([_cell({**fixed, names[1]: Package(names[1], column)}, names, shared) for column in columns])
    cache.save(*slot, cells)
    row_bands, cells = _banded(rows, cells, own[0])
    column_bands, turned = _banded(columns, list(zip(*cells)), own[1])
    installed = [yours.packages.get(name) if yours and not version else None for name, version in zip(names, own)]
    outside = tuple(f"{package.name} {package.version}" for package in installed if package)
    return Grid(names, row_bands, column_bands, tuple(zip(*turned)), outside, newest()["date"])


def _history(name: str) -> History:
    history = history_of(name)
    if history is None:
        known = newest()["versions"]
        raise InputError(f"{name}: not in the history{did_you_mean(name, known) or ', which has ' + ', '.join(known)}")
    return history


def _yours(history: History, environment: Environment | None) -> str | None:
    package = environment.packages.get(history.name) if environment else None
    at = history.position(package) if package else 0
    return history.versions[numbers_in(at)[-1]] if at else None


def _samples(history: History, yours: str | None) -> list[str]:
    usable = [history.versions[number] for number in numbers_in(history.everything & ~history.yanked)]
    last = {tuple(version.split(".")[:2]): version for version in usable}
    return sorted({*last.values(), *filter(None, [yours])}, key=history.numbers.__getitem__)


def _cell(packages: Mapping[str, Package], names: tuple[str, str], rules: Mapping[str, Rule]) -> str:
    environment = Environment("", packages=packages)
    if any({package.name, needed.name} == set(names) for package, needed in requirements.violations(environment)):
        return REFUSED
    facts = Facts(environment, Run())
    outcomes = (apply_rule(rule, facts) for rule in candidate_rules(rules, environment))
    findings = [item for item in outcomes if isinstance(item, Finding)]
    for finding in findings:
        if finding.severity != "note":
            return f"{finding.title} ({finding.id})"
    for first, *_ in Breaks(environment).of(Run()):
        if {first.user, first.provider} == set(names):
            return f"{first.user} needs {wanted(first)}"
    return next((f"{ONLY_IF}{item.risk}: {item.title} ({item.id})" for item in findings if item.risk), FINE)


def _banded(
    versions: Sequence[str], lines: Sequence[Sequence[str]], yours: str | None
) -> tuple[tuple[Band, ...], list[list[str]]]:
    groups = [
        (line, [version for version, _ in group])
        for line, group in groupby(zip(versions, lines), key=lambda pair: pair[1])
    ]
    return tuple(Band(tuple(held), yours in held) for _, held in groups), [list(line) for line, _ in groups]
