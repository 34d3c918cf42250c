"""Judges a library that was installed from a checkout by what the releases before and after it have in common."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from ..checks.combine import merged
from ..checks.severity import rank
from ..core.model import Checkup, Finding

_DETAIL = re.compile(r"[<>=!]| at ")  # a bound, a value or a place, which may differ between releases


def with_neighbours(
    checkup: Checkup, examine_as: Callable[[int], Checkup], neighbours: Mapping[str, tuple[str, str]]
) -> Checkup:
    """`examine_as` reads each checkout's earlier neighbour for 0, and its later one for 1.

    What both add is at most a warning, since the checkout may have been edited, or may be a fork.
    """
    releases = ", ".join(f"{name} {first} and {last}" for name, (first, last) in neighbours.items())
    earlier = examine_as(0)
    known = {finding.cause: rank(finding) for finding in checkup.findings}
    added = [_doubted(finding, releases) for finding in earlier.findings if finding.severity != "note"]
    added = [finding for finding in added if finding.cause not in known or rank(finding) < known[finding.cause]]
    later = examine_as(1).findings if added else ()
    shared = [finding for finding in added if any(_is_same(finding, other) for other in later)]
    return replace(earlier, findings=tuple(merged([*checkup.findings, *shared])))


def _doubted(finding: Finding, releases: str) -> Finding:
    why = f"{finding.why} The checkout was not read, but this holds for {releases}."
    return replace(finding, severity="warning", reach="possible", why=why)


def _is_same(finding: Finding, other: Finding) -> bool:
    if (finding.id, finding.packages) != (other.id, other.packages) or other.severity == "note":
        return False
    ours, theirs = _evidence(finding), _evidence(other)
    return (
        finding.kind == "rule" or bool(ours & theirs) or (not ours and not theirs and finding.why.startswith(other.why))
    )


def _evidence(finding: Finding) -> set[str]:
    """What is missing or refused. Leaves out the phrase that only gives the versions."""
    versions = tuple(f"{name} " for name in finding.packages)
    return {_DETAIL.split(phrase)[0] for phrase in finding.found if not phrase.startswith(versions)}
