"""`envdoctor.check`, and the result that it returns."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Union

from .commands.formats.json import as_dict
from .commands.pipeline import perform
from .commands.request import Request
from .core.errors import InputError
from .core.model import Checkup, Finding, Unchecked

_Path = Union[str, "os.PathLike[str]"]


@dataclass(frozen=True)
class Result:
    findings: tuple[Finding, ...]  # most severe first
    unchecked: tuple[Unchecked, ...]
    ok: bool  # the command would exit 0
    _checkup: Checkup = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """What `envdoctor check --format json` prints."""
        return as_dict(self._checkup)


def check(
    *,
    run: _Path | Sequence[_Path] = (),
    command: str | Sequence[str] = (),
    python: _Path | None = None,
    from_files: _Path | Sequence[_Path] = (),
    ignore: str | Sequence[str] = (),
    rules: _Path | Sequence[_Path] = (),
    fail_on: str | None = None,
    deep: bool = False,
    strict: bool | None = None,
    fetch: bool = False,
) -> Result:
    """Check an environment and a run, as `envdoctor check` does. Raises ValueError for input that cannot be checked.

    `run` is files or folders, and `command` a launch line. The environment is `python`, or what `from_files` describe,
    or else the one that the launch would use; pass `sys.executable` for the caller's own.
    `deep` also imports the libraries and computes on each device, in child processes.
    With `strict`, the result is not `ok` when anything but undecided rules is unchecked.
    `fetch` downloads the pure-Python wheels of what `from_files` describe, and reads their code.
    The project's settings apply, found from the current folder.
    """
    request = Request(
        paths=_several(run),
        command=(shlex.split(command) or [""]) if isinstance(command, str) else list(command),
        python=None if python is None else os.fspath(python),
        pastes=_several(from_files),
        ignore=_several(ignore),
        rules=_several(rules),
        fail_on=fail_on,
        deep=deep,
        strict=strict,
        fetch=fetch,
        verdict_only=True,
    )
    checkup = perform(request)
    if checkup.refusal and not checkup.examined:
        raise InputError(checkup.refusal)
    return Result(checkup.findings, checkup.gaps, checkup.exit_code == 0, checkup)


def _several(given: _Path | Sequence[_Path]) -> list[str]:
    return [os.fspath(item) for item in ([given] if isinstance(given, (str, os.PathLike)) else given)]
