"""A run that first installs packages, or edits files, does not meet them as they are now."""

from __future__ import annotations

import os

from packaging.utils import canonicalize_name

from ..core.model import Environment, Finding, Install, Run, Unchecked
from ..run.unread import configs_read
from .requirements import in_force, is_met


def after_installs(found: list[Finding], run: Run, environment: Environment) -> tuple[list[Finding], list[Unchecked]]:
    """Drops the findings about a package that the run replaces, and says which packages those are."""
    installs = run.launch.installs
    changed = {
        str(canonicalize_name(item.name)): item for item in installs if item.name and _changes(item, environment)
    }
    found = [finding for finding in found if changed.keys().isdisjoint(finding.packages)]
    unchecked = []
    if changed:
        place = next(iter(changed.values())).location or "the launch command"
        why = f"the run installs other versions first ({place}); install them, then check again"
        unchecked.append(Unchecked(", ".join(changed), why))
    if blind := next((item for item in installs if not item.name), None):
        why = "it may change any package, so errors about packages count as warnings"
        unchecked.append(Unchecked(f"the install in {blind.location or 'the launch command'}", why))
    return found, unchecked


def after_edits(found: list[Finding], run: Run) -> tuple[list[Finding], list[Unchecked]]:
    """Drops the findings that lie in a file which the job changes before the launch, and says which files."""
    edited = set(run.launch.written_files)
    read = [*run.code.files, *configs_read(run), *(place.file for finding in found for place in finding.locations)]
    stale = [file for file in dict.fromkeys(read) if os.path.abspath(file) in edited]
    found = [finding for finding in found if not any(place.file in stale for place in finding.locations)]
    return found, [Unchecked(file, "the job changes it before the launch") for file in stale]


def _changes(install: Install, environment: Environment) -> bool:
    requirement = None if install.versions is None else in_force(f"{install.name}{install.versions}", environment)
    return not requirement or bool(requirement.url) or not is_met(requirement, environment)
