"""What the project itself requires: where the environment has left it, and which remedies would break a pin."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from packaging.utils import canonicalize_name

from ..core.model import Declared, Environment, Finding, Remedy
from ..core.versions import span
from ..knowledge.hardware.torch import companion
from ..knowledge.history.library import history_of
from ..knowledge.libraries import listed, package_of, relevant
from .built_in import built_in
from .interface import Check
from .requirements import admits, demands_on, in_force

_SHOWN = 6


class ProjectPins(Check):
    def at_end(self, earlier: Sequence[Finding]) -> Iterator[Finding]:
        left = [item for item in left_behind(self.environment) if item.name in relevant()]
        if left:
            found = [worded(item, self.environment) for item in left[:_SHOWN]]
            if left[_SHOWN:]:
                found.append(f"and {len(left) - _SHOWN} more")
            finding = built_in("project-requirement-left", file=left[0].file)
            yield replace(finding, packages=tuple(item.name for item in left), found=tuple(found))


def left_behind(environment: Environment) -> Iterator[Declared]:
    """Yields the project's requirements whose package is installed in another version."""
    for item in environment.declared:
        package = environment.packages.get(item.name)
        if item.specifier and package and not package.approximate and not admits(item.specifier, package.version):
            yield item


def worded(item: Declared, environment: Environment) -> str:
    return f"{environment.packages[item.name].label}, where {item.file} asks for {item.specifier}"


def requirement_for(top: str, environment: Environment) -> str | None:
    """Returns what to install for a module, or None if its package is unknown or comes from a URL."""
    name = package_of(top)
    spellings = {name, f"{name}-headless", f"python-{name}", *({f"py{name}"} - relevant())}  # arrow is not pyarrow
    for item in environment.declared:
        if item.name in spellings:
            return None if item.specifier is None else f"{item.name}{item.specifier}"
    torch = environment.packages.get("torch")
    if paired := companion(name, torch.release if torch else None):
        return paired
    return name if name in relevant() or name in listed("common") else None


def minding_pins(finding: Finding, environment: Environment) -> Finding:
    """Returns the finding with those remedies last that break a requirement which is met now. Each says so."""
    harmless: list[Remedy] = []
    breaking: list[Remedy] = []
    for remedy in finding.remedies:
        broken = next(_broken_by(remedy, environment), None)
        if broken:
            breaking.append(replace(remedy, text=f"{remedy.text} This goes against {broken}.".lstrip()))
        else:
            harmless.append(remedy)
    return replace(finding, remedies=(*harmless, *breaking))


def _broken_by(remedy: Remedy, environment: Environment) -> Iterator[str]:
    wanted = [found for found in (in_force(text, environment) for text in remedy.install) if found]
    moved = {*(canonicalize_name(item.name) for item in wanted), *remedy.uninstall}
    for requirement in wanted:
        name = canonicalize_name(requirement.name)
        package = environment.packages.get(name)
        if not package or not requirement.specifier:
            continue
        pins = [(item.file, item.specifier) for item in environment.declared if item.name == name]
        for holder, specifier in (*pins, *demands_on(name, environment)):
            met = specifier and holder not in moved and admits(specifier, package.version)
            if met and _exclude_each_other(name, str(specifier), str(requirement.specifier)):
                yield f"{holder}, which requires {name}{specifier}"


def _exclude_each_other(name: str, first: str, second: str) -> bool:
    history = history_of(name)
    if history and history.satisfying(first) and history.satisfying(second):
        return not history.satisfying(first) & history.satisfying(second)
    one, other = span(first), span(second)
    return bool(one and other and 0 not in one.compare(other))
