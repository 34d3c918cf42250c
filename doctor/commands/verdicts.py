"""Remembers the verdict on each script of a folder, so that a later check reads only those that have changed."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ..checks.interface import Verdict
from ..core import looks
from ..core.cache import digest
from ..core.model import Code, Finding, Launch, Location, Remedy, Run, Unchecked
from ..core.plain import from_plain, to_plain
from ..core.watched import Watched
from ..knowledge.rules import rule_files
from ..languages.python.index.installed import Installed
from .redact import Redactor
from .request import Subject

_RECORDS = (Finding, Location, Remedy, Unchecked, Verdict)


class Verdicts:
    """An entry counts while the run's own code is unchanged, and all else that any of the folder's runs looked at."""

    def __init__(self, subject: Subject, installed: Installed) -> None:
        self.subject, self.variables = subject, Watched(installed.environment.variables)
        environment, interpreter = replace(installed.environment, variables=self.variables), installed.interpreter
        self.installed = Installed(environment, interpreter, installed.cache)  # the checks are to use this one
        own_rules = (path for top in subject.settings.rule_folders(subject.request.rules) for path in rule_files(top))
        common = digest(
            (subject.inputs.found, subject.inputs.configs, [(path, looks.stamp(path)) for path in own_rules]),
            replace(environment, variables={}),
        )
        self._slot = ("verdicts", f"{interpreter.prefix} {os.getcwd()} {subject.inputs.found[0]}", common)
        self._before = {path: looks.stamp(path) for path in map(os.path.normpath, subject.inputs.found)}
        self._notes: looks.Notes = {}
        self._entries: dict[str, Any] = {}
        self._recalled: dict[str, Verdict] = {}

    @contextmanager
    def noting(self) -> Iterator[None]:
        """The runs are to be read and judged inside."""
        with looks.noting(self._notes):
            asked, values, entries = self.subject.cache.recall(*self._slot) or ([], "", {})
            self._entries = entries if values == self._values(asked) else {}
            yield

    def recall(self, launch: Launch) -> Run | None:
        """Returns a run with only its launch and its files, if its verdict is known."""
        stamps, verdict = self._entries.get(digest(launch, launch.name), (None, None))
        if stamps is None or not looks.unchanged(stamps):
            return None
        self._recalled[digest(launch, launch.name)] = from_plain(verdict, _RECORDS)
        return Run(launch.name, launch, Code(files=tuple(stamps)))

    def known(self, runs: Sequence[Run]) -> dict[int, Verdict]:
        keys = (digest(run.launch, run.name) for run in runs)
        return {number: self._recalled[key] for number, key in enumerate(keys) if key in self._recalled}

    def keep(self, runs: Sequence[Run], verdicts: Mapping[int, Verdict]) -> None:
        """Leaves out a run that was named. A verdict is kept as it is shown, without its credentials."""
        known, redactor = self.known(runs), Redactor(runs=runs)
        new = {number: run for number, run in enumerate(runs) if number not in known and not run.launch.named}
        code = {path for run in runs for path in run.code.files}
        shared = looks.without_stamps(self._notes, code)
        for number, run in new.items():
            own = {path: self._before.get(path) or looks.stamp(path) for path in run.code.files}
            self._entries[digest(run.launch, run.name)] = (own, to_plain(redactor.data(verdicts[number])))
        if new and not redactor.finds_credential(f"{looks.spelt_out(shared)} {code}"):
            asked = None if self.variables.listed else sorted(self.variables.asked)
            self.subject.cache.keep(*self._slot, shared, (asked, self._values(asked), self._entries))

    def _values(self, names: Sequence[str] | None) -> str:
        """Returns a digest of those variables, or of all. Reading them also marks them as asked."""
        return digest(
            [(name, self.variables.get(name)) for name in (sorted(self.variables) if names is None else names)]
        )
