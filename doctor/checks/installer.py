"""Predicts from the history what an installer makes of a remedy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ..core.errors import InputError
from ..core.model import Environment, Finding, Package, Remedy
from ..knowledge.hardware.builds import SAME_BUILD, build_from_version
from ..knowledge.hardware.torch import companion
from ..knowledge.history.library import History, history_of, numbers_in
from .requirements import in_force, is_met


def after_remedy(remedy: Remedy, environment: Environment) -> Environment:
    """Does as pip does: it keeps what satisfies a requirement, and else takes the newest release that will do.

    Installed dependencies of a new release follow it. Of a package outside the history only the range is known.
    """
    packages = {name: package for name, package in environment.packages.items() if name not in remedy.uninstall}
    environment = replace(environment, packages=packages, all_packages=True)
    asked = {_name(requirement): requirement for requirement in map(Requirement, remedy.install)}
    pending = [item for item in asked.values() if remedy.reinstall or not _may_stay(item, asked, environment)]
    for requirement in pending:
        name, history = _name(requirement), history_of(_name(requirement))
        if history is None:
            packages[name] = _unrecorded(requirement)
            continue
        version = _newest(history, requirement, asked, environment)
        tagged = f"{version}+{remedy.index.rpartition('/')[2]}" if remedy.index else version
        packages[name] = Package(name, tagged, build=build_from_version(tagged))
        for needed in _requirements(history, version, environment):
            if _name(needed) in packages and not is_met(needed, environment):
                pending.append(needed)
    return environment


def with_companions(finding: Finding, environment: Environment) -> Finding:
    """Returns the finding with torch's companions added to each remedy that moves torch, or pip would leave them."""
    return replace(finding, remedies=tuple(_completed(remedy, environment) for remedy in finding.remedies))


def _completed(remedy: Remedy, environment: Environment) -> Remedy:
    named = {_name(item) for text in remedy.install if (item := in_force(text, environment))}
    left = [name for name in SAME_BUILD[1:] if name in environment.packages and name not in {*named, *remedy.uninstall}]
    if "torch" not in named or not left:
        return remedy
    try:
        after = after_remedy(remedy, environment).packages["torch"].release
    except (InputError, InvalidRequirement):
        after = None
    return replace(remedy, install=(*remedy.install, *(companion(name, after) or name for name in left)))


def _may_stay(requirement: Requirement, asked: Mapping[str, Requirement], environment: Environment) -> bool:
    if not is_met(requirement, environment):
        return False
    history, package = history_of(_name(requirement)), environment.packages.get(_name(requirement))
    version = (package.version or "").partition("+")[0] if package else ""
    return history is None or version not in history.numbers or _agrees(history, version, asked, environment)


def _agrees(history: History, version: str, asked: Mapping[str, Requirement], environment: Environment) -> bool:
    """Whether a release declares nothing against the others that were asked for."""
    needs = [(history_of(_name(item)), item) for item in _requirements(history, version, environment)]
    return all(_candidates(other, item, asked, environment) for other, item in needs if other and other.name in asked)


def _name(requirement: Requirement) -> str:
    return str(canonicalize_name(requirement.name))


def _unrecorded(requirement: Requirement) -> Package:
    pins = [item.version for item in requirement.specifier if item.operator == "==" and "*" not in item.version]
    if pins:
        return Package(_name(requirement), pins[0], build=build_from_version(pins[0]))
    return Package(_name(requirement), None, allowed=str(requirement.specifier))


def _newest(
    history: History, requirement: Requirement, asked: Mapping[str, Requirement], environment: Environment
) -> str:
    for number in reversed(numbers_in(_candidates(history, requirement, asked, environment))):
        if _agrees(history, history.versions[number], asked, environment):
            return history.versions[number]
    raise InputError(f"no release in the history can be installed for {requirement}")


def _candidates(
    history: History, requirement: Requirement, asked: Mapping[str, Requirement], environment: Environment
) -> int:
    releases = history.installable(environment)
    for wanted in (requirement, asked.get(history.name, requirement)):
        # The history has no local tags.
        releases &= history.satisfying(",".join(str(item).partition("+")[0] for item in wanted.specifier))
    return releases


def _requirements(history: History, version: str, environment: Environment) -> Iterator[Requirement]:
    for line in history.holding("requires", 1 << history.numbers[version]):
        if requirement := in_force(line, environment):
            yield requirement
