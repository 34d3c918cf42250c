"""Follows a launch into the installed libraries, to see what they refuse and which files they are given."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ..core.model import Environment, Import, Launch, Location, Refusal, Run
from ..core.model.run import Use
from ..languages.python.index.installed import Installed
from ..languages.python.interpreter.core import Interpreter
from ..languages.python.interpreter.project import Project
from ..languages.python.interpreter.surroundings import Input
from .frameworks import FRAMEWORKS
from .inputs import Inputs
from .projects import project_of
from .reading import Reading
from .remembered import remembered

_RECURSION_LIMIT = 4000  # each call that is followed takes about 25 frames of ours


@dataclass(frozen=True)
class Followed:
    refusals: tuple[Refusal, ...] = ()
    parsed: bool = False  # a parser took the command line
    taken: tuple[str, ...] = ()  # the configs and overrides that were read
    child: tuple[str, ...] = ()  # the command with which a program starts the run itself
    uses: tuple[Use, ...] = ()
    imports: tuple[Location, ...] = ()  # of the project's, those that the run certainly gets to
    late_imports: tuple[Import, ...] = ()

    def as_likely(self) -> Followed:
        """Returns it with nothing certain, for a reading that rests on assumptions."""
        return replace(
            self,
            refusals=tuple(replace(item, certain=False) for item in self.refusals),
            uses=tuple(replace(item, certain=False) for item in self.uses),
            late_imports=tuple(replace(item, certain=False) for item in self.late_imports),
        )


class Follower:
    """Serves one launch, and keeps the readings from which the cache learns what the answer depends on."""

    def __init__(self, inputs: Inputs, environment: Environment, installed: Installed | None) -> None:
        self.inputs, self.environment, self.installed = inputs, environment, installed
        self.readings: list[Reading] = []

    def script(self, launch: Launch, files: Sequence[str]) -> Followed:
        """`files` are those that the survey read."""
        return remembered(self, "script", launch, files, lambda: self.own_code(launch))

    def own_code(self, launch: Launch, **options: Any) -> Followed:
        def project() -> Project | None:
            return project_of(launch, self.inputs, self.installed)

        return self._follow(launch, project, **options) if project() else Followed()

    def preludes(self, run: Run) -> tuple[Refusal, ...]:
        """Follows what launchers and frameworks check before, or apart from, the run's own code."""
        found: list[Refusal] = []
        for framework in FRAMEWORKS:
            for name, source, words in framework.preludes(run) if framework.preludes and self.installed else ():
                launch = replace(
                    run.launch,
                    script=name,
                    launcher="python",
                    arguments=tuple("$_" if word is None else word for word in words),
                    unresolved=frozenset(index for index, word in enumerate(words) if word is None),
                )
                followed = remembered(self, name, launch, (), lambda: self.source(launch, name, source))  # noqa: B023
                found += followed.refusals
        return tuple(found)

    def source(self, launch: Launch, name: str, source: str, **options: Any) -> Followed:
        """Follows a few lines of ours, which stand for an installed program."""
        tree = ast.parse(source)
        followed = self._follow(launch, lambda: Project(name, "", [], lambda _path: tree), **options)
        refusals = [
            replace(item, place=launch.location, callee=name)
            for item in followed.refusals
            if item.package or item.error == "SystemExit"
        ]
        uses = tuple(replace(use, place=launch.location) for use in followed.uses)
        late = tuple(replace(item, via=()) for item in followed.late_imports)
        return replace(followed, refusals=tuple(refusals), uses=uses, imports=(), late_imports=late)

    def _follow(self, launch: Launch, project: Callable[[], Any], **options: Any) -> Followed:
        from ..languages.python.index.namespace import Namespace
        from ..languages.python.interpreter.blame import Blame
        from ..languages.python.interpreter.installed import Libraries

        tree = self.installed
        namespace = Namespace(tree) if tree else None

        def start(hidden: frozenset[Input]) -> Interpreter:
            self.readings.append(Reading(launch, self.environment, entering=True, hidden=hidden, **options))
            libraries = Libraries(tree, namespace) if tree and namespace else None
            return Interpreter(project(), self.readings[-1], libraries, strict=True)

        blame, first = Blame(start), len(self.readings)
        with _deep_recursion():
            refusals = tuple(blame.refusals())
        own = self.readings[first:]
        taken = dict.fromkeys(name for reading in own for name in reading.taken)
        parsed = any(reading.parsed for reading in own)
        whole = own[0]  # the reading in which nothing is hidden
        return Followed(
            refusals,
            parsed,
            tuple(taken),
            child=whole.child,
            uses=tuple(whole.uses),
            imports=tuple(whole.imports),
            late_imports=tuple(whole.late_imports),
        )


@contextmanager
def _deep_recursion() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
