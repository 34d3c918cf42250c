"""subprocess, os and runpy: an installed program that starts the run as another launch ends its own reading there."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING

from ...core.errors import InputError
from ...core.model import UNKNOWN
from ...languages.python.interpreter.containers import iterate
from ...languages.python.interpreter.errors import Raised, exception
from ...languages.python.interpreter.values import Arguments, Instance, Items, Value
from ..launch.options import spellings
from .interface import Framework, reading_of

if TYPE_CHECKING:
    from ...languages.python.interpreter.core import Interpreter

FRAMEWORK = Framework()
MODELS = FRAMEWORK.in_programs
HOLE = "$_"  # a word of unknown value
_SWITCHES = ("module", "standalone")  # of a launcher, which a program may set after parsing


def start(it: Interpreter, command: Iterable[Value], more: bool = False) -> Value:
    """Ends the reading if the command launches Python code. The variables that the program set go before it."""
    from ..launch.read import read_command

    reading = reading_of(it)
    words = [str(word) if isinstance(word, (str, int, PurePath)) else HOLE for word in (*command, *[UNKNOWN][:more])]
    try:
        launches = read_command(words, {}) if it.decided and words and not reading.child else []
    except InputError:
        return UNKNOWN
    if not any(launch.script or launch.module for launch in launches) or any(item.location for item in launches):
        it.may_raise()
        return UNKNOWN
    own = [
        f"{name}={value if isinstance(value, str) else HOLE}"
        for name, value in reading.variables.items()
        if value is not None and getattr(reading.launch.variables.get(name), "value", None) != value
    ]
    reading.child = (*own, *words)
    raise Raised(it, exception("SystemExit", 0))


def _command(position: int, it: Interpreter, given: Arguments) -> Value:
    command = given.get(position, "args")
    if given.keywords.get("cwd") is not None:
        return UNKNOWN
    words = Items([command]) if isinstance(command, str) else iterate(it, command)
    return start(it, words, words.open)


MODELS.update({f"subprocess.{name}": partial(_command, 0) for name in ("run", "call", "check_call", "Popen")})
MODELS.update({f"os.{name}": partial(_command, 1) for name in ("execv", "execve", "execvp", "execvpe")})
MODELS["os.system"] = partial(_command, 0)


@MODELS.add("runpy.run_path")
def _run_path(it: Interpreter, given: Arguments) -> Value:
    words = reading_of(it).arguments(it)
    return start(it, ["python", given.get(0), *words], words.open)


@MODELS.add("runpy.run_module")
def _run_module(it: Interpreter, given: Arguments) -> Value:
    words = reading_of(it).arguments(it)
    return start(it, ["python", "-m", given.get(0), *words], words.open)


def start_launcher(name: str, it: Interpreter, given: Arguments) -> Value:
    """Models a launcher's `main`, which takes its words."""
    stated = given.get(0, "args", None)
    words = reading_of(it).arguments(it) if stated is None else iterate(it, stated)
    return start(it, [name, *words], words.open)


def start_parsed(name: str, it: Interpreter, given: Arguments) -> Value:
    """Models the function of a launcher that takes what its own parser made."""
    parsed = given.get(0, "args")
    if type(parsed) is not Instance or parsed.attributes.open:
        return UNKNOWN
    values, own = parsed.attributes, {option for option, _ in spellings(name).values()} - {*_SWITCHES}
    options = [word for dest, item in values.stated.items() if dest in own for word in shlex.split(item.spelling)]
    options += [f"--{switch}" for switch in _SWITCHES if values.get(switch) is True]
    rest = iterate(it, values.get("training_script_args", UNKNOWN))
    command = [name, "launch"] if name == "accelerate" else [name]
    return start(it, [*command, *options, values.get("training_script", UNKNOWN), *rest], rest.open)
