"""The one way from what the user asked for to a checkup: the launch, then the environment, then the code.

Every command and `envdoctor.check` take it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from ..checks.examine import examine
from ..checks.interface import Show, silent
from ..checks.rules.catalog import load_rules
from ..core.cache import Cache, default_folder
from ..core.errors import InputError
from ..core.model import Checkup, Environment, Launch, Package
from ..environment.declared import declared_by
from ..knowledge.rules import Rule, built_in_ids
from ..knowledge.tables import table
from ..languages.python.index.installed import Installed, installed_in
from ..run.inputs import Inputs, read_inputs
from ..run.reader import read_runs
from .ignores import Ignore, apply_ignores
from .redact import redacted, redacting_errors
from .settings import Settings, find_settings, valid_fail_on

if TYPE_CHECKING:
    from ..environment.wheels import Wheels


@dataclass(frozen=True)
class Request:
    paths: Sequence[str] = ()
    command: Sequence[str] = ()
    python: str | None = None
    pastes: Sequence[str] = ()
    ignore: Sequence[str] = ()
    rules: Sequence[str] = ()
    fail_on: str | None = None
    cache: bool = True
    deep: bool = False
    strict: bool | None = None
    fetch: bool = False  # download the pure-Python wheels of a described environment
    verdict_only: bool = False  # nothing more will be asked of the runs, so a folder's verdicts may be remembered
    lenient: bool = False  # a part of the run that cannot be read is only noted, as a report needs


@dataclass(frozen=True)
class Examination:
    """What was read for one request. `fix` asks it again about the environments that it plans."""

    inputs: Inputs
    rules: Mapping[str, Rule]
    cache: Cache
    installed: Installed | None  # the live environment's modules
    wheels: Wheels | None
    show: Show

    def of(self, environment: Environment, request: Request | None = None, settings_file: str | None = None) -> Checkup:
        wheels, read = self.wheels, partial(self._of, environment, request or Request(), settings_file)
        if not wheels:
            return read(lambda _package: None)
        checkup = read(wheels.unpacked)
        if neighbours := wheels.neighbours(environment):
            from .checkouts import with_neighbours

            releases = ", ".join(f"{name} {first} and {last}" for name, (first, last) in neighbours.items())
            checkup = with_neighbours(checkup, lambda side: read(partial(wheels.beside, side)), releases)
        return replace(checkup, unchecked=(*checkup.unchecked, *wheels.unchecked(environment)))

    def _of(
        self,
        environment: Environment,
        request: Request,
        settings_file: str | None,
        unpacked: Callable[[Package], str | None],
    ) -> Checkup:
        tree = self.installed if environment.interpreter else None
        if not tree and (self.wheels or self.installed):
            from ..languages.python.index.fetched import Fetched

            tree = Fetched(environment, unpacked, self.cache, self.installed)
        memory = None
        if request.verdict_only and not request.deep and self.inputs.found and tree and tree.whole:
            from .verdicts import Verdicts

            memory = Verdicts(self.inputs, tree, self.rules)
            tree, environment = memory.installed, memory.installed.environment
        runs = []
        with _blaming(settings_file):
            for run in read_runs(self.inputs, environment, tree, memory.recall if memory else None):
                runs.append(run)
                self.show(f"read {len(runs)} of {len(self.inputs.launches)} runs")
        verdicts = memory.known(runs) if memory else {}
        checkup = examine(environment, runs, self.rules, self.cache, tree, request.deep, self.show, verdicts)
        if memory:
            memory.keep(runs, verdicts)
        return replace(checkup, unchecked=(*self.inputs.unchecked, *checkup.unchecked))


def perform(request: Request, show: Show = silent) -> Checkup:
    return perform_examination(request, show)[0]


def perform_examination(request: Request, show: Show = silent) -> tuple[Checkup, Examination]:
    """Checks what was asked for, under the project's settings. `show` is told each step.

    The request's run, `fail_on` and `strict` replace those of the settings. Its ignores and rules add to theirs.
    """
    if request.command and not request.command[0].strip() and not request.lenient:
        raise InputError("the launch command is empty: give one, or leave it out to check the environment alone")
    if request.deep and request.pastes:
        raise InputError("--deep imports the installed libraries, so it cannot be used with --from")
    with redacting_errors([*request.paths, *request.command, *request.pastes]) as variables:
        checkup, examination = _checkup(request, find_settings(), variables, show)
        return redacted(checkup), examination


def perform_as_rank(request: Request) -> Checkup | None:
    """Takes part in the trial across ranks, as any but the first. Returns None unless it cannot reach that one."""
    from ..checks.deep.ranks import own_failure, rank_in, take_part

    rank = rank_in(os.environ)
    assert rank
    environment = _environment(None, request.python, (), Cache(default_folder() if request.cache else None))
    error = take_part(rank, environment).get("error")
    return redacted(Checkup(environment, findings=(own_failure(rank, error),), examined=True)) if error else None


def is_later_rank(request: Request) -> bool:
    """Whether a launcher has started this process beside another, which speaks for all."""
    if not request.deep or request.pastes:
        return False
    from ..checks.deep.ranks import rank_in

    rank = rank_in(os.environ)
    return rank is not None and rank.rank > 0


def _checkup(
    request: Request, settings: Settings, variables: Mapping[str, str], show: Show
) -> tuple[Checkup, Examination]:
    fail_on = settings.fail_on if request.fail_on is None else valid_fail_on(request.fail_on)
    cache = Cache(default_folder() if request.cache else None)
    described = _described(request.python, request.pastes)
    if described and not request.paths and not request.command and _starts_python(described):
        request = replace(request, command=[described.command])
    # A report brings the findings of its own run, which the project's run would replace.
    own_run = bool(request.paths or request.command or (described and described.recorded))
    asked = request if own_run else settings

    with _blaming(None if own_run else settings.file):
        inherited = described.variables if described else variables
        inputs = read_inputs(asked.paths, asked.command, inherited, live=not described, lenient=request.lenient)
    environment = _environment(described, request.python, inputs.launches, cache)
    environment = replace(environment, declared=declared_by(inputs.launches, request.pastes, cache))
    wheels = None
    if request.fetch:
        from ..environment.wheels import Wheels

        wheels = Wheels(cache.folder, environment, show)
    rules = load_rules(settings.rule_folders(request.rules), cache)
    examination = Examination(inputs, rules, cache, installed_in(environment, cache), wheels, show)
    checkup = replace(
        examination.of(environment, request, None if own_run else settings.file),
        fail_on=fail_on,
        strict=settings.strict if request.strict is None else request.strict,
        settings=settings.file,
        pastes=tuple(request.pastes),
    )
    ignores = [*settings.ignores, *map(Ignore, request.ignore)]
    usual_run = not environment.recorded and not (own_run and (settings.paths or settings.command))
    return apply_ignores(checkup, ignores, {*rules, *built_in_ids()}, date.today(), usual_run), examination


def _starts_python(image: Environment) -> bool:
    """Whether its own command is a run, and not a shell or a server."""
    if not image.command:
        return False
    inputs = read_inputs((), [image.command], image.variables, live=False, lenient=True)
    return any(
        launch.script or launch.module or launch.program in table("launchers")["programs"] for launch in inputs.launches
    )


@contextmanager
def _blaming(settings_file: str | None) -> Iterator[None]:
    """Names the settings in an error about the run that they state."""
    try:
        yield
    except InputError as error:
        raise InputError(f"the run in {settings_file}: {error}" if settings_file else str(error)) from None


def _described(python: str | None, pastes: Sequence[str]) -> Environment | None:
    if not pastes:
        return None
    if python is not None:
        raise InputError("--python and --from each name an environment: give one of them")
    from ..environment.described import read_pastes

    return read_pastes(pastes)


def _environment(
    described: Environment | None, python: str | None, launches: Sequence[Launch], cache: Cache
) -> Environment:
    if described is None:
        from ..environment.live import probe

        return probe(python, os.environ, launches, cache)
    if len(launches) < 2:
        return described
    from ..environment.live.launched import beyond_one_description

    return replace(described, unchecked=(*described.unchecked, *beyond_one_description(launches)))


def default_environment() -> Environment:
    return _environment(None, None, (), Cache(default_folder()))


def named_environment(python: str | None, pastes: Sequence[str]) -> Environment | None:
    """Returns the environment of `--python` or `--from`, for the commands that can do without one."""
    if python is None and not pastes:
        return None
    return _environment(_described(python, pastes), python, (), Cache(default_folder()))
