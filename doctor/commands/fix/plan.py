"""A plan, and how a set of changes is worded as one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...checks.pins import left_behind, worded
from ...core.model import Checkup, Finding, Remedy
from ...knowledge.hardware.builds import SAME_BUILD
from .changes import Change, Planning
from .goal import Seen


@dataclass(frozen=True)
class Plan:
    remedy: Remedy  # all the changes, as one command
    changes: tuple[tuple[str, str | None, str | None], ...] = ()  # the package, what it is, and what it becomes
    cleared: tuple[Finding, ...] = ()
    edits: tuple[Finding, ...] = ()  # the cleared ones that a change of the code would end too, with that remedy
    manual: tuple[Finding, ...] = ()  # those that need a change of configuration
    left: tuple[Finding, ...] = ()  # those that no change of versions was found for
    collisions: tuple[str, ...] = ()  # why not
    brings: tuple[Finding, ...] = ()  # what `check` will find only after the changes
    breaks: tuple[str, ...] = ()  # the project's requirements that the changes go against
    day: str | None = None  # the project's time, if the releases are taken from it


def serious(findings: Sequence[Finding]) -> list[Finding]:
    return [item for item in findings if item.severity != "note"]


def plan_of(
    checkup: Checkup, after: Checkup, planning: Planning, changes: Mapping[str, Change], seen: Sequence[Seen]
) -> Plan:
    """`after` is the checkup of the planned environment, and says what is cleared."""
    planned, before = planning.after(changes), checkup.environment.packages
    standing = {_key(item) for item in serious(after.findings)}
    standing.update(item.conflict.key for item in seen if item.stands_in(planned))
    known = {_key(item) for item in (*serious(checkup.findings), *checkup.ignored)}
    remaining = [item for item in serious(checkup.findings) if _key(item) in standing]
    cleared = [item for item in serious(checkup.findings) if item not in remaining]
    manual = [item for item in remaining if _needs_configuration(item, checkup)]
    in_code = [item for item in cleared if item.kind != "file" and not _lacks_a_package(item, checkup)]
    ported = [replace(item, remedies=_edits(item)) for item in in_code]
    rows = [
        (
            name,
            before[name].version or before[name].allowed or "?" if name in before else None,
            change.requirement or (planned.packages[name].version if change.version else None),
        )
        for name, change in sorted(changes.items())
    ]
    from_urls = [item for item in planned.declared if item.specifier is None and item.name in changes]
    return Plan(
        _remedy(planning, changes),
        tuple(rows),
        cleared=tuple(cleared),
        edits=tuple(item for item in ported if item.remedies and item.locations),
        manual=tuple(manual),
        left=tuple(item for item in remaining if item not in manual),
        brings=tuple(
            item for item in serious(after.findings) if _key(item) not in known and item.id not in checkup.reasons
        ),
        breaks=(
            *(worded(item, planned) for item in left_behind(planned) if item.name in changes),
            *(f"{item.name} from the index, where {item.file} gives a URL" for item in from_urls),
        ),
    )


def _key(finding: Finding) -> tuple[str, ...]:
    return (finding.id, *finding.packages)


def _edits(finding: Finding) -> tuple[Remedy, ...]:
    return tuple(remedy for remedy in finding.remedies if not remedy.install and not remedy.uninstall)


def _lacks_a_package(finding: Finding, checkup: Checkup) -> bool:
    return finding.kind == "import" and any(checkup.environment.installed(name) is False for name in finding.packages)


def _needs_configuration(finding: Finding, checkup: Checkup) -> bool:
    derived = finding.kind in ("import", "argument", "binary", "requirement") and len(finding.packages) > 1
    return not derived and not _lacks_a_package(finding, checkup) and _edits(finding) == finding.remedies


def _remedy(planning: Planning, changes: Mapping[str, Change]) -> Remedy:
    installed = planning.environment.packages
    torch = changes.get("torch") or (Change("torch", installed["torch"].version) if "torch" in installed else None)
    wheel = planning.wheel(torch) if torch and changes.keys() & set(SAME_BUILD) else None
    old = installed["torch"].build if "torch" in installed else None
    if wheel and "torch" in changes and old != planning.package(changes["torch"]).build:
        # Another build of torch needs the same build of its companions, even where their releases stay.
        companions = {
            name: Change(name, installed[name].version)
            for name in SAME_BUILD[1:]
            if name in installed and name not in planning.keep
        }
        changes = {**companions, **changes}
    # PyPI's own build needs no tag, unless pip would take the installed release for it.
    same_release = any(
        _public(change.version) == _public(installed[name].version)
        for name, change in changes.items()
        if name in SAME_BUILD and name in installed
    )
    tagged = (
        wheel if wheel and (same_release or not wheel.default or planning.environment.machine.os == "windows") else None
    )
    install = []
    for name, change in sorted(changes.items()):
        tag = f"+{tagged.variant}" if tagged and name in SAME_BUILD else ""
        version = _public(change.version) + tag if name in SAME_BUILD else change.version
        if not change.removes:
            install.append(change.requirement or f"{name}=={version}")
    remedy = Remedy(
        install=tuple(install), uninstall=tuple(sorted(name for name, change in changes.items() if change.removes))
    )
    return replace(remedy, index=tagged.index, mixed=True) if tagged else remedy


def _public(version: str | None) -> str:
    return (version or "").partition("+")[0]
