"""Reports what the libraries' or the project's own code refuses. `run/refusals.py` found it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..core.model import Finding, Refusal, Remedy
from ..knowledge.libraries import package_of
from ..knowledge.vocabulary import known_packages
from .built_in import built_in
from .certainty import meets_environment
from .facts import Facts
from .facts.values import stated
from .interface import Check
from .rules.apply import phrases
from .severity import confirmed, reach

_SYMPTOM = 60  # characters; lists of choices further on are worded differently by each Python


class Refusals(Check):
    def for_run(self, facts: Facts, earlier: Sequence[Finding]) -> Iterator[Finding]:
        for refusal in facts.run.refusals:
            if (
                refusal.wanted
                and not self.environment.interpreter
                and package_of(refusal.wanted) not in known_packages()
            ):
                continue  # a listing does not show which package such a module would come from
            certain = refusal.certain and (refusal.package is None or meets_environment(facts.run, self.environment))
            finding = replace(self._finding(refusal), reach=reach(certain and not facts.run.launch.conditional))
            twin = next((other for other in earlier if self._has_same_cause(other, refusal)), None)
            if twin is None:
                yield finding
            elif twin.kind == "rule":
                found = finding.found if twin.risk else twin.found
                yield replace(confirmed(twin, finding), found=found, via=twin.via or finding.via)
            elif refusal.nearest:  # the parser knows the project's own flags too
                yield replace(twin, remedies=finding.remedies)

    def _has_same_cause(self, finding: Finding, refusal: Refusal) -> bool:
        text = f"{refusal.error}: {refusal.message}"
        if finding.kind == "rule" and any(self.context.rules[finding.id].match(text)):
            return True
        if refusal.override:
            return finding.kind == "rule" and refusal.place in finding.locations
        if finding.severity != "error" or finding.kind not in ("rule", "import", "argument"):
            return False
        if refusal.blamed:
            return any(
                item.spelling.replace("=...", "=") in phrase
                for item in refusal.blamed.values()
                if not item.default
                for phrase in finding.found
            )
        return refusal.place in finding.locations or (finding.kind == "import" and refusal.package in finding.packages)

    def _finding(self, refusal: Refusal) -> Finding:
        wanted = package_of(refusal.wanted) if refusal.wanted else None
        owner = refusal.package or "The run's own code"
        if wanted:
            finding = built_in("refused-without-package", owner=owner, package=wanted)
        elif refusal.override:
            finding = built_in("override-does-not-fit", owner=owner)
        elif refusal.error == "SystemExit" or "Parser" in refusal.message:
            finding = built_in("refused-by-parser", parser=refusal.callee if refusal.place is None else "The run")
        else:
            finding = built_in("refused-by-library" if refusal.package else "refused-by-project", owner=owner)
        evidence = tuple(item for setting in refusal.blamed.values() for item in stated(setting).evidence)
        said = refusal.message if refusal.error == "SystemExit" else f"{refusal.error}: {refusal.message}".rstrip(": ")
        installed = self.environment.packages.get(refusal.package or "")
        site = refusal.site if refusal.package or refusal.place else None  # a launcher's own lines are ours
        places = [*(item.location for item in evidence), refusal.place, None if refusal.package else site]
        return replace(
            finding,
            packages=tuple(filter(None, [refusal.package, wanted])),
            subject=f"{refusal.message or refusal.site} {' '.join(refusal.blamed)}",
            found=(*([f"{installed.name} {installed.version}"] if installed else []), *phrases(evidence)),
            why=f"{finding.why} {said}",
            symptom=refusal.message.replace("…", "...")[:_SYMPTOM],
            via=tuple(dict.fromkeys(str(place) for place in (refusal.place or refusal.callee, site) if place)),
            locations=tuple(dict.fromkeys(filter(None, places))),
            remedies=(*_remedies(refusal, wanted), *finding.remedies)[: 2 if wanted else 1],
        )


def _remedies(refusal: Refusal, wanted: str | None) -> Iterator[Remedy]:
    if wanted and wanted in known_packages():  # a module's name need not be its package's
        yield Remedy(install=(wanted,))
    changeable = [item.spelling for item in refusal.blamed.values() if not item.default]
    if refusal.nearest and not wanted:
        yield Remedy(f"Correct {changeable[0] if changeable else 'it'}: the nearest valid choice is {refusal.nearest}.")
    elif refusal.error == "NameError":
        yield Remedy("Import or define that name.")
    elif changeable:
        yield Remedy(f"Change or drop {' or '.join(changeable)}.")
    elif "cuda" in refusal.blamed:
        yield Remedy("Run it where a build of torch for GPUs finds as many as it needs, and check it there.")
