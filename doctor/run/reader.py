"""Follows each launch into its code, in the environment that it will use."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Callable, Optional

from ..core.errors import InputError
from ..core.guarded import guarded
from ..core.model import Code, Environment, Launch, Run, Unchecked
from ..languages.python.index.installed import Installed
from ..languages.python.interpreter.core import Interpreter
from ..languages.python.interpreter.project import Project
from ..languages.python.interpreter.survey import survey
from ..languages.python.syntax import UnknownSyntax
from .artifacts.uses import all_uses
from .collect import Collector
from .following import Followed, Follower
from .inputs import Inputs
from .launch.launchers import names_unknown_code
from .programs import entry_point, follow_program, started_by
from .projects import project_of
from .reading import Reading
from .unread import unread

Recall = Callable[[Launch], Optional[Run]]


def read_runs(
    inputs: Inputs,
    environment: Environment,
    installed: Installed | None,
    recall: Recall | None = None,
) -> Iterator[Run]:
    """Yields one run for each launch, except for a script that an earlier run has already covered.

    `recall` may give a run that need not be read again.
    """
    started: set[str] = set()
    imported: set[str] = set()
    for launch in inputs.launches:
        with inputs.reading(launch.name, lenient=not launch.named), guarded(launch.name, inputs.unchecked):
            if launch.script and not launch.words:
                path = os.path.abspath(launch.script)
                only_a_module = not launch.named and path in imported and not inputs.scripts.has_main(launch.script)
                if path in started or only_a_module:
                    continue
            run = (recall and recall(launch)) or _run(launch, inputs, environment, installed)
            started.update(map(os.path.abspath, run.code.files[:1]))
            imported.update(map(os.path.abspath, run.code.files[1:]))
            yield run


def _run(launch: Launch, inputs: Inputs, environment: Environment, installed: Installed | None) -> Run:
    follower, code, outer = Follower(inputs, environment, installed), Code(), Followed()
    entry = entry_point(launch, installed) if installed and launch.program and launch.named else None
    if entry:
        outer = follow_program(launch, entry, follower)
        launch = started_by(launch, outer) or launch
        code = Code(files=(entry.file,)) if outer.parsed or outer.taken or outer.refusals else code
    reading, project = Reading(launch, environment), project_of(launch, inputs, installed)
    suspicious = False
    with guarded(f"the code of {launch.name}", reading.unchecked):
        code, suspicious = _surveyed(project, reading) if project else (code, False)
    program = launch.module or launch.program or launch.executable
    said = code.unchecked or names_unknown_code(launch)
    if launch.words and not code.files and not said and (program or not inputs.lenient):
        reason = "it could not be followed to its parser" if entry else "it was not found here"
        why = f"{reason}, so only its arguments were read"
        code = replace(code, unchecked=(Unchecked(f"the code of {program}", why),))
    in_notebook = any(file.lower().endswith(".ipynb") for file in code.files[:1])
    inner = Followed()
    if project and code.files and launch.named and not in_notebook and (installed or suspicious):
        inner = follower.script(launch, code.files)
        # With the libraries and the machine in view, more branches are decided: that for the first rank, for one.
        reached = set(inner.imports)
        imports = (replace(item, certain=True) if item.location in reached else item for item in code.imports)
        code = replace(code, imports=tuple(dict.fromkeys(imports)))
    last = inner if project else outer
    reading.taken.update(dict.fromkeys(last.taken))
    run = Collector(code, reading, inputs).collect()
    uses = all_uses(run, [*outer.uses, *inner.uses, *reading.uses], reading.line)
    run = replace(run, uses=uses, taken=tuple(reading.taken))
    return replace(
        run,
        unchecked=(*run.unchecked, *unread(run, reading.line, reading.parsed or last.parsed, reading.claimed)),
        refusals=(*outer.refusals, *(follower.preludes(run) if launch.named else ()), *inner.refusals),
        late_imports=outer.late_imports + inner.late_imports,
    )


def _surveyed(project: Project, reading: Reading) -> tuple[Code, bool]:
    """Returns the code, and whether it may hold a fault that needs no library's source to be seen."""
    path, location = project.entry.path, reading.launch.location
    try:
        project.parse(path)
    except InputError as error:
        unparsed = (error.unparsed,) if isinstance(error, UnknownSyntax) else ()
        what = f"the script of {location}" if location else path
        return Code(unparsed=unparsed, unchecked=(Unchecked(what, str(error)),)), False
    interpreter = Interpreter(project, reading)
    return survey(interpreter), interpreter.suspicious
