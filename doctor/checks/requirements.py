"""Declared requirements that the installed packages violate, where the ML stack is on either side."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from packaging.utils import canonicalize_name

from ..core.cache import Cache
from ..core.model import Environment, Finding, Package, Remedy, Run
from ..core.names import within
from ..core.versions import parse_version, release
from ..knowledge.history.library import History, history_of, numbers_in
from ..knowledge.libraries import listed, module_of, package_of_program
from ..knowledge.tables import table
from .built_in import built_in
from .facts import Facts
from .facts.values import truth
from .interface import Check, Context
from .rules.expression import evaluate

if TYPE_CHECKING:
    from packaging.requirements import Requirement

_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")
_DIRECT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\]\s*)?@")
# Most lines belong to an extra, and parsing a line is slow.
_OPTIONAL = re.compile(r"""(;|\band)\s*\(?\s*extra\s*==\s*['"][^'"]*['"]\s*\)?\s*$""")
_EXTRA = re.compile(r"""\bextra\s*==\s*['"]([\w.-]+)['"]""")
_OTHER_BUILDER = re.compile(r"\+(?:(?:git)?[0-9a-f]{7,40}\b|nv)")  # a commit, as conda-forge tags, or NVIDIA's mark
_MARKER_NAMES = re.compile(r"\b(?:python|sys|os|platform|implementation)_\w+")
_SYSTEMS = {
    "linux": ("linux", "Linux", "posix"),
    "macos": ("darwin", "Darwin", "posix"),
    "windows": ("win32", "Windows", "nt"),
}


class Requirements(Check):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.found = _findings(context.environment, context.cache)

    def for_run(self, facts: Facts, earlier: Sequence[Finding]) -> list[Finding]:
        return [*self.found, *self._of_extras(facts)]

    def _of_extras(self, facts: Facts) -> Iterator[Finding]:
        """A library declares the releases that it supports of an optional package in the extra that installs it."""
        tree, packages = self.context.installed, self.environment.packages
        for name, used in table("libraries")["used_when"].items():
            if not tree or name not in packages or not truth(evaluate(used, facts).value):
                continue
            for library in sorted(listed("stack") & packages.keys() - {name}):
                lines = tree.requires(library) if _runs_on(library, facts.run) else ()
                for extra, requirement in _in_extra(name, lines, self.environment):
                    binding = _lower_bounds(requirement) if library in listed("outgrown_extras") else requirement
                    if not is_met(binding, self.environment):
                        yield requirement_finding(packages[library], requirement, self.environment, extra)


def _lower_bounds(requirement: Requirement) -> Requirement:
    bounds = [f">={item.version.rstrip('.*')}" for item in requirement.specifier if item.operator in (">=", "==")]
    return type(requirement)(requirement.name + ",".join(bounds))


def _runs_on(library: str, run: Run) -> bool:
    """Whether the launch starts it, or the script imports it."""
    modules = [run.launch.module or "", *(item.module for item in run.code.imports if item.certain)]
    return library == package_of_program(run.launch.program or "") or any(
        within(module, module_of(library)) for module in modules
    )


def _in_extra(name: str, lines: Iterable[str], environment: Environment) -> Iterator[tuple[str, Requirement]]:
    """Yields what the extra that is named after a package requires of it, with that extra's name."""
    for line in lines:
        extra = _EXTRA.search(line)
        if extra and canonicalize_name(extra[1]) in (name, name.partition("-")[0]):
            requirement = in_force(line.replace(extra[0], 'extra == ""'), environment)
            if requirement and canonicalize_name(requirement.name) == name:
                yield extra[1], requirement


def _findings(environment: Environment, cache: Cache) -> list[Finding]:
    """Parsing requirements is slow, so it is remembered that a live environment, exactly as it is, violates none."""
    live = environment.interpreter
    state = [(item.name, item.version, item.requires) for item in environment.packages.values()]
    slot = (
        "requirements",
        environment.origin,
        (state, dict(_markers(environment, None))),
    )
    if live and cache.load(*slot):
        return []
    found = [requirement_finding(package, requirement, environment) for package, requirement in violations(environment)]
    if live and not found:
        cache.save(*slot, True)
    return found


def violations(environment: Environment, also: frozenset[str] = frozenset()) -> Iterator[tuple[Package, Requirement]]:
    """With the stack, or one of `also`, on either side."""
    watched = listed("stack") | also
    for package in environment.packages.values():
        for name, line in _named(requirements_of(package, environment)):
            if package.name in watched or name in watched:
                requirement = in_force(line, environment)
                if requirement and not is_met(requirement, environment):
                    yield package, requirement
        if package.name in watched and package.requires is None and not environment.interpreter:
            yield from ((package, requirement) for requirement in _unmet_on_both_sides(package, environment))


