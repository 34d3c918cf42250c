"""Explains a slip between two libraries by a requirement that one has of the other, and the environment violates."""

from __future__ import annotations

import re
from dataclasses import replace

from packaging.utils import canonicalize_name

from ...checks.requirements import requirement_finding, violations
from ...core.model import Environment, Finding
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
