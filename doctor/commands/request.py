"""What the user asked for, and what that turns out to be about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ..core.cache import Cache
from ..core.errors import InputError
from ..core.looks import Notes
from ..core.model import Environment
from ..run.inputs import Inputs
from .settings import Settings


@dataclass(frozen=True)
class Request:
    """Its run, `fail_on` and `strict` replace those of the project's settings. Its ignores and rules add to theirs."""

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
    verdict_only: bool = False  # nothing more will be asked of the runs, so the verdict may be a remembered one
    lenient: bool = False  # a part of the run that cannot be read is only noted, as a report needs

    @property
    def may_be_remembered(self) -> bool:
        return self.verdict_only and self.cache and not self.deep and not self.fetch


@dataclass(frozen=True)
class Subject:
    """The launches and the environment of a request, before any code is followed."""

    request: Request
    settings: Settings
    run_from: str | None  # the file of settings, if the run is the one that they state
    inputs: Inputs
    environment: Environment
    cache: Cache
    notes: Notes  # the looks that were taken for the inputs


@contextmanager
def blaming(settings_file: str | None) -> Iterator[None]:
    """Names the settings in an error about the run that they state."""
    try:
        yield
    except InputError as error:
        raise InputError(f"the run in {settings_file}: {error}" if settings_file else str(error)) from None
