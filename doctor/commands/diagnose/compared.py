"""Puts together what the history, the classes of error and a comparison of releases say of one error."""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce

from ...core.model import Finding
from . import messages
from .dates import with_dates, withdrawn
from .derived import derived_cause, unknown_model_type
from .failures import classify
from .frames import TracebackFrame
from .source.lacks import lack
from .source.lines import introduced, mended
from .source.releases import Releases
from .source.unset import never_set
from .tracebacks import Error


def missing(error: Error, releases: Releases) -> Finding | None:
    """Returns the finding for something that a release lacks. The history comes first, as it needs no download."""
    known = derived_cause(error, releases.environment) or unknown_model_type(error, releases.environment)
    if known and _has_pin(known):
        return known
    found = lack(error, releases) or known
    return _beside(found, mended(error, releases)) if found and found.packages[1:] else found


def slip(error: Error, releases: Releases) -> Finding | None:
    """Returns the finding for a line that fails. A class that only guesses at releases gives way to a mended line."""
    vague = classify(error, "vague") or _in_rewritten_code(error, releases)
    if not error.raised or (vague and vague.kind == "file"):
        return vague
    later = mended(error, releases)
    if vague and vague.kind != "import":
        return _beside(vague, later)
    earlier = introduced(error, releases) if messages.SLIP.match(error.statement) else None
    if earlier and earlier.id == "class-older-than-line":
        return earlier
    found = list(filter(None, [later or vague, earlier, never_set(error, releases)]))
    return reduce(partial(_beside, first=False), found) if found else None


def with_other_test(refusal: Finding, error: Error, releases: Releases) -> Finding:
    """Adds a release nearby that does not refuse under the same test."""
    return _beside(refusal, mended(error, releases) or introduced(error, releases), first=False)


def with_release(finding: Finding, error: Error, releases: Releases) -> Finding:
    """Adds, to a cause that names no release, the one that has what is missing."""
    if _has_pin(finding):
        return finding
    return _beside(finding, unknown_model_type(error, releases.environment) or lack(error, releases))


def with_circumstances(finding: Finding, error: Error, releases: Releases) -> Finding:
    """Adds the release that knows a refused value, or else what the dates say of a misfit."""
    if finding.kind in ("rule", "file") and messages.refused_value(error.statement):
        return with_release(finding, error, releases)
    if _has_pin(finding) or finding.kind not in ("import", "argument"):
        return finding
    return _beside(with_dates(finding, releases.environment), withdrawn(error, releases.environment))


def _in_rewritten_code(error: Error, releases: Releases) -> Finding | None:
    """A library's name that is quoted as undefined, without frames, is missed by unsloth's copy of its code."""
    word, _ = messages.use_of(error.statement)
    if error.frames or "unsloth" not in releases.environment.packages or not messages.is_distinctive(word):
        return None
    return classify(replace(error, frames=(TracebackFrame("unsloth_compiled_cache/module.py"),)), "vague")


def _beside(finding: Finding, more: Finding | None, first: bool = True) -> Finding:
    """Adds the fact that another finding has found, and its first remedy."""
    if not more:
        return finding
    remedies = (more.remedies[0], *finding.remedies) if first else (*finding.remedies, more.remedies[0])
    return replace(finding, why=" ".join([finding.why, *more.found]), remedies=tuple(dict.fromkeys(remedies)))


def _has_pin(finding: Finding) -> bool:
    return any(remedy.install for remedy in finding.remedies)
