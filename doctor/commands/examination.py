"""Follows a request's code and runs the checks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial

from ..checks.examine import examine
from ..checks.interface import Verdict
from ..checks.remedies import Trials
from ..checks.rules.catalog import load_rules
from ..core.guarded import guarded
from ..core.model import Checkup, Environment, Package, Run
from ..core.progress import Show
from ..knowledge.rules import built_in_ids
from ..languages.python.index.installed import Installed, installed_in
from ..run.reader import Recall, read_runs
from .checkouts import with_neighbours
from .ignores import Ignore, apply_ignores
from .redact import redacted
from .request import Subject, blaming
from .verdicts import Verdicts


class Examination:
    """Serves one request. `fix` asks it again about the environments that it plans."""

    def __init__(self, subject: Subject, show: Show) -> None:
        self.subject, self.show = subject, show
        self.rules = load_rules(subject.settings.rule_folders(subject.request.rules), subject.cache)
        self.installed = installed_in(subject.environment, subject.cache)
        self.wheels = None
        if subject.request.fetch:
            from ..environment.wheels import Wheels

            self.wheels = Wheels(subject.cache.folder, subject.environment, show)

    def checkup(self, try_remedies: bool = True) -> Checkup:
        """Returns the answer to the request, under the project's settings and as it may be shown."""
        request, settings, environment = self.subject.request, self.subject.settings, self.subject.environment
        if request.may_be_remembered and self.subject.inputs.found and self.installed:
            checkup = self._of_changed_runs(self.installed)
        else:
            checkup = self.of(environment, request.deep)
        if try_remedies:  # a folder's runs may be remembered ones, which have no code to judge
            trials = Trials(environment, () if self.subject.inputs.found else checkup.runs, self.rules)
            unchecked = list(checkup.unchecked)
            with guarded("whether the remedies suit the other packages", unchecked):
                checkup = replace(checkup, findings=trials.reordered(checkup.findings))
            checkup = replace(checkup, unchecked=tuple(unchecked))
        checkup = replace(
            checkup,
            fail_on=request.fail_on or settings.fail_on,
            strict=settings.strict if request.strict is None else request.strict,
            settings=settings.file,
            pastes=tuple(request.pastes),
        )
        ignores = [*settings.ignores, *map(Ignore, request.ignore)]
        usual_run = not environment.recorded and bool(self.subject.run_from or not (settings.paths or settings.command))
        return redacted(apply_ignores(checkup, ignores, {*self.rules, *built_in_ids()}, date.today(), usual_run))

    def of(self, environment: Environment, deep: bool = False) -> Checkup:
        wheels = self.wheels
        if not wheels:
            return self._read_with(environment, lambda _package: None, deep)
        checkup = self._read_with(environment, wheels.unpacked, deep)
        if neighbours := wheels.neighbours(environment):
            checkup = with_neighbours(
                checkup, lambda side: self._read_with(environment, partial(wheels.beside, side)), neighbours
            )
        return replace(checkup, unchecked=(*checkup.unchecked, *wheels.unchecked(environment)))

    def _read_with(
        self, environment: Environment, unpacked: Callable[[Package], str | None], deep: bool = False
    ) -> Checkup:
        """`unpacked` gives the folder of a release that is not installed here."""
        tree = self.installed
        if not environment.interpreter and (self.wheels or self.installed):
            from ..languages.python.index.fetched import Fetched

            tree = Fetched(environment, unpacked, self.subject.cache, self.installed)
        return self._judged(environment, self._runs(environment, tree), tree, {}, deep)

    def _of_changed_runs(self, installed: Installed) -> Checkup:
        """Checks a folder, reading only the runs whose verdict is not known."""
        memory = Verdicts(self.subject, installed)
        tree = memory.installed
        with memory.noting():
            runs = self._runs(tree.environment, tree, memory.recall)
            verdicts = memory.known(runs)
            checkup = self._judged(tree.environment, runs, tree, verdicts)
        memory.keep(runs, verdicts)
        return checkup

    def _runs(self, environment: Environment, tree: Installed | None, recall: Recall | None = None) -> list[Run]:
        inputs, runs = self.subject.inputs, []
        with blaming(self.subject.run_from):
            for run in read_runs(inputs, environment, tree, recall):
                runs.append(run)
                self.show(f"read {len(runs)} of {len(inputs.launches)} runs")
        return runs

    def _judged(
        self,
        environment: Environment,
        runs: list[Run],
        tree: Installed | None,
        verdicts: dict[int, Verdict],
        deep: bool = False,
    ) -> Checkup:
        checkup = examine(environment, runs, self.rules, self.subject.cache, tree, deep, self.show, verdicts)
        return replace(checkup, unchecked=(*self.subject.inputs.unchecked, *checkup.unchecked))
