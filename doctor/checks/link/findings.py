"""The link check: one finding for each pair of packages, and how certainly the run gets to it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...core.model import Finding, Run, Unchecked
from ...core.needs import MODULE, NAME, Need
from ...knowledge.libraries import listed, relevant
from ..certainty import is_in_project, may_extend_path, may_install, meets_environment
from ..facts import Facts
from ..interface import Check, Context
from ..severity import confirmed, rank, reach
from .breaks import Breaks
from .jobs import job_needs
from .starts import Origin
from .walk import PACKAGE, Break
from .wording import Wording


class Links(Check):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.tree = context.installed
        self.breaks = Breaks(context.environment, self.tree)

    def for_run(self, facts: Facts, earlier: Sequence[Finding]) -> Iterator[Finding]:
        """Where a rule is about the same missing name, the rule's finding stays and gains the location."""
        starts = {**self.breaks.starts(facts.run), **job_needs(facts, self.breaks.provider)}
        wording = Wording(self.breaks, starts)
        curated = {finding.id: finding for finding in sorted(earlier, key=rank) if finding.kind == "rule"}
        for group in self.breaks.of(facts.run, starts):
            parts: dict[str | None, list[Break]] = {}
            for item in group:
                parts.setdefault(self._rule_about(item, curated), []).append(item)
            for rule, breaks in parts.items():
                finding = replace(wording.finding(breaks), reach=reach(self._is_certain(breaks, facts.run, starts)))
                if rule:
                    finding = curated[rule] = _located(curated[rule], finding)
                yield finding

    def at_end(self, earlier: Sequence[Finding]) -> Iterator[Unchecked]:
        if not self.tree:
            return
        self.tree.save()
        if self.tree.unreadable:
            path, why = min(self.tree.unreadable.items())
            count = len(self.tree.unreadable)
            yield Unchecked(f"{count} of the libraries' files" if count > 1 else path, f"not followed: {why}")

    def _rule_about(self, item: Break, curated: Mapping[str, Finding]) -> str | None:
        package = item.user if item.kind == PACKAGE and item.user else item.provider
        for finding in curated.values():
            quoted = not item.user and item.target in " ".join(finding.found).replace(",", " ").split()
            about = self.context.rules[finding.id].explains(item.name) or (quoted and item.kind == NAME)
            if (package in finding.packages or item.keyword) and about:
                return finding.id
        return None

    def _is_certain(self, breaks: list[Break], run: Run, starts: Mapping[Need, Origin]) -> bool:
        first, roots = breaks[0], [item.link.chain[0] for item in breaks]
        if all(starts[root].likely for root in roots):
            return False
        if all(starts[root].assumed for root in roots):  # installed is not used, unless it cannot be imported at all
            return run.may_import_anything and any(root.kind == MODULE for root in roots)
        return bool(first.user) or first.kind != PACKAGE or self._stays_absent(first, run, starts[roots[0]])

    def _stays_absent(self, item: Break, run: Run, origin: Origin) -> bool:
        """Whether nothing can supply a package that the script imports and the environment lacks."""
        if not self.tree or not self.tree.whole:  # a listing does not show what else is on the path
            return bool(run.launch.words) and item.provider in listed("stack")
        in_notebook = any(file.lower().endswith(".ipynb") for file in run.code.files[:1])  # its kernel may be another
        if in_notebook or not meets_environment(run, self.environment):
            return False
        if origin.places and may_install(run, before=origin.places[0].line or 0):
            return False
        if item.provider in relevant() and not may_extend_path(run):
            return run.launch.named or bool(run.launch.words)
        if is_in_project({item.target, f"{item.target}.py"}, run):
            return False
        return run.launch.named and (item.provider in listed("stack") or not may_extend_path(run))


def _located(curated: Finding, link: Finding) -> Finding:
    return replace(
        confirmed(curated, link),
        found=link.found if curated.risk else curated.found,
        via=link.via,
        locations=tuple(dict.fromkeys((*curated.locations, *link.locations))),
    )
