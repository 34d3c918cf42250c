"""The one way from what the user asked for to a checkup: the launch, then the environment, then the code.

Every command and `envdoctor.check` take it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from ..core import looks
from ..core.cache import Cache, default_folder
from ..core.errors import InputError
from ..core.model import Checkup, Environment, Launch
from ..core.progress import Show, silent
from ..environment.declared import declared_by
from ..knowledge.tables import table
from ..run.inputs import read_inputs
from .redact import redacted, redacting_errors
from .remembered import remembered
from .request import Request, Subject, blaming
from .settings import find_settings, valid_fail_on

if TYPE_CHECKING:
    from .examination import Examination


def perform(request: Request, show: Show = silent) -> Checkup:
    """Checks what was asked for, under the project's settings. `show` is told each step."""
    with _reading(request) as subject:
        if request.may_be_remembered:
            return remembered(subject, lambda: _examination(subject, show).checkup())
        return _examination(subject, show).checkup()


def perform_examination(request: Request, show: Show = silent) -> tuple[Checkup, Examination]:
    with _reading(request) as subject:
        examination = _examination(subject, show)
        return examination.checkup(try_remedies=False), examination  # a plan is tried as a whole


def _examination(subject: Subject, show: Show) -> Examination:
    from .examination import Examination

    return Examination(subject, show)


@contextmanager
def _reading(request: Request) -> Iterator[Subject]:
    if request.command and not request.command[0].strip() and not request.lenient:
        raise InputError("the launch command is empty: give one, or leave it out to check the environment alone")
    if request.deep and request.pastes:
        raise InputError("--deep imports the installed libraries, so it cannot be used with --from")
    with redacting_errors([*request.paths, *request.command, *request.pastes]) as variables:
        yield _subject(request, variables)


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


def _subject(request: Request, variables: Mapping[str, str]) -> Subject:
    settings, cache = find_settings(), Cache(default_folder() if request.cache else None)
    if request.fail_on is not None:
        valid_fail_on(request.fail_on)
    described = _described(request.python, request.pastes)
    if described and not request.paths and not request.command and _starts_python(described):
        request = replace(request, command=[described.command])
    # A report brings the findings of its own run, which the project's run would replace.
    own_run = bool(request.paths or request.command or (described and described.recorded))
    asked, run_from = (request, None) if own_run else (settings, settings.file)
    with blaming(run_from), looks.noting({}) as notes:
        inherited = described.variables if described else variables
        inputs = read_inputs(asked.paths, asked.command, inherited, live=not described, lenient=request.lenient)
    environment = _environment(described, request.python, inputs.launches, cache)
    environment = replace(environment, declared=declared_by(inputs.launches, request.pastes, cache))
    return Subject(request, settings, run_from, inputs, environment, cache, notes)


def _starts_python(image: Environment) -> bool:
    """Whether its own command is a run, and not a shell or a server."""
    if not image.command:
        return False
    inputs = read_inputs((), [image.command], image.variables, live=False, lenient=True)
    return any(
        launch.script or launch.module or launch.program in table("launchers")["programs"] for launch in inputs.launches
    )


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
