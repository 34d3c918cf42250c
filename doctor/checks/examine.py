"""Runs every check on one environment and its runs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from ..core.cache import NO_CACHE, Cache
from ..core.guarded import guarded
from ..core.model import Checkup, Environment, Finding, Run, Unchecked
from ..core.progress import Show, silent
from ..knowledge.rules import Rule
from ..languages.python.index.installed import Installed, installed_in
from ..run.unread import configs_read
from .binaries.findings import Binaries
from .combine import merged, without_repeats
from .coverage import Coverage, is_examined, undecided_line
from .facts import Facts
from .files.findings import Files
from .host.faults import HostFaults
from .host.findings import HostReady
from .installer import with_companions
from .installs import after_edits, after_installs
from .interface import Check, Context, Verdict
from .link.findings import Links
from .pins import ProjectPins, minding_pins
from .recorded import with_recorded
from .refusals import Refusals
from .requirements import Requirements, keeping_urls
from .rules.findings import Rules
from .severity import graded
from .start import Start

# Rules come first, since a rule's id wins where another check sees the same fault. `--deep` adds its own two.
CHECKS: tuple[type[Check], ...] = (
    Coverage,
    Rules,
    Links,
    Refusals,
    Start,
    Files,
    Binaries,
    Requirements,
    ProjectPins,
    HostFaults,
    HostReady,
)


def examine(
    environment: Environment,
    runs: Sequence[Run],
    rules: Mapping[str, Rule],
    cache: Cache = NO_CACHE,
    installed: Installed | None = None,
    deep: bool = False,
    show: Show = silent,
    verdicts: dict[int, Verdict] | None = None,
) -> Checkup:
    """`verdicts` holds those that are known already, by the run's number, and gains the others."""
    context = Context(environment, runs, rules, cache, installed or installed_in(environment, cache), show)
    checks, rank = [make(context) for make in CHECKS], None
    if deep:
        from .deep.findings import Deep
        from .deep.ranks import Ranks, rank_in

        checks, rank = [*checks, Ranks(context), Deep(context)], rank_in(environment.variables)
    found: list[Finding] = []
    unchecked: list[Unchecked] = []
    verdicts = {} if verdicts is None else verdicts
    for number, run in enumerate(runs or [Run()]):
        show(f"checking {run.name or environment.origin}")
        if number not in verdicts:
            verdicts[number] = _verdict(run, checks, context)
        found += verdicts[number].findings
        unchecked += verdicts[number].unchecked
    if environment.recorded and not runs:
        found = with_recorded(found, environment, rules)
    found = merged(found)
    for check in checks:
        with guarded(f"the check of {type(check).__name__}", unchecked):
            found = _added(check.at_end(found), found, unchecked, Facts(environment, Run()))
    undecided = {name for verdict in verdicts.values() for name in verdict.undecided}
    scripts = tuple(dict.fromkeys(file for run in runs for file in run.code.files[:1]))
    return Checkup(
        environment,
        tuple(runs),
        findings=tuple(_with_fitting_remedies(finding, environment) for finding in merged(found)),
        unchecked=tuple(dict.fromkeys(unchecked)),
        examined=is_examined(environment, rules),
        scripts=scripts,
        modules=len({file for run in runs for file in run.code.files}.difference(scripts)),
        run_given=bool(runs),
        launch_given=any(run.launch.words for run in runs),
        configs=tuple(dict.fromkeys(file for _, verdict in sorted(verdicts.items()) for file in verdict.configs)),
        ranks=rank.size if rank else 0,
        rules_checked=len(rules) - len(undecided),
        undecided=undecided_line(len(undecided), environment, runs),
    )


def _with_fitting_remedies(finding: Finding, environment: Environment) -> Finding:
    for fit in (with_companions, keeping_urls, minding_pins):
        finding = fit(finding, environment)
    return finding


def _verdict(run: Run, checks: Sequence[Check], context: Context) -> Verdict:
    facts = Facts(context.environment, run)
    found: list[Finding] = []
    unchecked: list[Unchecked] = []
    undecided: set[str] = set()
    for check in checks:
        check.undecided = undecided
        with guarded(f"the check of {type(check).__name__}", unchecked):
            found = _added(check.for_run(facts, found), found, unchecked, facts)
    reported = {os.path.normpath(finding.subject) for finding in found if finding.kind == "file"}
    unchecked = [item for item in unchecked if item.what not in reported]
    found, replaced = after_installs(without_repeats(found, context.rules), run, context.environment)
    found, edited = after_edits(found, run)
    return Verdict(tuple(found), (*unchecked, *replaced, *edited), tuple(sorted(undecided)), tuple(configs_read(run)))


def _added(
    results: Iterable[Finding | Unchecked], earlier: list[Finding], unchecked: list[Unchecked], facts: Facts
) -> list[Finding]:
    """Returns the earlier findings with one check's, and appends its other results to `unchecked`."""
    findings = list(earlier)
    places = {finding.cause: index for index, finding in enumerate(earlier)}
    for result in results:
        if isinstance(result, Unchecked):
            unchecked.append(result)
        elif result.cause in places:
            findings[places[result.cause]] = graded(result, facts)
        else:
            findings.append(graded(result, facts))
    return findings
