"""What the releases' dates and declarations add to an error between two libraries, with no source at hand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...checks.requirements import accepting
from ...core.model import Environment, Finding, Package, Remedy
from ...knowledge.history.library import History, history_of, numbers_in
from ...knowledge.tables import table
from . import messages
from .failures import failures
from .tracebacks import Error

_MAX_DEPTH = 4  # frames, from the one that failed, among which two libraries count as meeting


def with_dates(finding: Finding, environment: Environment) -> Finding:
    """Says which of the packages that the first one uses came after it, and which of them it rules out."""
    user, *others = finding.packages or ("",)
    others = others or table("failures")["patches"].get(user, "").split()
    facts = [fact for other in others for fact in _facts(user, other, environment)]
    if not facts:
        return finding
    why = " ".join([finding.why, *(text for text, _ in facts)])
    return replace(finding, why=why, remedies=(*(remedy for _, remedy in facts if remedy), *finding.remedies))


def outpaced(error: Error, environment: Environment) -> Finding | None:
    """Returns the finding for a slip where a framework calls into a library that is newer than it."""
    frames = [frame for frame in error.frames if not frame.only_passes_on and frame.library != "torch"][-_MAX_DEPTH:]
    user = next((frame.library for frame in frames if frame.library in table("failures")["frameworks"].split()), None)
    other = frames[-1].library if frames else None
    if not user or not other or not messages.SLIP.match(error.statement) or not _is_older(user, other, environment):
        return None
    finding = failures()["framework-older-than-library"].worded(library=user, other=other)
    return replace(finding, packages=(user, other))


def withdrawn(error: Error, environment: Environment) -> Finding | None:
    """Returns the finding for a slip in a release that its makers have taken back."""
    placed = _placed(error.frames[-1].library if error.frames else None, environment)
    if not placed or not messages.SLIP.match(error.statement):
        return None
    package, history, number = placed
    later = [other for other in numbers_in(history.everything & ~history.yanked) if other > number]
    if not later or history.position(package) & ~history.yanked:
        return None
    finding = failures()["release-withdrawn"].worded(library=package.label)
    remedy = Remedy(install=(f"{package.name}>={history.versions[later[0]]}",))
    return replace(finding, packages=(package.name,), found=(finding.why,), remedies=(remedy,))


def _is_older(user: str, other: str, environment: Environment) -> bool:
    return any(remedy for _, remedy in _facts(user, other, environment))


def _facts(user: str, other: str, environment: Environment) -> Iterator[tuple[str, Remedy | None]]:
    first, second = _placed(user, environment), _placed(other, environment)
    if not first or not second or user == other:
        return
    (package, history, number), (used, its_history, its_number) = first, second
    day = history.days[history.versions[number]]
    series = its_history.versions[its_number].split(".")[:2]
    opening = next(version for version in its_history.versions if version.split(".")[:2] == series)
    timely = its_history.versions[its_history.last_by(day, numbers_in(its_history.everything))]
    if its_history.days[opening] > day:
        text = f"{package.label} ({day}) is older than {other} {opening} ({its_history.days[opening]})."
        yield text, Remedy(f"That {other} was current when this {user} came out.", install=(f"{other}<={timely}",))
    elif history.position(package) & ~accepting(history, other, environment) == history.position(package):
        yield f"{package.label} also requires another release than {used.label}.", None


def _placed(name: str | None, environment: Environment) -> tuple[Package, History, int] | None:
    """Returns an installed package with its history, and the number of the latest release that it may be."""
    package, history = environment.packages.get(name or ""), history_of(name or "")
    at = history.position(package) if package and history else 0
    return (package, history, at.bit_length() - 1) if package and history and at else None