def _unmet_on_both_sides(package: Package, environment: Environment) -> Iterator[Requirement]:
    """For a development version, yields the looser requirement where the releases around it ask for different ranges.

    The installed version must be too new for both or too old for both, since the checkout's own range lies between.
    """
    history = history_of(package.name) if package.release and package.release.prerelease else None
    numbers = numbers_in(history.position(package)) if history else []
    if not history or len(numbers) < 2:
        return
    earlier, later = (
        dict(needs_of(Package(package.name, history.versions[number]), environment))
        for number in (numbers[0], numbers[-1])
    )
    for name in sorted(earlier.keys() & later.keys() & environment.packages.keys() & listed("stack")):
        first, last = earlier[name], later[name]
        if str(first) == str(last) or is_met(first, environment) or is_met(last, environment):
            continue
        is_too_new = is_met(_lower_bounds(last), environment)
        if is_too_new == is_met(_lower_bounds(first), environment):
            yield last if is_too_new else first


def required(environment: Environment) -> set[str]:
    """The packages that some other declares."""
    return {
        name for package in environment.packages.values() for name, _ in _named(requirements_of(package, environment))
    }


def needs_of(package: Package, environment: Environment) -> Iterator[tuple[str, Requirement]]:
    """Yields its requirements that are in force, each with the name of the package that it asks for."""
    for name, line in _named(requirements_of(package, environment)):
        if requirement := in_force(line, environment):
            yield name, requirement


def with_dependencies(names: Iterable[str], environment: Environment) -> set[str]:
    """Returns the names, and those of all that these packages require, however indirectly."""
    found = set(names)
    pending = list(found)
    for name in pending:
        package = environment.packages.get(name)
        more = {other for other, _ in _named(requirements_of(package, environment))} - found if package else set()
        found |= more
        pending += more
    return found


def demands_on(name: str, environment: Environment) -> Iterator[tuple[str, str]]:
    """Yields each package that requires `name`, with its specifier."""
    for package in environment.packages.values():
        for other, line in _named(requirements_of(package, environment)):
            if other == name and (requirement := in_force(line, environment)):
                yield package.name, str(requirement.specifier)


def accepting(history: History, name: str, environment: Environment) -> int:
    """Returns the releases that declare nothing against the environment's version of `name`."""
    releases = history.everything
    for line, declaring in history.facts("requires").items():
        requirement = in_force(line, environment) if _named((line,))[:1] == [(name, line)] else None
        if requirement and not is_met(requirement, environment):
            releases &= ~declaring
    return releases


def requirements_of(package: Package, environment: Environment) -> tuple[str, ...]:
    """From its metadata or, in a paste or a plan, from the history."""
    history = history_of(package.name) if package.requires is None and not environment.interpreter else None
    at = history.position(package) if history else 0
    if not history or not at:
        return package.requires or ()
    if _OTHER_BUILDER.search(package.version or ""):  # built against that builder's own torch
        return tuple(line for name, line in _named(_recorded(history, at)) if name != "torch")
    return _recorded(history, at)


@lru_cache(maxsize=None)
def _recorded(history: History, at: int) -> tuple[str, ...]:
    lines = history.holding("requires", at)
    if history.name == "torch":  # each build declares other CUDA libraries, under markers
        return tuple(line for line in lines if ";" not in line)
    if history.name in listed("pins_installed_torch"):
        return tuple(line for line in lines if not line.startswith("torch=="))
    return tuple(lines)


@lru_cache(maxsize=None)
def _named(lines: tuple[str, ...]) -> list[tuple[str, str]]:
    found = ((_NAME.match(line), line) for line in lines if not _OPTIONAL.search(line))
    return [(canonicalize_name(name[1]), line) for name, line in found if name]


def in_force(line: str, environment: Environment) -> Requirement | None:
    """None if its marker is false or cannot be decided."""
    if ";" not in line:
        return _parsed(line, ())
    found = [_parsed(line, tuple(_markers(environment, system).items())) for system in _systems(environment)]
    return found[0] if all(found) else None


def _systems(environment: Environment) -> list[str | None]:
    """Returns those that it may be on. A paste that names none may have an NVIDIA GPU, which no Mac has."""
    machine = environment.machine
    has_nvidia = any(device.vendor == "nvidia" for device in machine.accelerators or ())
    return ["linux", "windows"] if has_nvidia and not machine.os else [machine.os]


