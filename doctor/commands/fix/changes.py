"""The environment as it would be after some changes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...checks.requirements import admits, is_met, needs_of, required_by_url
from ...core.model import Accelerator, Environment, Package
from ...core.versions import parse_version, release
from ...knowledge.hardware import torch
from ...knowledge.hardware.builds import SAME_BUILD, build_from_version
from ...knowledge.history.library import History, history_of, numbers_in
from ...knowledge.libraries import listed, loaded_by, loaders_of
from ...knowledge.tables import table

_PER_PACKAGE = 1.0
_PER_FOLLOWER = 0.4  # instead, for a package that only follows another changed one, as tokenizers does transformers
_FOR_TORCH = 1.5  # more, since it is gigabytes and compiled extensions must follow it
_PER_PIN = 1.5  # for a release that the project's own requirements do not allow
_PER_MAJOR = 0.4  # for crossing into another major version
_PER_YEAR = 0.2  # between the installed release and the planned one
_PER_YEAR_APART = 0.4  # between the planned one and those that it works with, since makers test what is current


@dataclass(frozen=True)
class Change:
    """What becomes of one package. Without a version the installer picks one by `requirement`, or it is removed."""

    name: str
    version: str | None = None
    requirement: str = ""

    @property
    def removes(self) -> bool:
        return not self.version and not self.requirement


@dataclass(frozen=True)
class Move:
    """Releases of a package, any of which would end a conflict; or one exact change."""

    name: str
    releases: int = 0
    exact: Change | None = None


def move_for(requirement: str) -> Move:
    parsed = Requirement(requirement)
    name, history = str(canonicalize_name(parsed.name)), history_of(canonicalize_name(parsed.name))
    pin = next((item.version for item in parsed.specifier if item.operator == "==" and "*" not in item.version), None)
    if pin and ("+" in pin or not history):
        return Move(name, exact=Change(name, pin))
    if history:
        return Move(name, history.satisfying(str(parsed.specifier)))
    return Move(name, exact=Change(name, requirement=f"{name}{parsed.specifier}"))


class Planning:
    def __init__(
        self, environment: Environment, devices: Sequence[Accelerator], keep: frozenset[str], day: str | None = None
    ) -> None:
        """`day` is that of an old project, by which a package that is added should have been out."""
        self.environment, self.devices, self.keep, self.day = environment, devices, keep, day
        self.by_url = required_by_url(environment)
        self.package = lru_cache(maxsize=None)(self._package)
        self._installable: dict[str, int] = {}

    def after(self, changes: Mapping[str, Change]) -> Environment:
        """It has no files, so the link check reads it from the history."""
        packages = {name: package for name, package in self.environment.packages.items() if name not in changes}
        packages.update({name: self.package(change) for name, change in changes.items() if not change.removes})
        if "torch" in changes:  # its companions are installed with it, in the same build
            tag = packages["torch"].build if "torch" in packages else None
            packages.update(
                {name: replace(packages[name], build=tag) for name in SAME_BUILD if tag and name in packages}
            )
        absent = (self.environment.absent - changes.keys()) | {
            name for name, change in changes.items() if change.removes
        }
        planned = replace(
            self.environment, packages=packages, absent=absent, interpreter=None, faults=(), recorded=None
        )
        chosen = {name: Package(name, None) for name in _left_to_the_installer(planned, changes)}
        return replace(planned, packages={**packages, **chosen}, absent=absent - chosen.keys())

    def _package(self, change: Change) -> Package:
        if not change.version:
            bounds = [item.version for item in Requirement(change.requirement).specifier if item.operator == ">="]
            return Package(change.name, bounds[0] if bounds else None)
        wheel = self.wheel(change) if change.name == "torch" else None
        version = wheel.version if wheel else change.version
        return Package(change.name, version, build=build_from_version(version))

    def wheel(self, change: Change) -> torch.Wheel | None:
        """The build of torch for a planned release: one that suits the GPUs, and the installed kind if that does."""
        version, old = parse_version(change.version), self.environment.packages.get("torch")
        wanted, installed = release(change.version), parse_version(old.version if old else None)
        if not version or not wanted:
            return None
        tag = version.local or (installed.local if installed else None)
        if tag in ("cpu", "xpu"):
            return torch.Wheel(version.public, tag)
        devices = self.devices
        if tag and not devices:
            devices = [Accelerator("", "amd" if "rocm" in tag else "nvidia")]
        wheels = list(torch.wheels_for(wanted, devices, self.environment.machine))
        same = next((wheel for wheel in wheels if wheel.variant == tag), None)
        return same or (torch.Wheel(version.public, version.local) if version.local else next(iter(wheels), None))

    def installable(self, history: History) -> int:
        """The releases that can be installed here and, for torch, that run on the GPUs."""
        if history.name not in self._installable:
            releases = history.installable(self.environment)
            gpus = {device.vendor for device in self.devices} in ({"nvidia"}, {"amd"})
            if history.name == "torch" and gpus and self.environment.machine.arch in (None, "x86_64"):
                releases = sum(
                    1 << number
                    for number in numbers_in(releases)
                    if self.wheel(Change("torch", history.versions[number]))
                )
            self._installable[history.name] = releases
        return self._installable[history.name]

    def choices(self, move: Move, changes: Mapping[str, Change], day: str) -> Iterator[Change]:
        """Yields the nearest releases that the project allows, and the nearest of all."""
        history = history_of(move.name)
        allowed = move.releases & history.satisfying(self.environment.pin(move.name)) if history else move.releases
        for releases in dict.fromkeys([allowed, move.releases]):
            yield from self._nearest(replace(move, releases=releases), changes, day)

    def _nearest(self, move: Move, changes: Mapping[str, Change], day: str) -> Iterator[Change]:
        """Yields one on either side. A package that has moved one way only goes on that way."""
        history, planned = history_of(move.name), changes.get(move.name)
        if move.name in self.keep or move.name in self.by_url or (planned and planned == move.exact):
            return
        if move.exact or not history:
            yield from filter(None, [move.exact])
            return
        old, releases = self.environment.packages.get(move.name), move.releases & self.installable(history)
        start = history.position(old) if old else 0
        here = history.position(self.package(planned)) if planned and planned.version else start
        numbers = numbers_in(releases)
        if not here:  # not installed, or newer than the history: the last release of its time
            if numbers:
                yield Change(move.name, history.versions[history.last_by(self.day or day, numbers)])
            return
        up, down = (
            [number for number in numbers if 1 << number > here],
            [number for number in numbers if 2 << number <= here & -here],
        )
        if up and not (start and here < start):
            yield Change(move.name, history.versions[history.last_patch(up[0], releases)])
        if down and not (start and here > start):
            yield Change(move.name, history.versions[down[-1]])

    def cost(self, changes: Mapping[str, Change]) -> float:
        before = self.environment.packages
        planned = {name: None if change.removes else self.package(change) for name, change in changes.items()}
        followers = {name for other in changes for name in loaded_by(other)} - set(table("libraries")["headline"])
        total = sum(_PER_FOLLOWER if name in followers or name not in before else _PER_PACKAGE for name in changes)
        total += _FOR_TORCH if "torch" in changes else 0
        for name, package in planned.items():
            total += _PER_PIN if package and not admits(self.environment.pin(name), package.version) else 0
            partners = [planned.get(other, before[other]) for other in before if other in _partners(name)]
            apart = [_years(package, partner) for partner in partners if day_of(partner)]
            total += _PER_YEAR * _years(before.get(name), package) + _PER_YEAR_APART * sum(apart) / max(len(apart), 1)
            old, new = (release(item.version) if item else None for item in (before.get(name), package))
            total += _PER_MAJOR * bool(old and new and name in listed("stack") and old.numbers[0] != new.numbers[0])
        return total


def _left_to_the_installer(planned: Environment, changes: Mapping[str, Change]) -> Iterator[str]:
    """Yields the packages without a history that a changed one needs, in another release than is there."""
    for change in changes.values():
        for name, requirement in needs_of(planned.packages[change.name], planned) if not change.removes else ():
            if history_of(name) or name in changes:
                continue
            own = needs_of(planned.packages[name], planned) if name in planned.packages else ()
            if not all(
                is_met(item, planned) for item in (requirement, *(item for other, item in own if other in changes))
            ):
                yield name


@lru_cache(maxsize=None)
def _partners(name: str) -> frozenset[str]:
    return frozenset([*loaded_by(name), *loaders_of(name)]) & listed("stack") - {name}


def _years(first: Package | None, second: Package | None) -> float:
    days = [date.fromisoformat(day) for day in (day_of(first), day_of(second)) if day]
    return abs((days[0] - days[1]).days) / 365 if days[1:] else 0


@lru_cache(maxsize=None)
def day_of(package: Package | None) -> str | None:
    history = history_of(package.name) if package else None
    at = history.position(package) if history and package else 0
    return history.days[history.versions[at.bit_length() - 1]] if history and at else None
