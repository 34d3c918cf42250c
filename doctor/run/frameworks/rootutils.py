"""rootutils: finds the project's root above a script, and puts it on the path."""

from __future__ import annotations

import os
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from ...core import looks
from ...languages.python.interpreter.containers import iterate
from ...languages.python.interpreter.library.system import load_dotenv
from ...languages.python.interpreter.values import Arguments, Value
from .interface import Framework

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

FRAMEWORK = Framework()
_INDICATORS = (".project-root", "setup.cfg", "setup.py", ".git", "pyproject.toml")


@FRAMEWORK.models.add("rootutils.setup_root", "pyrootutils.setup_root")
def _setup_root(it: Interpreter, given: Arguments) -> Value:
    start, stated = given.get(0, "search_from"), given.get(1, "indicator", _INDICATORS)
    names = [stated] if isinstance(stated, str) else [name for name in iterate(it, stated) if isinstance(name, str)]
    if given.get(3, "dotenv", True) is not False:
        load_dotenv(it, Arguments([], {"override": True}))
    if not isinstance(start, (str, PurePath)):
        return NotImplemented
    path = Path(os.path.abspath(start))
    for folder in (path, *path.parents):
        if any(looks.lexists(folder / name) for name in names):
            if given.get(4, "pythonpath", False) is True:
                it.project.add_folder(str(folder))
            return PurePath(folder)
    return NotImplemented
