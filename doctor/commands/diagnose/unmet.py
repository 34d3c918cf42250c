"""Explains a slip between two libraries by a requirement that one has of the other, and the environment violates."""

from __future__ import annotations

import re
from dataclasses import replace

from packaging.utils import canonicalize_name

from ...checks.requirements import requirement_finding, violations
from ...core.model import Checkup, Environment, Finding
from ...knowledge.tables import table
from .frames import culprit
from .tracebacks import Error

_SLIP = re.compile(r"(?:Attribute|Import|ModuleNotFound|Name|Type|UnboundLocal)Error: (?!'NoneType')")


def unmet_requirement(error: Error, environment: Environment) -> Finding | None:
    """Both must be in the frames, and the error must come from one of them."""
    last, involved = culprit(error.frames), {frame.library for frame in error.frames}
    if not last or not _SLIP.match(error.statement):
        return None
    for package, requirement in violations(environment):
        pair = {package.name, canonicalize_name(requirement.name)}
        if last.library in pair and pair <= involved and pair <= environment.packages.keys():
            return replace(requirement_finding(package, requirement, environment), severity="error")
    return None


def unsupported_pair(error: Error, environment: Environment, foreseen: Checkup) -> Finding | None:
    """The last resort, and only a warning: a framework fails beside a release that it declares to be unfit."""
    last, involved = culprit(error.frames), {frame.library for frame in error.frames}
    if not error.raised or (last and not last.library and not error.is_cut):
        return None
    declared = [requirement_finding(package, wanted, environment) for package, wanted in violations(environment)]
    for finding in (*declared, *foreseen.findings):
        if finding.id == "requirement-violated":
            user, other = finding.packages
            is_driven = (
                user in table("failures")["frameworks"].split() and other in table("failures")["searched"].split()
            )
            if is_driven and (error.is_cut or {user, other} <= involved):
                return replace(finding, severity="warning")
    return None