@lru_cache(maxsize=None)
def _parsed(line: str, markers: tuple[tuple[str, str], ...]) -> Requirement | None:
    from packaging.requirements import Requirement

    try:
        requirement, known = Requirement(line), {**dict(markers), "extra": ""}
        decidable = known.keys() >= set(_MARKER_NAMES.findall(line.partition(";")[2]))
        return requirement if not requirement.marker or (decidable and requirement.marker.evaluate(known)) else None
    except (ValueError, KeyError):  # old releases declare things that no tool can read any more
        return None


def _markers(environment: Environment, system: str | None) -> Mapping[str, str]:
    if environment.interpreter:
        return environment.interpreter.markers
    python, machine = (environment.python or "").split("."), environment.machine
    known = dict(zip(("sys_platform", "platform_system", "os_name"), _SYSTEMS.get(system or "", ())))
    known.update({"platform_machine": machine.arch} if machine.arch and system != "windows" else {})
    known.update({"python_version": ".".join(python[:2])} if python[1:] else {})
    return {**known, "python_full_version": ".".join(python)} if python[2:] else known


def is_met(requirement: Requirement, environment: Environment) -> bool:
    name = canonicalize_name(requirement.name)
    if name not in environment.packages:
        return environment.installed(name) is not False
    package = environment.packages[name]
    meant = _may_mean(package, requirement) if package.approximate else []
    return any(admits(str(requirement.specifier), version) for version in (package.version, *meant))


def _may_mean(typed: Package, requirement: Requirement) -> list[str]:
    """A person leaves off a patch, a post-release or a tag. Returns such versions as could meet the requirement."""
    stated = typed.release
    if not stated:
        return []
    numbers = ".".join(map(str, stated.numbers))
    latest = f"{numbers}.post999" if len(stated.numbers) > 2 else f"{numbers}.999"
    bounds = (release(item.version.rstrip(".*")) for item in requirement.specifier)
    named = [bound.text for bound in bounds if bound and bound.numbers[: len(stated.numbers)] == stated.numbers]
    return [latest, *named]


@lru_cache(maxsize=None)
def admits(specifier: str, text: str | None) -> bool:
    from packaging.specifiers import SpecifierSet

    version = parse_version(text)
    # conda's `2.1.2.post4` and NVIDIA's `2.4.0a0+nv24.7` are the releases that they are named after.
    forms = (str(version), version.base_version) if version else ()
    return not version or any(SpecifierSet(specifier).contains(form, prereleases=True) for form in forms)


def requirement_finding(
    package: Package, requirement: Requirement, environment: Environment, extra: str = ""
) -> Finding:
    """A warning. Where the library enforces the requirement, the link check makes the error."""
    name = canonicalize_name(requirement.name)
    wanted, other = f"{name}{requirement.specifier}", environment.packages.get(name)
    remedy = _from_its_url(name, package.name) if requirement.url else Remedy(install=(wanted,))
    declarer = f"{package.name}[{extra}]" if extra else package.name
    return replace(
        built_in("requirement-violated" if other else "requirement-missing", package=package.name, other=name),
        packages=(package.name, name),
        found=(f"{declarer} {package.version} requires {wanted}", *([f"{name} {other.version}"] if other else [])),
        remedies=(remedy,),
    )


def required_by_url(environment: Environment) -> dict[str, str]:
    """The packages that another declares by a direct URL, each with the one that declares it."""
    found = {}
    for package in environment.packages.values():
        for line in package.requires or ():
            direct = _DIRECT.match(line) if "@" in line else None
            if direct and (";" not in line or in_force(line, environment)):
                found[str(canonicalize_name(direct[1]))] = package.name
    return found


def keeping_urls(finding: Finding, environment: Environment) -> Finding:
    """The finding without any remedy that would ask an index for a package that is required by URL."""
    if not any(remedy.install for remedy in finding.remedies):
        return finding
    declarers, remedies = required_by_url(environment), []
    for remedy in finding.remedies:
        direct = next((name for name, _ in _named(remedy.install) if name in declarers), None)
        remedies.append(_from_its_url(direct, declarers[direct]) if direct else remedy)
    return replace(finding, remedies=tuple(dict.fromkeys(remedies)))


def _from_its_url(name: str, declarer: str) -> Remedy:
    """The URL is not repeated: it may hold a credential, or come from a stranger's paste."""
    return Remedy(
        f"Get {name} from the URL in the Requires-Dist line of {declarer}'s metadata. "
        "The same name on a package index may be another project."
    )
