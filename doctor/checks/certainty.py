"""Says whether what is absent now will also be absent when the run starts."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..core import looks
from ..core.model import UNKNOWN, Environment, Run
from ..environment.live.layout import same_path
from ..knowledge.libraries import listed

_MAX_FOLDERS = 2000
_PATH_CHANGERS = ("sys.path", "sys.meta_path", "sys.modules", "site.addsitedir")
_INSTALLERS = ("os.system", "subprocess.", "pip.")


def meets_environment(run: Run, environment: Environment) -> bool:
    """Whether the run starts in the environment that was examined, with nothing installed on the way."""
    launch, interpreter = run.launch, environment.interpreter
    if interpreter is None:  # a description is given as that of the run's environment
        return not launch.installs
    if launch.installs or not launch.same_environment:
        return False
    if any(launch.variables[name].value is UNKNOWN for name in ("PATH", "PYTHONPATH") if name in launch.variables):
        return False
    folder, name = os.path.split(launch.executable or "")
    if folder and not launch.program:
        return same_path(os.path.join(launch.folder, folder), os.path.dirname(interpreter.executable))
    version = re.fullmatch(r"python(\d\.\d+)", name)
    return version is None or version[1] == interpreter.markers["python_version"]


def may_install(run: Run, before: int) -> bool:
    """Whether the script starts another program, which may be an installer, above that line or in another file."""
    entry = run.code.files[:1]
    return any(
        call.callee.startswith(_INSTALLERS) and (call.location.file not in entry or (call.location.line or 0) < before)
        for call in run.code.calls
    )


def may_extend_path(run: Run) -> bool:
    """Whether the run's code, or a part of the launch that was not read, may make further modules importable."""
    code = run.code
    names = {
        *(item.name for item in code.references),
        *(item.name for item in code.assignments),
        *(item.callee for item in code.calls),
        *(item.dotted for item in code.imports),
    }
    if any(name.startswith(_PATH_CHANGERS) or name.partition(".")[0] in listed("path_setters") for name in names):
        return True
    return bool(run.launch.unchecked or code.unchecked or run.launch.prepared)


def is_in_project(names: set[str], run: Run) -> bool:
    """Whether a file or folder with one of the names lies below the run's folder, the script's, or this one."""
    folders = dict.fromkeys([".", run.launch.folder, *(str(Path(file).parent) for file in run.code.files[:1])])
    return _is_below(frozenset(names), *folders)


@looks.look
def _is_below(names: frozenset[str], *folders: str) -> bool:
    pending = list(folders)
    for folder in pending:  # nearest first, since a data set may hold more folders than are worth a look
        try:
            entries = looks.entries(folder)
        except OSError:
            continue
        present = {entry.name for entry in entries}
        if present & {"pyvenv.cfg", "conda-meta"}:
            continue
        if present & names:
            return True
        inner = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False) and entry.name[0] != "."]
        pending += inner[: max(0, _MAX_FOLDERS - len(pending))]
    return False
