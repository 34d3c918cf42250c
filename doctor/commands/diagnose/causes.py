"""The causes of a log's errors, likeliest first."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.model import Checkup, Environment, Finding, Location, Package
from ...knowledge.rules import Rule
from .compared import missing, slip, with_circumstances, with_other_test, with_release
from .dates import outpaced, withdrawn
from .failures import classify, failures
from .fatal import fatal_errors
from .mismatches import mismatch
from .origins import foresees, origins, with_origins
from .parsers import by_name, is_refusal, refusal_finding
from .refusals import refusal, settings_in
from .source.raises import with_raise
from .source.releases import Releases
from .stated import with_stated
from .symptoms import Symptoms
from .tracebacks import Error, processes
from .unmet import unmet_requirement, unsupported_pair

_MAX_CAUSES = 3

if TYPE_CHECKING:
    _Sources = list[tuple[int, Callable[[Error], Sequence[Finding | None]]]]


def find_causes(
    text: str,
    environment: Environment,
    rules: Mapping[str, Rule],
    foreseen: Checkup | None = None,
    unpacked: Callable[[Package], str | None] = lambda _package: None,
) -> tuple[list[Finding], list[Error]]:
    """Returns the causes, and the errors that ended the run.

    `foreseen` is what `check` says of that run, and `unpacked` gives the folder of a release that is not installed.
    """
    by_process = processes(text)
    errors = fatal_errors(by_process)
    environment = with_stated(environment, text, errors)
    releases = Releases(environment, unpacked)
    explainer = _Explainer(Symptoms(rules, environment, text), releases, foreseen or Checkup(environment))
    chains: dict[tuple[int, str], list[Error]] = {}
    for error in errors:
        for part in by_name(error) if is_refusal(error) else [error]:
            chains.setdefault((part.chain, part.alias), []).append(part)
    found = [explainer.explain(chain) for chain in chains.values()]
    findings = [finding for _, causes in sorted(found, key=lambda pair: pair[0]) for finding in causes]
    if not findings and not any(error.raised for error in errors):  # beside an exception, a warning is not the cause
        everything = Error(" ".join(line.text for lines in by_process for line in lines), raised=False)
        findings = [replace(item, found=(item.symptom,)) for item in explainer.symptoms.causes(everything)]
    causes: dict[tuple[str, ...], Finding] = {}
    for finding in findings:
        causes.setdefault(
            (finding.id, *finding.packages, *([finding.why] if finding.kind == "refusal" else [])), finding
        )
    return list(causes.values())[:_MAX_CAUSES], errors


class _Explainer:
    def __init__(self, symptoms: Symptoms, releases: Releases, foreseen: Checkup) -> None:
        self.symptoms, self.releases, self.foreseen = symptoms, releases, foreseen
        self.environment = releases.environment

    def explain(self, chain: Sequence[Error]) -> tuple[int, list[Finding]]:
        """Asks each source in turn, the most exact first, about each error of a chain from its root on.

        Returns the causes, after a number that is lower for a better source.
        """
        known: _Sources = [
            (0, self._foreseen),
            (1, self.symptoms.causes),
            # A library that raises anew knows best what the failure means, so the last error with a class counts.
            (1, lambda error: [classify(error, "exception")] if error is _last_classified(chain) else []),
        ]
        derived: _Sources = [
            (1, lambda error: [missing(error, self.releases)]),
            (1, lambda error: [refusal_finding(error) if is_refusal(error) else None]),
            (2, lambda error: [classify(error, "verdict", "signal", "aside") if error.raised else None]),
            (2, lambda error: [self._refused(error)]),
            (2, lambda error: [slip(error, self.releases)]),
            (2, lambda error: [unmet_requirement(error, self.environment)]),
            (2, lambda error: [mismatch(error)]),
            (2, lambda error: [withdrawn(error, self.environment) or outpaced(error, self.environment)]),
            (3, lambda error: [unsupported_pair(error, self.environment, self.foreseen)]),
        ]
        return (
            self._first(known, chain)
            or self._first(derived, [with_raise(error, self.releases) for error in chain])
            or (len(derived), [])
        )

    def _first(self, sources: _Sources, chain: Sequence[Error]) -> tuple[int, list[Finding]] | None:
        for grade, source in sources:
            for error in chain:
                if found := list(filter(None, source(error))):
                    return grade, found if grade == 0 else [item for one in found for item in self._tied(one, error)]
        return None

    def _foreseen(self, error: Error) -> list[Finding]:
        found = (finding for finding in self.foreseen.findings if foresees(finding, error, self.symptoms.rules))
        happened = (replace(finding, severity="error", risk=None) for finding in found)
        return [with_release(finding, error, self.releases) for finding in happened]

    def _refused(self, error: Error) -> Finding | None:
        found = refusal(error, bool(origins(settings_in(error), error, self.foreseen)))
        return found and with_other_test(found, error, self.releases)

    def _tied(self, finding: Finding, error: Error) -> list[Finding]:
        """Adds the evidence. A class of error gives way to what `check` or the environment knows of that class."""
        names = [*(error.names or settings_in(error)), finding.subject]
        if failure := failures().get(finding.id):
            suspects = failure.suspects.split()
            known = {*suspects, *failure.foreseen.split()}
            exact = [item for item in self.foreseen.findings if item.id in known] or self.symptoms.confirmed(suspects)
            if exact:
                return [
                    replace(item, severity="error", found=(*_located(item, error).found, *item.found)) for item in exact
                ]
            names = failure.settings.split()
        elif finding.kind == "rule":
            names = [name for name in names if error.names or self.symptoms.rules[finding.id].explains(name)]
        finding = with_circumstances(finding, error, self.releases)
        return [with_origins(_located(finding, error), origins(list(filter(None, names)), error, self.foreseen))]


def _last_classified(chain: Sequence[Error]) -> Error | None:
    return next((error for error in reversed(chain) if classify(error, "exception")), None)


def _located(finding: Finding, error: Error) -> Finding:
    own = [frame for frame in error.frames if not frame.module and not frame.is_pythons]
    last = [frame for frame in error.frames if not frame.file.startswith("<frozen")][-1:]
    places = tuple(dict.fromkeys(Location(frame.module or frame.file, frame.line) for frame in (*own[-1:], *last)))
    line = " ".join(error.statement.split())
    found = [line if len(line) <= 300 else line[:297] + "..."]
    if error.rank is not None:
        found.append(f"rank {error.rank} failed first")
    if finding.kind == "requirement":
        found += finding.found
    return replace(finding, found=tuple(found), locations=places, via=tuple(map(str, places)))
