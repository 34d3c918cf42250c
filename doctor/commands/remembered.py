"""Remembers a whole checkup, so that repeating a check loads neither the rules nor the interpreter.

The launch is read and the environment probed every time. All else that the checks saw is in their looks.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import fields, replace
from datetime import date

from ..core import looks
from ..core.cache import digest
from ..core.model import Checkup, Finding, Location, Remedy, Unchecked
from ..core.plain import from_plain, to_plain
from .redact import Redactor
from .request import Subject

_RECORDS = (Finding, Location, Remedy, Unchecked)
_KEPT = [item.name for item in fields(Checkup) if item.name not in ("environment", "runs")]


def remembered(subject: Subject, examine: Callable[[], Checkup]) -> Checkup:
    """Returns what `examine` gave before, if it would give the same now. A checkup is kept as it is shown."""
    request, inputs = subject.request, subject.inputs
    names = [*request.paths, *request.pastes] or [launch.name for launch in inputs.launches]
    version = digest(
        (request, subject.settings, date.today(), sorted(os.environ.items())),
        (inputs.launches, inputs.configs, inputs.found, inputs.unchecked),
        subject.environment,
    )
    slot = ("checkup", digest(os.getcwd(), subject.environment.origin, names), version)
    if kept := subject.cache.recall(*slot):
        return replace(Checkup(subject.environment), **from_plain(kept, _RECORDS))
    with looks.noting(dict(subject.notes)) as notes:
        checkup = examine()
    if not Redactor(runs=checkup.runs).finds_credential(looks.spelt_out(notes)):
        subject.cache.keep(*slot, notes, {name: to_plain(getattr(checkup, name)) for name in _KEPT})
    return checkup
